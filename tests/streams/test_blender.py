"""The script for Blender, run against a stand-in that does with frames what Blender 5.0 was seen to do."""

import json
import runpy
import struct
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest

from recognizer import Collection, Pose
from recognizer.sources import open_source
from recognizer_app.streams import exported, frame_record
from tests.sources.clips import write_clip


class Camera:
    """Follows an imported animation's x, and notes the keys that it is given."""

    type, animation_data = "CAMERA", True

    def __init__(self, frames, xs):
        self.data, self.rotation_quaternion, self.keys, self.curve = MagicMock(), [], {}, (frames, xs)

    def go_to(self, frame, subframe=0.0):
        self.location = [float(np.interp(frame + subframe, *self.curve))]

    def animation_data_clear(self):
        self.animation_data = None

    def keyframe_insert(self, _, frame):
        self.keys[frame] = self.location[0]


def run_in_blender(script, clip_fps, monkeypatch):
    """Return the stand-in after the script has run."""
    bpy = MagicMock()
    scene = bpy.context.scene
    scene.objects = [MagicMock(type="CAMERA")]
    bpy.data.movieclips.load.return_value.fps = float(np.float32(clip_fps))

    def import_gltf(filepath, **_):
        data = Path(filepath).read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        root = json.loads(data[20 : 20 + length])
        sampler = root["animations"][0]["samplers"][0]
        views = (root["bufferViews"][root["accessors"][sampler[end]]["bufferView"]] for end in ("input", "output"))
        times, xyz = (np.frombuffer(data, "<f4", v["byteLength"] // 4, 28 + length + v["byteOffset"]) for v in views)
        scene.objects.append(camera := Camera(times * scene.render.fps * scene.render.fps_base, xyz[::3]))
        scene.frame_set = camera.go_to

    bpy.ops.import_scene.gltf = import_gltf
    monkeypatch.setitem(sys.modules, "bpy", bpy)
    runpy.run_path(str(script))
    return bpy


@pytest.mark.parametrize(
    ("name", "timing", "shown"),
    [
        ("it's {é}.mp4", {"fps": Fraction(30_000, 1001)}, list(range(1000))),
        ("milliseconds.mkv", {"fps": Fraction(24_000, 1001)}, list(range(40))),
        ("reordered.avi", {"fps": 30}, [0, 0, *range(10)]),
        ("paused.mkv", {"fps": 20, "times": [0, 0.05, 0.11, 0.14, 0.3, 0.35]}, [0, 1, 1, 3, 3, 3, 4, 5]),
    ],
)
def test_each_of_blenders_frames_has_the_pose_of_the_picture_that_it_shows(
    scene, coffee, tmp_path, monkeypatch, name, timing, shown
):
    _, sighting, camera = scene
    clip = write_clip(tmp_path / name, [np.zeros((16, 16, 3), np.uint8)] * (shown[-1] + 1), **timing)
    with open_source(clip) as source, exported(tmp_path / "a.py", Collection([coffee]), source=source) as export:
        for frame in source:  # The camera's x is the picture's number.
            seen = replace(sighting, name="coffee", pose=Pose(np.eye(3), np.array([-frame.index, 0, 1.0])))
            export(frame_record(frame, [seen], replace(camera, guessed=False)))

    bpy = run_in_blender(tmp_path / "a.py", timing["fps"], monkeypatch)

    scene, render = bpy.context.scene, bpy.context.scene.render
    assert scene.camera.keys == pytest.approx(dict(enumerate(shown, 1)), abs=1e-3)
    assert render.fps / render.fps_base == pytest.approx(float(timing["fps"]))
    assert (render.resolution_x, render.resolution_y, scene.camera) == (camera.width, camera.height, scene.objects[1])
    bpy.data.movieclips.load.assert_called_once_with(str(clip))
