"""The Live page's switches: overlays, the display and the outputs."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QSize, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QLineEdit, QMenu, QSpinBox, QWidget

from recognizer.io import Suffixes
from recognizer_app.aliases import SMOOTHING_PRESETS
from recognizer_app.gui.kit.dialogs import patterns
from recognizer_app.gui.kit.widgets import (
    SWITCH_SIZE,
    Chooser,
    Switch,
    action,
    choice,
    column,
    label,
    row,
    section,
    sized,
    tool,
    tooltip,
)
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.context import Context
from recognizer_app.services.messages import Outputs

if TYPE_CHECKING:
    from recognizer_app.services.live import Live

_OVERLAYS = {
    "outline": ("Outline and name", "The edge of each target, as it is measured"),
    "matches": ("Matches", "Lines from the target's picture to where its patches were found"),
    "axes": ("Axes", "x is red, y is green, and z, into the print, is blue"),
    "cube": ("Cube", "A cube that stands on the target"),
    "picture": ("My picture", "A picture of your own, laid on the target"),
}
_FIELD_WIDTH = 124


class DisplayPanel(QWidget):
    def __init__(self, context: Context, calibration: QMenu) -> None:
        super().__init__()
        self._context, self._targets = context, context.targets
        configure = self._targets.configure
        self.overlays = {
            key: Switch(text, partial(self._switch_overlay, key), tip) for key, (text, tip) in _OVERLAYS.items()
        }
        self.choose_picture = action(self, "Choose My &Picture…", self._choose_picture, picture="picture")
        choose = tool(self.choose_picture)
        choose.setObjectName("small")
        choose.setIconSize(QSize(16, 16))
        choose.setFixedSize(26, self.overlays["picture"].sizeHint().height())
        self.overlays["picture"].setLayout(row(None, choose, SWITCH_SIZE.width() + 6, gap=0))
        self.mirror = Switch("Mirror", lambda on: configure(mirror=on), "Show the picture as a mirror would")
        self.smoothing = choice(
            "Smoothing",
            {name: name.capitalize() for name in SMOOTHING_PRESETS},
            lambda name: configure(smoothing=name),
            "Responsive lags by a frame at most. Steady shakes less, and follows slow motion later.",
        )
        smoothing = row(label("Smoothing"), sized(self.smoothing, _FIELD_WIDTH))
        self.lens = Chooser(calibration, "Calibrate the camera, to make distances and tilts true", width=_FIELD_WIDTH)
        lens = row(label("Lens"), self.lens)
        self.setLayout(column(section("Display", *self.overlays.values(), self.mirror, smoothing, lens)))
        self._targets.settings_changed.connect(self._show_settings)
        self._show_settings()

    def _show_settings(self) -> None:
        settings = self._targets.settings
        for key, switch in self.overlays.items():
            switch.setChecked(key in settings.overlays)
        self.mirror.setChecked(settings.mirror)
        self.smoothing.setCurrentIndex(self.smoothing.findData(settings.smoothing))
        if settings.overlay_picture:
            tip = f"Lay {Path(settings.overlay_picture).name} on the target"
            self.overlays["picture"].setToolTip(tooltip(tip))

    def _switch_overlay(self, key: str, on: bool) -> None:
        if on and key == "picture" and not self._targets.settings.overlay_picture:
            self._choose_picture()
        else:
            self._targets.configure(overlays=self._overlays_with(key, on))
        self._show_settings()

    def _choose_picture(self) -> None:
        if path := self._context.files.open("A picture to lay on the target", patterns("Pictures", Suffixes.PICTURES)):
            self._targets.configure(overlay_picture=path, overlays=self._overlays_with("picture", True))

    def forget_picture(self) -> None:
        self._targets.configure(overlay_picture="", overlays=self._overlays_with("picture", False))

    def _overlays_with(self, key: str, on: bool) -> tuple[str, ...]:
        return tuple(k for k in _OVERLAYS if (on if k == key else k in self._targets.settings.overlays))


class OutputPanel(QWidget):
    """The outputs are off at each start: only their addresses are remembered."""

    def __init__(self, context: Context, worker: Worker["Live"]) -> None:
        super().__init__()
        self._targets, self._worker, self._url = context.targets, worker, ""
        self.address = sized(QLineEdit(self._targets.settings.osc_address), _FIELD_WIDTH)
        self.address.setAccessibleName("OSC address")
        self.address.setToolTip("Where to send OSC, as HOST:PORT")
        self.port = sized(QSpinBox(), _FIELD_WIDTH - 34)
        self.port.setAccessibleName("WebSocket port")
        self.port.setToolTip("The port to serve on, for this computer only")
        self.port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.port.setRange(0, 65535)
        self.port.setSpecialValueText("Any port")
        self.port.setValue(self._targets.settings.port)
        self.osc = Switch("OSC", self._switch_osc, "Send each frame's results as Open Sound Control")
        self.web = Switch("WebSocket", self._switch_web, "Serve each frame's results, and a 3D page that shows them")
        self._browse = action(
            self, "Open the 3D page", lambda: QDesktopServices.openUrl(QUrl(self._url)), picture="browse"
        )
        browse = sized(tool(self._browse), 30)
        rows = row(self.osc, self.address), row(self.web, row(self.port, browse, gap=4))
        self.setLayout(column(section("Outputs", *rows)))
        self.show_outputs(Outputs())

    def show_outputs(self, outputs: Outputs) -> None:
        self._url = outputs.url or ""
        self.osc.setChecked(outputs.osc)
        self.address.setEnabled(not outputs.osc)
        self.web.setChecked(bool(self._url))
        self.port.setEnabled(not self._url)
        self._browse.setEnabled(bool(self._url))
        self._browse.setToolTip(tooltip(f"Open the 3D page {self._url}"))

    def _switch_osc(self, on: bool) -> None:
        self._targets.configure(osc_address=self.address.text())
        self._worker.call(lambda live: live.send_osc(self.address.text() if on else None))

    def _switch_web(self, on: bool) -> None:
        self._targets.configure(port=self.port.value())
        self._worker.call(lambda live: live.serve(self.port.value() if on else None))
