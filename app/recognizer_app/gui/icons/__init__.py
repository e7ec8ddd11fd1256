"""The app's icons. Their grey reads on both the light and the dark theme."""

from pathlib import Path

from PyQt6.QtGui import QIcon


def icon_path(name: str) -> str:
    return Path(__file__).with_name(f"{name}.svg").as_posix()


def icon(name: str) -> QIcon:
    return QIcon(icon_path(name))
