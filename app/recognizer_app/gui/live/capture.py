"""Making a target from a frame, by dragging four corners."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen, QPolygonF
from PyQt6.QtWidgets import QLineEdit, QWidget

from recognizer import Camera, InputError, Model, rectify
from recognizer_app.aliases import Bytes, Floats
from recognizer_app.gui.kit.dialogs import Form
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import box, button, column, label, row, sized
from recognizer_app.services.overlays import reduced

_HANDLE = 10
_PREVIEW_WIDTH = 220
_MAX_SIDE = 1200  # Twice what a model keeps, and quick enough for the interface thread.
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class CornerEditor(PictureView):
    """A press takes the nearest corner. The keys 1 to 4 choose one, and the arrows move it."""

    moved = Signal()

    def __init__(self, frame: Bytes) -> None:
        super().__init__("Corners of the target", margin=_HANDLE + 2)
        self._size = np.array(frame.shape[1::-1])
        self._shares = np.array([[0.3, 0.25], [0.7, 0.25], [0.7, 0.75], [0.3, 0.75]])
        self._active = 0
        self.show_picture(reduced(frame, 1920))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)

    @property
    def corners(self) -> Floats:
        """In the frame's pixels, from the target's top-left."""
        return np.asarray(self._shares * self._size - 0.5)

    def turn(self) -> None:
        self._shares = np.roll(self._shares, 1, axis=0)
        self._put(self._shares[self._active])

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        offsets = (self._shares - self.to_shares(event.position())) * self._size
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
            self._put(self._shares[self._active] + pixels * np.array(_ARROWS[event.key()]) / self._size)
        else:
            super().keyPressEvent(event)

    def decorate(self, painter: QPainter) -> None:
        points = [self.to_widget(x, y) for x, y in self._shares]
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
        self._shares[self._active] = shares.clip(0, 1)
        self.update()
        self.moved.emit()


class CaptureForm(Form):
    def __init__(
        self, parent: QWidget, frame: Bytes, camera: Camera, name: str, train: Callable[[Bytes, str], object]
    ) -> None:
        super().__init__(parent, "Capture a target", "Train")
        self._frame, self._camera, self._train = frame, camera, train
        self.editor, self._preview, self.name = CornerEditor(frame), PictureView("Preview"), QLineEdit(name)
        self.name.setAccessibleName("Name")
        self._preview.setFixedHeight(_PREVIEW_WIDTH)
        turn = button("Turn", self.editor.turn, "Turn the target by a quarter, to stand it upright")
        side = column(
            12, label("PREVIEW", "heading"), self._preview, turn, 8, label("NAME", "heading"), self.name, None
        )
        hint = "Drag each ring onto a corner of something flat. Or press 1 to 4, and use the arrow keys."
        body = row(self.editor, sized(box(side), _PREVIEW_WIDTH))
        self.lay_out(label("Mark the four corners", "title"), label(hint, "muted"), body).setStretchFactor(body, 1)
        self.resize(980, 600)
        self.editor.moved.connect(self._show_preview)
        self.editor.setFocus()
        self._show_preview()

    def submit(self) -> None:
        name = self.name.text().strip()
        Model.check_labels(name, None)
        self._train(rectify(self._frame, self.editor.corners, self._camera, max_side=_MAX_SIDE), name)

    def _show_preview(self) -> None:
        try:
            preview = rectify(self._frame, self.editor.corners, self._camera, max_side=2 * _PREVIEW_WIDTH)
        except InputError as error:
            preview = None
            self.complain(error)
        else:
            self.problem.clear()
        self._preview.show_picture(preview)
        self.confirm.setEnabled(preview is not None)
