"""A target's picture, with its keypoints on it."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from recognizer import Model
from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.pictures import PictureView


def rate_colour(rate: float) -> QColor:
    """From red, for a keypoint that is never recognised, to green. It also gets lighter, for any colour vision."""
    return QColor.fromHsvF(0.36 * rate**1.5, 0.9 - 0.3 * rate, 0.85 + 0.15 * min(2 * rate, 1))


class KeypointView(PictureView):
    def __init__(self) -> None:
        super().__init__("Keypoints on the target's picture")
        self.model: Model | None = None

    def show_model(self, model: Model | None, picture: Bytes | QImage) -> None:
        """Show a picture, with the keypoints of `model` if there is one."""
        self.model = model
        self.show_picture(picture)

    def decorate(self, painter: QPainter) -> None:
        if self.model is None:
            return
        area, keypoints = self.area(), self.model.keypoints
        painter.fillRect(area, QColor(0, 0, 0, 50))
        painter.setPen(QPen(QColor(0, 0, 0, 170), 1))
        every = len(keypoints) // 1000 + 1  # More would hide the picture, and be slow to draw.
        xy = (keypoints.xy[::every] + 0.5) / self.model.size * (area.width(), area.height()) + (area.x(), area.y())
        for (x, y), rate in zip(xy.tolist(), keypoints.rates[::every].tolist(), strict=True):
            painter.setBrush(rate_colour(rate))
            painter.drawEllipse(QRectF(x - 3, y - 3, 6, 6))


class Scale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(70, 8)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        gradient = QLinearGradient(0, 0, self.width(), 0)
        gradient.setStops([(step / 8, rate_colour(step / 8)) for step in range(9)])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(gradient)
            painter.drawRoundedRect(self.rect(), 4, 4)
