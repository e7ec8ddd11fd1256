"""Questions to the user."""

from collections.abc import Callable, Iterable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QBoxLayout, QDialog, QLineEdit, QMessageBox, QPushButton, QWidget

from recognizer import InputError
from recognizer_app.errors import sentence
from recognizer_app.gui.kit.widgets import Item, button, column, label, row

Answer = QMessageBox.StandardButton


def patterns(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in sorted(suffixes))})"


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
        self.problem.setText(sentence(error))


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
