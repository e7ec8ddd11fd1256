"""The targets that a search looks for."""

import warnings
from collections import Counter
from collections.abc import Iterable

from recognizer.errors import InputError
from recognizer.targets.model import Model
from recognizer.tracking.align.naming import Families
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.matching import Bank, banks_of


class Catalogue:
    """The targets in their order, with their banks and families."""

    def __init__(self, models: Iterable[Model]) -> None:
        models = list(models) if isinstance(models, Iterable) else [models]
        if not all(isinstance(model, Model) for model in models):
            raise InputError("expected a list of models, as recognizer.train and recognizer.load return them")
        _warn_of_namesakes([model.name for model in models])
        self._index([Reference(model) for model in models])

    def __len__(self) -> int:
        return len(self.order)

    def add(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError("expected a model, as recognizer.train and recognizer.load return it")
        _warn_of_namesakes([model.name, *{each.model.name for each in self.order}])
        self._index([*self.order, Reference(model)])

    def remove(self, name: str) -> None:
        kept = [reference for reference in self.order if reference.model.name != name]
        if len(kept) == len(self.order):
            raise InputError(f"there is no target named {name!r}")
        self._index(kept)

    def banks(self, small_only: bool) -> list[Bank]:
        if small_only not in self._banks:
            self._banks[small_only] = banks_of(list(self.order), small_only=small_only)
        return self._banks[small_only]

    def _index(self, references: list[Reference]) -> None:
        self.order = {reference: position for position, reference in enumerate(references)}
        self.families = Families(references)
        self.upright = any(reference.model.pattern.upright for reference in references)
        self._banks = {False: banks_of(references)}


def _warn_of_namesakes(names: Iterable[str]) -> None:
    if shared := [name for name, count in Counter(names).items() if count > 1]:
        text = f"several targets are named {shared[0]!r}, so their sightings cannot be told apart"
        warnings.warn(text, UserWarning, stacklevel=4)
