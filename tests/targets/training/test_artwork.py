"""Artwork as it arrives: booklets, printers' files, and photographs of a print."""

import io
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer import InputError, TrainingOptions
from recognizer.io.artwork import read_artwork
from recognizer_app.cli import train as command
from tests.io.test_pages import POINT_M, pdf, red_share, svg
from tests.staging import QUICK, asset, corner_error, run_main, stage

HASTY = TrainingOptions(views=20, keypoints=40)
BLEED = "1 0 0 rg 51 51 318 218 re f 0 0 1 rg 60 60 150 200 re f "  # The cut page is blue, and then red.


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def marks(gap, *, grow=0, length=18, box=(60, 60, 360, 260)):
    left, bottom, right, top = np.add(box, np.multiply(grow, (-1, -1, 1, 1)))
    ends = [
        (x, y + way * gap, x, y + way * (gap + length)) for x in (left, right) for y, way in ((bottom, -1), (top, 1))
    ]
    ends += [
        (x + way * gap, y, x + way * (gap + length), y) for y in (bottom, top) for x, way in ((left, -1), (right, 1))
    ]
    return "0.25 w " + "".join("{} {} m {} {} l S ".format(*line) for line in ends)


@pytest.mark.parametrize(
    ("ink", "page"),
    [
        (marks(12), ""),
        (marks(6), ""),  # They reach into the bleed, as InDesign's do.
        (marks(15) + marks(6, grow=9), ""),  # With bleed marks.
        (
            marks(12) + "210 20 m 210 45 l S 210 275 m 210 300 l S 0 1 0 rg 90 280 80 12 re f",
            "",
        ),  # A fold, a colour bar.
        ("1 g 0 0 420 320 re f " + BLEED + marks(12), "/TrimBox[0 0 420 320]"),
    ],
    ids=["plain", "in the bleed", "bleed marks", "other marks", "on white"],
)
def test_crop_marks_are_trimmed(ink, page):
    artwork = read_artwork(pdf(page, box="0 0 420 320", ink=BLEED + ink), "a")
    assert artwork.width_m == pytest.approx(300 * POINT_M, rel=1e-3)
    assert artwork.pixels.shape[:2] == pytest.approx((1600, 2400), abs=2)
    assert red_share(artwork) == pytest.approx(0.5, abs=0.005)


def test_an_svg_is_trimmed_too():
    lines = "".join(f"M{x} 2v6M{x} 62v6" for x in (10, 90)) + "".join(f"M2 {y}h6M92 {y}h6" for y in (10, 60))
    body = f'<rect x="9" y="9" width="82" height="52" fill="red"/><path d="{lines}" stroke="black" stroke-width=".1"/>'
    artwork = read_artwork(svg('width="100mm" height="70mm" viewBox="0 0 100 70"', body), "a")
    assert (artwork.width_m, red_share(artwork)) == pytest.approx((0.08, 1), rel=2e-3)


@pytest.mark.parametrize(
    "ink",
    [
        "".join(f"{x} 40 m {x} 280 l S 40 {x - 20} m 320 {x - 20} l S " for x in range(60, 300, 40)),
        "0.25 w " + "".join(f"{at} 9 m {at} 311 l S 9 {at} m 311 {at} l S " for at in range(22, 305, 12)),
        "0.25 w " + "".join(f"{x} 40 m {x} 280 l S 40 {y} m 380 {y} l S " for x, y in ((60, 60), (360, 260))),
        marks(0) + "1 0 0 rg 60 60 300 200 re f",
        "0.25 w 60 60 300 200 re S",
        BLEED + marks(12).rpartition("S ")[0].rpartition("S ")[0] + "S",
        marks(5, box=(60, 60, 200, 160)) + "240 20 160 280 re f",
    ],
    ids=["a table", "a fine grid", "a crossed border", "one round a picture", "a frame", "a mark short", "a coupon"],
)
def test_lines_of_a_design_are_no_crop_marks(ink):
    assert read_artwork(pdf(box="0 0 420 320", ink=ink), "a").width_m == pytest.approx(420 * POINT_M)


