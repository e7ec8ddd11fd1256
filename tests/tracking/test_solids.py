"""Cans, cups and boxes, against frames that are rendered without the library's geometry."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Box, Cone, Cylinder, Detector, InputError, Pose, Tracker
from tests.artwork import BOX_M, faces, fan, label
from tests.staging import CAMERA, QUICK, clutter, corner_error, stage
from tools import sets, shapes
from tools.shapes import held

HEIGHT_M, CAN, CUP = 0.1, (0.076, 0.076), (0.09, 0.06)
TWINS = faces() | {"back": faces()["front"]}
SOME = {face: faces()[face] for face in ("right", "back")}


@cache
def model(name):
    can, cup = {"shape": Cylinder(CAN[0]), "height_m": HEIGHT_M}, {"shape": Cone(*CUP), "height_m": HEIGHT_M}
    picture, how = {
        "can": (label(), can),
        "other flavour": (other_flavour(), can),
        "half": (label(), can | {"width_m": np.pi * CAN[0] / 2}),
        "gapped": (label(), can | {"width_m": np.pi * CAN[0] * 5 / 6}),
        "cup": (label(), cup),
        "fan": (cup_fan()[0], cup),
        "box": (faces(), {"shape": Box(*BOX_M)}),
        "twins": (TWINS, {"shape": Box(*BOX_M)}),
        "some": (SOME, {"shape": Box(*BOX_M)}),
    }[name]
    return recognizer.train(picture, QUICK, name=name, **how)


@cache
def other_flavour():
    picture = label().copy()
    picture[190:330] = sets.hue(picture[190:330, ::-1].copy(), 120)
    return picture


@cache
def cup_fan():
    return fan(label(), CUP, HEIGHT_M, margin=40)


def round_shot(spin, diameters=CAN, *, degrees=360, picture=None, background=None, x=0.0, width_px=190):
    pose = held(width_px, CAN[0], spin, 12, 8)
    return shapes.cup(
        label() if picture is None else picture,
        clutter() if background is None else background,
        Pose(pose.rotation, pose.translation + np.array([x, 0, 0])),
        np.random.default_rng(0),
        diameters=diameters,
        height=HEIGHT_M,
        wrap_degrees=degrees,
    )


def box_shot(spin, nod=15, pictures=None):
    pose = held(190, BOX_M[0], spin, nod, 5)
    return shapes.box(pictures or faces(), clutter(), pose, np.random.default_rng(0), sizes=BOX_M)


def check_pose(pose, truth, degrees=1.5, share=0.015):
    assert np.degrees(np.linalg.norm(cv2.Rodrigues(pose.rotation @ truth.rotation.T)[0])) < degrees
    assert np.linalg.norm(pose.translation - truth.translation) < share * truth.translation[2]


def found(name, shot):
    (sighting,) = Detector([model(name)], camera=CAMERA).detect(shot.frame)
    return sighting


def followed(name, shots, camera=CAMERA):
    tracker = Tracker([model(name)], camera)
    for shot in shots:
        (sighting,) = tracker.update(shot.frame)
        assert sighting.id == 1
        assert shot.rms([sighting]) < 1.5
        yield shot, sighting


def overlap(polygon, *parts):
    """Return the intersection over the union of a polygon and the convex hulls of some sets of points."""
    one, other = np.zeros((2, 480, 640), np.uint8)
    cv2.fillPoly(one, [np.int32(16 * polygon)], 1, shift=4)
    for part in parts:
        cv2.fillPoly(other, [cv2.convexHull(np.int32(16 * part))], 1, shift=4)
    return (one & other).sum() / (one | other).sum()


def seen_strips(pose, diameters=CAN, degrees=360):
    """Return the corners in the frame of each of a label's narrow upright strips that face the camera."""
    angles = np.radians(np.linspace(-degrees / 2, degrees / 2, 241))
    top, bottom = (
        CAMERA.project(pose.apply(np.column_stack([d / 2 * np.sin(angles), y + 0 * angles, -d / 2 * np.cos(angles)])))
        for d, y in zip(diameters, (-HEIGHT_M / 2, HEIGHT_M / 2), strict=True)
    )
    strips = np.stack([top[:-1], top[1:], bottom[1:], bottom[:-1]], axis=1)
    return [strip for strip in strips if is_clockwise(strip)]


def is_clockwise(polygon):
    return cv2.contourArea(np.float32(polygon), oriented=True) > 0


def test_a_can_is_followed_all_the_way_round_under_one_id_with_its_metric_pose():
    for i, (shot, sighting) in enumerate(followed("can", map(round_shot, range(0, 380, 10)))):
        assert sighting.tracked == (i > 0)
        check_pose(sighting.pose, shot.pose)
    assert (sighting.shape, sighting.face, sighting.units) == (Cylinder(CAN[0]), None, "m")
    assert sighting.size == pytest.approx((np.pi * CAN[0], HEIGHT_M))
    assert sighting.to_dict()["shape"] == {"kind": "cylinder", "diameter_m": CAN[0]}


