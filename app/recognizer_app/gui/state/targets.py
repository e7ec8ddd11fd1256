"""The user's targets and settings, kept in step with the store."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QObject, Qt, QTimer
from PyQt6.QtGui import QImage

import recognizer
from recognizer import InputError, Model, OutputError, Rating, TradeOff
from recognizer_app.gui.kit.disk import Disk
from recognizer_app.gui.kit.pictures import to_qimage
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.state.store import Contents, Entry, Store, bundled_entries, unused
from recognizer_app.services.overlays import reduced
from recognizer_app.services.shelf import Listed

_THUMBNAIL_SIDE = 168
_ROOT = QModelIndex()


@dataclass(frozen=True, slots=True, eq=False)
class Loaded:
    """A model, and what the window shows of it."""

    model: Model
    picture: QImage
    thumbnail: QImage
    file_bytes: int

    @classmethod
    def of(cls, model: Model, path: Path | None = None) -> "Loaded":
        picture, size = model.picture, model.file_bytes() if path is None else path.stat().st_size
        return cls(model, to_qimage(picture), to_qimage(reduced(picture, _THUMBNAIL_SIDE)), size)


@dataclass(eq=False)
class Target:
    entry: Entry
    loaded: Loaded | None = None
    identity: object = None  # Equal for copies of one model, whatever their names.
    problem: str = ""  # Why it could not be loaded.
    rating: Rating | None = None
    in_view: bool = False
    stored: bool = True  # The store has a model for it,
    unsaved: bool = False  # though not the one in memory.
    picture_file: bytes | None = None  # Until it has been stored.
    job: int | None = None  # The training that can give it another size,
    curve: list[TradeOff] = field(default_factory=list)  # and the sizes on offer.

    @property
    def model(self) -> Model:
        """The model under the list's name and width. The target must be loaded."""
        assert self.loaded is not None
        return self.loaded.model.with_name(self.entry.name).with_width(self.entry.width_m)


