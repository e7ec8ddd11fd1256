"""Each rule of the poster has a test here that fails without it."""

import numpy as np
import pytest

from recognizer import InputError
from recognizer.forest import ForestOptions, OnlineForest, pixel_pairs, table_rows


def grown(x, y, **options):
    forest = OnlineForest(x.shape[1], 2, ForestOptions(**{"trees": 1, **options}))
    forest.learn(table_rows(x), y)
    return forest


def arrays_of(forest):
    return forest.to_contents(statistics=True)[1]


def chequerboard(count, seed=0):
    x = np.random.default_rng(seed).random((count, 2)).astype(np.float32)
    return x, (x * 3).astype(int).sum(axis=1) % 2


def test_it_learns_a_chequerboard():
    x, y = chequerboard(2000, seed=1)
    forest = grown(*chequerboard(20_000), trees=10, min_gain=0.01)
    assert np.mean(forest.probabilities(table_rows(x)).argmax(axis=1) == y) > 0.97


def test_an_empty_forest_has_no_opinion():
    np.testing.assert_array_equal(OnlineForest(1, 4).probabilities(table_rows([[0]])), [[0.25] * 4])


def test_each_tree_lets_its_own_half_of_the_stream_vote():
    x, y = chequerboard(4000)
    votes = arrays_of(grown(x, y, trees=8, max_depth=0))["leaf_votes"].sum(axis=1)
    assert (abs(votes - 2000.0) < 130).all()
    assert len(set(votes)) > 4
    assert arrays_of(grown(x, y, max_depth=0, separate_streams=False))["leaf_votes"].sum() == 4000


def streams_and_thresholds(x, y, **options):
    """Feed one point at a time; a point that adds a vote was an estimation point."""
    forest, votes = OnlineForest(x.shape[1], 2, ForestOptions(trees=1, **options)), [0]
    for row, label in zip(x, y, strict=True):
        forest.learn(table_rows([row]), [label])
        votes.append(int(arrays_of(forest)["leaf_votes"].sum()))
    return np.diff(votes) == 1, arrays_of(forest)


def test_thresholds_are_the_first_m_structure_points():
    x, y = chequerboard(60)
    estimation, arrays = streams_and_thresholds(x[:, :1], y, thresholds=6, min_points=1000)
    np.testing.assert_array_equal(arrays["fringe0_thresholds"].ravel(), x[~estimation, 0][:6])


def test_the_split_has_the_best_gain_among_the_structure_points_alone():
    rng = np.random.default_rng(3)
    x = rng.random((400, 3)).astype(np.float32)
    y = (x @ (1, 0.8, 0.6) + rng.normal(0, 0.2, 400) > 1.2).astype(int)
    options = {"candidates": 1000, "thresholds": 8, "min_gain": 0, "min_points": 1, "max_depth": 1}
    estimation, _ = streams_and_thresholds(x, y, **options, split_every=10_000)
    xs, ys = x[~estimation][:108], y[~estimation][:108]

    def entropy(labels):
        counts = np.unique(labels, return_counts=True)[1]
        return -(counts * np.log(counts / len(labels))).sum()

    splits = [(d, t) for d in range(3) for t in xs[:8, d]]
    best = min(splits, key=lambda s: entropy(ys[xs[:, s[0]] <= s[1]]) + entropy(ys[xs[:, s[0]] > s[1]]))
    arrays = arrays_of(grown(x, y, **options, split_every=100))
    assert (arrays["node_dimension"][0], arrays["node_threshold"][0]) == best


@pytest.mark.parametrize(("dimensions", "mean", "variance"), [(50, 7, 6), (2, 2, 0)])
def test_candidate_dimensions_are_one_plus_poisson_and_distinct(dimensions, mean, variance):
    arrays = arrays_of(grown(np.zeros((1, dimensions)), [0], trees=500, candidates=6, fringe=1))
    chosen = [arrays[f"fringe{t}_dimensions"][0, : arrays[f"fringe{t}_width"][0]] for t in range(500)]
    widths = [len(set(row)) for row in chosen]
    assert widths == [len(row) for row in chosen]
    assert np.mean(widths) == pytest.approx(mean, abs=0.35)
    assert np.var(widths) == pytest.approx(variance, abs=1.2)
    assert set(np.concatenate(chosen)) == set(range(dimensions))


def test_rule_1_no_leaf_starts_with_fewer_than_alpha_of_d_points():
    forest = grown(*chequerboard(20_000), min_points=10, min_points_growth=1.5, min_gain=0)
    arrays = arrays_of(forest)
    depths = np.zeros(len(arrays["node_link"]), int)
    for node in np.flatnonzero(arrays["node_dimension"] >= 0):
        depths[arrays["node_link"][node] + np.arange(2)] = depths[node] + 1
    is_leaf = arrays["node_dimension"] < 0
    assert depths.max() >= 5
    assert (arrays["leaf_votes"][arrays["node_link"][is_leaf]].sum(axis=1) >= 10 * 1.5 ** (depths[is_leaf] - 1)).all()


