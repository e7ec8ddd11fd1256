"""Messages, shown over the foot of the window without stopping anything."""

from collections.abc import Hashable
from pathlib import Path

from PyQt6.QtCore import QEvent, QObject, Qt, QTimer, QUrl
from PyQt6.QtGui import QAction, QDesktopServices
from PyQt6.QtWidgets import QFrame, QLabel, QWidget

from recognizer_app.gui.kit.widgets import Slot, action, button, column, label, row, tool

_NEWS_MS = 8000
_MAX_CHARACTERS = 600


class _Strip(QFrame):
    """A message, a button that may be hidden, and a cross."""

    def __init__(self, clicked: Slot, dismiss: QAction, *, error: bool) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("error", error)
        self.text, self.button = label(wrap=True), button("", clicked)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(6, self.text, self.button, tool(dismiss), margin=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()

    def present(self, text: str, offer: str) -> None:
        self.text.setText(text if len(text) <= _MAX_CHARACTERS else f"{text[:200]}…{text[-300:]}")
        self.button.setText(offer)
        self.button.setVisible(bool(offer))
        self.setVisible(bool(text))


class Banner(QWidget):
    """News goes away by itself. Errors wait their turn beneath it, and stay until they are dismissed or resolved."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._errors: dict[Hashable, str] = {}  # By topic, the oldest first.
        self._offered: Slot = self.clear
        self.dismiss = action(self, "Dismiss", self._dismiss, "Esc", picture="close")
        self._news = _Strip(self._accept, action(self, "Dismiss", self.drop_news, picture="close"), error=False)
        self._error = _Strip(self.clear, self.dismiss, error=True)
        self.offer = self._news.button
        self.addAction(self.dismiss)
        self.setLayout(column(self._news, self._error, gap=6))
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.drop_news)
        parent.installEventFilter(self)
        self.hide()

    @property
    def errors(self) -> list[str]:
        return list(self._errors.values())

    @property
    def text(self) -> QLabel:
        """The news, or else the error whose turn it is."""
        return (self._error if self._news.isHidden() else self._news).text

    def error(self, text: str, topic: Hashable = None) -> None:
        """Queue an error. `topic` is what it is about: the next error about that takes its place."""
        if text not in self._errors.values():
            self._errors[text if topic is None else topic] = text
            self._show_errors()

    def resolve(self, *topics: Hashable) -> None:
        """Withdraw the errors about these, which are no longer true."""
        if [topic for topic in topics if self._errors.pop(topic, None)]:
            self._show_errors()

    def news(self, text: str, file: str = "") -> None:
        """Tell of a success, and offer to open the `file` that came of it."""
        self.propose(text, "Open" if file else "", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(file)))

    def propose(self, text: str, offer: str, accepted: Slot) -> None:
        """Tell news, with a button."""
        self._offered = accepted
        self._timer.start(_NEWS_MS)
        self._news.present(text, offer)
        self._place()

    def saved(self, path: str) -> None:
        self.news(f"Saved {Path(path).name}.", path)

    def drop_news(self) -> None:
        self._news.present("", "")
        self._place()

    def clear(self) -> None:
        self._errors = {}
        self._show_errors()
        self.drop_news()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is not None and event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _accept(self) -> None:
        self.drop_news()
        self._offered()

    def _dismiss(self) -> None:
        if self._errors:
            self.resolve(next(iter(self._errors)))
        else:
            self.drop_news()

    def _show_errors(self) -> None:
        count = len(self._errors)
        self._error.present(next(iter(self._errors.values()), ""), f"Dismiss all {count:,}" if count > 1 else "")
        self._place()

    def _place(self) -> None:
        parent = self.parentWidget()
        assert parent is not None
        strips = [strip for strip in (self._news, self._error) if not strip.isHidden()]
        width = min(640, parent.width() - 32)
        height = sum(max(strip.heightForWidth(width), 48) + 6 for strip in strips) - 6
        self.setVisible(bool(strips))
        if strips:
            self.setGeometry((parent.width() - width) // 2, parent.height() - height - 60, width, height)
            self.raise_()
