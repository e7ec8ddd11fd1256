"""Finding targets in each frame on its own."""

import threading
from collections.abc import Iterable

import numpy as np

from recognizer.arrays import Bytes
from recognizer.features.pyramid import Pyramid, pyramid_of
from recognizer.geometry.camera import Camera
from recognizer.geometry.pose import pose_of
from recognizer.io.frames import checked_frame
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.naming.instance import Instance
from recognizer.tracking.optics import Optics, checked_camera
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.scene import Scene, checked_copies
from recognizer.tracking.search.search import Search
from recognizer.tracking.sighting import Sighting, sighting_of
from recognizer.tracking.timing import Stopwatch


class Detector:
    """Finds targets in frames, and remembers nothing between them. Threads that share one take turns.

    `copies` is how many prints of one target may be reported. With a `camera`, its lens is undone and sightings
    have poses. Those of a cylinder, a cone or a box always have one.
    """

    def __init__(self, models: Iterable[Model | Collection], *, copies: int = 1, camera: Camera | None = None) -> None:
        self._calibration = checked_camera(camera)
        self._optics: Optics | None = None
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
            frame = checked_frame(frame)
            if (optics := self._optics) is None or optics.size != frame.shape[1::-1]:
                optics = self._optics = Optics(self._calibration, frame.shape[1], frame.shape[0])
            self._frame = pyramid_of(optics.straighten(frame, in_colour=len(self._catalogue) > 1), self._frame)
            scene = Scene(self._frame, optics.straight, self._catalogue, self._copies)
            self._search.run(scene, stopwatch)
            self.timings = stopwatch.milliseconds
            instances = scene.reported(lambda each: (-each.alignment.correlation,))
        return [optics.restore(self._sighting(each, number, scene)) for number, each in enumerate(instances, 1)]

    def _sighting(self, instance: Instance, number: int, scene: Scene) -> Sighting:
        reference, alignment, pose = instance.reference, instance.alignment, np.zeros(12)
        wanted = self._calibration or alignment.warp.is_posed
        known = wanted and reference.surface.locate(alignment.warp, alignment.patches, scene.camera.intrinsics, pose)
        return sighting_of(reference, alignment, number, pose=pose_of(pose) if known else None)
