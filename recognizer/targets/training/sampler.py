"""From synthetic views to labelled leaf indices."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Longs, Words
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe, margin_for
from recognizer.features.pattern import ANGLES, Pattern
from recognizer.jit import kernel
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.views import Layer, View

# The scales at which keypoints are learned, as the side of a square of the picture's area, and each one's share of
# the keypoints. The fine scales serve close-ups, and the coarse ones small and steep targets.
_SCALES = {480: 0.15, 340: 0.17, 240: 0.18, 170: 0.19, 120: 0.16, 85: 0.1, 60: 0.05}
_UPRIGHT_SIDE = 480
_CATCH_PX = 1.8  # A corner this close to a keypoint counts as that keypoint.

Result = TypeVar("Result")


class Stream(IntEnum):
    """Independent sequences of views."""

    SURVEY = 0
    TRAINING = 1
    HELD_OUT = 2


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    leaves: Words  # (ferns, N)
    labels: Ints  # (N,)

    @staticmethod
    def joined(parts: Sequence["Samples"]) -> "Samples":
        return Samples(np.hstack([part.leaves for part in parts]), np.hstack([part.labels for part in parts]))


@dataclass(frozen=True, slots=True, eq=False)
class Survey:
    """Corners of a layer's views, mapped back into the layer."""

    xy: Floats  # (N, 2)
    directions: Floats  # (N, 2) unit vectors of their orientations
    leaves: Words  # (ferns, N)


class Catchment:
    """Tells which of a layer's keypoints a point falls on."""

    def __init__(self, xy: Floats, labels: Ints, size: tuple[int, int]) -> None:
        self.xy, self.labels = xy, labels
        self._map = np.full(size[::-1], -1, np.int32)
        steps = np.argwhere(np.ones((7, 7))) - 3
        cells = np.rint(xy)[:, None] + steps
        distances = np.linalg.norm(cells - xy[:, None], axis=2)
        owners, near = np.nonzero((distances <= _CATCH_PX) & ((cells >= 0) & (cells < size)).all(axis=2))
        nearest_last = np.argsort(-distances[owners, near])
        x, y = cells[owners, near][nearest_last].astype(int).T
        self._map[y, x] = labels[owners[nearest_last]]

    def catch(self, xy: Floats | Ints, layer_from_xy: Floats) -> tuple[Longs, Ints]:
        """Return which of the (N, 2) points fall on a keypoint under a (2, 3) affine map, and their labels."""
        if xy.shape[1:] != (2,) or layer_from_xy.shape != (2, 3):
            raise ValueError(f"expected (N, 2) and (2, 3), got {xy.shape} and {layer_from_xy.shape}")
        caught, labels = np.empty(len(xy), np.int64), np.empty(len(xy), np.int32)
        count = _catch(self._map, xy, layer_from_xy, caught, labels)
        return caught[:count], labels[:count]


@kernel
def _catch(label_map: Ints, xy: Floats | Ints, affine: Floats, caught: Longs, labels: Ints) -> int:
    count = 0
    for i in range(len(xy)):
        x = affine[0, 0] * xy[i, 0] + affine[0, 1] * xy[i, 1] + affine[0, 2] + 0.5
        y = affine[1, 0] * xy[i, 0] + affine[1, 1] * xy[i, 1] + affine[1, 2] + 0.5
        if 0 <= x < label_map.shape[1] and 0 <= y < label_map.shape[0]:
            caught[count], labels[count] = i, label_map[int(y), int(x)]
            count += labels[count] >= 0
    return count


class Sampler:
    """Runs the real corner detector and the tests on views of each layer, on all cores."""

    def __init__(self, grey: Bytes, pattern: Pattern, options: TrainingOptions, mask: Bools | None = None) -> None:
        self.pattern, self.options = pattern, options
        self._margin = margin_for(pattern)
        side = math.sqrt(grey.size)
        scales = {min(_UPRIGHT_SIDE, side): 1.0} if options.upright else _SCALES
        scales = {wanted: share for wanted, share in scales.items() if wanted <= 1.2 * side}
        self.layers = [Layer(grey, wanted / side, self._margin + 1, options, mask) for wanted in scales]
        self.shares = np.array(list(scales.values())) / sum(scales.values())

    def survey(self, views: int) -> Iterator[list[Survey]]:
        """Yield, for each view, every corner in each layer."""
        return self._map(lambda rng: [self._survey(layer.view(rng)) for layer in self.layers], Stream.SURVEY, views)

    def samples(self, catchments: Sequence[Catchment], stream: Stream, views: int) -> Iterator[tuple[Samples, Bytes]]:
        """Yield, for each view, the samples of the keypoints in all layers, and a picture of one layer's view."""

        def sample(rng: np.random.Generator) -> tuple[Samples, Bytes]:
            seen = [layer.view(rng) for layer in self.layers]
            parts = [self._sample(view, catchment) for view, catchment in zip(seen, catchments, strict=True)]
            return Samples.joined(parts), seen[len(seen) // 3].grey

        return self._map(sample, stream, views)

    def _map(self, work: Callable[[np.random.Generator], Result], stream: Stream, views: int) -> Iterator[Result]:
        def seeded(index: int) -> Result:  # Each view has its own generator, so threads cannot change the result.
            return work(np.random.default_rng([self.options.seed, stream, index]))

        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "recognizer-training") as pool:
            for first in range(0, views, 64):  # In batches, so that a cancelled job leaves little to wait for.
                yield from pool.map(seeded, range(first, min(first + 64, views)))

    def _smooth(self, view: View) -> Words:
        return smooth(view.grey, np.empty(view.grey.shape, np.uint16), box=self.pattern.upright)

    def _survey(self, view: View) -> Survey:
        smoothed = self._smooth(view)
        found = describe(smoothed, find_corners(smoothed, self._margin), self.pattern)
        # An orientation is a gradient, so it maps back by the transpose rather than by the inverse.
        angles = found.angles * (2 * np.pi / ANGLES)
        directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ view.view_from_layer[:, :2]
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return Survey(found.xy @ view.layer_from_view[:, :2].T + view.layer_from_view[:, 2], directions, found.leaves)

    def _sample(self, view: View, catchment: Catchment) -> Samples:
        smoothed = self._smooth(view)
        if self.pattern.upright:
            xy = np.rint(catchment.xy @ view.view_from_layer[:, :2].T + view.view_from_layer[:, 2]).astype(np.int32)
            labels = catchment.labels
        else:  # With the detector's own errors of position and angle.
            xy = find_corners(smoothed, self._margin)
            caught, labels = catchment.catch(xy, view.layer_from_view)
            xy = xy[caught]
        return Samples(describe(smoothed, xy, self.pattern).leaves, labels)
