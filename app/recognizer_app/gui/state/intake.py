"""From files and folders to targets."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from PyQt6.QtCore import QObject

import recognizer
from recognizer import InputError, Model, RecognizerError
from recognizer.io import files_in, page_names
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.widgets import Slot
from recognizer_app.gui.state.entry import Entry, bundled_entries, mark_of, origin_of
from recognizer_app.gui.state.folder import is_copy
from recognizer_app.gui.state.queue import Job, Trainer
from recognizer_app.gui.state.store import Built
from recognizer_app.gui.state.targets import Target, Targets
from recognizer_app.gui.state.updates import Updates, is_outdated

Found = TypeVar("Found")
Sheet = tuple[str, str, int]  # A name, a picture's file and its page.

MAX_TARGETS = 10_000  # As many as a collection holds.


class Intake(QObject):
    """What is in the list already is switched on, and not added twice. What has changed goes to `Updates`."""

    play_instead = Signal(str)  # A folder's pictures were meant as the frames of a video.
    project_given = Signal(str, object)  # A project's file, and the other paths that came with it.

    def __init__(
        self, targets: Targets, updates: Updates, trainer: Trainer, disk: Disk, banner: Banner, parent: QObject
    ) -> None:
        QObject.__init__(self, parent)
        self._updates = updates
        self._targets, self._trainer, self._disk, self._banner = targets, trainer, disk, banner
        self._models: deque[str] = deque()  # One is read at a time, so that a thousand are never in memory at once.
        self._round = 0
        self._first = True  # Of those that were given together. Only that one is selected.

    def add_paths(self, paths: Sequence[str]) -> None:
        """Train pictures and folders of them, and add .ferns files, .targets files and bundled models by name."""
        if project := next((path for path in paths if is_project(path)), None):
            self.project_given.emit(project, [path for path in paths if not is_project(path)])
            return
        pictures, models = [], []
        for path in paths:
            suffix = Path(path).suffix.lower()
            if path in recognizer.bundled_models() and not os.path.isfile(path):  # noqa: PTH113 - never raises.
                self.restore_bundled(path)
            elif os.path.isdir(path):  # noqa: PTH112 - likewise.
                self._add_folder(path)
            elif suffix == ".targets":
                self._add_collection(path)
            elif suffix in (".ferns", ".forest") or not (suffix or os.path.lexists(path)):
                models.append(path)
            else:
                pictures.append((Path(path).stem, path))
        self._add_models(models)
        if pdfs := [path for _, path in pictures if _is_pdf(path)]:
            self._read(pdfs[0], lambda: _sheets(pictures), self._train)
        else:
            self._train(_sheets(pictures))

    def stop(self) -> None:
        """Add no more of what is being read. It was meant for another project."""
        self._round += 1
        self._models.clear()

    def restore_bundled(self, only: str | None = None) -> None:
        """Put back the bundled targets that were removed or trained anew."""
        self._add_entries([entry for entry in bundled_entries() if only in (None, entry.key)], switch_on=bool(only))

    def _add_folder(self, folder: str) -> None:
        entries, queued = {t.entry.name: t.entry for t in self._targets.all}, {j.name: j for j in self._trainer.jobs}

        def is_listed(name: str, path: Path) -> bool:
            if name in queued:
                return isinstance(picture := queued[name].picture, str) and picture == str(path)
            return name in entries and is_copy(self._targets.store.picture_path(entries[name]), path)

        def look() -> tuple[list[str], list[Sheet]]:
            models: list[Path] = []
            with suppress(RecognizerError):
                models = files_in(folder, (".ferns",))
            try:
                pictures = recognizer.named_pictures([folder])
            except InputError:
                if not models:
                    raise
                pictures = {}
            trained = {model.stem for model in models}
            sheets = _sheets([(name, str(path)) for name, path in pictures.items() if name not in trained])
            new = [(name, path, page) for name, path, page in sheets if not is_listed(name, Path(path))]
            return [str(model) for model in models], new

        def add(found: tuple[list[str], list[Sheet]]) -> None:
            self._add_models(found[0])
            if jobs := self._train(found[1]):
                text = f"Training {len(jobs):,} picture{'s' * (len(jobs) > 1)} from “{Path(folder).name}”."
                self._banner.propose(text, "Play them as a video instead", lambda: play(jobs))
            elif not any(found):
                self._banner.news(f"All pictures of “{Path(folder).name}” are in the list already.")

        def play(jobs: list[Job]) -> None:
            self._trainer.cancel(jobs)
            keys = {job.key for job in jobs}
            self._targets.remove([target for target in self._targets.all if target.entry.key in keys])
            self.play_instead.emit(folder)

        self._read(folder, look, add)

    def _add_collection(self, path: str) -> None:
        store, listed = self._targets.store, [target.entry for target in self._targets.all]

        def read() -> tuple[list[Entry], Built]:
            entries = store.copy_collection(path)
            return entries, store.as_built(old for old in listed if is_outdated(old, entries))

        def add(found: tuple[list[Entry], Built]) -> None:
            entries, built = found
            if outdated := [target for target in self._targets.all if is_outdated(target.entry, entries)]:
                if self._has_room(len(entries) - len(outdated)):
                    self._updates.collection(outdated, entries, built)
            elif count := self._add_entries(entries, switch_on=True):
                self._banner.news(f"Added {count:,} target{'s' * (count > 1)} from {Path(path).name}.")

        self._read(path, read, add)

    def _add_entries(self, entries: list[Entry], *, switch_on: bool) -> int:
        """Return how many were new."""
        listed = {(target.entry.key, target.entry.member): target for target in self._targets.all}
        present = [listed[where] for entry in entries if (where := (entry.key, entry.member)) in listed]
        new = [entry for entry in entries if (entry.key, entry.member) not in listed]
        if not self._has_room(len(new)):
            return 0
        if switch_on:
            self._targets.edit_all({target: {"enabled": True} for target in present if not target.entry.enabled})
        if self._targets.all and any(entry.bundled for entry in new):
            new = [replace(entry, family=None) for entry in new]
        self._targets.chosen.emit(self._targets.add_entries(new) + (present if switch_on else []))
        return len(new)

    def _add_models(self, paths: list[str]) -> None:
        if paths and self._has_room(len(paths)):
            idle, self._first = not self._models, True
            self._models += paths
            if idle:
                self._add_next_model()

    def _add_next_model(self) -> None:
        path = self._models[0]
        unmarked = {t: self._targets.store.model_path(t.entry) for t in self._targets.all if _lacks_mark(t)}

        def read() -> tuple[Model, dict[Target, str]]:
            model, marks = recognizer.load(path), {}
            for target, file in unmarked.items():
                with suppress(InputError):
                    marks[target] = mark_of(recognizer.load(file))
            return model, marks

        def add(found: tuple[Model, dict[Target, str]]) -> None:
            model, marks = found
            self._targets.edit_all({t: {"mark": mark} for t, mark in marks.items() if _lacks_mark(t)})
            mark = mark_of(model)
            if target := next((target for target in self._targets.all if target.entry.mark == mark), None):
                self._targets.edit(target, enabled=True)
            else:
                target = self._updates.model(path, model) or self._targets.add(model, origin=origin_of(path))
            if self._first:
                self._first = False
                self._targets.chosen.emit([target])

        def go_on() -> None:
            self._models.popleft()
            if self._models:
                self._add_next_model()

        self._read(path, read, add, go_on)

    def _train(self, sheets: list[Sheet]) -> list[Job]:
        """Return the jobs for those that are new to the list."""
        known = {(target.entry.origin, target.entry.cut.page): target for target in self._targets.all}
        holders = [known.get((origin_of(path), page)) for _, path, page in sheets]
        if again := {target: path for target, (_, path, _) in zip(holders, sheets, strict=True) if target}:
            self._updates.pictures(again)
        new = [sheet for target, sheet in zip(holders, sheets, strict=True) if target is None]
        return self._trainer.train_all(new) if new and self._has_room(len(new)) else []

    def _has_room(self, count: int) -> bool:
        if len(self._targets.all) + len(self._trainer.jobs) + len(self._models) + count > MAX_TARGETS:
            self._banner.error(f"The list holds at most {MAX_TARGETS:,} targets.", self)
            return False
        self._banner.resolve(self)
        return True

    def _read(
        self, path: str, read: Callable[[], Found], add: Callable[[Found], object], last: Slot = lambda: None
    ) -> None:
        """An error about a path stays until that path is added."""

        begun = self._round

        def done(found: Found) -> None:
            if self._round == begun:
                self._banner.resolve(path)
                add(found)
                last()

        def failed(cause: str) -> None:
            if self._round == begun:
                self._banner.error(cause, path)
                last()

        self._disk.run(read, done, failed)


def is_project(path: str) -> bool:
    return Path(path).suffix.lower() == ".toml"


def _is_pdf(path: str) -> bool:
    return Path(path).suffix.lower() == ".pdf"


def _sheets(pictures: list[tuple[str, str]]) -> list[Sheet]:
    """Return each page of each (name, path). Only a PDF is read."""
    pages = ((path, (_is_pdf(path) and page_names(Path(path), name)) or [name]) for name, path in pictures)
    return [(name, path, page) for path, names in pages for page, name in enumerate(names, 1)]


def _lacks_mark(target: Target) -> bool:
    """Whether it is bundled, or from a list of version 1."""
    return not (target.entry.mark or target.entry.member or target.problem)
