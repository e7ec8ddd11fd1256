"""Making a target from a frame, by dragging four corners."""

from collections.abc import Callable

from PyQt6.QtWidgets import QLineEdit, QWidget

from recognizer import Camera, Model
from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.corners import CornersForm
from recognizer_app.gui.kit.widgets import label

_MAX_SIDE = 1200  # Twice what a model keeps, and quick enough for the interface thread.


class CaptureForm(CornersForm):
    def __init__(
        self, parent: QWidget, frame: Bytes, camera: Camera, name: str, train: Callable[[Bytes, str], object]
    ) -> None:
        field = QLineEdit(name)
        field.setAccessibleName("Name")
        super().__init__(parent, "Capture a target", "Train", frame, camera, fields=[label("NAME", "heading"), field])
        self.name, self._train = field, train

    def submit(self) -> None:
        name = self.name.text().strip()
        Model.check_labels(name, None)
        self._train(self.straightened(_MAX_SIDE), name)
