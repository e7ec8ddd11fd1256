"""From corners to leaf indices: find each patch's orientation, turn the tests to it, and ask them."""

from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bytes, Ints, Matrix, Vector, Words
from recognizer.features.pattern import ANGLES, BATCH, SPOKE_REACH, Pattern, Tests
from recognizer.jit import clear, kernel, scratch, shared_kernel, view

# Half of the points whose intensity centroid gives the orientation; the other half lie opposite.
_RINGS = (0.4, 4), (0.7, 6), (1, 8)
_SPOKES = np.concatenate([SPOKE_REACH * r * np.exp(1j * np.pi * np.arange(n) / n) for r, n in _RINGS])
_SPOKE_XY = np.rint(np.column_stack([_SPOKES.real, _SPOKES.imag])).astype(np.int32)


@dataclass(frozen=True, slots=True, eq=False)
class Described:
    xy: Ints  # (N, 2)
    angles: Bytes  # (N,) in 1 / ANGLES of a turn, from +x towards +y. Zero for an upright pattern.
    leaves: Words  # (ferns, N)


def describe(smoothed: Words, xy: Ints, pattern: Pattern) -> Described:
    """Return the orientation and the leaf indices of the patch around each of the (N, 2) corners."""
    xy, tests = np.ascontiguousarray(xy, np.int32), pattern.prepared
    inner = np.array(smoothed.shape[::-1]) - tests.margin
    if xy.shape[1:] != (2,) or (len(xy) and (xy.min() < tests.margin or (xy.T.max(axis=1) >= inner).any())):
        raise ValueError(f"expected (N, 2) corners at least {tests.margin} px inside the picture")
    angles, leaves = np.empty(len(xy), np.uint8), np.empty((pattern.ferns, len(xy)), np.uint16)
    describe_into(np.ascontiguousarray(smoothed), xy, tests, np.empty(tests.work_size, np.int32), angles, leaves, 0)
    return Described(xy, angles, leaves)


@shared_kernel
def describe_into(
    smoothed: Matrix[np.uint16],
    xy: Matrix[np.int32],
    tests: Tests,
    work: Vector[np.int32],
    angles: Vector[np.uint8],
    leaves: Matrix[np.uint16],
    first: int,
) -> None:
    """Do what `describe` does, into `angles` and `leaves` from their place `first` on."""
    pixels, width, (turns, points, _) = (
        view(smoothed, 0, smoothed.size, np.uint16),
        smoothed.shape[1],
        tests.points.shape,
    )
    offsets, samples = view(work, 0, (turns, points), np.int32), view(work, turns * points, (points, BATCH), np.uint16)
    leaf, flat = scratch(BATCH, np.uint16), view(tests.points, 0, tests.points.size, np.int32)
    for k in range(turns * points):
        work[k] = flat[2 * k + 1] * np.int32(width) + flat[2 * k]
    for start in range(0, len(xy), BATCH):
        size = min(BATCH, len(xy) - start)
        for lane in range(size):
            centre = xy[start + lane, 1] * width + xy[start + lane, 0]
            angles[first + start + lane] = 0 if tests.upright else _orientation(pixels, width, centre)
        for lane in range(size):
            centre, turned = xy[start + lane, 1] * width + xy[start + lane, 0], offsets[angles[first + start + lane]]
            for k in range(points):
                samples[k, lane] = pixels[centre + turned[k]]
        for fern in range(len(tests.pairs)):
            clear(leaf)
            for test in range(tests.pairs.shape[1]):
                a, b = samples[tests.pairs[fern, test, 0]], samples[tests.pairs[fern, test, 1]]
                for lane in range(BATCH):
                    leaf[lane] = 2 * leaf[lane] + (a[lane] < b[lane])
            kept = leaves[fern, first + start :]
            for lane in range(size):
                kept[lane] = leaf[lane]


@kernel
def _orientation(pixels: Vector[np.uint16], width: int, centre: int) -> int:
    moment_x = moment_y = 0
    for k in range(len(_SPOKE_XY)):
        offset = _SPOKE_XY[k, 1] * width + _SPOKE_XY[k, 0]
        rise = np.int64(pixels[centre + offset]) - np.int64(pixels[centre - offset])
        moment_x += rise * _SPOKE_XY[k, 0]
        moment_y += rise * _SPOKE_XY[k, 1]
    # An arc tangent that is good to a third of a degree, in turns, at a fraction of the exact one's cost.
    across, along = abs(moment_y), abs(moment_x)
    slope = min(across, along) / (max(across, along) + 1e-9)
    turns = slope * (0.125 + 0.04345 * (1 - slope))
    turns = 0.25 - turns if across > along else turns
    turns = 0.5 - turns if moment_x < 0 else turns
    turns = 1 - turns if moment_y < 0 else turns
    return int(turns * ANGLES + 0.5) & (ANGLES - 1)
