"""From the window's list to models. Only where a target lies passes between processes, so a thousand pass quickly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

import recognizer
from recognizer import Collection, InputError, Model, Project, Target
from recognizer_app.services.content import BARE, Content

Made = TypeVar("Made")

_OPEN = "the list of targets"  # What a project calls models that it reads from no file.
_KEPT_FILES = 8  # Collections that stay open. The index of a thousand targets takes 60 MB.
_MAX_UNPACKED = 64  # Up to here the search unpacks every model anyway. Each takes about a megabyte.


@dataclass(frozen=True, slots=True)
class Listed:
    """A target of the list. Two that are equal give the same model, whatever is shown on them."""

    key: str  # Changes whenever its model does.
    name: str
    width_m: float | None
    path: str  # Its .ferns or .targets file, or a folder of the former.
    member: str = ""  # Its name in a .targets file or a folder.
    unsaved: Model | None = field(default=None, compare=False)  # Its model, if no file holds that.
    content: Content = field(default=BARE, compare=False)


def project_of(project: Project, targets: Sequence[Listed], models: Collection) -> Project:
    """Return a project with those of the targets that are among the open models. All that is drawn comes from one."""
    shapes = dict(zip(models.names, models.shapes, strict=True))
    tables = (_table_of(each.name, each.content.on(shapes[each.name])) for each in targets if each.name in shapes)
    return replace(project, targets=tuple(tables)).with_models({_OPEN: models})


@lru_cache(maxsize=2**14)  # A whole list, so that an edit of one target costs only that one.
def _table_of(name: str, content: Content) -> Target:
    """A mistake is reported under the target's name."""
    layers = (replace(layer, origin=f"“{name}”, layer {place}") for place, layer in enumerate(content.layers, 1))
    return replace(content.target(_OPEN, name=name, origin=f"“{name}”"), layers=tuple(layers))


class Shelf:
    """Opens listed targets, and keeps what the next call may need."""

    def __init__(self) -> None:
        self._files = lru_cache(_KEPT_FILES)(lambda path, _: Collection.load(path))
        self._singles: dict[str, Collection] = {}  # The .ferns files of the last collection, by key.

    def model(self, target: Listed) -> Model:
        """Return one target's model, under the list's name and width. Raises InputError."""
        model = target.unsaved
        if model is None:
            model = self._opened(target)[target.member] if target.member else recognizer.load(target.path)
        return model.with_name(target.name).with_width(target.width_m)

    def collection(self, targets: Sequence[Listed], complain: Callable[[str], object] | None = None) -> Collection:
        """Return the targets in their order. Those of a .targets file stay packed, and so do all of a long list.

        One that cannot be opened raises InputError, or is left out if there is a `complain` to tell.
        """
        parts: list[Collection] = []
        singles: dict[str, Collection] = {}
        for run in _runs(targets):
            try:
                if (first := run[0]).member:
                    named = self._opened(first).chosen({each.member: each.name for each in run})
                else:
                    single = singles[first.key] = self._single(first, packed=len(targets) > _MAX_UNPACKED)
                    named = single.chosen({single.names[0]: first.name})
                parts.append(named.with_widths({each.name: each.width_m for each in run}))
            except InputError as error:
                if complain is None:
                    raise
                complain(str(error))
        self._singles = singles
        return Collection(parts)

    def make(
        self, maker: Callable[[Collection], Made], targets: Sequence[Listed], complain: Callable[[str], object]
    ) -> Made:
        """Return what `maker` makes of the targets, without those that are damaged.

        Damage inside a .targets file shows only on unpacking, so all are unpacked only once `maker` has met some.
        """
        try:
            return maker(self.collection(targets, complain))
        except InputError:
            return maker(self.collection([target for target in targets if self._opens(target, complain)]))

    def _opened(self, target: Listed) -> Collection:
        """A project's file may have been written anew, and then its targets have another key."""
        return self._files(target.path, target.key.removesuffix(target.member))

    def _opens(self, target: Listed, complain: Callable[[str], object]) -> bool:
        try:
            self.model(target)
        except InputError as error:
            complain(str(error))
            return False
        return True

    def _single(self, target: Listed, *, packed: bool) -> Collection:
        if (single := self._singles.get(target.key)) is not None:
            return single
        if target.unsaved is not None:
            return Collection([target.unsaved])
        return Collection.load([target.path] if packed else target.path)


def _runs(targets: Sequence[Listed]) -> list[list[Listed]]:
    """Group neighbours that are members of one file."""
    runs: list[list[Listed]] = []
    for target in targets:
        if runs and target.member and runs[-1][-1].path == target.path:
            runs[-1].append(target)
        else:
            runs.append([target])
    return runs