@pytest.mark.parametrize("spin", [0, 100, 180])
@pytest.mark.parametrize(("name", "diameters"), [("can", CAN), ("cup", CUP)])
def test_a_label_is_found_from_any_side_and_posed_with_no_calibration(name, diameters, spin):
    shot = round_shot(spin, diameters)
    (sighting,) = Detector([model(name)]).detect(shot.frame)
    assert shot.rms([sighting]) < 1.5
    check_pose(sighting.pose, shot.pose, 3, 0.1)  # The guessed focal length is 8% short.


@pytest.mark.parametrize("spin", [0, 100, 180])
def test_a_cup_that_was_trained_on_a_fan_answers_in_the_fans_pixels(spin):
    shot, (page, on_page) = round_shot(spin, CUP), cup_fan()
    sighting, rows = found("fan", shot), shot.truths[0][None]
    assert model("fan").size == page.shape[1::-1]
    assert np.median(np.linalg.norm(sighting.to_frame(on_page(rows[:, :2])) - rows[:, 2:], axis=1)) < 1
    check_pose(sighting.pose, shot.pose)


@pytest.mark.parametrize("spin", [0, 70])
@pytest.mark.parametrize(("name", "diameters"), [("can", CAN), ("cup", CUP), ("fan", CUP)])
def test_a_labels_homography_is_about_the_closest_to_what_shows(name, diameters, spin):
    shot = round_shot(spin, diameters)
    rows = shot.truths[0][None]
    points = cup_fan()[1](rows[:, :2]) if name == "fan" else rows[:, :2]
    ours, best = (
        np.linalg.norm(cv2.perspectiveTransform(points[None], each)[0] - rows[:, 2:], axis=1).mean()
        for each in (found(name, shot).homography, cv2.findHomography(points, rows[:, 2:])[0])
    )
    assert ours < 1.5 * best


def test_across_the_seam_the_homography_fits_the_larger_side():
    shot = round_shot(160)
    rows = shot.truths[0][None]
    rows = max(rows[rows[:, 0] < 600], rows[rows[:, 0] >= 600], key=len)
    fitted = cv2.perspectiveTransform(rows[None, :, :2], found("can", shot).homography)[0]
    assert np.linalg.norm(fitted - rows[:, 2:], axis=1).mean() < 10


def test_what_faces_away_has_no_place_but_the_corners_do():
    shot = round_shot(30, degrees=180)
    sighting, radius = found("half", shot), CAN[0] / 2
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (radius, HEIGHT_M / 2, 0)
    np.testing.assert_allclose(sighting.corners, CAMERA.project(shot.pose.apply(corners)), atol=2)
    assert sorted(np.isnan(sighting.to_frame([[0, 250], [1199, 250]])).all(axis=1)) == [False, True]


@pytest.mark.parametrize(
    ("name", "diameters", "degrees", "spin"),
    [
        ("can", CAN, 360, 0),
        ("can", CAN, 360, 170),
        ("cup", CUP, 360, 200),
        ("half", CAN, 180, 70),
        ("half", CAN, 180, -70),
        ("gapped", CAN, 300, 110),
        ("gapped", CAN, 300, 150),
        ("gapped", CAN, 300, -150),
    ],
)
def test_a_labels_outline_goes_round_what_shows_and_spans_a_gap(name, diameters, degrees, spin):
    spins = np.linspace(spin - np.sign(spin) * 45 * (degrees < 360), spin, 1 + 5 * (degrees < 360))
    *_, (shot, sighting) = followed(name, (round_shot(each, diameters, degrees=degrees) for each in spins))
    spanned = 360 if abs(spin) == 150 else degrees
    assert overlap(sighting.outline, *seen_strips(shot.pose, diameters, spanned)) > 0.97
    assert is_clockwise(sighting.outline)


@pytest.mark.parametrize("spin", [-140, 140])
def test_a_label_that_is_seen_from_behind_is_outlined_by_its_sliver(spin):
    placement, pose = found("half", round_shot(0, degrees=180)).placement, held(190, CAN[0], spin, 12, 8)
    placement.warp.parameters[:16] = *pose.matrix[:3].ravel(), *CAMERA.intrinsics
    assert overlap(placement.outline(), *seen_strips(pose, degrees=180)) > 0.95


