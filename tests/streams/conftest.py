import numpy as np
import pytest

from recognizer.geometry.pose import Pose
from recognizer.sources import DemoClip
from recognizer.tracking.sighting import Matches, Sighting


@pytest.fixture(scope="session")
def scene():
    """A frame of the demo clip, its camera, and the true sighting of its picture as a print 20 cm wide."""
    clip = DemoClip("coffee")
    clip.seek(40)
    truth = clip.camera_from_target(40)
    pose = Pose(truth[:3, :3], 0.2 * truth[:3, 3])
    sighting = Sighting(
        name="coffee",
        homography=np.eye(3),
        corners=clip.corners(40),
        confidence=0.9,
        matches=Matches(np.zeros((0, 2)), np.zeros((0, 2))),
        size=(0.2, 0.2 * 2 / 3),
        units="m",
        pose=Pose(pose.rotation, pose.translation + 0.05),
        smoothed_pose=pose,
    )
    return clip.read(), sighting, clip.camera