def test_rule_2_refuses_a_split_that_gains_less_than_tau():
    x, y = chequerboard(3000)[0], np.random.default_rng(1).integers(0, 2, 3000)
    assert grown(x, y, min_points=30, min_gain=0.2).leaf_count == 1
    assert grown(x, y, min_points=30, min_gain=0.001).leaf_count > 5


def test_rule_3_splits_a_leaf_of_more_than_beta_points_whatever_the_gain():
    x, y = chequerboard(1200)[0], np.zeros(1200, int)
    assert grown(x[:900], y[:900], min_points=5, patience=100).leaf_count == 1  # 450 estimation points; beta is 500.
    assert grown(x, y, min_points=5, patience=100).leaf_count == 2


def test_the_inactive_leaf_with_the_largest_p_times_e_is_activated_next():
    x, y = chequerboard(3000)
    forest, checked = OnlineForest(2, 2, ForestOptions(trees=1, fringe=1, min_gain=0)), 0
    for start in range(len(y)):
        before = forest.leaf_count
        forest.learn(table_rows(x[[start]]), y[[start]])
        if forest.leaf_count > before:
            arrays = arrays_of(forest)
            rates = arrays["leaf_errors"] / (forest.points_seen - arrays["leaf_since"])
            assert rates[arrays["fringe0_leaf"][0]] == pytest.approx(rates.max())
            checked += 1
    assert checked >= 5


def test_a_leafs_errors_over_time_estimate_p_times_e():
    y = (np.random.default_rng(0).random(20_000) < 0.2).astype(int)
    errors = arrays_of(grown(np.zeros((20_000, 1)), y))["leaf_errors"]
    assert errors[0] / 10_000 == pytest.approx(0.2, abs=0.015)  # Half of the stream are estimation points.


def test_the_fringe_bounds_the_statistics_while_the_tree_grows():
    short, long = (grown(*chequerboard(n), fringe=8, min_gain=0, patience=20) for n in (10_000, 100_000))
    assert long.leaf_count > 2 * short.leaf_count
    assert long.statistics_bytes == short.statistics_bytes > 0


def test_a_leaf_that_cannot_split_outlasts_its_16_bit_counters():
    forest = grown(np.zeros((300_000, 1)), np.arange(300_000) % 2)
    x = np.random.default_rng(0).random((300_000, 1))
    forest.learn(table_rows(x), x[:, 0] > 0.5)
    assert forest.probabilities(table_rows([[0.2], [0.8]])).argmax(axis=1).tolist() == [0, 1]


def test_pixel_pairs_give_the_same_forest_as_a_table_of_their_values():
    rng = np.random.default_rng(5)
    pictures, sites = rng.random((3, 20, 30)).astype(np.float32), rng.integers(0, (3, 20, 30), (3000, 3))
    scales, offsets = rng.integers(1, 4, 3000), rng.integers(-6, 7, (12, 4))
    p, y, x = sites.T[:, :, None]

    def probe(dx, dy):
        return pictures[p, np.clip(y + scales[:, None] * dy, 0, 19), np.clip(x + scales[:, None] * dx, 0, 29)]

    table = probe(*offsets.T[:2]) - probe(*offsets.T[2:])
    samples, labels = pixel_pairs(pictures, sites, scales, offsets), table[:, 3] > table[:, 7]
    forest = OnlineForest(12, 2, ForestOptions(trees=3))
    forest.learn(samples, labels)
    assert forest.leaf_count > 30
    expected = grown(table, labels, trees=3).probabilities(table_rows(table))
    np.testing.assert_array_equal(forest.probabilities(samples), expected)


def test_overruling_changes_the_answer_there_and_nowhere_else():
    forest, points = grown(*chequerboard(20_000), trees=10, min_gain=0.01), table_rows([[0.15, 0.15], [0.85, 0.85]])
    assert forest.probabilities(points).argmax(axis=1).tolist() == [0, 0]
    forest.overrule(table_rows([[0.15, 0.15]]), [1])
    assert forest.probabilities(points).argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.learn(table_rows([[0, 0]]), [2]), "labels must be from 0 to 1"),
        (lambda f: f.learn(table_rows([[0, 0]]), [0.5]), "whole-number labels"),
        (lambda f: f.probabilities(table_rows([[0, 0, 0]])), "has 2 dimensions"),
        (lambda f: table_rows([[np.nan, 0]]), "finite"),
        (lambda f: pixel_pairs(np.zeros((1, 4, 4)), [[0, 4, 0]], [1], np.zeros((2, 4))), "outside"),
        (lambda f: ForestOptions(fringe=0), "fringe must be"),
        (lambda f: OnlineForest(1000, 1000, ForestOptions(fringe=10**6)), "limit of 32 GB"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(OnlineForest(2, 2))
