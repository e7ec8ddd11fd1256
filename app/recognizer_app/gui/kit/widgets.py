"""Small parts from which the pages are put together. All text in them is plain, never markup."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from PyQt6.QtCore import QObject, QPoint, QRectF, QSize, Qt
from PyQt6.QtGui import QAction, QColor, QKeySequence, QPainter, QPaintEvent, QPalette, QResizeEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QGridLayout,
    QLabel,
    QLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QToolButton,
    QWidget,
)

from recognizer_app.gui.kit.icons import TOOL_SIZE, icon
from recognizer_app.gui.kit.theme import colours

Widget = TypeVar("Widget", bound=QWidget)
Item = QWidget | QLayout | int | None  # A number is a gap of so many pixels, and None one that stretches.
Slot = Callable[[], object]

SWITCH_SIZE = QSize(30, 18)


def tooltip(text: str) -> str:
    """Return text for a tooltip, which would otherwise guess whether it is markup."""
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def menu_text(text: str) -> str:
    """A menu would take & for a shortcut's letter, and a tab for the start of its keys."""
    return " ".join(text.split()).replace("&", "&&")


def format_bytes(size: float) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 999_500 else f"{size / 1e3:.0f} KB"


def row(*items: Item, margin: int = 0, gap: int = 8) -> QBoxLayout:
    return _filled(QBoxLayout(QBoxLayout.Direction.LeftToRight), items, margin, gap)


def column(*items: Item, margin: int = 0, gap: int = 8) -> QBoxLayout:
    return _filled(QBoxLayout(QBoxLayout.Direction.TopToBottom), items, margin, gap)


