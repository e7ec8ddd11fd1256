"""Serving a site to this computer alone, to try it."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import BinaryIO

from recognizer import InputError
from recognizer_app.aliases import PathLike
from recognizer_app.errors import cause_of

_LOOPBACK = "127.0.0.1"


class _Handler(SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript", ".css": "text/css"}  # noqa: RUF012 - Windows may say text/plain.

    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser hangs up once it has enough of a film.
            super().handle()

    def send_head(self) -> io.BytesIO | BinaryIO | None:
        # Another site's page can reach this port too, under a name of its own that it points here.
        if self.headers.get("Host", "").partition(":")[0] not in (_LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return None
        path, wanted = Path(self.translate_path(self.path)), self.headers.get("Range", "")
        if (span := re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", wanted)) and path.is_file():
            return self._send_part(path, int(span[1]), int(span[2]) if span[2] else None)
        return super().send_head()

    def _send_part(self, path: Path, first: int, last: int | None) -> io.BytesIO | None:
        """Safari plays a film only from a server that sends parts of it."""
        size = path.stat().st_size
        last = size - 1 if last is None else min(last, size - 1)
        if first > last:
            self.send_error(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            return None
        self.send_response(HTTPStatus.PARTIAL_CONTENT)
        self.send_header("Content-Type", self.guess_type(path))
        self.send_header("Content-Range", f"bytes {first}-{last}/{size}")
        self.send_header("Content-Length", str(last + 1 - first))
        self.end_headers()
        with path.open("rb") as file:
            file.seek(first)
            return io.BytesIO(file.read(last + 1 - first))

    def list_directory(self, path: object) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")  # So that a reload shows the next export.
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def served(folder: PathLike, port: int = 0) -> Iterator[str]:
    """Serve a folder on a thread, and yield its address. Port 0 is any that is free."""
    try:
        server = ThreadingHTTPServer((_LOOPBACK, port), partial(_Handler, directory=str(folder)))
    except OSError as error:
        raise InputError(f"cannot serve on port {port}: {cause_of(error)}") from error
    thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
    with server:
        thread.start()
        try:
            yield "http://{}:{}/".format(*server.socket.getsockname())
        finally:
            server.shutdown()
            thread.join()
