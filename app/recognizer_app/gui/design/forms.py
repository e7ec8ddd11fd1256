"""The Design page's fields: those of one layer, and those of its target."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtWidgets import QComboBox, QMenu, QWidget

from recognizer import InputError, Layer
from recognizer.io import Suffixes
from recognizer_app.errors import sentence
from recognizer_app.gui.design.boxes import MAX_REACH
from recognizer_app.gui.design.stills import Sight
from recognizer_app.gui.kit.dialogs import patterns
from recognizer_app.gui.kit.fields import Number, Rows, Swatch, Text
from recognizer_app.gui.kit.widgets import Chooser, Switch, action, choice, column, fill, label, row, tooltip
from recognizer_app.gui.state.files import Files
from recognizer_app.services.content import Content
from recognizer_app.services.workshop.cut import FACES

Change = Callable[..., object]  # Takes the step's name, and new values by keyword. It raises InputError.

_FITS = {"cover": "Fill the box", "contain": "Show all of it", "stretch": "Stretch"}
_CUTOUTS = {
    "": "As the file has it",
    "key": "A key colour",
    "stacked": "Alpha below",
    "side-by-side": "Alpha to the right",
}
_STANDS = {"table": "On a table", "wall": "On a wall"}
_LINK_HINT = "Web, email or phone"
_BARE_LINKS = {
    "tel:": r"\+?[0-9(][0-9 ()-]{4,}",
    "mailto:": r"[\w.+-]+@[\w.-]+",
    "https://": r"[\w-]+(\.[\w-]+)+(/.*)?",
}
_LINES = 4.5  # The width of the fields' names, in heights of a line.


def whole_link(text: str) -> str:
    """Return a bare web address, email address or telephone number as a link, and any other text as it is."""
    return next((f"{start}{text}" for start, pattern in _BARE_LINKS.items() if re.fullmatch(pattern, text)), text)


class _Fields(QWidget):
    """A value that is refused stays in its field, above the reason."""

    def __init__(self, change: Change) -> None:
        super().__init__()
        self._change = change
        self.problem = label(style="error", wrap=True)
        self._refused = ""
        self.title = Text("Title", "None", lambda text: self._set("Set the Title", title=text))
        self.link = Text("Link", _LINK_HINT, lambda text: self._set("Set the Link", link=whole_link(text) or None))

    def forget_refusal(self) -> None:
        self._refused = ""

    def _lay_out(self, fields: dict[str, Any]) -> None:
        self.rows = Rows(fields, round(_LINES * self.fontMetrics().height()))
        for each in self.rows.findChildren(QComboBox):
            each.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setLayout(column(self.rows, self.problem, gap=6))

    def _set(self, step: str, **values: Any) -> None:
        self._refused = ""
        try:
            self._change(step, **values)
        except InputError as error:
            self._refused = sentence(error)
        self._say(self._refused)

    def _show_words(self, title: str, link: str | None, problem: str = "") -> None:
        if not self._refused:
            self.title.show_text(title)
            self.link.show_text(link)
        self._say(self._refused or problem)

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))


class LayerFields(_Fields):
    def __init__(self, change: Change, pick: Callable[[], object]) -> None:
        super().__init__(change)
        self._pick, self._box = pick, [0.0] * 4
        reach, names = 100 * MAX_REACH, ("Left", "Top", "Width", "Height")
        self.box = [
            Number(name, -reach if place < 2 else 0.1, reach, "%", partial(self._set_side, place))
            for place, name in enumerate(names)
        ]
        faces = {"": "", **{face: face.capitalize() for face in FACES}}
        self.face = choice("Face", faces, lambda face: self._set("Choose the Face", face=face or None))
        self.fit = choice("Fit", _FITS, lambda fit: self._set("Choose the Fit", fit=fit))
        self.cutout = choice("Transparency", _CUTOUTS, self._choose_cutout, "Where its transparency comes from")
        self.swatch = Swatch("Pick the colour from the layer", pick)
        self.key = Text("Key colour", "#00b140", lambda text: self._set("Set the Key Colour", key=text or None))
        self.heard = Switch("Play its own", lambda on: self._set("Switch the Sound", mute=not on))
        self.stand = choice(
            "Stand", _STANDS, lambda stand: self._set("Choose the Stand", stand=stand), "Where the print is"
        )
        self.scale = Number("Scale", 1, 10_000, "%", lambda percent: self._set("Scale the Model", scale=percent / 100))
        self.turn = Number("Turn", -360, 360, "°", lambda degrees: self._set("Turn the Model", turn=degrees))
        self.animation = choice("Animation", {}, lambda name: self._set("Choose the Animation", animation=name))
        fields = {
            "Face": self.face, "Left, top": row(*self.box[:2], gap=6), "Size": row(*self.box[2:], gap=6),
            "Fit": self.fit, "Cut-out": self.cutout, "Colour": row(self.key, self.swatch, gap=6), "Sound": self.heard,
            "Print": self.stand, "Scale": self.scale, "Turn": self.turn, "Animation": self.animation,
            "Title": self.title, "Link": self.link,
        }  # fmt: skip
        self._lay_out(fields)

    def show_layer(self, layer: Layer, sight: Sight, *, on_box: bool, picking: bool) -> None:
        self._box = list(layer.box)
        for number, value in zip((*self.box, self.scale), (*layer.box, layer.scale), strict=True):
            number.show_value(100 * value)
        self.turn.show_value(layer.turn)
        self.face.setItemText(0, "On top" if layer.is_3d else "Each printed face")
        self.animation.clear()
        self.animation.addItem("All of them", None)
        for name in dict.fromkeys(filter(None, (*sight.animations, layer.animation))):
            self.animation.addItem(name, name)
        cutout = "key" if layer.key or picking else layer.alpha or ""
        chosen = {self.face: layer.face or "", self.fit: layer.fit, self.cutout: cutout, self.stand: layer.stand}
        for field, value_ in (chosen | {self.animation: layer.animation}).items():
            field.setCurrentIndex(max(field.findData(value_), 0))
        if not self._refused:
            self.key.show_text(layer.key)
        self.swatch.show_colour(layer.key)
        self.heard.setChecked(not layer.mute)
        if layer.is_3d:
            own = ["Print", "Scale", "Turn", "Animation" * (self.animation.count() > 1)]
        else:
            own = ["Fit", "Cut-out", "Colour" * bool(layer.key), "Sound" * (sight.has_sound or layer.mute)]
        self.rows.show_only("Face" * on_box, "Left, top", "Size", *own, "Title", "Link")
        self._show_words(layer.title, layer.link, sight.problem)

    def _set_side(self, place: int, percent: float) -> None:
        self._set("Place a Layer", box=[*self._box[:place], percent / 100, *self._box[place + 1 :]])

    def _choose_cutout(self, way: str) -> None:
        if way == "key":
            self._pick()
        else:
            self._set("Choose the Transparency", key=None, alpha=way or None)


class TargetFields(_Fields):
    def __init__(self, change: Change, files: Files) -> None:
        super().__init__(change)
        self._files = files
        self.choose_sound = action(self, "&Choose a Sound…", self._choose_sound)
        self.clear_sound = action(self, "&None", lambda: self._set("Remove the Sound", sound=None))
        self.sound = Chooser(fill(QMenu(self), self.choose_sound, self.clear_sound), "", width=None)
        self.sound.setAccessibleName("Sound")
        self._lay_out({"Title": self.title, "Link": self.link, "Sound": self.sound})

    def show_content(self, content: Content) -> None:
        self.sound.set_title(content.sound.name if content.sound else "None")
        self.sound.setToolTip(tooltip(str(content.sound or "A guide, which plays once while the target is in view")))
        self._show_words(content.title, content.link)

    def _choose_sound(self) -> None:
        if path := self._files.open("A sound to play while it is in view", patterns("Sounds", Suffixes.SOUNDS)):
            self._set("Choose the Sound", sound=Path(path))
