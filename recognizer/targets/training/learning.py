"""From a grey picture to the counts of the ferns: choose keypoints, then count them in synthetic views."""

from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.errors import InputError
from recognizer.features.pattern import Pattern, turned_pattern, upright_pattern
from recognizer.ferns.counts import Counts, count_leaves
from recognizer.progress import Reporter
from recognizer.targets.training.keypoints import choose_keypoints
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.sampler import Catchment, Sampler, Samples, Stream

_MIN_KEYPOINTS = 12
_SURVEY_VIEWS = 48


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
    grey: Bytes, options: TrainingOptions, report: Reporter, held_out_views: int = 32, mask: Bools | None = None
) -> Learned:
    """Learn a picture where `mask` is true, or raise InputError if it has too few stable keypoints."""
    pattern = (
        upright_pattern(options.ferns, options.tests, options.seed)
        if options.upright
        else turned_pattern(options.ferns, options.tests)
    )
    sampler = Sampler(grey, pattern, options, mask)
    fractions = iter(np.linspace(0.02, 0.9, _SURVEY_VIEWS + options.views + held_out_views).tolist())

    surveys = []
    for survey in sampler.survey(_SURVEY_VIEWS):
        surveys.append(survey)
        report("Choosing keypoints", next(fractions))
    chosen = list(zip(sampler.layers, choose_keypoints(sampler, surveys), strict=True))
    catchments, classes = [], 0
    for layer, found in chosen:
        catchments.append(Catchment(found.xy, classes + np.arange(len(found.xy), dtype=np.int32), layer.size))
        classes += len(found.xy)
    if classes < _MIN_KEYPOINTS:
        raise InputError(f"the picture is blank or too plain: it has {classes} stable keypoints")

    def gather(stream: Stream, views: int, stage: str) -> Samples:
        parts = []
        for samples, view in sampler.samples(catchments, stream, views):
            parts.append(samples)
            report(stage, next(fractions), view)
        return Samples.joined(parts)

    taught = gather(Stream.TRAINING, options.views, "Learning from synthetic views")
    held_out = gather(Stream.HELD_OUT, held_out_views, "Making held-out views")
    report("Counting", 0.9)
    return Learned(
        pattern=pattern,
        xy=np.vstack([layer.to_picture(found.xy) for layer, found in chosen]),
        scales=np.hstack([np.full(len(found.xy), layer.stride.mean()) for layer, found in chosen]),
        angles=np.hstack([found.angles for _, found in chosen]),
        counts=count_leaves(taught.leaves, taught.labels, options.tests, classes),
        held_out=held_out,
    )
