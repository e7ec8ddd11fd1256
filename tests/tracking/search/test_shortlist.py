import numpy as np
import pytest

import recognizer
from recognizer.features.pyramid import pyramid_of
from recognizer.tracking.search.indexed import STRONG_SUPPORT, IndexedTargets
from recognizer.tracking.search.matching import Pool, Request
from recognizer.tracking.search.rounds import plan_for
from recognizer.tracking.search.shortlist import Shortlist
from recognizer.tracking.search.verification import centre_of
from tests.staging import QUICK, asset, clutter, stage

PLAN = plan_for(640, 480, upright=False, solids=False)


@pytest.fixture(scope="module")
def bundled():
    return IndexedTargets(recognizer.Collection(map(recognizer.load, recognizer.bundled_models())))


def listed(targets, frame, explained_px=0):
    pyramid = pyramid_of(frame)
    pool = Pool(targets.pattern, PLAN, pyramid)
    for view in (view for each in PLAN if each.tier == 0 for view in each.views):
        pool.add(pyramid, view, [])
    pool.corners.live[: pool.count] &= (
        np.abs(pool.corners.frames[: pool.count, :2] - (320, 240)).max(axis=1) >= explained_px
    )
    return list(targets.candidates(pool, Request(PLAN[0], 1, lambda _: 1)))


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_the_target_in_view_gets_the_strongest_hypothesis_with_matches_that_place_it(bundled, name):
    hypothesis, reference = max(listed(bundled, stage(name, roll=130).frame), key=lambda each: each[0].support)
    assert reference.model.name == name
    assert np.linalg.norm(hypothesis.affine.reshape(2, 3) @ [*np.divide(reference.size, 2), 1] - (320, 240)) < 8
    assert np.linalg.norm(np.subtract(centre_of(hypothesis), (320, 240))) < 100


def test_nothing_is_listed_in_a_blank_frame_and_nothing_strong_once_the_corners_are_explained(bundled):
    assert listed(bundled, np.zeros_like(clutter())) == []
    assert all(each.support < STRONG_SUPPORT for each, _ in listed(bundled, stage("coffee").frame, 180))


def test_only_a_variant_resembles_a_picture(coffee, astronaut):
    variant = asset("astronaut").copy()
    variant[:250] = asset("hubble")[:250, :512]
    index = recognizer.Collection([astronaut, coffee, recognizer.train(variant, QUICK)]).code_index
    assert [Shortlist(index).sharing(index.codes.of_target(i), 5, but=i) for i in range(3)] == [[2], [], [0]]
