import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer import Cancelled, InputError, TrainingOptions
from tests.staging import ASSETS, QUICK, asset, corner_error, stage


@pytest.fixture(scope="module")
def training():
    return recognizer.Training(ASSETS / "astronaut.jpg", width_m=0.2)


def test_the_default_model_is_small_spread_out_and_finds_its_picture(training, tmp_path):
    model = training.model()
    model.save(tmp_path / "a.ferns")
    scene = stage("astronaut", tilt=50, roll=200)

    assert (model.name, model.width_m, len(model.keypoints)) == ("astronaut", 0.2, 400)
    assert 300_000 < (tmp_path / "a.ferns").stat().st_size <= 360_000
    assert np.histogram2d(*model.keypoints.xy.T, bins=3)[0].min() >= 15
    assert model.keypoints.scales.max() / model.keypoints.scales.min() == pytest.approx(540 / 44, rel=0.05)
    assert corner_error(*recognizer.Detector([model]).detect(scene.frame), scene, model) < 1


@pytest.mark.parametrize("size_kb", [50, 98, 200])
def test_a_size_budget_is_used_but_not_passed(training, tmp_path, size_kb):
    training.model(size_kb=size_kb).save(tmp_path / "a.ferns")
    assert 900 * size_kb < (tmp_path / "a.ferns").stat().st_size <= 1000 * size_kb


def test_any_point_of_the_trade_off_curve_can_be_had_without_training_again(training):
    curve = training.trade_offs()
    summary = training.model(lambda_=curve[3].lambda_).summary

    assert curve[0].lambda_ == training.lambda_0 == training.model(lambda_=0).summary.lambda_
    assert (np.diff([point.sparse_bytes for point in curve]) < 0).all()
    assert curve[0].error < 0.5 < curve[-1].error
    assert (summary.sparse_bytes, 1 - summary.recognition_rate) == pytest.approx(
        (curve[3].sparse_bytes, curve[3].error)
    )


def test_the_seed_decides_the_file(tmp_path):
    def saved(seed):
        recognizer.train(asset("chelsea"), replace(QUICK, seed=seed)).save(tmp_path / "a.ferns")
        return (tmp_path / "a.ferns").read_bytes()

    assert saved(1) == saved(1) != saved(2)


@pytest.mark.parametrize(
    "options",
    [
        TrainingOptions.preset("paper", views=1000),
        TrainingOptions.preset("small", views=100),
        TrainingOptions(views=100, training="discriminative"),
        TrainingOptions(views=100, keypoints=150, ferns=30, tests=9, bits=3),
    ],
    ids=["paper", "small", "discriminative", "custom"],
)
def test_other_set_ups_detect_too_and_beside_a_default_model(options, coffee):
    model, scene = recognizer.train(asset("astronaut"), options), stage("astronaut", roll=130, width_px=240)
    (sighting,) = recognizer.Detector([coffee, model]).detect(scene.frame)
    assert (model.summary.ferns, model.summary.tests, len(model.keypoints)) == (
        options.ferns,
        options.tests,
        options.keypoints,
    )
    assert corner_error(sighting, scene, model) < 1


def test_the_homography_is_in_pixels_of_the_full_size_picture():
    large = cv2.resize(asset("coffee"), None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    model, scene = recognizer.train(large, QUICK), stage(large)
    (sighting,) = recognizer.Detector([model]).detect(scene.frame)
    mapped = [
        cv2.perspectiveTransform(sighting.matches.picture_xy[None], h)[0]
        for h in (sighting.homography, scene.homography)
    ]

    assert model.size == large.shape[1::-1]
    assert np.abs(mapped[0] - mapped[1]).max() < 0.3
    assert np.abs(mapped[1] - sighting.matches.frame_xy).mean() < 0.3


def test_black_ink_on_a_clear_ground_trains_as_a_file_and_as_an_array(tmp_path):
    ink = np.zeros((*asset("astronaut").shape[:2], 4), np.uint8)
    ink[..., 3] = 255 - asset("astronaut")[..., 1]
    Image.fromarray(ink).save(tmp_path / "ink.png")
    for picture in (tmp_path / "ink.png", ink):
        assert len(recognizer.Detector([recognizer.train(picture, QUICK)]).detect(stage("astronaut").frame)) == 1


def test_progress_rises_to_one_and_cancel_leaves_no_thread():
    reports, cancel, threads = [], threading.Event(), threading.active_count()
    recognizer.train(asset("chelsea"), QUICK, progress=reports.append)
    fractions = [report.fraction for report in reports]
    assert (fractions, fractions[-1]) == (sorted(fractions), 1)
    assert any(report.preview is not None for report in reports)

    with pytest.raises(Cancelled):
        recognizer.train(
            asset("chelsea"), progress=lambda report: report.fraction > 0.3 and cancel.set(), cancel=cancel
        )
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (np.full((300, 300), 255, np.uint8), "blank"),
        (np.full((300, 300), 128, np.uint8), "blank"),
        (np.tile(np.arange(256, dtype=np.uint8), (256, 1)), "too plain"),
        (np.zeros((20, 300), np.uint8), "too small"),
        (np.zeros((100, 3000), np.uint8), "narrow"),
        (np.zeros((300, 300)), "uint8"),
        (None, "array"),
    ],
)
def test_an_unusable_picture_is_refused_with_its_cause(picture, cause):
    with pytest.raises(InputError, match=cause):
        recognizer.train(picture)


@pytest.mark.parametrize(
    "wrong", [{"tests": 17}, {"views": 2.5e2}, {"noise": float("nan")}, {"training": "x"}, {"bits": "8"}]
)
def test_options_check_themselves(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        TrainingOptions(**wrong)
