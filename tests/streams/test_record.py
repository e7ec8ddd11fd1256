import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from recognizer.geometry.pose import Pose
from recognizer_app.streams import frame_record, to_json


def parsed(frame, sightings, camera):
    return json.loads(to_json(frame_record(frame, sightings, camera)))


def test_the_fields_are_fixed_and_documented(scene):
    frame, sighting, camera = scene
    record = parsed(replace(frame, path=Path("shots/a.png")), [sighting], camera)
    (seen,) = record["sightings"]
    fields = [list(record), list(seen), list(seen["pose"]), list(record["camera"])]
    documented = re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/reference/streams.md").read_text("utf-8"))

    assert fields == [
        ["version", "frame", "time", "sightings", "camera", "events", "file"],
        [
            "name",
            "id",
            "corners",
            "homography",
            "outline",
            "shape",
            "face",
            "mesh",
            "confidence",
            "tracked",
            "size",
            "units",
            "pose",
            "smoothed_pose",
        ],
        ["rotation", "translation", "quaternion", "opengl_matrix"],
        ["width", "height", "fx", "fy", "cx", "cy", "distortion", "guessed", "opengl_projection", "mirrored"],
    ]
    assert (record["version"], record["frame"], record["time"], record["file"]) == (1, 40, 1.333333, "a.png")
    assert {field for group in fields for field in group} <= set(documented)


def test_the_opengl_matrices_draw_the_target_on_its_corners(scene):
    frame, sighting, camera = scene
    record = parsed(frame, [sighting], camera)
    (seen,) = record["sightings"]
    projection = np.reshape(record["camera"]["opengl_projection"], (4, 4), order="F")
    model_view = np.reshape(seen["smoothed_pose"]["opengl_matrix"], (4, 4), order="F")
    x, y = np.array(seen["size"]) / 2

    clip = np.array([[-x, y, 0, 1], [x, y, 0, 1], [x, -y, 0, 1], [-x, -y, 0, 1]]) @ (projection @ model_view).T

    pixels = (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) / 2 * (640, 480) - 0.5
    np.testing.assert_allclose(pixels, seen["corners"], atol=0.01)


def test_what_is_not_finite_never_reaches_the_json(scene):
    frame, sighting, camera = scene
    no_pose = replace(sighting, pose=Pose(np.eye(3), np.array([0, np.nan, 1])), smoothed_pose=None)
    nowhere = replace(sighting, name="nowhere", corners=np.full((4, 2), np.inf))

    (seen,) = parsed(frame, [no_pose, nowhere], camera)["sightings"]

    assert (seen["name"], seen["pose"], seen["smoothed_pose"]) == ("coffee", None, None)


def test_any_name_stays_on_one_printable_line(scene):
    frame, sighting, camera = scene
    name = 'Café\n"猫"\x1b[2J\u2028'

    line = to_json(frame_record(frame, [replace(sighting, name=name)], camera))

    assert line.isascii()
    assert line.isprintable()
    assert json.loads(line)["sightings"][0]["name"] == name