def _filled(layout: QBoxLayout, items: Iterable[Item], margin: int, gap: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def box(layout: QLayout, style: str = "") -> QFrame:
    """Return a widget around a layout. `style` names a rule of the theme, such as "card"."""
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def scrolled(widget: QWidget) -> QScrollArea:
    """Return a widget that scrolls if the window is low."""
    scroller = QScrollArea()
    scroller.setWidgetResizable(True)
    scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroller.setWidget(box(column(widget), "scrolled"))
    return scroller


def inspector(*items: Item) -> QFrame:
    """Return a page's right-hand panel."""
    panel = box(column(scrolled(box(column(*items, margin=14, gap=6)))), "inspector")
    panel.setFixedWidth(max(276, 19 * panel.fontMetrics().height()))
    return panel


def label(text: str = "", style: str = "", *, wrap: bool = False, centred: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setObjectName(style)
    made.setWordWrap(wrap)
    if centred:
        made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made


def section(title: str, *items: Item) -> QFrame:
    """Return a titled group of an inspector, under a rule."""
    rule = box(column(), "rule")
    rule.setFixedHeight(1)
    return box(column(3, rule, 3, label(title.upper(), "heading"), *items, gap=4))


def button(text: str, clicked: Slot | None = None, tip: str = "", *, style: str = "", picture: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setObjectName(style)
    made.setToolTip(tooltip(tip))
    made.setAutoDefault(False)
    if picture:
        made.setIcon(icon(picture))
    if clicked is not None:
        made.clicked.connect(lambda: clicked())
    return made


def action(
    parent: QObject, text: str, run: Slot, keys: str | QKeySequence.StandardKey = "", tip: str = "", picture: str = ""
) -> QAction:
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    shown = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(tooltip((tip or made.iconText()) + (f" ({shown})" if shown else "")))
    if picture:
        made.setIcon(icon(picture))
        made.setIconVisibleInMenu(False)
    made.triggered.connect(lambda: run())
    return made


def fill(menu: QMenu, *entries: QAction | QMenu | None) -> QMenu:
    """Add actions and submenus to a menu, with a separator for each None."""
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            menu.addAction(entry)
    return menu


def tool(does: QAction, *, text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(does)
    made.setIconSize(TOOL_SIZE)
    made.setAccessibleName(does.iconText())
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def choice(name: str, options: Mapping[str, str], chosen: Callable[[str], object], tip: str = "") -> QComboBox:
    """Return a drop-down of {value: title}. `chosen` hears only of the user's own choices."""
    made = QComboBox()
    made.setAccessibleName(name)
    made.setToolTip(tooltip(tip))
    made.setItemDelegate(QStyledItemDelegate(made))  # The usual one ignores the theme.
    for value, title in options.items():
        made.addItem(title, value)
    made.activated.connect(lambda index: chosen(made.itemData(index)))
    return made


def progress_bar(name: str) -> QProgressBar:
    made = QProgressBar()
    made.setAccessibleName(name)
    made.setRange(0, 1000)
    made.setTextVisible(False)
    return made


def sized(widget: Widget, width: int) -> Widget:
    widget.setFixedWidth(width)
    widget.setSizePolicy(QSizePolicy.Policy.Fixed, widget.sizePolicy().verticalPolicy())
    return widget


class Chooser(QPushButton):
    """A button that shows the present choice, and opens a menu of the others.

    It draws its own arrow, since a style sheet's padding is ignored on a button that has been given a menu.
    """

    WIDTH = 220

    def __init__(self, menu: QMenu, tip: str, picture: str = "", width: int | None = WIDTH) -> None:
        """With no `width`, it takes the room that it is given."""
        super().__init__()
        self._title = ""
        self.setObjectName("chooser")
        self.setToolTip(tooltip(tip))
        if width is None:
            self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        else:
            self.setFixedWidth(width)
        self._arrow = icon("down")
        if picture:
            self.setIcon(icon(picture))
        self.clicked.connect(lambda: menu.popup(self.mapToGlobal(QPoint(0, self.height() + 2))))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.set_title(self._title)

    def set_title(self, title: str) -> None:
        self._title = title
        gap, room = ("", self.width() - 34) if self.icon().isNull() else (" ", self.width() - 58)
        title = self.fontMetrics().elidedText(" ".join(title.split()), Qt.TextElideMode.ElideMiddle, room)
        self.setText(gap + title.replace("&", "&&"))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            self._arrow.paint(painter, self.width() - 23, (self.height() - 18) // 2, 18, 18)


class Line(QLabel):
    """One line that is cut short where there is no room. Changing it moves nothing around it."""

    def __init__(self, style: str = "", align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__()
        self.setObjectName(style)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setAlignment(align | Qt.AlignmentFlag.AlignVCenter)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.ink: Callable[[], str] | None = None  # Gives a colour other than the style's, in the theme of the moment.

    def sizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        text = self.fontMetrics().elidedText(" ".join(self.text().split()), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setPen(QColor(self.ink()) if self.ink else self.palette().color(QPalette.ColorRole.WindowText))
            painter.drawText(self.rect(), self.alignment(), text)


class Facts(QWidget):
    """A table of names and values, from {name: tooltip}."""

    def __init__(self, tips: Mapping[str, str]) -> None:
        super().__init__()
        self.values = {name: Line(align=Qt.AlignmentFlag.AlignRight) for name in tips}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(1, 1)
        for index, (name, value) in enumerate(self.values.items()):
            for place, widget in enumerate((label(name, "muted"), value)):
                widget.setToolTip(tooltip(tips[name]))
                grid.addWidget(widget, index, place)
        self.set({})

    def set(self, values: Mapping[str, str]) -> None:
        for name, value in self.values.items():
            value.setText(values.get(name, "\N{EN DASH}"))


class Switch(QCheckBox):
    """A check box, drawn as its text and a sliding switch. `switched` hears only of the user's own changes."""

    def __init__(self, text: str, switched: Callable[[bool], object], tip: str = "") -> None:
        super().__init__(text)
        self.setToolTip(tooltip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.clicked.connect(switched)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        width = metrics.horizontalAdvance(self.text()) + SWITCH_SIZE.width() + 12
        return QSize(width, max(metrics.height(), SWITCH_SIZE.height()) + 4)

    def hitButton(self, pos: QPoint) -> bool:
        return self.rect().contains(pos)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        track = QRectF(0, 0, SWITCH_SIZE.width(), SWITCH_SIZE.height())
        track.moveTo(self.width() - track.width(), (self.height() - track.height()) // 2)
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            font = self.font()
            font.setUnderline(self.hasFocus())
            painter.setFont(font)
            painter.setPen(QColor(colours().link if self.hasFocus() else colours().text))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.text())
            draw_switch(painter, track, self.isChecked())


def draw_switch(painter: QPainter, track: QRectF, on: bool) -> None:
    side = track.height()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colours().accent if on else colours().faint))
    painter.drawRoundedRect(track, side / 2, side / 2)
    painter.setBrush(QColor("white"))
    knob = QRectF(track.right() - side if on else track.left(), track.top(), side, side)
    painter.drawEllipse(knob.adjusted(2.5, 2.5, -2.5, -2.5))
