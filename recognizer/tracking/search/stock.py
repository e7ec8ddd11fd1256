"""The targets of a large collection, of which only those that a frame may show are unpacked."""

from collections import deque
from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary, WeakValueDictionary

from recognizer.targets.collection import Collection
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.hypotheses import KeypointMatches
from recognizer.tracking.search.shortlist import Shortlist

_LISTED = 6  # In one draw. Further prints are listed in the next, once these have explained their corners.
_RELATIVES = 12  # Of a larger family, naming moves on from these to their own.
_KEPT = 64  # References that stay unpacked when nothing else holds them. Each takes about a megabyte.


class Stock:
    """It takes a frame's corners and proposes targets, as a bank does."""

    def __init__(self, collection: Collection) -> None:
        self._collection, shortlist = collection, Shortlist(collection)
        self._shortlist, self.pattern = shortlist, shortlist.pattern
        self.clear, self.add, self.drop = shortlist.clear, shortlist.add, shortlist.drop
        uncoded = set(collection.uncoded)
        self.names = {position: name for position, name in enumerate(collection.names) if position not in uncoded}
        self.positions: WeakKeyDictionary[Reference, int] = WeakKeyDictionary()
        self._references: WeakValueDictionary[int, Reference] = WeakValueDictionary()
        self._recent: deque[Reference] = deque(maxlen=_KEPT)

    def remove(self, name: str) -> None:
        self.names = {position: other for position, other in self.names.items() if other != name}

    def proposals(self, wanted: Callable[[Reference], bool], depth: int) -> Iterator[tuple[Reference, KeypointMatches]]:
        """Yield the listed targets with their matches. Every corner has one, whatever the `depth`."""
        for position, matches in self._shortlist.best(_LISTED):
            if position in self.names and wanted(reference := self._unpacked(position)):
                yield reference, matches

    def resembling(self, reference: Reference) -> list[Reference]:
        """Return a target of this stock, and those that may be its kin."""
        others = self._shortlist.resembling(self.positions[reference], _RELATIVES)
        return [reference, *(self._unpacked(position) for position in others if position in self.names)]

    def _unpacked(self, position: int) -> Reference:
        if (reference := self._references.get(position)) is None:
            reference = self._references[position] = Reference(self._collection.appearance(position))
            self.positions[reference] = position
            self._recent.append(reference)
        return reference
