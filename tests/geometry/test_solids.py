import numpy as np
import pytest

from recognizer import Box, Cone, Cylinder, InputError, TrainingOptions
from recognizer.geometry.shapes import shape_from
from recognizer.geometry.solids import FACES, face_at, face_region, facing_arc, first_hit, on_face, point_at

CAN, CUP, BOX = np.array([[3.0, 3, 10, 2 * np.pi], [4, 2.5, 9, 4], [6, 8, 2, 0]])
SOLIDS = pytest.mark.parametrize("solid", [CAN, CUP, CUP[[1, 0, 2, 3]], BOX], ids=["can", "cup", "shade", "box"])


def printed_points(solid):
    shares = np.random.default_rng(0).uniform(0.02, 0.98, (60, 2))
    if solid[3]:
        return shares
    regions = np.array([face_region(solid, i % 6) for i in range(len(shares))])
    return regions[:, :2] + shares * regions[:, 2:]


def test_a_labels_middle_is_in_front_and_it_reads_from_left_to_right():
    known = {(0.5, 0): (0, -5, -3), (0.75, 0.5): (3, 0, 0), (0.25, 1): (-3, 5, 0), (0, 0.5): (0, 0, 3)}
    np.testing.assert_allclose([point_at(CAN, *map(float, uv))[0] for uv in known], [*known.values()], atol=1e-12)
    np.testing.assert_allclose(point_at(CUP, 1.0, 1.0)[0], (2.5 * np.sin(2), 4.5, -2.5 * np.cos(2)))


@pytest.mark.parametrize(
    ("face", "top_left", "top_right"),
    [
        ("front", (-3, -4, -1), (3, -4, -1)),
        ("right", (3, -4, -1), (3, -4, 1)),
        ("back", (3, -4, 1), (-3, -4, 1)),
        ("left", (-3, -4, 1), (-3, -4, -1)),
        ("top", (-3, -4, 1), (3, -4, 1)),
        ("bottom", (-3, 4, -1), (3, 4, -1)),
    ],
)
def test_faces_lie_as_a_net_folds(face, top_left, top_right):
    assert [on_face(BOX, FACES.index(face), s, 0.0) for s in (0.0, 1.0)] == [top_left, top_right]


def test_an_atlas_holds_each_face_in_a_place_of_its_own():
    points = printed_points(BOX)
    assert [face_at(BOX, u, v) for u, v in points] == [*range(6)] * 10
    assert 0 <= points.min() <= points.max() <= 1
    assert np.isnan(point_at(BOX, 0.99, 0.99)[0]).any()


@SOLIDS
def test_slopes_match_finite_differences(solid):
    for uv in printed_points(solid):
        differences = [np.subtract(*(point_at(solid, *(uv + s * d))[0] for s in (1, -1))) for d in 1e-6 * np.eye(2)]
        np.testing.assert_allclose(point_at(solid, *uv)[1:], np.divide(differences, 2e-6), atol=1e-6)


@SOLIDS
def test_a_ray_hits_the_point_that_it_is_aimed_at_if_that_faces_the_eye(solid):
    rng, facing = np.random.default_rng(1), []
    for uv in printed_points(solid):
        point, right, down = map(np.array, point_at(solid, *uv))
        eye = rng.normal(size=3) * (1, 0.3, 1)
        eye *= 40 / np.linalg.norm(eye)
        facing.append(np.cross(right, down) @ (point - eye) > 0)
        assert np.allclose(first_hit(solid, tuple(eye), tuple(point - eye)), uv) == facing[-1]
    assert 15 < sum(facing) < 45


@SOLIDS
def test_a_ray_that_passes_by_hits_nothing(solid):
    assert np.isnan(first_hit(solid, (0.0, 0.0, -40.0), (0.5, 0.0, 1.0))).all()


@pytest.mark.parametrize("cone", [CAN, CUP], ids=["can", "cup"])
def test_the_facing_arc_ends_where_rays_graze(cone):
    eye = 9.0, -6.0, -20.0
    middle, reach = facing_arc(cone, eye)
    for u, v in (middle - reach, 0.1), (middle + reach, 0.8):
        point, right, down = point_at(cone, u, v)
        assert np.cross(right, down) @ np.subtract(point, eye) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("length", [0, -0.1, np.nan, np.inf, 1e9, "7cm", None, True, [0.1]], ids=repr)
def test_a_senseless_length_is_refused_by_name(length):
    for kind, lengths, name in (
        (Cylinder, [length], "cylinder's diameter"),
        (Cone, [0.1, length], "cone's bottom diameter"),
        (Box, [0.1, 0.1, length], "box's depth"),
    ):
        with pytest.raises(InputError, match=name):
            kind(*lengths)


@pytest.mark.parametrize("shape", [Cylinder(0.07), Cone(0.09, 0.06), Box(1, 2, 3)], ids=repr)
def test_a_shape_comes_back_from_its_fields_and_from_no_others(shape):
    assert shape_from(shape.to_dict()) == shape
    for change in {"kind": "ball"}, {"radius_m": 1}:
        with pytest.raises(InputError, match="not a cylinder, a cone or a box"):
            shape_from(shape.to_dict() | change)


def test_an_integer_too_long_for_a_float_is_refused_in_one_line():
    with pytest.raises(InputError, match="diameter must be a number from"):
        Cylinder(10**400)
    with pytest.raises(InputError, match="views must be a whole number from"):
        TrainingOptions(views=10**400)
