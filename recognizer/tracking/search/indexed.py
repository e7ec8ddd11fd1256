"""Many targets, which are found through their index. Only those that a frame may show are unpacked."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from recognizer.arrays import Ints
from recognizer.targets.codes import WORDS, answer, coded_pattern, codes_of
from recognizer.targets.collection import Collection
from recognizer.targets.index import TABLES, nearest
from recognizer.tracking.reference import SOLID_EFFORT, Reference
from recognizer.tracking.search.hypotheses import STRONG_SUPPORT, Hypothesis, hypotheses
from recognizer.tracking.search.matching import DEPTH, HYPOTHESES, Pool, Request
from recognizer.tracking.search.rounds import SQUEEZES
from recognizer.tracking.search.shortlist import FAR, NEIGHBOURS, PLAIN, STRICT, TWINS, Shortlist, match_in_full

LISTED = 8  # Targets that are matched in full in one draw. Further prints are listed once these have explained theirs.
# In a coarse, a fine and a steep round, the list ends once so many have had no strong hypothesis. The second row is for
# a deep request among few targets, whose list is longer too: look-alikes share out their matches, and so rank low.
GUESSES = (3, 3, 4), (9, 15, 12)
CLOSE_GUESSES = 3, 1  # Likewise for a close-up, among few targets and among many.
# So many targets stay unpacked when nothing else holds them, at about a megabyte each. With no more than that, every
# hypothesis is tried, and all tables are asked. With more, only the fine rounds ask all, and the others this many.
KEPT, QUICK_TABLES = 64, 12
# Among many, the first on the list is worth unpacking without a strong hypothesis if it has so many times the score of
# the third, and this much support. A close-up needs no support: it shows only a few keypoints.
CLEAR_LEAD, FAIR_SUPPORT = 1.4, 5

Candidate = tuple[Hypothesis, Reference]


class _Listing(NamedTuple):
    """How a list of targets is drawn up."""

    coarse: int  # 1 if only the coarse keypoints count.
    length: int
    guesses: int
    close_from: int = 0  # For a close-up, the first corner that counts.


class IndexedTargets:
    def __init__(self, collection: Collection) -> None:
        self.pattern = coded_pattern()
        self._collection, self._shortlist = collection, Shortlist(collection.code_index)
        uncoded = set(collection.uncoded)
        self.names = {position: name for position, name in enumerate(collection.names) if position not in uncoded}
        self.solids = {position for position, shape in enumerate(collection.shapes) if shape}
        counts = np.diff(collection.code_index.codes.bounds)
        self._on_solids = np.repeat([shape is not None for shape in collection.shapes], counts)
        self.positions: WeakKeyDictionary[Reference, int] = WeakKeyDictionary()
        self._references: WeakValueDictionary[int, Reference] = WeakValueDictionary()
        self._recent: deque[Reference] = deque(maxlen=KEPT)
        self._answers = np.empty((WORDS, 0), np.uint64)

    def remove(self, name: str) -> None:
        self.names = {position: other for position, other in self.names.items() if other != name}

    def candidates(self, pool: Pool, request: Request) -> Iterator[Candidate]:
        corners, tier, few = pool.corners, request.round.tier, len(self.names) <= KEPT
        if self._answers.shape[1] != len(corners.live):
            self._answers = np.empty((WORDS, len(corners.live)), np.uint64)
        neighbours, first = pool.votes(self, 2 * NEIGHBOURS)
        depth = request.depth if few else 1  # Among many, it doubles the time and finds no more covers.
        coarse = int(request.round.coarse_keypoints or tier == 2)
        tables, allowed = self._shortlist.index.tables, self._shortlist.allowed[coarse]
        answer(corners.leaves, first, pool.count, self._answers)
        if (
            tier == 2 and request.round.views[0].squeeze == SQUEEZES[1]
        ):  # Such a view is taken only for the solids' sake.
            nearest(tables, self._on_solids, self._answers, corners.live, first, FAR, QUICK_TABLES, neighbours)
            return iter(self._listed(pool, request, neighbours, _Listing(0, LISTED, 1)))
        asked = TABLES if few or (tier == 1 and not coarse) else QUICK_TABLES
        nearest(tables, allowed, self._answers, corners.live, first, FAR, asked, neighbours)
        # A shallow draw with no new corners looks for a second print, which leads the list if it is there.
        guesses = 1 if request.depth == 1 and first == pool.count else GUESSES[depth > 1][tier]
        found = self._listed(pool, request, neighbours, _Listing(coarse, LISTED * depth, guesses))
        # A close-up has all its few matches in the coarsest views, where the chance ones of a finer view bury them.
        if tier == 0 and first == 0 and pool.count and all(each.support < STRONG_SUPPORT for each, _ in found):
            scales = corners.frames[: pool.count, 2]
            if first := int(np.argmax(scales > scales[0])):
                neighbours = np.full_like(neighbours, FAR)
                nearest(tables, allowed, self._answers, corners.live, first, FAR, TABLES, neighbours)
                found += self._listed(
                    pool, request, neighbours, _Listing(coarse, LISTED, CLOSE_GUESSES[not few], first)
                )
        return iter(found)

    def _listed(self, pool: Pool, request: Request, neighbours: Ints, listing: _Listing) -> list[Candidate]:
        """Match the targets that score best in full, and return the hypotheses that are worth trying."""
        every, allowed, failures = self._shortlist.index.codes, self._shortlist.allowed[listing.coarse], 0
        few, candidates = len(self.names) <= KEPT, []
        ranked = self._shortlist.ranked(pool.corners, neighbours, FAR, listing.length, -1, STRICT if few else PLAIN)
        for target, score in ranked:
            known = self._references.get(target)
            count = 0 if target not in self.names else request.wanted(known) if known else HYPOTHESES
            if not count or failures == listing.guesses:
                continue
            codes, effort = every.of_target(target), SOLID_EFFORT if target in self.solids else 1
            close = listing.close_from
            votes, first = (np.zeros((pool.count, 2), np.int32), close) if close else pool.votes((self, target))
            match_in_full(codes.bits, allowed[every.bounds[target] :], self._answers, neighbours, first, votes)
            found = hypotheses(
                pool.corners, votes, codes.places, depth=DEPTH, oriented=True, count=count, effort=effort
            )
            strong = found[0].support >= STRONG_SUPPORT
            leads = target == ranked[0][0] and (len(ranked) < 3 or score > CLEAR_LEAD * ranked[2][1])
            failures += not strong
            if strong or few or (leads and (close or found[0].support >= FAIR_SUPPORT)):
                candidates += [(each, self._unpacked(target)) for each in found]
        return candidates

    def resembling(self, reference: Reference) -> list[Reference]:
        """Return those of these targets that may look like one, itself included. Naming moves on to their own."""
        if (position := self.positions.get(reference)) is not None:
            codes = self._shortlist.index.codes.of_target(position)
            others = [position, *self._shortlist.sharing(codes, TWINS[0], but=position)]
        elif len((codes := codes_of(reference.model)).bits):
            others = self._shortlist.sharing(codes, TWINS[0])
        else:  # Without codes, only a comparison tells, and that unpacks them all.
            others = list(self.names) if len(self.names) <= KEPT else []
        return [self._unpacked(other) for other in others if other in self.names]

    def _unpacked(self, position: int) -> Reference:
        if (reference := self._references.get(position)) is None:
            reference = self._references[position] = Reference(self._collection.appearance(position))
            self.positions[reference] = position
            self._recent.append(reference)
        return reference
