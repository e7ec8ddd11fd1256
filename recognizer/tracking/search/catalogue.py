"""The targets that a search looks for."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterable

from recognizer.errors import InputError
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.naming.lookalikes import Families
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.indexed import IndexedTargets
from recognizer.tracking.search.matching import FernMatcher, Matcher

MAX_VOTING = 8  # Targets whose ferns each vote, which finds most. More are indexed, which costs the same for any.


class Catalogue:
    """The targets in their order, with their look-alikes and with what matches corners to them."""

    def __init__(self, models: Iterable[Model | Collection]) -> None:
        collection = Collection(models)
        _warn_of_namesakes(collection.names)
        self._indexed = IndexedTargets(collection) if len(collection) > MAX_VOTING else None
        self._next_positions = itertools.count(len(collection))
        voting = range(len(collection)) if self._indexed is None else collection.uncoded
        self._list({FernMatcher(Reference(collection[position])): position for position in voting})

    def __len__(self) -> int:
        return self.families.count

    def add(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError("expected a model, as recognizer.train and recognizer.load return it")
        _warn_of_namesakes([model.name, *self._names()])
        self._list(self._voting | {FernMatcher(Reference(model)): next(self._next_positions)})

    def remove(self, name: str) -> None:
        if name not in self._names():
            raise InputError(f"there is no target named {name!r}")
        if self._indexed:
            self._indexed.remove(name)
        self._list({each: at for each, at in self._voting.items() if each.reference.model.name != name})

    def position(self, reference: Reference) -> int:
        """Return a number that sorts the targets as they were given."""
        indexed = self._indexed and reference not in self._positions
        return (self._indexed.positions if self._indexed and indexed else self._positions)[reference]

    def _names(self) -> set[str]:
        indexed = self._indexed.names.values() if self._indexed else ()
        return {*(reference.model.name for reference in self._positions), *indexed}

    def _resembling(self, reference: Reference) -> list[Reference]:
        return [*(self._indexed.resembling(reference) if self._indexed else ()), *self._positions]

    def _list(self, voting: dict[FernMatcher, int]) -> None:
        self._voting, self._positions = voting, {each.reference: at for each, at in voting.items()}
        self.matchers: list[Matcher] = [*([self._indexed] if self._indexed else []), *voting]
        self.has_solids = any(reference.model.layout for reference in self._positions)
        self.has_solids |= bool(self._indexed and self._indexed.solids & self._indexed.names.keys())
        self.patterns = {each.pattern.key: each.pattern for each in self.matchers}
        self.families = Families(self._resembling, len(voting) + (len(self._indexed.names) if self._indexed else 0))


def _warn_of_namesakes(names: Iterable[str]) -> None:
    if shared := [name for name, count in Counter(names).items() if count > 1]:
        text = f"several targets are named {shared[0]!r}, so their sightings cannot be told apart"
        warnings.warn(text, UserWarning, stacklevel=4)
