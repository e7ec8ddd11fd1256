"""Each target's picture or film, laid on its prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from recognizer import Camera, Collection, RecognizerError, Sighting
from recognizer.drawing import Canvas, Overlay
from recognizer.sources import Frame
from recognizer_app.aliases import Bytes
from recognizer_app.services.inputs import overlay_files
from recognizer_app.services.shelf import Listed
from recognizer_app.settings import Settings

_KEPT = 16  # Files that stay open after their targets have left the view.
_MAX_STEP_S = 1.0  # Over a longer gap a film waits. Decoding all that it would have shown would freeze the picture.


@dataclass(slots=True)
class _Showing:
    overlay: Overlay
    frame_s: float  # When it was last drawn, on the frames' clock,
    film_s: float = 0.0  # and on its own.


class Overlays:
    """Opens an overlay when its target is first seen. One that fails is complained of once, and left out."""

    def __init__(self, complain: Callable[[str], object]) -> None:
        self._complain = complain
        self._targets: dict[str, Listed] = {}
        self.files: dict[str, str] = {}  # By the target's name.
        self._open: dict[str, _Showing] = {}  # By name, the last to be seen last.
        self._failed: set[str] = set()

    def choose(self, targets: Sequence[Listed], settings: Settings) -> None:
        listed, files = {target.name: target for target in targets}, overlay_files(targets, settings)
        for name in list(self._open):
            if (listed.get(name), files.get(name)) != (self._targets[name], self.files[name]):
                self._close(name)
        self._failed &= set(files.values())
        self._targets, self.files = listed, files

    def covers(self, name: str) -> bool:
        return name in self._open

    def laid_on(self, frame: Frame[Bytes], camera: Camera, sightings: Sequence[Sighting], models: Collection) -> Bytes:
        """Return the frame with the overlays: itself, if there are none."""
        wanted = [each for each in sightings if each.name in self.files]
        if not wanted:
            return frame.image
        canvas = Canvas(frame.image, camera)
        for sighting in wanted:
            if (file := self.files[sighting.name]) in self._failed:
                continue
            try:
                showing = self._showing(sighting.name, models, frame.time_s)
                canvas.overlay(sighting, showing.overlay, showing.film_s)
            except RecognizerError as error:
                self._failed.add(file)
                self._close(sighting.name)
                self._complain(f"The overlay of “{sighting.name}” cannot be shown. {error}")
        for name in list(self._open)[: -max(_KEPT, len(wanted))]:
            self._close(name)
        return canvas.image

    def _showing(self, name: str, models: Collection, frame_s: float) -> _Showing:
        showing = self._open.pop(name, None) or _Showing(Overlay(self.files[name], [models[name]]), frame_s)
        self._open[name] = showing
        if 0 < frame_s - showing.frame_s <= _MAX_STEP_S:
            showing.film_s += frame_s - showing.frame_s
        showing.frame_s = frame_s
        return showing

    def _close(self, name: str) -> None:
        if (showing := self._open.pop(name, None)) is not None:
            showing.overlay.close()
