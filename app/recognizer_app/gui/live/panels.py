"""The Live page's switches: overlays, the display and the outputs."""

from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QLineEdit, QMenu, QSpinBox, QWidget

from recognizer_app.aliases import SMOOTHING_PRESETS
from recognizer_app.gui.kit.widgets import (
    Chooser,
    Line,
    Slot,
    Switch,
    action,
    choice,
    column,
    fill,
    label,
    row,
    section,
    sized,
    tool,
    tooltip,
)
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.targets import Target, Targets
from recognizer_app.services.messages import Outputs
from recognizer_app.settings import MAX_COPIES

if TYPE_CHECKING:
    from recognizer_app.services.live.service import Live

_MARKS = {
    "outline": ("Outline and name", "The edge of each target, as it is measured"),
    "matches": ("Matches", "What the ferns make of this frame: dots agree with where the print is, and crosses do not"),
    "mesh": ("Mesh", "A grid that follows the print as it bends, and the aligned patches that hold it in place"),
    "axes": ("Axes", "x is red, y is green, and z, into the print, is blue"),
    "cube": ("Cube", "A cube that stands on each target that has no overlay"),
}
_FIELD_WIDTH = 124


class OverlayPanel(QWidget):
    """Chooses the picture or film that fills the selected target."""

    def __init__(self, context: Context, design: Slot) -> None:
        super().__init__()
        self._context, self._targets = context, context.targets
        self._chosen: list[Target] = []
        self.choose = action(self, "&Choose a Picture or Film…", self._choose)
        self.clear = action(self, "&None", lambda: context.history.clear_layers(self._chosen))
        self._name = Line()
        menu = fill(QMenu(self), self.choose, action(self, "&Design Its Layers", design), self.clear)
        self.own = Chooser(menu, "Lay a picture or a film on the print, behind whatever covers it", width=_FIELD_WIDTH)
        self.own.setAccessibleName("Overlay of the selected target")
        tip = "Keep what covers a print in front of its overlay, and let the print's light fall on it. Off is faster."
        self.blend = Switch("Fingers in front", self._set_blend, tip)
        self.setLayout(column(section("Overlay", row(self._name, self.own), self.blend)))
        self._targets.changed.connect(self._show)
        self._targets.project_changed.connect(self._show)
        self._show()

    def show_target(self, target: Target | None) -> None:
        self._chosen = [target] if target else []
        self._show()

    def _show(self) -> None:
        entry = self._chosen[0].entry if self._chosen else None
        self._name.setText(entry.name if entry else "No target is selected")
        self.own.setEnabled(entry is not None)
        self.own.set_title((entry and entry.content.summary) or "None")
        self.blend.setChecked(self._targets.project.matte)

    def _choose(self) -> None:
        if path := self._context.files.open_overlay():
            self._context.history.set_overlays(self._chosen, [path])

    def _set_blend(self, on: bool) -> None:
        self._context.history.edit_project("Switch Fingers in Front", matte=on, light=on)


class DisplayPanel(QWidget):
    def __init__(self, context: Context, calibration: QMenu) -> None:
        super().__init__()
        self._targets = context.targets
        configure = self._targets.configure
        self.marks = {
            key: Switch(text, partial(_switch, self._targets, key), tip) for key, (text, tip) in _MARKS.items()
        }
        self.mirror = Switch("Mirror", lambda on: configure(mirror=on), "Show the picture as a mirror would")
        self.copies = choice(
            "Copies",
            {str(count): f"Up to {count}" if count > 1 else "One of each" for count in range(1, MAX_COPIES + 1)},
            lambda count: context.history.edit_project("Set the Copies", copies=int(count)),
            "How many prints of one target are followed. Each is labelled with an id, which it keeps while in view.",
        )
        self.smoothing = choice(
            "Smoothing",
            {name: name.capitalize() for name in SMOOTHING_PRESETS},
            lambda name: configure(smoothing=name),
            "Responsive lags by a frame at most. Steady shakes less, and follows slow motion later.",
        )
        self.lens = Chooser(calibration, "Calibrate the camera, to make distances and tilts true", width=_FIELD_WIDTH)
        fields = {"Copies": self.copies, "Smoothing": self.smoothing, "Lens": self.lens}
        rows = (row(label(name), sized(field, _FIELD_WIDTH)) for name, field in fields.items())
        self.setLayout(column(section("Display", *self.marks.values(), self.mirror, *rows)))
        self._targets.settings_changed.connect(self._show_settings)
        self._targets.project_changed.connect(self._show_settings)
        self._show_settings()

    def _show_settings(self) -> None:
        settings = self._targets.settings
        for key, switch in self.marks.items():
            switch.setChecked(key in settings.overlays)
        self.mirror.setChecked(settings.mirror)
        self.copies.setCurrentIndex(min(self._targets.project.copies, MAX_COPIES) - 1)
        self.smoothing.setCurrentIndex(self.smoothing.findData(settings.smoothing))


def _switch(targets: Targets, key: str, on: bool) -> None:
    others = tuple(each for each in targets.settings.overlays if each != key)
    targets.configure(overlays=(*others, key) if on else others)


class OutputPanel(QWidget):
    """The outputs are off at each start: only their addresses are remembered."""

    def __init__(self, context: Context, worker: Worker["Live"]) -> None:
        super().__init__()
        self._targets, self._worker, self._url = context.targets, worker, ""
        self.address = sized(QLineEdit(self._targets.settings.osc_address), _FIELD_WIDTH)
        self.address.setAccessibleName("OSC address")
        self.address.setToolTip("Where to send OSC, as HOST:PORT")
        self.address.setPlaceholderText("HOST:PORT")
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
