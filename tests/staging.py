"""Frames with a known answer, and commands run in this process."""

import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data

import recognizer
from tools import scenes

ASSETS = Path(__file__).parents[1] / "assets"
FIXTURES = Path(__file__).parent / "fixtures"
CAMERA = recognizer.Camera(600, 600, 319.5, 239.5, 640, 480)
QUICK = recognizer.TrainingOptions(views=60)


@cache
def asset(name):
    return recognizer.read_picture(ASSETS / f"{name}.jpg")


@cache
def clutter():
    return cv2.resize(skimage.data.stereo_motorcycle()[0][..., ::-1], (640, 480))


def stage(picture, *, tilt=20, axis=30, roll=10, width_px=300, at=(0, 0), background=None, seed=0, **how):
    """Render a picture, or an asset by name. `at` is its centre, in pixels from the middle of a 640 x 480 frame."""
    picture = asset(picture) if isinstance(picture, str) else picture
    background = clutter() if background is None else background
    place = np.array([*at, scenes.FOCAL_PX]) / width_px
    return scenes.render(
        picture, background, scenes.rotation_of(tilt, axis, roll), place, np.random.default_rng(seed), **how
    )


def corner_error(sighting, scene, model):
    truth = cv2.perspectiveTransform(model.corners[None], scene.homography)[0]
    return np.linalg.norm(sighting.corners - truth, axis=1).max()


def run_main(main, arguments, capsys):
    """Return a command's exit code, stdout and stderr."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["command", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
    return ended.value.code or 0, *capsys.readouterr()
