"""From corners to leaf indices: find each patch's orientation, turn the tests to it, and ask them."""

from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bytes, Ints, Words
from recognizer.features.pattern import ANGLES, Pattern
from recognizer.jit import allocating_kernel

_BATCH = 128  # Corners are the vector lanes of the tests. This many patches' samples fit the first-level cache.


# Half of the points whose intensity centroid gives the orientation; the other half lie opposite.
_SPOKES = np.concatenate([r * np.exp(1j * np.pi * np.arange(n) / n) for r, n in ((4.4, 4), (7.7, 6), (11, 8))])
_SPOKE_XY = np.rint(np.column_stack([_SPOKES.real, _SPOKES.imag])).astype(np.int32)
_SPOKE_REACH = int(np.abs(_SPOKE_XY).max())


@dataclass(frozen=True, slots=True, eq=False)
class Described:
    xy: Ints  # (N, 2)
    angles: Bytes  # (N,) in 1 / ANGLES of a turn, from +x towards +y. Zero for an upright pattern.
    leaves: Words  # (ferns, N)


def margin_for(pattern: Pattern) -> int:
    """Return how far from a picture's edge a corner has to be."""
    return max(pattern.reach, _SPOKE_REACH)


def describe(smoothed: Words, xy: Ints, pattern: Pattern) -> Described:
    """Return the orientation and the leaf indices of the patch around each of the (N, 2) corners."""
    height, width = smoothed.shape
    xy, margin = np.ascontiguousarray(xy, np.int32), margin_for(pattern)
    if xy.shape[1:] != (2,) or not _all_inside(xy, margin, width, height):
        raise ValueError(f"expected (N, 2) corners at least {margin} px inside the picture")
    angles, leaves = np.zeros(len(xy), np.uint8), np.empty((pattern.ferns, len(xy)), np.uint16)
    pixels = smoothed.ravel()
    if not pattern.upright:
        _orient(pixels, width, xy, _SPOKE_XY, ANGLES, angles)
    _ask(pixels, width, xy, angles, pattern.turned_points, pattern.pairs, leaves)
    return Described(xy, angles, leaves)


@allocating_kernel
def _all_inside(xy: Ints, margin: int, width: int, height: int) -> bool:
    inside = True
    for i in range(len(xy)):
        inside &= (margin <= xy[i, 0] < width - margin) & (margin <= xy[i, 1] < height - margin)
    return inside


@allocating_kernel
def _orient(pixels: Words, width: int, xy: Ints, spokes: Ints, steps: int, angles: Bytes) -> None:
    for i in range(len(xy)):
        centre = xy[i, 1] * width + xy[i, 0]
        moment_x = moment_y = 0
        for k in range(len(spokes)):
            offset = spokes[k, 1] * width + spokes[k, 0]
            rise = np.int64(pixels[np.uint64(centre + offset)]) - np.int64(pixels[np.uint64(centre - offset)])
            moment_x += rise * spokes[k, 0]
            moment_y += rise * spokes[k, 1]
        # An arc tangent that is good to a third of a degree, in turns, at a fraction of the exact one's cost.
        across, along = abs(moment_y), abs(moment_x)
        slope = min(across, along) / (max(across, along) + 1e-9)
        turns = slope * (0.125 + 0.04345 * (1 - slope))
        turns = 0.25 - turns if across > along else turns
        turns = 0.5 - turns if moment_x < 0 else turns
        turns = 1 - turns if moment_y < 0 else turns
        angles[i] = int(turns * steps + 0.5) & (steps - 1)


@allocating_kernel
def _ask(pixels: Words, width: int, xy: Ints, angles: Bytes, points: Ints, pairs: Words, leaves: Words) -> None:
    offsets, flat = np.empty(points.shape[:2], np.int32), points.reshape(-1)
    each = offsets.reshape(-1)
    for k in range(len(each)):
        each[k] = flat[2 * k + 1] * np.int32(width) + flat[2 * k]
    samples, leaf = np.zeros((points.shape[1], _BATCH), np.uint16), np.empty(_BATCH, np.uint16)
    for first in range(0, len(xy), _BATCH):
        size = min(_BATCH, len(xy) - first)
        for lane in range(size):
            centre, turned = xy[first + lane, 1] * width + xy[first + lane, 0], offsets[angles[first + lane]]
            for k in range(len(turned)):
                samples[k, lane] = pixels[np.uint64(centre + turned[k])]
        for fern in range(len(pairs)):
            leaf[:] = 0
            for test in range(pairs.shape[1]):
                a, b = samples[pairs[fern, test, 0]], samples[pairs[fern, test, 1]]
                for lane in range(len(leaf)):
                    leaf[lane] = 2 * leaf[lane] + (a[lane] < b[lane])
            kept = leaves[fern, first:]
            for lane in range(size):
                kept[lane] = leaf[lane]
