"""From the window's list to models. Only where a target lies passes between processes, so a thousand pass quickly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import recognizer
from recognizer import Collection, InputError, Model

_KEPT_FILES = 8  # Collections that stay open. The index of a thousand targets takes 60 MB.


@dataclass(frozen=True, slots=True)
class Listed:
    """A target of the list. Two that are equal give the same model, whatever their overlays."""

    key: str  # Changes whenever its model does.
    name: str
    width_m: float | None
    path: str  # Its .ferns or .targets file.
    member: str = ""  # Its name in a .targets file.
    unsaved: Model | None = field(default=None, compare=False)  # Its model, if no file holds that.
    overlay: str = field(default="", compare=False)  # The picture or film to lay on it.


class Shelf:
    """Opens listed targets, and keeps what the next call may need. Use one from one thread."""

    def __init__(self) -> None:
        self._opened = lru_cache(_KEPT_FILES)(Collection.load)
        self._models: dict[str, Model] = {}  # Of the last collection, by key.

    def model(self, target: Listed) -> Model:
        """Return one target's model, under the list's name and width. Raises InputError."""
        model = target.unsaved or self._models.get(target.key)
        if model is None:
            model = self._opened(target.path)[target.member] if target.member else recognizer.load(target.path)
        return model.with_name(target.name).with_width(target.width_m)

    def collection(self, targets: Sequence[Listed], complain: Callable[[str], object] | None = None) -> Collection:
        """Return the targets in their order. Those of a .targets file stay packed.

        One that cannot be opened raises InputError, or is left out if there is a `complain` to tell.
        """
        parts: list[Model | Collection] = []
        models: dict[str, Model] = {}
        for run in _runs(targets):
            try:
                if run[0].member:
                    named = self._opened(run[0].path).chosen({each.member: each.name for each in run})
                    parts.append(named.with_widths({each.name: each.width_m for each in run}))
                else:
                    parts.append(models.setdefault(run[0].key, self.model(run[0])))
            except InputError as error:
                if complain is None:
                    raise
                complain(str(error))
        self._models = models
        return Collection(parts)


def _runs(targets: Sequence[Listed]) -> list[list[Listed]]:
    """Group neighbours that are members of one file."""
    runs: list[list[Listed]] = []
    for target in targets:
        if runs and target.member and runs[-1][-1].path == target.path:
            runs[-1].append(target)
        else:
            runs.append([target])
    return runs
