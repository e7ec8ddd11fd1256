"""The depth mode: body parts and 3D joints from depth frames, by an online forest trained on rendered people.

1. The floor and walls are found as planes and removed. What remains is cut into things at jumps in depth.
2. Each thing is resampled to 1.5 cm a pixel, so that resolution and intrinsics drop out.
3. The forest reads differences in depth between two probes, at offsets that shrink with distance (Shotton et al.).
4. A few hundred pixels of each thing show where it has heads. Each head claims the points that are cheapest to reach
   from it, by steps between parts that adjoin in a body. That parts people from each other and from furniture.
5. A logistic regression with a small hidden layer, over the forest's answers and the shape of each claim, says whether
   it is a person. A claim of a person's size, beside someone whom it touches, needs less evidence.
6. Mean shift finds each part's centre, and a learned offset moves it inside the body. A Gaussian over whole skeletons
   fills in the hidden joints. A second round counts only pixels that lie a bone's length from the neighbouring joints.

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
