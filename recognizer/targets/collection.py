"""Many targets as one sequence, of which only those in use are unpacked."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from functools import cached_property, lru_cache
from pathlib import Path
from typing import overload

import numpy as np

from recognizer.bundled import bundled_models
from recognizer.errors import InputError
from recognizer.geometry.shapes import Shape
from recognizer.io.container import Archive, kind_of
from recognizer.io.files import PathLike, atomic_output
from recognizer.targets import collectionfile, indexfile, modelfile
from recognizer.targets.codes import Codes, codes_of, joined
from recognizer.targets.folders import files_under
from recognizer.targets.index import Index, index_of
from recognizer.targets.model import Model, load
from recognizer.targets.packed import Label, Packed
from recognizer.targets.parts import Parts, check_resizable

_KEPT_MODELS = 32  # The last to be unpacked. Each takes about a megabyte.

Member = Model | Packed


class Collection(Sequence[Model]):
    """A sequence of models that serves wherever a list of them does, and in which a thousand cost about what one does.

    It is made of models, and of other collections, which stay packed. A model is reached by its place or its name.

    >>> import recognizer
    >>> collection = recognizer.Collection([recognizer.load("coffee"), recognizer.load("hubble")])
    >>> collection.names, collection["hubble"].name
    (('coffee', 'hubble'), 'hubble')
    """

    def __init__(self, models: "Iterable[Model | Collection]") -> None:
        self._members: list[Member] = []
        self._codes: list[Codes | None] = []  # None where they are yet to be worked out.
        self._index: Index | None = None
        self._unpacked = lru_cache(_KEPT_MODELS)(Packed.model)
        collectionfile.check_size(len(models) if isinstance(models, Sized) else 0)
        for part in models if isinstance(models, Iterable) and not isinstance(models, Collection) else [models]:
            if isinstance(part, Collection):
                self._index = None if self._members else part._index
                self._members += part._members
                self._codes += part._codes
            elif isinstance(part, Model):
                self._index = None
                self._members.append(part)
                self._codes.append(None)
            else:
                raise InputError("expected a list of models, as recognizer.train and recognizer.load return them")
            collectionfile.check_size(len(self._members))

    @staticmethod
    def load(path: PathLike | list[PathLike]) -> "Collection":
        """Open a .targets file, .ferns files in a list or under a folder, or a single model. Raises InputError.

        Of a .targets file, only the index is read now. A damaged model in it raises InputError when it is first needed.
        """
        if isinstance(path, list):
            return from_files([Path(each) for each in path])
        if os.path.isdir(path) and path not in bundled_models():  # noqa: PTH112 - Path.is_dir may raise.
            return from_files(files_under(Path(path), (".ferns",), ".ferns files"))
        if (kind_of(path) or Path(path).suffix.lower()[1:]) == collectionfile.KIND:
            _, members, index = collectionfile.read(path)
            collection = from_members((member, index.codes.of_target(i)) for i, member in enumerate(members))
            collection._index = index
            return collection
        return Collection([load(path)])

    def save(self, path: PathLike) -> None:
        """Write a .targets file, in which names have to differ. If that fails, a file already there stays as it was."""
        copy = Collection(self)  # Where its pictures were would be wrong for another file, and is nobody's business.
        copy._index = self.code_index
        copy._members = [each if isinstance(each, Model) else each.with_origin(picture="") for each in self._members]
        write(copy, path)

    def save_index(
        self,
        path: PathLike,
        addresses: Sequence[str],
        *,
        keypoints: int,
        on_target: Callable[[int], None] | None = None,
    ) -> None:
        """Write what a browser's `loadCollection` reads: an index of at most so many keypoints, and a file for each
        target, at its address relative to the index. `on_target` is told how many are done, before each.
        """
        self._check_names(path)
        if len(addresses) != len(self) or len(set(addresses)) < len(self):
            raise InputError(f"{path}: each of the {len(self):,} targets needs an address of its own")
        if len(uncoded := set(self.uncoded)) > indexfile.MAX_WHOLE_MODELS:
            raise InputError(
                f"a browser takes at most {indexfile.MAX_WHOLE_MODELS} targets with other ferns than the default"
            )

        def model_at(place: int) -> Model:
            if on_target is not None:
                on_target(place)
            return self[place] if place in uncoded else self.appearance(place)

        indexfile.write(Path(path), addresses, self.code_index.codes, model_at, keypoints)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The targets' names, in order."""
        return tuple(label.name for label in labels_of(self))

    @property
    def widths_m(self) -> tuple[float | None, ...]:
        """The targets' printed widths in metres, in order."""
        return tuple(label.width_m for label in labels_of(self))

    @property
    def shapes(self) -> tuple[Shape | None, ...]:
        """The targets' shapes, in order."""
        return tuple(label.shape for label in labels_of(self))

    def with_widths(self, widths_m: Mapping[str, float | None]) -> "Collection":
        """Return this collection with other printed widths, in metres, for the targets of these names."""
        for name, width_m in widths_m.items():
            Parts.check_labels(self.names[self._place_of(name)], width_m)
        changed = Collection(self)
        for place, (name, member) in enumerate(zip(self.names, self._members, strict=True)):
            if name in widths_m:
                if isinstance(member, Model) and widths_m[name] != member.width_m:  # A packed one refuses too.
                    check_resizable(name, member.shape)
                changed._members[place] = member.with_width(None if (given := widths_m[name]) is None else float(given))
        return changed

    def chosen(self, names: Mapping[str, str]) -> "Collection":
        """Return only some targets, given as {name: new name}, in that order."""
        places = [self._place_of(name) for name in names]
        for name in names.values():
            Parts.check_labels(name, None)
        members = (self._members[place].with_name(name) for place, name in zip(places, names.values(), strict=True))
        chosen = from_members(zip(members, (self._codes[place] for place in places), strict=True))
        chosen._index = self._index if places == list(range(len(self))) else None
        return chosen

    def __len__(self) -> int:
        return len(self._members)

    @overload
    def __getitem__(self, key: int | str) -> Model: ...
    @overload
    def __getitem__(self, key: slice) -> "Collection": ...
    def __getitem__(self, key: int | str | slice) -> "Model | Collection":
        if isinstance(key, slice):
            return from_members(zip(self._members[key], self._codes[key], strict=True))
        member = self._members[self._place_of(key) if isinstance(key, str) else key]
        return member if isinstance(member, Model) else self._unpacked(member)

    def __contains__(self, value: object) -> bool:
        """Whether it has a target of this name, or of this model's name."""
        return (value.name if isinstance(value, Model) else value) in self.names

    def __repr__(self) -> str:
        return f"<Collection of {len(self):,} targets>"

    # The rest is for the library's own use.

    def appearance(self, place: int) -> Model:
        """Return a model that serves for alignment, and may lack its votes: they take most of the time to unpack."""
        member = self._members[place]
        return member if isinstance(member, Model) else member.appearance()

    @property
    def code_index(self) -> Index:
        """The targets' codes. Unless they were loaded from one file, the first use works them out."""
        if self._index is None:
            parts = [codes or codes_of(self[place]) for place, codes in enumerate(self._codes)]
            collectionfile.check_size(len(parts), sum(len(part.bits) for part in parts))
            self._index = index_of(joined(parts))
            self._codes = [self._index.codes.of_target(place) for place in range(len(parts))]
        return self._index

    @property
    def uncoded(self) -> list[int]:
        """The places of the targets that have no codes, because their ferns ask other tests than the default ones."""
        return [int(place) for place in np.flatnonzero(np.diff(self.code_index.codes.bounds) == 0)]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in reversed(list(enumerate(self.names)))}

    def _check_names(self, path: PathLike) -> None:
        for name, count in Counter(self.names).most_common(1):
            if count > 1:
                raise InputError(f"{path}: {count} targets are named {name!r}; give them other names with `with_name`")

    def _place_of(self, name: str) -> int:
        if name not in self._places:
            raise InputError(f"there is no target named {name!r} among these {len(self):,}")
        return self._places[name]


