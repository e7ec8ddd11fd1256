"""The dialog in which a target is given its shape, its sizes and a box's faces."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt6 import sip
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QButtonGroup, QGridLayout, QMenu, QWidget

from recognizer import Box, Cone, Cylinder, InputError, format_length, parse_length
from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.dialogs import Form
from recognizer_app.gui.kit.fields import Rows, Text
from recognizer_app.gui.kit.pictures import to_qimage
from recognizer_app.gui.kit.widgets import Chooser, Line, action, box, button, column, fill, label, row, sized
from recognizer_app.gui.sidebar.mockup import Mockup, MockupView
from recognizer_app.gui.state.context import Context
from recognizer_app.services.workshop.artwork import Picture, Single
from recognizer_app.services.workshop.cut import FACES, Cut, Shape

Faces = dict[str, tuple[Single, Bytes]]  # Each one's picture, and a small copy.

_KINDS = {"flat": "Flat", "can": "Can", "cup": "Cup", "box": "Box"}
_ABOUT = {
    "flat": "A poster, a card or a page. It may bend. With a width, distances are in metres.",
    "can": "The picture is a label round a can or a bottle.",
    "cup": "The picture is a sleeve, drawn as a rectangle or as its fan. Measure at its edges.",
    "box": "Each face's picture is upright as seen from outside. The top has the front at its lower edge.",
}
_HINTS: dict[str, dict[str, str | None]] = {  # What a field means if it is empty. None: it is needed.
    "flat": {"Width": "Unknown", "Height": "As the picture has it"},
    "can": {"Diameter": None, "Label width": "All the way round", "Label height": "As the picture has it"},
    "cup": {"Top diameter": None, "Bottom diameter": None, "Label height": None, "Label width": "All the way round"},
    "box": {"Width": None, "Height": None, "Depth": None},
}
_USUAL_M = {"Diameter": 0.066, "Top diameter": 0.09, "Bottom diameter": 0.06, "Label height": 0.1, "Width": 0.12}
_WHOLE_TURN = 1.01  # Sizes are rounded, so training takes a label that is this much too wide.


class ShapeForm(Form):
    """`train` gets the pictures and their Cut. `width_m` is that of a flat print, which needs no training."""

    def __init__(
        self,
        parent: QWidget,
        context: Context,
        name: str,
        faces: Faces,
        cut: Cut,
        width_m: float | None,
        train: Callable[[Picture, Cut], object],
    ) -> None:
        super().__init__(parent, "Shape and size", "OK")
        self._context, self._cut, self._train, self._from_behind = context, cut, train, False
        self._pictures = {face: picture for face, (picture, _) in faces.items()}
        self._images = {face: to_qimage(small) for face, (_, small) in faces.items()}
        self._first = next(face for face in FACES if face in faces), dict(self._pictures)
        self.kinds = {
            kind: button(title, self._refresh, picture="cube" if kind == "box" else kind)
            for kind, title in _KINDS.items()
        }
        group = QButtonGroup(self)
        for each in self.kinds.values():
            each.setCheckable(True)
            group.addButton(each)
        self.sizes = {
            kind: {title: Text(title, hint or "Such as 12 cm") for title, hint in hints.items()}
            for kind, hints in _HINTS.items()
        }
        self._rows = {kind: Rows(fields, 8 * self.fontMetrics().height()) for kind, fields in self.sizes.items()}
        self.view, self._about = MockupView(), label(style="muted", wrap=True)
        self._fill(cut, width_m)
        self._lay_out(name)
        for field in self.findChildren(Text):
            field.textChanged.connect(self._refresh)
        self._refresh()

    def submit(self) -> None:
        shape, width_m, height_m = self._form()
        first, before = self._first
        pictures = self._pictures if isinstance(shape, Box) else {"front": self._pictures[self._label]}
        now = next(face for face in FACES if face in pictures)
        cut = (
            self._cut if pictures[now] is before[first] else Cut(background=self._cut.background)
        )  # It edits that one.
        self._train(
            pictures if isinstance(shape, Box) else pictures[now],
            replace(cut, shape=shape, width_m=width_m, height_m=height_m),
        )

    def set_face(self, face: str, path: str) -> None:
        def done(read: Faces) -> None:
            if not sip.isdeleted(self):
                self._pictures[face], self._images[face] = path, to_qimage(read["front"][1])
                self._from_behind = face in ("back", "left", "bottom")
                self._refresh()

        def failed(cause: str) -> None:
            if not sip.isdeleted(self):
                self.problem.setText(cause)

        plain = Cut(background=self._cut.background)
        self._context.trainer.workshop.call(lambda shop: shop.faces(path, plain), done, failed)

    @property
    def _kind(self) -> str:
        return next(kind for kind, each in self.kinds.items() if each.isChecked())

    @property
    def _label(self) -> str:
        """The face whose picture any other shape than a box gets."""
        return next(face for face in FACES if face in self._pictures)

    @property
    def _aspect(self) -> float:
        image: QImage = self._images[self._label]
        return image.height() / image.width()

    def _fill(self, cut: Cut, width_m: float | None) -> None:
        """The other shapes start with sizes that such things have, so that each shows something at once."""
        front_m = width_m or _USUAL_M["Width"]
        known: dict[str, dict[str, float | None]] = {
            "flat": {},
            "can": {"Diameter": _USUAL_M["Diameter"]},
            "cup": {title: _USUAL_M[title] for title in ("Top diameter", "Bottom diameter", "Label height")},
            "box": {"Width": front_m, "Height": _rough(front_m * self._aspect), "Depth": _rough(front_m / 3)},
        }
        shape, sizes = cut.shape, {"Label width": cut.width_m, "Label height": cut.height_m}
        if isinstance(shape, Cylinder):
            kind, sizes["Diameter"] = "can", shape.diameter_m
        elif isinstance(shape, Cone):
            kind, sizes["Top diameter"], sizes["Bottom diameter"] = "cup", shape.top_diameter_m, shape.bottom_diameter_m
        elif isinstance(shape, Box):
            kind, sizes = "box", {"Width": shape.width_m, "Height": shape.height_m, "Depth": shape.depth_m}
        else:
            stretched = width_m * cut.height_m / cut.width_m if width_m and cut.width_m and cut.height_m else None
            kind, sizes = "flat", {"Width": width_m, "Height": stretched}
        self.kinds[kind].setChecked(True)
        for each, lengths in (known | {kind: sizes}).items():
            for title, length_m in lengths.items():
                self.sizes[each][title].setText(format_length(length_m) if length_m else "")

    def _lay_out(self, name: str) -> None:
        self.faces, grid = dict[str, Chooser](), QGridLayout()
        for place, face in enumerate(FACES):
            choose = action(self, "&Choose a Picture…", partial(self._choose_face, face))
            menu = fill(QMenu(self), choose, action(self, "&Not Printed", partial(self._clear_face, face)))
            self.faces[face] = Chooser(menu, f"The picture on its {face}", width=None)
            self.faces[face].setAutoDefault(False)
            grid.addWidget(self.faces[face], *divmod(place, 2))
        grid.setSpacing(6)
        self._faces = box(column(label("FACES", "heading"), grid, gap=6))
        self._turn = button("Turn it round", self._turn_round)
        title = Line("title")
        title.setText(f"What “{name}” is printed on")
        side = column(row(*self.kinds.values(), gap=6), self._about, *self._rows.values(), self._faces, None, gap=10)
        stage = box(column(self.view, row(None, self._turn, None), margin=10, gap=0), "card")
        body = row(sized(box(side), 22 * self.fontMetrics().height()), stage, gap=18)
        self.lay_out(title, body).setStretchFactor(body, 1)
        self.resize(760, 480)

    def _form(self) -> tuple[Shape | None, float | None, float | None]:
        """Return the shape, and the width and height of the print or label. Raises InputError."""
        kind, sizes = self._kind, dict[str, float]()
        for title, field in self.sizes[kind].items():
            try:
                if text := field.text().strip():
                    sizes[title] = parse_length(text)
                elif _HINTS[kind][title] is None:
                    raise InputError("it is needed")
            except InputError as error:
                raise InputError(f"{title}: {error}") from error
        if kind == "box":
            return Box(*sizes.values()), None, None
        if kind == "flat":
            return None, sizes.get("Width"), sizes.get("Height")
        shape = Cylinder(sizes["Diameter"]) if kind == "can" else Cone(sizes["Top diameter"], sizes["Bottom diameter"])
        if sizes.get("Label width", 0) > _WHOLE_TURN * _way_round(shape):
            raise InputError(f"Label width: the way round is only {format_length(_way_round(shape))}")
        return shape, sizes.get("Label width"), sizes.get("Label height")

    def _refresh(self) -> None:
        kind = self._kind
        self._about.setText(_ABOUT[kind])
        for each, rows in self._rows.items():
            rows.setVisible(each == kind)
        for widget in self._faces, self._turn:
            widget.setVisible(kind == "box")
        for face, chooser in self.faces.items():
            chooser.set_title(f"{face.capitalize()}{' ✓' if face in self._pictures else ': none'}")
        self.problem.clear()
        try:
            shape, width_m, height_m = self._form()
        except InputError:  # It may be half typed. The last drawing stays, and OK says what is wrong.
            return
        if isinstance(shape, Cylinder | Cone):
            width_m = width_m or _way_round(shape)
        width = width_m or (height_m or 1.0) / self._aspect
        images = self._images if kind == "box" else {"front": self._images[self._label]}
        self.view.show_mockup(Mockup(images, shape, (width, height_m or width * self._aspect), self._from_behind))

    def _turn_round(self) -> None:
        self._from_behind = not self._from_behind
        self._refresh()

    def _choose_face(self, face: str) -> None:
        if path := self._context.files.open_picture(f"The picture on the box's {face}"):
            self.set_face(face, path)

    def _clear_face(self, face: str) -> None:
        if self._pictures.keys() == {face}:
            self.problem.setText("A box needs a picture on at least one face.")
        elif face in self._pictures:
            del self._pictures[face], self._images[face]
            self._refresh()


def _rough(length_m: float) -> float:
    return float(f"{length_m:.2g}")


def _way_round(shape: Cylinder | Cone) -> float:
    across = shape.diameter_m if isinstance(shape, Cylinder) else (shape.top_diameter_m + shape.bottom_diameter_m) / 2
    return math.pi * across
