import numpy as np
import pytest

from recognizer.features.looks import Pyramid
from recognizer.geometry.homography import transform
from recognizer.tracking.align.alignment import Start, align, align_closely
from recognizer.tracking.align.reference import Reference
from tests.staging import clutter, stage


@pytest.fixture(scope="module")
def reference(astronaut):
    return Reference(astronaut)


def aligned(reference, scene, shift_px, kind=Start.GUESSED):
    """Return the alignment from a start that is so far off, and the largest error at its corners."""
    truth = scene.homography @ reference.to_picture
    found = align(reference, Pyramid(scene.frame), np.array([[1, 0, shift_px], [0, 1, 0], [0, 0, 1]]) @ truth, kind)
    if found is None:
        return None, np.inf
    misses = transform(found.frame_from_reference, reference.corners) - transform(truth, reference.corners)
    return found, np.linalg.norm(misses, axis=1).max()


@pytest.mark.parametrize(("kind", "shift_px"), [(Start.GUESSED, 10), (Start.EXPECTED, 28)])
def test_a_rough_start_ends_within_a_fifth_of_a_pixel(reference, kind, shift_px):
    found, error = aligned(reference, stage("astronaut"), shift_px, kind)
    assert error < 0.2
    assert found.share > 0.9


@pytest.mark.parametrize("shift_px", [0.7, 3.5, 14])
def test_a_close_start_needs_no_pyramid_in_colour_or_in_grey(reference, shift_px):
    scene = stage("astronaut")
    truth = scene.homography @ reference.to_picture
    start = np.array([[1, 0, shift_px], [0, 1, 0], [0, 0, 1]]) @ truth
    frames = Pyramid(scene.frame), Pyramid(Pyramid(scene.frame)[0])
    in_colour, in_grey = (align_closely(reference, frame, start, shift_px, 1).frame_from_reference for frame in frames)
    for found in in_colour, in_grey:
        np.testing.assert_allclose(*(transform(h, reference.corners) for h in (found, truth)), atol=0.2)


def test_only_an_expected_target_is_worth_the_far_search(reference):
    assert aligned(reference, stage("astronaut"), 32)[0] is None


def test_the_patches_that_agree_are_those_in_the_open(reference):
    scene = stage("astronaut", tilt=0, roll=0)
    scene.frame[:, :320] = clutter()[:, :320]
    found, _ = aligned(reference, scene, 3)
    true_xy = transform(scene.homography @ reference.to_picture, found.reference_xy)
    assert np.median(np.linalg.norm(found.frame_xy - true_xy, axis=1)) < 0.2
    assert found.share == pytest.approx(0.5, abs=0.12)
    assert np.count_nonzero(found.frame_xy[:, 0] < 314) <= 1  # One may agree with the clutter by chance.


def test_another_picture_or_a_tiny_one_is_refused(reference):
    assert aligned(reference, stage("tissue"), 0)[0] is None
    assert aligned(reference, stage("astronaut", width_px=18), 0)[0] is None
