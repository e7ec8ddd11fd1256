import cv2
import numpy as np
import pytest

from recognizer.features.looks import Look, Pyramid
from tests.staging import clutter

LOOKS = [Look(-1), Look(2), *(Look(level, 4.3, np.pi * step / 6) for level in (0, 1) for step in range(6))]


@pytest.mark.parametrize("look", LOOKS, ids=str)
def test_a_pixel_of_a_look_shows_the_place_that_it_maps_to(look):
    frame = cv2.GaussianBlur(clutter()[..., 1], (0, 0), 6)
    pyramid = Pyramid(frame)
    seen = look.render(pyramid)
    xy = np.argwhere(np.ones_like(seen))[:, ::-1].astype(np.int32)

    x, y = look.to_frame(xy, pyramid).astype(np.float32).T.reshape(2, *seen.shape)

    assert np.median(cv2.absdiff(seen, cv2.remap(frame, x, y, cv2.INTER_LINEAR))) <= 1


def test_a_look_squeezes_along_its_direction_alone():
    look_from_level = np.linalg.inv(Look(0, 4, 0.5).level_from_look)
    along, across = np.array([np.cos(0.5), np.sin(0.5)]), np.array([-np.sin(0.5), np.cos(0.5)])
    assert np.linalg.norm(look_from_level @ along) == pytest.approx(0.25)
    assert np.linalg.norm(look_from_level @ across) == pytest.approx(1)


@pytest.mark.parametrize("shape", [(1, 1), (1, 8), (2, 9), (9, 2), (3, 3), (4, 3), (97, 64), (64, 97), (480, 640)])
def test_a_level_is_halved_as_opencv_halves_it(shape):
    grey = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    assert np.array_equal(Pyramid(grey)[1], cv2.pyrDown(grey))
