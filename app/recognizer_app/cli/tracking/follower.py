"""From a source's frames to what is in them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer import Camera, Detector, Event, InputError, Model, Sighting, Tracker
from recognizer.sources import Frame, Source
from recognizer_app.aliases import Bytes
from recognizer_app.cli.common import say

Optics = Callable[[int, int], Camera | None]  # The camera for a frame size. None leaves the guess to the tracker.

_MIRROR_EVERY = 15  # Frames. Looking in the mirror then adds little to a search that finds nothing.
_CAMERA_SIDES = range(120, 4097)  # Of a video mode. A larger calibration was made from photographs.


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    frame: Frame[Bytes]
    sightings: list[Sighting]
    events: list[Event]
    camera: Camera


class Follower:
    """Feeds a tracker with frames of any size, since a folder's pictures differ and a webcam can change."""

    def __init__(self, tracker: Tracker, optics: Optics, *, each_frame: bool) -> None:
        self._tracker, self._optics, self._each_frame = tracker, optics, each_frame
        self._size = 0, 0

    def update(self, frame: Frame[Bytes]) -> Result:
        height, width = frame.image.shape[:2]
        if self._size != (width, height):
            self._tracker.camera, self._size = self._optics(width, height), (width, height)
        elif self._each_frame or frame.index == 0:  # The second is a loop's cut.
            self._tracker.reset()
        sightings = self._tracker.update(frame.image, frame.time_s)
        assert self._tracker.camera is not None
        return Result(frame, sightings, self._tracker.events, self._tracker.camera)


class MirrorCheck:
    """Until something is found, looks now and then at the mirror image, to be able to say why nothing is."""

    def __init__(self, models: Sequence[Model], source: Source[Bytes], *, wanted: bool) -> None:
        self._models, self._source = models, source
        self._detector: Detector | None = None
        self._frames = 0
        self._seen: str | None = None
        self._over = not wanted

    def add(self, result: Result) -> None:
        self._over |= bool(result.sightings)
        if self._over:
            self._detector = None
            return
        if self._seen is None and (self._frames % _MIRROR_EVERY == 0 or not self._source.continuous):
            self._detector = self._detector or Detector(self._models)
            self._seen = next((each.name for each in self._detector.detect(result.frame.image[:, ::-1].copy())), None)
        elif self._source.live and self._frames % _MIRROR_EVERY == 0:  # A camera has no end to wait for.
            self.conclude()
        self._frames += 1

    def conclude(self) -> None:
        if self._seen is not None and not self._over:
            say(f"Nothing was found, but the mirror image holds {self._seen}. For a selfie camera, add --mirrored.")
        self._over = True


class Calibrated:
    """The optics of a calibration file."""

    def __init__(self, path: Path) -> None:
        self._path, self._camera = path, Camera.load(path)

    @property
    def resolution(self) -> tuple[int, int] | None:
        """What to ask of a camera, whose default may have another aspect ratio."""
        size = self._camera.width, self._camera.height
        return None if self._camera.unsized or not all(side in _CAMERA_SIDES for side in size) else size

    def __call__(self, width: int, height: int) -> Camera:
        try:
            return self._camera.scaled_to(width, height)
        except InputError as error:
            raise InputError(f"{self._path}: {error}") from error


def uncalibrated(fov_degrees: float | None, known: Camera | None) -> Optics:
    if fov_degrees is not None:
        return lambda width, height: Camera.guess(width, height, fov_degrees)
    return lambda *_: known
