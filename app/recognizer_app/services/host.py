"""A service's side of its pipes: calls come in on stdin, and replies and events go out on stdout."""

import os
import pickle
import pkgutil
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO, NoReturn

from recognizer import compile_on_all_cores, on_first_compile
from recognizer_app.errors import hide_decoder_warnings, message_for
from recognizer_app.services.messages import Call, Compiling, Notice, Reply

Emit = Callable[[object], None]

_GRACE_S = 10  # After the window has gone. A service that is still busy then is cut off.


class Service:
    """Its public methods are called on the process's main thread, in order. One that takes long returns a Future."""

    def __init__(self, emit: Emit) -> None:
        self.emit = emit  # Sends an event to the window, from any thread.

    def tick(self) -> float | None:
        """Do a little work between calls. Return the seconds until there is more, or None to wait for a call."""
        return None

    def close(self) -> None:
        """Finish what must not be lost. The process then ends, without waiting for its threads."""


class Newest:
    """Sends pictures no faster than the window shows them. One that has to wait gives way to the next."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._waiting: object | None = None
        self._in_flight = False

    def offer(self, picture: object) -> None:
        self._waiting = picture
        if not self._in_flight:
            self.acknowledge()

    def acknowledge(self) -> None:
        picture, self._waiting = self._waiting, None
        self._in_flight = picture is not None
        if self._in_flight:
            self._emit(picture)

    def drop(self) -> None:
        self._waiting = None


def host(name: str) -> NoReturn:
    """Run a service until the window closes the pipe, or dies."""
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(0, 1)  # So that nothing a library prints gets among the messages.
    lock = threading.Lock()

    def emit(message: object) -> None:
        with lock, suppress(OSError):  # The window has gone, and the inbox is about to say so.
            pickle.dump(message, outbox, pickle.HIGHEST_PROTOCOL)
            outbox.flush()

    hide_decoder_warnings()
    compile_on_all_cores()
    on_first_compile(lambda: emit(Compiling()))
    service: Service = pkgutil.resolve_name(name)(emit)
    calls: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, calls), daemon=True).start()
    _serve(service, calls)
    try:
        service.close()
    except Exception as error:
        os.write(2, f"error: {message_for(error)}\n".encode(errors="replace"))
    os._exit(0)


def _listen(inbox: BinaryIO, calls: queue.SimpleQueue[Call | None]) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(inbox))  # Only the window that started this process can write here.
    calls.put(None)
    time.sleep(_GRACE_S)
    os._exit(1)


def _serve(service: Service, calls: queue.SimpleQueue[Call | None]) -> None:
    wait_s: float | None = 0.0
    while True:
        try:
            call = calls.get(timeout=wait_s)
        except queue.Empty:
            try:
                wait_s = service.tick()
            except Exception as error:
                service.emit(Notice(message_for(error)))
                wait_s = 0.5
            continue
        if call is None:
            return
        _answer(service, call)
        wait_s = 0.0


def _answer(service: Service, call: Call) -> None:
    def reply(outcome: Callable[[], Any]) -> None:
        try:
            result = outcome()
        except Exception as error:
            service.emit(Reply(call.number, error=message_for(error)))
            return
        if isinstance(result, Future):
            result.add_done_callback(lambda done: reply(done.result))
        else:
            service.emit(Reply(call.number, result))

    reply(partial(getattr(service, call.method), *call.arguments, **call.keywords))
