"""Plots in the app's colours."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import column, format_bytes
from recognizer_app.services.messages import Size

_SIZE_TICKS = [step * 10**power for power in range(3, 10) for step in (1, 2, 3, 5)]
_STEPS: dict[int, int] = {Qt.Key.Key_Left: 1, Qt.Key.Key_Right: -1}  # The curve runs from large to small.


class Plot(QWidget):
    """One curve of percentages, which cannot be panned or zoomed."""

    def __init__(self, x_title: str, y_title: str) -> None:
        super().__init__()
        self.setAccessibleName(f"{y_title} against {x_title}")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumHeight(130)
        self._titles = {"bottom": x_title, "left": y_title}
        self.plot = pg.PlotWidget(background=None, enableMenu=False)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.setStyleSheet("background: transparent")
        self.plot.setAntialiasing(True)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.showGrid(y=True, alpha=0.12)
        for side in self._titles:
            self.plot.getAxis(side).setStyle(maxTickLevel=0)
            self.plot.getAxis(side).enableAutoSIPrefix(False)
        self.curve = self.plot.plot(antialias=True)
        self.setLayout(column(self.plot))

    def recolour(self) -> None:
        now = colours()
        for side, title in self._titles.items():
            axis = self.plot.getAxis(side)
            axis.setPen(now.faint)
            axis.setTickPen(now.muted)
            axis.setTextPen(now.muted)
            axis.setLabel(title, color=now.muted)
        self.curve.setPen(pg.mkPen(now.link, width=2))

    def changeEvent(self, event: QEvent | None) -> None:
        if event is not None and event.type() == QEvent.Type.StyleChange:
            self.recolour()


class LearningPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Frames learned", "Accuracy (%)")
        self.plot.setYRange(0, 100, padding=0.06)
        self.plot.getAxis("left").setTicks([[(value, str(value)) for value in range(0, 101, 25)]])
        self.recolour()

    def show_curve(self, curve: Sequence[tuple[int, float]]) -> None:
        frames, accuracies = np.array(curve, np.float64).reshape(-1, 2).T
        self.curve.setData(frames, 100 * accuracies, symbol="o", symbolSize=5, symbolPen=None)
        self.curve.setSymbolBrush(colours().link)
        first = frames[0] if curve else 0
        self.plot.setXRange(first, max(first + 200, *frames, 0), padding=0.04)


class SizePlot(Plot):
    """A file's size against the share of its keypoints that are recognised. A click or the arrow keys pick a point."""

    picked = Signal(float)  # Its lambda.

    def __init__(self) -> None:
        super().__init__("File size", "Recognised (%)")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.points: list[Size] = []
        self._chosen_lambda = 0.0
        self._dots, self._ring = pg.ScatterPlotItem(size=8, pen=None), pg.ScatterPlotItem(size=17, brush=None)
        for item in self._dots, self._ring:
            self.plot.addItem(item)
        self.plot.scene().sigMouseClicked.connect(self._pick_nearest)
        self.recolour()

    def show_curve(self, points: list[Size], chosen: Size) -> None:
        """Show points in order of rising lambda, and ring the model in use."""
        self.points, self._chosen_lambda = points, chosen.lambda_
        self.curve.setData(*_positions(points))
        xs, ys = _positions([*points, chosen])
        self._dots.setData(xs, ys)
        self._ring.setData(xs[-1:], ys[-1:])
        ticks = _SIZE_TICKS[:: 1 if max(xs) - min(xs) < 1.5 else 2]
        self.plot.getAxis("bottom").setTicks([[(math.log10(n), format_bytes(n).replace(".0", "")) for n in ticks]])
        self.plot.setXRange(min(xs) - 0.05, max(xs) + 0.05, padding=0.02)
        self.plot.setYRange(0, 1.2 * max(*ys, 1), padding=0.04)

    def recolour(self) -> None:
        super().recolour()
        self._dots.setBrush(colours().link)
        self._ring.setPen(pg.mkPen(colours().text, width=2))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event is not None
        if (step := _STEPS.get(event.key())) is None:
            super().keyPressEvent(event)
        elif beyond := [point for point in self.points[::step] if (point.lambda_ - self._chosen_lambda) * step > 0]:
            self.picked.emit(beyond[0].lambda_)

    def _pick_nearest(self, click: Any) -> None:
        x = self.plot.getViewBox().mapSceneToView(click.scenePos()).x()
        if self.points:
            self.setFocus()
            self.picked.emit(min(self.points, key=lambda point: abs(math.log10(point.file_bytes) - x)).lambda_)


def _positions(points: Sequence[Size]) -> tuple[list[float], list[float]]:
    return [math.log10(point.file_bytes) for point in points], [100 * (1 - point.error) for point in points]
