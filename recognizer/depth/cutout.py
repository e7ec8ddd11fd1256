"""One thing, cut from a depth frame and resampled to a fixed scale, so that the forest never meets a camera.

The features are those of Shotton et al., Real-Time Human Pose Recognition in Parts from Single Depth Images, eq. 1:
the difference in depth between two probes, whose offsets shrink with the pixel's distance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bools, Floats, Ints, Longs, Singles
from recognizer.forest import Samples, pixel_pairs
from recognizer.geometry.camera import Camera
from recognizer.jit import kernel

PIXEL_M = 0.015  # At the thing's median distance.
SIDE = 176  # 2.6 m: an adult with raised arms.
_SAME_SURFACE_M = 0.08
_BACKGROUND_M = 2.0  # What a probe reads off the thing, as a distance behind its median.


@dataclass(frozen=True, slots=True, eq=False)
class Cutout:
    """The picture that probes read, and the N pixels of it that show the thing."""

    relief: Singles  # (SIDE, SIDE): metres behind the median distance
    sites: Longs  # (N, 2): row and column in `relief`
    sources: Longs  # (N, 2): row and column in the frame
    points: Floats  # (N, 3): xyz in metres, in the camera's axes
    distance_m: float  # The median.
    corner: Floats  # (2,): the frame's row and column at relief[0, 0]
    step: Floats  # (2,): the frame's rows and columns from one pixel of `relief` to the next

    def pick(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Return the (N,) values that a picture of the frame's size has at the thing's pixels."""
        values: NDArray[Any] = picture[self.sources[:, 0], self.sources[:, 1]]
        return values

    def every_other_pixel(self) -> Longs:
        """Return the indices of the pixels on one colour of a chessboard; there is always one."""
        colours = (self.sites[:, 0] + self.sites[:, 1]) % 2
        return np.flatnonzero(colours == colours[0])

    def smoothed(self, values: Singles) -> Singles:
        """Return (N, C) values averaged over each pixel's neighbours on the same surface."""
        return _smoothed(values, self.sites, self._indices(), self.relief)

    def nearest_pixels(self, depth: Singles, stride: int) -> Ints:
        """Return, for each pixel of the full-size frame, which of the N pixels it is; -1 off the thing.

        The cutout was made from every `stride`-th pixel of `depth`. The outline follows the full-size frame.
        """
        surface = self.relief + self.distance_m
        return _nearest_pixels(depth, self._indices(), surface, self.corner * stride, self.step * stride)

    def _indices(self) -> Ints:
        indices = np.full((SIDE, SIDE), -1, np.int32)
        indices[self.sites[:, 0], self.sites[:, 1]] = np.arange(len(self.sites))
        return indices


def back_project(camera: Camera, columns: NDArray[Any], rows: NDArray[Any]) -> tuple[Floats, Floats]:
    """Return x / z for columns and y / z for rows."""
    return (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy


def cut_out(depth: Singles, mask: Bools, camera: Camera) -> Cutout | None:
    """Return the readings under a mask, or None if there are too few to resample."""
    mask = mask & (depth > 0)
    if not mask.any():
        return None
    distance_m = float(np.median(depth[mask]))
    extents = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    step = np.array([camera.fy, camera.fx]) * PIXEL_M / distance_m
    corner = np.array([(extent[0] + extent[-1]) / 2 for extent in extents]) - step * (SIDE - 1) / 2
    rows, columns = np.rint(corner[:, None] + step[:, None] * np.arange(SIDE)).astype(np.int64)
    kept_rows, kept_columns = (  # The border stays empty, because probes beyond it read it.
        1 + np.flatnonzero((at[1:-1] >= extent[0]) & (at[1:-1] <= extent[-1]))
        for at, extent in zip((rows, columns), extents, strict=True)
    )
    i, j = np.nonzero(mask[rows[kept_rows]][:, columns[kept_columns]])
    if len(i) == 0:
        return None
    i, j = kept_rows[i], kept_columns[j]
    z = depth[rows[i], columns[j]]
    relief = np.full((SIDE, SIDE), _BACKGROUND_M, np.float32)
    relief[i, j] = z - distance_m
    x, y = back_project(camera, *camera.undistort(np.stack([columns[j], rows[i]], axis=1)).T)
    sites, sources = np.stack([i, j], axis=1), np.stack([rows[i], columns[j]], axis=1)
    return Cutout(relief, sites, sources, np.stack([x * z, y * z, z], axis=1), distance_m, corner, step)


def draw_offsets(count: int, rng: np.random.Generator) -> Singles:
    """Return (count, 4) pairs of probe offsets in metres.

    Near probes see the shape of a limb, and far ones where on the body it is. In two pairs of three, one probe is the
    pixel itself.
    """
    offsets = rng.normal(size=(count, 4)) * rng.choice((0.06, 0.13, 0.26, 0.45), (count, 1))
    offsets[count // 3 :, 2:] = 0
    return np.asarray(offsets, np.float32)


def samples_of(cutouts: Sequence[Cutout], chosen: Sequence[Longs], offsets: Singles, mirror: bool = False) -> Samples:
    """Return the chosen pixels of each cutout as the forest's points, as they are or as a mirror shows them."""
    pictures = np.repeat(np.arange(len(cutouts)), [len(indices) for indices in chosen])
    pairs = list(zip(cutouts, chosen, strict=True))
    sites = np.column_stack([pictures, np.concatenate([cutout.sites[indices] for cutout, indices in pairs])])
    nearness = np.concatenate([cutout.distance_m / cutout.points[indices, 2] for cutout, indices in pairs])
    probes = offsets * np.array([-1, 1, -1, 1], np.float32) if mirror else offsets
    return pixel_pairs(np.stack([cutout.relief for cutout in cutouts]), sites, nearness / PIXEL_M, probes)


@kernel
def _smoothed(values: Singles, sites: Longs, indices: Ints, relief: Singles) -> Singles:
    result = np.zeros(values.shape, np.float32)
    for pixel in range(len(sites)):
        row, column, count = sites[pixel, 0], sites[pixel, 1], 0
        for i in range(row - 1, row + 2):  # A site is never on the border.
            for j in range(column - 1, column + 2):
                if indices[i, j] >= 0 and abs(relief[i, j] - relief[row, column]) < _SAME_SURFACE_M:
                    count += 1
                    for channel in range(values.shape[1]):
                        result[pixel, channel] += values[indices[i, j], channel]
        for channel in range(values.shape[1]):
            result[pixel, channel] /= count
    return result


@kernel
def _nearest_pixels(depth: Singles, indices: Ints, surface: Singles, corner: Floats, step: Floats) -> Ints:
    """Choose, among the four cutout pixels around each frame pixel, the nearest in 3D."""
    result, last = np.full(depth.shape, -1, np.int32), SIDE - 1
    for row in range(max(math.ceil(corner[0]), 0), min(int(corner[0] + last * step[0]), depth.shape[0])):
        for column in range(max(math.ceil(corner[1]), 0), min(int(corner[1] + last * step[1]), depth.shape[1])):
            y, x, nearest = (row - corner[0]) / step[0], (column - corner[1]) / step[1], _SAME_SURFACE_M**2
            top, left = min(int(y), last - 1), min(int(x), last - 1)
            for i in (top, top + 1):
                for j in (left, left + 1):
                    if indices[i, j] >= 0:
                        squared = (surface[i, j] - depth[row, column]) ** 2 + ((i - y) ** 2 + (j - x) ** 2) * PIXEL_M**2
                        if squared < nearest:
                            nearest, result[row, column] = squared, indices[i, j]
    return result
