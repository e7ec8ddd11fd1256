"""Naming a place. Look-alikes all align to the same print, so only the cells in which they differ can decide."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from recognizer.arrays import Floats
from recognizer.tracking.align.alignment import Start, align
from recognizer.tracking.align.cover import is_island, is_stranger
from recognizer.tracking.align.place import Place
from recognizer.tracking.align.reference import HALF_TURN, Reference
from recognizer.tracking.align.swatch import Likeness, grid_for
from recognizer.tracking.align.votes import Votes, vote

# Who is kin.
_SAME_SHAPE = 1.06  # A ratio of aspects. Pictures that are cut more differently meet as rivals instead.
_KIN_SIDE_PX = 128
_KEPT_FAMILIES = 128  # Of the targets last seen. They keep their members unpacked.
_SHARED_DETAIL = 0.15  # Of the cells with detail: a trading card's frame.
_SHARED_CELLS = 0.5  # Or of all cells: a playing card's white.

# What the votes decide.
_CHALLENGERS = 3  # The kin that fit best. Whoever beats these beats the others.
_HUE_WEIGHT = 0.1  # In that fit, against the mismatch: enough to rank pictures that differ in nothing else.
EXACT_FIT = 0.96  # A place that fits better leaves no room for a rival that is merely cut differently.
_MAX_RENAMINGS = 3
_MIN_MAJORITY = 1.3  # Between two places that each have a name, a narrower lead will do. Below it, the better fit wins,
_INCUMBENCY = 0.98  # and of equals the one that was there first.
_BEYOND_DOUBT = 0.8  # With this share of its patches or cells agreeing, a target without kin needs no second look.
_RIGHT_WAY_UP = 0.45  # It is not upside down if that share exceeds its own symmetry by so much.
_SLIVER = 0.15  # Of a print. With less in the frame it is a sliver,
_CLOSE_UP = 0.5  # unless that part is this much of the frame's side.


class Kin(NamedTuple):
    """A target that looks like another when it is laid on it, as it is or upside down."""

    reference: Reference
    turned: bool
    fit: float = 0.0  # The share of their detail that the two have in common.


class Families:
    """Who looks like whom among `count` targets. Each is compared with those `resembling` it when it is first seen."""

    def __init__(self, resembling: Callable[[Reference], Iterable[Reference]], count: int) -> None:
        self._resembling, self.count = resembling, count
        self.kin_of = lru_cache(_KEPT_FAMILIES)(self._kin_of)

    def _kin_of(self, reference: Reference) -> list[Kin]:
        """Return a target's look-alikes. A symmetrical one is among its own."""
        laid = ((other, turned) for other in self._resembling(reference) for turned in (False, True))
        return [kin for way in laid if way != (reference, False) and (kin := as_kin(reference, *way))]

    def has_kin(self, reference: Reference) -> bool:
        """Return whether a target looks like any but itself."""
        return any(kin.reference is not reference for kin in self.kin_of(reference))

    def related(self, one: Reference, other: Reference) -> bool:
        return one is other or any(kin.reference is other for kin in self.kin_of(one))


def as_kin(reference: Reference, other: Reference, turned: bool) -> Kin | None:
    """Return another target as one of a target's kin, or None if they are not alike that way up."""
    (width, height), (other_width, other_height) = reference.size, other.size
    if not 1 / _SAME_SHAPE < width * other_height / (height * other_width) < _SAME_SHAPE:
        return None
    grid = grid_for(reference.size, _KIN_SIDE_PX)
    likeness = Likeness(reference.swatch(grid), other.swatch(grid, turned))
    alike = likeness.fit >= _SHARED_DETAIL or likeness.alike.sum() >= _SHARED_CELLS * likeness.known.sum() > 0
    return Kin(other, turned, likeness.fit) if alike else None


