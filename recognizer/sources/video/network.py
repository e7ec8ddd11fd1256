"""A camera on the network, such as a phone with a webcam app."""

import re
import time
from pathlib import Path
from urllib.parse import urlsplit

import av

from recognizer.errors import SourceError, cause_of
from recognizer.sources.live import LiveSource
from recognizer.sources.source import State
from recognizer.sources.video.decoding import Decoder

_SCHEMES = ("rtsp", "http", "https")
_TIME_OUT_S = 5.0  # For an answer, and then for each packet. After it, the camera is called afresh.
_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # Over Wi-Fi, UDP loses packets, and with each a part of the picture.
    "analyzeduration": "500000",  # Microseconds spent on learning what the stream holds. The default is five seconds.
    "protocol_whitelist": "http,https,httpproxy,tls,tcp,udp,rtp,crypto",  # A playlist cannot lead to a file.
}
_REFUSALS = (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError)


def is_address(spec: str) -> bool:
    return re.match(r"[a-z][a-z\d+]+://", spec, re.IGNORECASE) is not None


def is_mistyped_address(spec: str) -> bool:
    """Tell whether a name that is neither an address nor a file was meant for an address."""
    return (
        re.search(r"(rt[sm]p|http)s?[:;/\\]|:.*@", spec, re.IGNORECASE | re.DOTALL) is not None and not Path(spec).drive
    )


def without_secrets(address: str) -> str:
    """Return an address fit to show. Cameras take a password before the host, in the query, or even in the path."""
    scheme, _, rest = address.partition("://")
    if re.search(r"[/?#].*@", rest, re.DOTALL) or not _is_well_formed(address):  # No telling which part is the secret.
        return f"{scheme}://..."
    return f"{scheme}://{re.split(r'[?&;=#]', rest.rpartition('@')[2])[0]}"


class NetworkCamera(LiveSource):
    """An RTSP or HTTP stream. FFmpeg's errors quote the address, so none is passed on."""

    def __init__(self, address: str, *, wait: bool = False) -> None:
        super().__init__(without_secrets(address), wait=wait)
        scheme, _, rest = address.partition("://")
        if scheme.lower() not in _SCHEMES:
            raise SourceError(f"{self.name}: a camera's address must start with rtsp://, http:// or https://")
        self._address = f"{scheme.lower()}://{rest}"
        if not _is_well_formed(self._address):
            raise SourceError(f"{self.name}: is not a valid address; in a password, write / ? # as %2F %3F %23")
        self._thread.start()

    def _connect(self) -> None:
        options = _OPTIONS | {"timeout": str(round(_TIME_OUT_S * 1e6))}
        silence, called_at = f"the camera has not answered for {_TIME_OUT_S:g} s", time.monotonic()
        try:
            with av.open(
                self._address, container_options=options, timeout=_TIME_OUT_S, metadata_errors="replace"
            ) as container:
                self._stream(container)
            cause = "the stream has ended"
        except _REFUSALS:
            self._report(State.DENIED, "the camera refuses the user name or the password")
            return
        except (av.error.ExitError, TimeoutError):
            cause = silence
        except av.error.InvalidDataError:  # RTSP also gives this for no answer at all.
            no_stream = "this is not a video stream; a webcam app's address often ends in /video"
            cause = silence if time.monotonic() - called_at >= _TIME_OUT_S else no_stream
        except (av.FFmpegError, ValueError) as error:
            cause = cause_of(error)
        finally:
            self._stalls_at = None
        if self._count:
            self._report(State.UNPLUGGED, "the connection was lost; waiting for the camera to come back")
        else:
            self._report(State.ABSENT, cause)

    def _stream(self, container: av.container.InputContainer) -> None:
        if container.duration and container.size and container.size > 0 and "pipe" not in container.format.name:
            raise ValueError("this is a file and not a live stream; download it first")
        decoder = Decoder(container, live=True)
        self.fps = decoder.fps
        self._expect_frames()
        for frame in decoder.frames():
            if self._closing.is_set():
                return
            self._deliver(decoder.picture(frame))


def _is_well_formed(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return bool(parts.hostname) and parts.port != 0 and address.isprintable()
    except ValueError:
        return False
