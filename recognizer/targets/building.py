"""Training many pictures into one .targets file, so that no work is done twice.

Each model is known by a digest of its picture and its options. It goes into a hidden folder as soon as it is trained,
and from there into the file once all are done. A later run looks in both.
"""

import hashlib
import math
import os
import shutil
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recognizer.errors import InputError, OutputError, cause_of
from recognizer.io.artwork import read_artwork
from recognizer.io.container import Archive
from recognizer.io.files import PathLike, open_input
from recognizer.io.pictures import MAX_FILE_BYTES
from recognizer.progress import ProgressCallback, Reporter
from recognizer.targets import collection, collectionfile
from recognizer.targets.codes import Codes, codes_of
from recognizer.targets.collection import Collection
from recognizer.targets.folders import named_pictures
from recognizer.targets.model import Model
from recognizer.targets.packed import Packed
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.subject import Colour, subject_of
from recognizer.targets.training.training import train
from recognizer.targets.workers import results_of

Entry = tuple[Packed, Codes]


@dataclass(frozen=True, slots=True, eq=False)
class CollectionUpdate:
    """What `train_collection` did."""

    collection: Collection
    trained: tuple[str, ...]  # The names of the targets that had to be trained.
    removed: tuple[str, ...]  # Those that the file held before, and whose pictures are gone.
    skipped: Mapping[str, str]  # By name, a line on each picture that cannot be used. An older model of it is kept.


@dataclass(frozen=True, slots=True)
class _Job:
    name: str
    picture: Path
    model: Path  # Where it goes.


@dataclass(frozen=True, slots=True)
class _Recipe:
    """All that decides a model, besides its picture."""

    options: TrainingOptions
    width_m: float | None
    height_m: float | None
    mask: PathLike | None
    background: Colour | None

    def checked_digest(self) -> str:
        """Raise InputError now for what would be wrong with every picture."""
        shape = (1, 1) if self.mask is None else read_artwork(self.mask, str(self.mask)).pixels.shape[:2]
        blank = np.zeros(np.multiply(shape, math.ceil(100 / min(shape))), np.uint8)
        subject_of(blank, str(self.mask), self.mask, self.background, self.width_m, self.height_m)
        return repr(replace(self, mask=self.mask and _digest(self.mask)))

    def train(self, job: _Job) -> str | None:
        """Write the model, or return why the picture has none."""
        try:
            model = train(
                job.picture, self.options, name=job.name, width_m=self.width_m, height_m=self.height_m,
                mask=self.mask, background=self.background,
            )  # fmt: skip
        except InputError as error:
            return str(error)
        model.save(job.model)
        return None


