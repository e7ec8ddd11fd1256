"""Training pictures one after another."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from PyQt6.QtCore import QObject

from recognizer import Model, Progress, TrainingOptions
from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.entry import new_key, origin_of
from recognizer_app.gui.state.history import History
from recognizer_app.gui.state.targets import Target, Targets
from recognizer_app.services.addresses import WORKSHOP
from recognizer_app.services.messages import KEPT_TRAININGS, Compiling, Size, Trained, Training
from recognizer_app.services.workshop.cut import Cut

COMPILING = "Preparing for this computer. That happens once, and takes about half a minute."


@dataclass(eq=False)
class Job:
    picture: str | Bytes
    name: str
    options: TrainingOptions
    cut: Cut = field(default_factory=Cut)
    target: Target | None = None  # The one that it trains again.
    key: str = field(default_factory=new_key)  # That of its model and its picture in the store.
    progress: Progress | None = None  # None until it starts.
    problem: str = ""  # Why it failed.

    @property
    def origin(self) -> str:
        return origin_of(self.picture) if isinstance(self.picture, str) else ""


class Trainer(QObject):
    """The first of `jobs` is running. A finished one goes into the list of targets, and a failed one to `failures`."""

    queued = Signal(object)  # The first Job that the user has just asked for.
    jobs_changed = Signal()
    progressed = Signal(object)  # The running Job.
    finished = Signal(object, object)  # A Job, and the Target that takes its place.

    def __init__(self, targets: Targets, history: History, banner: Banner, parent: QObject) -> None:
        QObject.__init__(self, parent)
        self.workshop = Worker(WORKSHOP, self)
        self.jobs: list[Job] = []
        self.failures: list[Job] = []  # They stay, to be edited and tried again.
        self._targets, self._history, self._banner = targets, history, banner
        self._running: Job | None = None
        self._again: dict[Target, Job] = {}
        self._kept: deque[str] = deque(maxlen=KEPT_TRAININGS)  # The jobs whose counts the workshop still has.
        self._sizes: dict[str, list[Size]] = {}
        self._compiling = False
        self.workshop.happened.connect(self._hear)
        self.workshop.failed.connect(banner.error)
        self.workshop.crashed.connect(self._kept.clear)
        targets.list_changed.connect(self._drop_orphans)

    def train(self, picture: str | Bytes, name: str) -> None:
        self.train_all([(name, picture)])

    def train_all(self, pictures: Iterable[tuple[str, str | Bytes]]) -> list[Job]:
        """A file takes the place of an earlier job for it, which may have failed before the file was mended."""
        options = self._targets.settings.training
        jobs = [Job(picture, name[:240] or "Picture", options) for name, picture in pictures]
        origins = {job.origin for job in jobs} - {""}
        self.cancel(job for job in (*self.failures, *self.jobs) if job.origin in origins)
        self._queue(jobs)
        return jobs

    def train_again(self, cuts: Mapping[Target, Cut], paths: Mapping[Target, str] | None = None) -> None:
        """Give targets new models, from `paths` or their own pictures. Those with neither are left as they are."""
        self.cancel([self._again[target] for target in cuts if target in self._again])
        pictures = {t: paths[t] if paths else self._targets.store.picture_path(t.entry) for t in cuts}
        options = self._targets.settings.training
        self._queue([Job(str(path), t.entry.name, options, cuts[t], t) for t, path in pictures.items() if path])

    def retry(self, failed: Job, cut: Cut) -> None:
        self.cancel([failed])
        self._queue([Job(failed.picture, failed.name, self._targets.settings.training, cut, failed.target)])

    def job_of(self, row: Target | Job) -> Job | None:
        return row if isinstance(row, Job) else self._again.get(row)

    def cancel(self, jobs: Iterable[Job]) -> None:
        """Drop some jobs. The workshop stops a running one at its next step, and what it still sends is ignored."""
        if not (gone := set(jobs)):
            return
        if self._running in gone:
            self.workshop.call(lambda shop: shop.cancel())
        self._banner.resolve(*gone)
        self._set_jobs([j for j in self.jobs if j not in gone], [j for j in self.failures if j not in gone])

    def sizes_for(self, target: Target) -> list[Size] | None:
        """Return the sizes that a target can be given at once: None if it cannot, and none while they are measured."""
        if (job := target.entry.picture_key) not in self._kept:
            return None

        def measured(sizes: list[Size]) -> None:
            self._sizes = {key: self._sizes[key] for key in self._kept if key in self._sizes} | {job: sizes}
            self._targets.changed.emit({target})

        if job not in self._sizes:
            self._sizes[job] = []
            self.workshop.call(lambda shop: shop.sizes(job), then=measured)
        return self._sizes[job]

    def resize(self, target: Target, lambda_: float) -> None:
        """Give a target the model for another lambda, from the counts of its training."""
        job = target.entry.picture_key

        def done(model: Model) -> None:
            if target in self._targets.all and target.entry.picture_key == job:
                self._history.edit("Resize", [target], **self._targets.keep(target.entry, model, None, picture=job))

        self.workshop.call(lambda shop: shop.resize(job, lambda_), then=done)

    def _queue(self, jobs: list[Job]) -> None:
        if jobs:
            self._set_jobs(self.jobs + jobs, self.failures)
            self.queued.emit(jobs[0])

    def _set_jobs(self, jobs: list[Job], failures: list[Job]) -> None:
        self.jobs, self.failures = jobs, failures
        self._again = {job.target: job for job in (*failures, *jobs) if job.target is not None}
        previous, self._running = self._running, jobs[0] if jobs else None
        self.jobs_changed.emit()
        if (job := self._running) is not None and job is not previous:
            self._report(Progress("Starting", 0.0))
            self.workshop.call(
                lambda shop: shop.train(job.key, job.picture, job.cut, job.options, job.name),
                then=lambda trained: self._finish(job, trained),
                otherwise=lambda cause: self._finish(job, cause),
            )

    def _finish(self, job: Job, outcome: Trained | str) -> None:
        self._compiling = False
        if not isinstance(outcome, str):
            self._kept.append(job.key)
        if job is not self._running:
            return
        if isinstance(outcome, str):
            job.problem = f"{outcome[0].upper()}{outcome[1:].rstrip('.')}."
            self._banner.error(f"“{job.name}” cannot be trained. {job.problem}", job)
            self._set_jobs(self.jobs[1:], [*self.failures, job])
        else:
            self.finished.emit(job, self._adopt(job, outcome))
            self._set_jobs(self.jobs[1:], self.failures)

    def _adopt(self, job: Job, trained: Trained) -> Target:
        fields: dict[str, Any] = {"key": job.key, "picture": "", "cut": job.cut, "family": None, "duplicate": False}
        if (target := job.target) is None:
            return self._targets.add(trained.model, trained.picture_file, origin=job.origin, **fields)
        entry = target.entry
        if entry.width_m and (scale := job.cut.share_of_width / entry.cut.share_of_width) != 1:
            fields["width_m"] = min(max(entry.width_m * scale, 1e-4), 1e4)  # The print is the same; less of it counts.
        verb = "Train" if job.cut == entry.cut else "Edit the Picture of"
        self._history.edit(verb, [target], **self._targets.keep(entry, trained.model, trained.picture_file, **fields))
        return target

    def _drop_orphans(self) -> None:
        if self._again:
            self.cancel(self._again[target] for target in self._again.keys() - set(self._targets.all))

    def _hear(self, event: object) -> None:
        if isinstance(event, Compiling):
            self._compiling = True
            self._report(Progress(COMPILING, 0.0))
        elif isinstance(event, Training) and self._running is not None and event.job == self._running.key:
            self._compiling &= event.progress.preview is None
            self._report(event.progress)

    def _report(self, progress: Progress) -> None:
        if (job := self._running) is not None:
            job.progress = replace(progress, stage=COMPILING) if self._compiling else progress
            self.progressed.emit(job)
