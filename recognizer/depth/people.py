"""From things to people: part each thing around its heads, and keep the parts that pass the screen."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from recognizer.arrays import Bytes
from recognizer.depth.anatomy import PARTS
from recognizer.depth.cutout import PIXEL_M, Cutout
from recognizer.depth.screening import MIN_LOG_ODDS
from recognizer.depth.separation import Suspect, find_heads, separate

_CLEAR_MARGIN = 3.0  # Someone this sure is reported before the things behind them are looked at.
_ADULT_M2 = 0.5
_MAX_HEADLESS_M2 = 1.2  # Nobody is this large, and what they touch can be parted from them only around a head.
# Beside a person, a head need only be likelier than not: refusing a true one spoils the skeleton of the other, too.
_COMPANY_MARGIN = -MIN_LOG_ODDS
_COMPANY_SHARE, _BESIDE_M = 0.6, 0.35  # Of the other's area; between their middles.
_MIN_BODY_SHARE = 0.4  # A thing with no head, and less body than this, is not worth measuring.
_MIN_HEAD_M2, _MIN_TRUNK_M2 = 0.01, 0.025  # What must show of someone, for the screen to learn them as a person.
_HEADLESS_M2 = 0.06
_TRUNK = [PARTS.index(part) for part in ("neck", "torso", "left_shoulder", "right_shoulder")]


def find_people(things: Iterable[Suspect], margin_of: Callable[[Suspect], float]) -> Iterator[Cutout]:
    """Yield the clear people in the order of their things, and then the doubtful ones."""
    doubtful = []
    for thing in things:
        for margin, person in sorted(_people_in(thing, margin_of), key=lambda found: -_prominence(found[1])):
            if margin > _CLEAR_MARGIN:
                yield person
            else:
                doubtful.append((margin, person))
    yield from (
        person
        for _, person in sorted(doubtful, key=lambda found: -(found[0] - _COMPANY_MARGIN) * _prominence(found[1]))
    )


def judged_suspects(things: Iterable[Suspect], truth: Bytes) -> Iterator[tuple[Suspect, bool]]:
    """Yield what `find_people` would first show the screen, and whether a frame's true labels make it a person."""
    for thing in things:
        heads = find_heads(thing.answers)
        for suspect in filter(None, _suspects(thing, heads)):
            areas_m2 = np.bincount(suspect.cutout.pick(truth), minlength=len(PARTS)) * PIXEL_M**2
            has_head, trunk_m2 = areas_m2[PARTS.index("head")] > _MIN_HEAD_M2, areas_m2[_TRUNK].sum()
            if has_head and trunk_m2 > _MIN_TRUNK_M2:
                yield suspect, True
            elif not has_head and (trunk_m2 < _HEADLESS_M2 or len(heads) > 1):  # What lies between may go either way.
                yield suspect, False


def _people_in(thing: Suspect, margin_of: Callable[[Suspect], float]) -> list[tuple[float, Cutout]]:
    """Return the people in a thing, with their margins. A head that makes no person gives its pixels back."""
    heads = find_heads(thing.answers)
    while True:
        suspects = _suspects(thing, heads)
        margins = [margin_of(suspect) if suspect else -np.inf for suspect in suspects]
        best = suspects[np.argmax(margins)] if max(margins) > 0 else None
        people = [
            (margin, one.cutout)
            for margin, one in zip(margins, suspects, strict=True)
            if one and best and (margin > 0 or (margin > _COMPANY_MARGIN and _stands_beside(one, best)))
        ]
        if len(people) == len(heads) or len(heads) <= 1:
            return people
        del heads[np.argmin(margins)]


def _stands_beside(one: Suspect, person: Suspect) -> bool:
    """Return whether a suspect is about as large as a person, and has ground of its own."""
    x, _, z = one.answers.points.mean(axis=0) - person.answers.points.mean(axis=0)
    return bool(np.hypot(x, z) > _BESIDE_M and len(one.cutout.sites) > _COMPANY_SHARE * len(person.cutout.sites))


def _suspects(thing: Suspect, heads: list[int]) -> list[Suspect | None]:
    if heads:
        return separate(thing, heads)
    body_share, area_m2 = 1 - thing.answers.probabilities[:, 0].mean(), len(thing.cutout.sites) * PIXEL_M**2
    return [thing if body_share > _MIN_BODY_SHARE and area_m2 < _MAX_HEADLESS_M2 else None]


def _prominence(person: Cutout) -> float:
    return min(len(person.sites) * PIXEL_M**2, _ADULT_M2) / float(person.points[:, 2].mean())
