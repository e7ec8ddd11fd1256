import cv2
import numpy as np
import pytest

from recognizer.features.corners import CELL, MAX_PER_CELL, MIN_MARGIN, find_corners, smooth
from tests.staging import clutter


def smoothed(grey, **how):
    return smooth(grey, np.empty(grey.shape, np.uint16), **how)


@pytest.mark.parametrize(("box", "taps"), [(False, [1, 4, 6, 4, 1]), (True, [5, 5, 5])])
@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (45, 37)])
def test_smoothing_is_the_separable_filter(box, taps, shape):
    grey = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    expected = cv2.sepFilter2D(grey, cv2.CV_64F, np.float64(taps), np.float64(taps), borderType=cv2.BORDER_REPLICATE)
    np.testing.assert_array_equal(smoothed(grey, box=box), expected)


def test_corners_are_the_peaks_of_the_hessian_determinant():
    image = smoothed(cv2.cvtColor(clutter(), cv2.COLOR_BGR2GRAY))
    at = lambda x, y: np.roll(image / 256, (-y, -x), (0, 1))  # noqa: E731
    xx, yy = at(2, 0) + at(-2, 0) - 2 * at(0, 0), at(0, 2) + at(0, -2) - 2 * at(0, 0)
    xy = (at(2, 2) + at(-2, -2) - at(2, -2) - at(-2, 2)) / 4 * 1.1875
    response = np.abs(xx * yy - xy * xy)
    around = np.pad(np.ones((5, 5), np.uint8), 1)
    around[3], around[:, 3] = 1, 1
    peaks = np.argwhere(((response == cv2.dilate(response, around)) & (response > 9))[12:-12, 12:-12])[:, ::-1] + 12

    cells = {}
    for x, y in sorted(peaks.tolist(), key=lambda peak: -response[peak[1], peak[0]]):
        cells.setdefault(((x - 12) // CELL, (y - 12) // CELL), []).append((x, y))

    expected = {peak for cell in cells.values() for peak in cell[:MAX_PER_CELL]}
    found = set(map(tuple, find_corners(image, 12)))

    assert len(expected & found) > 0.95 * max(len(expected), len(found)) > 1000  # Rounding moves the weakest.


def test_a_cell_keeps_its_strongest_blobs_however_strong_other_cells_are():
    grey = np.full((24 + CELL, 24 + 2 * CELL), 100, np.uint8)
    for x, y, level in [(17, 17, 255), (37, 17, 220), (27, 37, 190), (62, 27, 125)]:
        cv2.circle(grey, (x, y), 2, level, cv2.FILLED)
    assert [62, 27] in find_corners(smoothed(grey), 12, per_cell=2).tolist()
    assert find_corners(smoothed(grey), 12, per_cell=2).tolist()[:2] == [[17, 17], [37, 17]]


def test_flat_and_tiny_pictures_have_no_corners():
    assert len(find_corners(smoothed(np.full((90, 90), 255, np.uint8)), MIN_MARGIN)) == 0
    assert len(find_corners(smoothed(clutter()[:24, :24, 0].copy()), 12)) == 0
