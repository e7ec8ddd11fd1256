"""Questions to the user."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QBoxLayout, QDialog, QFileDialog, QLineEdit, QMessageBox, QPushButton, QWidget

from recognizer import InputError
from recognizer_app.gui.targets import Targets
from recognizer_app.gui.widgets import Item, button, column, label, row

Answer = QMessageBox.StandardButton


def patterns(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in sorted(suffixes))})"


class Files:
    """File dialogs that start in the folder last used. Each gives nothing if it is cancelled."""

    def __init__(self, parent: QWidget, targets: Targets) -> None:
        self._parent, self._targets = parent, targets

    def open_many(self, title: str, kinds: str) -> list[str]:
        paths, _ = QFileDialog.getOpenFileNames(self._parent, title, self._folder(), f"{kinds};;All files (*)")
        return [self._remembered(path) for path in paths]

    def open(self, title: str, kinds: str) -> str:
        path, _ = QFileDialog.getOpenFileName(self._parent, title, self._folder(), f"{kinds};;All files (*)")
        return self._remembered(path)

    def open_folder(self, title: str) -> str:
        return self._remembered(QFileDialog.getExistingDirectory(self._parent, title, self._folder()))

    def save(self, title: str, name: str, *suffixes: str) -> str:
        """Ask for a file with one of the suffixes. A name without any gets the first."""
        stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[:60].strip(". ") or "untitled"
        start = str(Path(self._folder()) / f"{stem}{suffixes[0]}")
        path, _ = QFileDialog.getSaveFileName(self._parent, title, start, patterns("Files", suffixes))
        if path and Path(path).suffix.lower() not in suffixes:
            path += suffixes[0]
            question = f"{Path(path).name} already exists.", "Replace it?"  # The dialog checked only what was typed.
            if os.path.lexists(path) and ask(self._parent, *question, Answer.Yes, yes="Replace") != Answer.Yes:
                return ""
        return self._remembered(path)

    def _folder(self) -> str:
        return self._targets.settings.folder or str(Path.home())

    def _remembered(self, path: str) -> str:
        if path:
            self._targets.configure(folder=str(Path(path).parent))
        return path


def ask(parent: QWidget, question: str, detail: str, *answers: Answer, yes: str = "Yes") -> Answer:
    """Return one of the answers, or Cancel. `yes` is the verb on that button."""
    box = QMessageBox(parent)
    box.setWindowTitle("recognizer")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    for answer in (*answers, Answer.Cancel):
        if (added := box.addButton(answer)) is not None and answer == Answer.Yes:
            added.setText(yes)
    box.setDefaultButton(Answer.Save if Answer.Save in answers else Answer.Cancel)
    answer = Answer(box.exec())
    box.deleteLater()
    return answer


class Form(QDialog):
    """A dialog that stays open, and says why, for as long as `submit` raises InputError."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = label(style="error", wrap=True)
        self.confirm: QPushButton = button(verb, self.accept, style="primary")
        self.confirm.setDefault(True)

    def lay_out(self, *items: Item, beside: Iterable[Item] = ()) -> QBoxLayout:
        buttons = row(*beside, None, button("Cancel", self.reject), self.confirm)
        layout = column(*items, self.problem, buttons, margin=18, gap=10)
        self.setLayout(layout)
        return layout

    def submit(self) -> None:
        raise NotImplementedError

    def accept(self) -> None:
        try:
            self.submit()
        except InputError as error:
            self.complain(error)
        else:
            super().accept()

    def complain(self, error: InputError) -> None:
        text = str(error)
        self.problem.setText(f"{text[0].upper()}{text[1:]}.")


class TextForm(Form):
    """Asks for one line."""

    def __init__(self, parent: QWidget, title: str, hint: str, text: str, apply: Callable[[str], object]) -> None:
        super().__init__(parent, title, "OK")
        self._apply = apply
        self.field = QLineEdit(text)
        self.field.setAccessibleName(title)
        self.field.selectAll()
        self.lay_out(label(title, "strong"), label(hint, "muted", wrap=True), self.field)
        self.setMinimumWidth(420)
        self.field.setFocus()

    def submit(self) -> None:
        self._apply(self.field.text().strip())
