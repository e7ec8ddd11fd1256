"""The Design page: the selected target's print, with its layers, its title, its link and its sound."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QEvent, QObject, QPointF, QSize, QSizeF, Qt
from PyQt6.QtGui import QAction, QHideEvent, QIcon, QKeyEvent, QPixmap, QShowEvent
from PyQt6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QMenu, QStackedWidget, QWidget

from recognizer import Box, InputError, Layer
from recognizer.io import Suffixes
from recognizer_app.errors import sentence
from recognizer_app.gui.design.boxes import box_around
from recognizer_app.gui.design.canvas import LayerCanvas, Shown
from recognizer_app.gui.design.forms import LayerFields, TargetFields
from recognizer_app.gui.design.stills import Sight, Stills, Surface
from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.stage import invitation
from recognizer_app.gui.kit.widgets import (
    Line,
    action,
    box,
    button,
    choice,
    column,
    fill,
    inspector,
    label,
    row,
    section,
    tool,
)
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.content import BARE, Content
from recognizer_app.services.workshop.cut import FACES, face_size_m

_ROWS = 4  # Of the list of layers, beyond which it scrolls.
_NEARLY_ALL = 0.9  # A cut-out of which this share shows when it fills the print was drawn for the whole print.
_THUMBNAIL = QSize(28, 20)
_HINTS = {
    "empty": "Drop a picture, a film or a 3D model here.",
    "none": "Click a layer, or drop another on the print.",
    "chosen": "Drag it anywhere. Shift frees its proportions.",
    "picking": "Click the colour to take out. Esc cancels.",
}


class DesignPage(QWidget):
    finished = Signal()  # The user wants to try the target.

    def __init__(self, context: Context, add_target: QAction, set_shape: QAction) -> None:
        super().__init__()
        self._context, self._history = context, context.history
        self.target: Target | None = None
        self.place = -1  # Of the chosen layer, from the back.
        self._face = "front"
        self._surface: Surface | None = None
        self.stills, self.canvas, self.list = Stills(context, self), LayerCanvas(), QListWidget()
        self.layer_fields = LayerFields(self._change_layer, lambda: self._set_picking(True))
        self.target_fields = TargetFields(self._change_target, context.files)
        self.add = action(self, "&Add a Layer…", self._choose_file, "Ctrl+Shift+A", "Add a layer", "add")
        self.replace = action(self, "Replace Its Fi&le…", self._replace_file, "", "Replace its file", "picture")
        self.forward = action(self, "Bring &Forward", partial(self._reorder, 1), "Ctrl+]", "Bring it forward", "up")
        self.back = action(self, "Send &Back", partial(self._reorder, -1), "Ctrl+[", "Send it back", "down")
        self.remove = action(self, "&Remove the Layer", self._remove, "", "Remove it (Delete)", "remove")
        self.menu = fill(QMenu("La&yers", self), self.add, self.replace, self.forward, self.back, self.remove)
        self.faces = choice("The face on show", {face: face.capitalize() for face in FACES}, self._turn_to)
        self._lay_out(add_target, set_shape)
        self.canvas.chosen.connect(self.choose)
        self.canvas.placed.connect(lambda moved: self._change_layer("Place a Layer", box=moved))
        self.canvas.picked.connect(self._take_colour)
        self.list.currentRowChanged.connect(lambda line: self.choose(len(self._content.layers) - 1 - line))
        self.stills.arrived.connect(self._refresh)
        context.targets.changed.connect(lambda targets: self._refresh() if self.target in targets else None)
        for widget in self.canvas, self.list:
            widget.installEventFilter(self)
        self._refresh()

    def show_target(self, target: Target | None) -> None:
        if target is not self.target:
            if (focused := QApplication.focusWidget()) and self.isAncestorOf(focused):
                focused.clearFocus()  # What is being typed belongs to the target that goes.
            self.target, self._face = target, "front"
            self.target_fields.forget_refusal()
            self.choose(len(self._content.layers) - 1)

    def choose(self, place: int) -> None:
        self.place = place
        self.layer_fields.forget_refusal()
        self._set_picking(False)

    def take(self, paths: Sequence[str], at: QPointF | None = None) -> None:
        """Put files on the target: a sound as its guide, and the others as layers round a point of the canvas."""
        if (target := self.target) is None:
            return
        middle = (0.5, 0.5) if at is None else self.canvas.to_shares(at)
        for path in paths:
            if Path(path).suffix.lower() in Suffixes.SOUNDS:
                self._change_target("Choose the Sound", sound=Path(path))
            else:
                layer = Layer(file=Path(path), face=self._face if self._is_box else None)
                self.stills.read(layer, partial(self._add, target, layer, middle))

    def showEvent(self, event: QShowEvent | None) -> None:
        self.stills.renew()
        self._refresh()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._set_picking(False)

    def changeEvent(self, event: QEvent | None) -> None:
        if event is not None and event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.showEvent(None)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Here Delete removes a layer, and never the target."""
        if not isinstance(event, QKeyEvent) or event.key() not in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self.remove.trigger()
        event.accept()
        return True

    @property
    def _content(self) -> Content:
        return self.target.entry.content if self.target else BARE

    @property
    def _layer(self) -> Layer | None:
        return self._content.layers[self.place] if 0 <= self.place < len(self._content.layers) else None

    @property
    def _is_box(self) -> bool:
        return self._surface is not None and isinstance(self._surface.shape, Box)

    def _lay_out(self, add_target: QAction, set_shape: QAction) -> None:
        self.title, self.hint = Line("title"), Line("muted", Qt.AlignmentFlag.AlignHCenter)
        shape = button("Shape…", set_shape.trigger, "What it is printed on, and how large")
        set_shape.enabledChanged.connect(shape.setEnabled)
        shape.setEnabled(set_shape.isEnabled())
        self.try_it = button("Try it live", self.finished.emit, style="primary")
        header = row(self.title, shape, self.try_it)
        header.setStretchFactor(self.title, 1)
        card = box(column(row(self.faces, None), self.canvas, self.hint, margin=10, gap=0), "card")
        self.list.setObjectName("layers")
        self.list.setAccessibleName("Layers, the front one first")
        self.list.setIconSize(_THUMBNAIL)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        tools = map(tool, (self.add, self.replace, self.forward, self.back, self.remove))
        self._first = button("Add a picture, film or 3D model…", self.add.trigger)
        self._layer_section = section("This layer", self.layer_fields)
        panel = inspector(
            *(row(label("LAYERS", "heading"), None, *tools, gap=0), self.list, self._first, self._layer_section),
            *(section("While it is in view", self.target_fields), None),
        )
        text = "Select a target, and lay pictures, films and 3D models on its print, with links and a sound."
        choose = button("Add a target…", add_target.trigger, style="primary")
        self._nothing = label("Design what it shows", "title", centred=True, wrap=True)
        self._screens = QStackedWidget()
        self._screens.addWidget(box(column(invitation("layers", self._nothing, text, choose), margin=12)))
        self._screens.addWidget(box(row(column(header, card, margin=12, gap=12), panel, gap=0)))
        self.setLayout(column(self._screens))

    def _refresh(self) -> None:
        target, layers, shown = self.target, self._content.layers, self.isVisible()
        self.place = min(self.place, len(layers) - 1)
        self.add.setEnabled(shown and target is not None)
        for each, possible in (
            *((self.replace, True), (self.remove, True)),
            *((self.forward, self.place < len(layers) - 1), (self.back, self.place > 0)),
        ):
            each.setEnabled(shown and self.place >= 0 and possible)
        self._screens.setCurrentIndex(target is not None)
        if not shown or target is None:
            return
        self._surface, sights = self.stills.surface_of(target), [self.stills.of(layer) for layer in layers]
        self.title.setText(target.entry.name)
        self.try_it.setEnabled(not target.problem)
        self._show_list(layers, sights)
        self._show_canvas(layers, sights)
        self._layer_section.setVisible(self.place >= 0)
        if (layer := self._layer) is not None:
            self.layer_fields.show_layer(layer, sights[self.place], on_box=self._is_box, picking=self.canvas.picking)
        self.target_fields.show_content(self._content)
        state = "picking" if self.canvas.picking else "chosen" if layer else "none" if layers else "empty"
        self.hint.setText(self._surface.problem or _HINTS[state] if self._surface else "Opening…")

    def _show_list(self, layers: Sequence[Layer], sights: Sequence[Sight]) -> None:
        self.list.blockSignals(True)
        while self.list.count() != len(layers):
            self.list.addItem(QListWidgetItem()) if self.list.count() < len(layers) else self.list.takeItem(0)
        for line, (layer, sight) in enumerate(zip(layers[::-1], sights[::-1], strict=True)):
            item = self.list.item(line)
            assert item is not None
            item.setText(" ".join((layer.title or layer.file.name).split()))
            item.setIcon(_thumbnail_of(layer, sight))
        self.list.setCurrentRow(len(layers) - 1 - self.place if self.place >= 0 else -1)
        self.list.blockSignals(False)
        self.list.setFixedHeight(min(len(layers), _ROWS) * max(self.list.sizeHintForRow(0), 0) + 2)
        self.list.setVisible(bool(layers))
        self._first.setVisible(not layers)

    def _show_canvas(self, layers: Sequence[Layer], sights: Sequence[Sight]) -> None:
        surface = self._surface or Surface()
        if self._is_box and (layer := self._layer) and not self._lies_on(layer, self._face):
            self._face = next(face for face in FACES if self._lies_on(layer, face))
        self.faces.setVisible(self._is_box)
        self.faces.setCurrentIndex(FACES.index(self._face))
        picture = surface.pictures.get(self._face if self._is_box else None)
        size = QSizeF(picture.size()) if picture else QSizeF()
        if isinstance(surface.shape, Box):
            size = QSizeF(*face_size_m(surface.shape, self._face))
        shown = [
            Shown(place, layer, sight.picture, sight.unkeyed, bool(sight.problem))
            for place, (layer, sight) in enumerate(zip(layers, sights, strict=True))
            if self._lies_on(layer, self._face)
        ]
        self.canvas.show_print(picture, size, shown, self.place)

    def _lies_on(self, layer: Layer, face: str) -> bool:
        if self._surface is None or not self._is_box:
            return True
        return layer.face == face if layer.face else face == "top" if layer.is_3d else face in self._surface.pictures

    def _turn_to(self, face: str) -> None:
        self._face = face
        self.choose(max((i for i, layer in enumerate(self._content.layers) if self._lies_on(layer, face)), default=-1))

    def _set_picking(self, picking: bool) -> None:
        self.canvas.set_picking(picking)
        if picking:
            self.canvas.setFocus()
        self._refresh()

    def _take_colour(self, colour: str | None) -> None:
        if colour is not None:
            self._change_layer("Pick the Key Colour", key=colour, alpha=None)
        self._set_picking(False)

    def _change_target(self, step: str, **values: Any) -> None:
        if self.target is not None:
            self._history.dress(f"{step} of", [self.target], lambda content: replace(content, **values))

    def _change_layer(self, step: str, **values: Any) -> None:
        if (layer := self._layer) is not None:
            self._put(step, replace(layer, **values))

    def _put(self, step: str, *new: Layer) -> None:
        """Put these in the chosen layer's place."""
        layers = self._content.layers
        self._change_target(step, layers=(*layers[: self.place], *new, *layers[self.place + 1 :]))

    def _add(self, target: Target, layer: Layer, middle: tuple[float, float], sight: Sight) -> None:
        """The first on a print fills it, unless that would crop a cut-out, such as a button. Others get a box."""
        layers, picture, banner = target.entry.content.layers, sight.picture, self._context.banner
        wide = (picture.width() / picture.height() if picture else 1.0) / self.canvas.proportions
        is_cropped = picture is not None and picture.hasAlphaChannel() and min(wide, 1 / wide) < _NEARLY_ALL
        if is_cropped or any(each.face in (None, layer.face) for each in layers):
            layer = replace(layer, box=box_around(middle, wide))
        try:
            if sight.problem:
                raise InputError(sight.problem)
            self._history.dress("Add a Layer to", [target], lambda content: replace(content, layers=(*layers, layer)))
        except InputError as error:
            banner.error(sight.problem or sentence(error), self)
            return
        banner.resolve(self)
        if target is self.target:
            self.choose(len(layers))
            self.canvas.setFocus()

    def _choose_file(self) -> None:
        if path := self._context.files.open_overlay():
            self.take([path])

    def _replace_file(self) -> None:
        if (old := self._layer) is None or not (path := self._context.files.open_overlay()):
            return
        try:
            new = Layer(file=Path(path), box=old.box, face=old.face, title=old.title, link=old.link)
            self._put("Replace a Layer", replace(old, file=new.file, animation=None) if new.is_3d == old.is_3d else new)
        except InputError as error:
            self._context.banner.error(sentence(error), self)

    def _reorder(self, by: int) -> None:
        layers = list(self._content.layers)
        layers.insert(self.place + by, layers.pop(self.place))
        self.place += by
        self._change_target("Reorder the Layers", layers=tuple(layers))
        self._refresh()

    def _remove(self) -> None:
        self._put("Remove a Layer")


def _thumbnail_of(layer: Layer, sight: Sight) -> QIcon:
    if sight.picture is None:
        return icon("cube" if layer.is_3d else "picture")
    small = sight.picture.scaled(2 * _THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatioByExpanding)
    size = 2 * _THUMBNAIL
    corner = (small.width() - size.width()) // 2, (small.height() - size.height()) // 2
    made = QIcon(pixmap := QPixmap.fromImage(small.copy(*corner, size.width(), size.height())))
    made.addPixmap(pixmap, QIcon.Mode.Selected)  # Qt would tint it.
    return made
