"""Other ink on the same paper is another print, and something in front of a print is not."""

from functools import cache

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Detector, Tracker
from tests.staging import QUICK, clutter, stage
from tools import sets
from tools.deals import deal

DRAW = {"pips": sets.playing_card, "page": sets.page}


@cache
def model(kind, number):
    return recognizer.train(DRAW[kind](number), QUICK, name=f"{kind} {number}")


@pytest.mark.parametrize("loaded", [(7,), (6, 7, 8), (2, 5, 9)], ids=str)
def test_the_rest_of_a_deck_gets_no_name(loaded):
    models, others = [model("pips", i) for i in loaded], [i for i in range(1, 10) if i not in loaded]
    for seed in range(3):
        rng = np.random.default_rng(seed)
        dealt = deal([sets.playing_card(i) for i in others], clutter(), rng, columns=4)
        assert Detector(models).detect(dealt.frame(rng)) == []


def test_other_pages_of_text_get_no_name():
    detector, tracker = Detector([model("page", 0)]), Tracker([model("page", 0)])
    for number in range(1, 13):
        frame = stage(sets.page(number), width_px=220 + 12 * number, roll=30 * number, seed=number).frame
        assert detector.detect(frame) == tracker.update(frame) == []


def test_a_page_that_is_turned_loses_its_name_at_once():
    tracker = Tracker([model("page", 0)])
    assert [len(tracker.update(stage(sets.page(i), width_px=280).frame)) for i in (0, 0, 1, 1)] == [1, 1, 0, 0]


@pytest.mark.parametrize("cover", ["hand", "photograph"])
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("kind", "number"), [("pips", 8), ("page", 0)])
def test_a_half_covered_print_keeps_its_name(kind, number, turns, cover):
    picture = DRAW[kind](number)
    half = np.rot90(picture, turns)[: len(np.rot90(picture, turns)) // 2]
    half[:] = (120, 150, 205) if cover == "hand" else cv2.resize(clutter(), half.shape[1::-1])
    sightings = Detector([model(kind, number)]).detect(stage(picture, width_px=280).frame)
    assert [each.name for each in sightings] == [f"{kind} {number}"]
