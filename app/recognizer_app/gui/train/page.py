"""The Train page: a training as it runs, and otherwise the report on the chosen target."""

import itertools

from PyQt6.QtGui import QAction, QHideEvent, QShowEvent
from PyQt6.QtWidgets import QFrame, QGridLayout, QStackedWidget, QWidget

from recognizer import Progress, TrainingOptions
from recognizer_app.aliases import PRESETS
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.stage import invitation
from recognizer_app.gui.kit.widgets import Line, action, box, button, choice, column, label, progress_bar, row
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.targets import Target
from recognizer_app.gui.train.options import OptionsForm, preset_of
from recognizer_app.gui.train.report import Report

_SAMPLE_GRID = (2, 4)


class TrainPage(QWidget):
    finished = Signal()  # The user wants to try the target.

    def __init__(self, context: Context, add: QAction) -> None:
        super().__init__()
        self._targets, self._trainer = context.targets, context.trainer
        self.target: Target | None = None
        self.options = action(self, "Training &Options…", self._edit_options)
        self.again = action(self, "&Train Again", self._train_again, "F5")
        self.title, self.stage, self.bar = Line("title"), Line("strong"), progress_bar("Training")
        self.samples = [PictureView("Synthetic view") for _ in range(_SAMPLE_GRID[0] * _SAMPLE_GRID[1])]
        self._next_sample = itertools.cycle(self.samples)
        self.cancel = button("Cancel", self._trainer.cancel, "Stop training")
        self.report = Report(self.again.trigger)
        self.report.plot.picked.connect(self._resize_target)
        self._lay_out(add)
        self._trainer.jobs_changed.connect(self._refresh)
        self._trainer.progressed.connect(self._show_progress)
        self._targets.changed.connect(lambda target: self._refresh() if target is self.target else None)
        self._targets.settings_changed.connect(self._show_preset)
        self._show_preset()

    def set_target(self, target: Target | None) -> None:
        self.target = target
        self._refresh()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._trainer.study(None)

    def _lay_out(self, add: QAction) -> None:
        presets = {name: f"{name.capitalize()} preset" for name in PRESETS} | {"custom": "Custom options"}
        tip = "Small makes a model of under 100 KB. Paper trains as the ferns paper does: slower, and far larger."
        self.preset = choice("Preset", presets, self._choose_preset, tip)
        self._again = button("Train again", self.again.trigger, "Train this picture again, with these options")
        self._try = button("Try it live", self.finished.emit, style="primary")
        options = button("Options…", self.options.trigger, "All options of training")
        header = row(self.title, self.preset, options, self._again, self._try)
        header.setStretchFactor(self.title, 1)
        self._empty_title = label(style="title", centred=True)
        text = "Drop any picture here: a poster, a book's cover, a photograph. Training takes a few seconds."
        self._screens = QStackedWidget()
        self._empty = invitation(
            "picture", self._empty_title, text, button("Choose a picture…", add.trigger, style="primary")
        )
        self._running = self._progress_card()
        for screen in self._empty, self._running, self.report:
            self._screens.addWidget(screen)
        layout = column(header, self._screens, margin=12, gap=12)
        layout.setStretchFactor(self._screens, 1)
        self.setLayout(layout)

    def _progress_card(self) -> QFrame:
        grid = QGridLayout()
        for index, sample in enumerate(self.samples):
            grid.addWidget(box(column(sample, margin=8), "tile"), *divmod(index, _SAMPLE_GRID[1]))
        why = label("The picture is tilted, turned and blurred, to learn how its keypoints can look.", "muted")
        progress = column(self.stage, self.bar)
        top = row(progress, self.cancel, gap=20)
        top.setStretchFactor(progress, 1)
        layout = column(top, 8, label("SYNTHETIC VIEWS", "heading"), why, grid, margin=20)
        layout.setStretchFactor(grid, 1)
        return box(layout, "card")

    def _refresh(self) -> None:
        jobs, target = self._trainer.jobs, self.target
        ready = target is not None and target.loaded is not None
        trainable = target is not None and self._targets.store.picture_path(target.entry) is not None
        self.again.setEnabled(trainable and not jobs)
        self._again.setEnabled(self.again.isEnabled())
        self._try.setEnabled(ready and not jobs)
        if jobs:
            self.title.setText(f"Training {jobs[0].name}" + (f", then {len(jobs) - 1} more" if len(jobs) > 1 else ""))
        else:
            self.title.setText(target.entry.name if target else "")
        self._empty_title.setText("This target cannot be loaded" if target and target.problem else "Train a target")
        loading = target is not None and not ready and not target.problem
        if jobs or not loading:  # A flash of the empty page would be worse than a moment of the last.
            self._screens.setCurrentWidget(self._running if jobs else self.report if ready else self._empty)
        if self.isVisible() and not jobs:
            self.report.show_target(target, trainable=trainable)
            self._trainer.study(target)

    def _show_progress(self, progress: Progress) -> None:
        self.stage.setText(progress.stage)
        self.bar.setValue(round(1000 * progress.fraction))
        if progress.preview is not None:
            next(self._next_sample).show_picture(progress.preview)
        elif progress.fraction == 0:
            self._next_sample = itertools.cycle(self.samples)
            for sample in self.samples:
                sample.show_picture(None)

    def _show_preset(self) -> None:
        self.preset.setCurrentIndex(self.preset.findData(preset_of(self._targets.settings.training)))

    def _choose_preset(self, name: str) -> None:
        if name in PRESETS:
            self._targets.configure(training=TrainingOptions.preset(name))
        else:
            self._edit_options()
        self._show_preset()

    def _edit_options(self) -> None:
        OptionsForm(self, self._targets.settings.training, lambda new: self._targets.configure(training=new)).open()

    def _resize_target(self, lambda_: float) -> None:
        if self.target is not None:
            self._trainer.resize(self.target, lambda_)

    def _train_again(self) -> None:
        if self.target is not None and (picture := self._targets.store.picture_path(self.target.entry)):
            self._trainer.train(str(picture), self.target.entry.name, self.target)
