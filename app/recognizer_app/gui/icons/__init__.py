"""The app's icons. Their grey reads on both the light and the dark theme."""

from pathlib import Path

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QColor, QIcon, QPainter


def icon_path(name: str) -> str:
    return Path(__file__).with_name(f"{name}.svg").as_posix()


def icon(name: str) -> QIcon:
    """Return an icon that fades when it is disabled. Qt would only grey it, and it is grey already."""
    made = QIcon(icon_path(name))
    faded = made.pixmap(QSize(60, 60), 1.0)
    with QPainter(faded) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        painter.fillRect(faded.rect(), QColor(0, 0, 0, 90))
    made.addPixmap(faded, QIcon.Mode.Disabled)
    return made
