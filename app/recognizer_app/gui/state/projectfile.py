"""From a project's file to the list's entries, and back. Models are opened where they lie."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from recognizer import Collection, InputError, Model, Project, Target, bundled_models
from recognizer.io import atomic_output, open_input
from recognizer_app.errors import cause_of
from recognizer_app.gui.state.entry import Entry, origin_of
from recognizer_app.gui.state.folder import ProjectFolder, file_name, is_copy
from recognizer_app.gui.state.store import Document, Store
from recognizer_app.services.content import Content, values_of
from recognizer_app.services.workshop.artwork import suffix_of
from recognizer_app.services.workshop.cut import UNCUT, Cut

EDITS_VERSION = 1
_MAX_EDITS_BYTES = 20_000_000
_HEAD_BYTES = 1_000_000  # Of a picture, enough to tell its kind.


@dataclass(frozen=True, slots=True)
class Opened:
    document: Document
    project: Project  # Without its targets.
    entries: list[Entry]
    warning: str = ""


@dataclass(frozen=True, slots=True)
class Saved:
    document: Document
    moved: Mapping[str, str]  # The user's files that were copied into its folder, and their copies.
    contents: Mapping[Content, Content]  # What the targets show, and the same with those copies.


def stamp_of(path: str) -> str:
    """Return a key that changes whenever a file does, or a model in a folder."""
    facts: list[object] = [path]
    with suppress(OSError, ValueError):
        files = sorted(Path(path).rglob("*.[fF][eE][rR][nN][sS]")) if Path(path).is_dir() else [Path(path)]
        facts += [(str(file), (status := file.stat()).st_mtime_ns, status.st_size) for file in files]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def has_changed(document: Document, entries: Sequence[Entry]) -> bool:
    """Whether another program has written the project, or one of its models, since the app did."""
    stamps = {entry.source: entry.key for entry in entries if entry.source and not entry.bundled}
    return any(stamp_of(path) != stamp for path, stamp in {document.path: document.stamp, **stamps}.items())


def read_project(path: str) -> Opened:
    """Return all the targets that it lists, also those that are not enabled. Raises InputError."""
    document, project = Document(path, stamp_of(path)), Project.load(path, missing_ok=True)
    entries, doubts = [], _missing_from(project)
    for model, (whole, described) in _described(project).items():
        bundled = model in bundled_models()
        single = bundled or (len(whole) == 1 and not Path(model).is_dir() and not model.lower().endswith(".targets"))
        key = model if bundled else stamp_of(model)
        for name, width_m, shape in zip(whole.names, whole.widths_m, whole.shapes, strict=True):
            if (target := described.get(name)) is None:
                continue
            origin = target.picture if single and target.picture else model
            entry = Entry(
                key=key, name=target.alias or name, bundled=bundled, enabled=target.enabled, solid=bool(shape),
                width_m=target.width_m if target.width_m and (target.name or len(whole) == 1 or not shape) else width_m,
                content=Content.of(target), member="" if single else name, source=model,
                artwork=str(target.picture or ""), origin="" if bundled else origin_of(str(origin)),
                cut=_cut_of(target, partial(whole.__getitem__, name) if shape else None, doubts.append),
            )  # fmt: skip
            entries.append(entry)
    return Opened(document, Project(**values_of(project)), entries, " ".join(doubts[:2]))


def write_project(
    path: str, previous: str, project: Project, entries: Sequence[Entry], store: Store, load: Callable[[Entry], Model]
) -> Saved:
    """Write a project that was at `previous`, or nowhere. If that fails, a file at `path` stays as it was."""
    old = Project()
    with suppress(InputError):
        old = Project.load(previous, missing_ok=True) if previous else old
    folder = ProjectFolder(Path(path), Path(previous) if previous else None, _named(old) if path == previous else ())
    with TemporaryDirectory() as scratch_folder:
        packer = _Packer(folder, store, load, Path(scratch_folder))
        groups: dict[str, list[Entry]] = {}
        for entry in entries:
            groups.setdefault(packer.model_of(entry), []).append(entry)
        listed = [replace(each, model=str(folder.moved.get(Path(each.model), each.model))) for each in old.targets]
        tables: dict[str, list[Target]] = {}
        for target in listed:
            tables.setdefault(target.model, []).append(target)
        targets = [each for model in groups for each in packer.tables(model, groups[model], tables.get(model, []))]
    places = {(target.model, target.name): place for place, target in enumerate(listed)}
    targets.sort(key=lambda target: places.get((target.model, target.name), len(places)))
    whole = replace(project, logo=project.logo and folder.take(project.logo), targets=tuple(targets))
    with atomic_output(path) as scratch:
        with suppress(OSError):  # For its comments.
            shutil.copyfile(previous, scratch)
        try:
            whole.save(scratch)
            Project.load(scratch)
        except InputError as error:
            raise InputError(str(error).replace(str(scratch), path)) from error
    moved = {str(file): str(copy) for file, copy in folder.moved.items()}
    contents = {each: each.with_paths(folder.take) for each in {entry.content for entry in entries}}
    return Saved(Document(path, stamp_of(path)), moved, contents)


def read_edits(path: Path) -> Cut:
    """Raises InputError."""
    try:
        with open_input(path, _MAX_EDITS_BYTES) as file:
            stored = json.load(file)
        if stored["version"] != EDITS_VERSION:
            raise ValueError("it is from a newer release of recognizer")
        return Cut.from_json(stored)
    except (ValueError, TypeError, KeyError, OSError, RecursionError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else cause_of(error)
        raise InputError(f"{path}: {cause.removeprefix(f'{path}: ')}") from error


def _missing_from(project: Project) -> list[str]:
    """Return a word on the first file that cannot be shown or played because it is gone, if there is one."""
    owners = {project.logo: "the project's settings"}
    for target in project.targets:
        name = target.alias or target.name or Path(target.model).stem
        owners |= dict.fromkeys(Content.of(target).files, f"the design of “{name}”")
    if not (gone := [file for file in owners if file and not os.path.exists(file)]):  # noqa: PTH110 - never raises.
        return []
    others = f" So {'are' if gone[2:] else 'is'} {len(gone) - 1:,} more." * (len(gone) > 1)
    return [f"{gone[0]} is missing. Put it back, or replace it in {owners[gone[0]]}.{others}"]


def _named(project: Project) -> set[Path]:
    return {*project.files, *(Path(target.model) for target in project.targets)}


def _described(project: Project) -> dict[str, tuple[Collection, dict[str, Target]]]:
    """Return each model as its file has it, with the tables of its targets by their own names."""
    groups: dict[str, list[Target]] = {}
    for target in project.targets:
        groups.setdefault(target.model, []).append(target)
    return {model: _described_in(project, model, tables) for model, tables in groups.items()}


def _described_in(project: Project, model: str, tables: Sequence[Target]) -> tuple[Collection, dict[str, Target]]:
    by_name = {table.name: table for table in tables}
    bare = replace(
        project, targets=tuple(Target(model=model, name=name, origin=by_name[name].origin) for name in by_name)
    )
    whole = replace(project, targets=(Target(model=model),)).models
    return whole, {name: by_name[bare.target(name).name] for name in bare.models.names}


def _cut_of(target: Target, solid: Callable[[], Model] | None, doubt: Callable[[str], object]) -> Cut:
    if target.edits is not None:
        try:
            return read_edits(target.edits)
        except InputError as error:
            doubt(f"{error}, so its picture would be trained again without its edits.")
    if solid and target.picture and (layout := solid().layout):
        return Cut(shape=layout.shape, width_m=layout.size_m[0], height_m=layout.size_m[1])
    return UNCUT


class _Packer:
    """Gives entries their files in a project's folder, and their tables."""

    def __init__(self, folder: ProjectFolder, store: Store, load: Callable[[Entry], Model], scratch: Path) -> None:
        self._folder, self._store, self._load, self._scratch = folder, store, load, scratch
        self._models: dict[str, str] = {}  # By the entries' keys.
        self._opened: dict[str, Collection] = {}
        self._widths: dict[str, dict[str, float | None]] = {}

    def model_of(self, entry: Entry) -> str:
        """A table cannot take a model's width away, so such a target is written anew. So is one that has no file."""
        file = self._store.model_path(entry)
        if entry.source or os.path.lexists(file):
            if entry.key not in self._models:
                self._models[entry.key] = entry.key if entry.bundled else str(self._model_file(entry, file))
            model = self._models[entry.key]
            if entry.width_m or not self._widths_in(model).get(self._own_name(entry, model)):
                return model
        self._load(entry).save(made := self._scratch / "model.ferns")
        return str(self._folder.copy(made, f"{file_name(entry.name)}.ferns"))

    def tables(self, model: str, entries: Sequence[Entry], old: Sequence[Target]) -> Iterator[Target]:
        """A collection keeps its one table for all its targets, and gets another only for each that differs."""
        widths = self._widths_in(model)
        whole, before = self._opened[model], dict[str, Target]()
        with suppress(InputError):
            before = _described_in(Project().with_models({model: whole}), model, old)[1]
        present = {self._own_name(entry, model): entry for entry in entries}
        shapes = dict(zip(whole.names, whole.shapes, strict=True))
        usual = next((table for table in old if table.name is None), None)
        if len(whole) == 1:
            usual = None
        elif usual is not None or (not old and len(present) == len(whole)):
            yield (usual := self._moved(usual) if usual else Target(model=model))
        for name in whole.names:
            was = before.get(name)
            spelled = (was and was.name) or (name if len(whole) > 1 else None)
            if (entry := present.get(name)) is None:
                if usual is not None and usual.enabled:
                    yield Target(model=model, name=spelled, enabled=False)
                continue
            table = self._table(entry, Target(model=model, name=spelled), name, widths[name], shapes[name], was)
            inherited = usual and replace(usual, name=spelled, width_m=None if shapes[name] else usual.width_m)
            if table != inherited or (was and was.name):
                yield table

    def _table(
        self, entry: Entry, bare: Target, name: str, width_m: float | None, shape: object, was: Target | None
    ) -> Target:
        is_stated = was is not None and was.width_m == entry.width_m
        picture = self._picture_of(entry)
        content = entry.content.on(shape).with_paths(self._folder.take)
        return content.target(
            bare.model,
            name=bare.name,
            alias=entry.name if entry.name != name or (was and was.alias == name) else None,
            width_m=entry.width_m if entry.width_m != width_m or is_stated else None,
            enabled=entry.enabled,
            picture=picture,
            edits=self._edits_of(entry, was, partial(self._opened[bare.model].__getitem__, name) if shape else None),
        )

    def _moved(self, table: Target) -> Target:
        """Content that is gone is left out. A target that still has it gets its own table, which is refused."""

        def moved(file: Path | None) -> Path | None:
            return self._folder.take(file) if file and os.path.lexists(file) else file

        layers = tuple(layer for layer in table.layers if os.path.lexists(layer.file))
        sound = table.sound if table.sound and os.path.lexists(table.sound) else None
        content = Content.of(replace(table, layers=layers, sound=sound)).with_paths(self._folder.take)
        files = {"picture": moved(table.picture), "edits": moved(table.edits), "sound": content.sound}
        return replace(table, layers=content.layers, **files)  # type: ignore[arg-type]

    def _model_file(self, entry: Entry, file: Path) -> Path:
        if entry.source:
            return self._folder.take(file)
        stem = Path(entry.origin).stem if entry.member and entry.origin else entry.name
        return self._stored(entry, file, f"{file_name(stem)}{file.suffix}")

    def _picture_of(self, entry: Entry) -> Path | None:
        if entry.artwork:
            return self._folder.take(Path(entry.artwork)) if os.path.lexists(entry.artwork) else Path(entry.artwork)
        if entry.bundled or (file := self._store.picture_path(entry)) is None:
            return None
        if file.is_dir():
            return self._folder.copy(file, file_name(entry.name))
        with open_input(file, 2**40) as stream:
            suffix = suffix_of(stream.read(_HEAD_BYTES))
        return self._stored(entry, file, f"{file_name(Path(entry.origin).stem or entry.name)}{suffix}")

    def _stored(self, entry: Entry, file: Path, name: str) -> Path:
        """The user's own file serves in place of the app's copy of it, unless it has changed since."""
        if entry.origin and is_copy(file, entry.origin):
            return self._folder.take(Path(entry.origin))
        return self._folder.copy(file, name)

    def _edits_of(self, entry: Entry, was: Target | None, solid: Callable[[], Model] | None) -> Path | None:
        if was is not None and _cut_of(was, solid, lambda _: None) == entry.cut:
            return self._moved(replace(was, layers=(), sound=None)).edits
        if entry.cut == UNCUT:
            return None
        (made := self._scratch / "edits.json").write_text(json.dumps({"version": EDITS_VERSION, **entry.cut.to_json()}))
        return self._folder.copy(made, f"{file_name(entry.name)}.edits.json")

    def _widths_in(self, model: str) -> dict[str, float | None]:
        if model not in self._opened:
            self._opened[model] = whole = Collection.load(model)
            self._widths[model] = dict(zip(whole.names, whole.widths_m, strict=True))
        return self._widths[model]

    def _own_name(self, entry: Entry, model: str) -> str:
        names = self._widths_in(model)
        if len(names) == 1:
            return next(iter(names))
        if entry.member not in names:
            raise InputError(f"{model} no longer holds “{entry.name}”. Remove that target.")
        return entry.member
