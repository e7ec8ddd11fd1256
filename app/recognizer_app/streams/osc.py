"""Records as Open Sound Control bundles over UDP."""

import socket
from collections.abc import Iterator
from typing import Self
from urllib.parse import urlsplit

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import UDPClient

from recognizer import InputError, OutputError
from recognizer_app.errors import cause_of
from recognizer_app.streams.record import Record


class OscStream:
    """Sends one bundle for each record to `address`, which is HOST:PORT. Sending never blocks."""

    def __init__(self, address: str) -> None:
        self.address = address
        host, port = _host_and_port(address)
        try:
            # Resolved once, or every frame would wait for DNS. IPv4 first: few OSC programs listen on ::1.
            family, *_, resolved = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM), key=lambda a: a[0])
            self._client = UDPClient(str(resolved[0]), port, allow_broadcast=True, family=family)
        except (OSError, UnicodeError) as error:
            raise OutputError(f"OSC to {address}: {cause_of(error)}") from error
        self._in_view: list[str] = []
        self._has_worked = False

    def send(self, record: Record) -> None:
        """Send a record. Once one has gone out, a failure only drops that frame, as UDP may anyway."""
        names = [sighting["name"] for sighting in record["sightings"]]
        lost = [_message("lost", name) for name in self._in_view if name not in names]
        self._in_view = names
        bundle = OscBundleBuilder(IMMEDIATELY)
        for message in (*_messages(record), *lost):
            bundle.add_content(message)
        try:
            self._client.send(bundle.build())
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


def _messages(record: Record) -> Iterator[OscMessage]:
    """Names are arguments, never part of an address, where spaces and slashes would break them."""
    size = record["camera"]["width"], record["camera"]["height"]
    yield _message("frame", record["frame"], float(record["time"]), *size, len(record["sightings"]))
    for sighting in record["sightings"]:
        name = sighting["name"]
        yield _message("sighting", name, sighting["confidence"], *sighting["size"], sighting["units"])
        yield _message("corners", name, *(value for corner in sighting["corners"] for value in corner))
        for field, pose in ("pose", sighting["pose"]), ("smoothed_pose", sighting["smoothed_pose"]):
            if pose is not None:
                yield _message(field, name, *pose["translation"], *pose["quaternion"])


def _message(topic: str, *arguments: str | float) -> OscMessage:
    builder = OscMessageBuilder(f"/recognizer/{topic}")
    for argument in arguments:
        builder.add_arg(argument.encode(errors="replace").decode() if isinstance(argument, str) else argument)
    return builder.build()
