"""People from frame to frame: lasting ids, and steadier joints."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recognizer.arrays import Floats
from recognizer.depth.anatomy import JOINTS
from recognizer.depth.model import Body
from recognizer.errors import InputError

_CORE = [JOINTS.index(joint) for joint in ("head", "neck", "torso")]  # In view whenever a person is.
_REACH_M, _REACH_M_PER_S = 0.5, 1.5  # How far someone can be from where they were last seen: a brisk walk.
_DOUBT_M_PER_S = 0.5  # Of two tracks that are equally near, the one seen more lately is preferred.
_SETTLE_S = 0.1  # The time constant of a joint at rest.
_LEASH_M = 0.1  # A joint that moves this far in a frame is not smoothed at all. So none lags by over 4 cm.


@dataclass(frozen=True, slots=True, eq=False)
class _Track:
    joints: Floats  # (15, 3), smoothed
    time_s: float


class PeopleTracker:
    """Gives the people of a stream their `id` and `smoothed_joints`. Someone unseen for `hold_s` loses their id.

    >>> from recognizer.depth import load, moving_figure
    >>> model, tracker, frames = load(), PeopleTracker(), moving_figure()
    >>> [tracker.update(model.people(next(frames).depth), time_s)[0].id for time_s in (0, 0.05)]
    [1, 1]
    """

    def __init__(self, hold_s: float = 1.0) -> None:
        if not hold_s >= 0:
            raise InputError(f"hold_s must be 0 or more, got {hold_s}")
        self._hold_s = hold_s
        self._tracks: dict[int, _Track] = {}
        self._time_s = -math.inf
        self._new_ids = itertools.count(1)

    def update(self, people: Sequence[Body], time_s: float) -> list[Body]:
        """Return one frame's people, in the same order. If time runs backwards, as in a seek, everyone is new."""
        self._tracks = {
            key: track
            for key, track in self._tracks.items()
            if time_s >= self._time_s and (track.time_s == self._time_s or time_s - track.time_s <= self._hold_s)
        }
        people = [person for person in people if person.joints]
        skeletons = [np.array([person.joints[name] for name in JOINTS]) for person in people]
        known, followed = self._matches(skeletons, time_s), []
        for index, (person, joints) in enumerate(zip(people, skeletons, strict=True)):
            key = known.get(index) or next(self._new_ids)
            if track := self._tracks.get(key):
                joints = _smoothed(track.joints, joints, time_s - track.time_s)
            self._tracks[key] = _Track(joints, time_s)
            followed.append(replace(person, id=key, smoothed_joints=dict(zip(JOINTS, joints.copy(), strict=True))))
        self._time_s = time_s
        return followed

    def _matches(self, skeletons: list[Floats], time_s: float) -> dict[int, int]:
        """Return the ids of the skeletons that continue a track, by index. The nearest pairs are made first."""
        pairs = []
        for (index, joints), (key, track) in itertools.product(enumerate(skeletons), self._tracks.items()):
            distance_m = float(np.median(np.linalg.norm(joints[_CORE] - track.joints[_CORE], axis=1)))
            if distance_m < _REACH_M + _REACH_M_PER_S * (time_s - track.time_s):
                pairs.append((distance_m + _DOUBT_M_PER_S * (time_s - track.time_s), index, key))
        known: dict[int, int] = {}
        for _, index, key in sorted(pairs):
            if index not in known and key not in known.values():
                known[index] = key
        return known


def _smoothed(last: Floats, measured: Floats, elapsed_s: float) -> Floats:
    """Move each joint a share of the way: a small one against noise, and all of it when the joint truly moves."""
    shift = last - measured
    kept = math.exp(-elapsed_s / _SETTLE_S) * np.maximum(1 - (shift**2).sum(axis=1, keepdims=True) / _LEASH_M**2, 0)
    return np.asarray(measured + kept * shift, np.float64)
