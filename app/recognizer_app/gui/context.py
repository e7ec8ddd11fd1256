"""What all of the window's pages share."""

from dataclasses import dataclass

from recognizer_app.gui.banner import Banner
from recognizer_app.gui.dialogs import Files
from recognizer_app.gui.targets import Targets
from recognizer_app.gui.trainer import Trainer
from recognizer_app.gui.worker import Disk


@dataclass(frozen=True, slots=True)
class Context:
    targets: Targets
    trainer: Trainer
    disk: Disk
    banner: Banner
    files: Files
