"""The depth mode: body parts and 3D joints from depth frames, by an online forest trained on rendered people.

>>> frame = next(moving_figure())
>>> body = load().label(frame.depth, frame.camera)
>>> bool(abs(body.joints["head"] - frame.joints["head"]).max() < 0.1)
True
"""

from recognizer.depth.anatomy import BONES, JOINTS, PARTS, UNLABELLED
from recognizer.depth.colours import PART_COLOURS, colour_depth, colour_labels, draw_people, draw_skeleton
from recognizer.depth.following import PeopleTracker
from recognizer.depth.model import DEFAULT_OPTIONS, Body, BodyModel, load, merged_labels, part_accuracy
from recognizer.depth.readings import DepthFormat, fitted_camera
from recognizer.depth.synthetic.retarget import read_poses
from recognizer.depth.synthetic.scenes import RenderedFrame, moving_figure
from recognizer.depth.training import train

__all__ = [
    "BONES",
    "DEFAULT_OPTIONS",
    "JOINTS",
    "PARTS",
    "PART_COLOURS",
    "UNLABELLED",
    "Body",
    "BodyModel",
    "DepthFormat",
    "PeopleTracker",
    "RenderedFrame",
    "colour_depth",
    "colour_labels",
    "draw_people",
    "draw_skeleton",
    "fitted_camera",
    "load",
    "merged_labels",
    "moving_figure",
    "part_accuracy",
    "read_poses",
    "train",
]
