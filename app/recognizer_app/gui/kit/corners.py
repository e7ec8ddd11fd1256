"""Marking the four corners of a print, in a frame or a photograph."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from recognizer import Camera, InputError, rectify
from recognizer_app.aliases import Bytes, Floats
from recognizer_app.gui.kit.dialogs import Form
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import Item, box, button, column, label, row, sized
from recognizer_app.services.overlays import reduced

_HANDLE = 10
_PREVIEW_WIDTH = 220
_FIRST_GUESS = (0.3, 0.25), (0.7, 0.25), (0.7, 0.75), (0.3, 0.75)
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class CornerEditor(PictureView):
    """A press takes the nearest corner. The keys 1 to 4 choose one, and the arrows move it."""

    moved = Signal()

    def __init__(self, frame: Bytes, shares: Sequence[tuple[float, float]]) -> None:
        super().__init__("Corners of the target", margin=_HANDLE + 2)
        self._size = np.array(frame.shape[1::-1])
        self.shares = np.array(shares or _FIRST_GUESS)
        self._active = 0
        self.show_picture(reduced(frame, 1920))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def corners(self) -> Floats:
        """In the frame's pixels, from the target's top-left."""
        return np.asarray(self.shares * self._size - 0.5)

    def turn(self) -> None:
        self.shares = np.roll(self.shares, 1, axis=0)
        self._put(self.shares[self._active])

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        offsets = (self.shares - self.to_shares(event.position())) * self._size
        self._active = int(np.linalg.norm(offsets, axis=1).argmin())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        self._put(np.array(self.to_shares(event.position())))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event is not None
        if Qt.Key.Key_1 <= event.key() <= Qt.Key.Key_4:
            self._active = event.key() - Qt.Key.Key_1
            self.update()
        elif event.key() in _ARROWS:
            pixels = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self._put(self.shares[self._active] + pixels * np.array(_ARROWS[event.key()]) / self._size)
        else:
            super().keyPressEvent(event)

    def decorate(self, painter: QPainter) -> None:
        points = [self.to_widget(x, y) for x, y in self.shares]
        outside = QPainterPath()
        outside.addRect(self.area())
        outside.addPolygon(QPolygonF(points))
        painter.fillPath(outside, QColor(0, 0, 0, 110))
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.drawPolygon(QPolygonF(points))
        for index, point in enumerate(points):  # Rings, so that the corner itself can be seen.
            painter.setPen(QPen(QColor(colours().accent if index == self._active else "white"), 3))
            painter.drawEllipse(point, _HANDLE, _HANDLE)
            painter.setPen(QColor("white"))
            painter.drawText(round(point.x()) + _HANDLE + 3, round(point.y()) - _HANDLE + 2, str(index + 1))

    def _put(self, shares: Floats) -> None:
        self.shares[self._active] = shares.clip(0, 1)
        self.update()
        self.moved.emit()


class CornersForm(Form):
    """The corners beside the print that they give. `fields` go under that."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        verb: str,
        frame: Bytes,
        camera: Camera | None,
        shares: Sequence[tuple[float, float]] = (),
        fields: Sequence[Item] = (),
    ) -> None:
        super().__init__(parent, title, verb)
        self._frame, self._camera = frame, camera
        self.editor, self._preview = CornerEditor(frame, shares), PictureView("Preview")
        self._preview.setFixedHeight(_PREVIEW_WIDTH)
        turn = button("Turn", self.editor.turn, "Turn the target by a quarter, to stand it upright")
        side = column(12, label("PREVIEW", "heading"), self._preview, turn, 8, *fields, None)
        hint = "Drag each ring onto a corner of something flat. Or press 1 to 4, and use the arrow keys."
        body = row(self.editor, sized(box(side), _PREVIEW_WIDTH))
        self.lay_out(label("Mark the four corners", "title"), label(hint, "muted"), body).setStretchFactor(body, 1)
        self.resize(QSize(980, 600).boundedTo((parent.window() or parent).size()))
        self.editor.moved.connect(self._show_preview)
        self.editor.setFocus()
        self._show_preview()

    def straightened(self, max_side: int) -> Bytes:
        return rectify(self._frame, self.editor.corners, self._camera, max_side=max_side)

    def _show_preview(self) -> None:
        try:
            preview = self.straightened(2 * _PREVIEW_WIDTH)
        except InputError as error:
            preview = None
            self.complain(error)
        else:
            self.problem.clear()
        self._preview.show_picture(preview)
        self.confirm.setEnabled(preview is not None)
