"""Opening models for the window, only when they come on show."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PyQt6.QtGui import QImage

from recognizer import Model
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.pictures import to_qimage
from recognizer_app.gui.state.targets import Target, Targets
from recognizer_app.services.overlays import reduced
from recognizer_app.services.shelf import Listed, Shelf

_THUMBNAIL_SIDE = 112  # Sharp on a screen of twice the usual density.
_WAITING = 32  # More rows than a screen shows. Those that were scrolled past before them are forgotten.


@dataclass(frozen=True, slots=True, eq=False)
class Opened:
    """A model, and what the window shows of it."""

    key: str
    model: Model
    picture: QImage
    file_bytes: int


class Previews:
    def __init__(self, targets: Targets, disk: Disk) -> None:
        self.shelf = Shelf()  # For the disk's thread.
        self._targets, self._disk = targets, disk
        self._wanted: deque[Target] = deque(maxlen=_WAITING)
        self._busy = False

    def glance(self, target: Target) -> None:
        """Have a target's thumbnail made, before those that were asked for earlier."""
        if target.thumbnail is None and not target.problem and target not in self._wanted:
            self._wanted.append(target)
            self._glance_next()

    def open(self, target: Target, then: Callable[[Opened | None], object]) -> None:
        """Call `then` with the target's model, or with None if it cannot be loaded."""
        key, listed = target.entry.key, self._targets.listed(target)

        def read() -> Opened:
            model = self.shelf.model(listed)
            picture, mask = model.picture, model.mask
            if mask is not None:  # What does not count fades to grey.
                picture = np.where(mask[..., None], picture, picture // 5 + 102)
            return Opened(key, model, to_qimage(picture), _file_bytes(listed) or model.file_bytes())

        def failed(cause: str) -> None:
            if target.entry.key == key:
                self._targets.mark_unreadable(target, cause)
            then(None)

        self._disk.run(read, then, failed)

    def _glance_next(self) -> None:
        if self._busy or not self._wanted:
            return
        self._busy, target = True, self._wanted[-1]
        key, listed = target.entry.key, self._targets.listed(target)

        def read() -> tuple[QImage, int]:
            model = self.shelf.model(listed)
            size = _file_bytes(listed) or (0 if listed.member else model.file_bytes())
            return _thumbnail_of(model), size

        def done(outcome: tuple[QImage, int] | str) -> None:
            self._busy = False
            if target in self._wanted:
                self._wanted.remove(target)
            if target.entry.key != key:
                self.glance(target)
            elif isinstance(outcome, str):
                self._targets.mark_unreadable(target, outcome)
            else:
                target.thumbnail, target.file_bytes = outcome
                self._targets.changed.emit({target})
            self._glance_next()

        self._disk.run(read, done, done)


def _file_bytes(listed: Listed) -> int:
    """Return the size of a target's own file, or 0 if it has none."""
    return 0 if listed.member or listed.unsaved else Path(listed.path).stat().st_size


def _thumbnail_of(model: Model) -> QImage:
    picture = model.picture
    if (layout := model.layout) and layout.faces:  # One face stands for a box.
        corner, extent = np.reshape(layout.region(next(iter(layout.faces))), (2, 2)) * model.stored_size
        (left, top), (right, bottom) = corner.astype(int), np.ceil(corner + extent).astype(int)
        picture = picture[top:bottom, left:right]
    side = min(picture.shape[:2])
    top, left = ((length - side) // 2 for length in picture.shape[:2])
    return to_qimage(reduced(picture[top : top + side, left : left + side], _THUMBNAIL_SIDE))
