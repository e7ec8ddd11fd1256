"""Telling which few of a collection's targets a frame may show, without ferns.

The index gives each corner its few nearest keypoints among all targets, and a target scores by those of its matches
that agree with one another. The best few are then matched in full, by their codes.
"""

import math

import numpy as np
from numpy import bool_, float32, int32, uint8, uint16, uint64

from recognizer.arrays import Ints, Matrix, Vector
from recognizer.features.views import Corners
from recognizer.jit import clear, kernel, scratch
from recognizer.targets.codes import WORDS, Bits, Codes
from recognizer.targets.index import Index, nearest, nearest_of_all
from recognizer.tracking.search.hypotheses import Hypothesis, hypotheses
from recognizer.tracking.search.matches import TABLE_SHAPE, mark_neighbours, write_match

# Distances are in answers that differ.
NEIGHBOURS = 6  # Of a corner. Look-alikes share these out among them.
FAR = 24  # Hardly any right match is this far off.
_WEIGHTS = 4, 10  # A match weighs the first, and its lead over the corner's last neighbour, but at most the second.
# In that lead its own distance counts for so many halves, and a match that is behind is left out, unless it is nearer
# than the second number: many look-alikes leave no lead. Few targets need the strict rule, or chance buries the rest.
PLAIN, STRICT = (2, 0), (3, 7)
_COARSE = 2.4  # A target's coarse keypoints are those within this factor of its largest scale.
_SEEDS = 10  # Of a target's heaviest matches, each gathers those that agree with it,
_STRICTNESS = 0.58  # within this share of what a hypothesis allows.
# Comparing targets with each other. The codes of one spot in two pictures are close, so a short search finds them.
TWINS = 12, 5, 8  # The neighbours, their greatest distance, and the tables that are asked.
MIN_SHARED = 45  # A score. Lettering seldom gives unrelated pictures as much.


class Shortlist:
    """Scores the targets of an index. It serves one thread at a time."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._owners = np.repeat(np.arange(len(index.codes.bounds) - 1, dtype=uint16), np.diff(index.codes.bounds))
        self.allowed = np.ones((2, len(self._owners)), bool_)  # All keypoints, and the coarse ones.
        mark_coarse(index.codes.places, self._owners, self.allowed[1])

    def ranked(
        self,
        corners: Corners,
        neighbours: Ints,
        within: int,
        count: int,
        but: int = -1,
        weighing: tuple[int, int] = PLAIN,
    ) -> list[tuple[int, int]]:
        """Return at most `count` targets with their scores, the best first. `nearest` gives `neighbours`."""
        best, links = np.empty((count, 2), int32), np.empty(neighbours.size // 2 + len(self.index.codes.bounds), int32)
        found = rank(corners, neighbours, within, weighing, self.index.codes.places, self._owners, but, links, best)
        return [(target, score) for target, score in best[:found].tolist()]

    def sharing(self, codes: Codes, count: int, but: int = -1) -> list[int]:
        """Return at most `count` targets that share a part of a picture, those that share most first."""
        (corners, answers), (twins, within, tables) = _as_corners(codes), TWINS
        neighbours = np.empty((len(corners.live), 2 * twins), int32)
        nearest(self.index.tables, self.allowed[0], answers, corners.live, 0, within, tables, neighbours)
        return [target for target, score in self.ranked(corners, neighbours, within, count, but) if score >= MIN_SHARED]


def hypotheses_between(sought: Codes, shown: Codes) -> list[Hypothesis]:
    """Return where one target may lie in the stored picture of another."""
    corners, answers = _as_corners(shown)
    votes, neighbours = np.empty((len(corners.live), 2), int32), np.full((len(corners.live), 2), FAR, int32)
    match_in_full(sought.bits, np.ones(len(sought.bits), bool_), answers, neighbours, 0, votes)
    found = hypotheses(corners, votes, sought.places, depth=1, oriented=True, count=1)
    return [each for each in found if each.support > 1]


def _as_corners(codes: Codes) -> tuple[Corners, Bits]:
    """Return keypoints as the corners of a frame that shows their picture, with their answers."""
    count, nothing = len(codes.bits), np.empty(0, uint8)
    frames, answers = np.empty((count, 6), float32), np.empty((WORDS, count), uint64)
    show_codes(codes.bits, codes.places, frames, answers)
    rooms = np.empty((0, 2), int32), nothing, nothing.view(uint16), nothing.view(int32)
    return Corners(frames, np.zeros(count, uint8), np.empty((0, 0), uint16), np.ones(count, bool_), *rooms), answers


@kernel
def mark_coarse(places: Matrix[float32], owners: Vector[uint16], coarse: Vector[bool_]) -> None:
    largest = scratch(owners[-1] + 1 if len(owners) else 0, float32)
    for k in range(len(owners)):
        largest[owners[k]] = max(largest[owners[k]], places[k, 2])
    for k in range(len(owners)):
        coarse[k] = places[k, 2] * _COARSE > largest[owners[k]]


@kernel
def show_codes(bits: Matrix[uint64], places: Matrix[float32], frames: Matrix[float32], answers: Matrix[uint64]) -> None:
    for k in range(len(bits)):
        row, cos, sin = frames[k], places[k, 2] * math.cos(places[k, 3]), places[k, 2] * math.sin(places[k, 3])
        row[0], row[1], row[2], row[3], row[4], row[5] = places[k, 0], places[k, 1], cos, -sin, sin, cos
        for word in range(WORDS):
            answers[word, k] = bits[k, word]


@kernel
def match_in_full(
    bits: Matrix[uint64],
    allowed: Vector[bool_],
    answers: Matrix[uint64],
    neighbours: Matrix[int32],
    first: int,
    votes: Matrix[int32],
) -> None:
    """Fill in the votes for one target. A match counts if it is not far behind its corner's last neighbour."""
    nearest_of_all(bits, allowed, answers, first, votes)
    for i in range(first, len(votes)):
        votes[i, 1] = neighbours[i, -1] + FAR - 2 * votes[i, 1]


