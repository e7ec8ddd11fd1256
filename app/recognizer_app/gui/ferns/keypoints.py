"""A target's picture, with its keypoints on it."""

import math

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QKeyEvent, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QFrame, QWidget

from recognizer import Model
from recognizer_app.aliases import Bytes, Floats
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import box, label, row

ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_MAX_DOTS = 1000  # More would hide the picture, and be slow to draw.
_INKED = 0.07  # The most of the picture that its dots may cover,
_RADII = 1.5, 3.5  # as far as they can be seen and are no blots.
_REACH_PX = 24  # Of a click.


def rate_colour(rate: float) -> QColor:
    """From red, for a keypoint that is never recognised, to green. It also gets lighter, for any colour vision."""
    return QColor.fromHsvF(0.36 * rate**1.5, 0.9 - 0.3 * rate, 0.85 + 0.15 * min(2 * rate, 1))


class KeypointView(PictureView):
    """A click or the arrow keys choose a keypoint."""

    chosen = Signal(int)
    activated = Signal(int)  # By a click or Enter.

    def __init__(self) -> None:
        super().__init__("Keypoints on the target's picture", margin=2)
        self.model: Model | None = None
        self.current = 0
        self.patch_px = 0  # The side of the current one's patch, if that is to be outlined.
        self._hovered: int | None = None
        self.setMouseTracking(True)

    def show_model(self, model: Model | None, picture: Bytes | QImage) -> None:
        """Show a picture, with the keypoints of `model` if there is one."""
        if model is not None and model is not self.model:
            self.current = best_keypoint(model)
        self.model = model
        self._hover(None)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus if model is None else Qt.FocusPolicy.StrongFocus)
        self.show_picture(picture)

    def choose(self, keypoint: int) -> None:
        if keypoint != self.current:
            self.current = keypoint
            self.update()
            self.chosen.emit(keypoint)

    def places(self) -> Floats:
        """Return where the keypoints lie in the widget."""
        if self.model is None:
            return np.empty((0, 2))
        area, shares = self.area(), (self.model.keypoints.xy.astype(np.float64) + 0.5) / self.model.size
        return shares * (area.width(), area.height()) + (area.x(), area.y())

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self._hover(self._under(event))

    def leaveEvent(self, event: QEvent | None) -> None:
        self._hover(None)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton and (keypoint := self._under(event)) is not None:
            self.choose(keypoint)
            self.activated.emit(keypoint)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event is not None
        if self.model is not None and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self.current)
        elif self.model is not None and (way := ARROWS.get(event.key())):
            offsets = self.places() - self.places()[self.current]
            ahead, aside = offsets @ way, np.abs(offsets @ way[::-1])
            if (beyond := np.flatnonzero(ahead > 0)).size:
                self.choose(int(beyond[(ahead + 2 * aside)[beyond].argmin()]))
        else:
            super().keyPressEvent(event)

    def decorate(self, painter: QPainter) -> None:
        if self.model is None:
            return
        area, keypoints, places = self.area(), self.model.keypoints, self.places()
        painter.fillRect(area, QColor(0, 0, 0, 50))
        drawn = self._drawn(len(places))
        radius = float(np.clip(math.sqrt(_INKED * area.width() * area.height() / math.pi / len(drawn)), *_RADII))
        painter.setPen(QPen(QColor(0, 0, 0, 170), radius / 3))
        for (x, y), rate in zip(places[drawn].tolist(), keypoints.rates[drawn].tolist(), strict=True):
            painter.setBrush(rate_colour(rate))
            painter.drawEllipse(QPointF(x, y), radius, radius)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.hasFocus():
            painter.setPen(QPen(QColor(colours().link), 2))
            painter.drawRect(area.adjusted(-1, -1, 1, 1))
        ringed = {self._hovered, self.current if self.hasFocus() or self.patch_px else None}
        scale = keypoints.scales[self.current] * np.divide((area.width(), area.height()), self.model.size).mean()
        patch = QRectF(0, 0, self.patch_px * scale, self.patch_px * scale)
        patch.moveCenter(QPointF(*places[self.current]))
        painter.setClipRect(area)
        for colour, thickness in (QColor(0, 0, 0, 200), 4), (QColor("white"), 2):  # One shows on any picture.
            painter.setPen(QPen(colour, thickness))
            for keypoint in ringed:
                if keypoint is not None:
                    painter.drawEllipse(QPointF(*places[keypoint]), radius + 3, radius + 3)
            if self.patch_px:
                painter.drawRect(patch)

    @staticmethod
    def _drawn(count: int) -> range:
        return range(0, count, (count - 1) // _MAX_DOTS + 1)

    def _under(self, event: QMouseEvent | None) -> int | None:
        if event is None or self.model is None:
            return None
        drawn, at = self._drawn(len(self.model.keypoints)), event.position()
        distances = np.hypot(*(self.places()[drawn] - (at.x(), at.y())).T)
        return drawn[distances.argmin()] if distances.min() <= _REACH_PX else None

    def _hover(self, keypoint: int | None) -> None:
        if keypoint != self._hovered:
            self._hovered = keypoint
            self.setCursor(Qt.CursorShape.ArrowCursor if keypoint is None else Qt.CursorShape.PointingHandCursor)
            self.update()


def best_keypoint(model: Model) -> int:
    return int(model.keypoints.rates.argmax())


def legend() -> QFrame:
    """Return the key to the dots' colours."""
    return box(row(label("Recognised: never", "muted"), _Scale(), label("always", "muted"), None, gap=6))


class _Scale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(44, 8)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        gradient = QLinearGradient(0, 0, self.width(), 0)
        gradient.setStops([(step / 8, rate_colour(step / 8)) for step in range(9)])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(gradient)
            painter.drawRoundedRect(self.rect(), 4, 4)
