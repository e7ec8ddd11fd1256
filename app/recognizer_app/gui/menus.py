"""The menu bar."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMainWindow, QMenu, QMenuBar, QMessageBox, QTabBar

from recognizer_app.aliases import PAPERS
from recognizer_app.gui.depth.page import DepthPage
from recognizer_app.gui.design.page import DesignPage
from recognizer_app.gui.kit.widgets import action, fill
from recognizer_app.gui.live.page import LivePage
from recognizer_app.gui.project.document import Projects
from recognizer_app.gui.sidebar.panel import Sidebar
from recognizer_app.gui.state.history import History
from recognizer_app.gui.state.targets import Targets
from recognizer_app.gui.train.page import TrainPage
from recognizer_app.settings import RESOLUTIONS, THEMES

_ABOUT = """<h3>recognizer {}</h3>
<p>Give it one picture; it finds and tracks that picture in a webcam.</p>
<ol><li>Drop a picture on the window, and let it train.</li>
<li>Print it, or show it on another screen.</li>
<li>Hold it up to the camera.</li></ol>"""


def edit_menu(window: QMainWindow, history: History, sidebar: Sidebar) -> QMenu:
    undo, redo = history.createUndoAction(window, "&Undo"), history.createRedoAction(window, "&Redo")
    assert undo is not None
    assert redo is not None
    undo.setShortcuts(QKeySequence.StandardKey.Undo)
    redo.setShortcuts(QKeySequence.StandardKey.Redo)
    select_all = action(window, "Select &All", sidebar.list.selectAll, QKeySequence.StandardKey.SelectAll)
    return fill(QMenu("&Edit", window), undo, redo, None, sidebar.paste, None, sidebar.find_target, select_all)


def add_menus(
    window: QMainWindow,
    targets: Targets,
    edit: QMenu,
    tabs: QTabBar,
    sidebar: Sidebar,
    live: LivePage,
    train: TrainPage,
    design: DesignPage,
    depth: DepthPage,
    projects: Projects,
    exports: Sequence[QAction],
    manual: QAction,
) -> None:
    about = action(window, "&About recognizer", partial(_about, window))
    close = action(window, "&Quit", window.close)
    close.setShortcuts([QKeySequence("Ctrl+Q"), QKeySequence("Ctrl+W")])
    close.setMenuRole(QAction.MenuRole.QuitRole)
    pages = [
        action(window, f"&{tabs.tabText(index)}", partial(tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
        for index in range(tabs.count())
    ]
    paper = _setting(window, targets, "Paper Si&ze", "paper", {name: name.capitalize() for name in PAPERS})
    sizes = {size: "{} \N{MULTIPLICATION SIGN} {}".format(*size) for size in RESOLUTIONS}
    resolution = _setting(window, targets, "R&esolution", "resolution", sizes, live.sources.reopen_camera)
    theme = _setting(window, targets, "T&heme", "theme", {name: f"&{name.capitalize()}" for name in THEMES})
    full_screen = action(window, "&Full Screen", partial(_toggle_full_screen, window), "F11")
    transport = live.transport

    bar = QMenuBar(window)
    window.setMenuBar(bar)
    files = sidebar.add, sidebar.add_folder, live.capture, sidebar.restore
    outputs = live.snapshot, depth.snapshot, live.record, *exports
    playing = transport.play, transport.back, transport.forward, transport.loop
    for menu in (
        fill(QMenu("&File", bar), *projects.entries, None, *files, None, *outputs, None, paper, None, close),
        edit,
        fill(sidebar.menu, None, design.menu, train.edit, train.again, train.options, train.ferns),
        fill(QMenu("&Live", bar), live.sources.menu, resolution, live.guide.menu, None, *playing),
        fill(QMenu("&View", bar), *pages, None, live.controls, theme, full_screen),
        fill(QMenu("&Help", bar), manual, about),
    ):
        bar.addMenu(menu)


def _setting(
    window: QMainWindow,
    targets: Targets,
    title: str,
    name: str,
    options: Mapping[Any, str],
    then: Callable[[], object] = lambda: None,
) -> QMenu:
    """Return a submenu that chooses one of {value: title} for a setting."""
    menu, group = QMenu(title, window), QActionGroup(window)

    def choose(value: object) -> None:
        targets.configure(**{name: value})
        then()

    for value, text in options.items():
        entry = action(group, text, partial(choose, value))
        entry.setCheckable(True)
        entry.setChecked(value == getattr(targets.settings, name))
        menu.addAction(entry)
    return menu


def _toggle_full_screen(window: QMainWindow) -> None:
    window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)


def _about(window: QMainWindow) -> None:
    QMessageBox.about(window, "About recognizer", _ABOUT.format(version("recognizer")))
