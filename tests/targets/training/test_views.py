import cv2
import numpy as np
import pytest

from recognizer import TrainingOptions
from recognizer.targets.training.keypoints import catch
from recognizer.targets.training.views import Layer, Windows
from tests.staging import asset


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_view_is_the_picture_under_its_affine_map(preset):
    grey = cv2.GaussianBlur(asset("coffee")[:150, :200, 1], (0, 0), 2)
    layer, rng = Layer(grey, 1.0, 13, TrainingOptions.preset(preset, noise=0, blur=0)), np.random.default_rng(1)
    for view in layer.views(20, 0, rng):
        size = view.grey.shape[::-1]
        inside = cv2.warpAffine(np.full_like(grey, 255), view.view_from_layer, size) == 255
        assert cv2.absdiff(view.grey, cv2.warpAffine(grey, view.view_from_layer, size))[inside].mean() < 1
        assert inside[12:-12, 12:-12].sum() == inside.sum()


def test_views_stay_within_the_ranges_and_have_the_noise():
    options = TrainingOptions(max_tilt_degrees=60, min_scale=0.7, max_scale=1.1, noise=7)
    layer, rng = Layer(np.full((80, 80), 128, np.uint8), 1.0, 5, options), np.random.default_rng(2)
    views = list(layer.views(300, 1, rng))
    long, short = np.array([np.linalg.svd(view.view_from_layer[:, :2])[1] for view in views]).T

    assert 1.9 < (long / short).max() <= 2
    assert np.percentile(np.sqrt(long * short), [0, 100]) == pytest.approx([0.7, 1.1], abs=0.01)
    assert np.std([view.grey[len(view.grey) // 2, view.grey.shape[1] // 2] for view in views]) == pytest.approx(
        7, abs=1
    )


def test_a_point_is_caught_by_the_nearest_keypoint_within_reach():
    keypoints = np.array([[10.0, 10], [13, 10], [0, 0]])
    points = np.array([[22.0, 20], [24, 20], [20, 26], [0, 2], [-9, 0], [500, 20]])
    caught, labels = catch(keypoints, points / 2, (20, 20))
    assert (caught.tolist(), labels.tolist()) == ([0, 1, 3], [0, 1, 2])


def test_tiles_show_the_surroundings_of_each_point():
    grey, rng = cv2.GaussianBlur(asset("coffee")[:150, :200, 1], (0, 0), 2), np.random.default_rng(3)
    options, points = TrainingOptions(noise=0), np.array([[60.3, 70], [140, 81.6]])
    windows = Windows.tiles(5, 29, 0, options, rng)

    strips = np.hsplit(Layer(grey, 1.0, 13, options).render(windows, points, rng), 2)

    offsets = windows.tops[:, None] + windows.steps[:, None] * np.arange(29)[:, None]
    for point, strip in zip(points, strips, strict=True):
        x, y = (offsets + point[:, None, None]).astype(np.float32)
        assert cv2.absdiff(strip, cv2.remap(grey, x, y, cv2.INTER_LINEAR)).mean() < 1
    assert windows.distances()[14, 14::29].max() < 1.6
