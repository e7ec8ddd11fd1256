"""Following targets through a stream of frames."""

import math
import threading
from collections.abc import Iterable

from recognizer.arrays import Bytes
from recognizer.errors import InputError
from recognizer.features.buffers import Buffers
from recognizer.features.looks import Pyramid
from recognizer.geometry.camera import Camera
from recognizer.io.frames import checked_frame
from recognizer.targets.model import Model
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.align.rivals import winners
from recognizer.tracking.search.search import Found, Search
from recognizer.tracking.sighting import Sighting
from recognizer.tracking.smoothing import PoseSmoother
from recognizer.tracking.timing import Stopwatch
from recognizer.tracking.track import Track
from recognizer.tracking.undistortion import Undistortion

_DEFAULT_INTERVAL_S = 1 / 30
_SUSPECT_DROP = 0.1  # A match that gets this much worse at once may be a look-alike that was swapped in.


class Tracker:
    """Finds targets and follows them, with poses. Threads that share one take turns.

    Without a `camera` the field of view is guessed. `smoothing` is "off", "responsive" or "steady".
    """

    def __init__(self, models: Iterable[Model], camera: Camera | None = None, smoothing: str = "responsive") -> None:
        if camera is not None and not isinstance(camera, Camera):
            raise InputError(f"camera must be a recognizer.Camera, got {type(camera).__name__}")
        PoseSmoother(smoothing)  # Refuse an unknown preset now, not at the first sighting.
        self._search, self._calibration, self._smoothing = Search(models), camera, smoothing
        self._buffers = Buffers()
        self._lock = threading.Lock()
        self._lens: Undistortion | None = None
        self._tracks: dict[Reference, Track] = {}
        self._time_s = -_DEFAULT_INTERVAL_S
        self.timings: dict[str, float] = {}  # Milliseconds by stage, for the last frame.

    @property
    def camera(self) -> Camera | None:
        """The camera of the last frame: the given one at that frame's size, or a guess."""
        return self._calibration if self._lens is None else self._lens.camera

    def reset(self) -> None:
        """Forget the frames so far, as after a cut or a seek."""
        with self._lock:
            self._tracks = {}

    def update(self, frame: Bytes, time_s: float | None = None) -> list[Sighting]:
        """Return the targets in the next frame, in the order of the models.

        `time_s` is when the frame was taken, on any clock. Without it, frames count as a thirtieth of a second apart.
        """
        if time_s is not None and not math.isfinite(time_s):
            raise InputError(f"a frame's time must be finite, got {time_s}")
        with self._lock:
            stopwatch = Stopwatch()
            frame = checked_frame(frame)
            lens = self._lens_for(frame.shape[1], frame.shape[0])
            self._time_s = self._time_s + _DEFAULT_INTERVAL_S if time_s is None else float(time_s)

            # A look-alike that lost its place is followed too, so that it wins in the very frame that it is better.
            shown = winners(self._locate(lens.straighten(frame), stopwatch))
            tracks = [self._tracks[target] for target in self._search.references if target in shown]
            sightings = [lens.bend(track.sighting(lens.camera)) for track in tracks]
            stopwatch.lap("pose")
            self.timings = stopwatch.milliseconds
            return sightings

    def _lens_for(self, width: int, height: int) -> Undistortion:
        if self._lens is None or (self._lens.camera.width, self._lens.camera.height) != (width, height):
            given = self._calibration
            self._lens = Undistortion(Camera.guess(width, height) if given is None else given.scaled_to(width, height))
            self._tracks = {}
        return self._lens

    def _locate(self, frame: Bytes, stopwatch: Stopwatch) -> Found:
        """Follow the tracks into this frame, search for the other targets, and renew the tracks."""
        found: Found = {}
        undisturbed = bool(self._tracks)
        for target, track in self._tracks.items():
            if (alignment := track.follow(frame, self._time_s, self._buffers)) is not None:
                found[target] = alignment
            undisturbed &= alignment is not None and alignment.correlation > track.alignment.correlation - _SUSPECT_DROP
        followed = set(found)
        stopwatch.lap("alignment")

        if len(found) < len(self._search.references):
            pyramid = Pyramid(frame, self._buffers)
            stopwatch.lap("grey")
            (self._search.glance if undisturbed else self._search.sweep)(pyramid, found, stopwatch)

        before, self._tracks = self._tracks, {}
        for target, alignment in found.items():
            if target in before:
                before[target].advance(alignment, self._time_s, followed=target in followed)
            self._tracks[target] = before.get(target) or Track(target, alignment, self._time_s, self._smoothing)
        return found
