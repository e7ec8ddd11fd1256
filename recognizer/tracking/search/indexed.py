"""Many targets, which are found through their index. Only those that a frame may show are unpacked."""

from collections import deque
from collections.abc import Iterator
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from recognizer.targets.codes import WORDS, answer, coded_pattern
from recognizer.targets.collection import Collection
from recognizer.targets.index import TABLES, nearest
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.hypotheses import STRONG_SUPPORT, Hypothesis, hypotheses
from recognizer.tracking.search.matching import DEPTH, HYPOTHESES, Pool, Request
from recognizer.tracking.search.shortlist import FAR, NEIGHBOURS, TWINS, Shortlist, match_in_full

LISTED = 8  # Targets that are matched in full in one draw. Further prints are listed once these have explained theirs.
GUESSES = 3, 5, 4  # In a coarse, a fine and a steep round, the list ends once so many have had no such hypothesis.
# Among few targets, both grow with the request's depth: look-alikes share out their matches, and so rank low.
# So many targets stay unpacked when nothing else holds them, at about a megabyte each. With no more than that, every
# hypothesis is tried, and all tables are asked. With more, only the fine rounds ask all, and the others this many.
KEPT, QUICK_TABLES = 64, 12


class IndexedTargets:
    def __init__(self, collection: Collection) -> None:
        self.pattern = coded_pattern()
        self._collection, self._shortlist = collection, Shortlist(collection.code_index)
        uncoded = set(collection.uncoded)
        self.names = {position: name for position, name in enumerate(collection.names) if position not in uncoded}
        self.positions: WeakKeyDictionary[Reference, int] = WeakKeyDictionary()
        self._references: WeakValueDictionary[int, Reference] = WeakValueDictionary()
        self._recent: deque[Reference] = deque(maxlen=KEPT)
        self._answers = np.empty((WORDS, 0), np.uint64)

    def remove(self, name: str) -> None:
        self.names = {position: other for position, other in self.names.items() if other != name}

    def candidates(self, pool: Pool, request: Request) -> Iterator[tuple[Hypothesis, Reference]]:
        corners, index, tier = pool.corners, self._shortlist.index, request.round.tier
        if self._answers.shape[1] != len(corners.live):
            self._answers = np.empty((WORDS, len(corners.live)), np.uint64)
        neighbours, first = pool.votes(self, 2 * NEIGHBOURS)
        few, failures = len(self.names) <= KEPT, 0
        depth = request.depth if few else 1  # Among many, it doubles the time and finds no more covers.
        allowed = self._shortlist.allowed[int(request.round.coarse_keypoints or tier == 2)]
        answer(corners.leaves, first, pool.count, self._answers)
        asked = TABLES if few or tier == 1 else QUICK_TABLES
        nearest(index.tables, allowed, self._answers, corners.live, first, FAR, asked, neighbours)
        for target, _ in self._shortlist.ranked(corners, neighbours, FAR, LISTED * depth):
            known = self._references.get(target)
            count = 0 if target not in self.names else request.wanted(known) if known else HYPOTHESES
            if count and failures < GUESSES[tier] * depth:
                codes, (votes, first) = index.codes.of_target(target), pool.votes((self, target))
                match_in_full(
                    codes.bits, allowed[index.codes.bounds[target] :], self._answers, neighbours, first, votes
                )
                found = hypotheses(corners, votes, codes.places, depth=DEPTH, oriented=True, count=count)
                strong = bool(found) and found[0].support >= STRONG_SUPPORT
                failures += not strong
                yield from ((each, self._unpacked(target)) for each in found if strong or few)

    def resembling(self, reference: Reference) -> list[Reference]:
        """Return one of these targets, and those that may look like it. Naming moves on from these to their own."""
        position = self.positions[reference]
        others = self._shortlist.sharing(self._shortlist.index.codes.of_target(position), TWINS[0], but=position)
        return [reference, *(self._unpacked(other) for other in others if other in self.names)]

    def _unpacked(self, position: int) -> Reference:
        if (reference := self._references.get(position)) is None:
            reference = self._references[position] = Reference(self._collection.appearance(position))
            self.positions[reference] = position
            self._recent.append(reference)
        return reference
