"""What all of the window's pages share."""

from dataclasses import dataclass
from typing import Self

from PyQt6.QtWidgets import QWidget

from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.state.critic import Critic
from recognizer_app.gui.state.files import Files
from recognizer_app.gui.state.history import History
from recognizer_app.gui.state.intake import Intake
from recognizer_app.gui.state.previews import Previews
from recognizer_app.gui.state.queue import Trainer
from recognizer_app.gui.state.store import Contents, Store
from recognizer_app.gui.state.targets import Targets
from recognizer_app.gui.state.updates import Updates


@dataclass(frozen=True, slots=True)
class Context:
    targets: Targets
    trainer: Trainer
    disk: Disk
    banner: Banner
    files: Files
    history: History
    previews: Previews
    critic: Critic
    intake: Intake

    @classmethod
    def of(cls, store: Store, contents: Contents, banner: Banner, window: QWidget) -> Self:
        disk = Disk(window)
        disk.failed.connect(banner.error)
        targets = Targets(store, contents, disk, banner, window)
        history = History(targets, window)
        trainer = Trainer(targets, history, disk, banner, window)
        updates = Updates(targets, history, trainer, disk, banner)
        critic, intake = Critic(targets, trainer, window), Intake(targets, updates, trainer, disk, banner, window)
        return cls(
            targets, trainer, disk, banner, Files(window, targets), history, Previews(targets, disk), critic, intake
        )
