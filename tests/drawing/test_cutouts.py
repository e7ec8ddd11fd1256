from dataclasses import replace

import cv2
import numpy as np
import pypdfium2 as pdfium
import pytest

import recognizer
from recognizer import InputError
from recognizer.drawing import write_pdf
from recognizer.drawing.cutouts import cutout_of
from recognizer.geometry.layout import Layout
from recognizer.io import write_picture
from tests.solids import CUP, CUP_HEIGHT_M, fan_of, label
from tests.staging import FIXTURES
from tools.scenes import rotation_of

PX_PER_M = 4000


def rendered(path):
    document = pdfium.PdfDocument(path)
    page = document[0].render(scale=PX_PER_M * 0.0254 / 72).to_numpy()[..., :3].copy()
    document.close()
    return page


def place_of(picture, page):
    """Return the top-left corner of a picture on a page, in metres. It has to be there, upright and at that size."""
    _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(page, picture, cv2.TM_CCOEFF_NORMED))
    assert likeness > 0.9
    return np.divide(corner, PX_PER_M)


def at_size(picture, width_m, height_m):
    return cv2.resize(picture, (round(width_m * PX_PER_M), round(height_m * PX_PER_M)), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("full_size", [True, False])
def test_a_printed_net_folds_to_the_box_that_is_tracked(tmp_path, full_size):
    model, folder = recognizer.load("box"), recognizer.bundled_files("box").picture
    write_pdf(tmp_path / "net.pdf", model, artwork=folder if full_size else None, paper="letter")
    page, (width, height, depth) = rendered(tmp_path / "net.pdf"), (0.08, 0.1, 0.035)
    x, y, z = np.diag([width, height, depth])
    # The folds that lead to each face from the front, the outermost first: a point on each, its axis, and its angle.
    to_right = (x / 2, 90, -90)
    faces = {
        "front": ([], x, y, -z),
        "right": ([to_right], z, y, x),
        "back": ([((width / 2 + depth, 0, 0), 90, -90), to_right], -x, y, z),
        "left": ([(-x / 2, 90, 90)], -z, y, -x),
        "top": ([(-y / 2, 0, -90)], x, -z, -y),
        "bottom": ([(y / 2, 0, 90)], x, z, y),
    }
    square, middle = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), None
    for face, (folds, right, down, out) in faces.items():
        size = np.linalg.norm([right, down], axis=1)
        flat = place_of(at_size(recognizer.read_picture(folder / f"{face}.jpg"), *size), page) + square * size
        middle = flat.mean(axis=0) if middle is None else middle
        xyz = np.column_stack([flat - middle, np.zeros(4)])
        for point, axis, degrees in folds:
            xyz = (xyz - point) @ rotation_of(degrees, axis).T + point
        np.testing.assert_allclose(xyz - z / 2, (square - 0.5) @ [right, down] + out / 2, atol=6e-4, err_msg=face)


def test_every_open_edge_of_a_net_has_a_tab():
    tabs = cutout_of(recognizer.load("box").layout).tabs
    assert sorted(round(1000 * np.linalg.norm(tab[-1] - tab[0])) for tab in tabs) == [35, 35, 35, 35, 80, 80, 100]


def test_a_label_is_as_long_as_the_way_round_with_a_tab_at_its_end(tmp_path):
    write_pdf(tmp_path / "can.pdf", recognizer.load("can"), artwork=recognizer.bundled_files("can").picture)
    page = rendered(tmp_path / "can.pdf")
    left, top = place_of(at_size(label(), np.pi * 0.066, 0.09), page)
    assert np.abs(page[round((top + 0.045) * PX_PER_M), round((left + 0.212) * PX_PER_M)] - 225.0).max() < 4


@pytest.mark.parametrize("artwork", [None, "fan", "rectangle"])
def test_a_cups_label_is_a_fan(tmp_path, artwork):
    model = recognizer.load(FIXTURES / "ferns" / "version-3-cup.ferns")
    if artwork == "rectangle":
        model = replace(model, size=label().shape[1::-1], layout=Layout(CUP, (model.width_m, CUP_HEIGHT_M)))
    write_picture(path := tmp_path / "artwork.png", label() if artwork == "rectangle" else fan_of(label()))
    write_pdf(tmp_path / "cup.pdf", model, artwork=artwork and path, paper="a3")
    assert place_of(fan_of(label() if artwork else model.picture, PX_PER_M), rendered(tmp_path / "cup.pdf")).min() > 0


@pytest.mark.parametrize(
    ("name", "how", "words"),
    [
        ("cup", {"paper": "letter"}, "label of .* does not fit on Letter paper; it fits A4"),
        ("can", {"width_m": 0.1}, "its sizes are those of its shape"),
        ("can", {"artwork": recognizer.bundled_files("coffee").picture}, "was trained on 483 x 210"),
        ("box", {"artwork": recognizer.bundled_files("can").picture}, "a folder with a picture of its front"),
    ],
)
def test_what_cannot_be_printed_is_refused(tmp_path, name, how, words):
    with pytest.raises(InputError, match=words):
        write_pdf(tmp_path / "a.pdf", recognizer.load(FIXTURES / "ferns" / f"version-3-{name}.ferns"), **how)
    assert not list(tmp_path.iterdir())
