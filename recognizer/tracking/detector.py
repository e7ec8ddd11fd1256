"""Finding targets in each frame on its own."""

import threading
from collections.abc import Iterable

from recognizer.arrays import Bytes
from recognizer.features.buffers import Buffers
from recognizer.features.looks import Pyramid
from recognizer.io.frames import checked_frame
from recognizer.targets.model import Model
from recognizer.tracking.align.rivals import winners
from recognizer.tracking.search.search import Found, Search
from recognizer.tracking.sighting import Sighting, sighting_of
from recognizer.tracking.timing import Stopwatch


class Detector:
    """Finds targets in frames, and remembers nothing between them. Threads that share one take turns."""

    def __init__(self, models: Iterable[Model]) -> None:
        self._search = Search(models)
        self._buffers = Buffers()
        self._lock = threading.Lock()
        self.timings: dict[str, float] = {}  # Milliseconds by stage, for the last frame.

    def detect(self, frame: Bytes) -> list[Sighting]:
        """Return the targets in a grey, BGR or BGRA frame, each at most once, in the order of the models."""
        with self._lock:
            stopwatch = Stopwatch()
            pyramid = Pyramid(checked_frame(frame), self._buffers)
            stopwatch.lap("grey")
            found: Found = {}
            self._search.sweep(pyramid, found, stopwatch)
            self.timings = stopwatch.milliseconds
        shown = winners(found)
        return [sighting_of(target, found[target]) for target in self._search.references if target in shown]
