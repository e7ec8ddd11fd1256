"""The ferns' matches in a frame, judged by where the prints turned out to be. Tracking itself never needs this."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.errors import InputError
from recognizer.features.pyramid import pyramid_of
from recognizer.ferns.store import classify
from recognizer.io.frames import checked_frame
from recognizer.targets.model import Model
from recognizer.tracking.search.matching import Pool
from recognizer.tracking.search.rounds import plan_for
from recognizer.tracking.sighting import Sighting

# In pixels of the level at which a corner was found. Training allows it 1.8 of the patch's, which a tilt stretches.
_MAX_MISS_PX = 3


@dataclass(frozen=True, slots=True, eq=False)
class FernMatches:
    """Keypoints, each with the corner of a frame that got the most votes for it. The strongest come first."""

    picture_xy: Floats  # (N, 2), as in `model.keypoints`
    frame_xy: Floats  # (N, 2)
    accepted: Bools  # (N,) whether a print has that keypoint at that corner


def fern_matches(model: Model, frame: Bytes, sightings: Iterable[Sighting] = ()) -> FernMatches:
    """Match a frame's corners to a model's keypoints, as the search does, and check them against its sightings.

    Every level of the frame is searched, but not the squeezed views, so a very steep print has few matches.
    """
    if not isinstance(model, Model):
        raise InputError("expected a model, as recognizer.train and recognizer.load return it")
    pyramid = pyramid_of(checked_frame(frame))
    plan = plan_for(pyramid.width, pyramid.height, model.pattern.upright, False)
    pool = Pool(model.pattern, plan, pyramid)
    for view in (view for round_ in plan for view in round_.views if view.squeeze == 1):
        pool.add(pyramid, view, ())
    votes, _ = pool.votes(model)
    classify(model.store.lists, pool.corners.leaves, pool.corners.live, 0, pool.count, votes)

    strongest = np.argsort(-votes[:, 1], kind="stable")[: np.count_nonzero(votes[:, 1])]
    chosen = strongest[np.sort(np.unique(votes[strongest, 0], return_index=True)[1])]
    picture_xy, corners = model.keypoints.xy[votes[chosen, 0]].astype(np.float64), pool.corners.frames[chosen]
    frame_xy, steps = corners[:, :2].astype(np.float64), corners[:, 2]
    accepted = np.zeros(len(chosen), np.bool_)
    for sighting in sightings:
        if sighting.name == model.name and (placement := sighting.placement):
            expected = placement.lens(placement.warp.project((picture_xy + 0.5) / model.size))
            accepted |= np.hypot(*(expected - frame_xy).T) <= _MAX_MISS_PX * np.maximum(steps, 1)
    return FernMatches(picture_xy, frame_xy, accepted)
