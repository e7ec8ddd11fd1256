"""Serving a site to the phones on the local network. A browser gives the camera only to a page that came by HTTPS."""

import errno
import io
import secrets
import ssl
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

import segno

from recognizer import InputError
from recognizer_app.aliases import PathLike
from recognizer_app.home import home_folder
from recognizer_app.web.certificate import tls_for
from recognizer_app.web.network import is_private, local_addresses
from recognizer_app.web.published import Published
from recognizer_app.web.serving import FileOf, Server, port_error

STEPS = (
    "Put the phone on the same Wi-Fi as this computer, and scan the code.",
    "The browser warns that the connection is not private, as this computer made its own certificate.",
    'In Safari, tap "Show Details", then "visit this website". In Chrome, tap "Advanced", then "Proceed".',
    "If nothing loads, let Python through this computer's firewall. A guest Wi-Fi may keep devices apart.",
)

_USUAL_PORT = 8443  # A browser remembers its user's answers, on the certificate and the camera, for one port.
_SECRET_BYTES = 16
_WHITE_ON_BLACK, _PLAIN = "\x1b[97;40m", "\x1b[0m"
_NO_NETWORK = "this computer is on no private network; join the phone's Wi-Fi or its hotspot, and try again"


@dataclass(frozen=True, slots=True)
class Invitation:
    """How a phone gets to the site."""

    urls: tuple[str, ...]  # One for each of this computer's networks, the likeliest first.

    @property
    def url(self) -> str:
        return self.urls[0]

    def for_terminal(self, *, colour: bool) -> str:
        """Return the QR code, the addresses and the steps. Without colour, the code is for a dark background."""
        drawing = io.StringIO()
        segno.make_qr(self.url).terminal(drawing, compact=True)
        code = [f"{_WHITE_ON_BLACK}{row}{_PLAIN}" if colour else row for row in drawing.getvalue().splitlines()]
        return "\n".join([*code, self.url, *(f"On another network: {url}" for url in self.urls[1:]), "", *STEPS])


def qr_png(url: str, scale: int = 8) -> bytes:
    """Return a QR code with its white border, at `scale` pixels for each module."""
    picture = io.BytesIO()
    segno.make_qr(url).save(picture, kind="png", scale=scale)
    return picture.getvalue()


@contextmanager
def served_to_phones(folder: PathLike, port: int = 0, addresses: Iterable[str] | None = None) -> Iterator[Invitation]:
    """Serve what has been or will be exported to a folder, under a path that is new each time.

    `addresses` are those to listen on, by default this computer's private ones. Port 0 is 8443, if that is free.
    """
    hosts = [_checked(address) for address in (local_addresses() if addresses is None else addresses)]
    if not hosts:
        raise InputError(_NO_NETWORK)
    tls = tls_for(hosts, home_folder() / "phone" / "certificate.pem")
    site, secret = Published(Path(folder)), secrets.token_urlsafe(_SECRET_BYTES)
    with ExitStack() as stack:
        urls = []
        for host in hosts:
            try:
                urls.append(stack.enter_context(_server(str(host), port, site.file_of, tls, secret)).url)
            except OSError as error:
                if error.errno != errno.EADDRNOTAVAIL:  # Windows also lists the adapters that are unplugged.
                    raise port_error(port, error) from error
        if not urls:
            raise InputError(_NO_NETWORK)
        yield Invitation(tuple(urls))


def _checked(address: str) -> IPv4Address:
    with suppress(ValueError):
        if is_private(host := IPv4Address(address)) or host.is_loopback:
            return host
    raise InputError(f"cannot serve on {address}: it is not a private IPv4 address")


def _server(host: str, port: int, file_of: FileOf, tls: ssl.SSLContext, secret: str) -> Server:
    if not port:
        with suppress(OSError):
            return Server(host, _USUAL_PORT, file_of, tls=tls, secret=secret)
    return Server(host, port, file_of, tls=tls, secret=secret)
