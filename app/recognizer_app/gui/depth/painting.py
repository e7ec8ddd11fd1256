"""Painting corrections on a depth frame: the canvas, and the legend that doubles as the palette."""

from collections.abc import Sequence

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPen, QPixmap, QPolygonF
from PyQt6.QtWidgets import QButtonGroup, QGridLayout, QSizePolicy, QToolButton, QWidget

from recognizer_app.gui.depth.figures import draw_figures
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.stage import Stage
from recognizer_app.services.messages import StickFigure


class Easel(Stage):
    """A picture of people that takes strokes while it has a `brush`. Lengths are shares of the picture's width."""

    touched = Signal()
    painted = Signal(list)  # The stroke's points, in shares of the width and height.

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.brush_width = 0.025
        self.people: list[StickFigure] = []
        self._bones = False
        self._brush: QColor | None = None
        self._stroke: list[tuple[float, float]] = []

    def show_bones(self, shown: bool) -> None:
        self._bones = shown
        self.update()

    def set_brush(self, colour: QColor | None) -> None:
        self._brush = colour
        self.setCursor(Qt.CursorShape.ArrowCursor if colour is None else Qt.CursorShape.CrossCursor)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton and self._brush is not None and self.image is not None:
            self._stroke = [self.to_shares(event.position())]
            self.touched.emit()
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and self._stroke:
            self._stroke.append(self.to_shares(event.position()))
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        stroke, self._stroke = self._stroke, []
        if stroke:
            self.painted.emit(stroke)
            self.update()

    def decorate(self, painter: QPainter) -> None:
        draw_figures(painter, self.area(), self.people, bones=self._bones)
        if self._stroke and self._brush is not None:
            width = self.brush_width * self.area().width()
            painter.setPen(QPen(self._brush, width, cap=Qt.PenCapStyle.RoundCap, join=Qt.PenJoinStyle.RoundJoin))
            points = [self.to_widget(x, y) for x, y in self._stroke]
            painter.drawPoint(points[0])
            painter.drawPolyline(QPolygonF(points))


class Legend(QWidget):
    """The parts and their colours, with the left side beside the right. A click makes a part the brush."""

    chosen = Signal(object)  # A QColor, or None.

    def __init__(self) -> None:
        super().__init__()
        self.part: int | None = None
        self.buttons = QButtonGroup(self)
        self.buttons.setExclusive(False)  # A second click puts the brush down.
        self.buttons.idClicked.connect(self._choose)
        self._colours: list[QColor] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(0)

    def show_parts(self, parts: Sequence[tuple[str, tuple[int, ...]]]) -> None:
        if self._colours:
            return
        self._colours = [QColor(*rgb) for _, rgb in parts]
        filled = [0, 0]
        for index, (name, _) in enumerate(parts):
            side = {"left": 0, "right": 1}.get(name.split("_")[0], index % 2)
            entry = QToolButton()
            entry.setObjectName("small")
            entry.setText(name.replace("_", " ").capitalize())
            entry.setToolTip(f"Paint with: {entry.text().lower()}")
            entry.setIcon(_swatch(self._colours[index]))
            entry.setIconSize(QSize(18, 14))
            entry.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            entry.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            entry.setCheckable(True)
            self.buttons.addButton(entry, index)
            self._grid.addWidget(entry, filled[side], side)
            filled[side] += 1

    def _choose(self, part: int) -> None:
        self.part = None if part == self.part else part
        for entry in self.buttons.buttons():
            entry.setChecked(self.buttons.id(entry) == self.part)
        self.chosen.emit(None if self.part is None else self._colours[part])


def _swatch(colour: QColor) -> QIcon:
    pixmap = QPixmap(54, 42)  # With a gap before the text.
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(128, 128, 128), 2))
        painter.setBrush(colour)
        painter.drawRoundedRect(2, 2, 38, 38, 10, 10)
    return QIcon(pixmap)
