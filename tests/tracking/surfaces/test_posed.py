"""The warp of a solid, against OpenCV's projection."""

import cv2
import numpy as np
import pytest

from recognizer.geometry.solids import face_region, point_at
from recognizer.tracking.surfaces import posed
from recognizer.tracking.surfaces.points import Point
from recognizer.tracking.surfaces.warp import Warp, project, unproject
from tools.shapes import held

CAMERA = 600.0, 600.0, 319.5, 239.5
SOLIDS = {"can": (3, 3, 10, 2 * np.pi), "cup": (4, 2.5, 9, 4), "box": (6, 8, 4, 0)}
pytestmark = pytest.mark.parametrize("kind", SOLIDS)


def warp_of(kind, width_px=200, angles=(30, 20, 10), pinhole=CAMERA, firmness=1.0):
    return np.concatenate([held(width_px, 6, *angles).matrix[:3].ravel(), pinhole, CAMERA, [firmness], SOLIDS[kind]])


def printed(warp):
    uv = np.random.default_rng(0).uniform(0, 1, (300, 2))
    if warp[-1]:
        return uv
    regions = np.array([face_region(warp[posed.SOLID :], i % 6) for i in range(len(uv))])
    return regions[:, :2] + uv * regions[:, 2:]


def facing(warp):
    """Return (N, 2) points of the unit square that face the camera, and their pixels."""
    uv = printed(warp)
    xyz, right, down = np.array([point_at(warp[posed.SOLID :], *each) for each in uv]).swapaxes(0, 1)
    pose, (fx, fy, cx, cy) = warp[:12].reshape(3, 4), warp[posed.PINHOLE : posed.CAMERA]
    seen = (np.cross(right, down) * (xyz + pose[:, 3] @ pose[:, :3])).sum(axis=1) > 0
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    return uv[seen], cv2.projectPoints(xyz[seen], cv2.Rodrigues(pose[:, :3])[0], pose[:, 3], matrix, None)[0][:, 0]


def measured(warp):
    uv, xy = facing(warp)
    points = np.zeros(len(uv), Point)
    (points["u"], points["v"]), (points["x"], points["y"]) = uv.T, xy.T
    points["xx"] = points["yy"] = points["weight"] = 1
    return points


def test_points_land_where_opencv_puts_them_and_come_back(kind):
    uv, xy = facing(warp := warp_of(kind))
    np.testing.assert_allclose(Warp(warp).project(uv), xy, atol=1e-6)
    np.testing.assert_allclose([unproject(warp, *each) for each in xy], uv, atol=1e-6)
    assert np.isfinite(Warp(warp).project(printed(warp))).sum() == uv.size


def test_slopes_match_finite_differences(kind):
    warp = Warp(warp_of(kind))
    for uv in facing(warp.parameters)[0]:
        differences = (warp.project(uv + 1e-7 * np.eye(2)) - warp.project(uv - 1e-7 * np.eye(2))) / 2e-7
        np.testing.assert_allclose(project(warp.parameters, *uv)[2], differences.T.ravel(), atol=1e-3)


def test_one_step_removes_nearly_all_of_a_small_error(kind):
    """That holds only if all nine derivatives are right."""
    points, warp = measured(warp_of(kind)), warp_of(kind, 201, (30.3, 19.8, 10.2), (606, 606, 321, 238), 1e-6)
    errors = []
    for _ in range(2):
        posed.step(warp, points, 1e4)
        errors.append(np.nanmean(points["error"]))
    assert errors[1] < 0.02 * errors[0]


def test_a_refit_finds_the_pose_although_a_quarter_of_the_points_are_wrong(kind):
    points = measured(truth := warp_of(kind))
    points["x"][::4] += np.random.default_rng(1).uniform(10, 60, len(points[::4]))
    fitted = Warp(warp_of(kind, 206, (33, 18, 12))).refit(points, 40, 1)
    np.testing.assert_allclose(fitted.parameters[:12], truth[:12], atol=0.02)


@pytest.mark.parametrize("focal", [400, 1000])
def test_the_pinhole_gives_way_to_the_true_focal_length(kind, focal):
    points = measured(warp_of(kind, 200 * 600 / focal, pinhole=(focal, focal, *CAMERA[2:])))
    fitted = Warp(warp_of(kind)).refit(points, 200, 1)
    assert fitted.parameters[posed.PINHOLE] == pytest.approx(focal, rel=0.01)
    assert tuple(fitted.parameters[posed.CAMERA : posed.FIRMNESS]) == CAMERA


def test_a_calibrated_pinhole_holds(kind):
    points = measured(warp_of(kind, 240, pinhole=(500, 500, 340, 220)))
    fitted = Warp(warp_of(kind, firmness=posed.FIRMNESSES[0])).refit(points, 200, 1)
    np.testing.assert_allclose(fitted.parameters[posed.PINHOLE : posed.CAMERA], CAMERA, atol=0.1)