class Targets(QAbstractListModel):
    """The list. Each change is written to the store soon after, on the disk's thread."""

    changed = Signal(object)  # A Target.
    chosen = Signal(object)  # A Target that the user has just added or asked for.
    tracked_changed = Signal()  # `tracked` would give something else, if only another overlay.
    settings_changed = Signal()
    failed = Signal(str)

    def __init__(self, store: Store, contents: Contents, disk: Disk, parent: QObject) -> None:
        super().__init__(parent)
        self.store, self.settings, self._disk = store, contents.settings, disk
        self.all: list[Target] = []
        self._last_failure = ""
        self._write_soon, self._announce_soon = QTimer(self), QTimer(self)
        for timer, delay_ms in (self._write_soon, 200), (self._announce_soon, 30):
            timer.setSingleShot(True)
            timer.setInterval(delay_ms)
        self._write_soon.timeout.connect(self.write)
        self._announce_soon.timeout.connect(self.tracked_changed)
        for entry in contents.entries:
            self._load(self._append(Target(entry)))

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.all)

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        target = self.all[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole:
            return Qt.CheckState.Checked if target.entry.enabled else Qt.CheckState.Unchecked
        return target.entry.name if role == Qt.ItemDataRole.DisplayRole else None

    def tracked(self) -> list[Listed]:
        """Return the targets that are switched on, for a service's Shelf to open."""
        return [self.listed(target) for target in self.all if target.loaded and target.entry.enabled]

    def listed(self, target: Target) -> Listed:
        entry, unsaved = target.entry, target.model if target.unsaved else None
        key, path = f"{entry.key} {hash(target.identity)}", str(self.store.model_path(entry))
        return Listed(key, entry.name, entry.width_m, path, unsaved=unsaved, overlay=entry.overlay)

    def unused_name(self, name: str) -> str:
        return unused(name, {target.entry.name for target in self.all})

    def configure(self, **changes: Any) -> None:
        """Change some settings."""
        if (settings := replace(self.settings, **changes)) != self.settings:
            self.settings = settings
            self._write_soon.start()
            self.settings_changed.emit()

    def edit(self, target: Target, **changes: Any) -> None:
        """Change a target's entry, or raise InputError."""
        entry = replace(target.entry, **changes)
        Model.check_labels(entry.name, entry.width_m)
        if target in self.all and any(other is not target and other.entry.name == entry.name for other in self.all):
            raise InputError("another target has that name")
        target.entry = entry
        self._write_soon.start()
        if changes.keys() & {"name", "width_m", "enabled", "overlay"}:
            self._announce_soon.start()
        self.touch(target)

    def touch(self, target: Target) -> None:
        """Announce that a target has changed."""
        if target in self.all:
            self.repaint(target)
            self.changed.emit(target)

    def repaint(self, target: Target) -> None:
        index = self.index(self.all.index(target))
        self.dataChanged.emit(index, index)

    def add(self, model: Model, picture_file: bytes | None = None) -> Target:
        target = self._append(Target(Entry(name=self.unused_name(model.name), width_m=model.width_m), stored=False))
        self.set_model(target, model, picture_file)
        self.chosen.emit(target)
        return target

    def add_file(self, path: str) -> None:
        """Add a .ferns file or a bundled model. One that is in the list already is switched on."""

        def add_once(model: Model) -> None:
            for target in self.all:
                if target.identity == _identity_of(model):
                    self.edit(target, enabled=True)
                    self.chosen.emit(target)
                    return
            if path in recognizer.bundled_models() and not Path(path).is_file():
                self.restore_bundled(path)
            else:
                self.add(model)

        self._disk.run(lambda: recognizer.load(path), add_once)

    def restore_bundled(self, only: str | None = None) -> None:
        """Put back the bundled targets that were removed or trained anew."""
        present = {target.entry.key for target in self.all}
        for entry in bundled_entries():
            if entry.key not in present and only in (None, entry.key):
                target = self._append(Target(replace(entry, name=self.unused_name(entry.name))))
                self._load(target)
                self.chosen.emit(target)
                self._write_soon.start()

    def set_model(self, target: Target, model: Model, picture_file: bytes | None = None) -> None:
        """Give a target a new model, and store it. If that fails, it is tracked all the same, and marked unsaved."""
        target.identity = _identity_of(model)
        target.picture_file = picture_file = picture_file or target.picture_file
        entry = replace(target.entry, key=Entry(name="").key, bundled=False) if target.entry.bundled else target.entry

        labelled = model.with_name(entry.name).with_width(entry.width_m)

        def write() -> tuple[Loaded, str]:
            try:
                self.store.write_target(entry, labelled, picture_file)
            except OutputError as error:
                return Loaded.of(model), str(error)
            return Loaded.of(model, self.store.model_path(entry)), ""

        def done(outcome: tuple[Loaded, str]) -> None:
            loaded, failure = outcome
            target.unsaved = bool(failure)
            if failure:
                self.failed.emit(f"“{target.entry.name}” is not saved. {failure}")
            else:
                target.picture_file, target.stored = None, True
                target.entry = replace(target.entry, key=entry.key, bundled=False)
            target.entry = replace(target.entry, score=None, verdict="")
            self._write_soon.start()
            self._finish_loading(target, loaded)

        self._disk.run(write, done)

    def remove(self, target: Target) -> None:
        row = self.all.index(target)
        self.beginRemoveRows(_ROOT, row, row)
        del self.all[row]
        self.endRemoveRows()
        self._announce_soon.start()
        self.write(after=lambda: self.store.delete_target(target.entry))

    def write(self, after: Callable[[], None] | None = None) -> None:
        """Write the list now, and if that works, call `after` on the disk's thread."""
        self._write_soon.stop()
        # A target whose model was never stored would come back as an unreadable one.
        entries = [target.entry for target in self.all if target.stored]
        settings = self.settings

        def write() -> None:
            self.store.write(entries, settings)
            if after is not None:
                after()

        self._disk.run(write, lambda _: self._complain(""), self._complain)

    def _complain(self, failure: str) -> None:
        if failure and failure != self._last_failure:  # Once, not at every click.
            self.failed.emit(failure)
        self._last_failure = failure

    def _append(self, target: Target) -> Target:
        self.beginInsertRows(_ROOT, len(self.all), len(self.all))
        self.all.append(target)
        self.endInsertRows()
        return target

    def _load(self, target: Target) -> None:
        def unreadable(cause: str) -> None:
            target.problem = cause
            self.touch(target)
            self.failed.emit(f"“{target.entry.name}” cannot be loaded. {cause}")

        path = self.store.model_path(target.entry)
        self._disk.run(
            lambda: Loaded.of(recognizer.load(path), path),
            lambda loaded: self._finish_loading(target, loaded),
            unreadable,
        )

    def _finish_loading(self, target: Target, loaded: Loaded) -> None:
        target.loaded, target.problem, target.rating = loaded, "", None
        target.identity = _identity_of(loaded.model)
        self._announce_soon.start()
        self.touch(target)


def _identity_of(model: Model) -> object:
    return model.jpeg, model.summary
