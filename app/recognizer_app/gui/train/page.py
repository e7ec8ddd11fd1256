"""The Train page: the selected row's training as it runs or why it failed, and otherwise the report on its target."""

import itertools
from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction, QHideEvent, QShowEvent
from PyQt6.QtWidgets import QFrame, QGridLayout, QStackedWidget, QWidget

from recognizer import TrainingOptions
from recognizer_app.aliases import PRESETS, Bytes
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.stage import invitation
from recognizer_app.gui.kit.widgets import Line, action, box, button, choice, column, label, progress_bar, row, sized
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.previews import Opened
from recognizer_app.gui.state.queue import Job
from recognizer_app.gui.state.targets import Target
from recognizer_app.gui.train.editor import PictureEditor
from recognizer_app.gui.train.options import OptionsForm, preset_of
from recognizer_app.gui.train.report import Report
from recognizer_app.services.workshop.artwork import Picture
from recognizer_app.services.workshop.cut import Cut

_SAMPLE_GRID = (2, 4)


class TrainPage(QWidget):
    finished = Signal()  # The user wants to try the target.

    def __init__(self, context: Context, add: QAction, set_width: QAction, set_overlay: QAction) -> None:
        super().__init__()
        self._context, self._targets, self._trainer = context, context.targets, context.trainer
        self._row: Target | Job | None = None
        self._selected: list[Target] = []
        self._opened: tuple[Target, Opened] | None = None
        self._opening = False
        self._sampled: Job | None = None
        self.options = action(self, "Training &Options…", self._edit_options)
        self.again = action(self, "&Train Again", self._train_again, "F5")
        self.edit = action(self, "&Edit the Picture…", self._edit_picture, "F4")
        self.ferns = action(self, "See Its &Ferns…", self._show_ferns, "F6")
        self.title, self.stage, self.bar = Line("title"), Line("strong"), progress_bar("Training")
        self.samples = [PictureView("Synthetic view") for _ in range(_SAMPLE_GRID[0] * _SAMPLE_GRID[1])]
        self._next_sample = itertools.cycle(self.samples)
        self.cancel = button("Cancel", lambda: self._trainer.cancel(filter(None, [self.job])), "Do not train this one")
        presets = {name: f"{name.capitalize()} preset" for name in PRESETS} | {"custom": "Custom options"}
        tip = "Small makes a model of under 100 KB. Paper trains as the ferns paper does: slower, and far larger."
        self.preset = choice("Preset", presets, self._choose_preset, tip)
        options = label("Train from now on with", "muted"), self.preset, button("Options…", self.options.trigger)
        self.report = Report(context, set_width, set_overlay, *options)
        self.report.plot.picked.connect(self._resize_target)
        self._lay_out(add)
        self._trainer.progressed.connect(self._show_progress)
        self._targets.changed.connect(lambda targets: self._refresh() if self._row in targets else None)
        self._targets.settings_changed.connect(self._refresh)
        self._refresh()

    @property
    def target(self) -> Target | None:
        return self._row if isinstance(self._row, Target) else None

    @property
    def job(self) -> Job | None:
        return None if self._row is None else self._trainer.job_of(self._row)

    def show_row(self, current: Target | Job | None, selected: list[Target]) -> None:
        self._row, self._selected = current, selected
        self._trainer.hold(self.target)
        self._refresh()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._context.critic.study(None)

    def _lay_out(self, add: QAction) -> None:
        self._edit = button("Edit picture…", self.edit.trigger, "Crop it, paint its mask, or choose its background")
        self._again = button("Train again", self.again.trigger, "With the options under Details")
        self.try_it = button("Try it live", self.finished.emit, style="primary")
        header = row(self.title, self._edit, self._again, self.try_it)
        header.setStretchFactor(self.title, 1)
        text = "Drop any picture here, or a folder of them: posters, covers, photographs. Each takes a few seconds."
        choose = button("Choose pictures…", add.trigger, style="primary")
        self._empty = invitation("picture", label("Train a target", "title", centred=True), text, choose)
        self._trouble_title, self.trouble = label(style="title", centred=True), label(wrap=True, centred=True)
        words = row(None, sized(self.trouble, 440), None)
        self._troubled = box(column(None, self._trouble_title, words, None, margin=12), "card")
        self._running, self._screens = self._progress_card(), QStackedWidget()
        for screen in self._empty, self._running, self._troubled, self.report:
            self._screens.addWidget(screen)
        layout = column(header, self._screens, margin=12, gap=12)
        layout.setStretchFactor(self._screens, 1)
        self.setLayout(layout)

    def _progress_card(self) -> QFrame:
        grid = QGridLayout()
        for index, sample in enumerate(self.samples):
            grid.addWidget(box(column(sample, margin=8), "tile"), *divmod(index, _SAMPLE_GRID[1]))
        why = label("The picture is tilted, turned and blurred, to learn how it can look to a camera.", "muted")
        progress = column(self.stage, self.bar)
        top = row(progress, self.cancel, gap=20)
        top.setStretchFactor(progress, 1)
        layout = column(top, 8, why, grid, margin=20)
        layout.setStretchFactor(grid, 1)
        return box(layout, "card")

    def _refresh(self) -> None:
        job, target = self.job, self.target
        trainable = bool(job.problem if job else target and self._targets.store.picture_path(target.entry))
        for each in self.again, self._again, self.edit, self._edit:
            each.setEnabled(trainable)
        for each in self.try_it, self.ferns:
            each.setEnabled(target is not None and not target.problem and job is None)
        if not self.isVisible():
            return
        self.preset.setCurrentIndex(self.preset.findData(preset_of(self._targets.settings.training)))
        self.title.setText(target.entry.name if target else job.name if job else "")
        self._context.critic.study(None if job else target)
        if problem := job.problem if job else target and target.problem:
            self._trouble_title.setText("This picture cannot be trained" if job else "This target cannot be loaded")
            self.trouble.setText(problem)
            self._screens.setCurrentWidget(self._troubled)
        elif job is not None:
            self._show_progress(job)
            self._screens.setCurrentWidget(self._running)
        elif target is None:
            self._screens.setCurrentWidget(self._empty)
        else:
            self._show_report(target)

    def _show_report(self, target: Target) -> None:
        """Until its model is open, the last screen stays: a flash of an empty page would be worse."""

        def opened(model: Opened | None) -> None:
            self._opening, self._opened = False, (target, model) if model else None
            self._refresh()

        if self._opened and self._opened[0] is target and self._opened[1].key == target.entry.key:
            self.report.show_target(*self._opened)
            self._screens.setCurrentWidget(self.report)
        elif not self._opening:
            self._opening = True
            self._context.previews.open(target, opened)

    def _show_progress(self, job: Job) -> None:
        if job is not self.job:
            return
        if job is not self._sampled:
            self._sampled, self._next_sample = job, itertools.cycle(self.samples)
            for sample in self.samples:
                sample.show_picture(None)
        progress = job.progress
        self.stage.setText(progress.stage if progress else f"Waiting for {self._trainer.jobs.index(job):,} before it")
        self.bar.setValue(round(1000 * progress.fraction) if progress else 0)
        if progress and progress.preview is not None:
            next(self._next_sample).show_picture(progress.preview)

    def _choose_preset(self, name: str) -> None:
        if name in PRESETS:
            self._targets.configure(training=TrainingOptions.preset(name))
        else:
            self._edit_options()
        self._refresh()

    def _edit_options(self) -> None:
        OptionsForm(self, self._targets.settings.training, lambda new: self._targets.configure(training=new)).open()

    def _show_ferns(self) -> None:
        if (target := self.target) is not None:
            self._context.previews.open(
                target, lambda opened: self.report.show_ferns(target, opened) if opened else None
            )

    def _resize_target(self, lambda_: float) -> None:
        if self.target is not None:
            self._trainer.resize(self.target, lambda_)

    def _train_again(self) -> None:
        if (job := self.job) is not None:
            self._trainer.retry(job, job.cut)
        else:
            self._trainer.train_again({target: target.entry.cut for target in self._selected})

    def _edit_picture(self) -> None:
        if (job := self.job) is not None:
            self._open_editor(job.name, job.picture, job.cut, partial(self._trainer.retry, job))
        elif (target := self.target) and (path := self._targets.store.picture_path(target.entry)):
            entry = target.entry
            self._open_editor(entry.name, str(path), entry.cut, lambda cut: self._trainer.train_again({target: cut}))

    def _open_editor(self, name: str, picture: Picture, cut: Cut, train: Callable[[Cut], object]) -> None:
        def show(pixels: Bytes) -> None:
            if not any(editor.isVisible() for editor in self.findChildren(PictureEditor)):  # After a second click.
                PictureEditor(self, name, pixels, cut, train).open()

        self._trainer.workshop.call(lambda shop: shop.preview(picture, cut.page), then=show)