def write_booklet(*names):
    first, *rest = (Image.fromarray(asset(name)[..., ::-1]) for name in names)
    first.save("book.pdf", save_all=True, append_images=rest)


@pytest.mark.filterwarnings("error")
def test_every_page_becomes_a_target_and_leaves_with_its_page():
    def update():
        return recognizer.train_collection(".", "b.targets", HASTY, processes=1)

    write_booklet("coffee", "chelsea", "astronaut")
    Image.fromarray(asset("hubble")).save("book-3.png")
    pages = update().collection
    assert set(pages.names) == {"book", "book-2", "book#page=3", "book-3"}
    assert pages["book-2"].size[0] / pages["book-2"].size[1] == pytest.approx(451 / 300, rel=0.01)
    assert pages["book#page=3"].size == (2400, 2400)
    assert (update().trained, update().removed) == ((), ())

    Path("book.pdf").write_bytes(b"%PDF-1.6 half copied")
    assert update().collection.names == pages.names
    write_booklet("coffee", "chelsea")
    assert update().removed == ("book#page=3",)


def test_a_page_keeps_its_name_when_a_picture_of_that_name_arrives():
    write_booklet("coffee", "chelsea")
    recognizer.train_collection(".", "b.targets", HASTY, processes=1)
    Image.fromarray(asset("astronaut")).save("book-2.png")
    update = recognizer.train_collection(".", "b.targets", HASTY, processes=1)
    assert (set(update.collection.names), update.trained) == ({"book", "book-2", "book-2.png"}, ("book-2.png",))


def test_one_page_is_trained_by_its_number(capsys):
    write_booklet("coffee", "astronaut")
    assert run_main(command.main, ["book.pdf", "--page", "2", "--views", "20"], capsys)[0] == 0
    model = recognizer.load("book-2.ferns")
    assert (model.name, model.size) == ("book-2", (2400, 2400))
    with pytest.raises(InputError, match="there is no page 3; the PDF has 2"):
        recognizer.train("book.pdf", page=3)
    with pytest.raises(InputError, match="not a PDF, so it has no page 2"):
        recognizer.train(asset("coffee"), page=2)


def photograph():
    coffee = recognizer.load("coffee")
    scene = stage(asset("coffee"), tilt=30, width_px=450)
    return scene.frame, cv2.perspectiveTransform(coffee.corners[None], scene.homography)[0]


def test_a_photograph_of_a_print_trains_by_its_corners(capsys):
    frame, corners = photograph()
    cv2.imwrite("snap.png", frame)
    text = ",".join(f"{each:.0f}" for each in corners.ravel())
    assert run_main(command.main, ["snap.png", "--corners", text, "--views", "60"], capsys)[0] == 0

    scene = stage(asset("coffee"), tilt=0, width_px=400, seed=1)
    (sighting,) = recognizer.Tracker([recognizer.load("snap.ferns")]).update(scene.frame)
    assert corner_error(sighting, scene, recognizer.load("coffee")) < 2
    assert np.degrees(np.arccos(sighting.pose.rotation[2, 2])) < 2


def test_a_photograph_takes_a_mask_of_its_own_shape():
    frame, corners = photograph()
    mask = cv2.fillConvexPoly(np.zeros(frame.shape[:2], np.uint8), corners[:3].astype(np.int32), 255)
    counts = recognizer.train(frame, QUICK, corners=corners, mask=mask).mask
    assert (counts[10, -20] > 0, counts[-20, 10] > 0, np.mean(counts > 0)) == (
        True,
        False,
        pytest.approx(0.5, abs=0.03),
    )


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        ([(0, 0), (900, 0), (900, 300), (0, 300)], "outside the picture, which is 600 x 400"),
        ([(0, 0), (500, 300), (500, 0), (0, 300)], "no dent or crossing"),
        ("corners", "could not convert"),
    ],
)
def test_wrong_corners_are_refused(corners, cause):
    Image.fromarray(asset("coffee")).save(file := io.BytesIO(), "BMP")
    with pytest.raises(InputError, match=cause):
        recognizer.train(file.getvalue(), corners=corners)
