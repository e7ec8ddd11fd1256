import cv2
import numpy as np

import recognizer
from tests.staging import QUICK, asset


def rated(picture):
    return recognizer.rate(recognizer.train(picture, QUICK))


def kinds(rating):
    return {advice.kind for advice in rating.advice}


def test_a_good_picture_rates_well_the_same_each_time_and_needs_no_advice(astronaut, coffee):
    rating = recognizer.rate(astronaut, [astronaut, coffee])
    assert (rating.verdict, rating.advice, rating.score) == ("good", (), recognizer.rate(astronaut).score)
    assert rating.max_tilt_degrees >= 60
    assert rating.min_width_px <= 80


def test_detail_in_one_corner_is_named_and_shown():
    picture = np.full((500, 500, 3), 200, np.uint8)
    picture[:200, 300:] = cv2.resize(asset("astronaut"), (200, 200), interpolation=cv2.INTER_AREA)
    rating = rated(picture)
    (_, green, red), (_, bare_green, bare_red) = rating.coverage[40, -40], rating.coverage[-40, 40]

    assert kinds(rating) == {"plain", "uneven"}
    assert "top right" in rating.advice[1].text
    assert (rating.score < 85, rating.verdict) == (True, "fair")
    assert (green > red, bare_green > bare_red) == (True, False)


def test_a_tiled_picture_is_repetitive_and_poor():
    rating = rated(np.tile(cv2.resize(asset("astronaut"), (50, 50), interpolation=cv2.INTER_AREA), (8, 8, 1)))
    assert (kinds(rating), rating.verdict) == ({"repetitive"}, "poor")


def test_only_a_near_duplicate_is_warned_of(astronaut):
    variant = asset("astronaut").copy()
    variant[:150] = variant[:150, ::-1]
    recut = cv2.resize(asset("astronaut")[12:, :-20], (400, 406), interpolation=cv2.INTER_AREA)
    others = [recognizer.train(variant, QUICK, name="variant"), recognizer.train(recut, QUICK, name="recut")]
    (advice,) = recognizer.rate(astronaut, others).advice
    assert (advice.kind, "'recut'" in advice.text) == ("look-alike", True)


def test_symmetry_is_named_unless_a_mark_breaks_it():
    card = np.vstack([asset("coffee"), asset("coffee")[::-1, ::-1]])
    assert kinds(rated(card)) >= {"symmetrical"}
    card[:150, :200] = asset("astronaut")[50:200, 120:320]
    assert "symmetrical" not in kinds(rated(card))


def test_what_a_mask_leaves_out_is_neither_plain_nor_uneven():
    picture, mask = np.full((500, 500, 3), 200, np.uint8), np.zeros((500, 500), bool)
    picture[:290, 210:], mask[:290, 210:] = (
        cv2.resize(asset("astronaut"), (290, 290), interpolation=cv2.INTER_AREA),
        True,
    )
    rating = recognizer.rate(recognizer.train(picture, QUICK, mask=mask))
    assert (rating.advice, len(set(rating.coverage[-40, 40])), rating.max_tilt_degrees is None) == ((), 1, False)


def test_the_least_width_is_of_the_print():
    rating = recognizer.rate(recognizer.train(asset("astronaut"), QUICK, width_m=0.4, height_m=0.1))
    assert rating.min_width_px / 2 in (150, 110, 80, 64, 50)


def test_a_plain_picture_is_never_good():
    plain = recognizer.Rating(95, 70, 50, (recognizer.Advice("plain", "It is too plain."),), np.zeros((1, 1, 3)))
    assert plain.verdict == "fair"


def test_a_model_that_was_made_too_small_is_blamed_on_its_size():
    training = recognizer.Training(asset("astronaut"), QUICK)
    starved = recognizer.rate(training.model(lambda_=1.3 * training.trade_offs()[-1].lambda_))
    assert kinds(starved) == {"size"}
