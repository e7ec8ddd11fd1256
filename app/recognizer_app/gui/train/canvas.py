"""Cropping a picture and painting its mask."""

from dataclasses import replace
from enum import Enum

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen

from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.services.workshop.cut import WHOLE, Cut, Stroke

_GRIP_PX = 10
_MIN_CROP = 0.03  # Of a side.
_LEFT_OUT = QColor(225, 45, 80, 150)
_CHECK_PX = 12
_ARROWS: dict[int, tuple[int, int]] = {  # The axis, and the way along it.
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (1, -1),
    Qt.Key.Key_Down: (1, 1),
}


class Tool(Enum):
    CROP = "Crop"
    LEAVE_OUT = "Leave out"
    BRING_BACK = "Bring back"


class CutCanvas(PictureView):
    """Shows a Cut, and proposes another at the end of each drag."""

    proposed = Signal(object, str)  # A Cut, and the name of the step.

    def __init__(self, picture: Bytes, cut: Cut) -> None:
        super().__init__("The picture", margin=_GRIP_PX)
        self.tool, self.brush = Tool.CROP, 0.06  # The brush's width, as a share of the longer side.
        self.cut, self._whole, self._picture = cut, picture, picture
        self._pointer: QPointF | None = None
        self._stroke: list[tuple[float, float]] = []
        self._held: list[int] = []  # The edges of the crop that are being dragged, as places in its tuple,
        self._pressed = (0.0, 0.0), WHOLE  # and the pointer and the crop when that began.
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.show_cut(cut)

    def show_cut(self, cut: Cut) -> None:
        if self.image is None or (cut.background, cut.corners) != (self.cut.background, self.cut.corners):
            self._picture = cut.straightened(self._whole)
            self.show_picture(_on_ground(self._picture, cut.background))
        self.cut = cut
        self._crop, self._mask = cut.crop, cut.painted(*self._picture.shape[1::-1])
        self.update()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if self.tool is not Tool.CROP:
            self._stroke = [self._shares(event)]
            self.mouseMoveEvent(event)
            return
        box, at, shares = self._box(), event.position(), self._shares(event)
        gaps = at.x() - box.left(), at.y() - box.top(), at.x() - box.right(), at.y() - box.bottom()
        near = box.adjusted(-_GRIP_PX, -_GRIP_PX, _GRIP_PX, _GRIP_PX).contains(at)
        self._held = [edge for edge, gap in enumerate(gaps) if near and abs(gap) <= _GRIP_PX]
        self._pressed = shares, self._crop
        if not self._held and box.contains(at) and self._crop != WHOLE:
            self._held = [0, 1, 2, 3]
        elif not self._held:  # A new crop, drawn from here.
            self._held, self._pressed = [2, 3], (shares, (*shares, *shares))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        self._pointer, shares = event.position(), self._shares(event)
        if self._stroke:
            self._stroke_along([self._stroke[-1], shares]).draw(self._mask)
            self._stroke += [shares] if shares != self._stroke[-1] else []
        elif self._held:
            start, crop = self._pressed
            self._crop = _moved(crop, self._held, (shares[0] - start[0], shares[1] - start[1]))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        stroke, held, self._stroke, self._held = self._stroke, self._held, [], []
        if stroke:
            self.proposed.emit(replace(self.cut, strokes=(*self.cut.strokes, self._stroke_along(stroke))), "Paint")
        elif held:
            self._propose_crop(self._crop)

    def leaveEvent(self, event: QEvent | None) -> None:
        self._pointer = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """The arrows move the crop's top left corner, and with Shift its bottom right one."""
        if event is None or event.key() not in _ARROWS:
            super().keyPressEvent(event)
            return
        axis, way = _ARROWS[event.key()]
        edge = axis + 2 * bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        self._propose_crop(_moved(self.cut.crop, [edge], (way / 100, way / 100)))

    def decorate(self, painter: QPainter) -> None:
        height, width = self._mask.shape
        tint = QImage(self._mask.data, width, height, width, QImage.Format.Format_Indexed8)  # type: ignore[call-overload]
        tint.setColorTable([_LEFT_OUT.rgba(), *[0] * 255])
        painter.drawImage(self.area(), tint)
        outside, box = QPainterPath(), self._box()
        outside.addRect(self.area())
        outside.addRect(box)
        painter.fillPath(outside, QColor(0, 0, 0, 150))
        for colour, thickness in (QColor(0, 0, 0, 160), 3.5), (QColor("white"), 1.5):  # One shows on any picture.
            painter.setPen(QPen(colour, thickness))
            painter.drawRect(box)
            if self.tool is Tool.CROP:
                for corner in box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight():
                    painter.drawEllipse(corner, 6, 6)
            elif self._pointer is not None:
                radius = self.brush * max(self.area().width(), self.area().height()) / 2
                painter.drawEllipse(self._pointer, radius, radius)

    def _propose_crop(self, crop: tuple[float, float, float, float]) -> None:
        if crop != self.cut.crop and min(crop[2] - crop[0], crop[3] - crop[1]) >= _MIN_CROP:
            self.proposed.emit(replace(self.cut, crop=crop), "Crop")
        else:
            self.show_cut(self.cut)

    def _stroke_along(self, points: list[tuple[float, float]]) -> Stroke:
        return Stroke(self.tool is Tool.BRING_BACK, self.brush, tuple(points))

    def _box(self) -> QRectF:
        return QRectF(self.to_widget(*self._crop[:2]), self.to_widget(*self._crop[2:]))

    def _shares(self, event: QMouseEvent) -> tuple[float, float]:
        x, y = (round(min(max(share, 0.0), 1.0), 3) for share in self.to_shares(event.position()))
        return x, y


def _moved(crop: tuple[float, ...], edges: list[int], by: tuple[float, float]) -> tuple[float, float, float, float]:
    """Return a crop with some edges moved, within the picture. One that passes its opposite trades places with it."""
    corners, shift = np.reshape(crop, (2, 2)), np.array(by)
    if len(edges) == 4:
        shift = shift.clip(-corners[0], 1 - corners[1])
    moving = np.isin(np.arange(4), edges).reshape(2, 2)
    left, top, right, bottom = np.sort((corners + moving * shift).clip(0, 1), axis=0).round(3).ravel().tolist()
    return left, top, right, bottom


def _on_ground(picture: Bytes, background: str) -> Bytes:
    """Return a picture on its background, or on checks if that is ignored."""
    if background != "none" or picture.shape[2] == 3:
        return Cut(background=background).printed(picture)
    rows, columns = (np.arange(side) // _CHECK_PX % 2 for side in picture.shape[:2])
    light, dark = (Cut(background=colour).printed(picture) for colour in ("#a8a8a8", "#888888"))
    return np.where((rows[:, None] == columns)[..., None], light, dark)
