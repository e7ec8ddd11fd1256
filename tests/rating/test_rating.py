import cv2
import numpy as np
import pytest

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
    assert rating.score < 70
    assert (green > red, bare_green > bare_red) == (True, False)


def test_a_tiled_picture_is_repetitive_and_poor():
    rating = rated(np.tile(cv2.resize(asset("astronaut"), (50, 50), interpolation=cv2.INTER_AREA), (8, 8, 1)))
    assert (kinds(rating), rating.verdict) == ({"repetitive"}, "poor")


@pytest.mark.parametrize("order", [1, -1])
def test_a_look_alike_is_named(astronaut, order):
    variant = asset("astronaut").copy()
    variant[:150] = variant[:150, ::-1]
    model, other = [astronaut, recognizer.train(variant, QUICK, name="variant")][::order]
    (advice,) = recognizer.rate(model, [other]).advice
    assert (advice.kind, f"'{other.name}'" in advice.text) == ("look-alike", True)