def train_collection(
    pictures: PathLike | Iterable[PathLike],
    path: PathLike,
    options: TrainingOptions | None = None,
    *,
    width_m: float | None = None,
    height_m: float | None = None,
    mask: PathLike | None = None,
    background: Colour | None = "white",
    processes: int | None = None,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> CollectionUpdate:
    """Make the .targets file at `path` hold a model of each picture, given a folder, or several folders and files.

    Only what is new or changed is trained, also after an interruption. The other arguments are those of `train`.

    It takes a process for each core, unless `processes` says otherwise. As always with `multiprocessing`, a script
    has to call it under `if __name__ == "__main__":`. With `processes=1` all is done in this one.
    """
    if processes is not None and processes < 1:
        raise InputError(f"processes must be 1 or more, got {processes}")
    report, recipe = (
        Reporter(progress, cancel),
        _Recipe(options or TrainingOptions(), width_m, height_m, mask, background),
    )
    named = named_pictures([pictures] if isinstance(pictures, str | os.PathLike) else pictures, but=mask)
    collectionfile.check_size(len(named), len(named) * recipe.options.keypoints)
    salt = recipe.checked_digest()
    with closing(shelf := _Shelf(Path(path))):
        sources, skipped = {}, {}
        jobs: dict[str, _Job] = {}
        for name, picture in named.items():
            report("Looking for changes", 0.0)
            try:
                Model.check_labels(name, width_m)
                sources[name] = source = _digest(picture, salt)
            except InputError as error:
                skipped[name] = _about(picture, str(error))
                continue
            if shelf.find(source) is None:
                jobs.setdefault(source, _Job(name, picture, shelf.place_for(source)))

        refusals = {}
        with closing(results_of(recipe.train, list(jobs.values()), processes)) as results:
            report("Training", 0.0)
            for done, (job, refusal) in enumerate(results, 1):
                if refusal is not None:
                    refusals[job.model] = refusal.removeprefix(f"{job.picture}: ")
                report(f"Trained {done:,} of {len(jobs):,}", done / len(jobs))

        entries = []
        for name, picture in named.items():
            report("Writing the collection", 1.0)
            if (entry := shelf.find(sources[name]) if name in sources else None) is None:
                if name in sources:
                    cause = refusals.get(shelf.place_for(sources[name]), "its model was removed before it was stored")
                    skipped[name] = _about(picture, cause)
                entry = shelf.earlier(name)
            if entry is not None:
                entries.append((entry[0].with_name(name), entry[1]))
        if not entries:
            raise InputError(f"no picture can be used; the first is {next(iter(skipped.values()))}")
        shelf.store(entries)
    return CollectionUpdate(
        Collection.load(path),
        trained=tuple(name for name, source in sources.items() if source in jobs and name not in skipped),
        removed=tuple(name for name in shelf.names if name not in named),
        skipped={name: skipped[name] for name in named if name in skipped},
    )


class _Shelf:
    """The models that are at hand: those in the file, and those in the hidden folder beside it."""

    def __init__(self, path: Path) -> None:
        self._path, self._folder = path, path.parent / f".{path.name}.training"
        self._archive: Archive | None = None
        self.names: dict[str, Entry] = {}  # What the file held.
        if os.path.exists(path):  # noqa: PTH110 - Path.exists raises where it may not look.
            try:
                self._archive, members, index = collectionfile.read(path)
            except InputError as error:
                raise InputError(f"{error}; to train afresh, remove it") from error
            self.names = {each.label.name: (each, index.codes.of_target(i)) for i, each in enumerate(members)}
        self._stored = {entry[0].label.source: entry for entry in self.names.values()}
        self._found: dict[str, Entry] = {}
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise OutputError(f"{path}: cannot write: {cause_of(error)}") from error

    def place_for(self, source: str) -> Path:
        return self._folder / f"{source}.ferns"

    def find(self, source: str) -> Entry | None:
        """Return the model of this digest, if there is a sound one."""
        if source not in self._found:
            if entry := _if_sound(self._stored.get(source)):
                self._found[source] = entry
            else:
                with suppress(InputError):
                    packed, model = Packed.from_file(self.place_for(source))
                    self._found[source] = replace(packed, label=replace(packed.label, source=source)), codes_of(model)
        return self._found.get(source)

    def earlier(self, name: str) -> Entry | None:
        return _if_sound(self.names.get(name))

    def store(self, entries: list[Entry]) -> None:
        """Make the file hold these, and clear the folder away."""
        if [packed for packed, _ in entries] != [packed for packed, _ in self.names.values()]:
            collection.write(collection.from_members(entries), self._path, self._archive)
        shutil.rmtree(self._folder, ignore_errors=True)

    def close(self) -> None:
        if self._archive is not None:
            self._archive.close()
        with suppress(OSError):  # It stays if it holds any work.
            self._folder.rmdir()


def _if_sound(entry: Entry | None) -> Entry | None:
    with suppress(InputError):
        return entry if entry and entry[0].read() else None
    return None


def _digest(path: PathLike, salt: str = "") -> str:
    with open_input(path, MAX_FILE_BYTES) as stream:
        digest = hashlib.sha256(salt.encode())
        try:
            while part := stream.read(1 << 20):
                digest.update(part)
        except OSError as error:
            raise InputError(f"{path}: {cause_of(error)}") from error
    return digest.hexdigest()[:32]


def _about(picture: Path, cause: str) -> str:
    return f"{picture}: {cause.removeprefix(f'{picture}: ')}"
