import numpy as np

from recognizer.features.pattern import turned_pattern
from recognizer.features.views import FrameView, room_for
from recognizer.tracking.search.hypotheses import hypotheses
from recognizer.tracking.search.verification import refine
from recognizer.tracking.surfaces.surface import Sheet
from tests.staging import CAMERA

AFFINE = np.array([[0.5, -0.3, 250], [0.35, 0.6, 40]])
COUNT = 200


def drawn(right, count, struck=()):
    """Draw from random matches, of which the `right` ones follow AFFINE. The first are the strongest."""
    rng, corners = np.random.default_rng(0), room_for([FrameView(0, 7)], 640, 480, turned_pattern(2, 2).prepared)
    keypoints = np.column_stack([rng.uniform(0, 500, (COUNT, 2)), np.ones(COUNT), np.zeros(COUNT)]).astype(np.float32)
    frames, corners.angles[:], corners.live[:] = corners.frames[:COUNT], 0, True
    frames[:, :2] = rng.uniform(0, 500, (COUNT, 2))
    frames[:, 2:] = 10.0 ** (np.arange(COUNT)[:, None] % 7 + 1) * [1, 0, 0, 1]  # So that chance makes no four agree.
    frames[right, :2], frames[right, 2:] = keypoints[right, :2] @ AFFINE[:, :2].T + AFFINE[:, 2], AFFINE[:, :2].ravel()
    corners.live[list(struck)] = False
    votes = np.column_stack([np.arange(COUNT), np.arange(COUNT, 0, -1)]).astype(np.int32)
    return hypotheses(corners, votes, keypoints, depth=1, oriented=True, count=count)


def test_eight_right_matches_in_two_hundred_give_their_map():
    (best,) = drawn(np.arange(5, 200, 25), 1)
    assert best.support == 8
    np.testing.assert_allclose(best.affine, AFFINE.ravel(), atol=1e-3)
    (warp,) = Sheet((1, 1)).warps_from(best.affine, best.box, (500, 500), CAMERA)
    assert refine(best, 500, 500, warp.parameters)[0] == 8
    np.testing.assert_allclose(warp.project([0.5, 0.5]), AFFINE @ [249.5, 249.5, 1], atol=0.2)


def test_it_takes_four_right_matches_whose_corners_are_not_explained():
    """Unless a hypothesis is strong, one more follows, which is to be grown from a lone match."""
    for too_few in drawn([0, 1, 2], 5), drawn([0, 10, 20, 30], 5, struck=[20]):
        assert [each.support for each in too_few] == [1]
    assert {each.support for each in drawn([0, 10, 20, 30], 5)} == {4, 1}
