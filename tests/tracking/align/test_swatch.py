import cv2
import numpy as np
import pytest

from recognizer.features.looks import Pyramid
from recognizer.tracking.align.swatch import Grid, Likeness, grid_for, swatch_of
from tests.staging import asset

PICTURE = asset("astronaut")
GRID = Grid(16, 16, 8)


def swatch(picture, shift=0):
    height, width = picture.shape[:2]
    return swatch_of(Pyramid(picture), picture, np.array([[width, 0, shift - 0.5], [0, height, -0.5], [0, 0, 1]]), GRID)


def test_a_grid_has_square_cells_as_fine_as_the_frame_allows():
    assert [grid_for((800, 200), side) for side in (50, 130, 900)] == [(32, 8, 4), (32, 8, 8), (32, 8, 12)]


def test_energy_is_the_mean_squared_slope_of_each_cell():
    made = swatch(PICTURE)
    grey = made.grey.astype(float)
    slopes = np.array([grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]])
    np.testing.assert_allclose(made.energy, (slopes**2).reshape(2, 16, 8, 16, 8).mean(axis=(2, 4)), rtol=1e-5)


def test_a_dim_print_under_a_warm_lamp_agrees():
    likeness = Likeness(swatch(PICTURE), swatch((PICTURE * (0.45, 0.55, 0.65)).astype(np.uint8)))
    assert likeness.fit == 1
    assert likeness.faithful[likeness.detailed].mean() > 0.95


def test_only_the_changed_cells_disagree():
    changed = PICTURE.copy()
    changed[:, 256:] = cv2.resize(asset("tissue"), (256, 512))
    likeness = Likeness(swatch(PICTURE), swatch(changed))
    assert likeness.agrees[:, :7].all()
    assert likeness.agrees[:, 9:].mean() < 0.1


def test_cells_outside_the_frame_are_unknown():
    assert swatch(PICTURE, shift=256).known.all(axis=0).tolist() == [True] * 8 + [False] * 8


def test_two_grids_do_not_compare():
    other = swatch_of(Pyramid(PICTURE), PICTURE, np.diag([512.0, 512, 1]), Grid(16, 16, 4))
    with pytest.raises(ValueError, match="one grid"):
        Likeness(swatch(PICTURE), other)
