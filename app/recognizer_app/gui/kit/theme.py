"""The light and the dark look."""

from dataclasses import asdict, dataclass
from string import Template
from typing import cast

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication, QWidget

from recognizer_app.gui.kit.icons import icon_path


@dataclass(frozen=True, slots=True)
class Colours:
    window: str
    panel: str
    control: str
    hover: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str  # Under white text.
    link: str  # The accent as text or a thin line.
    selected: str
    good: str
    fair: str
    poor: str
    alarm: str  # The ground of an error.


LIGHT = Colours(
    window="#f1f3f6", panel="#ffffff", control="#ffffff", hover="#eceff4", line="#d9dde5", text="#1b202a",
    muted="#5f6877", faint="#b3bac6", accent="#2f6bed", link="#245cd6", selected="#e4edff", good="#15803d",
    fair="#a86300", poor="#cf2e35", alarm="#fdebec",
)  # fmt: skip
DARK = Colours(
    window="#13151a", panel="#1c1f26", control="#262a33", hover="#30353f", line="#343944", text="#e7eaf0",
    muted="#9ba4b3", faint="#565e6c", accent="#2f6bed", link="#7fa8ff", selected="#23324f", good="#4cd081",
    fair="#f0b13f", poor="#ff7a7f", alarm="#402024",
)  # fmt: skip

_STYLE = Template("""
QMainWindow, QDialog { background: $window; }
QMenuBar { background: $panel; padding: 2px 6px; }
QMenuBar::item { padding: 4px 9px; border-radius: 4px; }
QMenuBar::item:selected, QMenu::item:selected { background: $selected; color: $text; }
QMenu { background: $panel; border: 1px solid $line; padding: 5px; }
QMenu::item { padding: 6px 22px 6px 10px; border-radius: 4px; }
QMenu::item:disabled { color: $faint; }
QMenu::separator { height: 1px; background: $line; margin: 5px 6px; }
QToolTip { background: $panel; color: $text; border: 1px solid $line; padding: 5px; }
QScrollArea, QScrollArea > QWidget#qt_scrollarea_viewport, #scrolled { background: transparent; border: none; }
#header { background: $panel; border-bottom: 1px solid $line; }
#sidebar { background: $panel; border-right: 1px solid $line; }
#inspector { background: $panel; border-left: 1px solid $line; }
#card { background: $panel; border: 1px solid $line; border-radius: 10px; }
#tile { background: $window; border-radius: 8px; }
#drop { border: 1px dashed $faint; border-radius: 8px; color: $muted; padding: 12px; }
#banner { background: $selected; border: 1px solid $link; border-radius: 8px; }
#banner[error="true"] { background: $alarm; border-color: $poor; }
#rule { background: $line; }
QLabel#heading { color: $muted; font-size: ${small}pt; font-weight: 600; }
QLabel#title { font-size: ${large}pt; font-weight: 600; }
QLabel#strong { font-weight: 600; }
QLabel#muted { color: $muted; }
QLabel#error { color: $poor; }
QLabel#fine { color: $muted; font-size: ${small}pt; qproperty-alignment: AlignTop; }
QPushButton, QComboBox, QLineEdit, QPlainTextEdit, QAbstractSpinBox {
    background: $control; color: $text; border: 1px solid $line; border-radius: 6px; padding: 5px 8px;
}
QPushButton { padding: 5px 13px; outline: none; }
QPushButton:hover, QComboBox:hover, QToolButton:hover { background: $hover; }
QPushButton:pressed, QPushButton:checked, QToolButton:pressed, QToolButton:checked { background: $selected; }
QToolButton:disabled { background: transparent; }
QPushButton#primary { background: $accent; border-color: $accent; color: white; font-weight: 600; }
QPushButton#primary:hover { background: #245cd6; }
QPushButton#primary:focus { border-color: $text; }
QPushButton#chooser { text-align: left; padding: 5px 8px; }
QPushButton#project { text-align: left; padding: 5px 8px; font-weight: 600; }
QPushButton#project:!hover:!focus { background: transparent; border-color: transparent; }
QPlainTextEdit:focus { border-color: $link; }
QComboBox::down-arrow { image: url("$down"); width: 18px; height: 18px; }
QPushButton:focus, QComboBox:focus, QLineEdit:focus, QAbstractSpinBox:focus, QToolButton:focus { border-color: $link; }
QPushButton:disabled, QPushButton#primary:disabled, QComboBox:disabled, QLineEdit:disabled, QAbstractSpinBox:disabled {
    background: transparent; color: $faint; border-color: $line;
}
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { width: 0; border: none; }
QComboBox { combobox-popup: 0; }
QComboBox::drop-down { border: none; width: 26px; }
QComboBox QAbstractItemView {
    background: $panel; border: 1px solid $line; outline: none;
    selection-background-color: $selected; selection-color: $text;
}
QComboBox QAbstractItemView::item { padding: 5px 6px; }
QComboBox QAbstractItemView::item:selected { background: $selected; color: $text; }
QFileDialog #backButton { qproperty-icon: url("$left"); }
QFileDialog #forwardButton { qproperty-icon: url("$right"); }
QFileDialog #toParentButton { qproperty-icon: url("$up"); }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QToolButton { background: transparent; border: 1px solid transparent; border-radius: 6px; padding: 4px; }
QToolButton#small { padding: 2px 3px; font-size: ${small}pt; }
QToolButton#small:checked { border-color: $link; }
QTabBar { outline: none; font-weight: 600; }
QTabBar::tab { color: $muted; padding: 9px 20px; border-bottom: 2px solid transparent; }
QTabBar::tab:hover, QTabBar::tab:selected { color: $text; }
QTabBar::tab:selected { border-color: $link; }
QTabBar::tab:focus { color: $link; }
#layers { background: transparent; border: none; outline: none; }
#layers::item { padding: 4px; border: 1px solid transparent; border-radius: 6px; color: $text; }
#layers::item:hover { background: $hover; }
#layers::item:selected { background: $selected; }
#layers::item:selected:focus { border-color: $link; }
#targets { background: transparent; border: none; outline: none; }
QProgressBar { background: $line; border: none; border-radius: 3px; min-height: 6px; max-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QSlider { min-height: 18px; }
QSlider::groove { height: 4px; background: $line; border-radius: 2px; }
QSlider::sub-page { background: $accent; border-radius: 2px; }
QSlider::handle { width: 14px; margin: -5px 0; border-radius: 7px; background: $accent; }
QSlider::handle:focus { background: $text; }
QSlider::handle:disabled, QSlider::sub-page:disabled { background: $line; }
QScrollBar { background: transparent; margin: 2px; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $faint; border-radius: 3px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
""")

