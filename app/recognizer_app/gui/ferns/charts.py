"""A fern's tests on a view, and votes as bars."""

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QSizePolicy, QWidget

from recognizer_app.aliases import Floats
from recognizer_app.gui.ferns.strips import BIT_COLOURS
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.theme import colours

_SHADOW = QColor(0, 0, 0, 170)
_BLOCK_PX = 16  # A view is enlarged without smoothing first, so that its pixels can be told apart.
_MARKER_PX = 7


class TestsView(PictureView):
    """Each test is a line between its two pixels, in the colour of its bit. A 0 is also dashed."""

    def __init__(self) -> None:
        super().__init__("The fern's tests on the view")
        self._lines: list[tuple[list[list[float]], bool]] = []
        self._current = 0
        self.setMinimumHeight(140)

    def show_tests(self, grey: Floats, pixels: Floats, bits: list[bool], current: int) -> None:
        """`pixels` is (tests, 2, 2)."""
        self._lines, self._current = list(zip(((pixels + 0.5) / len(grey)).tolist(), bits, strict=True)), current
        self.show_picture(np.rint(grey).astype(np.uint8).repeat(_BLOCK_PX, axis=0).repeat(_BLOCK_PX, axis=1))

    def decorate(self, painter: QPainter) -> None:
        others = self._lines[: self._current] + self._lines[self._current + 1 :]
        for ends, bit in others:
            self._draw(painter, ends, bit, 1.5)
        ends, bit = self._lines[self._current]
        line = self._draw(painter, ends, bit, 3.5)
        side = painter.fontMetrics().height()
        for name, end, other in ("A", line.p1(), line.p2()), ("B", line.p2(), line.p1()):
            plate = QRectF(0, 0, side, side)  # Beyond the end, so as not to hide its pixel.
            plate.moveCenter(end + (end - other) * ((side / 2 + 7) / max(line.length(), 1)))
            plate.moveTop(min(max(plate.top(), 0), self.height() - side))
            painter.setPen(_SHADOW)
            painter.setBrush(QColor("white"))
            painter.drawRoundedRect(plate, 4, 4)
            painter.setPen(QColor("black"))
            painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, name)

    def _draw(self, painter: QPainter, ends: list[list[float]], bit: bool, width: float) -> QLineF:
        line, colour = QLineF(self.to_widget(*ends[0]), self.to_widget(*ends[1])), BIT_COLOURS[bit]
        for pen in (
            QPen(_SHADOW, width + 1.5),
            QPen(colour, width, Qt.PenStyle.SolidLine if bit else Qt.PenStyle.DashLine),
        ):
            painter.setPen(pen)
            painter.drawLine(line)
        painter.setPen(_SHADOW)
        painter.setBrush(colour)
        for end in line.p1(), line.p2():
            painter.drawEllipse(end, width + 1.5, width + 1.5)
        return line


class VoteChart(QWidget):
    """A bar for each keypoint, under a caption. One of them is marked."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.votes: Floats = np.empty(0)
        self.caption, self._name, self._top, self._own = "", name, 1.0, 0
        self.setAccessibleName(name)
        self.setMinimumHeight(self.fontMetrics().height() + _MARKER_PX + 20)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_votes(self, votes: Floats, top: float, own: int, caption: str) -> None:
        """`top` is the vote of a bar of full height."""
        self.votes, self._top, self._own, self.caption = votes, max(top, 1), own, caption
        self.setAccessibleDescription(caption)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not len(self.votes):
            return
        now, line, base = colours(), self.fontMetrics().height(), self.height() - _MARKER_PX
        edges = np.linspace(_MARKER_PX, self.width() - _MARKER_PX, len(self.votes) + 1).astype(int)
        heights = self.votes * (base - line - 2) / self._top
        lefts, firsts = np.unique(edges[:-1], return_index=True)  # Several bars may share a column of pixels.
        bars = np.column_stack([lefts, np.diff(lefts, append=edges[-1]), np.maximum.reduceat(heights, firsts)])
        with QPainter(self) as painter:
            painter.setPen(QColor(now.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignLeft, self._name)
            painter.setPen(QColor(now.text))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, self.caption)
            painter.fillRect(0, base, self.width(), 1, QColor(now.faint))
            for left, width, height in bars[bars[:, 2] > 0].tolist():
                painter.fillRect(QRectF(left, base - height, max(width, 1), height), QColor(now.muted))
            x, height = edges[self._own : self._own + 2].mean(), heights[self._own]
            painter.fillRect(QRectF(x - 2, base - height, 4, height), QColor(now.link))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(now.link))
            foot = self.height()
            painter.drawPolygon(QPolygonF([QPointF(x, base + 1), QPointF(x - 5, foot), QPointF(x + 5, foot)]))
