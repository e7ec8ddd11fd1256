"""Cans, cups, boxes and hard views in the browser's runtime, against Python."""

import json

import numpy as np
import pytest

import recognizer
from tests.artwork import label
from tests.staging import CAMERA, asset, clutter, stage
from tests.tracking.naming.test_paper import model as card
from tests.tracking.test_solids import CUP, box_shot, model, round_shot
from tests.web.test_runtime import INTRINSICS
from tools import sets
from tools.deals import deal
from tools.fuzz.mutations import archive_of, opened
from tools.shapes import sheet
from tools.web.chromium import ScriptError

SHOTS = {
    "can": lambda step: round_shot(130 + 9 * step),  # Across the seam.
    "fan": lambda step: round_shot(9 * step, CUP),
    "box": lambda step: box_shot(15 + 6 * step),  # From one face to the next.
}
TO_FRAME = """async (address, frame, points, face) => {
  const [sighting] = new Detector([await load(address)]).detect(await frameOf(frame));
  return toFrame(sighting, points, face);
}"""


def check_alike(records, sightings):
    for own, record in zip(records, [each.to_dict() for each in sightings], strict=True):
        assert own.keys() == record.keys()
        for field in "name", "id", "tracked", "shape", "face":
            assert own[field] == record[field]
        for field in "corners", "outline":
            np.testing.assert_allclose(own[field], record[field], atol=0.05)
        assert (own["pose"] is None) == (record["pose"] is None)
        if record["pose"]:
            np.testing.assert_allclose(own["pose"]["opengl_matrix"], record["pose"]["opengl_matrix"], atol=0.002)


@pytest.mark.parametrize("name", SHOTS)
def test_a_solid_turns_and_the_focal_length_is_learned_as_in_python(browser, name):
    python, web = recognizer.Tracker([model(name)]), browser.finder("Tracker", [model(name)])
    focals, faces = set(), set()
    for step in range(12):
        frame = SHOTS[name](step).frame
        (sighting,) = python.update(frame, step / 10)
        check_alike(web(frame, step / 10), [sighting])
        assert web.get("camera.fx") == pytest.approx(python.camera.fx, rel=1e-3)
        focals.add(python.camera.fx)
        faces.add(sighting.face)
    assert len(faces) == 1 + (name == "box")
    assert name != "box" or len(focals) > 1


@pytest.mark.parametrize("name", SHOTS)
def test_a_solid_is_detected_through_a_given_camera_as_in_python(browser, name):
    frame = SHOTS[name](3).frame
    (sighting,) = recognizer.Detector([model(name)], camera=CAMERA).detect(frame)
    check_alike(browser.finder("Detector", [model(name)], camera=INTRINSICS)(frame), [sighting])


def test_a_close_up_is_found_as_in_python(browser, astronaut):
    frame = stage("astronaut", width_px=1800, tilt=15).frame
    (sighting,) = recognizer.Detector([astronaut]).detect(frame)
    check_alike(browser.finder("Detector", [astronaut])(frame), [sighting])


def test_an_unknown_card_gets_no_name_as_in_python(browser):
    models = [card("pips", 7)]
    python, web = recognizer.Detector(models), browser.finder("Detector", models)
    for numbers in (5, 6, 8, 9), (6, 7, 8, 9):
        rng = np.random.default_rng(0)
        frame = deal([sets.playing_card(i) for i in numbers], clutter(), rng, columns=4).frame(rng)
        sightings = python.detect(frame)
        assert len(sightings) == (7 in numbers)
        check_alike(web(frame), sightings)


@pytest.mark.parametrize(("name", "face"), [("sheet", None), ("can", None), ("fan", None), ("box", "right")])
def test_points_of_the_picture_go_to_the_frame_as_in_python(browser, astronaut, name, face):
    target = astronaut if name == "sheet" else model(name)
    shot = sheet(asset("astronaut"), clutter(), 50, np.random.default_rng(0), 0) if name == "sheet" else SHOTS[name](5)
    points = np.random.default_rng(0).uniform(0, 1, (60, 2)) * target.size
    (sighting,) = recognizer.Detector([target]).detect(shot.frame)
    own = browser.run(TO_FRAME, browser.model(target), browser.frame(shot.frame), points.tolist(), face)
    assert 10 < sum(map(bool, own)) <= (40 if name in ("can", "fan") else 60)
    np.testing.assert_allclose([xy or [np.nan] * 2 for xy in own], sighting.to_frame(points, face), atol=0.05)


@pytest.mark.parametrize(
    ("points", "face", "words"), [([[0, 0]], "lid", "no picture of a face"), ([0, 0], None, "x, y")]
)
def test_wrong_points_are_told_what_is_wrong(browser, points, face, words):
    with pytest.raises(ScriptError, match=f"InputError: .*{words}"):
        browser.run(TO_FRAME, browser.model(model("box")), browser.frame(box_shot(20).frame), points, face)


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("can", {"shape": {"kind": "sphere", "diameter_m": 0.076}}),
        ("can", {"shape": {"kind": "cylinder"}}),
        ("can", {"shape": {"kind": "cylinder", "diameter_m": "0.076"}}),
        ("can", {"shape": {"kind": "cylinder", "diameter_m": -1}}),
        ("can", {"shape": {"kind": "cylinder", "diameter_m": 0.03}}),
        ("can", {"shape": "cylinder"}),
        ("can", {"shape": []}),
        ("can", {"width_m": None}),
        ("can", {"fan": [1, 1, 1]}),
        ("can", {"faces": {"front": label().shape[:2]}}),
        ("fan", {"fan": [1, 1, 0]}),
        ("fan", {"fan": [1, 1]}),
        ("fan", {"fan": [1, 1e300, 1]}),
        ("box", {"faces": {}}),
        ("box", {"faces": None}),
        ("box", {"faces": {"lid": [9, 9]}}),
        ("box", {"faces": {"front": [0, 9]}}),
        ("box", {"shape": {"kind": "box", "width_m": 0.12, "height_m": 9, "depth_m": 0.08}}),
    ],
    ids=json.dumps,
)
def test_a_spoilt_shape_is_refused(browser, tmp_path, name, fields):
    model(name).save(tmp_path / "a.ferns")
    manifest, arrays = opened((tmp_path / "a.ferns").read_bytes())
    manifest["fields"] |= fields
    with pytest.raises(ScriptError, match=r"InputError: bad\.ferns: the file is truncated or damaged: "):
        browser.run("load", browser.file(archive_of(manifest, arrays), "bad.ferns"))
