"""Labels, fans and faces: how they are laid out, and which are refused."""

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Box, Cone, Cylinder, InputError
from recognizer.targets.training.unrolling import box_of, label_of, named_after_faces
from tests.artwork import BOX_M, faces, fan, label
from tests.staging import QUICK

CUP, HEIGHT_M = (0.09, 0.06), 0.1
GRID = np.dstack(np.meshgrid(np.linspace(0, 1199, 9), np.linspace(0, 499, 5))).reshape(-1, 2)


def on_cup(page, diameters=CUP, mask=None):
    return label_of(page, "cup", Cone(*diameters), mask, "white", None, HEIGHT_M)


def difference(picture, other):
    return np.abs(
        np.subtract(*(cv2.resize(each, (60, 40), None, 0, 0, cv2.INTER_AREA) / 1 for each in (picture, other)))
    )


@pytest.mark.parametrize("page", [{}, {"margin": 60}, {"clear": True}, {"clear": True, "margin": 60}], ids=str)
@pytest.mark.parametrize(
    ("diameters", "degrees"), [(CUP, 360), (CUP[::-1], 360), (CUP, 200), (CUP[::-1], 120), ((0.12, 0.04), 360)], ids=str
)
def test_a_fan_unrolls_to_the_rectangle_that_it_was_drawn_from(diameters, degrees, page):
    artwork, on_page = fan(label(), diameters, HEIGHT_M, degrees=degrees, **page)
    subject = on_cup(artwork, diameters)
    assert subject.layout.fan
    assert subject.size == artwork.shape[1::-1]
    assert subject.width_m == pytest.approx(np.radians(degrees) * sum(diameters) / 4, rel=0.01)
    np.testing.assert_allclose(subject.layout.from_fan(on_page(GRID)), (GRID + 0.5) / (1200, 500), atol=0.006)
    assert difference(subject.picture, label()).mean() < 3


