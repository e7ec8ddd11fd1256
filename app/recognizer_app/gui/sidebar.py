"""The targets' panel, and all that can be done to a target."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QItemSelectionModel, QMimeData, QPoint, Qt
from PyQt6.QtGui import QAction, QGuiApplication, QImage, QKeySequence
from PyQt6.QtWidgets import QFrame, QListView, QMenu

from recognizer import format_length, parse_length
from recognizer.io import Suffixes
from recognizer_app.gui.kit.dialogs import Answer, TextForm, ask, patterns
from recognizer_app.gui.kit.pictures import from_qimage
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.widgets import Chooser, action, column, fill, label, row, tool
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.targets import Target
from recognizer_app.gui.target_list import TargetRow

_Keys = QKeySequence.StandardKey


class Sidebar(QFrame):
    selected = Signal(object)  # A Target, or None.
    opened = Signal()  # The user wants a closer look at the current target.

    def __init__(self, context: Context, capture: QAction) -> None:
        super().__init__()
        self._context, self._targets = context, context.targets
        self.setObjectName("sidebar")
        self.setFixedWidth(max(256, 17 * self.fontMetrics().height()))
        self.list = self._new_list()
        self._make_actions()
        ways = fill(QMenu(self), self.add, self.paste, capture, None, self.restore)
        adding = Chooser(ways, "Add a target", "add", self.fontMetrics().horizontalAdvance("Add") + 62)
        adding.set_title("Add")
        tools = [tool(each) for each in (self.rename, self.set_width, self.print, self.export)]
        self.setLayout(
            column(
                row(8, label("Targets", "strong"), None, adding, gap=0),
                self.list,
                label("Drop or paste a picture\nto make it a target", "drop", centred=True),
                row(*tools, None, tool(self.remove), gap=2),
                margin=10,
            )
        )
        self._targets.chosen.connect(self.select)
        self._targets.changed.connect(self._enable_actions)
        self._targets.rowsRemoved.connect(self._announce)
        self.list.setCurrentIndex(self._targets.index(0))
        self._enable_actions()

    @property
    def current(self) -> Target | None:
        index = self.list.currentIndex()
        return self._targets.all[index.row()] if index.isValid() else None

    def select(self, target: Target) -> None:
        self.list.setCurrentIndex(self._targets.index(self._targets.all.index(target)))

    def add_paths(self, paths: list[str]) -> None:
        """Train the pictures, and add the models."""
        for path in paths:
            if Path(path).suffix.lower() in (".ferns", ".forest"):
                self._targets.add_file(path)
            else:
                self._context.trainer.train(path, Path(path).stem or "Picture")

    def add_picture_in(self, data: QMimeData) -> bool:
        """Train the picture that was pasted or dragged from another program, and return whether there was one."""
        image = data.imageData()
        if not isinstance(image, QImage) or image.isNull():
            return False
        self._context.disk.run(lambda: from_qimage(image), lambda bgra: self._context.trainer.train(bgra, "Pasted"))
        return True

    def ask_export_path(self, target: Target) -> str:
        return self._context.files.save("Export the model", target.entry.name, ".ferns")

    def _new_list(self) -> QListView:
        view = QListView()
        view.setObjectName("targets")
        view.setAccessibleName("Targets")
        view.setModel(self._targets)
        view.setItemDelegate(TargetRow(self._targets, view))
        view.setMouseTracking(True)
        view.setUniformItemSizes(True)
        view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._pop_up)
        view.doubleClicked.connect(self.opened)
        selection = view.selectionModel()
        assert isinstance(selection, QItemSelectionModel)
        selection.currentChanged.connect(self._announce)
        return view

    def _make_actions(self) -> None:
        def on_current(
            text: str, run: Callable[[Target], object], keys: str | _Keys, tip: str = "", picture: str = ""
        ) -> QAction:
            return action(self, text, lambda: self.current and run(self.current), keys, tip, picture)

        self.add = action(self, "&Add a Picture or Model…", self._choose_files, _Keys.Open)
        self.paste = action(self, "&Paste a Picture", self._paste, _Keys.Paste)
        self.restore = action(self, "Restore the &Bundled Targets", self._targets.restore_bundled)
        self.switch = on_current("&Look for It", lambda t: self._targets.edit(t, enabled=not t.entry.enabled), "")
        self.switch.setCheckable(True)
        self.rename = on_current("&Rename…", self._rename, "F2", picture="rename")
        self.set_width = on_current("Set the Printed &Width…", self._set_width, "", "Set the printed width", "width")
        self.print = on_current("&Print at True Size…", self._print, _Keys.Print, "Print at true size", "print")
        self.export = on_current("&Export…", self._export, "Ctrl+E", "Export as a .ferns file", "export")
        self.remove = on_current("Re&move", self._remove, _Keys.Delete, picture="remove")
        entries = self.switch, self.rename, self.set_width, None, self.print, self.export, None, self.remove
        self.menu = fill(QMenu("&Target", self), *entries)

    def _announce(self) -> None:
        self._enable_actions()
        self.selected.emit(self.current)

    def _enable_actions(self) -> None:
        target = self.current
        self.switch.setChecked(target is not None and target.entry.enabled)
        for each in self.switch, self.rename, self.set_width, self.remove:
            each.setEnabled(target is not None)
        for each in self.print, self.export:
            each.setEnabled(target is not None and target.loaded is not None)

    def _pop_up(self, at: QPoint) -> None:
        if self.current is not None:
            self.menu.popup(self.list.mapToGlobal(at))

    def _choose_files(self) -> None:
        kinds = patterns("Pictures and models", [*Suffixes.ARTWORK, ".ferns"])
        self.add_paths(self._context.files.open_many("Add targets", kinds))

    def _paste(self) -> None:
        clipboard = QGuiApplication.clipboard()
        data = clipboard.mimeData() if clipboard else None
        if data is not None and (paths := local_files(data)):
            self.add_paths(paths)
        elif data is None or not self.add_picture_in(data):
            self._context.banner.error("There is no picture on the clipboard.")

    def _rename(self, target: Target) -> None:
        hint = "The name labels the target in the picture and in the outputs."
        TextForm(self, "Rename", hint, target.entry.name, lambda name: self._targets.edit(target, name=name)).open()

    def _set_width(self, target: Target) -> None:
        def apply(text: str) -> None:
            self._targets.edit(target, width_m=parse_length(text) if text else None)

        hint = "Such as 21 cm or 8.5 in. With it, poses are in metres. Leave it empty if it is not known."
        width_m = target.entry.width_m
        TextForm(self, "Printed width", hint, format_length(width_m) if width_m else "", apply).open()

    def _export(self, target: Target) -> None:
        if not (path := self.ask_export_path(target)):
            return
        model = target.model

        def done(_: None) -> None:
            target.unsaved = False
            self._targets.touch(target)
            self._context.banner.news(f"Exported {Path(path).name}.")

        self._context.disk.run(lambda: model.save(path), done)

    def _print(self, target: Target) -> None:
        if not (path := self._context.files.save("Save a page to print", target.entry.name, ".pdf")):
            return

        def done(width_m: float) -> None:
            self._targets.edit(target, width_m=width_m)  # With no width, it was printed as large as fits.
            text = f"Saved {Path(path).name}. Printed at 100%, the picture is {format_length(width_m)} wide."
            self._context.banner.news(text, path)

        picture = self._targets.store.picture_path(target.entry)
        full_size, paper = None if picture is None else str(picture), self._targets.settings.paper
        self._context.trainer.workshop.write(
            lambda shop: shop.print_target(path, target.model, full_size, paper), then=done
        )

    def _remove(self, target: Target) -> None:
        question = f"Remove “{target.entry.name}”?", "Its model will be deleted. Export it first to keep a copy."
        if (target.entry.bundled and not target.unsaved) or ask(
            self, *question, Answer.Yes, yes="Remove"
        ) == Answer.Yes:
            self._targets.remove(target)


def local_files(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]
