"""Messages, shown over the foot of the window without stopping anything."""

from pathlib import Path

from PyQt6.QtCore import QEvent, QObject, Qt, QTimer, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFrame, QWidget

from recognizer_app.gui.kit.widgets import action, button, label, row, tool

_NEWS_MS = 8000
_MAX_ERRORS = 4
_MAX_CHARACTERS = 600


class Banner(QFrame):
    """News goes away by itself. Errors stay, the last few together, until they are dismissed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("banner")
        self.errors: list[str] = []
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._file = ""
        self._open = button("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self._file)))
        self.dismiss = action(self, "Dismiss", self.clear, "Esc", picture="close")
        layout = row(6, self.text, self._open, tool(self.dismiss), margin=8)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.clear)
        parent.installEventFilter(self)
        self.hide()

    def error(self, text: str) -> None:
        text = text if len(text) <= _MAX_CHARACTERS else f"{text[:200]}…{text[-300:]}"
        self.errors = [*(error for error in self.errors if error != text), text][-_MAX_ERRORS:]
        self._timer.stop()
        self._present("\n".join(self.errors), "")

    def news(self, text: str, file: str = "") -> None:
        """Tell of a success, and offer to open the `file` that came of it."""
        self.errors = []
        self._timer.start(_NEWS_MS)
        self._present(text, file)

    def saved(self, path: str) -> None:
        self.news(f"Saved {Path(path).name}.", path)

    def clear(self) -> None:
        self.errors = []
        self.hide()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is not None and event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _present(self, text: str, file: str) -> None:
        self._file = file
        self._open.setVisible(bool(file))
        self.text.setText(text)
        self.setProperty("error", bool(self.errors))
        if (style := self.style()) is not None:
            style.polish(self)
        self.show()
        self.raise_()
        self._place()

    def _place(self) -> None:
        parent = self.parentWidget()
        assert parent is not None
        width = min(640, parent.width() - 32)
        height = max(self.heightForWidth(width), 48)
        self.setGeometry((parent.width() - width) // 2, parent.height() - height - 60, width, height)