def test_a_box_is_followed_from_face_to_face():
    turns = [*((spin, 15) for spin in range(0, 360, 10)), *((0, nod) for nod in range(15, 80, 10))]
    seen = []
    for shot, sighting in followed("box", (box_shot(*turn) for turn in turns)):
        check_pose(sighting.pose, shot.pose)
        seen += [] if sighting.face in seen else [sighting.face]
    assert seen == ["front", "right", "back", "left", "top"]
    assert (sighting.size, sighting.to_dict()["face"]) == (pytest.approx(BOX_M[:2]), "top")


@pytest.mark.parametrize(("spin", "nod", "face"), [(25, 20, "front"), (100, 10, "right"), (10, -75, "bottom")])
def test_a_boxs_homography_and_corners_are_a_faces_and_its_outline_is_the_whole(spin, nod, face):
    shot = box_shot(spin, nod)
    sighting, rows, (height, width) = found("box", shot), shot.truths[0][face], faces()[face].shape[:2]
    assert sighting.face == face
    np.testing.assert_allclose(cv2.perspectiveTransform(rows[None, :, :2], sighting.homography)[0], rows[:, 2:], atol=1)
    edges = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
    truth = cv2.perspectiveTransform(edges[None], cv2.findHomography(rows[:, :2], rows[:, 2:])[0])[0]
    np.testing.assert_allclose(sighting.corners, truth, atol=1)
    corners = (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * BOX_M
    assert overlap(sighting.outline, CAMERA.project(shot.pose.apply(corners))) > 0.98
    assert is_clockwise(sighting.outline)


def test_a_box_with_some_faces_missing_is_posed_by_the_others():
    for shot, sighting in followed("some", (box_shot(spin, pictures=SOME) for spin in range(80, 210, 10))):
        check_pose(sighting.pose, shot.pose, 2)
    assert Detector([model("some")]).detect(box_shot(0).frame) == []


@pytest.mark.parametrize("spin", [35, -35, 145, 215])
def test_a_side_tells_a_front_from_a_back_that_is_like_it(spin):
    shot = box_shot(spin, pictures=TWINS)
    check_pose(found("twins", shot).pose, shot.pose)


def test_such_a_box_never_flips_as_it_turns():
    for shot, sighting in followed("twins", (box_shot(spin, 0, TWINS) for spin in range(90, 280, 10))):
        check_pose(sighting.pose, shot.pose, 2)


@pytest.mark.parametrize(("name", "draw"), [("can", round_shot), ("box", box_shot)])
def test_a_mirror_shows_a_solid_in_its_own_pixels_and_leaves_the_pose(name, draw):
    shot = draw(30)
    (sighting,) = Tracker([model(name)], CAMERA, mirrored=True).update(shot.frame[:, ::-1])
    truth = {face: rows * (1, 1, -1, 1) + (0, 0, 639, 0) for face, rows in shot.truths[0].items()}
    assert replace(shot, truths=[truth]).rms([sighting]) < 1
    assert overlap(sighting.outline * (-1, 1) + (639, 0), found(name, shot).outline) > 0.9
    assert is_clockwise(sighting.outline)
    check_pose(sighting.pose, shot.pose)


@pytest.mark.parametrize(("name", "draw"), [("can", lambda spin: round_shot(spin, x=0.06)), ("box", box_shot)])
def test_a_solid_is_followed_through_a_distorting_lens(name, draw):
    shot, camera = draw(30), replace(CAMERA, distortion=(-0.3, 0.09, 0, 0))
    pixels = np.float32(np.dstack(np.meshgrid(range(640), range(480))))
    ideal = cv2.undistortPoints(pixels.reshape(-1, 1, 2), camera.matrix, np.array(camera.distortion), P=camera.matrix)
    frame = cv2.remap(shot.frame, ideal.reshape(pixels.shape), None, cv2.INTER_LINEAR)
    truth = {face: np.hstack([rows[:, :2], camera.distort(rows[:, 2:])]) for face, rows in shot.truths[0].items()}
    for (sighting,) in (
        Detector([model(name)], camera=camera).detect(frame),
        Tracker([model(name)], camera).update(frame),
    ):
        assert replace(shot, truths=[truth]).rms([sighting]) < 1
        assert overlap(camera.undistort(sighting.outline), found(name, shot).outline) > 0.9
        check_pose(sighting.pose, shot.pose)


@pytest.mark.parametrize("spin", [0, 120, 200])
def test_two_flavours_of_one_can_get_their_own_names(spin):
    left = round_shot(spin, picture=other_flavour(), x=-0.055)
    right = round_shot(spin, background=left.frame, x=0.055)
    sightings = Detector([model("can"), model("other flavour")]).detect(right.frame)
    assert [each.name for each in sightings] == ["can", "other flavour"]
    assert max(right.rms(sightings[:1]), left.rms(sightings[1:])) < 2


def test_copies_of_a_can_have_their_own_ids_and_poses():
    left = round_shot(0, x=-0.055)
    right = round_shot(130, background=left.frame, x=0.055)
    tracker = Tracker([model("can")], CAMERA, copies=3)
    for _ in range(3):
        sightings = sorted(tracker.update(right.frame), key=lambda each: each.pose.translation[0])
        assert sorted(each.id for each in sightings) == [1, 2]
        for sighting, shot in zip(sightings, (left, right), strict=True):
            check_pose(sighting.pose, shot.pose)


def test_a_flat_print_and_a_can_are_followed_together():
    flat, scene = recognizer.load("chelsea"), stage("chelsea", at=(-150, 0), width_px=260, noise=0)
    tracker = Tracker([flat, model("can")])
    for spin in 0, 10, 20:
        shot = round_shot(spin, background=scene.frame, x=0.06)
        sheet, can = tracker.update(shot.frame)
        assert (sheet.shape, can.shape) == (None, Cylinder(CAN[0]))
        assert max(corner_error(sheet, scene, flat), shot.rms([can])) < 2


@pytest.mark.parametrize("focal", [350, 1200])
def test_a_turning_box_tells_the_focal_length(focal, monkeypatch):
    monkeypatch.setattr("tools.scenes.FOCAL_PX", focal)
    tracker = Tracker([model("box")])
    assert {each.id for spin in range(0, 160, 4) for each in tracker.update(box_shot(spin).frame)} == {1}
    assert tracker.camera.fx == pytest.approx(focal, rel=0.07)


@pytest.mark.parametrize("taller", [0.97, 1.02, 1.05])
def test_a_mismeasured_can_teaches_no_wrong_focal_length(taller):
    can = model("can")
    layout = replace(can.layout, size_m=(can.width_m, can.height_m / taller))
    tracker = Tracker([replace(can, layout=layout)])
    assert all(tracker.update(round_shot(spin).frame) for spin in range(0, 120, 4))
    assert tracker.camera.fx == pytest.approx(CAMERA.fx, rel=0.15)


def test_a_solid_is_scaled_with_its_width():
    shot, can = round_shot(30), model("can")
    (large,) = Detector([can.with_width(2 * can.width_m)], camera=CAMERA).detect(shot.frame)
    assert large.shape == Cylinder(2 * CAN[0])
    np.testing.assert_allclose(large.pose.translation, 2 * shot.pose.translation, atol=0.004)
    with pytest.raises(InputError, match="those of its shape"):
        can.with_width(None)


def test_a_can_has_no_name_while_what_tells_its_flavour_faces_away():
    badged = label().copy()
    badged[190:330, 450:750] = other_flavour()[190:330, 450:750]
    detector = Detector(
        [recognizer.train(badged, QUICK, shape=Cylinder(CAN[0]), height_m=HEIGHT_M, name="badged"), model("can")]
    )
    names = [[each.name for each in detector.detect(round_shot(spin).frame)] for spin in range(0, 360, 30)]
    assert (names[0], names[6]) == (["can"], [])
    assert ["badged"] not in names


@pytest.mark.parametrize("points", [[1, 2, 3], [[1, 2], [3]], "ab", None, 5, {}, [[1j, 2]]], ids=repr)
def test_to_frame_refuses_what_are_no_points(points):
    with pytest.raises(InputError, match=r"\(N, 2\)"):
        found("can", round_shot(0)).to_frame(points)


def test_to_frame_refuses_a_face_that_has_no_picture():
    sighting = found("some", box_shot(120))
    for face in None, "top", "side", 1, ["right"]:
        with pytest.raises(InputError, match="it has right, back"):
            sighting.to_frame([[0, 0]], face)
    with pytest.raises(InputError, match="is no box"):
        found("can", round_shot(0)).to_frame([[0, 0]], "front")


@pytest.mark.parametrize(
    ("name", "draw"), [("can", round_shot), ("fan", lambda spin: round_shot(spin, CUP)), ("box", box_shot)]
)
def test_to_frame_takes_no_points_or_one_and_gives_nan_for_nan(name, draw):
    sighting = found(name, draw(0))
    assert [sighting.to_frame(np.zeros(shape)).shape for shape in ((0, 2), (2,))] == [(0, 2), (2,)]
    assert np.isnan(sighting.to_frame([[np.nan, 0]])).all()


def test_a_point_past_a_faces_edge_never_lands_on_another_face():
    sighting = found("box", box_shot(35))
    in_plane = cv2.perspectiveTransform(np.array([[[400.0, 200]]]), sighting.homography)[0]
    placed = sighting.to_frame([[400, 200]], sighting.face)
    assert np.isnan(placed).all() or np.allclose(placed, in_plane, atol=0.1)
