"""Records, and frames for those who want them, to WebSocket clients on this computer."""

import asyncio
import errno
import logging
import re
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from typing import Self
from urllib.parse import parse_qs
from weakref import WeakSet

from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from recognizer import InputError, OutputError
from recognizer_app.aliases import Bytes, PathLike
from recognizer_app.errors import cause_of
from recognizer_app.streams.client import Client, Update
from recognizer_app.streams.page import page_files
from recognizer_app.streams.record import Record

DEFAULT_PORT = 8765

_HOST = "127.0.0.1"
# A browser lets any site open a WebSocket to loopback, and so watch the camera. It does tell us which site it is.
_LOCAL_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_RECORDS, _FRAMES = "/", "/frames"
_GOODBYE_S = 0.5  # For clients to take the last record and close. Then they are cut off.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL)  # websockets logs a traceback for each client that vanishes.


class WebSocketStream:
    """A server on its own thread. Each client gets the newest record whenever it is ready for one.

    `port` 0 takes any free port. `three_js` is a local copy of three.js, for the page at `url`.
    """

    def __init__(self, port: int = DEFAULT_PORT, three_js: PathLike | None = None) -> None:
        self._files = page_files(three_js)
        listener = _listen(port)
        self.port: int = listener.getsockname()[1]
        self.url = f"http://{_HOST}:{self.port}/"
        self._clients: dict[ServerConnection, Client] = {}
        self._frame_clients = 0
        self._closing = asyncio.Event()
        self._closed = False
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(listener, started)), name="recognizer-websocket", daemon=True
        )
        self._thread.start()
        self._loop = started.result()

    @property
    def clients(self) -> int:
        """How many clients are connected."""
        return len(self._clients)

    def send(self, record: Record, image: Bytes | None = None) -> None:
        """Offer a record and its frame to the clients, without waiting for any. The image stays the caller's."""
        if self._clients:
            update = Update(record, image.copy() if image is not None and self._frame_clients else None)
            with suppress(RuntimeError):  # Another thread has just closed the stream.
                self._loop.call_soon_threadsafe(self._offer, update)

    def close(self) -> None:
        """Disconnect the clients and free the port, within a second. Closing twice is harmless."""
        if not self._closed:
            self._closed = True
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _serve(self, listener: socket.socket, started: Future[asyncio.AbstractEventLoop]) -> None:
        started.set_result(asyncio.get_running_loop())
        transports: WeakSet[asyncio.Transport] = WeakSet()  # Also of the spare connections that browsers leave silent.

        class Connection(ServerConnection):
            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                transports.add(self.transport)

        server = await serve(
            self._attend,
            sock=listener,
            create_connection=Connection,
            origins=[None, _LOCAL_ORIGIN],  # Programs other than browsers send no Origin.
            process_request=self._answer_http,
            compression=None,
            ping_interval=None,  # Or a client that sits at a breakpoint would be thrown out.
            max_size=1024,  # Clients only ask for more.
            logger=_UNHEARD,
        )
        await self._closing.wait()
        for client in self._clients.values():
            client.ready.set()  # For the last record.
        server.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), _GOODBYE_S)
        for transport in list(transports):
            transport.abort()

    def _answer_http(self, connection: ServerConnection, request: Request) -> Response | None:
        """Serve the page to a plain request. Returning None lets a WebSocket's handshake go on."""
        route = _route(request)
        if "Upgrade" in request.headers and route in (_RECORDS, _FRAMES):
            return None
        if route not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "Not found\n")
        response = connection.respond(HTTPStatus.OK, self._files[route].text)
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = self._files[route].content_type
        return response

    async def _attend(self, connection: ServerConnection) -> None:
        assert connection.request is not None
        pulls = "pull" in parse_qs(connection.request.path.partition("?")[2], keep_blank_values=True)
        client = Client(connection, wants_frames=_route(connection.request) == _FRAMES, pulls=pulls)
        self._frame_clients += client.wants_frames
        self._clients[connection] = client
        try:
            await client.attend()
        finally:
            del self._clients[connection]
            self._frame_clients -= client.wants_frames

    def _offer(self, update: Update) -> None:
        for client in self._clients.values():
            client.offer(update)


def _route(request: Request) -> str:
    return request.path.partition("?")[0]


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"port {port}: a port must be from 0 to 65535")
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        cause = "it is in use; stop the other program, or choose another port" if in_use else cause_of(error)
        raise OutputError(f"cannot serve on port {port}: {cause}") from error
