"""The instances of one frame: which prints are known to be there, and which pixels they have explained."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby, islice, permutations
from numbers import Integral

import numpy as np

from recognizer.errors import InputError
from recognizer.features.pyramid import Pyramid
from recognizer.geometry.camera import Camera
from recognizer.tracking.naming.instance import Instance, instance_at
from recognizer.tracking.naming.lookalikes import Lookalike
from recognizer.tracking.naming.naming import named, prevails
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.hypotheses import Hypothesis
from recognizer.tracking.search.verification import distance_from
from recognizer.tracking.surfaces.warp import FLAT, Warp, transfer

MAX_COPIES = 1000  # More prints than a frame has room for.
SURE_FIT = 0.7  # An instance that fits worse may be a row of pips aligned one step off, and must not hide the true one.
CONTESTED = 0.5  # Of an instance's patches. A print that merely lies on another has none on the other's claim.
SAME_SPOT = 0.1  # Of a print's side: nearer than the steps of a repeated motif, and further than a hypothesis errs.


class Scene:
    """Instances enter through `admit`, which names them and settles their conflicts."""

    def __init__(self, frame: Pyramid, camera: Camera, catalogue: Catalogue, copies: int) -> None:
        self.frame, self.camera, self._catalogue, self._copies = frame, camera, catalogue, copies
        self._capacity = copies * catalogue.families.count
        self.instances: list[Instance] = []
        self.suspects: set[Instance] = set()  # Tracked ones that may have been swapped for a look-alike.
        self.refused: list[Instance] = []  # Unknown prints, and instances that lost their pixels to a rival.
        self._unknown: list[Instance] = []
        # Targets that were aligned with one print, although they are not known as look-alikes, and their two warps.
        self._rivals: dict[tuple[Reference, Reference], tuple[Warp, Warp]] = {}
        self._tried: set[tuple[Instance, Reference]] = set()

    @property
    def complete(self) -> bool:
        """Whether every target has all the prints that may be reported."""
        if len(self.instances) < self._capacity:
            return False
        counts = Counter(instance.reference for instance in self.instances) if len(self.instances) > 1 else None
        return counts is None or (len(counts) == len(self._catalogue) and min(counts.values()) >= self._copies)

    @property
    def sure(self) -> list[Instance]:
        return [each for each in self.instances if self._is_sure(each)]

    @property
    def explaining(self) -> list[Instance]:
        """Those whose corners need no further look. An unknown print's would draw away its look-alikes' matches."""
        known = self.instances + self._unknown
        return known and [each for each in known if self._is_sure(each)]

    def wants(self, reference: Reference) -> bool:
        return not self.instances or sum(each.reference is reference for each in self.sure) < self._copies

    def has_seen(self, reference: Reference, hypothesis: Hypothesis) -> bool:
        """Return whether a hypothesis would lead to a print for which its target has been considered already."""
        return any(
            alike.reference is reference
            and distance_from(hypothesis, *reference.size, each.alignment.warp.parameters, alike.quarters)
            < SAME_SPOT * each.alignment.side
            for each in (*self.instances, *self.refused)
            for alike in (Lookalike(each.reference, 0), *self._catalogue.families.of(each.reference))
        )

    def admit(self, aligned: Instance, *, tracked: bool = False, trusted: bool = False) -> Instance | None:
        """Add an instance under its right name, and return it; or None if it has no name, or loses its pixels.

        A `trusted` one keeps its name unchecked, unless its target has look-alikes.
        """
        families = self._catalogue.families
        unchecked = trusted and not families.has_others(aligned.reference)
        instance = aligned if unchecked else named(aligned, families, tracked=tracked)
        if instance is None:
            self.refused.append(aligned)
            self._unknown.append(aligned)
            return None
        if not self.instances:
            self.instances = [instance]
            return instance
        rivals = [each for each in self.instances if max(each.share_of(instance), instance.share_of(each)) > CONTESTED]
        for one, other in (pair for rival in rivals for pair in permutations((instance, rival))):
            flat = not (one.alignment.warp.is_posed or other.alignment.warp.is_posed)
            if flat and not families.related(one.reference, other.reference):
                self._rivals[one.reference, other.reference] = one.alignment.warp, other.alignment.warp
                self._tried.add((one, other.reference))
        if any(prevails(rival, instance) for rival in rivals):
            self.refused.append(instance)
            return None
        self.refused += rivals
        self.instances = [*(each for each in self.instances if each not in rivals), instance]
        return instance

    def try_rivals(self) -> None:
        """Where two targets both fitted one print, either may be the right name for the other's further prints."""
        for (target, rival), (own, other) in list(self._rivals.items()):
            for each in self.instances:
                if each.reference is target and (each, rival) not in self._tried:
                    self._tried.add((each, rival))
                    start = np.empty(FLAT)
                    transfer(each.alignment.warp.parameters, own.parameters, other.parameters, start)
                    if found := instance_at(rival, self.frame, Warp(start)):
                        self.admit(found)

    def _is_sure(self, instance: Instance) -> bool:
        return instance not in self.suspects and instance.comparison.fit >= SURE_FIT

    def reported(self, rank: Callable[[Instance], tuple[float, ...]]) -> list[Instance]:
        """Return each target's first few instances by `rank`, in the order of the targets."""
        if len(self.instances) < 2:
            return self.instances
        ordered = sorted(self.instances, key=lambda each: (self._catalogue.position(each.reference), rank(each)))
        return [
            each for _, same in groupby(ordered, lambda each: each.reference) for each in islice(same, self._copies)
        ]


def checked_copies(copies: int) -> int:
    if not isinstance(copies, Integral) or not 1 <= copies <= MAX_COPIES:
        raise InputError(f"copies must be a whole number from 1 to {MAX_COPIES:,}, got {copies!r}")
    return int(copies)
