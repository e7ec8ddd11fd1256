"""Aligning a target against a frame, coarse to fine, and judging whether it is really there."""

import math
import os
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Floats
from recognizer.features.looks import Pyramid
from recognizer.jit import kernel
from recognizer.tracking.homography import refine_homography
from recognizer.tracking.patches import measure_patches
from recognizer.tracking.reference import Reference

E = lambda k, v: float(os.environ.get(k, v))
_MIN_CORRELATION = E("NCC", 0.7)
_MAX_ERROR = 1.0  # In pixels of the frame's pyramid level.
_COARSE_SIDE = E(
    "CS", 60
)  # Alignment starts at the level where the target is between this and twice as many pixels across.
_MIN_THICKNESS = 16
_MAX_TILT_RATIO = 25
DEBUG = []


@dataclass(frozen=True, slots=True, eq=False)
class Alignment:
    """A homography, and the patches that bear it out."""

    frame_from_reference: Floats  # (3, 3)
    reference_xy: Floats  # (N, 2)
    frame_xy: Floats  # (N, 2)
    tried: int  # The patches in view that were measured.
    correlation: float  # The mean over all of them, with those that disagree as zero.
    level: int

    @property
    def share(self) -> float:
        """The share of the patches that look like the picture and agree with the homography."""
        return len(self.frame_xy) / max(self.tried, 1)

    def has(self, count: int, share: float) -> bool:
        return len(self.frame_xy) >= count and self.share >= share


@dataclass(frozen=True, slots=True)
class _Pass:
    count: int
    radius: int
    cutoffs: Floats


_WIDE = _Pass(24, 4, np.array([8.0, 5, 3, 2, 2]))
_NEAR = _Pass(40, 2, np.array([4.0, 3, 2, 1.5]))
_FINE = _Pass(80, 1, np.array([2.5, 1.5, 1.5]))


def align(reference: Reference, frame: Pyramid, start: Floats, *, expected: bool = False) -> Alignment | None:
    """Return the target's alignment from a rough homography, or None if the frame does not show it there."""
    scale, side, thickness = _extent(start, *reference.size, *frame.size)
    if not side > 20:
        return None
    finest = max(math.floor(math.log2(scale) + 0.3), 0)  # Finer than the stored picture there is nothing to align.
    level = max(math.floor(math.log2(min(side / _COARSE_SIDE, thickness / _MIN_THICKNESS))), 0)
    finest = min(finest, level)

    found = _align_once(reference, frame, start, scale, level, _WIDE)
    if not found.has(5, 0.2):
        return None
    for _ in range(4):  # From a poor start, each pass reaches a little further over the target.
        if found.share >= 0.75:
            break
        before = found
        found = _align_once(reference, frame, found.frame_from_reference, scale, level, _Pass(40, 3, _WIDE.cutoffs))
        if found.share < before.share + 0.05:
            break
    if not found.has(7, 0.25):
        return None

    best = None
    while True:
        level = max(level - (2 if found.share >= 0.75 and best is None else 1), finest)
        found = _align_once(
            reference, frame, found.frame_from_reference, scale, level, _FINE if level == finest else _NEAR
        )
        if os.environ.get("V"):
            DEBUG.append((level, finest, len(found.frame_xy), found.tried, round(found.correlation, 2)))
        if not found.has(12, E("SH", 0.3)):
            break
        best = found
        if level == finest:
            break
    if best is None or (best.level > finest and best.share < 0.5):
        return None
    return best if _extent(best.frame_from_reference, *reference.size, *frame.size)[1] > 20 else None


def _align_once(reference: Reference, frame: Pyramid, start: Floats, scale: float, level: int, how: _Pass) -> Alignment:
    mip = min(max(math.floor(level - math.log2(scale) + E("MIP", 0.6)), 0), len(reference.levels) - 1)
    patches = measure_patches(
        reference.levels[mip],
        mip,
        reference.anchors[mip],
        frame[level],
        level,
        start,
        count=how.count,
        radius=how.radius,
    )
    alike = patches.correlations > _MIN_CORRELATION
    homography, errors = refine_homography(
        start,
        patches.reference_xy,
        patches.frame_xy,
        patches.information,
        alike * patches.correlations,
        reference.side,
        how.cutoffs,
    )
    agree = alike & (errors < _MAX_ERROR)
    correlation = float(patches.correlations @ agree) / max(len(agree), 1)
    return Alignment(homography, patches.reference_xy[agree], patches.frame_xy[agree], len(agree), correlation, level)


@kernel
def _extent(h: Floats, width: int, height: int, frame_width: int, frame_height: int) -> tuple[float, float, float]:
    """Return the mean scale of the part of the target in view, the side of a square of its area, and its thickness.

    They are zero if nothing is in view, or if the homography is one that no camera gives.
    """
    steps = 12
    seen, area, log_scale, log_ratio = 0, 0.0, 0.0, 0.0
    for j in range(steps):
        for i in range(steps):
            u, v = (i + 0.5) * width / steps, (j + 0.5) * height / steps
            w = h[2, 0] * u + h[2, 1] * v + h[2, 2]
            x, y = (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w
            if w > 0 and 0 <= x < frame_width and 0 <= y < frame_height:
                xu, xv, yu, yv = (
                    h[0, 0] - x * h[2, 0],
                    h[0, 1] - x * h[2, 1],
                    h[1, 0] - y * h[2, 0],
                    h[1, 1] - y * h[2, 1],
                )
                determinant = xu * yv - xv * yu
                if not determinant > 0:
                    return 0.0, 0.0, 0.0
                spread = max((xu * xu + xv * xv + yu * yu + yv * yv) / (2 * determinant), 1.0)
                seen += 1
                area += determinant / (w * w)
                log_ratio += spread
    if seen < 2:
        return 0.0, 0.0, 0.0
    spread = log_ratio / seen
    ratio = spread + math.sqrt(spread * spread - 1 + 1e-9)
    if not ratio < _MAX_TILT_RATIO:
        return 0.0, 0.0, 0.0
    scale, side = math.sqrt(area / seen), math.sqrt(area * width * height) / steps
    return scale, side, min(side, scale * min(width, height)) / math.sqrt(ratio)
