"""Reading the manual."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

from PyQt6.QtCore import QEvent, QPoint, QSize, Qt, QTimer, QUrl
from PyQt6.QtGui import QAction, QDesktopServices, QImage, QKeySequence, QMouseEvent, QResizeEvent
from PyQt6.QtWidgets import QDialog, QFrame, QScrollBar, QTextBrowser, QWidget

from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import Line, action, box, button, column, row, tool
from recognizer_app.gui.manual.pages import FRONT, WEB_SCHEMES, Page, read_page

Place = tuple[int, int]  # A character of a page, and how far below the window's top it is. That outlasts a resize.

_SIZE = QSize(940, 760)
_MARGIN, _BAR_PX = 24, 16
_SETTLED_MS = 150  # After a resize, before the pictures are fitted again.
_STYLE = Template("""
a { color: $link; }
h1, h2, h3 { margin-top: 20px; margin-bottom: 8px; }
p, ul, ol, table { margin-top: 6px; margin-bottom: 6px; }
table { border-collapse: collapse; }
th, td { border-bottom: 1px solid $line; text-align: left; }
th { color: $muted; }
td.code { background-color: $hover; border-bottom: none; }
pre { white-space: pre-wrap; margin: 0; }
""")


def manual_action(window: QWidget, disk: Disk) -> QAction:
    """Return the Help menu's entry. The manual is made when it is first asked for, and keeps its place once closed."""
    manual = cache(lambda: Manual(window, disk))

    def show() -> None:
        manual().show()
        manual().raise_()
        manual().activateWindow()

    return action(window, "&Manual", show, QKeySequence.StandardKey.HelpContents)


@dataclass(slots=True)
class _Visit:
    path: Path
    anchor: str = ""
    top: Place | None = None  # Where it was left.


class Manual(QDialog):
    def __init__(self, parent: QWidget, disk: Disk) -> None:
        super().__init__(parent)
        self.setWindowTitle("The manual of recognizer")
        self._disk = disk
        self.page: Page | None = None
        self._visits, self._place = [_Visit(FRONT)], 0
        self.browser, self.title = _Browser(), Line("strong")
        self.back = action(self, "Back", lambda: self._step(-1), QKeySequence.StandardKey.Back, picture="left")
        self.forward = action(self, "Forward", lambda: self._step(1), QKeySequence.StandardKey.Forward, picture="right")
        self.front = button("Front page", lambda: self.go(FRONT))
        bar = row(tool(self.back), tool(self.forward), 6, self.title, self.front, margin=6, gap=2)
        bar.setStretchFactor(self.title, 1)
        self.setLayout(column(box(bar, "header"), self.browser, gap=0))
        self.browser.anchorClicked.connect(self._follow)
        self.browser.outdated.connect(lambda: self._open(again=True))
        self.browser.setFocus()
        self.resize(_SIZE.boundedTo(parent.size()))
        self.browser.resize(self.size())  # As the layout will, so that the first page is made only once.
        self._open()

    def go(self, path: Path, anchor: str = "") -> None:
        self._visits[self._place + 1 :] = [_Visit(path, anchor)]
        self._step(1)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        if step := {Qt.MouseButton.BackButton: self.back, Qt.MouseButton.ForwardButton: self.forward}.get(
            event.button()
        ):
            step.trigger()

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in WEB_SCHEMES:
            QDesktopServices.openUrl(link)
        else:
            self.go(Path(link.toLocalFile()), link.fragment())

    def _step(self, way: int) -> None:
        if self.page is not None and self.page.path == (left := self._visits[self._place]).path:
            left.top = self.browser.top
        self._place += way
        self._open()

    def _open(self, *, again: bool = False) -> None:
        visit, room = self._visits[self._place], (self.browser.room, self.devicePixelRatioF())
        self.back.setEnabled(self._place > 0)
        self.forward.setEnabled(self._place < len(self._visits) - 1)

        def show(page: Page | str) -> None:
            if visit is not self._visits[self._place]:
                return
            top = self.browser.top if again and self.page and self.page.path == visit.path else None
            self.page = None if isinstance(page, str) else page
            self.title.setText(self.page.title if self.page else "")
            self.browser.show_page(page)
            if top is not None:
                self.browser.scroll_to(top)
            elif visit.top is not None:
                self.browser.scroll_to(visit.top)
            elif visit.anchor:
                self.browser.scrollToAnchor(visit.anchor)

        self._disk.run(lambda: read_page(visit.path, *room), show, show)


class _Browser(QTextBrowser):
    outdated = Signal()  # Its page was made for another width or another theme.

    def __init__(self) -> None:
        super().__init__()
        self._pictures: dict[str, QImage] = {}
        self._made_for: object = None
        self.bar = QScrollBar()
        self.setVerticalScrollBar(self.bar)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Or a page would be laid out twice.
        self.setAccessibleName("The manual")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.setInterval(_SETTLED_MS)
        self._settled.timeout.connect(self._check)

    @property
    def room(self) -> int:
        """The width for a picture."""
        return max(self.width() - _BAR_PX - 2 * _MARGIN, 1)

    @property
    def top(self) -> Place:
        cursor = self.cursorForPosition(QPoint(_MARGIN, 0))
        return cursor.position(), self.cursorRect(cursor).top()

    def scroll_to(self, top: Place) -> None:
        cursor = self.textCursor()
        cursor.setPosition(top[0])
        down = self.cursorRect(cursor).top() - top[1]
        self.bar.setMaximum(max(self.bar.maximum(), self.bar.value() + down))  # The rest is yet to be laid out.
        self.bar.setValue(self.bar.value() + down)

    def show_page(self, page: Page | str) -> None:
        """Show a page, or why there is none."""
        document = self.document()
        assert document is not None
        document.setDocumentMargin(_MARGIN)
        document.setDefaultStyleSheet(_STYLE.substitute(asdict(colours())))
        if isinstance(page, str):
            self.setPlainText(page)
        else:
            self._pictures, self._made_for = page.pictures, (page.width, colours())
            self.setHtml(page.html)
            self._settled.start()

    def loadResource(self, kind: int, name: QUrl) -> QImage | None:
        return self._pictures.get(name.toString())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._settled.start()

    def changeEvent(self, event: QEvent | None) -> None:
        super().changeEvent(event)
        if event is not None and event.type() == QEvent.Type.StyleChange:
            self._settled.start()

    def _check(self) -> None:
        if self._made_for not in (None, (self.room, colours())):
            self.outdated.emit()
