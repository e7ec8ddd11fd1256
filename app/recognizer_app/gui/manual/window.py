"""Reading the manual."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

from PyQt6.QtCore import QEvent, QPoint, QSize, Qt, QTimer, QUrl
from PyQt6.QtGui import QAction, QDesktopServices, QImage, QKeySequence, QMouseEvent, QResizeEvent, QTextDocument
from PyQt6.QtWidgets import QDialog, QFrame, QScrollBar, QTextBrowser, QWidget

from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import Line, action, box, button, column, row, tool
from recognizer_app.gui.manual.pages import FRONT, WEB_SCHEMES, Page, read_page

_SIZE = QSize(940, 760)
_MARGIN = 24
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
    scrolled: int | None = None  # Where it was left.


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
        self.browser.setFocus()
        self.resize(_SIZE.boundedTo(parent.size()))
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
            left.scrolled = self.browser.bar.value()
        self._place += way
        self._open()

    def _open(self) -> None:
        visit = self._visits[self._place]
        self.back.setEnabled(self._place > 0)
        self.forward.setEnabled(self._place < len(self._visits) - 1)

        def show(page: Page | str) -> None:
            if visit is not self._visits[self._place]:
                return
            self.page = None if isinstance(page, str) else page
            self.title.setText(self.page.title if self.page else "")
            self.browser.show_page(page)
            if visit.scrolled is not None:
                self.browser.bar.setValue(visit.scrolled)
            elif visit.anchor:
                self.browser.scrollToAnchor(visit.anchor)

        self._disk.run(lambda: read_page(visit.path), show, show)


class _Browser(QTextBrowser):
    """Shows a page in the theme of the moment, with its pictures no wider than itself."""

    def __init__(self) -> None:
        super().__init__()
        self._page: Page | str = ""
        self.bar = QScrollBar()
        self.setVerticalScrollBar(self.bar)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Or a page would be laid out twice.
        self.setAccessibleName("The manual")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self._refit = QTimer(self)
        self._refit.setSingleShot(True)
        self._refit.setInterval(_SETTLED_MS)
        self._refit.timeout.connect(self._show_again)

    def show_page(self, page: Page | str) -> None:
        """Show a page, or why there is none."""
        self._page, document = page, self.document()
        assert document is not None
        self._refit.stop()
        document.setDocumentMargin(_MARGIN)
        document.setDefaultStyleSheet(_STYLE.substitute(asdict(colours())))
        if isinstance(page, str):
            self.setPlainText(page)
        else:
            self.setHtml(page.html)

    def loadResource(self, kind: int, name: QUrl) -> QImage | None:
        picture = None if isinstance(self._page, str) else self._page.pictures.get(name.toString())
        if picture is None or kind != QTextDocument.ResourceType.ImageResource:
            return None
        width = min(max(self.width() - self.bar.width() - 2 * _MARGIN, 1), picture.width())
        pixels = min(round(width * self.devicePixelRatioF()), picture.width())
        fitted = picture.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
        fitted.setDevicePixelRatio(pixels / width)
        return fitted

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if isinstance(self._page, Page) and self._page.pictures:
            self._refit.start()

    def changeEvent(self, event: QEvent | None) -> None:
        super().changeEvent(event)
        if event is not None and event.type() == QEvent.Type.StyleChange and self._page:
            self._refit.start()

    def _show_again(self) -> None:
        """The words at the top stay there."""
        position = self.cursorForPosition(QPoint(0, 0)).position() if self.bar.value() else 0
        self.show_page(self._page)
        cursor = self.textCursor()
        cursor.setPosition(position)
        self.bar.setValue(self.bar.value() + self.cursorRect(cursor).top() if position else 0)
