"""From things to people: part each thing around its heads, and keep the parts that pass the screen.

Each head claims the points that are cheapest to reach from it. A step is cheap if it is short, and if it joins parts
that are joined in a body: so an arm stays with its shoulder, though its hand rests on someone else's.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Singles
from recognizer.depth.anatomy import PARTS
from recognizer.depth.cutout import PIXEL_M, Cutout
from recognizer.depth.parts import Answers
from recognizer.depth.screening import MIN_LOG_ODDS
from recognizer.jit import allocating_kernel

_CLEAR_MARGIN = 3.0  # Someone this sure is reported before the things behind them are looked at.
_ADULT_M2 = 0.5
_MAX_HEADLESS_M2 = 1.2  # Nobody is this large, and what they touch can be parted from them only around a head.
# Beside a person, a head need only be likelier than not: refusing a true one spoils the skeleton of the other, too.
_COMPANY_MARGIN = -MIN_LOG_ODDS
_COMPANY_SHARE, _BESIDE_M = 0.6, 0.35  # Of the other's area; between their middles.
_MIN_BODY_SHARE = 0.4  # A thing with no head, and less body than this, is not worth measuring.
_SHOWN_HEAD_M2, _SHOWN_TRUNK_M2 = 0.01, 0.025  # What must show, for the screen to learn someone as a person.
_HEADLESS_M2 = 0.06
_TRUNK = [PARTS.index(part) for part in ("neck", "torso", "left_shoulder", "right_shoulder")]

_HEAD = PARTS.index("head")
_HEAD_RADIUS_M, _HEADS_APART_M = 0.13, 0.26
_MIN_HEAD_M2 = 0.004  # Of certain pixels. A whole face has five times as much.
_MAX_HEADS = 8
_FURNITURE_RADIUS_M, _FURNITURE_PROBABILITY = 0.12, 0.65
_MIN_FURNITURE_SHARE = 0.15  # Less does no harm, and may be a coat or a bag.
_MISFIT_COST = 8.0  # How many times dearer a step is between parts that no body joins.
_MAX_STEP_M = 0.6  # From a chest to the hand of an arm that points at the camera.
_FEWEST_POINTS = 8


def _joined_parts() -> Singles:
    """Return a (parts, parts) table with 1 where two parts are the same or adjoin."""
    table = np.eye(len(PARTS), dtype=np.float32)
    chains = [["head", "neck", "torso"], ["left_hip", "right_hip"]]
    for side in ("left", "right"):
        arm, leg = ("shoulder", "elbow", "forearm", "hand"), ("hip", "knee", "shin", "foot")
        chains += [["torso", *(f"{side}_{part}" for part in limb)] for limb in (arm, leg)]
        chains.append(["neck", f"{side}_shoulder"])
    for chain in chains:
        indices = [PARTS.index(part) for part in chain]
        table[indices[1:], indices[:-1]] = table[indices[:-1], indices[1:]] = 1
    return table


_JOINED = _joined_parts()


class Suspect(NamedTuple):
    """What may be one person: a thing or a part of one, and the answers that lie on it."""

    cutout: Cutout
    answers: Answers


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
        heads = _find_heads(thing.answers)
        for suspect in filter(None, _suspects(thing, heads)):
            areas_m2 = np.bincount(suspect.cutout.pick(truth), minlength=len(PARTS)) * PIXEL_M**2
            has_head, trunk_m2 = areas_m2[_HEAD] > _SHOWN_HEAD_M2, areas_m2[_TRUNK].sum()
            if has_head and trunk_m2 > _SHOWN_TRUNK_M2:
                yield suspect, True
            elif not has_head and (trunk_m2 < _HEADLESS_M2 or len(heads) > 1):  # What lies between may go either way.
                yield suspect, False


def _people_in(thing: Suspect, margin_of: Callable[[Suspect], float]) -> list[tuple[float, Cutout]]:
    """Return the people in a thing, with their margins. A head that makes no person gives its pixels back."""
    heads = _find_heads(thing.answers)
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
        return _separate(thing, heads)
    body_share, area_m2 = 1 - thing.answers.probabilities[:, 0].mean(), len(thing.cutout.sites) * PIXEL_M**2
    return [thing if body_share > _MIN_BODY_SHARE and area_m2 < _MAX_HEADLESS_M2 else None]


def _prominence(person: Cutout) -> float:
    return min(len(person.sites) * PIXEL_M**2, _ADULT_M2) / float(person.points[:, 2].mean())


def _find_heads(answers: Answers) -> list[int]:
    """Return the index of a point in the middle of each thing that looks like a head, the likeliest first."""
    weights = answers.probabilities[:, _HEAD] ** 2
    likely = np.flatnonzero(weights > 0.04)
    squared = ((answers.points[likely, None] - answers.points[likely]) ** 2).sum(axis=2)
    areas_m2 = (squared < _HEAD_RADIUS_M**2) @ weights[likely] * answers.area_m2
    heads: list[int] = []
    while len(heads) < _MAX_HEADS and areas_m2.max(initial=0) > _MIN_HEAD_M2:
        best = np.argmax(areas_m2 * weights[likely] * (areas_m2 > _MIN_HEAD_M2))
        heads.append(int(likely[best]))
        areas_m2[squared[best] < _HEADS_APART_M**2] = 0
    return heads


def _separate(whole: Suspect, heads: Sequence[int]) -> list[Suspect | None]:
    """Return the part of a thing that belongs to each of its heads, or None where that is next to nothing."""
    points, probabilities = whole.answers.points, whole.answers.probabilities
    furniture = _is_furniture(points, probabilities)
    if furniture.mean() < _MIN_FURNITURE_SHARE:
        if len(heads) == 1:
            return [whole]
        furniture[:] = False
    owners = _claim(points, probabilities, probabilities @ _JOINED, furniture, np.array(heads, np.int32))
    pixel_owners = owners[_nearest(whole.cutout.points, np.ascontiguousarray(points.T, np.float32))]
    return [
        Suspect(whole.cutout.part(pixel_owners == k), whole.answers.part(owners == k))
        if min(np.count_nonzero(owners == k), np.count_nonzero(pixel_owners == k)) >= _FEWEST_POINTS
        else None
        for k in range(len(heads))
    ]


@allocating_kernel
def _is_furniture(points: Floats, probabilities: Singles) -> Bools:
    """Return which points are background, by the mean answer around them."""
    result = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        excess = 0.0
        for j in range(len(points) if probabilities[i, 0] > _FURNITURE_PROBABILITY / 2 else 0):
            if _squared_distance(points, i, j) < _FURNITURE_RADIUS_M**2:
                excess += probabilities[j, 0] - _FURNITURE_PROBABILITY
        result[i] = excess > 0
    return result


@allocating_kernel
def _claim(points: Floats, probabilities: Singles, adjoining: Singles, barred: Bools, heads: Ints) -> Ints:
    """Return which head owns each point, or -1, by Dijkstra's algorithm. A step costs the square of its length."""
    owners, costs, settled = np.full(len(points), -1, np.int32), np.full(len(points), np.inf), barred.copy()
    for k, head in enumerate(heads):
        owners[head], costs[head], settled[head] = k, 0.0, False
    i = heads[0]
    while i >= 0:
        settled[i], following = True, -1
        for j in range(len(points)):
            if settled[j]:
                continue
            squared = _squared_distance(points, i, j)
            if squared < _MAX_STEP_M**2 and costs[i] + squared < costs[j]:
                fit = np.float32(0)
                for part in range(probabilities.shape[1]):
                    fit += adjoining[i, part] * probabilities[j, part]
                cost = costs[i] + squared * (1 + _MISFIT_COST * (1 - fit) ** 2)
                if cost < costs[j]:
                    owners[j], costs[j] = owners[i], cost
            if owners[j] >= 0 and (following < 0 or costs[j] < costs[following]):
                following = j
        i = following
    return owners


@allocating_kernel
def _squared_distance(points: Floats, i: int, j: int) -> float:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return float(x * x + y * y + z * z)


@allocating_kernel
def _nearest(points: Floats, columns: Singles) -> Ints:
    """Return, for each of (N, 3) points, the nearest of (3, M) others, where M is at most 1,024."""
    result = np.empty(len(points), np.int32)
    for i in range(len(points)):
        x, y, z, least = (
            np.float32(points[i, 0]),
            np.float32(points[i, 1]),
            np.float32(points[i, 2]),
            np.int32(2**31 - 1),
        )
        for j in range(columns.shape[1]):
            squared = (columns[0, j] - x) ** 2 + (columns[1, j] - y) ** 2 + (columns[2, j] - z) ** 2
            # The index rides in the low bits of a whole number, whose minimum vectorises.
            least = min(least, np.int32(np.int32(min(squared, np.float32(1)) * np.float32(1e6)) << 10 | j))
        result[i] = least & 1023
    return result
