"""Finding targets in each frame on its own."""

import threading
from collections.abc import Iterable

from recognizer.arrays import Bytes
from recognizer.features.pyramid import Pyramid, pyramid_of
from recognizer.io.frames import checked_frame
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.scene import Scene, checked_copies
from recognizer.tracking.search.search import Search
from recognizer.tracking.sighting import Sighting, sighting_of
from recognizer.tracking.timing import Stopwatch


class Detector:
    """Finds targets in frames, and remembers nothing between them. Threads that share one take turns.

    `copies` is how many prints of one target may be reported.
    """

    def __init__(self, models: Iterable[Model | Collection], *, copies: int = 1) -> None:
        self._copies = checked_copies(copies)
        self._catalogue = Catalogue(models)
        self._search = Search(self._catalogue, self._copies)
        self._frame: Pyramid | None = None  # The last one, whose memory serves again.
        self._lock = threading.Lock()
        self.timings: dict[str, float] = {}  # Milliseconds by stage, for the last frame.

    def detect(self, frame: Bytes) -> list[Sighting]:
        """Return the prints in a grey, BGR or BGRA frame, in the order of the models, and of copies the best first."""
        with self._lock:
            stopwatch = Stopwatch()
            self._frame = pyramid_of(checked_frame(frame), self._frame)
            scene = Scene(self._frame, self._catalogue, self._copies)
            self._search.run(scene, stopwatch)
            self.timings = stopwatch.milliseconds
            instances = scene.reported(lambda each: (-each.alignment.correlation,))
        return [sighting_of(each.reference, each.alignment, number) for number, each in enumerate(instances, 1)]