def as_collection(models: Iterable[Model]) -> Collection:
    """Return a collection itself, so that its index is worked out only once, and other models as one."""
    return models if isinstance(models, Collection) else Collection(models)


def from_members(members: Iterable[tuple[Member, Codes | None]]) -> Collection:
    collection = Collection([])
    for member, codes in members:
        collection._members.append(member)
        collection._codes.append(codes)
    return collection


def from_files(paths: Sequence[Path]) -> Collection:
    """Return .ferns files as a collection. Each is read once for its codes, and again if it is ever needed."""
    collectionfile.check_size(len(paths))
    return from_members((packed, codes_of(model)) for packed, model in map(Packed.from_file, paths))


def labels_of(collection: Collection) -> list[Label]:
    return [Label.of(member) if isinstance(member, Model) else member.label for member in collection._members]


def write(collection: Collection, path: PathLike, replaced: Archive | None = None) -> None:
    """Save a collection. `replaced` is closed before the new file takes its place, which Windows insists on."""
    collection._check_names(path)
    files = (modelfile.packed(m) if isinstance(m, Model) else m.file() for m in collection._members)
    with atomic_output(path) as scratch, scratch.open("wb") as stream:
        collectionfile.write(stream, labels_of(collection), collection.code_index, files)
        if replaced is not None:
            replaced.close()
