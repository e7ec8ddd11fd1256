"""A camera's place in a rendered room."""

from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Floats, Singles
from recognizer.depth.anatomy import JOINTS
from recognizer.depth.cutout import back_project
from recognizer.depth.synthetic.poses import rotation
from recognizer.geometry.camera import Camera

_CAMERA_FROM_UPRIGHT = np.diag([1.0, -1.0, -1.0])  # A pose's y is up, and its z points at the camera.
_CEILING_M = 2.7


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """Where a camera stands, as the map from the floor's axes to its own."""

    rotation: Floats
    translation: Floats

    @classmethod
    def of(cls, distance_m: float, height_m: float, pitch: float, pan: float = 0, roll: float = 0) -> "View":
        turn = rotation(2, roll) @ rotation(0, pitch) @ rotation(1, pan) @ _CAMERA_FROM_UPRIGHT
        return cls(turn, -turn @ (0, height_m, distance_m))

    def seen(self, points: Floats) -> Floats:
        return points @ self.rotation.T + self.translation

    def depth_of_plane(self, camera: Camera, axis: int, offset_m: float) -> Singles:
        """Return the depth of the plane on which one of the floor's coordinates is `offset_m`; infinite if unseen."""
        x, y = back_project(camera, np.arange(camera.width), np.arange(camera.height)[:, None])
        normal = self.rotation[:, axis]
        with np.errstate(divide="ignore"):
            depth = (offset_m + normal @ self.translation) / (normal[0] * x + normal[1] * y + normal[2])
        return np.where(depth > 0, depth, np.inf).astype(np.float32)

    def room(self, camera: Camera, behind_m: float, beside_m: float) -> Singles:
        """Return the depth of a floor, a ceiling and three walls."""
        planes = (1, 0.0), (1, _CEILING_M), (2, -behind_m), (0, beside_m), (0, -beside_m)
        return np.asarray(np.min([self.depth_of_plane(camera, *plane) for plane in planes], axis=0), np.float32)

    def named(self, joints: Floats | None) -> dict[str, Floats]:
        """Return (15, 3) joints by name, in the camera's axes."""
        return {} if joints is None else dict(zip(JOINTS, self.seen(joints), strict=True))