@pytest.mark.parametrize("margin", [0, 60])
def test_a_fan_survives_jpeg(margin):
    page = cv2.imencode(".jpg", fan(label(), CUP, HEIGHT_M, margin=margin)[0], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    assert difference(on_cup(page.tobytes()).picture, label()).mean() < 3


@pytest.mark.parametrize(("diameters", "height_m"), [(CUP[::-1], HEIGHT_M), (CUP, 0.115)], ids=str)
def test_a_fan_that_does_not_fit_its_cup_is_refused(diameters, height_m):
    page = fan(label(), CUP, HEIGHT_M, margin=40)[0]
    with pytest.raises(InputError, match="fan"):
        label_of(page, "cup", Cone(*diameters), None, "white", None, height_m)


def test_a_fans_mask_unrolls_with_it():
    right_half = np.where(np.arange(1200)[:, None] < 600, 0, np.full_like(label(), 255))
    mask = on_cup(fan(label(), CUP, HEIGHT_M)[0], mask=fan(right_half, CUP, HEIGHT_M)[0]).mask
    assert [part.mean().round(1) for part in np.array_split(mask, 2, axis=1)] == [0, 1]


@pytest.mark.parametrize("border", [0, 10, 40, 80, 130])
@pytest.mark.parametrize("size", [(940, 400), (900, 420), (860, 440)], ids=str)
def test_a_rectangle_with_a_white_border_is_no_fan(size, border):
    inner = cv2.resize(label(), np.subtract(size, 2 * border))
    assert on_cup(cv2.copyMakeBorder(inner, *[border] * 4, cv2.BORDER_CONSTANT, value=(255,) * 3)).layout.fan is None


@pytest.mark.parametrize("border", [10, 80, 130])
def test_nor_is_one_that_happens_to_have_a_fans_proportions(border):
    page = np.full_like(fan(label(), CUP, HEIGHT_M)[0], 255)
    inner = page[border:-border, border:-border]
    inner[:] = cv2.resize(label(), inner.shape[1::-1])
    assert on_cup(page).layout.fan is None


@pytest.mark.parametrize(
    ("given", "size_m", "closed"),
    [
        ((None, None), (0.07 * np.pi, 0.07 * np.pi / 2.4), True),
        ((0.22, None), (0.22, 0.22 / 2.4), True),
        ((0.12, None), (0.12, 0.05), False),
        ((0.12, 0.07), (0.12, 0.07), False),
    ],
    ids=str,
)
def test_a_label_goes_all_the_way_round_unless_it_is_narrower(given, size_m, closed):
    layout = label_of(label(), "can", Cylinder(0.07), None, "white", *given).layout
    assert (layout.size_m, layout.is_closed) == (pytest.approx(size_m), closed)


def test_a_label_that_has_to_be_stretched_round_gets_a_warning():
    with pytest.warns(UserWarning, match="give its width"):
        label_of(label(), "can", Cylinder(0.07), None, "white", None, 0.04)


def test_an_atlas_holds_the_faces_that_were_given_and_counts_nothing_else():
    given = {face: faces()[face] for face in ("front", "left", "bottom")}
    subject = box_of(given, "box", Box(*BOX_M), None, "white")
    for face, picture in faces().items():
        corner, extent = np.reshape(subject.layout.region(face), (2, 2)) * subject.picture.shape[1::-1]
        (left, top), (right, bottom) = np.rint([corner, corner + extent]).astype(int)
        assert subject.mask[top:bottom, left:right].mean() == (face in given)
        assert (difference(subject.picture[top:bottom, left:right], picture).mean() < 4) == (face in given)


@pytest.mark.parametrize("height_px", [700, 2100])
def test_a_books_narrow_spine_is_a_face_like_any_other(height_px):
    given = {"front": cv2.resize(label(), (500, 700)), "left": cv2.resize(label(), (height_px * 12 // 210, height_px))}
    assert list(box_of(given, "book", Box(0.15, 0.21, 0.012), None, "white").layout.faces) == ["front", "left"]


def test_a_folders_pictures_are_named_after_their_faces(tmp_path):
    for name in "Front.png", "top.jpg":
        cv2.imwrite(tmp_path / name, faces()["top"])
    assert named_after_faces(tmp_path) == {"front": tmp_path / "Front.png", "top": tmp_path / "top.jpg"}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "no pictures"),
        (["side.png"], "named after its faces"),
        (["top.png", "top.jpg"], "both top"),
    ],
)
def test_a_folder_of_other_pictures_is_refused(tmp_path, names, cause):
    for name in names:
        cv2.imwrite(tmp_path / name, faces()["top"])
    with pytest.raises(InputError, match=cause):
        recognizer.train(tmp_path, QUICK, shape=Box(*BOX_M))


def test_a_solid_doubles_only_the_options_that_were_left_alone():
    usual, given = (
        recognizer.TrainingOptions().doubled(),
        recognizer.TrainingOptions(keypoints=400, size_kb=360).doubled(),
    )
    assert (usual.keypoints, usual.size_kb, given.keypoints, given.size_kb) == (800, 720, 400, 360)


CAN, BOX, FRONT = {"shape": Cylinder(0.07)}, {"shape": Box(*BOX_M)}, {"front": faces()["front"]}
REFUSED = {
    "wider than its cylinder": (label(), CAN | {"width_m": 0.25}),
    "wider than its cone": (label(), {"shape": Cone(*CUP), "width_m": 0.3, "height_m": 0.1}),
    "a fan needs no width": (fan(label(), CUP, 0.1)[0], {"shape": Cone(*CUP), "width_m": 0.3, "height_m": 0.1}),
    "needs its label's height": (label(), {"shape": Cone(*CUP)}),
    "height": (label(), CAN | {"height_m": -1}),
    "width": (label(), CAN | {"width_m": np.nan}),
    "narrow|proportions": (label(), CAN | {"height_m": 100}),
    "Cylinder, Cone or Box, got str": (label(), {"shape": "cylinder"}),
    "Cylinder, Cone or Box, got type": (label(), {"shape": Cylinder}),
    "by face need a box": (FRONT, {}),
    "pictures by face need": (label(), CAN | {"mask": FRONT}),
    "a folder or a mapping": (label(), BOX),
    "a mapping of any masks": (FRONT, BOX | {"mask": faces()["front"]}),
    "takes no width or height": (FRONT, BOX | {"width_m": 0.12}),
    "at least one face": ({}, BOX),
    "no face 'side'": ({"side": faces()["left"]}, BOX),
    "no face 3": (FRONT, BOX | {"mask": {3: faces()["left"]}}),
    "the top.*do not fit the box": (FRONT | {"top": faces()["front"]}, BOX),
    "the left": (FRONT | {"left": None}, BOX),
    "absent.png": ({"front": "absent.png"}, BOX),
    "too long and narrow": (FRONT, {"shape": Box(2, 0.01, 0.01)}),
    "plain|detail|keypoints": ({"front": np.full((400, 300), 200, np.uint8)}, BOX),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_input_gets_one_clear_line(cause):
    picture, how = REFUSED[cause]
    with pytest.raises(InputError, match=cause) as refusal:
        recognizer.train(picture, QUICK, **how)
    assert "\n" not in str(refusal.value)
