"""Matching a frame's corners to a target's keypoints, by its ferns."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from recognizer.arrays import Ints, Matrix
from recognizer.features.pattern import Pattern
from recognizer.features.pyramid import Pyramid
from recognizer.features.views import FrameView, room_for, scan
from recognizer.ferns.store import Ferns, classify
from recognizer.jit import kernel
from recognizer.tracking.naming.instance import Instance, explain_away
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.hypotheses import Hypothesis, hypotheses
from recognizer.tracking.search.rounds import SMALL_SIDE, Round

HYPOTHESES = 2  # For a target in one draw, and as many again for each of its instances that explains nothing.
DEPTH = 3  # Corners for each keypoint, where a motif may be in view several times. More only add wrong matches.


class Pool:
    """The corners of some views of a frame, described by one pattern, and the votes that were cast on them so far."""

    def __init__(self, pattern: Pattern, plan: Sequence[Round], frame: Pyramid) -> None:
        self.tests = pattern.prepared
        self.corners = room_for([view for each in plan for view in each.views], frame.width, frame.height, self.tests)
        self.count = 0
        self._votes: dict[Hashable, tuple[Ints, int]] = {}

    def clear(self) -> None:
        self.count, self._votes = 0, {}

    def add(self, frame: Pyramid, view: FrameView, explaining: Sequence[Instance]) -> None:
        first, self.count = self.count, scan(frame, view, self.tests, self.corners, self.count)
        self.drop(explaining, first)

    def drop(self, explaining: Sequence[Instance], first: int = 0) -> None:
        """Strike out the corners that these prints claim."""
        for each in explaining:
            warp, verdicts = each.alignment.warp.parameters, each.comparison.verdicts
            explain_away(warp, verdicts, self.corners.frames, self.corners.live, first, self.count)

    def votes(self, voter: Hashable, width: int = 2) -> tuple[Ints, int]:
        """Return a voter's rows, one for each corner, and the first of those that it has yet to fill in."""
        rows, first = self._votes.get(voter) or (np.empty((len(self.corners.live), width), np.int32), 0)
        self._votes[voter] = rows, self.count
        return rows[: self.count], first


class Request(NamedTuple):
    round: Round
    depth: int  # Corners for each keypoint. Several let each copy of a motif have matches of its own.
    wanted: Callable[[Reference], int]  # How many hypotheses for a target.


class Matcher(Protocol):
    @property
    def pattern(self) -> Pattern: ...

    def candidates(self, pool: Pool, request: Request) -> Iterator[tuple[Hypothesis, Reference]]: ...


class FernMatcher:
    """One target, whose ferns vote on every corner."""

    def __init__(self, reference: Reference) -> None:
        self.reference, self.pattern = reference, reference.model.pattern
        self._keypoints, ferns = reference.model.reference_keypoints(), reference.model.store.lists
        coarse = Ferns(np.empty_like(ferns.starts), np.empty_like(ferns.classes), np.empty_like(ferns.values), 0, 0)
        entries, low, high = keep_coarse(ferns, self._keypoints, reference.side / SMALL_SIDE, coarse)
        coarse = Ferns(coarse.starts, coarse.classes[:entries].copy(), coarse.values[:entries].copy(), low, high)
        self._ferns = ferns, coarse if entries else ferns

    def candidates(self, pool: Pool, request: Request) -> Iterator[tuple[Hypothesis, Reference]]:
        if count := request.wanted(self.reference):
            coarse, corners = request.round.coarse_keypoints, pool.corners
            votes, first = pool.votes((self, coarse))
            classify(self._ferns[coarse], corners.leaves, corners.live, first, pool.count, votes)
            effort, oriented = self.reference.effort, not self.pattern.upright
            depth = DEPTH if effort > 1 else request.depth
            for each in hypotheses(
                corners, votes, self._keypoints, depth=depth, oriented=oriented, count=count, effort=effort
            ):
                yield each, self.reference


@kernel
def keep_coarse(ferns: Ferns, keypoints: Matrix[np.float32], least_scale: float, out: Ferns) -> tuple[int, int, int]:
    """Copy the entries of the keypoints from a scale up. Return their number, and the range of their classes."""
    count, low, high = 0, len(keypoints), 0
    for row in range(len(ferns.starts) - 1):
        out.starts[row] = count
        for entry in range(ferns.starts[row], ferns.starts[row + 1]):
            keypoint = int(ferns.classes[entry])
            if keypoints[keypoint, 2] > least_scale:
                out.classes[count], out.values[count] = keypoint, ferns.values[entry]
                count, low, high = count + 1, min(low, keypoint), max(high, keypoint + 1)
    out.starts[-1] = count
    return count, low, high
