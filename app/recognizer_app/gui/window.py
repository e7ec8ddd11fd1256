"""The main window: the targets beside one of three pages."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import QByteArray, QCoreApplication, QEvent, QLockFile, QSize, Qt
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent
from PyQt6.QtWidgets import QAbstractButton, QMainWindow, QStackedWidget, QTabBar, QWidget

import recognizer
from recognizer import RecognizerError
from recognizer_app.gui.depth.page import DepthPage
from recognizer_app.gui.export.dialog import ExportDialog
from recognizer_app.gui.kit import theme
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.dialogs import Answer, ask
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.widgets import box, column, label, row, sized, tool
from recognizer_app.gui.live.page import LivePage
from recognizer_app.gui.live.sources import PLAYABLE_SUFFIXES
from recognizer_app.gui.menus import add_menus
from recognizer_app.gui.sidebar import Sidebar, local_files
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.files import Files
from recognizer_app.gui.state.queue import Trainer
from recognizer_app.gui.state.store import Store
from recognizer_app.gui.state.targets import Target, Targets
from recognizer_app.gui.train.page import TrainPage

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
        self.disk = Disk(self)
        self.targets = Targets(store, contents, self.disk, self)
        self.trainer = Trainer(self.targets, self)
        self._body, self._shut = QWidget(), False
        self.banner = Banner(self._body)
        self.context = Context(self.targets, self.trainer, self.disk, self.banner, Files(self, self.targets))
        self.live = LivePage(self.context)
        self.sidebar = Sidebar(self.context, self.live.capture)
        self.train = TrainPage(self.context, self.sidebar.add)
        self.depth_page = DepthPage(self.context)
        self.export = ExportDialog(self.context, self._selected, lambda: self.live.sources.clip, self)
        self._lay_out()
        self._connect()
        add_menus(self, self.targets, self.tabs, self.sidebar, self.live, self.train, self.export.begin)
        if contents.warning or store.refusal:
            self.banner.error(contents.warning or f"Changes made here will not be kept: {store.refusal}.")

    def start(self, models: Sequence[str] = (), source: str | None = None) -> None:
        """Start tracking. `models` are .ferns files, bundled models' names or pictures to train."""
        bundled = [name for name in models if name in recognizer.bundled_models()]
        self.live.start(f"demo:{bundled[0]}" if source == "demo" and bundled else source)
        for name in models:
            if name in bundled or not Path(name).suffix:
                self.targets.add_file(name)
            else:
                self.sidebar.add_paths([name])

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
        self.trainer.workshop.close()
        self.depth_page.worker.close()
        self.targets.configure(window=self.saveGeometry().toHex().data().decode())
        self.targets.write()
        self.disk.close()
        self._lock.unlock()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        assert event is not None
        checks = self._may_lose_training, self._may_lose_targets, lambda: self.depth_page.may_lose_model(self.close)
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

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event is None or (data := event.mimeData()) is None:
            return
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if not (paths := local_files(data)):
            self.sidebar.add_picture_in(data)
        elif self._pages.currentWidget() is self.depth_page:
            self.depth_page.open_path(paths[0])
        else:
            clips = [path for path in paths if Path(path).suffix.lower() in PLAYABLE_SUFFIXES or Path(path).is_dir()]
            if clips:
                self.live.open(clips[0])
            self.sidebar.add_paths([path for path in paths if path not in clips])

    def _lay_out(self) -> None:
        self.setWindowTitle("recognizer")
        self.setWindowIcon(icon("app"))
        self.setAcceptDrops(True)
        self.tabs, self._pages = QTabBar(), QStackedWidget()
        self.tabs.setDrawBase(False)
        self.tabs.setAccessibleName("Pages")
        for title, page, tip in (
            ("Live", self.live, "Track the targets in a camera or a video"),
            ("Train", self.train, "See what was learned of a target, and choose its size"),
            ("Depth", self.depth_page, "Label body parts in depth frames"),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(title), tip)
            self._pages.addWidget(page)
        emblem = label()
        emblem.setPixmap(icon("app").pixmap(22, 22))
        brand = sized(box(row(18, emblem, label("recognizer", "strong"), None)), self.sidebar.minimumWidth() + 12)
        self._body.setLayout(row(self.sidebar, self._pages, gap=0))
        layout = column(
            box(row(brand, self.tabs, None, tool(self.export.begin, text=True), 10, gap=0), "header"), self._body, gap=0
        )
        layout.setStretchFactor(self._body, 1)
        self.setCentralWidget(box(layout))
        self.tabs.setFocus()  # In the list, Space would switch a target off.
        if (screen := self.screen()) is not None:
            self.resize(_SIZE.boundedTo(screen.availableSize() - _FRAME))
        self.restoreGeometry(QByteArray.fromHex(self.targets.settings.window.encode("ascii", "ignore")))

    def _connect(self) -> None:
        for failed in self.disk.failed, self.targets.failed, self.trainer.failed:
            failed.connect(self.banner.error)
        self.tabs.currentChanged.connect(self._turn_page)
        for follow in self.train.set_target, self.live.set_favourite:
            self.sidebar.selected.connect(follow)
            follow(self.sidebar.current)
        self.sidebar.opened.connect(lambda: self.show_page(self.train))
        self.trainer.queued.connect(lambda: self.show_page(self.train))
        self.train.finished.connect(lambda: self.live.try_out(self.train.target))
        self.live.wanted.connect(lambda: self.show_page(self.live))
        self.targets.settings_changed.connect(self._apply_theme)
        if (hints := QGuiApplication.styleHints()) is not None:
            hints.colorSchemeChanged.connect(self._apply_theme)

    def _selected(self) -> list[Target]:
        return [self.sidebar.current] if self.sidebar.current else []

    def _apply_theme(self) -> None:
        theme.apply(self.targets.settings.theme, self)

    def _turn_page(self, index: int) -> None:
        on_depth = self._pages.widget(index) is self.depth_page
        self.sidebar.setVisible(not on_depth)
        self.sidebar.menu.setEnabled(not on_depth)
        self.live.transport.set_keys(not on_depth)
        self.depth_page.set_active(on_depth)
        self._pages.setCurrentIndex(index)

    def _settle(self) -> None:
        """Wait for the disk, and hear how it went."""
        self.disk.wait()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)

    def _may_lose_training(self) -> bool:
        if not self.trainer.jobs:
            return True
        question = f"“{self.trainer.jobs[0].name}” is still training.", "Quit, and lose it?"
        return ask(self, *question, Answer.Yes, yes="Quit") == Answer.Yes

    def _may_lose_targets(self) -> bool:
        self._settle()
        for target in [target for target in self.targets.all if target.unsaved]:
            question = f"“{target.entry.name}” is not saved.", "Save its model somewhere else before quitting?"
            answer = ask(self, *question, Answer.Save, Answer.Discard)
            if answer == Answer.Discard:
                continue
            if answer != Answer.Save or not (path := self.sidebar.ask_export_path(target)):
                return False
            try:
                target.model.save(path)
            except RecognizerError as error:
                self.banner.error(str(error))
                return False
            target.unsaved = False
        return True


def _claim(store: Store) -> QLockFile:
    """Make this the one window that writes to the store. A second would overwrite the first one's list."""
    lock = QLockFile(str(store.folder / "app.lock"))
    lock.setStaleLockTime(0)  # Stale only once its process has gone, however long that runs.
    with suppress(OSError):  # The first write will say what is wrong.
        store.folder.mkdir(parents=True, exist_ok=True)
    if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        store.refusal = "another window of recognizer is open"
    return lock
