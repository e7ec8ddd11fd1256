"""The live picture, and what stands in for it."""

from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QFrame, QLabel

from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.widgets import Item, box, column, label, row

_PLATE, _RED = QColor(18, 20, 26, 215), QColor(255, 69, 58)


class Stage(PictureView):
    """A picture with a caption over it, for what the user should know now, and a badge while it is recorded."""

    resized = Signal()  # `room` would give something else.

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.caption = self.badge = ""
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def set_caption(self, caption: str) -> None:
        if caption != self.caption:
            self.caption = caption
            self.setAccessibleDescription(caption)
            self.update()

    def set_badge(self, badge: str) -> None:
        if badge != self.badge:
            self.badge = badge
            self.update()

    def room(self) -> tuple[int, int]:
        """Return its width and height in the screen's own pixels."""
        size = self.size() * self.devicePixelRatioF()
        return size.width(), size.height()

    def event(self, event: QEvent | None) -> bool:
        if event is not None and event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self.resized.emit()
        return super().event(event)

    def decorate(self, painter: QPainter) -> None:
        if not self.badge:
            return
        metrics = painter.fontMetrics()
        plate = QRectF(0, 0, metrics.horizontalAdvance(self.badge) + 36, metrics.height() + 10)
        plate.moveTopRight(self.area().topRight() + QPointF(-10, 10))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_PLATE)
        painter.drawRoundedRect(plate, 8, 8)
        painter.setBrush(_RED)
        painter.drawEllipse(QPointF(plate.left() + 14, plate.center().y()), 5, 5)
        painter.setPen(QColor("white"))
        painter.drawText(plate.adjusted(26, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.badge)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not self.caption:
            return
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        with QPainter(self) as painter:
            area = self.area()
            text: QRectF = painter.boundingRect(area.adjusted(36, 0, -36, 0), flags, self.caption)
            if self.image is not None:
                text.moveBottom(area.bottom() - 24)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(_PLATE)
            painter.drawRoundedRect(text.adjusted(-14, -8, 14, 8), 8, 8)
            painter.setPen(QColor("white"))
            painter.drawText(text, flags, self.caption)


def invitation(picture: str, title: QLabel, text: str, *buttons: Item) -> QFrame:
    """Return the card that fills an empty page, and says how to begin."""
    emblem = label(centred=True)
    emblem.setPixmap(icon(picture).pixmap(56, 56))
    note = label(text, "muted", wrap=True, centred=True)
    note.setMaximumWidth(400)
    words = row(None, note, None)
    words.setStretchFactor(note, 100)
    return box(column(None, emblem, title, words, 8, row(None, *buttons, None), None, margin=12, gap=10), "card")
