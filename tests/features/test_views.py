import cv2
import numpy as np
import pytest

from recognizer.features.pattern import turned_pattern
from recognizer.features.pyramid import pyramid_of
from recognizer.features.views import FrameView, room_for, scan
from tests.staging import clutter

TESTS = turned_pattern(16, 12).prepared
STEEP = [FrameView(level, 4, 4.3, np.pi * step / 6) for level in (0, 1) for step in range(6)]


def scanned(frame, view):
    corners = room_for([view], *frame.shape[1::-1], TESTS)
    return corners, scan(pyramid_of(frame), view, TESTS, corners, 0)


def blob_for(view):
    """Return a Gaussian that is round in a view."""
    x, y = np.meshgrid(*[np.arange(-60, 61) / 2.0**view.level] * 2)
    cos, sin = np.cos(view.direction), np.sin(view.direction)
    return np.exp(-(((x * cos + y * sin) / view.squeeze) ** 2 + (y * cos - x * sin) ** 2) / 8)


@pytest.mark.parametrize("view", [FrameView(-1, 4), FrameView(2, 4), *STEEP], ids=str)
def test_a_corner_lies_in_the_frame_where_its_view_shows_it(view):
    """Blobs are the only corners here, and a view may shift each by half of its longest pixel."""
    step, blobs = 2.0**view.level, np.zeros((480, 640), np.float32)
    centres = np.dstack(np.meshgrid(np.arange(120, 560, 100), np.arange(140, 400, 100))).reshape(-1, 2)
    blobs[centres[:, 1], centres[:, 0]] = 1
    frame = cv2.normalize(cv2.filter2D(blobs, -1, blob_for(view)), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)

    corners, count = scanned(frame, view)

    misses = np.linalg.norm(corners.frames[:count, None, :2] - centres, axis=2).min(axis=0)
    assert np.median(misses) <= 0.6 * step * view.squeeze


def test_a_squeezed_view_drops_the_corners_of_what_is_not_steep():
    blobs = cv2.GaussianBlur(np.random.default_rng(0).random((480, 640)), (0, 0), 6)
    texture = cv2.normalize(blobs, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    steep = cv2.resize(texture[:, :150], (640, 480))
    assert scanned(texture, STEEP[0])[1] < 0.2 * scanned(steep, STEEP[0])[1]


def test_a_view_squeezes_along_its_direction_alone():
    view_from_frame = np.linalg.inv(scanned(clutter(), FrameView(0, 4, 4.0, 0.5))[0].frames[0, 2:].reshape(2, 2))
    along, across = np.array([np.cos(0.5), np.sin(0.5)]), np.array([-np.sin(0.5), np.cos(0.5)])
    assert np.linalg.norm(view_from_frame @ along) == pytest.approx(0.25)
    assert np.linalg.norm(view_from_frame @ across) == pytest.approx(1)
