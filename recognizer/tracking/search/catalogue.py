"""The targets that a search looks for."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterable

from recognizer.errors import InputError
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.align.naming import Families
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.matching import Bank, banks_of
from recognizer.tracking.search.stock import Stock

MAX_VOTING = 64  # Targets whose ferns all vote, which finds most. More are shortlisted, which costs the same for any.

Voter = Bank | Stock


class Catalogue:
    """The targets in their order, with their families and with what matches corners to them."""

    def __init__(self, models: Iterable[Model | Collection]) -> None:
        collection = Collection(models)
        _warn_of_namesakes(collection.names)
        self._stock = Stock(collection) if len(collection) > MAX_VOTING else None
        self._next_positions = itertools.count(len(collection))
        voting = range(len(collection)) if self._stock is None else collection.uncoded
        self._index({Reference(collection[position]): position for position in voting})

    def __len__(self) -> int:
        return len(self._voting) + (len(self._stock.names) if self._stock else 0)

    def add(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError("expected a model, as recognizer.train and recognizer.load return it")
        _warn_of_namesakes([model.name, *self._names()])
        self._index(self._voting | {Reference(model): next(self._next_positions)})

    def remove(self, name: str) -> None:
        if name not in self._names():
            raise InputError(f"there is no target named {name!r}")
        if self._stock:
            self._stock.remove(name)
        self._index({reference: at for reference, at in self._voting.items() if reference.model.name != name})

    def position(self, reference: Reference) -> int:
        """Return a number that sorts the targets as they were given."""
        return (self._stock.positions if self._stock and reference not in self._voting else self._voting)[reference]

    def voters(self, small_only: bool) -> list[Voter]:
        return [self._stock, *self._banks[small_only]] if self._stock else [*self._banks[small_only]]

    def _names(self) -> set[str]:
        return {
            *(reference.model.name for reference in self._voting),
            *(self._stock.names.values() if self._stock else ()),
        }

    def _resembling(self, reference: Reference) -> Iterable[Reference]:
        return self._stock.resembling(reference) if self._stock and reference not in self._voting else self._voting

    def _index(self, voting: dict[Reference, int]) -> None:
        self._voting = voting
        self.families = Families(self._resembling, len(self))
        self.upright = any(reference.model.pattern.upright for reference in voting)
        self._banks = {small_only: banks_of(list(voting), small_only=small_only) for small_only in (False, True)}


def _warn_of_namesakes(names: Iterable[str]) -> None:
    if shared := [name for name, count in Counter(names).items() if count > 1]:
        text = f"several targets are named {shared[0]!r}, so their sightings cannot be told apart"
        warnings.warn(text, UserWarning, stacklevel=4)
