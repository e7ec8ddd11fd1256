"""The app's icons. Their grey reads on both the light and the dark theme."""

from pathlib import Path

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QColor, QIcon, QPainter

TOOL_SIZE = QSize(20, 20)


def icon_path(name: str) -> str:
    return Path(__file__).with_name(f"{name}.svg").as_posix()


def icon(name: str) -> QIcon:
    """Return an icon that fades when it is disabled. Qt would only grey it, and it is grey already."""
    made = QIcon(icon_path(name))
    faded = made.pixmap(TOOL_SIZE)  # Qt uses it at that very size only.
    with QPainter(faded) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        painter.fillRect(faded.rect(), QColor(0, 0, 0, 90))
    made.addPixmap(faded, QIcon.Mode.Disabled)
    return made
