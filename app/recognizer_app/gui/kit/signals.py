"""PyQt's signal, under a type that mypy accepts. PyQt's own stubs demand an argument that is optional."""

from collections.abc import Callable

from PyQt6.QtCore import pyqtSignal

Signal: Callable[..., pyqtSignal] = pyqtSignal
