"""What all of the window's pages share."""

from dataclasses import dataclass

from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.state.files import Files
from recognizer_app.gui.state.queue import Trainer
from recognizer_app.gui.state.targets import Targets


@dataclass(frozen=True, slots=True)
class Context:
    targets: Targets
    trainer: Trainer
    disk: Disk
    banner: Banner
    files: Files
