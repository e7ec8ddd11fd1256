"""Steadying a pose: much while the target rests, and hardly at all while it moves.

Position and rotation each move a share of the way to the measurement, the rotation along the shortest arc. The share
follows the tracking signal of Trigg and Leach, Exponential Smoothing with an Adaptive Response Rate: noise points every
way and cancels, while motion keeps pointing one way. That needs no figure for the noise, which changes a hundredfold
with the target's size and tilt. Nothing is extrapolated, so nothing overshoots.
"""

import math
from dataclasses import dataclass

import cv2

from recognizer.errors import InputError
from recognizer.tracking.pose import Pose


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
        shift = measured.translation - last.translation
        turn = cv2.Rodrigues(measured.rotation @ last.rotation.T)[0].ravel()
        distance = math.hypot(*measured.translation.tolist())
        shift_left = 1 - self._position.share(shift.tolist(), at_rest, _LEASH_OF_DISTANCE * distance)
        turn_left = 1 - self._rotation.share(turn.tolist(), at_rest, _LEASH_RADIANS)
        # Stepping back from the measurement, rather than on from the last pose, lets no rounding error build up.
        return Pose(cv2.Rodrigues(-turn_left * turn)[0] @ measured.rotation, measured.translation - shift_left * shift)
