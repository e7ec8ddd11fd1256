"""The window's own disk work. Every answer arrives on the interface thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt

from recognizer_app.errors import message_for
from recognizer_app.gui.kit.signals import Signal

Result = TypeVar("Result")
Then = Callable[[Result], object] | None
Otherwise = Callable[[str], object] | None


class Disk(QObject):
    """One thread that reads and writes files in the order asked, since a slow disk would stall the window."""

    failed = Signal(str)
    _finished = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        QObject.__init__(self, parent)
        self._thread = ThreadPoolExecutor(1, "recognizer-disk")
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(self, job: Callable[[], Result], then: Then[Result] = None, otherwise: Otherwise = None) -> None:
        if not self._closed:
            self._thread.submit(job).add_done_callback(lambda done: self._finished.emit(done, then, otherwise))

    def wait(self) -> None:
        """Return when all jobs so far are done."""
        self._thread.submit(int).result()

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown()

    def _deliver(self, done: Future[Any], then: Then[Any], otherwise: Otherwise) -> None:
        if self._closed:
            return
        if (error := done.exception()) is not None:
            (otherwise or self.failed.emit)(message_for(error))
        elif then is not None:
            then(done.result())
