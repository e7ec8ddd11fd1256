"""Pictures between numpy and Qt, and a widget that shows one."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from recognizer_app.aliases import Bytes


def to_qimage(picture: Bytes) -> QImage:
    """Return a copy of a grey, BGR or premultiplied BGRA picture, in the format that Qt draws fastest."""
    picture = np.ascontiguousarray(picture)
    if picture.shape[2:] == (4,):
        premultiplied = QImage.Format.Format_ARGB32_Premultiplied
        return QImage(picture.data, *picture.shape[1::-1], picture.strides[0], premultiplied).copy()  # type: ignore[call-overload, no-any-return]
    kind = QImage.Format.Format_Grayscale8 if picture.ndim == 2 else QImage.Format.Format_BGR888
    view = QImage(picture.data, picture.shape[1], picture.shape[0], picture.strides[0], kind)  # type: ignore[call-overload]
    return view.convertToFormat(QImage.Format.Format_RGB32)  # type: ignore[no-any-return]


def from_qimage(image: QImage) -> Bytes:
    """Return a copy of an image as BGRA."""
    image = image.convertToFormat(QImage.Format.Format_ARGB32)  # BGRA in memory, and what a clipboard usually holds.
    bits = image.constBits()
    assert bits is not None
    bits.setsize(image.sizeInBytes())
    bgra = np.frombuffer(bits, np.uint8).reshape(image.height(), image.width(), 4)  # type: ignore[call-overload]
    return bgra.copy()  # type: ignore[no-any-return]


class PictureView(QWidget):
    """A picture, as large as fits. Subclasses draw over it in `decorate`."""

    def __init__(self, name: str, *, margin: int = 0) -> None:
        super().__init__()
        self.image: QImage | None = None
        self._margin = margin
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(160, 120)

    def show_picture(self, picture: Bytes | QImage | None) -> None:
        self.image = to_qimage(picture) if isinstance(picture, np.ndarray) else picture
        self.update()

    def area(self) -> QRectF:
        """Where the picture lies in the widget."""
        room = QSizeF(self.size()) - QSizeF(2 * self._margin, 2 * self._margin)
        size = QSizeF(self.image.size()).scaled(room, Qt.AspectRatioMode.KeepAspectRatio) if self.image else room
        area = QRectF(QPointF(), size)
        area.moveCenter(QRectF(self.rect()).center())
        return QRectF(area.toRect())

    def to_widget(self, x: float, y: float) -> QPointF:
        """Map shares of the picture's width and height to the widget."""
        area = self.area()
        return QPointF(area.x() + x * area.width(), area.y() + y * area.height())

    def to_shares(self, point: QPointF) -> tuple[float, float]:
        area = self.area()
        return (point.x() - area.x()) / area.width(), (point.y() - area.y()) / area.height()

    def decorate(self, painter: QPainter) -> None:
        """Draw over the picture."""

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self.image is None:
                painter.fillRect(self.area(), QColor(128, 128, 128, 28))
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(self.area(), self.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.decorate(painter)
