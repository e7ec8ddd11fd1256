"""Steadying a pose: much while the target rests, and hardly at all while it moves.

Position and rotation each move a share of the way to the measurement, the rotation along the shortest arc. The share
follows the tracking signal of Trigg and Leach, Exponential Smoothing with an Adaptive Response Rate: noise points every
way and cancels, while motion keeps pointing one way. That needs no figure for the noise, which changes a hundredfold
with the target's size and tilt. Nothing is extrapolated, so nothing overshoots.
"""

import math

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Matrix, Vector
from recognizer.errors import InputError
from recognizer.geometry.rigid import Triple, copy, turn, turn_between
from recognizer.jit import clear, kernel

# The time constant at rest, in seconds: longer is steadier, and follows the slowest creep later. And the least share of
# the way that is made in a frame: a share s lags by (1 - s) / s frames, so a half guarantees one at any frame rate.
SMOOTHING_PRESETS = {"off": (1.0, 1.0), "responsive": (0.1, 0.5), "steady": (0.4, 0.02)}

_MEMORY = 0.7  # Of the tracking signal, from one frame to the next.
_LEASH = 0.01, math.radians(3)  # The smoothed pose never trails by more than this share of its distance, or this angle.
_MAX_GAP_S = 0.5  # After a longer pause the last pose says nothing about this one.


class PoseSmoother:
    """Smooths the poses of one target, in any units. `preset` is one of SMOOTHING_PRESETS."""

    def __init__(self, preset: str = "responsive") -> None:
        if not isinstance(preset, str) or preset not in SMOOTHING_PRESETS:
            raise InputError(f"unknown smoothing {preset!r}: choose from {', '.join(SMOOTHING_PRESETS)}")
        self._preset, self._state = SMOOTHING_PRESETS[preset], np.zeros((2, 12))

    def update(self, pose: Floats, time_s: float) -> Floats:
        """Return the smoothed twelve entries. It starts afresh when time runs backwards or jumps, as in a seek."""
        smooth_pose(pose, float(time_s), self._preset, self._state)
        return np.array(self._state[0])


@kernel
def smooth_pose(pose: Vector[float64], time_s: float, preset: tuple[float, float], state: Matrix[float64]) -> None:
    """Update a (2, 12) state, which starts as zeros. Its first row is the smoothed pose."""
    smoothed, signals, clock = state[0], state[1, :8], state[1, 8:]
    elapsed_s, clock[0] = time_s - clock[0], time_s
    clock[1] = elapsed_s if 0 < elapsed_s <= _MAX_GAP_S else clock[1]  # A coarse clock gives two frames the same time.
    if smoothed[11] == 0 or not 0 <= elapsed_s <= _MAX_GAP_S:
        clear(signals)
        copy(pose, smoothed)
        clock[1] = 1 / 30
        return
    at_rest = max(1 - math.exp(-clock[1] / preset[0]), preset[1])
    shift = pose[3] - smoothed[3], pose[7] - smoothed[7], pose[11] - smoothed[11]
    x, y, z = turn_between(smoothed, pose)
    shift_left = 1 - _share(signals[:4], shift, at_rest, _LEASH[0] * _length((pose[3], pose[7], pose[11])))
    turn_left = 1 - _share(signals[4:], (x, y, z), at_rest, _LEASH[1])
    # Stepping back from the measurement, rather than on from the last pose, lets no rounding error build up.
    copy(pose, smoothed)
    turn(smoothed, -turn_left * x, -turn_left * y, -turn_left * z)
    for axis in range(3):
        smoothed[4 * axis + 3] -= shift_left * shift[axis]


@kernel
def _share(signal: Vector[float64], error: Triple, at_rest: float, leash: float) -> float:
    """Return what share of an error is made up. `signal` holds the running sums of the errors and of their sizes."""
    size = _length(error)
    if size == 0:
        return 1.0
    # A first error is as likely to be noise as motion: it enters with no direction.
    for axis in range(3 if signal[3] else 0):
        signal[axis] = _MEMORY * signal[axis] + error[axis]
    signal[3] = _MEMORY * signal[3] + size if signal[3] else size / (1 - _MEMORY)
    steadiness = _length((signal[0], signal[1], signal[2])) / signal[3]  # About 0.4 for noise, and 1 for motion.
    return max(at_rest + (1 - at_rest) * steadiness * (steadiness**2) ** 2, 1 - (leash / size) ** 2)


@kernel
def _length(vector: Triple) -> float:
    return math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
