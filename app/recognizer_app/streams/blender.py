"""A run as a script that sets Blender up: the scene, the frame size and rate, and the footage behind the camera.

A glTF file cannot do that. It has no frame size, Blender starts a clip at frame 1 but an animation at frame 0, and at a
rate such as 29.97 its importer multiplies by the rate's base where it should divide.
"""

import base64
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from recognizer.io import BLANK_SEAL
from recognizer.sources import Source
from recognizer_app.streams.gltf import Scene

_ROUNDING_S = 2e-6  # Of a record's time, with room to spare.
_SCRIPT = """\
# Run this in Blender. ({seal})
import base64
import bisect
import math
import os
import tempfile
from fractions import Fraction

import bpy

FOOTAGE = {footage.file!a}
FPS = {footage.fps!r}  # Without the footage. If its rate varies, only Blender knows what it takes that for.
SIZE, PIXEL_ASPECT = {size!r}, {aspect!r}
LATE_FRAMES, SLACK_S = {footage.late_frames!r}, {footage.slack_s!r}
TIMES_S = {times_s!r}
GLB = "{glb}"
IMPORT_FPS = 100  # A whole number, which every version of the importer gets right.

scene = bpy.context.scene
render = scene.render
before = set(scene.objects)
render.fps, render.fps_base = IMPORT_FPS, 1
with tempfile.TemporaryDirectory() as folder:
    with open(os.path.join(folder, "scene.glb"), "wb") as file:
        file.write(base64.b64decode(GLB))
    bpy.ops.import_scene.gltf(filepath=file.name, import_shading="FLAT")
added = [each for each in scene.objects if each not in before]

scene.camera = next(each for each in added if each.type == "CAMERA")
if os.path.isfile(FOOTAGE):
    background = scene.camera.data.background_images.new()
    background.source, background.alpha = "MOVIE_CLIP", 1
    background.clip = scene.active_clip = bpy.data.movieclips.load(FOOTAGE)
    scene.camera.data.show_background_images = True
    FPS = background.clip.fps
fps = float(Fraction(FPS).limit_denominator(1001))
last = 1 + LATE_FRAMES + math.ceil((TIMES_S[-1] - SLACK_S) * fps)

# Each frame shows the last picture that is due by then. It gets a key with that picture's poses.
moving = [each for each in added if each.animation_data]
keys = []
for frame in range(1, last + 1):
    picture = max(bisect.bisect_right(TIMES_S, (frame - 1 - LATE_FRAMES) / fps + SLACK_S) - 1, 0)
    whole, part = divmod(TIMES_S[picture] * IMPORT_FPS, 1)
    scene.frame_set(int(whole), subframe=part)
    keys += [(each, frame, each.location.copy(), each.rotation_quaternion.copy()) for each in moving]
for each in moving:
    each.animation_data_clear()
for each, frame, location, rotation in keys:
    each.location, each.rotation_quaternion = location, rotation
    each.keyframe_insert("location", frame=frame)
    each.keyframe_insert("rotation_quaternion", frame=frame)

render.fps = max(round(fps), 1)
render.fps_base = render.fps / fps
render.resolution_x, render.resolution_y = SIZE
render.pixel_aspect_x, render.pixel_aspect_y = PIXEL_ASPECT
scene.frame_start, scene.frame_end = 1, last - LATE_FRAMES
scene.frame_set(1)
"""


@dataclass(frozen=True, slots=True)
class Footage:
    """What Blender will play behind the camera."""

    fps: float = 30.0
    file: str = ""  # Empty unless it is a video.
    slack_s: float = _ROUNDING_S  # Blender rounds each frame's time to the file's clock.
    late_frames: int = 0  # An AVI has no times to show by, so Blender is late by as many frames as a decoder holds.

    @classmethod
    def of(cls, source: Source[Any] | None) -> "Footage":
        if source is None:
            return cls()
        if source.live or not source.continuous or not (file := Path(source.name).absolute()).is_file():
            return cls(source.fps)
        with av.open(str(file), container_options={"protocol_whitelist": "file"}, metadata_errors="replace") as video:
            stream = video.streams.best("video")
            assert isinstance(stream, av.VideoStream)
            late = _frames_held(video, stream) if video.format.name == "avi" else 0
            return cls(source.fps, str(file), float(stream.time_base or 0) / 2 + _ROUNDING_S, late)


def _frames_held(video: av.container.InputContainer, stream: av.VideoStream) -> int:
    """Return how many of an AVI's frames go into the decoder before the first comes out."""
    with suppress(av.FFmpegError, StopIteration):
        return next(video.decode(stream)).dts or 0
    return 0


def script_of(scene: Scene, footage: Footage) -> str:
    """Return the script for a scene that has at least one frame."""
    camera = scene.camera
    assert camera is not None
    return _SCRIPT.format(
        seal=BLANK_SEAL,
        footage=footage,
        size=(camera["width"], camera["height"]),
        aspect=(max(camera["fy"] / camera["fx"], 1.0), max(camera["fx"] / camera["fy"], 1.0)),
        times_s=scene.times_s,
        glb=base64.b64encode(scene.encoded(binary=True)).decode(),
    )
