"""One thing, cut from a depth frame and resampled to a fixed scale, so that the forest never meets a camera.

The features are those of Shotton et al., Real-Time Human Pose Recognition in Parts from Single Depth Images, eq. 1:
the difference in depth between two probes, whose offsets shrink with the pixel's distance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bools, Bytes, Floats, Ints, Longs, Singles
from recognizer.forest import Samples, pixel_pairs
from recognizer.geometry.camera import Camera
from recognizer.jit import allocating_kernel

PIXEL_M = 0.015  # At the thing's mean distance.
_MAX_SIDE = 320  # 4.8 m: a row of people.
_SAME_SURFACE_M = 0.08
_BACKGROUND_M = 2.0  # What a probe reads off the thing, as a distance behind its mean.


@dataclass(frozen=True, slots=True, eq=False)
class Cutout:
    """The picture that probes read, and the N pixels of it that show the thing."""

    relief: Singles  # (H, W): metres behind the mean distance. Its border is off the thing.
    sites: Longs  # (N, 2): row and column in `relief`
    sources: Longs  # (N, 2): row and column in the frame
    points: Floats  # (N, 3): xyz in metres, in the camera's axes
    distance_m: float  # The mean, by area.
    corner: Floats  # (2,): the frame's row and column at relief[0, 0]
    step: Floats  # (2,): the frame's rows and columns from one pixel of `relief` to the next
    floor: Floats | None = None  # (4,): times (x, y, z, 1), it gives a point's height. None if no floor is in view.

    def pick(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Return the (N,) values that a picture of the frame's size has at the thing's pixels."""
        values: NDArray[Any] = picture[self.sources[:, 0], self.sources[:, 1]]
        return values

    def part(self, kept: Bools) -> "Cutout":
        """Return the thing as it would be if it had only these of its N pixels."""
        sites, relief = self.sites[kept], np.full_like(self.relief, _BACKGROUND_M)
        relief[sites[:, 0], sites[:, 1]] = self.relief[sites[:, 0], sites[:, 1]]
        return replace(self, relief=relief, sites=sites, sources=self.sources[kept], points=self.points[kept])

    def smoothed(self, asked: Longs, values: Singles, pixels: Longs) -> Singles:
        """Return, for each of `pixels`, the mean of the `asked` pixels' values around it on the same surface."""
        return _smoothed(values, self.sites.take(pixels, axis=0), self._indices(asked), self.relief)

    def painted(self, labels: Bytes, shares: Singles, depth: Singles, stride: int) -> tuple[Bytes, Singles]:
        """Return two values of each of the N pixels as pictures of the full-size frame, with 0 off the thing.

        The cutout was made from every `stride`-th pixel of `depth`. The outline follows the full-size frame.
        """
        pictures = np.zeros(depth.shape, np.uint8), np.zeros(depth.shape, np.float32)
        surface = self.relief + np.float32(self.distance_m)
        _paint(
            depth,
            self._indices(np.arange(len(labels))),
            surface,
            self.corner * stride,
            self.step * stride,
            labels,
            shares,
            *pictures,
        )
        return pictures

    def _indices(self, pixels: Longs) -> Ints:
        """Return a picture of where each of `pixels` is in that list, with -1 elsewhere."""
        indices, sites = np.full(self.relief.shape, -1, np.int32), self.sites.take(pixels, axis=0)
        indices[sites[:, 0], sites[:, 1]] = np.arange(len(sites))
        return indices


