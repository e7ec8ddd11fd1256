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
from recognizer.geometry.rigid import Triple, copy, rotated, turn, turn_between
from recognizer.jit import clear, kernel

# The time constant at rest, in seconds: longer is steadier, and follows the slowest creep later. The least share of the
# way that is made in a frame. And the most by which the print is drawn behind where it is, in pixels: above its noise.
SMOOTHING_PRESETS = {"off": (1.0, 1.0, 0.0), "responsive": (0.1, 0.5, 0.4), "steady": (0.4, 0.02, 5.0)}

_MEMORY = 0.7  # Of the tracking signal, from one frame to the next.
_MAX_GAP_S = 0.5  # After a longer pause the last pose says nothing about this one.


class PoseSmoother:
    """Smooths the poses of one target, in any units. `preset` is one of SMOOTHING_PRESETS."""

    def __init__(self, preset: str = "responsive") -> None:
        if not isinstance(preset, str) or preset not in SMOOTHING_PRESETS:
            raise InputError(f"unknown smoothing {preset!r}: choose from {', '.join(SMOOTHING_PRESETS)}")
        self._preset, self._state = SMOOTHING_PRESETS[preset], np.zeros((2, 12))

    def update(self, pose: Floats, time_s: float, extent: Triple, focal: float) -> Floats:
        """Return the smoothed twelve entries. It starts afresh when time runs backwards or jumps, as in a seek.

        `extent` is the width, height and depth of what is posed.
        """
        smooth_pose(pose, float(time_s), extent, focal, self._preset, self._state)
        return np.array(self._state[0])


@kernel
def smooth_pose(
    pose: Vector[float64], time_s: float, extent: Triple, focal: float, preset: Triple, state: Matrix[float64]
) -> None:
    """Update a (2, 12) state, which starts as zeros. Its first row is the smoothed pose."""
    smoothed, signals, clock = state[0], state[1, :8], state[1, 8:]
    elapsed_s, clock[0] = time_s - clock[0], time_s
    clock[1] = elapsed_s if 0 < elapsed_s <= _MAX_GAP_S else clock[1]  # A coarse clock gives two frames the same time.
    if smoothed[11] == 0 or not 0 <= elapsed_s <= _MAX_GAP_S:
        clear(signals)
        copy(pose, smoothed)
        clock[1] = 1 / 30
        return
    lag = focal * _lag(smoothed, pose, extent)
    least = max(1 - math.exp(-clock[1] / preset[0]), preset[1]), 1 - (preset[2] / (lag + 1e-9)) ** 2
    shift = pose[3] - smoothed[3], pose[7] - smoothed[7], pose[11] - smoothed[11]
    x, y, z = turn_between(smoothed, pose)
    shift_left = 1 - _share(signals[:4], shift, least)
    turn_left = 1 - _share(signals[4:], (x, y, z), least)
    # Stepping back from the measurement, rather than on from the last pose, lets no rounding error build up.
    copy(pose, smoothed)
    turn(smoothed, -turn_left * x, -turn_left * y, -turn_left * z)
    for axis in range(3):
        smoothed[4 * axis + 3] -= shift_left * shift[axis]


@kernel
def _share(signal: Vector[float64], error: Triple, least: tuple[float, float]) -> float:
    """Return what share of an error is made up. `signal` holds the running sums of the errors and of their sizes."""
    size = _length(error)
    if size == 0:
        return 1.0
    # A first error is as likely to be noise as motion: it enters with no direction.
    for axis in range(3 if signal[3] else 0):
        signal[axis] = _MEMORY * signal[axis] + error[axis]
    signal[3] = _MEMORY * signal[3] + size if signal[3] else size / (1 - _MEMORY)
    steadiness = _length((signal[0], signal[1], signal[2])) / signal[3]  # About 0.4 for noise, and 1 for motion.
    return max(least[0] + (1 - least[0]) * steadiness * (steadiness**2) ** 2, least[1])


@kernel
def _lag(smoothed: Vector[float64], pose: Vector[float64], extent: Triple) -> float:
    """Return how far apart two poses put the corners of a box on the plane z = 1, as an RMS."""
    squares = 0.0
    for k in range(8):
        corner = ((k & 1) - 0.5) * extent[0], ((k >> 1 & 1) - 0.5) * extent[1], ((k >> 2) - 0.5) * extent[2]
        (x, y, z), (a, b, c) = rotated(smoothed, corner), rotated(pose, corner)
        z, c = max(z + smoothed[11], pose[11] / 2), max(c + pose[11], pose[11] / 2)
        squares += ((x + smoothed[3]) / z - (a + pose[3]) / c) ** 2 + ((y + smoothed[7]) / z - (b + pose[7]) / c) ** 2
    return math.sqrt(squares / 8)


@kernel
def _length(vector: Triple) -> float:
    return math.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)
