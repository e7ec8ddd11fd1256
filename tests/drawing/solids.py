"""A can, a cup and a box, each trained once, and frames that show them."""

from functools import cache

import cv2
import numpy as np

import recognizer
from recognizer import Box, Camera, Cone, Cylinder
from tools import shapes
from tools.scenes import intrinsics

CAMERA = Camera(*intrinsics()[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(), 640, 480)
HEIGHT, SIZES = 0.1, (0.12, 0.08, 0.06)
_ROUND = {"can": ((0.066, 0.066), 360), "cup": ((0.08, 0.06), 200)}


@cache
def _pictures():
    coffee, astronaut = (recognizer.load(name).picture for name in ("coffee", "astronaut"))
    return {"front": cv2.resize(coffee, (480, 320)), "right": cv2.resize(astronaut, (240, 320))}


@cache
def model_of(kind):
    if kind == "box":
        return recognizer.train(_pictures(), name=kind, shape=Box(*SIZES))
    diameters, wrap = _ROUND[kind]
    shape = Cylinder(diameters[0]) if kind == "can" else Cone(*diameters)
    width_m = np.radians(wrap) * np.mean(diameters) / 2
    return recognizer.train(_pictures()["front"], name=kind, shape=shape, width_m=width_m, height_m=HEIGHT)


def shot_of(kind, spin, nod=15):
    ground, rng = np.full((8, 8, 3), 90, np.uint8), np.random.default_rng(0)
    if kind == "box":
        return shapes.box(_pictures(), ground, shapes.held(280, SIZES[0], spin, nod, 10), rng, sizes=SIZES)
    (diameters, wrap), pose = _ROUND[kind], shapes.held(220, 0.07, spin, nod, 10)
    return shapes.cup(_pictures()["front"], ground, pose, rng, diameters=diameters, height=HEIGHT, wrap_degrees=wrap)


def seen(kind, spin):
    """Return a shot and its sighting."""
    shot = shot_of(kind, spin)
    (sighting,) = recognizer.Tracker([model_of(kind)], CAMERA).update(shot.frame)
    return shot, sighting
