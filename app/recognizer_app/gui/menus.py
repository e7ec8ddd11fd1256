"""The menu bar."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import QMenu, QMenuBar, QMessageBox

from recognizer.printing import PAPERS
from recognizer_app.gui.settings import RESOLUTIONS, THEMES
from recognizer_app.gui.widgets import action, fill

if TYPE_CHECKING:
    from recognizer_app.gui.window import Window

_ABOUT = """<h3>recognizer {}</h3>
<p>Give it one picture; it finds and tracks that picture in a webcam.</p>
<ol><li>Drop a picture on the window, and let it train.</li>
<li>Print it, or show it on another screen.</li>
<li>Hold it up to the camera.</li></ol>"""


def add_menus(window: "Window") -> None:
    sidebar, live, train = window.sidebar, window.live, window.train
    about = action(window, "&About recognizer", partial(_about, window), QKeySequence.StandardKey.HelpContents)
    close = action(window, "&Quit", window.close)
    close.setShortcuts([QKeySequence("Ctrl+Q"), QKeySequence("Ctrl+W")])
    close.setMenuRole(QAction.MenuRole.QuitRole)
    pages = [
        action(
            window, f"&{window.tabs.tabText(index)}", partial(window.tabs.setCurrentIndex, index), f"Ctrl+{index + 1}"
        )
        for index in range(window.tabs.count())
    ]
    paper = _setting(window, "Paper Si&ze", "paper", {name: name.capitalize() for name in PAPERS})
    sizes = {size: "{} \N{MULTIPLICATION SIGN} {}".format(*size) for size in RESOLUTIONS}
    resolution = _setting(window, "R&esolution", "resolution", sizes, live.reopen_camera)
    theme = _setting(window, "T&heme", "theme", {name: name.capitalize() for name in THEMES})
    full_screen = action(window, "&Full Screen", window.toggle_full_screen, "F11")
    transport = live.transport

    bar = QMenuBar(window)
    window.setMenuBar(bar)
    files = sidebar.add, sidebar.paste, live.capture, sidebar.restore, None, live.snapshot, live.record, None
    playing = transport.play, transport.back, transport.forward, transport.loop
    for menu in (
        fill(QMenu("&File", bar), *files, paper, None, close),
        fill(sidebar.menu, None, train.again, train.options),
        fill(QMenu("&Live", bar), live.sources, resolution, live.guide.menu, None, *playing),
        fill(QMenu("&View", bar), *pages, None, live.display.choose_picture, theme, full_screen),
        fill(QMenu("&Help", bar), about),
    ):
        bar.addMenu(menu)


def _setting(
    window: "Window", title: str, name: str, options: Mapping[Any, str], then: Callable[[], object] = lambda: None
) -> QMenu:
    """Return a submenu that chooses one of {value: title} for a setting."""
    menu, group = QMenu(title, window), QActionGroup(window)

    def choose(value: object) -> None:
        window.targets.configure(**{name: value})
        then()

    for value, text in options.items():
        entry = action(group, text, partial(choose, value))
        entry.setCheckable(True)
        entry.setChecked(value == getattr(window.targets.settings, name))
        menu.addAction(entry)
    return menu


def _about(window: "Window") -> None:
    QMessageBox.about(window, "About recognizer", _ABOUT.format(version("recognizer")))
