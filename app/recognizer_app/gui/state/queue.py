"""Training pictures, as many at once as there are cores."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from PyQt6.QtCore import QObject

from recognizer import Model, Progress, TrainingOptions
from recognizer_app.errors import sentence
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.state.entry import Entry, new_key, origin_of
from recognizer_app.gui.state.history import History
from recognizer_app.gui.state.targets import Target, Targets
from recognizer_app.gui.state.trainers import Trainers
from recognizer_app.services.content import BARE, Content
from recognizer_app.services.messages import Compiling, Size, Trained, Training
from recognizer_app.services.workshop.artwork import Picture
from recognizer_app.services.workshop.cut import UNCUT, Cut

TRAININGS_AT_ONCE = os.cpu_count() or 1
KEPT_TRAININGS = 4  # The newest, whose counts stay in memory so that another size can be picked.
COMPILING = "Preparing for this computer. That happens once, and takes about half a minute."


@dataclass(eq=False)
class Job:
    picture: Picture
    name: str
    options: TrainingOptions
    cut: Cut = UNCUT
    target: Target | None = None  # The one that it trains again.
    key: str = field(default_factory=new_key)  # That of its model and its picture in the store.
    progress: Progress | None = None  # None until it starts.
    outcome: Trained | str | None = None  # It waits for those before it, so that the list keeps their order.
    problem: str = ""  # Why it failed.
    content: Content = BARE  # What its target is given, if that is new.

    @property
    def origin(self) -> str:
        return origin_of(self.picture) if isinstance(self.picture, str) else ""

    @property
    def holds_work(self) -> bool:
        """Whether it is more than a file that can be dropped again."""
        cut = self.target.entry.cut if self.target else Cut(page=self.cut.page)
        return not self.origin or self.cut != cut or self.content != BARE


class Trainer(QObject):
    """The first of `jobs` are running. A finished one goes into the list of targets, and a failed one to `failures`."""

    queued = Signal(object)  # The first Job that the user has just asked for.
    jobs_changed = Signal()
    progressed = Signal(object)  # A running Job.
    finished = Signal(object, object)  # A Job, and the Target that takes its place.

    def __init__(self, targets: Targets, history: History, disk: Disk, banner: Banner, parent: QObject) -> None:
        QObject.__init__(self, parent)
        self.processes = Trainers(disk, self)
        self.workshop = self.processes.workshop
        self.jobs: list[Job] = []
        self.failures: list[Job] = []  # They stay, to be edited and tried again.
        self._targets, self._history, self._banner = targets, history, banner
        self._running: dict[str, Job] = {}  # By key.
        self._held: Target | None = None
        self._again: dict[Target, Job] = {}
        self._kept: list[str] = []  # The finished jobs that are not forgotten yet.
        self._sizes: dict[str, list[Size]] = {}
        self._compiling = False
        self.processes.happened.connect(self._hear)
        self.workshop.failed.connect(banner.error)
        targets.list_changed.connect(self._drop_orphans)

    def train(self, picture: Picture, name: str) -> None:
        self.train_all([(name, picture, 1)])

    def train_all(self, pictures: Iterable[tuple[str, Picture, int]]) -> list[Job]:
        """Train each (name, picture, page). It replaces an earlier job for its file, which may have been mended."""
        options = self._targets.settings.training
        jobs = [Job(picture, name[:240] or "Picture", options, Cut(page=page)) for name, picture, page in pictures]
        origins = {job.origin for job in jobs} - {""}
        self.cancel(job for job in (*self.failures, *self.jobs) if job.origin in origins)
        self._queue(jobs)
        return jobs

    def train_again(self, cuts: Mapping[Target, Cut], paths: Mapping[Target, Picture] | None = None) -> None:
        """Give targets new models, from `paths` or their own pictures. Those with neither are left as they are."""
        self.cancel([self._again[target] for target in cuts if target in self._again])
        pictures = paths or {t: str(path) for t in cuts if (path := self._targets.store.picture_path(t.entry))}
        options = self._targets.settings.training
        self._queue([Job(pictures[t], t.entry.name, options, cut, t) for t, cut in cuts.items() if t in pictures])

    def retry(self, job: Job, cut: Cut, picture: Picture | None = None) -> None:
        self.cancel([job])
        picture, options = job.picture if picture is None else picture, self._targets.settings.training
        self._queue([Job(picture, job.name, options, cut, job.target, content=job.content)])

    def hold(self, target: Target | None) -> None:
        """Keep this target's counts, however many others are trained."""
        self._held = target

    def at_stake(self) -> str:
        """Return a sentence on what cancelling everything would lose, or nothing."""
        if self.jobs:
            waiting = f", with {len(self.jobs) - 1:,} more in the queue" * (len(self.jobs) > 1)
            return f"“{self.jobs[0].name}” is still training{waiting}."
        edited = (job for job in self.failures if job.holds_work)
        return next((f"“{job.name}” could not be trained, so what you gave it is not saved." for job in edited), "")

    def job_of(self, row: Target | Job) -> Job | None:
        return row if isinstance(row, Job) else self._again.get(row)

    def cancel(self, jobs: Iterable[Job]) -> None:
        """Drop some jobs. The workshop stops a running one at its next step, and what it still sends is ignored."""
        if not (gone := set(jobs)):
            return
        for job in gone:
            self.processes.forget(job.key)
        self._banner.resolve(*gone)
        self._set_jobs([j for j in self.jobs if j not in gone], [j for j in self.failures if j not in gone])

    def sizes_for(self, target: Target) -> list[Size] | None:
        """Return the sizes that a target can be given at once: None if it cannot, and none while they are measured."""
        if (job := target.entry.picture_key) not in self._kept or (worker := self.processes.of(job)) is None:
            return None

        def measured(sizes: list[Size]) -> None:
            self._sizes = {key: self._sizes[key] for key in self._kept if key in self._sizes} | {job: sizes}
            self._targets.changed.emit({target})

        if job not in self._sizes:
            self._sizes[job] = []
            worker.call(lambda shop: shop.sizes(job), then=measured)
        return self._sizes[job]

    def resize(self, target: Target, lambda_: float) -> None:
        """Give a target the model for another lambda, from the counts of its training."""
        job = target.entry.picture_key

        def done(model: Model) -> None:
            if target in self._targets.all and target.entry.picture_key == job:
                self._history.edit("Resize", [target], **self._targets.keep(target.entry, model, None, picture=job))

        (self.processes.of(job) or self.workshop).call(lambda shop: shop.resize(job, lambda_), done, self._banner.error)

    def _queue(self, jobs: list[Job]) -> None:
        if jobs:
            self._set_jobs(self.jobs + jobs, self.failures)
            self.queued.emit(jobs[0])

    def _set_jobs(self, jobs: list[Job], failures: list[Job]) -> None:
        self.jobs, self.failures = jobs, failures
        self._again = {job.target: job for job in (*failures, *jobs) if job.target is not None}
        unfinished = [job for job in jobs[: 2 * TRAININGS_AT_ONCE] if job.outcome is None]  # Each that waits is large.
        self._running = {job.key: job for job in unfinished[:TRAININGS_AT_ONCE]}
        self.jobs_changed.emit()
        for job in list(self._running.values()):
            if job.progress is None:
                self._start(job)
        if not jobs:
            self.processes.end_spare()

    def _start(self, job: Job) -> None:
        self._report(job, Progress("Starting", 0.0))
        self.processes.assign(job.key, self._running).call(
            lambda shop: shop.train(job.key, job.picture, job.cut, job.options, job.name),
            then=lambda trained: self._finish(job, trained),
            otherwise=lambda cause: self._finish(job, cause),
        )

    def _finish(self, job: Job, outcome: Trained | str) -> None:
        self._compiling = False
        if job.key in self._running:
            job.outcome = outcome
            while self.jobs and self.jobs[0].outcome is not None:
                self._retire(self.jobs[0], self.jobs[0].outcome)
            self._set_jobs(self.jobs, self.failures)

    def _retire(self, job: Job, outcome: Trained | str) -> None:
        if isinstance(outcome, str):
            self.processes.forget(job.key)
            job.problem = sentence(outcome)
            self._banner.error(f"“{job.name}” cannot be trained. {job.problem}", job)
            self._set_jobs(self.jobs[1:], [*self.failures, job])
            return
        self._kept.append(job.key)
        self.finished.emit(job, target := self._adopt(job, outcome))
        if outcome.doubt:
            self._banner.error(f"“{target.entry.name}” is trained, but may not work. {sentence(outcome.doubt)}", target)
        held = self._held and self._held.entry.picture_key
        for old in [key for key in self._kept if key != held][:-KEPT_TRAININGS]:
            self._kept.remove(old)
            self.processes.forget(old)
        self._set_jobs(self.jobs[1:], self.failures)

    def _adopt(self, job: Job, trained: Trained) -> Target:
        model = trained.model
        fields: dict[str, Any] = {"key": job.key, "picture": "", "cut": job.cut, "family": None, "duplicate": False}
        if (target := job.target) is None:
            return self._targets.add(model, trained.picture_file, origin=job.origin, content=job.content, **fields)
        entry = target.entry
        fields |= {"width_m": _width_after(entry, job.cut, model), "solid": model.shape is not None}
        fields["content"] = entry.content.on(model.shape)
        edited = "Edit the Picture of" if job.cut.form == entry.cut.form else "Change the Shape of"
        verb = "Train" if job.cut == entry.cut else edited
        self._history.edit(verb, [target], **self._targets.keep(entry, model, trained.picture_file, **fields))
        return target

    def _drop_orphans(self) -> None:
        if self._again:
            self.cancel(self._again[target] for target in self._again.keys() - set(self._targets.all))

    def _hear(self, event: object) -> None:
        if isinstance(event, Compiling):
            self._compiling = True
            for job in self._running.values():
                self._report(job, Progress(COMPILING, 0.0))
        elif isinstance(event, Training) and event.job in self._running:
            self._compiling &= event.progress.preview is None
            self._report(self._running[event.job], event.progress)

    def _report(self, job: Job, progress: Progress) -> None:
        job.progress = replace(progress, stage=COMPILING) if self._compiling else progress
        self.progressed.emit(job)


def _width_after(entry: Entry, cut: Cut, model: Model) -> float | None:
    """Unless its sizes are given anew, the print is the same, and a crop only changes how much of it counts."""
    if model.shape or cut.form != entry.cut.form:
        return model.width_m
    if not entry.width_m or cut.corners != entry.cut.corners:
        return entry.width_m
    return min(max(entry.width_m * (cut.share_of_width / entry.cut.share_of_width), 1e-4), 1e4)
