"""One description of what is shown on which print, for a video, a site and the app."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from recognizer.bundled import bundled_models
from recognizer.errors import InputError
from recognizer.io.files import PathLike
from recognizer.io.folders import Suffixes
from recognizer.projects import projectfile
from recognizer.projects.cast import cast_of
from recognizer.projects.entries import Entry, Layer, Target
from recognizer.projects.pairing import paired
from recognizer.projects.tables import arguments_of, defaults_of, table_of
from recognizer.projects.values import nearest, shown
from recognizer.targets.collection import Collection


@dataclass(frozen=True, kw_only=True)
class Project(Entry):
    """Targets with their layers, titles, links and sounds. It never changes: `dataclasses.replace` makes another.

    >>> project = Project(targets=[Target(model="coffee", layers=[Layer(file="film.mp4")])])
    >>> project.models.names, project.target("coffee").layers[0].fit
    (('coffee',), 'cover')
    """

    title: str = ""  # These are the page's first screen.
    text: str = ""
    language: str | None = None  # Of the page's own words. With None, the visitor's.
    colour: str | None = None
    logo: Path | None = None
    url: str | None = None  # Where the site will be.
    matte: bool = True
    light: bool = True
    copies: int = 1
    words: Mapping[str, str] = field(default_factory=dict)  # In place of some of the page's own.
    targets: tuple[Target, ...] = ()
    _loaded: dict[str, Collection] = field(default_factory=dict, compare=False, repr=False)  # Copies share it.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "targets", tuple(self.targets))

    @classmethod
    def load(cls, path: PathLike, *, missing_ok: bool = False) -> Self:
        """Open a .toml file, and the models that it names. Any other MODEL gives a project with nothing on it.

        A mistake raises InputError, which names the file, the entry and the key. With `missing_ok`, it is none that
        a layer's file, a sound or the logo is gone, so that an editor can mend that.
        """
        if not os.fspath(path).lower().endswith((".toml", ".toml.txt")):  # Notepad adds the second.
            project = cls(targets=(Target(model=os.fspath(path)),))
            project._cast  # noqa: B018
            return project
        project = cls(**arguments_of(cls, projectfile.read(path), Path(path).parent, os.fspath(path), missing_ok))
        seen = set()
        for name, entry in zip(project.models.names, project._cast[1], strict=True):
            if name in seen:
                raise entry.mistake("model", f"another target is named {shown(name)} too: give one an `alias`")
            seen.add(name)
        return project

    def save(self, path: PathLike) -> None:
        """Write a .toml file atomically, with paths relative to it. One that is already there keeps its comments."""
        projectfile.write(path, table_of(self, Path(path).parent), defaults_of(Project, Target, Layer))

    @property
    def models(self) -> Collection:
        """The enabled targets, with their aliases and widths, for a tracker."""
        return self._cast[0]

    def target(self, name: str) -> Target:
        """Return the entry that describes one of `models`."""
        if name not in self._by_name:
            raise InputError(f"there is no target named {shown(name)}{nearest(name, self._by_name)}")
        return self._by_name[name]

    @property
    def files(self) -> list[Path]:
        """Every file that it reads or names, which an output must not replace."""
        models = {Path(entry.model) for entry in self.targets if entry.model not in bundled_models()}
        files = [
            *(file for path in models for file in (path.rglob("*.[fF][eE][rR][nN][sS]") if path.is_dir() else [path])),
            *(layer.file for entry in self.targets for layer in entry.layers),
            *(file for entry in self.targets for file in (entry.sound, entry.picture, entry.edits)),
            self.logo,
            Path(self.origin) if self.origin else None,
        ]
        return list(dict.fromkeys(filter(None, files)))

    def with_models(self, models: Mapping[str, Collection]) -> Self:
        """Return this project with models that are open already, by what its entries' `model` says. No file is read."""
        return replace(self, _loaded=self._loaded | dict(models))

    def with_targets_of(self, other: "Project") -> Self:
        """Return this project with another's targets too. It keeps its own settings, unless it has only targets."""
        first = self if self.origin or not other.origin else other
        listed: dict[
            tuple[str, str | None], Target
        ] = {}  # Of two entries for one target, a file's or the first counts.
        for entry in *self.targets, *other.targets:
            known = listed.get(key := (entry.model, entry.name))
            listed[key] = entry if known is None or (entry.origin and not known.origin) else known
        entries = tuple(listed.values())
        settings = {key: getattr(first, key) for key in (*first.changed_keys(), "origin")}
        return replace(self, **settings, targets=entries, _loaded=self._loaded | other._loaded)

    def with_overlays(self, files: Iterable[PathLike], *, name: str | None = None, fit: str = "cover") -> Self:
        """Return this project with files as the layers and the sound of one target, or of all that have none.

        A folder's files go to the targets of their names.
        """
        project, loose = self, []
        for file in map(Path, files):
            if name is None and os.path.isdir(file):  # noqa: PTH112 - Path.is_dir raises where it may not look.
                project = project._dressed(paired(file, self.models.names), fit)
            else:
                loose.append(file)
        if name is not None:
            return project._dressed({name: loose}, fit)
        usual = _with_files(Target(model="."), loose, fit)
        entries = (
            replace(each, layers=each.layers or usual.layers, sound=each.sound or usual.sound)
            for each in project.targets
        )
        dressed = replace(project, targets=tuple(entries))
        if loose and dressed == project:
            raise InputError(
                f"{loose[0]}: every target has its content already; to replace one's, give NAME={loose[0]}"
            )
        return dressed

    def _dressed(self, files: Mapping[str, list[Path]], fit: str) -> Self:
        """Give targets these files. One that shares its entry with the rest of a collection gets its own."""
        entries = {id(entry): entry for entry in self.targets}
        added = []
        for name, its_files in files.items():
            self.target(name)
            for entry in (entry for each, entry in zip(self.models.names, self._cast[1], strict=True) if each == name):
                if entry.name is None and len(whole := self._loaded[entry.model]) > 1:
                    width_m = None if whole.shapes[whole.names.index(name)] else entry.width_m
                    added.append(_with_files(replace(entry, name=name, width_m=width_m), its_files, fit))
                else:
                    entries[id(entry)] = _with_files(entry, its_files, fit)
        return replace(self, targets=(*entries.values(), *added))

    @cached_property
    def _cast(self) -> tuple[Collection, list[Target]]:
        return cast_of(self.targets, self._collection)

    @cached_property
    def _by_name(self) -> dict[str, Target]:
        return dict(zip(self.models.names, self._cast[1], strict=True))

    def _collection(self, model: str) -> Collection:
        if model not in self._loaded:
            self._loaded[model] = Collection.load(model)
        return self._loaded[model]


def _with_files(entry: Target, files: list[Path], fit: str) -> Target:
    sounds = [file for file in files if file.suffix.lower() in Suffixes.SOUNDS]
    if len(sounds) > 1:
        raise InputError(f"a target has one sound, but {sounds[0]} and {sounds[1]} are both for it")
    layers = (Layer(file=file) for file in files if file not in sounds)
    fitted = tuple(layer if layer.is_3d else replace(layer, fit=fit) for layer in layers)
    return replace(entry, layers=fitted or entry.layers, sound=sounds[0] if sounds else entry.sound)
