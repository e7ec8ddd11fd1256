"""The targets' panel: the search, the list, and the ways to add to it."""

from collections.abc import Sequence

from PyQt6.QtCore import QEvent, QMimeData, QObject, QPoint, Qt
from PyQt6.QtGui import QAction, QGuiApplication, QImage, QKeyEvent, QKeySequence
from PyQt6.QtWidgets import QFrame, QLineEdit, QMenu

from recognizer import InputError
from recognizer.io import Suffixes
from recognizer_app.errors import sentence
from recognizer_app.gui.kit.dialogs import patterns
from recognizer_app.gui.kit.pictures import from_qimage
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.widgets import Chooser, Line, action, column, fill, label, row, tool
from recognizer_app.gui.sidebar.commands import Commands
from recognizer_app.gui.sidebar.delegate import RowDelegate
from recognizer_app.gui.sidebar.rows import Row, RowList
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.queue import Job
from recognizer_app.gui.state.targets import Target

_Keys = QKeySequence.StandardKey
_FEW = 6  # A longer list needs the room of the hint on adding, and its owner no longer needs that hint.


class Sidebar(QFrame):
    opened = Signal()  # The user wants a closer look at the current row.

    def __init__(self, context: Context, capture: QAction) -> None:
        super().__init__()
        self._context = context
        self.setObjectName("sidebar")
        self.setFixedWidth(max(256, 17 * self.fontMetrics().height()))
        self.list = RowList(context)
        self.list.setItemDelegate(RowDelegate(context, self.list))
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.commands = Commands(context, self.list)
        self.menu = self.commands.menu
        self.search = QLineEdit()
        self.add = action(self, "&Add Pictures or Models…", self._choose_files, _Keys.Open)
        self.add_folder = action(self, "Add a &Folder…", self._choose_folder)
        self.paste = action(self, "&Paste a Picture", self._paste, _Keys.Paste)
        self.restore = action(self, "Restore the &Bundled Targets", context.intake.restore_bundled)
        self.find_target = action(self, "&Find a Target", self._start_search, _Keys.Find)
        self._lay_out(capture)
        for widget in self.list, self.search:
            widget.installEventFilter(self)
        self.list.customContextMenuRequested.connect(self._pop_up)
        self.list.doubleClicked.connect(self.opened)
        self.list.selection_changed.connect(self._count)
        self.search.textChanged.connect(self.list.search)
        context.targets.chosen.connect(self.select)
        context.trainer.queued.connect(self._select_job)
        self._count()

    @property
    def current(self) -> Target | None:
        return current if isinstance(current := self.list.current, Target) else None

    def select(self, rows: Sequence[Row]) -> None:
        if not all(row in self.list.rows.places for row in rows):
            self.search.clear()
        self.list.select(rows)

    def lay_on(self, row: Row, paths: Sequence[str]) -> None:
        """Make files the overlay of a row, and of all that are selected with it. A job hands them to its target."""
        rows = self.list.selected if row in self.list.selected else [row]
        try:
            for job in (each for each in rows if isinstance(each, Job)):
                job.content = job.content.with_overlays(paths)
            self._context.history.set_overlays([each for each in rows if isinstance(each, Target)], paths)
        except InputError as error:
            self._context.banner.error(sentence(error))
        else:
            self.select(rows)

    def add_picture_in(self, data: QMimeData) -> bool:
        """Train the picture that was pasted or dragged from another program, and return whether there was one."""
        image = data.imageData()
        if not isinstance(image, QImage) or image.isNull():
            return False
        self._context.disk.run(lambda: from_qimage(image), lambda bgra: self._context.trainer.train(bgra, "Pasted"))
        return True

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """From the search, Down or Enter goes to the list, and Esc clears it."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if watched is self.search and event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.list.setFocus()
        elif event.key() == Qt.Key.Key_Escape:
            self.search.clear()
        else:
            return False
        return True

    def _lay_out(self, capture: QAction) -> None:
        ways = fill(QMenu(self), self.add, self.add_folder, self.paste, capture, None, self.restore)
        adding = Chooser(ways, "Add a target", "add", self.fontMetrics().horizontalAdvance("Add") + 62)
        adding.set_title("Add")
        self.search.setPlaceholderText("Search")
        self.search.setAccessibleName("Search the targets")
        self.search.setClearButtonEnabled(True)
        self.count = Line("muted")
        self._hint = label("Drop pictures, a folder\nor a .targets file", "drop", centred=True)
        does = self.commands
        tools = map(tool, (does.rename, does.set_width, does.set_shape, does.set_overlay, does.print, does.save))
        foot = row(*tools, None, tool(does.remove), gap=2)
        self.setLayout(column(row(self.search, adding), self.count, self.list, self._hint, foot, margin=10, gap=6))

    def _count(self) -> None:
        total, queued = len(self._context.targets.all), len(self._context.trainer.jobs)
        shown, selected = len(self.list.rows.shown), len(self.list.selected)
        counts = (
            f"{shown:,} found" if self.search.text().strip() else f"{total:,} target{'s' * (total != 1)}",
            f"{selected:,} selected" * (selected > 1),
            f"{queued:,} to train" * (queued > 0),
        )
        self.count.setText(" · ".join(filter(None, counts)))
        self._hint.setVisible(total + queued <= _FEW)

    def _select_job(self, job: Job) -> None:
        if job.target is None:
            self.select([job])

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _pop_up(self, at: QPoint) -> None:
        if self.list.current is not None:
            self.menu.popup(self.list.mapToGlobal(at))

    def _choose_files(self) -> None:
        kinds = patterns("Pictures, models and projects", [*Suffixes.ARTWORK, ".ferns", ".targets", ".toml"])
        self._context.intake.add_paths(self._context.files.open_many("Add targets", kinds))

    def _choose_folder(self) -> None:
        if folder := self._context.files.open_folder("Add a folder of pictures"):
            self._context.intake.add_paths([folder])

    def _paste(self) -> None:
        clipboard = QGuiApplication.clipboard()
        data = clipboard.mimeData() if clipboard else None
        if data is not None and (paths := local_files(data)):
            self._context.intake.add_paths(paths)
        elif data is None or not self.add_picture_in(data):
            self._context.banner.news("There is no picture on the clipboard.")


def local_files(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]
