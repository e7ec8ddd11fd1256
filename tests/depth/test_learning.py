import itertools
import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from recognizer import Camera, Cancelled, InputError, depth
from recognizer.depth import screening, training
from recognizer.io.container import read_container, write_container
from recognizer.sources.depth_files import read_depth

FIXTURES = Path(__file__).parents[1] / "fixtures" / "forest"
SMALL = replace(depth.DEFAULT_OPTIONS, trees=2, candidates=30, fringe=60)


def test_an_empty_model_finds_nobody_and_then_learns_frame_by_frame():
    model, accuracies = depth.BodyModel(SMALL), []
    for frame in itertools.islice(depth.moving_figure(Camera.guess(240, 180)), 30):
        accuracies.append(depth.part_accuracy(frame.labels, model.label(frame.depth, frame.camera).labels))
        model.learn(frame.depth, frame.labels, frame.camera)
    assert accuracies[0] == 0
    assert np.mean(accuracies[-5:]) > max(accuracies[1] + 0.1, 0.8)


def test_a_correction_outvotes_the_bundled_model_and_spares_the_rest(rooms):
    model, frame = depth.load(), rooms[0]
    before = model.label(frame.depth, frame.camera).labels
    stroke, hand = frame.labels == depth.PARTS.index("head"), depth.PARTS.index("left_hand")

    model.correct(frame.depth, np.where(stroke, hand, depth.UNLABELLED), frame.camera)

    after = model.label(frame.depth, frame.camera).labels
    assert np.mean(after[stroke] == hand) > 0.85
    assert np.mean((after == before)[(before > 0) & ~stroke]) > 0.93


def test_training_resumes_from_its_checkpoint_as_if_never_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_FRAMES", 50)
    whole, cancel = depth.BodyModel(SMALL), threading.Event()
    depth.train(whole, 80)
    whole.save(tmp_path / "whole")
    with pytest.raises(Cancelled):
        depth.train(
            depth.BodyModel(SMALL),
            80,
            checkpoint=tmp_path / "checkpoint",
            progress=lambda report: report.fraction > 0 and cancel.set(),
            cancel=cancel,
        )

    resumed = depth.load(tmp_path / "checkpoint")
    depth.train(resumed, 30)
    resumed.save(tmp_path / "resumed")

    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.parametrize(("version", "tolerance_m"), [(1, 0.06), (2, 0.02)])
def test_each_version_keeps_its_answers(version, tolerance_m):
    """Version 1's answers are from a reader that placed joints without bone lengths, which move one tree's by 5 cm."""
    body = depth.load(FIXTURES / f"body-v{version}.forest").label(read_depth(FIXTURES / "person.png"))
    for name, xyz in json.loads((FIXTURES / f"body-v{version}.json").read_text()).items():
        np.testing.assert_allclose(body.joints[name], xyz, atol=tolerance_m)


@pytest.mark.parametrize(
    "name", ["body_offsets", "body_joint_offsets", "body_joint_moments", "body_screen_weights", "body_screen_hidden"]
)
@pytest.mark.parametrize("value", [np.nan, -1e5, np.inf])
def test_impossible_contents_under_a_valid_checksum_are_refused(tmp_path, name, value):
    contents = read_container(FIXTURES / "body-v2.forest", "forest", 2)
    contents.arrays[name].flat[0] = value
    write_container(tmp_path / "bad.forest", "forest", 2, contents.fields, contents.arrays)
    with pytest.raises(InputError, match=r"bad\.forest: .*impossible"):
        depth.load(tmp_path / "bad.forest")


def test_the_screen_learns_what_measures_mean_only_together():
    measures = np.random.default_rng(0).normal(5, 3, (3500, screening.MEASURES))
    measures[:, 2:] = 1
    is_person, screen = (measures[:, 0] > 5) == (measures[:, 1] > 5), screening.Screen()
    for example in zip(measures[:3000], is_person, strict=False):
        screen.add(*example)

    screen.fit()

    said = [screen.margin(row) > -screening.MIN_LOG_ODDS for row in measures[3000:]]
    assert np.mean(said == is_person[3000:]) > 0.9


def test_a_forest_of_tables_is_no_body_model():
    with pytest.raises(InputError, match="not trained on depth"):
        depth.load(FIXTURES / "rings-v1.forest")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.full((9, 9), 20), "label 20 is no part"),
        (np.ones((9, 8), int), "shape"),
        (np.full((9, 9), 255), "no labelled"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        depth.BodyModel(SMALL).learn(np.ones((9, 9)), labels)
