import math

import cv2
import numpy as np
import pytest

from recognizer.features.pyramid import pyramid_of
from recognizer.tracking.align.alignment import NEAR_RADIUS, Prior, align
from recognizer.tracking.reference import Reference
from recognizer.tracking.surfaces.warp import Warp
from tests.staging import clutter, stage

GUESSED = Prior(math.inf, NEAR_RADIUS)


@pytest.fixture(scope="module")
def reference(astronaut):
    return Reference(astronaut)


def truth_of(scene, shift_px=0):
    return Warp.of(
        np.array([[1, 0, shift_px], [0, 1, 0], [0, 0, 1]])
        @ scene.homography
        @ [[512, 0, -0.5], [0, 512, -0.5], [0, 0, 1]]
    )


def aligned(reference, scene, shift_px, prior=GUESSED, frame=None):
    """Return the alignment from a start that is so far off, and the largest error at its corners."""
    found = align(reference.picture, frame or pyramid_of(scene.frame), truth_of(scene, shift_px), prior)
    return found, np.linalg.norm(found.warp.mesh(1, 1) - truth_of(scene).mesh(1, 1), axis=2).max() if found else np.inf


@pytest.mark.parametrize(("prior", "shift_px"), [(GUESSED, 10), (Prior(), 28), (Prior(0.5), 28)])
def test_a_rough_start_ends_within_a_fifth_of_a_pixel(reference, prior, shift_px):
    found, error = aligned(reference, stage("astronaut"), shift_px, prior)
    assert error < 0.2
    assert found.share > 0.9
    assert found.miss_px == pytest.approx(shift_px, abs=0.5)


@pytest.mark.parametrize("shift_px", [0.7, 3.5, 14])
def test_a_close_start_needs_no_pyramid_in_colour_or_in_grey(reference, shift_px):
    scene = stage("astronaut")
    for frame in map(pyramid_of, (scene.frame, cv2.cvtColor(scene.frame, cv2.COLOR_BGR2GRAY))):
        assert aligned(reference, scene, shift_px, Prior(shift_px), frame)[1] < 0.25
        assert frame.made == 0


def test_only_an_expected_target_is_worth_the_far_search(reference):
    assert aligned(reference, stage("astronaut"), 32)[0] is None


def test_a_blurred_print_is_aligned_in_coarse_detail(reference):
    found, error = aligned(reference, stage("astronaut", width_px=400, blur=5), 4)
    assert (found.whole, error < 2) == (False, True)


def test_the_patches_that_agree_are_those_in_the_open(reference):
    scene = stage("astronaut", tilt=0, roll=0)
    scene.frame[:, :320] = clutter()[:, :320]
    found, _ = aligned(reference, scene, 3)
    square_xy, frame_xy = (np.column_stack([found.patches[a], found.patches[b]]) for a, b in ("uv", "xy"))
    assert np.median(np.linalg.norm(frame_xy - truth_of(scene).project(square_xy), axis=1)) < 0.2
    assert found.share == pytest.approx(0.5, abs=0.12)
    assert np.count_nonzero(frame_xy[:, 0] < 314) <= 1  # One may agree with the clutter by chance.


def test_another_picture_or_a_tiny_one_is_refused(reference):
    assert aligned(reference, stage("tissue"), 0)[0] is None
    assert aligned(reference, stage("astronaut", width_px=18), 0)[0] is None


@pytest.mark.parametrize("entry", [0.0, np.nan, np.inf])
def test_a_senseless_warp_is_refused(reference, entry):
    assert align(reference.picture, pyramid_of(clutter()), Warp.of(np.full((3, 3), entry)), Prior()) is None