_ROLES = {
    "window": ("Window",),
    "panel": ("Base", "ToolTipBase"),
    "control": ("Button",),
    "hover": ("AlternateBase",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight",),
    "link": ("Link",),
}


def colours() -> Colours:
    """Return the colours in use, for widgets that paint themselves."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def verdict_colour(verdict: str) -> str:
    now = colours()
    return {"good": now.good, "fair": now.fair, "poor": now.poor}.get(verdict, now.muted)


def apply(theme: str, window: QWidget) -> None:
    """Give a window, its dialogs and its menus the theme "light", "dark" or "system"."""
    app = cast(QApplication, QApplication.instance())
    hints = app.styleHints()
    system_is_dark = hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark
    chosen = asdict(DARK if theme == "dark" or (theme == "system" and system_is_dark) else LIGHT)
    size = app.font().pointSizeF()
    arrows = {name: icon_path(name) for name in ("left", "right", "up", "down")}  # Qt's own are black in any theme.
    style = _STYLE.substitute(chosen | arrows, small=0.9 * size, large=1.55 * size)
    if style == window.styleSheet():
        return
    palette = QPalette(QColor(chosen["control"]), QColor(chosen["window"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(chosen[name]))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], QColor(chosen["faint"]))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    app.setPalette(palette)
    window.setStyleSheet(style)  # On the application, it takes several times as long.
