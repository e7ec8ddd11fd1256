"""Rows of things to choose from: a keypoint's views, and a fern's bits."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from recognizer_app.gui.ferns.keypoints import ARROWS
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours

BIT_COLOURS = QColor("#e69f00"), QColor("#56b4e9")  # Of 0 and 1: Okabe and Ito's orange and sky blue, for any eyes.
_CENTRED = Qt.AlignmentFlag.AlignCenter


class _Strip(QWidget):
    """Cells in a row, after some that are only labels. A click or the arrow keys choose one."""

    chosen = Signal()

    def __init__(self, name: str, lead: float, widest: int) -> None:
        super().__init__()
        self.count = self.current = 0
        self._lead, self._widest = lead, widest
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def cell(self, index: float) -> QRectF:
        width = min(self.width() / (self.count + self._lead), self._widest)
        return QRectF((index + self._lead) * width, 0, width, self.height())

    def choose(self, index: int) -> None:
        if index != self.current and 0 <= index < self.count:
            self.current = index
            self.update()
            self.chosen.emit()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        first = self.cell(0)
        self.choose(int((event.position().x() - first.left()) // first.width()))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event is not None
        if way := ARROWS.get(event.key()):
            self.choose((self.current + sum(way)) % max(self.count, 1))
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.count:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours().link), 2 if self.hasFocus() else 1))
            painter.setBrush(QColor(colours().selected))
            painter.drawRoundedRect(self.cell(self.current).adjusted(1, 1, -1, -1), 4, 4)
            self.draw(painter)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def _recount(self, count: int) -> None:
        self.count, self.current = count, self.current if self.current < count else 0
        self.update()


class ViewStrip(_Strip):
    """The patch, and its views, each with a mark of whether the model recognises it."""

    _LEAD = 1.3

    def __init__(self) -> None:
        super().__init__("Synthetic views", self._LEAD, 66)
        self._patch = QImage()
        self._views: list[tuple[QImage, bool]] = []

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.setFixedHeight(round(self.cell(0).width()) + self.fontMetrics().height())

    def show_views(self, patch: QImage, views: list[tuple[QImage, bool]]) -> None:
        self._patch, self._views = patch, views
        self._recount(len(views))
        self.resizeEvent(None)

    def draw(self, painter: QPainter) -> None:
        now, line = colours(), self.fontMetrics().height()
        cells = [(-self._LEAD, self._patch, "Patch", now.muted)]
        cells += [
            (i, view, *(("✓", now.good) if right else ("✗", now.poor))) for i, (view, right) in enumerate(self._views)
        ]
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for index, picture, caption, ink in cells:
            cell, side = self.cell(index), self.height() - line - 8
            painter.drawImage(QRectF(cell.center().x() - side / 2, 4, side, side), picture)
            painter.setPen(QColor(ink))
            painter.drawText(cell.adjusted(-4, side + 4, 4, -2), _CENTRED, caption)


class BitStrip(_Strip):
    """A column for each test: the greys of its two pixels, and its bit."""

    def __init__(self) -> None:
        super().__init__("The fern's tests", 1.2, 34)
        self._tests: list[tuple[float, float]] = []
        self.setMouseTracking(True)
        self.setFixedHeight(3 * self.fontMetrics().height() + 12)

    def show_tests(self, greys: list[tuple[float, float]]) -> None:
        self._tests = greys
        self._recount(len(greys))

    def draw(self, painter: QPainter) -> None:
        line = self.fontMetrics().height()

        def slot(cell: QRectF, place: int) -> QRectF:
            return QRectF(cell.left() + 3, 4 + place * line + 4 * (place == 2), cell.width() - 6, line)

        painter.setPen(QColor(colours().muted))
        for place, name in enumerate(("A", "B", "Bit")):
            painter.drawText(slot(QRectF(-3, 0, self.cell(0).left() + 6, 0), place), Qt.AlignmentFlag.AlignLeft, name)
        for index, greys in enumerate(self._tests):
            cell, bit = self.cell(index), int(greys[0] < greys[1])
            painter.setPen(QColor(colours().line))
            for place, grey in enumerate(greys):
                painter.setBrush(QColor(*[round(grey)] * 3))
                painter.drawRect(slot(cell, place))
            painter.setBrush(BIT_COLOURS[bit])
            painter.drawRoundedRect(slot(cell, 2), 3, 3)
            painter.setPen(QColor("black"))
            painter.drawText(slot(cell, 2), _CENTRED, str(bit))
