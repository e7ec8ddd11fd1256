"""From synthetic views to labelled leaf indices."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Ints, Words
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe
from recognizer.features.pattern import ANGLES, Pattern
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.views import BLUR_STEPS, Layer, View, Windows

# The scales at which keypoints are learned, as the side of a square of the picture's area, and each one's share of
# the keypoints. The fine scales serve close-ups, and the coarse ones small and steep targets.
SCALES = {540: 0.17, 380: 0.14, 270: 0.15, 190: 0.16, 130: 0.14, 90: 0.11, 62: 0.08, 44: 0.05}
_MAX_ENLARGEMENT = 1.5  # Of a small picture. Its print may be seen from as near as any other.
_UPRIGHT_SIDE = 480
CATCH_PX = 1.8  # A corner this close to a keypoint counts as that keypoint.
SLACK_PX = 2  # How far from the middle of a tile a corner can lie, with all its tests inside.
_MAX_WINDOWS = 128  # Views of one keypoint in one strip.
_STRIP_TILES = 512  # Enough to outweigh the cost of the calls, and few enough to stay in the second-level cache.
_DIRECTIONS = np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES).view(np.float64).reshape(ANGLES, 2)

Job = TypeVar("Job")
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

    views: int
    xy: Floats  # (N, 2)
    directions: Floats  # (N, 2) unit vectors of their orientations
    leaves: Words  # (ferns, N)

    @staticmethod
    def joined(parts: Sequence["Survey"]) -> "Survey":
        xy, directions = np.vstack([part.xy for part in parts]), np.vstack([part.directions for part in parts])
        return Survey(sum(part.views for part in parts), xy, directions, np.hstack([part.leaves for part in parts]))


@dataclass(frozen=True, slots=True, eq=False)
class _Strip:
    """Tiles in a row, each a view of the surroundings of a keypoint. Only its middle rows are searched for corners."""

    layer: Layer
    windows: Windows
    catchment: Bools  # The pixels of the windows at which a corner counts as the keypoint.
    xy: Floats  # (N, 2) keypoints
    first_label: int


class Sampler:
    """Runs the real corner detector and the tests on views of each layer, on all cores.

    Each method calls `report` on the calling thread, with the share of its work that is done.
    """

    def __init__(
        self,
        grey: Bytes,
        pattern: Pattern,
        options: TrainingOptions,
        mask: Bools | None = None,
        side: float = 0,
        overlap: int = 0,
    ) -> None:
        """`side` is that of what one view shows, if not all. An `overlap` at both ends gets no keypoints."""
        self.pattern, self.options = pattern, options
        self._margin = pattern.prepared.margin
        side = side or math.sqrt(grey.size)
        scales = {min(_UPRIGHT_SIDE, side): 1.0} if options.upright else SCALES
        scales = {wanted: share for wanted, share in scales.items() if wanted <= _MAX_ENLARGEMENT * side}
        self.layers = [Layer(grey, wanted / side, self._margin + 1, options, mask, overlap) for wanted in scales]
        self.shares = np.array(list(scales.values())) / sum(scales.values())

    def survey(self, views_per_blur: int, report: Callable[[float], object]) -> list[Survey]:
        """Return, for each layer, every corner in views of all of it."""

        def survey(job: tuple[Layer, int], rng: np.random.Generator) -> Survey:
            layer, blur_step = job
            return Survey.joined([self._survey(view) for view in layer.views(views_per_blur, blur_step, rng)])

        jobs = [(layer, blur_step) for layer in self.layers for blur_step in range(BLUR_STEPS)]
        parts = list(self._map(survey, jobs, Stream.SURVEY, report))
        return [Survey.joined(parts[first : first + BLUR_STEPS]) for first in range(0, len(parts), BLUR_STEPS)]

    def samples(
        self, keypoints: Sequence[Floats], stream: Stream, views: int, report: Callable[[float], object]
    ) -> Samples:
        """Return the samples of each layer's (N, 2) keypoints, which are numbered on from layer to layer.

        Only the surroundings of the keypoints are rendered: in the finest layer, a sixth of a view.
        """
        rng, side = np.random.default_rng([self.options.seed, stream]), 2 * (self._margin + SLACK_PX) + 1
        sets = min(BLUR_STEPS * math.ceil(views / (BLUR_STEPS * _MAX_WINDOWS)), views)
        tiles = [Windows.tiles((views + i) // sets, side, i % BLUR_STEPS, self.options, rng) for i in range(sets)]
        catchments = [windows.distances() <= CATCH_PX for windows in tiles]
        jobs, first = [], 0
        for layer, xy in zip(self.layers, keypoints, strict=True):
            for windows, catchment in zip(tiles, catchments, strict=True):
                step = _STRIP_TILES // windows.count
                for i in range(0, len(xy), step):
                    jobs.append(_Strip(layer, windows, catchment, xy[i : i + step], first + i))
            first += len(xy)
        return Samples.joined(list(self._map(self._sample, jobs, stream, report)))

    def _map(
        self,
        work: Callable[[Job, np.random.Generator], Result],
        jobs: Sequence[Job],
        stream: Stream,
        report: Callable[[float], object],
    ) -> Iterator[Result]:
        def seeded(index: int) -> Result:  # Each job has its own generator, so threads cannot change the result.
            return work(jobs[index], np.random.default_rng([self.options.seed, stream, 1 + index]))

        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4), "recognizer-training")
        try:
            for done, result in enumerate(pool.map(seeded, range(len(jobs))), 1):
                report(done / len(jobs))
                yield result
        finally:
            pool.shutdown(cancel_futures=True)

    def _smooth(self, grey: Bytes) -> Words:
        return smooth(grey, np.empty(grey.shape, np.uint16), box=self.pattern.upright)

    def _survey(self, view: View) -> Survey:
        smoothed = self._smooth(view.grey)
        found = describe(smoothed, find_corners(smoothed, self._margin), self.pattern)
        # An orientation is a gradient, so it maps back by the transpose rather than by the inverse.
        directions = _DIRECTIONS @ view.view_from_layer[:, :2]
        directions /= np.hypot(*directions.T)[:, None]
        return Survey(1, view.to_layer(found.xy), directions.take(found.angles, axis=0), found.leaves)

    def _sample(self, strip: _Strip, rng: np.random.Generator) -> Samples:
        smoothed = self._smooth(strip.layer.render(strip.windows, strip.xy, rng))
        side, width = strip.catchment.shape
        if self.pattern.upright:
            x = np.arange(side // 2, smoothed.shape[1], side, dtype=np.int32)
            corners = np.column_stack([x, np.full_like(x, side // 2)])
        else:  # With the detector's own errors of position and angle.
            corners = find_corners(smoothed, self._margin)
            corners = corners.compress(strip.catchment[corners[:, 1], corners[:, 0] % width], axis=0)
        return Samples(describe(smoothed, corners, self.pattern).leaves, strip.first_label + corners[:, 0] // width)