def named(place: Place, families: Families, *, tracked: bool = False) -> Place | None:
    """Return the place under its right name, or None if it is a stranger's or has no name yet.

    A `tracked` place keeps its name, and its way up, while what would tell is hidden.
    """
    if not tracked and families.count > 1 and _is_sliver(place):
        return None
    for renamings in itertools.count():
        upright = 1 if tracked else place.alignment.share - _RIGHT_WAY_UP
        family = [k for k in families.kin_of(place.reference) if k.reference is not place.reference or k.fit > upright]
        if (not family and _is_beyond_doubt(place)) or _nothing_new(place):
            return place
        contests = _contests(place, family)
        winner = next((kin for kin, votes in contests if votes.reversed.decided and votes.rival), None)
        if winner is None:
            break
        if renamings == _MAX_RENAMINGS or (renamed := _as(winner, place)) is None:
            return None
        place, tracked = renamed, False

    rivals = [votes for kin, votes in contests if kin.reference is not place.reference and votes.differing.any()]
    if is_stranger(place, [votes.differing for votes in rivals]):
        return None
    if not (tracked or (all(votes.decided for votes in rivals) and not is_island(place.likeness))):
        return None
    place.excused = ~place.likeness.faithful
    return place


def prevails(place: Place, rival: Place) -> bool:
    """Return whether a place explains the pixels that it shares with a rival at least as well."""
    place, rival = _at_its_best(place, rival), _at_its_best(rival, place)
    small, large = sorted((place, rival), key=lambda each: each.extent.side)
    votes = vote(small.likeness, _laid_on(large, small))
    if max(votes.own, votes.rival) > _MIN_MAJORITY * min(votes.own, votes.rival):
        return (votes.own > votes.rival) == (small is place)
    return place.likeness.fit * place.extent.side >= _INCUMBENCY * rival.likeness.fit * rival.extent.side


def _is_beyond_doubt(place: Place) -> bool:
    if not place.alignment.whole or (share := place.alignment.share) == 1:
        return place.alignment.whole
    return not place.reference.two_toned and (share >= _BEYOND_DOUBT or place.likeness.fit >= _BEYOND_DOUBT)


def _nothing_new(place: Place) -> bool:
    if place.excused is None:
        return False
    return not (place.likeness.known & ~place.likeness.faithful & ~place.excused).any()


def _contests(place: Place, family: Sequence[Kin]) -> list[tuple[Kin, Votes]]:
    """Return the votes against the kin that fit the print best, the best first."""
    seen = place.likeness.seen
    likenesses = {kin: Likeness(kin.reference.swatch(seen.grid, kin.turned), seen) for kin in family}

    def misfit(kin: Kin) -> float:
        apart = np.abs(likenesses[kin].expected.hues - seen.hues)
        return likenesses[kin].total + _HUE_WEIGHT * float(apart.sum(where=seen.known)) / apart.size

    challengers = sorted(family, key=misfit)[:_CHALLENGERS]
    if place.likeness.fit < EXACT_FIT:  # Pictures are seldom cut quite alike, so these get an alignment of their own.
        likenesses |= {kin: _laid_on(rival, place) for kin in challengers if (rival := _as(kin, place))}
    return [(kin, vote(place.likeness, likenesses[kin])) for kin in challengers]


def _as(kin: Kin, place: Place) -> Place | None:
    """Return the same print, aligned as another target."""
    start = place.from_square @ (HALF_TURN if kin.turned else np.eye(3)) @ kin.reference.to_square
    alignment = align(kin.reference, place.frame, start, Start.EXPECTED)
    return Place(kin.reference, alignment, place.frame) if alignment else None


def _at_its_best(place: Place, rival: Place) -> Place:
    """A place that is aligned worse than its rival would lose for that alone, so it may start again from there."""
    if place.reference is rival.reference or place.alignment.share >= rival.alignment.share:
        return place
    again = _as(Kin(place.reference, False), rival)
    return again if again and again.alignment.share > place.alignment.share else place


def _laid_on(rival: Place, place: Place) -> Likeness:
    """Return how a rival's picture compares with the frame, on the cells of a place."""
    seen = place.likeness.seen
    from_square = np.linalg.solve(rival.alignment.frame_from_reference, place.from_square)
    return Likeness(rival.reference.swatch_at(cast(Floats, from_square), seen.grid), seen)


def _is_sliver(place: Place) -> bool:
    """The frame's edge may leave too little of a print to tell it from other targets of its brand."""
    scale, side, _ = place.extent
    return side**2 < _SLIVER * (scale * place.reference.side) ** 2 and side < _CLOSE_UP * min(place.frame.size)
