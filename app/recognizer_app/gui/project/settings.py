"""The dialog for a project's own keys, which make its site's first screen."""

from pathlib import Path

from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QColorDialog, QMenu, QPlainTextEdit, QWidget

from recognizer_app.gui.kit.dialogs import Form
from recognizer_app.gui.kit.fields import Rows, Swatch, Text
from recognizer_app.gui.kit.theme import LIGHT
from recognizer_app.gui.kit.widgets import Chooser, action, fill, label, row, tooltip
from recognizer_app.gui.state.context import Context


class ProjectForm(Form):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Project settings", "OK")
        self._context, project = context, context.targets.project
        self.title, self.text = Text("Title", "The town museum"), QPlainTextEdit(project.text)
        self.text.setAccessibleName("Text")
        self.text.setPlaceholderText("Point your camera at a painting.")
        self.text.setTabChangesFocus(True)
        self.text.setFixedHeight(5 * self.fontMetrics().height() + 12)
        self.language = Text("Language", "The visitor's own. Or a tag, such as de or pt-BR")
        self.colour, self._swatch = Text("Colour", "Of its buttons, such as #b3261e"), Swatch("Choose", self._pick)
        self.url = Text("Address", "https://… With it, an export holds a QR code")
        self.choose_logo = action(self, "&Choose a Picture…", self._choose_logo)
        menu = fill(QMenu(self), self.choose_logo, action(self, "&None", lambda: self._show_logo(None)))
        self._logos = Chooser(menu, "", width=None)
        self._logos.setAccessibleName("Logo")
        self._logos.setAutoDefault(False)
        self.colour.textChanged.connect(lambda text: self._swatch.show_colour(text if QColor(text).isValid() else None))
        for name in "title", "language", "colour", "url":
            getattr(self, name).show_text(getattr(project, name))
        self._show_logo(project.logo)
        fields = {
            "Title": self.title, "Text": self.text, "Logo": self._logos,
            "Colour": row(self.colour, self._swatch, gap=6), "Language": self.language, "Address": self.url,
        }  # fmt: skip
        hint = label("What a visitor sees before the camera starts. All of it may stay empty.", "muted")
        self.lay_out(label("The site's first screen", "title"), hint, 4, Rows(fields, 80))  # type: ignore[arg-type]
        self.setMinimumWidth(520)
        self.title.setFocus()

    def submit(self) -> None:
        optional = {name: getattr(self, name).text().strip() or None for name in ("language", "colour", "url")}
        words = {"title": self.title.text().strip(), "text": self.text.toPlainText().strip()}
        self._context.history.edit_project("Change the Project's Settings", logo=self._logo, **words, **optional)

    def _show_logo(self, logo: Path | None) -> None:
        self._logo = logo
        self._logos.set_title(logo.name if logo else "None")
        self._logos.setToolTip(tooltip(str(logo or "")))

    def _choose_logo(self) -> None:
        if path := self._context.files.open_picture("The site's logo"):
            self._show_logo(Path(path))

    def _pick(self) -> None:
        colour = QColorDialog.getColor(QColor(self._swatch.colour or LIGHT.accent), self, "The site's colour")
        if colour.isValid():
            self.colour.setText(colour.name())
