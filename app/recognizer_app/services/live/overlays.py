"""Each target's picture or film, laid on its prints."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from recognizer import Camera, Collection, RecognizerError, Sighting
from recognizer.drawing import Canvas, Overlay
from recognizer.sources import Frame
from recognizer_app.aliases import Bytes
from recognizer_app.services.inputs import FLAT, overlay_files
from recognizer_app.services.shelf import Listed
from recognizer_app.settings import Settings

_KEPT = 16  # Files that stay open after their targets have left the view.
_MAX_STEP_S = 1.0  # Over a longer gap a film waits. Decoding all that it would have shown would freeze the picture.


@dataclass(slots=True)
class _Showing:
    made_of: object  # The file, as it was then, and the options.
    frame_s: float  # When it was last drawn, on the frames' clock,
    film_s: float = 0.0  # and on its own.
    overlay: Overlay | None = None  # None if it has failed.

    def advance(self, frame_s: float) -> None:
        if 0 < frame_s - self.frame_s <= _MAX_STEP_S:
            self.film_s += frame_s - self.frame_s
        self.frame_s = frame_s

    def close(self) -> None:
        if self.overlay is not None:
            self.overlay.close()
        self.overlay = None


class Overlays:
    """Opens an overlay when its target is first seen, and again whenever its file is saved anew."""

    def __init__(self, complain: Callable[[str], object]) -> None:
        self.files: dict[str, str] = {}  # By the target's name.
        self._complain = complain
        self._blended = True
        self._models = Collection([])
        self._shown: dict[str, _Showing] = {}  # By name, the last to be seen last.

    def choose(self, targets: Sequence[Listed], settings: Settings) -> None:
        self.files, self._blended = overlay_files(targets, settings), FLAT not in settings.overlays
        self._close(self._shown.keys() - self.files.keys())

    def set_models(self, models: Collection) -> None:
        self._models = models
        self._close(list(self._shown))

    def covers(self, name: str) -> bool:
        return name in self._shown and self._shown[name].overlay is not None

    def laid_on(self, frame: Frame[Bytes], camera: Camera, sightings: Sequence[Sighting]) -> Bytes:
        """Return the frame with the overlays: itself, if there are none. One that fails is complained of once."""
        wanted = [each for each in sightings if each.name in self.files]
        if not wanted:
            return frame.image
        canvas = Canvas(frame.image, camera)
        for sighting in wanted:
            try:
                if (showing := self._showing(sighting.name, frame.time_s)).overlay is not None:
                    canvas.overlay(sighting, showing.overlay, showing.film_s)
            except RecognizerError as error:
                self._shown[sighting.name].close()
                self._complain(f"The overlay of “{sighting.name}” cannot be shown. {error}")
        self._close(list(self._shown)[: -max(_KEPT, len(wanted))])
        return canvas.image

    def _showing(self, name: str, frame_s: float) -> _Showing:
        file, blended = self.files[name], self._blended
        made_of = file, _saved_at(file), blended
        if name in self._shown and self._shown[name].made_of == made_of:
            showing = self._shown[name] = self._shown.pop(name)
            showing.advance(frame_s)
        else:
            self._close(self._shown.keys() & {name})
            showing = self._shown[name] = _Showing(made_of, frame_s)
            showing.overlay = Overlay(file, [self._models[name]], matte=blended, light=blended)
        return showing

    def _close(self, names: Iterable[str]) -> None:
        for name in names:
            self._shown.pop(name).close()


def _saved_at(file: str) -> int | None:
    try:
        return Path(file).stat().st_mtime_ns
    except (OSError, ValueError):  # Opening it will say what is wrong.
        return None
