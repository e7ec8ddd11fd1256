"""Feeding one WebSocket client at its own pace."""

import asyncio
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import cv2
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from recognizer_app.aliases import Bytes
from recognizer_app.streams.record import EventRecord, Record, to_json

_MAX_OWED_EVENTS = 1000  # A client that has stopped reading costs no more than these.


@dataclass(eq=False)
class Update:
    """One frame's messages. They are encoded on the server's thread, once, and only if a client takes them."""

    record: Record
    image: Bytes | None

    @cached_property
    def text(self) -> str:
        return to_json(self.record)

    @cached_property
    def jpeg(self) -> bytes | None:
        if self.image is None:
            return None
        return cv2.imencode(".jpg", self.image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


class Client:
    """Gets the newest update once it has read the last, and with it the events of those that it missed.

    A socket holds many seconds of updates, so waiting until it is full would be too late. A ping follows each update,
    and the answer shows that the client has read that far. A client that `pulls` says so itself, with any message.
    """

    def __init__(self, connection: ServerConnection, *, wants_frames: bool, pulls: bool) -> None:
        self.wants_frames = wants_frames
        self.ready = asyncio.Event()
        self._connection, self._pulls = connection, pulls
        self._newest: asyncio.Queue[Update] = asyncio.Queue(1)
        self._owed: deque[EventRecord] = deque(maxlen=_MAX_OWED_EVENTS)

    def offer(self, update: Update) -> None:
        if self._newest.full():
            self._owed += self._newest.get_nowait().record["events"]
        self._newest.put_nowait(update)

    async def attend(self) -> None:
        """Feed the client until it leaves."""
        feeding = asyncio.create_task(self._feed())
        try:
            with suppress(ConnectionClosed):
                async for _ in self._connection:
                    self.ready.set()
        finally:
            feeding.cancel()

    async def _feed(self) -> None:
        with suppress(ConnectionClosed):
            greeting = asyncio.ensure_future(await self._connection.ping())
            while True:
                update = await self._newest.get()
                self.ready.clear()
                await self._send(update)
                if self.wants_frames and update.image is None:  # It is still waiting for a frame.
                    continue
                if self._pulls:
                    await self.ready.wait()
                elif greeting.done():  # A bare socket that answers no ping is fed as far as it has room.
                    asyncio.ensure_future(await self._connection.ping()).add_done_callback(lambda _: self.ready.set())
                    await self.ready.wait()

    async def _send(self, update: Update) -> None:
        events = [*self._owed, *update.record["events"]]
        text = to_json({**update.record, "events": events}) if self._owed else update.text
        self._owed.clear()
        await self._connection.send(text)
        if self.wants_frames and update.jpeg is not None:
            await self._connection.send(update.jpeg)
