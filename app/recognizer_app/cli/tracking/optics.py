"""The camera behind a source's frames: its optics, and whether it mirrors them."""

from collections.abc import Sequence
from pathlib import Path

from recognizer import Camera, Detector, InputError, Model
from recognizer.sources import Source
from recognizer_app.aliases import Bytes
from recognizer_app.cli.common import say
from recognizer_app.loop.following import Result
from recognizer_app.loop.running import Optics

_MIRROR_EVERY = 15  # Frames. Looking in the mirror then adds little to a search that finds nothing.
_CAMERA_SIDES = range(120, 4097)  # Of a video mode. A larger calibration was made from photographs.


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