@kernel
def rank(
    corners: Corners,
    neighbours: Matrix[int32],
    within: int,
    weighing: tuple[int, int],
    places: Matrix[float32],
    owners: Vector[uint16],
    but: int,
    links: Vector[int32],
    best: Matrix[int32],
) -> int:
    """Fill in rows of a target and its score, and return their number. `links` is room to list the matches."""
    width = neighbours.shape[1] // 2
    following, heads = links[: width * len(neighbours)], links[width * len(neighbours) :]
    clear(heads)
    for corner in range(len(neighbours)):
        for k in range(width if corners.live[corner] else 0):
            if neighbours[corner, width + k] < within and _lead(neighbours[corner], width + k, weighing) >= 0:
                target = owners[neighbours[corner, k]]
                following[corner * width + k], heads[target] = heads[target], corner * width + k + 1

    table, matches, found = scratch(TABLE_SHAPE, float32), scratch((TABLE_SHAPE[1], 3), int32), 0
    is_near = scratch(TABLE_SHAPE[1], bool_)
    for target in range(len(heads)):
        link, count, total = heads[target] if target != but else 0, 0, 0
        while link and count < len(matches):
            corner, k = (link - 1) // width, (link - 1) % width
            weight = min(_WEIGHTS[0] + _lead(neighbours[corner], width + k, weighing), _WEIGHTS[1])
            matches[count, 0], matches[count, 1], matches[count, 2] = corner, neighbours[corner, k], weight
            link, count, total = following[link - 1], count + 1, total + weight
        if count < 2 or (found == len(best) and total <= best[-1, 1]):
            continue
        for i in range(count):
            write_match(corners, matches[i, 0], places[matches[i, 1]], table, i)
        score, at = _agreement(table, matches[:count], is_near[:count]), found
        while at > 0 and best[at - 1, 1] < score:
            if at < len(best):
                best[at, 0], best[at, 1] = best[at - 1, 0], best[at - 1, 1]
            at -= 1
        if at < len(best):
            best[at, 0], best[at, 1], found = target, score, min(found + 1, len(best))
    return found


@kernel
def _lead(row: Vector[int32], column: int, weighing: tuple[int, int]) -> int:
    lead = int(row[-1]) - (weighing[0] * int(row[column]) + 1 >> 1)
    return max(lead, 0) if row[column] < weighing[1] else lead


@kernel
def _agreement(table: Matrix[float32], matches: Matrix[int32], is_near: Vector[bool_]) -> int:
    """Return the greatest weight of matches that agree with one. No keypoint or corner counts twice."""
    agreeing, seeds, most = scratch(TABLE_SHAPE[1], int32), 0, 0
    for weight in range(_WEIGHTS[1], _WEIGHTS[0] - 1, -1):
        for seed in range(len(matches)):
            if matches[seed, 2] != weight or seeds == _SEEDS:
                continue
            mark_neighbours(table, seed, True, _STRICTNESS, is_near)
            seeds, count, total = seeds + 1, 0, weight
            for j in range(len(matches)):
                fresh = is_near[j]
                for n in range(count if fresh else 0):
                    fresh &= (matches[agreeing[n], 0] != matches[j, 0]) & (matches[agreeing[n], 1] != matches[j, 1])
                if fresh:
                    agreeing[count], count, total = j, count + 1, total + matches[j, 2]
            most = max(most, total)
    return most
