"""The live picture, and what stands in for it."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QFrame, QLabel

from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.widgets import Item, box, column, label, row, sized


class Stage(PictureView):
    """A picture with a caption over it, for what the user should know now."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.caption = ""
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def set_caption(self, caption: str) -> None:
        if caption != self.caption:
            self.caption = caption
            self.setAccessibleDescription(caption)
            self.update()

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
            painter.setBrush(QColor(18, 20, 26, 215))
            painter.drawRoundedRect(text.adjusted(-14, -8, 14, 8), 8, 8)
            painter.setPen(QColor("white"))
            painter.drawText(text, flags, self.caption)


def invitation(picture: str, title: QLabel, text: str, *buttons: Item) -> QFrame:
    """Return the card that fills an empty page, and says how to begin."""
    emblem = label(centred=True)
    emblem.setPixmap(icon(picture).pixmap(56, 56))
    words = row(None, sized(label(text, "muted", wrap=True, centred=True), 400), None)
    return box(column(None, emblem, title, words, 8, row(None, *buttons, None), None, margin=12, gap=10), "card")
