"""The dialog in which a picture is straightened, cropped, masked and given its background."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QKeySequence, QUndoCommand, QUndoStack
from PyQt6.QtWidgets import QButtonGroup, QColorDialog, QSlider, QWidget

from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.corners import CornersForm
from recognizer_app.gui.kit.dialogs import Answer, Form, ask
from recognizer_app.gui.kit.widgets import Line, action, button, choice, label, row, sized, tool
from recognizer_app.gui.train.canvas import CutCanvas, Tool
from recognizer_app.services.workshop.cut import WHOLE, Cut

_BACKGROUNDS = {"#ffffff": "White", "#000000": "Black", "other": "A colour…", "none": "Ignore"}
_HINTS = {
    Tool.CROP: "Drag around the part to keep, or drag an edge. The arrows and Shift+arrows move two corners.",
    Tool.LEAVE_OUT: "Paint over what differs between prints, or is cut away: a name, a price, a window.",
    Tool.BRING_BACK: "Paint over what should count again.",
}


class _Step(QUndoCommand):
    def __init__(self, text: str, show: Callable[[Cut], object], before: Cut, after: Cut) -> None:
        super().__init__(text)
        self._show, self._before, self._after = show, before, after

    def redo(self) -> None:
        self._show(self._after)

    def undo(self) -> None:
        self._show(self._before)


class PhotographForm(CornersForm):
    def __init__(self, parent: QWidget, picture: Bytes, cut: Cut, apply: Callable[[Cut], object]) -> None:
        whole = Cut(background=cut.background).printed(picture)
        super().__init__(parent, "Straighten a photograph", "OK", whole, None, cut.corners)
        self._cut, self._apply = cut, apply

    def submit(self) -> None:
        """A crop and a mask were drawn on the picture as it was, so they go."""
        if (corners := tuple((x, y) for x, y in self.editor.shares.round(5).tolist())) != self._cut.corners:
            self._apply(replace(self._cut, corners=corners, crop=WHOLE, strokes=()))


class PictureEditor(Form):
    """Its steps are undone one by one while it is open. Trained, they are one step of the window's history."""

    def __init__(self, parent: QWidget, name: str, picture: Bytes, cut: Cut, train: Callable[[Cut], object]) -> None:
        super().__init__(parent, "Edit the picture", "Train")
        self._train, self._name = train, name
        self.canvas, self.steps, self._hint = CutCanvas(picture, cut), QUndoStack(self), Line("muted")
        self.canvas.proposed.connect(self._push)
        self.tools = {each: button(each.value, partial(self._take_up, each)) for each in Tool}
        group = QButtonGroup(self)
        for each in self.tools.values():
            each.setCheckable(True)
            group.addButton(each)
        self.brush = sized(QSlider(Qt.Orientation.Horizontal), 90)
        self.brush.setAccessibleName("Brush size")
        self.brush.setRange(1, 25)
        self.brush.setValue(round(100 * self.canvas.brush))
        self.brush.valueChanged.connect(lambda percent: setattr(self.canvas, "brush", percent / 100))
        tip = "What shows through the picture's transparency when it is printed"
        self.background = choice("Background", _BACKGROUNDS, self._choose_background, tip)
        self.background.setEnabled(picture.shape[2] == 4 and bool(picture[..., 3].min() < 255))
        self.undo = action(self, "Undo", self.steps.undo, QKeySequence.StandardKey.Undo, picture="undo")
        self.redo = action(self, "Redo", self.steps.redo, picture="redo")
        self.redo.setShortcuts(QKeySequence.StandardKey.Redo)
        for each_way, possible in (self.undo, self.steps.canUndoChanged), (self.redo, self.steps.canRedoChanged):
            each_way.setEnabled(False)
            possible.connect(each_way.setEnabled)
        brush = label("Brush", "muted"), self.brush
        ground = label("Background", "muted"), self.background
        tip = "For a photograph of the print: mark its four corners, and it is straightened"
        straighten = partial(self._push, text="Mark the Corners")
        self.corners = button(
            "Corners…", lambda: PhotographForm(self, picture, self.canvas.cut, straighten).open(), tip
        )
        bar = row(
            self.corners, 6, *self.tools.values(), 6, *brush, None, *ground, tool(self.undo), tool(self.redo), gap=6
        )
        untouched = Cut(page=cut.page, shape=cut.shape, width_m=cut.width_m, height_m=cut.height_m)
        start_again = button("Start again", lambda: self._push(untouched, "Start Again"))
        self.lay_out(bar, self._hint, self.canvas, beside=[start_again]).setStretchFactor(self.canvas, 1)
        if (window := parent.window()) is not None:
            self.resize(window.size() * 0.9)
        self._show(cut)
        self.tools[Tool.CROP].click()

    def submit(self) -> None:
        self._train(self.canvas.cut)

    def reject(self) -> None:
        question = f"The changes to “{self._name}” are not trained.", "Close, and lose them?"
        if self.steps.isClean() or ask(self, *question, Answer.Yes, yes="Close") == Answer.Yes:
            super().reject()

    def _push(self, cut: Cut, text: str) -> None:
        if cut != self.canvas.cut:
            self.steps.push(_Step(text, self._show, self.canvas.cut, cut))

    def _show(self, cut: Cut) -> None:
        self.canvas.show_cut(cut)
        shown = cut.background if cut.background in _BACKGROUNDS else "other"
        self.background.setCurrentIndex(self.background.findData(shown))

    def _take_up(self, chosen: Tool) -> None:
        self.canvas.tool = chosen
        self.brush.setEnabled(chosen is not Tool.CROP)
        self._hint.setText(_HINTS[chosen])
        self.canvas.setFocus()
        self.canvas.update()

    def _choose_background(self, background: str) -> None:
        cut = self.canvas.cut
        if background == "other":
            colour = QColorDialog.getColor(QColor(cut.background), self, "The colour that it is printed on")
            background = colour.name() if colour.isValid() else cut.background
        self._push(replace(cut, background=background), "Choose the Background")
        self._show(self.canvas.cut)
