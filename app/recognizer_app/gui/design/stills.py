"""Pictures of layers and prints, which the workshop decodes while the page goes on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QImage

from recognizer import Layer
from recognizer_app.gui.kit.pictures import to_qimage
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.messages import Prints, Still
from recognizer_app.services.workshop.cut import Shape

_KEPT = 40  # More than a target has layers. Each takes up to 5 MB.


@dataclass(frozen=True, slots=True)
class Sight:
    """What is known of a layer's file."""

    picture: QImage | None = None
    unkeyed: QImage | None = None
    has_sound: bool = False
    animations: tuple[str, ...] = ()
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Surface:
    """A target's pictures: by face if it is a box, and otherwise one under None."""

    pictures: dict[str | None, QImage] = field(default_factory=dict)
    shape: Shape | None = None
    problem: str = ""


class Stills(QObject):
    """Each question is answered at once, with what is known. `arrived` tells when to ask again."""

    arrived = Signal()

    def __init__(self, context: Context, parent: QObject) -> None:
        QObject.__init__(self, parent)
        self._targets, self._workshop = context.targets, context.trainer.workshop
        self._sights: dict[tuple[Path, str | None, str | None], Sight] = {}  # The last to arrive is last.
        self._asked: set[object] = set()
        self._surface, self._opening = ("", Surface()), False  # With its target's key.

    def renew(self) -> None:
        """Read the files again, which another program may have saved."""
        self._asked.clear()

    def of(self, layer: Layer) -> Sight:
        if (key := (layer.file, layer.key, layer.alpha)) not in self._asked:
            self.read(layer, lambda _: self.arrived.emit())
        meanwhile = (
            replace(sight, problem="") for known, sight in reversed(self._sights.items()) if known[0] == key[0]
        )
        return self._sights.get(key) or next(meanwhile, Sight())

    def read(self, layer: Layer, then: Callable[[Sight], object]) -> None:
        self._asked.add(key := (layer.file, layer.key, layer.alpha))

        def done(still: Still | str) -> None:
            self._sights.pop(key, None)
            self._sights[key] = sight = Sight(problem=still) if isinstance(still, str) else _sight_of(still)
            for old in list(self._sights)[:-_KEPT]:
                del self._sights[old]
                self._asked.discard(old)
            then(sight)

        self._workshop.call(lambda shop: shop.still(layer), done, done)

    def surface_of(self, target: Target) -> Surface | None:
        listed = self._targets.listed(target)

        def done(prints: Prints | str) -> None:
            if isinstance(prints, str):
                surface = Surface(problem=prints)
            else:
                surface = Surface({face: to_qimage(each) for face, each in prints.pictures.items()}, prints.shape)
            self._surface, self._opening = (listed.key, surface), False
            self.arrived.emit()

        if self._surface[0] != listed.key and not self._opening:
            self._opening = True
            self._workshop.call(lambda shop: shop.prints(listed), done, done)
        return self._surface[1] if self._surface[0] == listed.key else None


def _sight_of(still: Still) -> Sight:
    picture, unkeyed = (None if each is None else to_qimage(each) for each in (still.picture, still.unkeyed))
    return Sight(picture, unkeyed, still.has_sound, still.animations)
