import cv2
import numpy as np
import pytest

from recognizer import Detector, fern_matches
from tests.drawing.solids import model_of, seen


def frame_with(model, *lefts):
    """Return a frame with copies of a picture, 400 px wide, on noise."""
    frame = cv2.resize(np.random.default_rng(0).integers(0, 256, (60, 120, 3), np.uint8), (960, 480))
    picture = cv2.resize(model.picture, (400, round(400 * model.size[1] / model.size[0])), interpolation=cv2.INTER_AREA)
    for left in lefts:
        frame[50 : 50 + len(picture), left : left + 400] = picture
    return frame


@pytest.mark.parametrize("lefts", [(30,), (30, 500)])
def test_a_match_is_accepted_if_a_print_has_its_keypoint_there(coffee, lefts):
    frame = frame_with(coffee, *lefts)

    matches = fern_matches(coffee, frame, Detector([coffee], copies=2).detect(frame))

    on_print = (matches.picture_xy + 0.5) * 400 / coffee.size[0] - 0.5
    misses = np.array([np.hypot(*(on_print + np.array([left, 50]) - matches.frame_xy).T) for left in lefts])
    assert ((misses < 2).sum(axis=1) > 10).all()
    assert matches.accepted[misses.min(axis=0) < 2].all()
    assert (misses.min(axis=0) > 25).sum() > 30
    assert not matches.accepted[misses.min(axis=0) > 25].any()
    assert matches.accepted[:50].mean() > matches.accepted[-50:].mean() + 0.3
    assert len(np.unique(matches.picture_xy, axis=0)) == len(matches.accepted)


def test_another_targets_print_accepts_nothing(coffee):
    frame = frame_with(coffee, 30)

    matches = fern_matches(coffee, frame, Detector([coffee.with_name("other")]).detect(frame))

    assert len(matches.accepted) > 100
    assert not matches.accepted.any()


@pytest.mark.parametrize("kind", ["can", "box"])
def test_a_solid_accepts_matches_within_its_outline(kind):
    shot, sighting = seen(kind, 35)

    matches = fern_matches(model_of(kind), shot.frame, [sighting])

    inside = [cv2.pointPolygonTest(np.float32(sighting.outline), xy, True) for xy in matches.frame_xy.tolist()]
    assert matches.accepted.sum() > 10
    assert (np.array(inside)[matches.accepted] > -6).all()


@pytest.mark.parametrize("size", [(1, 1), (30, 40), (480, 640)])
def test_a_blank_frame_has_no_matches(coffee, size):
    assert fern_matches(coffee, np.zeros(size, np.uint8)).frame_xy.shape == (0, 2)
