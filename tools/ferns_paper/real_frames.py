"""The patches of the graffiti's keypoints in real frames, cut where the true homography puts them."""

from functools import cache

import cv2
import numpy as np

from recognizer.features.corners import smooth
from recognizer.features.describe import describe
from recognizer.io.frames import to_grey
from recognizer.targets.training.sampler import Samples
from tools.planar import pair_shots, video_shots

CENTRE = np.array([400, 320, 1])
# The print lacks the top of the picture, and at the bottom a car and a ledge do not follow the Oxford homographies.
TRUE_ROWS = (60, 480)
SMALLEST_SCALE = 0.6  # A keypoint that appears smaller than this has no patch in the frame.


@cache
def _shots(data):
    return {
        "print": [shot for shot in video_shots(data / "planar/videos/graffiti_print") if shot.truth is not None],
        "oxford": list(pair_shots(data / "planar/pairs/oxford_graf")),
    }


def real_samples(data, pattern, xy, scales):
    """Return the samples in the video of the print and in the Oxford views, for keypoints learned at `scales`."""
    scored = (TRUE_ROWS[0] <= xy[:, 1]) & (xy[:, 1] <= TRUE_ROWS[1])
    groups = {scale: np.flatnonzero(scored & (scales == scale)) for scale in np.unique(scales[scored])}
    return {
        name: Samples.joined(
            [
                _samples(shot, pattern, xy[labels], labels, min(1 / (scale * _scale_of(shot)), 1))
                for shot in shots
                for scale, labels in groups.items()
                if scale * _scale_of(shot) >= SMALLEST_SCALE
            ]
        )
        for name, shots in _shots(data).items()
    }


def _scale_of(shot):
    """Return the pixels of the frame to one of the picture, at its centre."""
    return float(np.sqrt(abs(np.linalg.det(shot.truth) / (shot.truth[2] @ CENTRE) ** 3)))


def _samples(shot, pattern, xy, labels, shrink):
    """Shrink the frame to the keypoints' own scale, as a pyramid would, and ask the tests."""
    grey = cv2.resize(to_grey(shot.frame), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    seen = np.rint((cv2.perspectiveTransform(xy[None].astype(float), shot.truth)[0] + 0.5) * shrink - 0.5)
    margin = pattern.prepared.margin
    inside = ((seen >= margin) & (seen < np.array(grey.shape[::-1]) - margin)).all(axis=1)
    smoothed = smooth(grey, np.empty(grey.shape, np.uint16), box=pattern.upright)
    return Samples(describe(smoothed, seen[inside].astype(np.int32), pattern).leaves, labels[inside])
