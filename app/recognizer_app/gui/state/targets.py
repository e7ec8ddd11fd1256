"""The open project and the user's settings, kept in step with the store."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PyQt6.QtCore import QObject, QTimer
from PyQt6.QtGui import QImage

from recognizer import Model, Project, Rating
from recognizer_app.gui.kit.banner import Banner
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.state.entry import Entry, entry_of, mark_of, new_key, unused
from recognizer_app.gui.state.store import Contents, Document, Store
from recognizer_app.services.shelf import Listed
from recognizer_app.services.workshop.artwork import Stored

Changes = Mapping["Target", Mapping[str, Any]]  # New values for some fields of each one's entry.

_TRACKED_FIELDS = {"key", "source", "name", "width_m", "enabled", "content"}  # A project's file holds them too.
_LISTED_FIELDS = {"name", "family"}


@dataclass(eq=False)
class Target:
    entry: Entry
    stored: Entry | None = None  # The last of its entries whose files are in the store.
    in_view: bool = False
    # What has been learned of its model since the start:
    thumbnail: QImage | None = None
    file_bytes: int = 0  # 0 if it has no file of its own.
    problem: str = ""  # Why it cannot be loaded.
    rating: Rating | None = None


class Targets(QObject):
    """The list, which holds no models: a thousand would take a gigabyte. Each change is stored soon after.

    What the user does to a target goes through `History`, so that it can be undone.
    """

    list_changed = Signal()  # Its members, their names or their families.
    changed = Signal(object)  # A set of Targets.
    repainted = Signal()
    chosen = Signal(object)  # A list of Targets that the user has just added or asked for.
    tracked_changed = Signal()  # `tracked` would give something else, if only another layer, or `project` has changed.
    project_changed = Signal()
    document_changed = Signal()
    settings_changed = Signal()

    def __init__(self, store: Store, contents: Contents, disk: Disk, banner: Banner, parent: QObject) -> None:
        QObject.__init__(self, parent)
        self.store, self.settings, self._disk, self._banner = store, contents.settings, disk, banner
        self.project, self.document = contents.project, contents.document  # The project has no targets of its own.
        self.revision = 0  # Counts the changes that its file would hold.
        self.all = [Target(entry, entry) for entry in contents.entries]
        self._files = _files_of(contents.entries)  # All that the list has held in this run.
        self._in_memory: dict[str, Model] = {}  # By key, until it is in the store.
        self._unsaved: set[str] = set()  # Those of them that could not be stored, and are nowhere else.
        self._last_failure = ""
        self._write_soon, self._announce_soon = QTimer(self), QTimer(self)
        for timer, delay_ms in (self._write_soon, 200), (self._announce_soon, 30):
            timer.setSingleShot(True)
            timer.setInterval(delay_ms)
        self._write_soon.timeout.connect(self.write)
        self._announce_soon.timeout.connect(self.tracked_changed)

    def tracked(self) -> list[Listed]:
        """Return the targets that are switched on, for a service's Shelf to open."""
        return [self.listed(target) for target in self.all if target.entry.enabled and not target.problem]

    def listed(self, target: Target) -> Listed:
        entry = target.entry
        key, path = f"{entry.key} {entry.member}", str(self.store.model_path(entry))
        return Listed(key, entry.name, entry.width_m, path, entry.member, self._in_memory.get(entry.key), entry.content)

    def unused_name(self, name: str) -> str:
        return unused(name, {target.entry.name for target in self.all})

    def is_unsaved(self, target: Target) -> bool:
        return target.entry.key in self._unsaved

    def configure(self, **changes: Any) -> None:
        """Change some settings."""
        if (settings := replace(self.settings, **changes)) != self.settings:
            self.settings = settings
            self._store_soon()
            self.settings_changed.emit()

    def set_project(self, project: Project) -> None:
        self.project = project
        self._touch()
        self.project_changed.emit()

    def set_document(self, document: Document) -> None:
        self.document = document
        self._store_soon()
        self.document_changed.emit()

    def begin(self, document: Document, project: Project, entries: Iterable[Entry]) -> None:
        """Put another project in this one's place."""
        self.remove(self.all)
        self.add_entries(entries)
        self.set_project(project)
        self.set_document(document)

    def edit(self, target: Target, **changes: Any) -> None:
        self.edit_all({target: changes})

    def edit_all(self, changes: Changes) -> None:
        """Change entries. A name that another target has taken meanwhile gets a number."""
        touched = {name for fields in changes.values() for name in fields}
        for target, fields in changes.items():
            before, target.entry = target.entry, replace(target.entry, **fields)
            if target.entry.name != before.name:
                taken = {other.entry.name for other in self.all if other is not target}
                target.entry = replace(target.entry, name=unused(target.entry.name, taken))
            if target.entry.key != before.key:
                target.problem, target.rating, target.thumbnail = "", None, None
                self._banner.resolve(target)
            self._note_stored(target)
        self._store_soon()
        if touched & _TRACKED_FIELDS:
            self._touch()
        if touched & _LISTED_FIELDS:
            self.list_changed.emit()
        self.changed.emit(set(changes))

    def repaint(self, target: Target) -> None:
        self.repainted.emit()

    def mark_unreadable(self, target: Target, cause: str) -> None:
        if not target.problem:
            target.problem = cause
            self._banner.error(f"“{target.entry.name}” cannot be loaded. {cause}", target)
            self._announce_soon.start()
            self.changed.emit({target})

    def mark_exported(self, target: Target) -> None:
        self._unsaved.discard(target.entry.key)
        self._banner.resolve(target)
        self.changed.emit({target})

    def add(self, model: Model, picture_file: Stored | None = None, **fields: Any) -> Target:
        entry = replace(entry_of(model), name=self.unused_name(model.name))
        return self.add_entries([replace(entry, **self.keep(entry, model, picture_file, **fields))])[0]

    def add_entries(self, entries: Iterable[Entry]) -> list[Target]:
        added = [Target(entry) for entry in entries]
        self.insert(dict(enumerate(added, len(self.all))))
        return added

    def insert(self, places: Mapping[int, Target]) -> None:
        """Put targets into the list, at rising places."""
        taken = {target.entry.name for target in self.all}
        for place, target in places.items():
            if target.entry.name in taken:
                target.entry = replace(target.entry, name=unused(target.entry.name, taken))
            taken.add(target.entry.name)
            self._note_stored(target)
            self.all.insert(place, target)
        self._relist()

    def remove(self, targets: Sequence[Target]) -> dict[int, Target]:
        """Take targets off the list, and return what `insert` puts back. Their files stay until `close`."""
        gone = set(targets)
        places = {place: target for place, target in enumerate(self.all) if target in gone}
        self.all = [target for target in self.all if target not in gone]
        self._banner.resolve(*gone)
        self._relist()
        return places

    def keep(self, entry: Entry, model: Model, picture_file: Stored | None, **fields: Any) -> dict[str, Any]:
        """Store a new model for an entry, and return the changes that give it that model, `fields` among them.

        If storing fails, the model is tracked all the same, and marked unsaved.
        """
        fresh = {"key": new_key(), "bundled": False, "member": "", "mark": mark_of(model), "score": None, "verdict": ""}
        changes: dict[str, Any] = fresh | {"source": "", "artwork": ""} | fields
        entry = replace(entry, **changes)
        self._in_memory[entry.key] = model
        self._files |= _files_of([entry])

        def done(failure: str | None) -> None:
            holders = {target for target in self.all if target.entry.key == entry.key}
            if failure is None:
                del self._in_memory[entry.key]
            else:
                self._unsaved.add(entry.key)
                self._banner.error(f"“{entry.name}” is not saved. {failure}", next(iter(holders), None))
            self.edit_all({target: {} for target in holders})

        self._disk.run(lambda: self.store.write_target(entry, model, picture_file), done, done)
        return changes

    def write(self, after: Callable[[list[Entry]], object] = lambda _: None) -> None:
        """Write the list now, and if that works, call `after` with it on the disk's thread."""
        self._write_soon.stop()
        # A target whose model was never stored would come back as an unreadable one.
        entries = [target.stored for target in self.all if target.stored]
        contents = Contents(entries, self.settings, "", self.project, self.document)

        def write() -> None:
            self.store.write(contents)
            after(entries)

        self._disk.run(write, self._complain, self._complain)

    def close(self) -> None:
        """Write the list, and delete the files that only undoing could have brought back."""
        self.write(after=lambda entries: self.store.delete(self._files - _files_of(entries)))

    def _note_stored(self, target: Target) -> None:
        entry = target.entry
        if entry.key not in self._in_memory:
            target.stored = entry
            self._files.update(entry.files)
        elif target.stored is not None:
            target.stored = replace(target.stored, name=entry.name, enabled=entry.enabled, content=entry.content)

    def _touch(self) -> None:
        self.revision += 1
        self._store_soon()
        self._announce_soon.start()
        if not self.document.modified:
            self.set_document(replace(self.document, modified=True))

    def _relist(self) -> None:
        self._touch()
        self.list_changed.emit()

    def _store_soon(self) -> None:
        if not self._write_soon.isActive():  # Not put off again, or a stream of changes would never be stored.
            self._write_soon.start()

    def _complain(self, failure: str | None) -> None:
        if not failure:
            self._banner.resolve(self.store)
        elif failure != self._last_failure:  # Once, not at every click.
            self._banner.error(failure, self.store)
        self._last_failure = failure or ""


def _files_of(entries: Iterable[Entry]) -> set[str]:
    return {name for entry in entries for name in entry.files}
