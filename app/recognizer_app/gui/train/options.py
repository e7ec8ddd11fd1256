"""The training options, for those who want them."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from PyQt6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QGridLayout, QWidget

from recognizer import TrainingOptions
from recognizer_app.aliases import PRESETS
from recognizer_app.gui.kit.dialogs import Form
from recognizer_app.gui.kit.widgets import Switch, button, choice, label, row, sized, tooltip

# Group, then option: (title, decimals, tooltip). An option that is not here keeps its value.
_NUMBERS = {
    "Ferns": {
        "keypoints": ("Keypoints", 0, "More survive more cover, but share the same size"),
        "ferns": ("Ferns", 0, "More are surer, but slower to ask"),
        "tests": ("Tests a fern", 0, "More tell keypoints apart better, but need more views and a larger model"),
        "seed": ("Seed", 0, "The same picture, options and seed give the same model"),
    },
    "Synthetic views": {
        "views": ("Views", 0, "More give truer counts, and take longer"),
        "max_tilt_degrees": ("Steepest tilt (°)", 0, "Steeper views are harder to learn"),
        "min_scale": ("Smallest scale", 2, "Around each of the picture's scales"),
        "max_scale": ("Largest scale", 2, "Around each of the picture's scales"),
        "noise": ("Noise", 1, "The standard deviation, in grey levels"),
        "blur": ("Blur", 1, "The largest standard deviation, in pixels"),
    },
    "Compression": {
        "bits": ("Bits a value", 0, "Of each value in a leaf"),
        "size_kb": ("Largest file (KB)", 0, "0 keeps all that was counted"),
        "lambda_": ("λ", 0, "The sparsity weight. If it is not 0, it decides the size."),
    },
}
_OPTIONAL = {"size_kb": "No limit", "lambda_": "From the size"}
_FIELD_WIDTH = 124


def preset_of(options: TrainingOptions) -> str:
    return next((name for name in PRESETS if TrainingOptions.preset(name) == options), "custom")


class OptionsForm(Form):
    def __init__(self, parent: QWidget, options: TrainingOptions, apply: Callable[[TrainingOptions], object]) -> None:
        super().__init__(parent, "Training options", "OK")
        self._apply = apply
        self.numbers: dict[str, QDoubleSpinBox] = {}
        kinds = {"generative": "Generative", "discriminative": "Discriminative"}
        self._kind: QComboBox = choice("Leaves", kinds, lambda _: None, "How a leaf's counts become its values")
        self._upright: QCheckBox = Switch(
            "Upright tests", lambda _: None, "As in the paper: the tests do not turn with each keypoint"
        )
        grid = QGridLayout()
        grid.setHorizontalSpacing(28)
        grid.setVerticalSpacing(6)
        for place, (group, entries) in enumerate(_NUMBERS.items()):
            grid.addWidget(label(group.upper(), "heading"), 0, place)
            for line, (name, (title, decimals, tip)) in enumerate(entries.items(), 1):
                self.numbers[name] = _number(title, decimals, tip, _OPTIONAL.get(name, ""))
                grid.addLayout(row(label(title), self.numbers[name]), line, place)
        grid.addLayout(row(label("Leaves"), sized(self._kind, _FIELD_WIDTH)), 5, 0)
        grid.addWidget(self._upright, 6, 0)
        presets = [button(name.capitalize(), partial(self.fill, TrainingOptions.preset(name))) for name in PRESETS]
        hint = label("The defaults suit any picture. These options apply to all that you train from now on.", "muted")
        self.lay_out(label("Training options", "title"), hint, 4, grid, beside=[label("Presets", "muted"), *presets])
        self.fill(options)

    def fill(self, options: TrainingOptions) -> None:
        self._values: dict[str, Any] = asdict(options)
        for name, number in self.numbers.items():
            number.setValue(self._values[name] or 0)
        self._kind.setCurrentIndex(self._kind.findData(options.training))
        self._upright.setChecked(options.upright)

    def submit(self) -> None:
        values = dict(self._values)
        values.update(training=self._kind.currentData(), upright=self._upright.isChecked())
        for name, number in self.numbers.items():
            value = number.value() if number.decimals() else round(number.value())
            values[name] = None if name in _OPTIONAL and not value else value
        self._apply(TrainingOptions(**values))


def _number(title: str, decimals: int, tip: str, at_zero: str) -> QDoubleSpinBox:
    """Return a field with no limits of its own: TrainingOptions knows them, and names them when it refuses."""
    number = sized(QDoubleSpinBox(), _FIELD_WIDTH)
    number.setAccessibleName(title)
    number.setToolTip(tooltip(tip))
    number.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    number.setDecimals(decimals)
    number.setRange(0, 1e12)
    number.setSingleStep(10**-decimals)
    number.setSpecialValueText(at_zero)
    return number
