"""A server of static files, for trying a site. `served` offers it to this computer alone."""

import mimetypes
import os
import re
import secrets
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, BinaryIO
from urllib.parse import unquote

from recognizer import InputError
from recognizer_app.aliases import PathLike
from recognizer_app.errors import cause_of

FileOf = Callable[[str], Path | None]  # From a name such as "page/main.js", which leads straight down, to what is sent.

_LOOPBACK = "127.0.0.1"
_PATIENCE_S = 30  # A connection that is silent for so long is closed. A browser opens another when it needs one.
_POLL_S = 0.05  # How soon a server notices that it is to stop.
_CHUNK = 1 << 16
_TYPES = mimetypes.MimeTypes().types_map[True] | {  # Python's own table, since Windows' may call a script text/plain.
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".m4a": "audio/mp4",
    ".webp": "image/webp",
    ".glb": "model/gltf-binary",
}


class Server(ThreadingTCPServer):
    """Serves on threads of its own during a `with` block. Making one raises OSError if it cannot have the port.

    With `tls` it speaks HTTPS. With `secret` its files are under a path that only those know who were given `url`.
    """

    allow_reuse_address = os.name == "posix"  # On Windows it would share a port that is taken.
    daemon_threads = True
    request_queue_size = 64  # A page asks for its scripts all at once.

    def __init__(
        self, host: str, port: int, file_of: FileOf, *, tls: ssl.SSLContext | None = None, secret: str = ""
    ) -> None:
        self.file_of, self._tls = file_of, tls
        self.hosts = {host, "localhost"} if host == _LOOPBACK else {host}
        self.root = f"/{secret}/" if secret else "/"
        self._connections: set[socket.socket] = set()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self.serve_forever, args=(_POLL_S,), daemon=True)
        super().__init__((host, port), _Handler)
        self.url = f"{'https' if tls else 'http'}://{host}:{self.socket.getsockname()[1]}{self.root}"

    def __enter__(self) -> "Server":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self._thread.join()
        self.server_close()
        with self._changed:
            for connection in self._connections:
                with suppress(
                    OSError
                ):  # SSLSocket's own would also turn off the encryption, under a thread that sends.
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)
            self._changed.wait_for(lambda: not self._connections, timeout=1)

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, peer = self.socket.accept()
        if self._tls:  # The handshake comes with the first read, on the connection's own thread.
            connection = self._tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        with self._changed:
            self._connections.add(connection)
        return connection, peer

    def close_request(self, request: Any) -> None:
        with self._changed:
            request.close()
            self._connections.discard(request)
            self._changed.notify_all()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"  # So that one handshake serves many files.
    timeout = _PATIENCE_S
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # A browser hangs up at the certificate, or once it has enough of a film.
            super().handle()

    def do_GET(self) -> None:
        # Another site's page can reach this port too, under a name of its own that it points here.
        if self.headers.get("Host", "").partition(":")[0] not in self.server.hosts:
            self._answer(HTTPStatus.FORBIDDEN)
            return
        path, mark, query = self.path.partition("?")
        if (name := self._name_in(path)) is None:
            self._answer(HTTPStatus.NOT_FOUND)
        elif file := self._open(name if name and not path.endswith("/") else f"{name}/index.html".lstrip("/")):
            with file:
                self._send(file)
        elif not path.endswith("/") and (file := self._open(f"{name}/index.html")):
            file.close()
            self._answer(HTTPStatus.FOUND, {"Location": f"{path}/{mark}{query}"})  # For its relative addresses.
        else:
            self._answer(HTTPStatus.NOT_FOUND)

    do_HEAD = do_GET

    def _name_in(self, path: str) -> str | None:
        """Return what a path names below the root, or None if it leads anywhere else."""
        root = self.server.root
        if not secrets.compare_digest(path[: len(root)].encode(), root.encode()):
            return None
        name = unquote(path[len(root) :]).removesuffix("/")
        is_odd = any(part in ("", ".", "..") or re.search(r"[\\:\0]", part) for part in name.split("/"))
        return None if name and is_odd else name

    def _open(self, name: str) -> BinaryIO | None:
        with suppress(OSError):
            if (path := self.server.file_of(name)) and path.is_file():
                return path.open("rb")
        return None

    def _send(self, file: BinaryIO) -> None:
        """Safari plays a film only from a server that sends parts of it."""
        size = os.fstat(file.fileno()).st_size
        kind = _TYPES.get(Path(file.name).suffix.lower(), "application/octet-stream")
        headers = {"Content-Type": kind, "Accept-Ranges": "bytes"}
        if (part := _part_of(size, self.headers.get("Range", ""))) is None:
            self._answer(HTTPStatus.OK, headers, len(part := range(size)))
        elif part:
            headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{size}"
            self._answer(HTTPStatus.PARTIAL_CONTENT, headers, len(part))
        else:
            self._answer(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, {"Content-Range": f"bytes */{size}"})
        if part and self.command == "GET":
            file.seek(part.start)
            for start in part[::_CHUNK]:
                self.wfile.write(file.read(min(_CHUNK, part.stop - start)))

    def _answer(self, status: HTTPStatus, headers: dict[str, str] | None = None, length: int = 0) -> None:
        self.send_response_only(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(length))
        self.send_header("Cache-Control", "no-store")  # So that a reload shows the next export.
        self.send_header("Referrer-Policy", "no-referrer")  # The page's links, and a CDN, are not to learn its path.
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


def _part_of(size: int, wanted: str) -> range | None:
    """Return the bytes that a Range header asks for (RFC 9110, 14.1.2), or None if it is not one range."""
    if span := re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", wanted):
        return range(int(span[1]), min(int(span[2] or size) + 1, size))
    if tail := re.fullmatch(r"bytes=-(\d{1,15})", wanted):
        return range(max(size - int(tail[1]), 0), size)
    return None


def port_error(port: int, error: OSError) -> InputError:
    return InputError(f"cannot serve on port {port}: {cause_of(error)}")


@contextmanager
def served(folder: PathLike, port: int = 0) -> Iterator[str]:
    """Serve a whole folder on loopback, and yield its address. Port 0 is any that is free."""
    try:
        server = Server(_LOOPBACK, port, Path(folder).joinpath)
    except OSError as error:
        raise port_error(port, error) from error
    with server:
        yield server.url
