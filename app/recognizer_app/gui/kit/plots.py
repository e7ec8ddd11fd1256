"""Plots in the app's colours."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from recognizer import TradeOff
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import column, format_bytes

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


class TradeOffPlot(Plot):
    """Size against error. A click or the arrow keys pick a point."""

    picked = Signal(float)  # Its lambda.

    def __init__(self) -> None:
        super().__init__("Sparse size", "Held-out error (%)")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.points: list[TradeOff] = []
        self._chosen_bytes = 0
        self._dots, self._ring = pg.ScatterPlotItem(size=8, pen=None), pg.ScatterPlotItem(size=17, brush=None)
        self._lambda_0 = pg.InfiniteLine(label="λ₀", labelOpts={"position": 0.9, "anchors": [(1, 0.5), (1, 0.5)]})
        for item in self._lambda_0, self._dots, self._ring:
            self.plot.addItem(item)
        self.plot.scene().sigMouseClicked.connect(self._pick_nearest)
        self.recolour()

    def show_curve(self, points: list[TradeOff], chosen: TradeOff) -> None:
        """Show points in order of rising lambda from lambda_0, and ring the model in use."""
        self.points, self._chosen_bytes = points, chosen.sparse_bytes
        xs, ys = _positions(sorted([*points, chosen], key=lambda point: point.lambda_))
        self.curve.setData(xs, ys)
        self._dots.setData(xs, ys)
        self._ring.setData(*_positions([chosen]))
        self._lambda_0.setPos(xs[0])
        ticks = _SIZE_TICKS[:: 1 if max(xs) - min(xs) < 1.5 else 2]
        self.plot.getAxis("bottom").setTicks([[(math.log10(n), format_bytes(n).replace(".0", "")) for n in ticks]])
        self.plot.setXRange(min(xs), max(xs), padding=0.06)
        self.plot.setYRange(0, 1.15 * max(*ys, 1), padding=0.04)

    def recolour(self) -> None:
        super().recolour()
        now = colours()
        self._dots.setBrush(now.link)
        self._ring.setPen(pg.mkPen(now.text, width=2))
        self._lambda_0.setPen(pg.mkPen(now.fair, width=1.5, style=Qt.PenStyle.DashLine))
        self._lambda_0.label.setColor(now.fair)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event is not None
        if (step := _STEPS.get(event.key())) is None:
            super().keyPressEvent(event)
        elif beyond := [point for point in self.points[::step] if (self._chosen_bytes - point.sparse_bytes) * step > 0]:
            self.picked.emit(beyond[0].lambda_)

    def _pick_nearest(self, click: Any) -> None:
        x = self.plot.getViewBox().mapSceneToView(click.scenePos()).x()
        if self.points:
            self.setFocus()
            self.picked.emit(min(self.points, key=lambda point: abs(math.log10(point.sparse_bytes) - x)).lambda_)


def _positions(points: Sequence[TradeOff]) -> tuple[list[float], list[float]]:
    return [math.log10(point.sparse_bytes) for point in points], [100 * point.error for point in points]
