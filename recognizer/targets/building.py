"""Training many pictures into one .targets file, so that no work is done twice.

Each model is known by a digest of its picture and its options. It goes into a hidden folder as soon as it is trained,
and from there into the file once all are done. A later run looks in both.
"""

import hashlib
import io
import math
import os
import shutil
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from recognizer.errors import InputError, OutputError, cause_of
from recognizer.geometry.layout import Layout
from recognizer.geometry.shapes import Cone, Cylinder
from recognizer.io.artwork import read_artwork
from recognizer.io.container import Archive
from recognizer.io.files import PathLike, open_input
from recognizer.io.folders import Suffixes
from recognizer.io.pictures import MAX_FILE_BYTES
from recognizer.progress import ProgressCallback, Reporter
from recognizer.targets import collection, collectionfile
from recognizer.targets.codes import Codes, codes_of
from recognizer.targets.collection import Collection
from recognizer.targets.folders import Sheet, named_pictures, named_sheets
from recognizer.targets.model import Model
from recognizer.targets.packed import Packed
from recognizer.targets.roster import Roster
from recognizer.targets.training.options import TrainingOptions, Usual
from recognizer.targets.training.subject import Colour, subject_of
from recognizer.targets.training.training import train
from recognizer.targets.workers import results_of

Entry = tuple[Packed, Codes]


@dataclass(frozen=True, slots=True, eq=False)
class CollectionUpdate:
    """What `train_collection` did."""

    collection: Collection
    trained: tuple[str, ...]  # The names of the targets that had to be trained.
    removed: tuple[str, ...]  # Those that the file held before, and whose pictures are gone from a given folder.
    skipped: Mapping[str, str]  # By name, a line on each picture that cannot be used. An older model of it is kept.


@dataclass(frozen=True, slots=True)
class _Job:
    name: str
    picture: Sheet
    source: str  # The digest that the picture had.
    model: Path  # Where it goes.


@dataclass(frozen=True, slots=True)
class _Recipe:
    """All that decides a model, besides its picture."""

    options: TrainingOptions
    width_m: float | None
    height_m: float | None
    mask: PathLike | None
    background: Colour | None
    mask_bytes: bytes = field(repr=False)  # Read once, so that all pictures get the mask that is in their digests.
    shape: Cylinder | Cone | None = field(repr=False)  # A flat target's digest says nothing of it.

    def check(self) -> None:
        """Raise InputError now for what would be wrong with every picture."""
        shape = (1, 1) if self.mask is None else read_artwork(self.mask_bytes, str(self.mask)).pixels.shape[:2]
        blank = np.zeros(np.multiply(shape, math.ceil(100 / min(shape))), np.uint8)
        subject_of(blank, str(self.mask), self._mask_file(), self.background, self.width_m, self.height_m)
        if not isinstance(self.shape, Cylinder | Cone | None):
            raise InputError("a collection's shape is a Cylinder or a Cone; train a box on its own, and then add it")
        if isinstance(self.shape, Cone) and self.height_m is None:
            raise InputError("a cone needs its label's height, along its axis")
        if self.shape and self.width_m:
            Layout(self.shape, (self.width_m, self.height_m or self.width_m))  # Refuses a label that is too wide.

    def salt(self) -> bytes:
        """Return what goes into a picture's digest besides its bytes."""
        doubled = [isinstance(each, Usual) for each in (self.options.keypoints, self.options.size_kb)]
        solid = f"{self.shape}{doubled}" if self.shape else ""
        return f"{replace(self, mask=self.mask and _digest(self.mask_bytes))!r}{solid}".encode()

    @property
    def given(self) -> set[str]:
        """What a later run must not drop in silence."""
        values = {"mask": self.mask, "shape": self.shape, "size": self.width_m or self.height_m}
        return {word for word, value in values.items() if value}

    @property
    def is_plain(self) -> bool:
        return not self.given and (self.options, self.background) == (TrainingOptions(), "white")

    def train(self, job: _Job) -> str | None:
        """Write the model, or return why the picture has none."""
        try:
            if _digests(job.picture, contents := _contents_of(job.picture.file), self.salt())[0] != job.source:
                return "it was changed or renamed during the training; train again"
            model = train(
                _Copy(contents, str(job.picture)), self.options, name=job.name, page=job.picture.page,
                width_m=self.width_m, height_m=self.height_m, mask=self._mask_file(), background=self.background,
                shape=self.shape,
            )  # fmt: skip
        except InputError as error:
            return str(error)
        model.save(job.model)
        return None

    def _mask_file(self) -> "_Copy | None":
        return None if self.mask is None else _Copy(self.mask_bytes, self.mask)


