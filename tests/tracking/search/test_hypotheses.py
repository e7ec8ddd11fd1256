import numpy as np

from recognizer.tracking.search.hypotheses import ROWS, SCALE, XU, KeypointMatches, U, X, hypotheses

AFFINE = np.array([[0.5, -0.3, 250], [0.35, 0.6, 40], [0, 0, 1]])


def matches_with(right, count=200):
    """Return random matches, of which the `right` ones follow AFFINE. The first are the strongest."""
    rng, table = np.random.default_rng(0), np.ones((ROWS, count), np.float32)
    table[U : U + 2], table[X : X + 2] = rng.uniform(0, 500, (2, 2, count))
    turns = rng.uniform(0, 2 * np.pi, count)
    table[XU:] = np.cos(turns), -np.sin(turns), np.sin(turns), np.cos(turns)
    table[XU:] *= 10.0 ** (np.arange(count) % 7 + 1)  # So that chance makes no four of them agree.
    table[X : X + 2, right] = AFFINE[:2, :2] @ table[U : U + 2, right] + AFFINE[:2, 2:]
    table[XU:, right], table[SCALE] = AFFINE[:2, :2].reshape(4, 1), 1.5
    return KeypointMatches(np.arange(count, 0, -1, dtype=np.int32), table, oriented=True)


def test_eight_right_matches_in_two_hundred_give_their_map():
    (best,) = hypotheses(matches_with(np.arange(5, 200, 25)), 1)
    assert best.support == 8
    np.testing.assert_allclose(best.affine, AFFINE, atol=1e-3)
    np.testing.assert_allclose(best.homography(500)[0], AFFINE, atol=1e-2)


def test_three_right_matches_or_four_weak_ones_give_nothing():
    assert hypotheses(matches_with([0, 1, 2]), 5) == []
    assert hypotheses(matches_with([30, 150, 170, 190]), 5) == []
    assert {each.support for each in hypotheses(matches_with([0, 10, 20, 30]), 5)} == {4}
