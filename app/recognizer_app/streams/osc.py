"""Records as Open Sound Control bundles over UDP."""

import socket
from collections.abc import Iterable, Iterator, Sequence
from typing import Self
from urllib.parse import urlsplit

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import UDPClient

from recognizer import InputError, OutputError
from recognizer_app.errors import cause_of
from recognizer_app.streams.osc_layouts import ByAddress, ByName, Message
from recognizer_app.streams.record import Record

_MAX_BUNDLE_BYTES = 8192  # macOS refuses a datagram of more than 9,216.


class OscStream:
    """Sends each record to `address`, which is HOST:PORT. Sending never blocks.

    With `numbers_for`, the names of the targets, each print has an address of its own and all arguments are numbers.
    """

    def __init__(self, address: str, *, numbers_for: Sequence[str] | None = None) -> None:
        self.address = address
        host, port = _host_and_port(address)
        try:
            # Resolved once, or every frame would wait for DNS. IPv4 first: few OSC programs listen on ::1.
            family, *_, resolved = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM), key=lambda a: a[0])
            self._client = UDPClient(str(resolved[0]), port, allow_broadcast=True, family=family)
        except (OSError, UnicodeError) as error:
            raise OutputError(f"OSC to {address}: {cause_of(error)}") from error
        self._layout = ByName() if numbers_for is None else ByAddress(numbers_for)
        self._has_worked = False

    def send(self, record: Record) -> None:
        """Send a record. Poses come after their camera, whose focal length may differ from the last frame's."""
        camera, count = record["camera"], len(record["sightings"])
        first: list[Message] = [
            ("frame", [record["frame"], float(record["time"]), camera["width"], camera["height"], count])
        ]
        if count:
            intrinsics = map(float, (camera["fx"], camera["fy"], camera["cx"], camera["cy"]))
            first.append(("camera", [*intrinsics, int(camera["guessed"])]))
        self.send_messages([*first, *self._layout.messages(record)])

    def send_messages(self, messages: Iterable[Message]) -> None:
        """Send one frame's messages. Once some have gone out, a failure only drops that frame, as UDP may anyway."""
        try:
            for bundle in _bundles(messages):
                self._client.send(bundle)
            self._has_worked = True
        except OSError as error:
            if not self._has_worked:
                raise OutputError(f"OSC to {self.address}: {cause_of(error)}") from error

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address.strip()}")
        if parts.hostname and parts.port and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise InputError(f"OSC to {address}: expected HOST:PORT with a port from 1 to 65535, such as 127.0.0.1:9000")


def _bundles(messages: Iterable[Message]) -> Iterator[OscBundle]:
    """Yield one bundle, or several if one would be too large."""
    bundle, size = OscBundleBuilder(IMMEDIATELY), 0
    for topic, arguments in messages:
        builder = OscMessageBuilder(f"/recognizer/{topic}")
        for argument in arguments:
            builder.add_arg(argument.encode(errors="replace").decode() if isinstance(argument, str) else argument)
        message = builder.build()
        if size + message.size > _MAX_BUNDLE_BYTES:
            yield bundle.build()
            bundle, size = OscBundleBuilder(IMMEDIATELY), 0
        bundle.add_content(message)
        size += message.size + 4  # Its length goes before it.
    yield bundle.build()