class _Copy(io.BytesIO):
    """A file's bytes, which no longer change, under its name."""

    def __init__(self, contents: bytes, path: PathLike) -> None:
        super().__init__(contents)
        self.name = str(path)


def train_collection(
    pictures: PathLike | Iterable[PathLike],
    path: PathLike,
    options: TrainingOptions | None = None,
    *,
    width_m: float | None = None,
    height_m: float | None = None,
    mask: PathLike | None = None,
    background: Colour | None = "white",
    shape: Cylinder | Cone | None = None,
    processes: int | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> CollectionUpdate:
    """Add a model of each picture, and of each page of a PDF, to the .targets file at `path`.

    `pictures` is a folder or a file, or several.

    A target leaves the file only if its picture is gone from one of these folders. A picture that has the name of
    another picture's target is skipped. With `force` it replaces that target, and a file that cannot be read as a
    collection is replaced too.

    Without `force`, no target loses its mask, its shape or its size because this run was given none.

    Only what is new or changed is trained, also after an interruption. The other arguments are those of `train`.

    It takes a process for each core, unless `processes` says otherwise. As always with `multiprocessing`, a script
    has to call it under `if __name__ == "__main__":`. With `processes=1` all is done in this one.
    """
    if processes is not None and processes < 1:
        raise InputError(f"processes must be 1 or more, got {processes}")
    report, mask_bytes = Reporter(progress, cancel), b"" if mask is None else _contents_of(mask)
    recipe = _Recipe(options or TrainingOptions(), width_m, height_m, mask, background, mask_bytes, shape)
    given = [pictures] if isinstance(pictures, str | os.PathLike) else list(pictures)
    named = named_sheets(named_pictures(given, but=mask))
    collectionfile.check_size(len(named), len(named) * recipe.options.keypoints)
    recipe.check()
    salt, contents_of = recipe.salt(), lru_cache(1)(_contents_of)  # A PDF is read once for all its pages.
    with closing(shelf := _Shelf(Path(path), force)):
        roster = Roster(path, (packed.label for packed, _ in shelf.names.values()), given)
        named = roster.with_known_names(named)
        sources, skipped, origins = {}, {}, {}
        jobs: dict[str, _Job] = {}
        for name, picture in named.items():
            report("Looking for changes", 0.0)
            try:
                Model.check_labels(name, width_m)
                source, contents = _digests(picture, contents_of(picture.file), salt)
                given_now = recipe.given
                if not force:
                    earlier = shelf.of_contents(name, contents) or shelf.names.get(name)
                    had = _given_to(earlier[0], picture.file, recipe) if earlier else set()
                    if earlier and had and earlier[0].label.contents == contents and recipe.is_plain:
                        source, given_now = earlier[0].label.source, had  # It stays as it is.
                    if roster.is_anothers(name, picture, source):
                        other = shelf.names[name][0].label.picture or "another picture"
                        raise InputError(f"{name!r} in {path} is of {other}; rename this picture, or add --force")
                    if lost := " and a ".join(sorted(had - given_now)):
                        raise InputError(f"its target has a {lost}; give that again, or add --force to do without")
                origins[name] = {"contents": contents, "given": " ".join(sorted(given_now))}
            except InputError as error:
                skipped[name] = _about(picture, str(error))
                continue
            sources[name] = source
            if shelf.find(source) is None:
                jobs.setdefault(source, _Job(name, picture, source, shelf.place_for(source)))
        removed = roster.leaving(named, sources)
        others = {name: entry for name, entry in shelf.names.items() if name not in named and name not in removed}
        codes = len(named) * recipe.options.keypoints + sum(len(each.bits) for _, each in others.values())
        collectionfile.check_size(len(named) + len(others), codes)

        refusals = {}
        with closing(results_of(recipe.train, list(jobs.values()), processes)) as results:
            report("Training", 0.0)
            for done, (job, refusal) in enumerate(results, 1):
                if refusal is not None:
                    refusals[job.model] = refusal.removeprefix(f"{job.picture}: ")
                report(f"Trained {done:,} of {len(jobs):,}", done / len(jobs))

        entries: dict[str, Entry] = {}
        for name, picture in named.items():
            report("Writing the collection", 1.0)
            if name in sources and (entry := shelf.find(sources[name])):
                entries[name] = (
                    entry[0].with_name(name).with_origin(picture=roster.record_of(picture), **origins[name]),
                    entry[1],
                )
                continue
            if name in sources:
                cause = refusals.get(shelf.place_for(sources[name]), "its model was removed before it was stored")
                skipped[name] = _about(picture, cause)
            if entry := shelf.earlier(name):
                entries[name] = entry
        if not entries:
            raise InputError(f"no picture can be used; the first is {next(iter(skipped.values()))}")
        order = [*shelf.names, *entries] if others else entries  # What is added to other targets comes after them.
        entries |= others
        shelf.store([entries[name] for name in dict.fromkeys(order) if name in entries])
    return CollectionUpdate(
        Collection.load(path),
        trained=tuple(name for name, source in sources.items() if source in jobs and name not in skipped),
        removed=tuple(removed),
        skipped={name: skipped[name] for name in named if name in skipped},
    )


class _Shelf:
    """The models that are at hand: those in the file, and those in the hidden folder beside it."""

    def __init__(self, path: Path, force: bool) -> None:
        self._path, self._folder = path, path.parent / f".{path.name}.training"
        self._archive: Archive | None = None
        self.names: dict[str, Entry] = {}  # What the file held.
        if os.path.exists(path) and os.path.getsize(path):  # noqa: PTH110, PTH202 - Path's raise where they may not look.
            try:
                self._archive, members, index = collectionfile.read(path)
                self.names = {each.label.name: (each, index.codes.of_target(i)) for i, each in enumerate(members)}
            except InputError as error:
                if not force:
                    raise InputError(f"{error}; to train afresh, remove it or add --force") from error
        self._stored = {entry[0].label.source: entry for entry in self.names.values()}
        self._by_contents = {entry[0].label.contents: entry for entry in self.names.values()}
        self._found: dict[str, Entry] = {}
        try:
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise OutputError(f"{path}: cannot write: {cause_of(error)}") from error

    def of_contents(self, name: str, contents: str) -> Entry | None:
        """Return the file's target of a picture, by preference the one of this name."""
        entry = self.names.get(name)
        return entry if entry and entry[0].label.contents == contents else self._by_contents.get(contents)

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


def _given_to(target: Packed, picture: Path, recipe: _Recipe) -> set[str]:
    """Return what a target's training was given. Where its label does not say, the target shows it."""
    if target.label.contents:
        return set(target.label.given.split())
    if target.label.shape:
        return {"shape"}
    given = {"size"} if target.label.width_m and picture.suffix.lower() in Suffixes.PICTURES else set()
    with suppress(InputError):  # Without a background, transparency is a mask too.
        if recipe.background is not None and target.model().mask is not None:
            given.add("mask")
    return given


def _if_sound(entry: Entry | None) -> Entry | None:
    with suppress(InputError):
        return entry if entry and entry[0].read() else None
    return None


def _contents_of(path: PathLike) -> bytes:
    with open_input(path, MAX_FILE_BYTES) as stream:
        try:
            return stream.read()
        except OSError as error:
            raise InputError(f"{path}: {cause_of(error)}") from error


def _digest(contents: bytes, salt: bytes = b"") -> str:
    digest = hashlib.sha256(salt)
    digest.update(contents)
    return digest.hexdigest()[:32]


def _digests(picture: Sheet, contents: bytes, salt: bytes) -> tuple[str, str]:
    """Return the digest of a picture with its recipe, and that of the picture alone."""
    page = b"%d" % picture.page if picture.page > 1 else b""
    return _digest(contents, salt + page), _digest(contents, page)


def _about(picture: Sheet, cause: str) -> str:
    return f"{picture}: {cause.removeprefix(f'{picture}: ')}"
