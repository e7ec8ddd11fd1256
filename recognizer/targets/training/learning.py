"""From a grey picture to the counts of the ferns: choose keypoints, then count them in synthetic views."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.errors import InputError
from recognizer.features.pattern import Pattern, turned_pattern, upright_pattern
from recognizer.ferns.counts import Counts, count_leaves
from recognizer.ferns.values import LeafValues, discriminative, generative
from recognizer.geometry.layout import Layout
from recognizer.geometry.solids import share_in_view
from recognizer.progress import Reporter
from recognizer.targets.training.keypoints import choose_keypoints
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.sampler import Sampler, Samples, Stream

_DELTA = 0.05  # The paper's prior of 1 would outweigh the few hundred samples that a keypoint has here.
_C = 0.15  # Of discriminative training: an entry is full at seven samples.
_MIN_KEYPOINTS = 12
_SURVEY_VIEWS_PER_BLUR = 12
_OVERLAP = 0.15  # Of the side in view. A closed label is repeated so far past its seam, for the keypoints near that.
_TWINS = 0.8  # The correlation of two faces with one design. Scans of one differ by this much.
_PREVIEWS = 16  # Whole views, made only to be shown with the progress.


@dataclass(frozen=True, slots=True, eq=False)
class Learned:
    """The keypoints are in pixels of the picture that was learned."""

    pattern: Pattern
    xy: Floats  # (N, 2)
    scales: Floats  # (N,) pixels of the picture to one pixel of the patch
    angles: Floats  # (N,)
    counts: Counts
    held_out: Samples


def learn(
    grey: Bytes,
    options: TrainingOptions,
    report: Reporter,
    held_out_views: int = 32,
    mask: Bools | None = None,
    layout: Layout | None = None,
) -> Learned:
    """Learn a picture where `mask` is true, or raise InputError if it has too few stable keypoints."""
    pattern = (
        upright_pattern(options.ferns, options.tests, options.seed)
        if options.upright
        else turned_pattern(options.ferns, options.tests)
    )
    grey, mask, side, overlap = as_learned(grey, mask, layout)
    sampler = Sampler(grey, pattern, options, mask, side, overlap)
    surveys = sampler.survey(_SURVEY_VIEWS_PER_BLUR, lambda done: report("Choosing keypoints", 0.05 + 0.25 * done))
    chosen = list(zip(sampler.layers, choose_keypoints(sampler, surveys), strict=True))
    keypoints = [found.xy for _, found in chosen]
    classes = sum(map(len, keypoints))
    if classes < _MIN_KEYPOINTS:
        raise InputError(f"the picture is blank or too plain: it has {classes} stable keypoints")

    previews = list(sampler.layers[len(sampler.layers) // 3].views(_PREVIEWS, 0, np.random.default_rng(options.seed)))
    turn = 0.3 + 0.6 * options.views / (options.views + held_out_views)

    def stage(name: str, start: float, end: float) -> Callable[[float], None]:
        return lambda done: report(name, start + (end - start) * done, previews[int(done * (_PREVIEWS - 1))].grey)

    taught = sampler.samples(
        keypoints, Stream.TRAINING, options.views, stage("Learning from synthetic views", 0.3, turn)
    )
    held_out = sampler.samples(keypoints, Stream.HELD_OUT, held_out_views, stage("Making held-out views", turn, 0.9))
    report("Counting", 0.92)
    return Learned(
        pattern=pattern,
        xy=np.vstack([layer.to_picture(found.xy) for layer, found in chosen]) - (overlap, 0),
        scales=np.hstack([np.full(len(found.xy), layer.stride.mean()) for layer, found in chosen]),
        angles=np.hstack([found.angles for _, found in chosen]),
        counts=count_leaves(taught.leaves, taught.labels, options.tests, classes),
        held_out=held_out,
    )


def as_learned(grey: Bytes, mask: Bools | None, layout: Layout | None) -> tuple[Bytes, Bools | None, float, int]:
    """Return the picture and mask that views are made of, the side in view, and the columns added at each end."""
    side = math.sqrt(grey.size * (share_in_view(layout.solid) if layout else 1))
    mask = _without_twins(grey, mask, layout) if layout and layout.faces and mask is not None else mask
    overlap = round(_OVERLAP * side) if layout and layout.is_closed else 0
    ends = (0, 0), (overlap, overlap)
    return np.pad(grey, ends, "wrap"), None if mask is None else np.pad(mask, ends, "wrap"), side, overlap


def leaf_values(counts: Counts, options: TrainingOptions) -> LeafValues:
    """Return what the leaves hold, by the options' kind of training."""
    if options.training == "generative":
        return generative(counts, 1.0 if options.upright else _DELTA)
    return discriminative(counts, _C)


def _without_twins(grey: Bytes, mask: Bools, layout: Layout) -> Bools:
    """Leave out a side that is like the opposite one. Their keypoints would share out each other's votes."""
    mask = cv2.erode(mask.view(np.uint8), np.ones((9, 9), np.uint8), borderValue=0) > 0
    for pair in ("front", "back"), ("right", "left"):
        if set(pair) <= set(layout.faces):
            boxes = (np.rint(np.multiply(layout.region(face), 2 * grey.shape[::-1])).astype(int) for face in pair)
            one, other = (
                np.s_[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1] for x, y, width, height in boxes
            )
            small, inner = (cv2.resize(grey[place], (96, 96), interpolation=cv2.INTER_AREA) for place in (one, other))
            mask[other] &= cv2.matchTemplate(small, inner[6:-6, 6:-6], cv2.TM_CCOEFF_NORMED).max() < _TWINS
    return mask