def back_project(camera: Camera, columns: NDArray[Any], rows: NDArray[Any]) -> tuple[Floats, Floats]:
    """Return x / z for columns and y / z for rows."""
    return (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy


def cut_out(depth: Singles, mask: Bools, camera: Camera) -> Cutout | None:
    """Return the readings under a mask, or None if there are too few to resample."""
    top, left, bottom, right, distance_m = _extent(depth, mask)
    if distance_m == 0:
        return None
    first, last = np.array([[top, left], [bottom, right]])
    step = np.array([camera.fy, camera.fx]) * PIXEL_M / distance_m
    shape = np.minimum((last - first + 1) / step + 3, _MAX_SIDE).astype(np.int64)
    corner = (first + last) / 2 - step * (shape - 1) / 2
    relief, sites, sources = _resampled(depth, mask, corner, step, shape, distance_m)
    if len(sites) == 0:
        return None
    z = depth[sources[:, 0], sources[:, 1]]
    x, y = back_project(camera, *camera.undistort(sources[:, ::-1]).T)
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
    reliefs = np.full((len(cutouts), *np.max([c.relief.shape for c in cutouts], axis=0)), _BACKGROUND_M, np.float32)
    for padded, cutout in zip(reliefs, cutouts, strict=True):
        padded[: cutout.relief.shape[0], : cutout.relief.shape[1]] = cutout.relief
    return pixel_pairs(reliefs, sites, nearness / PIXEL_M, probes)


def samples_both_ways(cutout: Cutout, plain: Longs, mirrored: Longs, offsets: Singles) -> Samples:
    """Return some pixels as they are, followed by some as a mirror shows them. They need no checking."""
    chosen = np.concatenate([plain, mirrored])
    sites = np.zeros((len(chosen), 3), np.int32)
    sites[:, 1:] = cutout.sites.take(chosen, axis=0)
    sites[len(plain) :, 0], sites[len(plain) :, 2] = 1, cutout.relief.shape[1] - 1 - sites[len(plain) :, 2]
    scales = cutout.distance_m / PIXEL_M / cutout.points[chosen, 2]
    return Samples(np.array([cutout.relief, cutout.relief[:, ::-1]]), sites, scales.astype(np.float32), offsets)


@allocating_kernel
def _extent(depth: Singles, mask: Bools) -> tuple[int, int, int, int, float]:
    """Return the first and the last row and column of the readings under a mask, and their mean by area, or 0."""
    top, left, bottom, right, area, moment = depth.shape[0], depth.shape[1], 0, 0, 0.0, 0.0
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = float(depth[row, column])
            if mask[row, column] and z > 0:
                top, left, bottom, right = min(top, row), min(left, column), max(bottom, row), max(right, column)
                area, moment = area + z * z, moment + z * z * z
    return top, left, bottom, right, moment / max(area, 1e-30)


@allocating_kernel
def _resampled(
    depth: Singles, mask: Bools, corner: Floats, step: Floats, shape: Longs, distance_m: float
) -> tuple[Singles, Longs, Longs]:
    """Return a cutout's relief, sites and sources. The border stays empty, because probes beyond it read it."""
    relief, count = np.full((shape[0], shape[1]), _BACKGROUND_M, np.float32), 0
    sites, sources = np.empty((relief.size, 2), np.int64), np.empty((relief.size, 2), np.int64)
    for i in range(1, shape[0] - 1):
        for j in range(1, shape[1] - 1):
            row, column = round(corner[0] + i * step[0]), round(corner[1] + j * step[1])
            inside = 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1]
            if inside and mask[row, column] and depth[row, column] > 0:
                relief[i, j] = depth[row, column] - distance_m
                sites[count, 0], sites[count, 1], sources[count, 0], sources[count, 1] = i, j, row, column
                count += 1
    return relief, sites[:count].copy(), sources[:count].copy()


@allocating_kernel
def _smoothed(values: Singles, sites: Longs, indices: Ints, relief: Singles) -> Singles:
    result = np.zeros((len(sites), values.shape[1]), np.float32)
    for pixel in range(len(sites)):
        row, column, count = sites[pixel, 0], sites[pixel, 1], 0
        for i in range(row - 1, row + 2):  # A site is never on the border.
            for j in range(column - 1, column + 2):
                other = indices[i, j]
                if other >= 0 and abs(relief[i, j] - relief[row, column]) < _SAME_SURFACE_M:
                    count += 1
                    for channel in range(values.shape[1]):
                        result[pixel, channel] += values[np.uint32(other), channel]
        share = np.float32(1 / max(count, 1))
        for channel in range(values.shape[1]):
            result[pixel, channel] *= share
    return result


@allocating_kernel
def _paint(
    depth: Singles,
    indices: Ints,
    surface: Singles,
    corner: Floats,
    step: Floats,
    labels: Bytes,
    shares: Singles,
    label_picture: Bytes,
    share_picture: Singles,
) -> None:
    """Choose, among the four cutout pixels around each frame pixel, the nearest in 3D."""
    for top in range(indices.shape[0] - 1):
        rows = _pixels_within(corner[0] + top * step[0], corner[0] + (top + 1) * step[0], depth.shape[0])
        for left in range(indices.shape[1] - 1):
            if max(indices[top, left], indices[top, left + 1], indices[top + 1, left], indices[top + 1, left + 1]) < 0:
                continue
            columns = _pixels_within(corner[1] + left * step[1], corner[1] + (left + 1) * step[1], depth.shape[1])
            for row in range(rows[0], rows[1]):
                for column in range(columns[0], columns[1]):
                    y, x = (row - corner[0]) / step[0], (column - corner[1]) / step[1]
                    nearest, least = -1, _SAME_SURFACE_M**2
                    for i in range(top, top + 2):
                        for j in range(left, left + 2):
                            aside = ((i - y) ** 2 + (j - x) ** 2) * PIXEL_M**2
                            squared = (surface[i, j] - depth[row, column]) ** 2 + aside
                            if (squared < least) & (indices[i, j] >= 0):
                                nearest, least = indices[i, j], squared
                    if nearest >= 0:
                        label_picture[row, column], share_picture[row, column] = labels[nearest], shares[nearest]


@allocating_kernel
def _pixels_within(start: float, end: float, size: int) -> tuple[int, int]:
    return max(math.ceil(start), 0), min(math.ceil(end), size)
