from dataclasses import replace

import numpy as np
import pytest

import recognizer
from recognizer import Collection, InputError, Training, TrainingOptions, explain
from recognizer.features.corners import smooth
from recognizer.features.describe import describe
from recognizer.ferns.compression import quantise
from recognizer.ferns.values import generative
from tests.staging import FIXTURES, asset

STORED = sorted((FIXTURES / "ferns").glob("*.ferns"))


@pytest.fixture(scope="module", params=["coffee", "can", "box", "upright", "member", *STORED], ids=str)
def model(request):
    if request.param == "upright":
        return recognizer.train(asset("coffee"), TrainingOptions.preset("paper", keypoints=40, views=300, tests=9))
    if request.param == "member":
        return Collection.load(FIXTURES / "targets" / "version-1.targets")[0]
    return recognizer.load(request.param)


def test_the_tests_leaves_and_votes_are_the_classifiers_own(model):
    shown = explain(model, len(model.keypoints) // 2)

    assert len(shown.views) == 12
    for view, grey, tests, leaves in zip(shown.views, shown.smoothed, shown.tests, shown.leaves, strict=True):
        smoothed = smooth(view, np.empty(view.shape, np.uint16), box=model.pattern.upright)
        np.testing.assert_array_equal(leaves, describe(smoothed, [[len(view) // 2] * 2], model.pattern).leaves[:, 0])
        levels = grey[tests[..., 1], tests[..., 0]]
        assert [int("".join(str(int(a < b)) for a, b in fern), 2) for fern in levels] == leaves.tolist()
        assert grey.mean() == pytest.approx(view.mean(), abs=1)
    np.testing.assert_array_equal(shown.votes.sum(axis=1), model.store.scores(shown.leaves.T))
    np.testing.assert_array_equal(shown.votes.sum(axis=1).argmax(axis=1), model.store.predict(shown.leaves.T))


def test_the_views_are_recognised_as_often_as_trainings_held_out_ones(model):
    chosen = range(0, len(model.keypoints), len(model.keypoints) // 30)
    shown = [explain(model, keypoint) for keypoint in chosen]

    before, after = (
        np.mean([np.mean(getattr(each, table).sum(axis=1).argmax(axis=1) == each.keypoint) for each in shown])
        for table in ("dense_votes", "votes")
    )

    assert after == pytest.approx(model.keypoints.rates[chosen].mean(), abs=0.1)
    assert before > after - 0.1  # Dropping the prior's votes can help a model that had few views.


def test_the_votes_that_are_counted_again_are_nearly_those_of_the_training():
    training = Training(asset("astronaut"), TrainingOptions(keypoints=100, views=100, size_kb=None, lambda_=600))
    values = generative(training._learned.counts, 0.05)
    table = quantise(values.dense(), *values.extremes(), 8)

    shown = explain(training.model(), 7)

    true = table[np.arange(16), shown.leaves].astype(int)
    assert np.abs(shown.dense_votes - true).mean() < 3
    assert np.corrcoef(shown.dense_votes.ravel(), true.ravel())[0, 1] > 0.9
    assert 0 < np.count_nonzero(shown.votes) < 0.1 * np.count_nonzero(shown.dense_votes)
    np.testing.assert_array_equal(shown.votes[shown.votes > 0], true[shown.votes > 0])


def test_the_patch_is_the_picture_round_the_keypoint(coffee):
    x, y, scale, _ = coffee.reference_keypoints()[3]
    patch = explain(coffee, 3).patch
    steps = scale * (np.arange(len(patch)) - len(patch) // 2)

    around = coffee.picture.mean(axis=2)[np.ix_(*(np.rint(at + steps).astype(int) for at in (y, x)))]

    assert np.corrcoef(patch.ravel(), around.ravel())[0, 1] > 0.95


def test_a_keypoint_that_is_never_found_has_no_views(coffee, monkeypatch):
    monkeypatch.setattr("recognizer.targets.explaining.CATCH_PX", -1)

    shown = explain(coffee, 0)

    assert (shown.views.shape, shown.dense_votes.shape) == ((0, *shown.patch.shape), (0, 16, 400))


@pytest.mark.parametrize("keypoint", [-1, 400, 1.5, None])
def test_a_keypoint_that_does_not_exist_is_refused(coffee, keypoint):
    with pytest.raises(InputError, match="its keypoints are 0 to 399"):
        explain(coffee, keypoint)


def test_a_file_cannot_ask_for_a_count_without_end(coffee):
    tiny, various = np.full(400, 0.01, np.float32), np.linspace(1, 9, 400, dtype=np.float32)
    odd = [replace(coffee, keypoints=replace(coffee.keypoints, scales=scales)) for scales in (tiny, various)]

    for model in *odd, replace(coffee, summary=replace(coffee.summary, views=10**9)):
        with pytest.raises(InputError, match="coffee: its votes cannot be counted again"):
            explain(model, 0)
