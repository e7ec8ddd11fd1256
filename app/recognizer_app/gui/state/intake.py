"""From files and folders to targets."""

import filecmp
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
from recognizer.io import files_in
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.widgets import Slot
from recognizer_app.gui.state.entry import Entry, bundled_entries, mark_of
from recognizer_app.gui.state.history import History
from recognizer_app.gui.state.queue import Job, Trainer
from recognizer_app.gui.state.targets import Target, Targets

Found = TypeVar("Found")
Built = dict[tuple[str, str], Entry]  # What `Store.as_built` returns.

MAX_TARGETS = 10_000  # As many as a collection holds.
_OF_THE_MODEL = "key", "score", "verdict", "family", "duplicate"  # The fields of an entry that a new model outdates.


class Intake(QObject):
    """What is in the list already is switched on, and not added twice. A rebuilt collection replaces its old self."""

    play_instead = Signal(str)  # A folder's pictures were meant as the frames of a video.

    def __init__(
        self, targets: Targets, history: History, trainer: Trainer, disk: Disk, banner: Banner, parent: QObject
    ) -> None:
        QObject.__init__(self, parent)
        self._history = history
        self._targets, self._trainer, self._disk, self._banner = targets, trainer, disk, banner
        self._models: deque[str] = deque()  # One is read at a time, so that a thousand are never in memory at once.
        self._first = True  # Of those that were given together. Only that one is selected.

    def add_paths(self, paths: Sequence[str]) -> None:
        """Train pictures and folders of them, and add .ferns files, .targets files and bundled models by name."""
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
        self._train(pictures)

    def restore_bundled(self, only: str | None = None) -> None:
        """Put back the bundled targets that were removed or trained anew."""
        self._add_entries([entry for entry in bundled_entries() if only in (None, entry.key)], switch_on=bool(only))

    def _add_folder(self, folder: str) -> None:
        entries, queued = {t.entry.name: t.entry for t in self._targets.all}, {j.name: j for j in self._trainer.jobs}

        def is_listed(name: str, path: Path) -> bool:
            if name in queued:
                return isinstance(picture := queued[name].picture, str) and picture == str(path)
            with suppress(OSError):
                kept = self._targets.store.picture_path(entries[name]) if name in entries else None
                return kept is not None and filecmp.cmp(kept, path, shallow=False)
            return False

        def look() -> tuple[list[str], list[tuple[str, str]]]:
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
            new = [
                (name, str(path)) for name, path in pictures.items() if not (name in trained or is_listed(name, path))
            ]
            return [str(model) for model in models], new

        def add(found: tuple[list[str], list[tuple[str, str]]]) -> None:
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
            return entries, store.as_built(old for old in listed if _is_outdated(old, entries))

        def add(found: tuple[list[Entry], Built]) -> None:
            entries, built = found
            if outdated := [target for target in self._targets.all if _is_outdated(target.entry, entries)]:
                self._replace(outdated, entries, built, Path(path).name)
            elif count := self._add_entries(entries, switch_on=True):
                self._banner.news(f"Added {count:,} target{'s' * (count > 1)} from {Path(path).name}.")

        self._read(path, read, add)

    def _replace(self, outdated: list[Target], entries: list[Entry], built: Built, file_name: str) -> None:
        """Give targets the models of a rebuilt collection. Each keeps its place, and what the user has given it."""
        listed = {(target.entry.key, target.entry.member) for target in self._targets.all}
        new = {entry.member: entry for entry in entries if (entry.key, entry.member) not in listed}
        changes = {}
        for target in outdated:
            if (entry := new.pop((old := target.entry).member, None)) is not None:
                overridden = built.get((old.key, old.member), old).width_m != old.width_m
                width_m = old.width_m if overridden else entry.width_m
                changes[target] = {name: getattr(entry, name) for name in _OF_THE_MODEL} | {"width_m": width_m}
        added, removed = [Target(entry) for entry in new.values()], [t for t in outdated if t not in changes]
        if self._has_room(len(added) - len(removed)):
            self._history.rebuild(changes, added, removed)
            self._targets.chosen.emit([*changes, *added])
            counts = {"updated": len(changes), "added": len(added), "removed": len(removed)}
            summary = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
            self._banner.propose(f"{file_name} has changed: {summary}.", "Undo", self._history.undo)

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
                target = self._targets.add(model)
            if self._first:
                self._first = False
                self._targets.chosen.emit([target])

        def go_on() -> None:
            self._models.popleft()
            if self._models:
                self._add_next_model()

        self._read(path, read, add, go_on)

    def _train(self, pictures: list[tuple[str, str]]) -> list[Job]:
        return self._trainer.train_all(pictures) if pictures and self._has_room(len(pictures)) else []

    def _has_room(self, count: int) -> bool:
        if len(self._targets.all) + len(self._trainer.jobs) + len(self._models) + count > MAX_TARGETS:
            self._banner.error(f"The list holds at most {MAX_TARGETS:,} targets.", self)
            return False
        self._banner.resolve(self)
        return True

    def _read(
        self, path: str, read: Callable[[], Found], add: Callable[[Found], None], last: Slot = lambda: None
    ) -> None:
        """An error about a path stays until that path is added."""

        def done(found: Found) -> None:
            self._banner.resolve(path)
            add(found)
            last()

        def failed(cause: str) -> None:
            self._banner.error(cause, path)
            last()

        self._disk.run(read, done, failed)


def _is_outdated(old: Entry, collection: list[Entry]) -> bool:
    """Whether it came from the same path as a collection's targets, when that held another file."""
    return any(old.origin == new.origin and old.key != new.key for new in collection[:1])


def _lacks_mark(target: Target) -> bool:
    """Whether it is bundled, or from a list of version 1."""
    return not (target.entry.mark or target.entry.member or target.problem)
