"""The main window: the targets beside one of four pages."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import QByteArray, QCoreApplication, QEvent, QLockFile, QPoint, QPointF, QSize, Qt
from PyQt6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
)
from PyQt6.QtWidgets import QAbstractButton, QMainWindow, QStackedWidget, QTabBar, QWidget

import recognizer
from recognizer import RecognizerError
from recognizer.io import Suffixes
from recognizer_app.gui.depth.page import DepthPage
from recognizer_app.gui.design.page import DesignPage
from recognizer_app.gui.export.dialog import ExportDialog
from recognizer_app.gui.export.phone import PhoneDialog
from recognizer_app.gui.kit import theme
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.dialogs import Answer, ask
from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.widgets import box, column, row, sized, tool
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.live.page import LivePage
from recognizer_app.gui.manual.window import manual_action
from recognizer_app.gui.menus import add_menus, edit_menu
from recognizer_app.gui.project.document import Projects
from recognizer_app.gui.sidebar.panel import Sidebar, local_files
from recognizer_app.gui.sidebar.rows import Row
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.files import CONTENT_SUFFIXES, PLAYABLE_SUFFIXES
from recognizer_app.gui.state.store import Store
from recognizer_app.gui.state.targets import Target
from recognizer_app.gui.train.page import TrainPage
from recognizer_app.services.shelf import Shelf

_SIZE = QSize(1360, 780)
_FRAME = QSize(16, 48)  # Left for the window's own title bar and border.


class Window(QMainWindow):
    """The app, with its list and settings in `folder`. Show it, then call `start`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        store = Store(folder)
        self._lock = _claim(store)
        contents = store.read()
        theme.apply(contents.settings.theme, self)
        self._body, self._shut = QWidget(), False
        self.banner = Banner(self._body)
        self.context = context = Context.of(store, contents, self.banner, self)
        self.disk, self.targets, self.trainer = context.disk, context.targets, context.trainer
        self.live = LivePage(context)
        self.sidebar = Sidebar(context, self.live.capture)
        commands = self.sidebar.commands
        self.train = TrainPage(context, self.sidebar.add, commands.set_width, commands.set_overlay)
        self.design = DesignPage(context, self.sidebar.add, commands.set_shape)
        self.depth_page = DepthPage(self.context)
        self.projects, self.phone = Projects(context, self), PhoneDialog(context, self._selected, self)
        self.export = ExportDialog(self.context, self._selected, lambda: self.live.sources.clip, self)
        self._lay_out()
        self._connect()
        self.edit_menu = edit_menu(self, context.history, self.sidebar)
        pages = self.live, self.train, self.design, self.depth_page
        self.manual = manual_action(self, self.disk)
        add_menus(
            self,
            self.targets,
            self.edit_menu,
            self.tabs,
            self.sidebar,
            *pages,
            self.projects,
            (self.phone.begin, self.export.begin),
            self.manual,
        )
        if contents.warning or store.refusal:
            self.banner.error(contents.warning or f"Changes made here will not be kept: {store.refusal}.")

    def start(self, models: Sequence[str] = (), source: str | None = None) -> None:
        """Start tracking. `models` are a project, models' files or names, or pictures and folders to train."""
        bundled = [name for name in models if name in recognizer.bundled_models()]
        self.live.start(f"demo:{bundled[0]}" if source == "demo" and bundled else source)
        self.projects.resume(models)

    def show_page(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(page))

    def shut_down(self) -> None:
        """Store the list, and end every thread and process, without asking anything."""
        if self._shut:
            return
        self._shut = True
        self._settle()
        self.live.worker.close(writing=bool(self.live.outputs.recording))
        self.export.worker.close()
        self.phone.reject()
        self.phone.worker.close()
        self.trainer.processes.close()
        self.depth_page.worker.close()
        self.targets.configure(window=self.saveGeometry().toHex().data().decode())
        self.targets.close()
        self.disk.close()
        self._lock.unlock()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event is not None
        checks: tuple[Callable[[], bool], ...] = (
            *(lambda: self.projects.may_quit(self.close), self._may_lose_training, self._may_lose_targets),
            lambda: self.depth_page.may_lose_model(self.close),
        )
        if self._shut or all(check() for check in checks):
            self.hide()
            self.shut_down()
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Enter presses the button or switch that has the focus, since Space plays and pauses."""
        focused = self.focusWidget()
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(focused, QAbstractButton):
            focused.click()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event is not None and (data := event.mimeData()) and (data.hasImage() or local_files(data)):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the file manager delete the file.
            event.accept()

    def dragMoveEvent(self, event: QDragMoveEvent | None) -> None:
        if event is not None and (data := event.mimeData()):
            self.sidebar.list.set_receiver(self._receiver(local_files(data), event.position().toPoint()))

    def dragLeaveEvent(self, event: QDragLeaveEvent | None) -> None:
        self.sidebar.list.set_receiver(None)

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event is None or (data := event.mimeData()) is None:
            return
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.sidebar.list.set_receiver(None)
        if not (paths := local_files(data)):
            self.sidebar.add_picture_in(data)
        elif self._pages.currentWidget() is self.depth_page:
            self.depth_page.open_path(paths[0])
        else:
            self._take(paths, event.position().toPoint())

    def _receiver(self, paths: list[str], at: QPoint) -> Row | None:
        return self.sidebar.list.row_at(at) if _of_kind(paths, CONTENT_SUFFIXES) else None

    def _take(self, paths: list[str], at: QPoint) -> None:
        """Files go onto the row or the print that they are dropped on. Elsewhere a video plays, and pictures train."""
        laid, on_design = _of_kind(paths, CONTENT_SUFFIXES), self.design.mapFrom(self, at)
        if row := self._receiver(paths, at):
            self.sidebar.lay_on(row, laid)
        elif self.design.isVisible() and self.design.target and self.design.rect().contains(on_design):
            laid, canvas = _of_kind(paths, (*CONTENT_SUFFIXES, *Suffixes.ARTWORK)), self.design.canvas
            self.design.take(
                laid, QPointF(inner) if canvas.rect().contains(inner := canvas.mapFrom(self, at)) else None
            )
        elif clips := _of_kind(paths, PLAYABLE_SUFFIXES):
            self.live.open(clips[0])
        elif laid:
            self.banner.news(f"Drop {Path(laid[0]).name} on a target's row, or on its print on the Design page.")
        self.context.intake.add_paths([path for path in paths if path not in laid])

    def _lay_out(self) -> None:
        self.setWindowIcon(icon("app"))
        self.setAcceptDrops(True)
        self.tabs, self._pages = QTabBar(), QStackedWidget()
        self.tabs.setDrawBase(False)
        self.tabs.setAccessibleName("Pages")
        for title, page, tip in (
            ("Live", self.live, "Track the targets in a camera or a video"),
            ("Train", self.train, "See whether a target will work, and what to change"),
            ("Design", self.design, "Lay pictures, films and 3D models on a print"),
            ("Depth", self.depth_page, "Label body parts in depth frames"),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(title), tip)
            self._pages.addWidget(page)
        brand = sized(box(row(10, self.projects.chooser, 22, gap=0)), self.sidebar.minimumWidth() + 12)
        outputs = tool(self.phone.begin, text=True), tool(self.export.begin, text=True)
        self._body.setLayout(row(self._pages))  # The banner lies over this, and leaves the list free.
        below = row(self.sidebar, self._body, gap=0)
        layout = column(box(row(brand, self.tabs, None, *outputs, 10, gap=0), "header"), below, gap=0)
        layout.setStretchFactor(below, 1)
        self.setCentralWidget(box(layout))
        self.tabs.setFocus()
        if (screen := self.screen()) is not None:
            self.resize(_SIZE.boundedTo(screen.availableSize() - _FRAME))
        self.restoreGeometry(QByteArray.fromHex(self.targets.settings.window.encode("ascii", "ignore")))

    def _connect(self) -> None:
        for worker in self.findChildren(Worker):
            worker.mended.connect(self.banner.resolve)
        self.context.intake.play_instead.connect(self.live.open)
        self.tabs.currentChanged.connect(self._turn_page)
        self.sidebar.list.selection_changed.connect(self._follow_selection)
        self._follow_selection()
        self.sidebar.opened.connect(lambda: self.show_page(self.train))
        self.trainer.queued.connect(lambda: self.show_page(self.train))
        self.train.finished.connect(lambda: self.live.try_out(self.train.target))
        self.design.finished.connect(lambda: self.live.try_out(self.design.target))
        self.live.design_wanted.connect(lambda: self.show_page(self.design))
        self.live.wanted.connect(lambda: self.show_page(self.live))
        self.targets.settings_changed.connect(self._apply_theme)
        if (hints := QGuiApplication.styleHints()) is not None:
            hints.colorSchemeChanged.connect(self._apply_theme)

    def _selected(self) -> list[Target]:
        return [row for row in self.sidebar.list.selected if isinstance(row, Target)]

    def _follow_selection(self) -> None:
        self.train.show_row(self.sidebar.list.current, self._selected())
        self.live.set_favourite(self.sidebar.current)
        self.design.show_target(self.sidebar.current)

    def _apply_theme(self) -> None:
        theme.apply(self.targets.settings.theme, self)

    def _turn_page(self, index: int) -> None:
        on_depth = self._pages.widget(index) is self.depth_page
        self.sidebar.setVisible(not on_depth)
        for menu in self.sidebar.menu, self.edit_menu:
            menu.setEnabled(not on_depth)
        self.live.transport.set_keys(not on_depth)
        self.live.snapshot.setVisible(not on_depth)  # The Depth page has its own, with the same keys.
        self.depth_page.set_active(on_depth)
        self._pages.setCurrentIndex(index)

    def _settle(self) -> None:
        """Wait for the disk, and hear how it went."""
        self.disk.wait()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)

    def _may_lose_training(self) -> bool:
        stake, question = self.trainer.at_stake(), f"Quit, and lose {'them' if self.trainer.jobs[1:] else 'it'}?"
        return not stake or ask(self, stake, question, Answer.Yes, yes="Quit") == Answer.Yes

    def _may_lose_targets(self) -> bool:
        self._settle()
        for target in [target for target in self.targets.all if self.targets.is_unsaved(target)]:
            question = f"“{target.entry.name}” is not saved.", "Save its model somewhere else before quitting?"
            answer = ask(self, *question, Answer.Save, Answer.Discard)
            if answer == Answer.Discard:
                continue
            if answer != Answer.Save or not (path := self.sidebar.commands.ask_save_path(target)):
                return False
            try:
                Shelf().model(self.targets.listed(target)).save(path)
            except RecognizerError as error:
                self.banner.error(str(error))
                return False
            self.targets.mark_exported(target)
        return True


def _of_kind(paths: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    return [path for path in paths if Path(path).suffix.lower() in suffixes]


def _claim(store: Store) -> QLockFile:
    """Make this the one window that writes to the store. A second would overwrite the first one's list."""
    lock = QLockFile(str(store.folder / "app.lock"))
    lock.setStaleLockTime(0)  # Stale only once its process has gone, however long that runs.
    with suppress(OSError):  # The first write will say what is wrong.
        store.folder.mkdir(parents=True, exist_ok=True)
    if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        store.refusal = "another window of recognizer is open"
    return lock
