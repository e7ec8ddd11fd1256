"""Training pictures one after another, and rating the targets."""

import itertools
from collections import deque
from dataclasses import dataclass

from PyQt6.QtCore import QObject

from recognizer import Model, Progress, Rating, TrainingOptions
from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.targets import Loaded, Target, Targets
from recognizer_app.services.addresses import WORKSHOP
from recognizer_app.services.messages import KEPT_TRAININGS, Compiling, Trained, Training

COMPILING = "Preparing for this computer. That happens once, and takes about half a minute."


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    number: int
    picture: str | Bytes
    name: str
    options: TrainingOptions
    target: Target | None  # The one to replace.


class Trainer(QObject):
    """The first of `jobs` is running. A finished one goes straight into the list of targets."""

    queued = Signal()
    jobs_changed = Signal()
    progressed = Signal(object)  # A Progress of the running job.
    failed = Signal(str)

    def __init__(self, targets: Targets, parent: QObject) -> None:
        QObject.__init__(self, parent)
        self.workshop = Worker(WORKSHOP, self)
        self.jobs: deque[Job] = deque()
        self._targets = targets
        self._numbers = itertools.count()
        self._resizable: deque[tuple[Target, int]] = deque()
        self._studied: Target | None = None
        self._rated: set[Loaded] = set()  # Also those whose rating failed, which are not tried again.
        self._rating = False
        self._compiling = False
        self.workshop.happened.connect(self._hear)
        self.workshop.failed.connect(self.failed)
        self.workshop.crashed.connect(lambda: self._keep_resizable(0))
        targets.changed.connect(self._rate_next)
        targets.tracked_changed.connect(self._rate_again)

    def train(self, picture: str | Bytes, name: str, target: Target | None = None) -> None:
        self.jobs.append(Job(next(self._numbers), picture, name[:240], self._targets.settings.training, target))
        self.jobs_changed.emit()
        self.queued.emit()
        if len(self.jobs) == 1:
            self._start()

    def cancel(self) -> None:
        """Drop all jobs. The workshop stops at its next step, and whatever it still sends is ignored."""
        if self.jobs:
            self.jobs.clear()
            self.workshop.call(lambda shop: shop.cancel())
            self.jobs_changed.emit()

    def resize(self, target: Target, lambda_: float) -> None:
        """Give a target the model for another lambda, from the counts of its training."""
        if (job := target.job) is None:
            self.failed.emit("Train this target again to choose another size.")
            return

        def done(model: Model) -> None:
            if target in self._targets.all and target.job == job:
                self._targets.set_model(target, model)

        self.workshop.call(lambda shop: shop.resize(job, lambda_), then=done)

    def study(self, target: Target | None) -> None:
        """Have a target's full rating made next, with its advice. Of the others, only a missing score is."""
        self._studied = target
        self._rate_next()

    def _start(self) -> None:
        job = self.jobs[0]
        self.progressed.emit(Progress(COMPILING if self._compiling else "Starting", 0.0))
        self.workshop.call(
            lambda shop: shop.train(job.number, job.picture, job.options, job.name),
            then=lambda trained: self._finish(job, trained),
            otherwise=lambda cause: self._finish(job, cause),
        )

    def _finish(self, job: Job, outcome: Trained | str) -> None:
        self._compiling = False
        if not self.jobs or self.jobs[0] is not job:
            return
        if isinstance(outcome, str):
            self.failed.emit(outcome if isinstance(job.picture, str) else outcome.replace("target:", f"{job.name}:", 1))
        else:
            self._adopt(job, outcome)
        self.jobs.popleft()
        self.jobs_changed.emit()
        if self.jobs:
            self._start()

    def _adopt(self, job: Job, trained: Trained) -> None:
        if job.target is not None and job.target in self._targets.all:
            target = job.target
            self._targets.set_model(target, trained.model, trained.picture_file)
            self._targets.chosen.emit(target)
        else:
            target = self._targets.add(trained.model, trained.picture_file)
        target.job, target.curve = job.number, trained.curve
        self._resizable.append((target, job.number))
        self._keep_resizable(KEPT_TRAININGS)

    def _keep_resizable(self, count: int) -> None:
        while len(self._resizable) > count:
            target, job = self._resizable.popleft()
            if target.job == job:
                target.job, target.curve = None, []
                self._targets.touch(target)

    def _hear(self, event: object) -> None:
        if isinstance(event, Compiling):
            self._compiling = True
            self.progressed.emit(Progress(COMPILING, 0.0))
        elif isinstance(event, Training) and self.jobs and event.job == self.jobs[0].number:
            self._compiling &= event.progress.preview is None
            self.progressed.emit(Progress(COMPILING, event.progress.fraction) if self._compiling else event.progress)

    def _rate_again(self) -> None:
        """A look-alike may have come, gone or changed its name."""
        self._rated.clear()
        self._rate_next()

    def _rate_next(self) -> None:
        everyone = self._targets.all
        self._rated &= {target.loaded for target in everyone}
        wanting = [t for t in everyone if t is self._studied] + [t for t in everyone if t.entry.score is None]
        target = next((t for t in wanting if t.loaded is not None and t.loaded not in self._rated), None)
        if self._rating or target is None or (loaded := target.loaded) is None:
            return

        def done(outcome: Rating | str) -> None:
            self._rating = self._compiling = False
            self._rated.add(loaded)
            if isinstance(outcome, str):
                self.failed.emit(outcome)
            elif target.loaded is loaded:
                target.rating = outcome
                self._targets.edit(target, score=outcome.score, verdict=outcome.verdict)
            self._rate_next()

        self._rating = True
        others = [other.model for other in everyone if other is not target and other.loaded and other.entry.enabled]
        self.workshop.call(lambda shop: shop.rate(target.model, others), then=done, otherwise=done)
