"""Steadying a pose: much while the target rests, and hardly at all while it moves.

Position and rotation each move a share of the way to the measurement, the rotation along the shortest arc. The share
follows the tracking signal of Trigg and Leach, Exponential Smoothing with an Adaptive Response Rate: noise points every
way and cancels, while motion keeps pointing one way. That needs no figure for the noise, which changes a hundredfold
with the target's size and tilt. Nothing is extrapolated, so nothing overshoots.
"""

import math
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Floats
from recognizer.errors import InputError
from recognizer.geometry.pose import Pose
from recognizer.jit import allocating_kernel


@dataclass(frozen=True, slots=True)
class _Preset:
    settle_s: float  # The time constant at rest. Longer is steadier, and follows the slowest creep later.
    least_share: float  # A share s lags by (1 - s) / s frames, so a half guarantees one frame at any frame rate.


_PRESETS = {"off": None, "responsive": _Preset(0.1, 0.5), "steady": _Preset(0.4, 0.02)}
SMOOTHING_PRESETS = tuple(_PRESETS)

_MEMORY = 0.7  # Of the tracking signal, from one frame to the next.
_LEASH_OF_DISTANCE = 0.01  # The smoothed pose never trails by more than this in position,
_LEASH_RADIANS = math.radians(3)  # or this in rotation; and by ever less as the error grows past that.
_MAX_GAP_S = 0.5  # After a longer pause the last pose says nothing about this one.


class _Response:
    """Decides what share of its error one smoothed quantity makes up in each frame."""

    def __init__(self) -> None:
        self._mean_error = [0.0, 0.0, 0.0]
        self._mean_size = 0.0

    def share(self, error: list[float], at_rest: float, leash: float) -> float:
        size = math.hypot(*error)
        if size == 0:
            return 1.0
        if self._mean_size == 0:  # A first error is as likely to be noise as motion: enter it with no direction.
            self._mean_size = size / (1 - _MEMORY)
        else:
            self._mean_error = [_MEMORY * mean + part for mean, part in zip(self._mean_error, error, strict=True)]
            self._mean_size = _MEMORY * self._mean_size + size
        signal = math.hypot(*self._mean_error) / self._mean_size  # About 0.4 for noise, and 1 for motion.
        return max(at_rest + (1 - at_rest) * signal**5, 1 - (leash / size) ** 2)


class PoseSmoother:
    """Smooths the poses of one target, in any units. `preset` is one of SMOOTHING_PRESETS."""

    def __init__(self, preset: str = "responsive") -> None:
        if preset not in SMOOTHING_PRESETS:
            raise InputError(f"unknown smoothing {preset!r}: choose from {', '.join(SMOOTHING_PRESETS)}")
        self._preset = _PRESETS[preset]
        self._smoothed: Pose | None = None
        self._time_s = 0.0
        self._interval_s = 1 / 30
        self._position, self._rotation = _Response(), _Response()

    def update(self, pose: Pose, time_s: float) -> Pose:
        """Return the smoothed pose. It starts afresh when time runs backwards or jumps, as in a seek."""
        if self._preset is None:
            return pose
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if self._smoothed is None or not 0 <= elapsed_s <= _MAX_GAP_S:
            self._position, self._rotation = _Response(), _Response()
            self._smoothed = pose
            return pose
        self._interval_s = elapsed_s or self._interval_s  # A coarse clock gives two frames the same time.
        at_rest = max(-math.expm1(-self._interval_s / self._preset.settle_s), self._preset.least_share)
        self._smoothed = self._follow(self._smoothed, pose, at_rest)
        return self._smoothed

    def _follow(self, last: Pose, measured: Pose, at_rest: float) -> Pose:
        place = measured.translation.tolist()
        shift = [now - before for now, before in zip(place, last.translation.tolist(), strict=True)]
        turn = _turn_between(last.rotation, measured.rotation)
        shift_left = 1 - self._position.share(shift, at_rest, _LEASH_OF_DISTANCE * math.hypot(*place))
        turn_left = 1 - self._rotation.share(list(turn), at_rest, _LEASH_RADIANS)
        # Stepping back from the measurement, rather than on from the last pose, lets no rounding error build up.
        translation = np.array([now - shift_left * part for now, part in zip(place, shift, strict=True)])
        return Pose(_turned(measured.rotation, turn, -turn_left), translation)


@allocating_kernel
def _turn_between(start: Floats, end: Floats) -> tuple[float, float, float]:
    """Return the rotation vector of end @ start.T. It is zero for exactly half a turn, which has no shortest arc."""
    x = y = z = trace = 0.0
    for k in range(3):
        x += end[2, k] * start[1, k] - end[1, k] * start[2, k]
        y += end[0, k] * start[2, k] - end[2, k] * start[0, k]
        z += end[1, k] * start[0, k] - end[0, k] * start[1, k]
        trace += end[0, k] * start[0, k] + end[1, k] * start[1, k] + end[2, k] * start[2, k]
    twice_sine = math.sqrt(x * x + y * y + z * z)
    scale = math.atan2(twice_sine, trace - 1) / (twice_sine + 1e-300)
    return scale * x, scale * y, scale * z


@allocating_kernel
def _turned(rotation: Floats, turn: tuple[float, float, float], share: float) -> Floats:
    """Return a rotation, followed by a share of a rotation vector (Rodrigues' formula)."""
    size = math.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2) + 1e-300
    axis, sine, cosine = (
        (turn[0] / size, turn[1] / size, turn[2] / size),
        math.sin(share * size),
        math.cos(share * size),
    )
    turned = np.empty((3, 3))
    for column in range(3):
        v = rotation[0, column], rotation[1, column], rotation[2, column]
        along = axis[0] * v[0] + axis[1] * v[1] + axis[2] * v[2]
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            turned[i, column] = (
                v[i] * cosine + (axis[j] * v[k] - axis[k] * v[j]) * sine + axis[i] * along * (1 - cosine)
            )
    return turned
