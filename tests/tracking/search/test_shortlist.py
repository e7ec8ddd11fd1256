import numpy as np
import pytest

import recognizer
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe, margin_for
from recognizer.features.looks import Look, Pyramid
from recognizer.geometry.homography import transform
from recognizer.tracking.search.hypotheses import hypotheses
from recognizer.tracking.search.shortlist import Shortlist
from tests.staging import QUICK, asset, clutter, stage


@pytest.fixture(scope="module")
def bundled():
    return recognizer.Collection(map(recognizer.load, recognizer.bundled_models()))


def shortlist_of(collection, frame):
    shortlist, pyramid = Shortlist(collection), Pyramid(frame)
    for look in Look(2), Look(1):
        smoothed = np.empty(look.render(pyramid).shape, np.uint16)
        smooth(look.render(pyramid), smoothed, box=False)
        xy = find_corners(smoothed, margin_for(shortlist.pattern), 7)
        corners = describe(smoothed, xy, shortlist.pattern)
        shortlist.add(corners, look.to_frame(xy, pyramid), look.level_from_look * 2.0**look.level)
    return shortlist


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_the_target_in_view_comes_first_with_matches_that_place_it(bundled, name):
    scene = stage(name, roll=130)
    target, matches = shortlist_of(bundled, scene.frame).best(3)[0]
    assert bundled.names[target] == name
    model, (hypothesis,) = bundled[target], hypotheses(matches, 1)
    centre = transform(hypothesis.affine, np.array([model.stored_size]) / 2)
    assert np.linalg.norm(centre - transform(scene.homography, np.array([model.size]) / 2)) < 8


def test_nothing_is_listed_in_a_blank_frame_or_once_the_corners_are_explained(bundled):
    assert shortlist_of(bundled, np.zeros_like(clutter())).best(3) == []
    shortlist = shortlist_of(bundled, stage("coffee").frame)
    shortlist.drop(lambda xy: (np.abs(xy - (320, 240)) < 180).all(axis=1))
    assert shortlist.best(3) == []


def test_only_a_variant_resembles_a_picture(coffee, astronaut):
    variant = asset("astronaut").copy()
    variant[:250] = asset("hubble")[:250, :512]
    collection = recognizer.Collection([astronaut, coffee, recognizer.train(variant, QUICK)])
    assert [Shortlist(collection).resembling(place, 5) for place in range(3)] == [[2], [], [0]]
