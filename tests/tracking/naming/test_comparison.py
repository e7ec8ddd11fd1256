import cv2
import numpy as np
import pytest

from recognizer.features.pyramid import pyramid_of
from recognizer.tracking.naming.comparison import compared, median
from recognizer.tracking.naming.rectified import Grid, grid_for, rectified
from recognizer.tracking.surfaces.warp import Warp
from tests.staging import asset

PICTURE = asset("astronaut")
GRID = Grid(16, 16, 8)


def flat(picture, shift=0, grid=GRID):
    height, width = picture.shape[:2]
    mesh = Warp.of([[width, 0, shift - 0.5], [0, height, -0.5], [0, 0, 1]]).mesh(16, 16)
    return rectified(pyramid_of(picture), mesh, grid)


def test_a_grid_has_square_cells_as_fine_as_the_frame_allows():
    assert [grid_for(800, 200, side) for side in (50, 130, 900)] == [(8, 32, 4), (8, 32, 8), (8, 32, 12)]


def test_energy_is_the_mean_squared_slope_of_each_cell():
    made = flat(PICTURE)
    grey = made.grey.astype(float)
    slopes = np.dstack([grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]])
    np.testing.assert_allclose(made.cells["energy"], (slopes**2).reshape(16, 8, 16, 8, 2).mean(axis=(1, 3)), rtol=1e-5)


def test_a_cell_has_the_mean_colour_of_its_part():
    smooth = cv2.GaussianBlur(PICTURE, (0, 0), 6)
    expected = cv2.resize(smooth, (16, 16), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(np.exp(flat(smooth).cells["colour"]) - 25, expected, atol=4)


def test_a_dim_print_under_a_warm_lamp_agrees():
    comparison = compared(flat(PICTURE), flat((PICTURE * (0.45, 0.55, 0.65)).astype(np.uint8)))
    assert comparison.fit == 1
    assert comparison.verdicts["same_colour"][comparison.verdicts["detailed"]].mean() > 0.94


def test_only_the_changed_cells_disagree():
    changed = PICTURE.copy()
    changed[:, 256:] = cv2.resize(asset("tissue"), (256, 512))
    agrees = compared(flat(PICTURE), flat(changed)).verdicts["agrees"]
    assert agrees[:, :7].all()
    assert agrees[:, 9:].mean() < 0.1


def test_cells_outside_the_frame_are_unknown():
    assert flat(PICTURE, shift=256).cells["known"].all(axis=0).tolist() == [True] * 8 + [False] * 8


def test_two_grids_do_not_compare():
    with pytest.raises(ValueError, match="one grid"):
        compared(flat(PICTURE), flat(PICTURE, grid=Grid(16, 16, 4)))


def test_the_median_is_numpys():
    values = np.random.default_rng(0).normal(0.5, 1, 101).astype(np.float32)
    assert median(values) == pytest.approx(np.median(values), abs=0.003)
