"""Fields that hand on a value once it is finished, so that each is one step of the history."""

from collections.abc import Callable, Mapping

from PyQt6.QtCore import QEvent, QObject, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QDoubleSpinBox, QGridLayout, QLayout, QLineEdit, QPushButton, QWidget

from recognizer_app.gui.kit.theme import colours
from recognizer_app.gui.kit.widgets import Slot, box, label, tooltip


class Text(QLineEdit):
    def __init__(self, name: str, hint: str = "", edited: Callable[[str], object] = lambda _: None) -> None:
        super().__init__()
        self._edited = edited
        self.setAccessibleName(name)
        self.setPlaceholderText(hint)
        self.editingFinished.connect(self._finish)

    def show_text(self, text: str | None) -> None:
        """What is being typed stays."""
        if not self.isModified() and self.text() != (text or ""):
            self.setText(text)
            self.setCursorPosition(0)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._edited(self.text().strip())


class Number(QDoubleSpinBox):
    def __init__(self, name: str, low: float, high: float, unit: str, edited: Callable[[float], object]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(tooltip(name))
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setKeyboardTracking(False)
        self.setDecimals(1)
        self.setRange(low, high)
        self.setSuffix(unit)
        self.setMinimumWidth(60)
        self.valueChanged.connect(edited)

    def show_value(self, value: float) -> None:
        if round(value, self.decimals()) != self.value():
            self.blockSignals(True)
            self.setValue(value)
            self.blockSignals(False)

    def textFromValue(self, v: float) -> str:
        return super().textFromValue(v).removesuffix(f"{self.locale().decimalPoint()}0")


class Swatch(QPushButton):
    """A button that shows a colour, or that there is none."""

    def __init__(self, name: str, clicked: Slot) -> None:
        super().__init__()
        self.colour: str | None = None
        self.setAccessibleName(name)
        self.setToolTip(tooltip(name))
        self.setAutoDefault(False)
        self.setFixedWidth(32)
        self.clicked.connect(lambda: clicked())

    def sizeHint(self) -> QSize:
        return QSize(32, super().sizeHint().height())

    def show_colour(self, colour: str | None) -> None:
        self.colour = colour
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        patch = QRectF(0, 0, 16, 16)
        patch.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours().faint), 1))
            painter.setBrush(QColor(self.colour) if self.colour else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(patch, 4, 4)
            if not self.colour:
                painter.drawLine(patch.adjusted(2, 2, -2, -2).bottomLeft(), patch.adjusted(2, 2, -2, -2).topRight())


class Rows(QWidget):
    """Named fields under each other, of which some may be hidden. The wheel scrolls past them, and changes none."""

    def __init__(self, fields: Mapping[str, QWidget | QLayout], name_width: int) -> None:
        super().__init__()
        self._rows = {
            name: (label(name, "muted"), box(field) if isinstance(field, QLayout) else field)
            for name, field in fields.items()
        }
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(6)
        grid.setColumnMinimumWidth(0, name_width)
        grid.setColumnStretch(1, 1)
        for place, (name, field) in enumerate(self._rows.values()):
            name.setFixedHeight(QLineEdit().sizeHint().height() + 6)
            grid.addWidget(name, place, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(field, place, 1)
        for each in self.findChildren(QWidget):
            if each.focusPolicy() == Qt.FocusPolicy.WheelFocus:
                each.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
                each.installEventFilter(self)

    def show_only(self, *names: str) -> None:
        for name, widgets in self._rows.items():
            for widget in widgets:
                widget.setVisible(name in names)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is not None and event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False
