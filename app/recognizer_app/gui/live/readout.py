"""The figures of live tracking."""

import math
import time
from collections import defaultdict

import numpy as np
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QWidget

from recognizer import Sighting
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import Facts, Line, column, label
from recognizer_app.services.messages import View, label_of

_REFRESH_MS = 500  # Slow enough to read.
_FACTS = {
    "Confidence": "The share of the target's patches in view that look like its picture",
    "Position": "Of the target's centre, to the right of and below the camera's axis",
    "Distance": "Along the camera's axis. Until the target's printed width is set, it is in widths of the target.",
    "Rotation": "About the camera's x, y and z axes, turned in that order",
    "Frame rate": "Frames shown a second",
    "Time a frame": "To track and draw one frame. The stages follow, in milliseconds.",
}


class Readout(QWidget):
    """Shows the favourite target if it is in view, and otherwise the first that is. Timings are averaged."""

    def __init__(self) -> None:
        super().__init__()
        self.favourite, self.copies = "", 1
        self.state = Line("strong")
        self.facts = Facts(_FACTS)
        self.stages = label(style="fine", wrap=True)
        self.stages.setFixedHeight(3 * self.fontMetrics().height())
        self.setLayout(column(self.state, self.facts, self.stages, gap=4))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(_REFRESH_MS)
        self.clear()

    def clear(self) -> None:
        self._view: View | None = None
        self._totals: defaultdict[str, float] = defaultdict(float)
        self._frames, self._since = 0, time.perf_counter()
        self._timing: dict[str, str] = {}
        self.stages.clear()
        self.refresh()

    def add(self, view: View) -> None:
        self._view = view
        self._frames += 1
        for stage, milliseconds in view.timings.items() if view.sightings is not None else ():
            self._totals[stage] += milliseconds

    def refresh(self) -> None:
        self._average()
        sightings = self._view.sightings if self._view else None
        sighting = min(sightings or [], key=lambda each: each.name != self.favourite, default=None)
        self.state.ink = lambda: colours().good if sighting else colours().muted
        if sightings and sighting:
            more = f" and {len(sightings) - 1} more" if len(sightings) > 1 else ""
            verb = "Tracking" if sighting.tracked else "Found"
            self.state.setText(f"● {verb} {label_of(sighting, self.copies)}{more}")
        else:
            self.state.setText("○ Not tracking" if sightings is None else "○ Searching")
        self.facts.set(self._timing | (_facts_of(sighting) if sighting else {}))

    def _average(self) -> None:
        now, frames = time.perf_counter(), self._frames
        if self._view is not None:
            self._timing["Frame rate"] = f"{frames / (now - self._since):.0f} fps"
        if frames:
            self._timing["Time a frame"] = f"{sum(self._totals.values()) / frames:.1f} ms"
            stages = (f"{stage}\N{NO-BREAK SPACE}{total / frames:.1f}" for stage, total in self._totals.items())
            self.stages.setText(" · ".join(stages))
        self._totals.update(dict.fromkeys(self._totals, 0.0))  # So that the stages keep their places.
        self._frames, self._since = 0, now


def _facts_of(sighting: Sighting) -> dict[str, str]:
    facts = {"Confidence": f"{sighting.confidence:.0%}"}
    if (pose := sighting.smoothed_pose or sighting.pose) is not None:
        metric, r = sighting.units == "m", pose.rotation
        x, y, z = (f"{100 * value:z.1f}" if metric else f"{value:z.2f}" for value in pose.translation)
        unit = "cm" if metric else "widths"
        angles = math.atan2(r[2, 1], r[2, 2]), math.asin(np.clip(-r[2, 0], -1, 1)), math.atan2(r[1, 0], r[0, 0])
        facts["Position"], facts["Distance"] = f"{x}, {y} {unit}", f"{z} {unit}"
        facts["Rotation"] = ", ".join(f"{math.degrees(angle):z.0f}°" for angle in angles)
    return facts
