"""The window's side of a service. Every answer arrives on the interface thread."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar, cast, overload

from PyQt6.QtCore import QObject, Qt

from recognizer_app.errors import cause_of
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.services.addresses import Address, Served
from recognizer_app.services.messages import Call, Notice, Reply

Result = TypeVar("Result")
Then = Callable[[Result], object] | None
Otherwise = Callable[[str], object] | None

_SERVICES = "recognizer_app.services"
_FRESH_STARTS = ("open", "train")  # The calls that show that a service has got over a crash.
_PATIENCE_S, _WRITING_PATIENCE_S = 0.3, 10.0
# Idle threads of numpy's BLAS spin, which takes a core from the other processes.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}


@dataclass(slots=True)
class _Waiting:
    """A call that has not been answered."""

    method: str
    then: Then[Any]
    otherwise: Otherwise
    errors: list[str]  # Those that its success would end.


class _Scribe:
    """Stands in for a service, and writes down the call that is made on it."""

    def __init__(self, number: int) -> None:
        self._number = number

    def __getattr__(self, method: str) -> Callable[..., Call]:
        return lambda *arguments, **keywords: Call(self._number, method, arguments, keywords)


class Worker(QObject, Generic[Served]):
    """A service in a child process. It starts at the first call, and again at the first after a crash."""

    happened = Signal(object)  # One of the events in `services.messages`.
    failed = Signal(str)  # For errors that no caller takes.
    mended = Signal(str)  # An earlier error is no longer true: what had failed has now succeeded.
    started = Signal()  # Calls made from here come before the one that started it.
    crashed = Signal()
    _arrived = Signal(object)  # None: the process has ended.

    def __init__(self, address: Address[Served], parent: QObject) -> None:
        QObject.__init__(self, parent)
        self._address = address
        self.process: subprocess.Popen[bytes] | None = None
        self._outbox: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._number = 0  # Of the next call.
        self._writes: set[int] = set()
        self._waiting: dict[int, _Waiting] = {}
        self._errors: dict[str, tuple[str, ...]] = {}  # Each with the methods whose success would end it.
        self._closed = False
        self._arrived.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    @overload
    def call(
        self, request: Callable[[Served], Future[Result]], then: Then[Result] = None, otherwise: Otherwise = None
    ) -> None: ...

    @overload
    def call(
        self, request: Callable[[Served], Result], then: Then[Result] = None, otherwise: Otherwise = None
    ) -> None: ...

    def call(self, request: Callable[[Served], object], then: Then[Any] = None, otherwise: Otherwise = None) -> None:
        """Have the service do one call, such as `lambda live: live.seek(0)`, without waiting.

        `then` gets its result, or `otherwise` its error.
        """
        if self._closed:
            return
        number, self._number = self._number, self._number + 1
        try:
            self._start()
        except OSError as error:
            (otherwise or self.failed.emit)(f"{self._address.activity} cannot start: {cause_of(error)}")
            return
        call = cast(Call, request(cast(Served, _Scribe(number))))
        errors = [error for error, until in self._errors.items() if call.method in until]
        self._waiting[number] = _Waiting(call.method, then, otherwise, errors)
        self._outbox.put(call)

    def write(self, request: Callable[[Served], Any], then: Then[Any] = None) -> None:
        """Make a call that writes a file. Closing waits for it."""
        self._writes.add(self._number)
        self.call(request, then)

    def close(self, *, writing: bool = False) -> None:
        """End the process. Unless it is `writing` a file, it gets only a moment: it may be compiling for long."""
        self._closed = True
        self._stop(_WRITING_PATIENCE_S if writing or self._writes & self._waiting.keys() else _PATIENCE_S)
        self._waiting.clear()

    def _start(self) -> None:
        if self.process is not None:
            return
        command = [sys.executable, "-P", "-m", _SERVICES, self._address.path]
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=_ENVIRONMENT | dict(os.environ)
        )
        self.process, self._outbox = process, queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=_write, args=(process.stdin, self._outbox), name="recognizer-calls", daemon=True),
            threading.Thread(target=self._read, args=(process.stdout,), name="recognizer-replies", daemon=True),
        ]
        for thread in self._threads:
            thread.start()
        self.started.emit()

    def _stop(self, patience_s: float) -> None:
        process, self.process = self.process, None
        if process is None:
            return
        self._outbox.put(None)
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience_s)
        process.kill()
        process.wait()
        for thread in self._threads:
            thread.join()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._arrived.emit(pickle.load(pipe))  # Only our own child can write here.
        self._arrived.emit(None)

    def _receive(self, message: object) -> None:
        if self._closed:
            return
        if message is None:
            self._mourn()
        elif isinstance(message, Reply):
            self._answer(self._waiting.pop(message.number), message)
        elif isinstance(message, Notice):
            self._note(message.text, message.until)
            self.failed.emit(message.text)
        else:
            self.happened.emit(message)

    def _answer(self, waiting: _Waiting, reply: Reply) -> None:
        if reply.error is not None:
            self._note(reply.error, (waiting.method,))
            (waiting.otherwise or self.failed.emit)(reply.error)
            return
        for error in waiting.errors:
            self._errors.pop(error, None)
            self.mended.emit(error)
        if waiting.then is not None:
            waiting.then(reply.result)

    def _note(self, error: str, until: tuple[str, ...]) -> None:
        """An error that comes again is not ended by a call that was made before."""
        self._errors[error] = until
        for waiting in self._waiting.values():
            waiting.errors = [each for each in waiting.errors if each != error]

    def _mourn(self) -> None:
        self._stop(0)
        text = f"{self._address.activity} stopped unexpectedly. Try again."
        waiting, self._waiting = self._waiting, {}
        self._note(text, _FRESH_STARTS)
        self.crashed.emit()
        self.failed.emit(text)
        for call in waiting.values():
            if call.otherwise is not None:
                call.otherwise(text)


def _write(pipe: IO[bytes], outbox: queue.SimpleQueue[Call | None]) -> None:
    with suppress(OSError), pipe:  # The reader reports a process that has gone.
        while (call := outbox.get()) is not None:
            pickle.dump(call, pipe, pickle.HIGHEST_PROTOCOL)
            pipe.flush()
