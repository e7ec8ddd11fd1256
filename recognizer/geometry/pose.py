"""Where a target is: the pose, and its forms for 3D engines."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Floats
from recognizer.errors import InputError


@dataclass(frozen=True, slots=True, eq=False)
class Pose:
    """A rigid transform, camera-from-target: `camera_xyz = rotation @ target_xyz + translation`.

    In a sighting both frames have OpenCV's axes. The target's origin is its centre, x right, y down, z into the print.
    """

    rotation: Floats  # (3, 3)
    translation: Floats  # (3,)

    def __post_init__(self) -> None:
        for name, shape in (("rotation", (3, 3)), ("translation", (3,))):
            value = np.asarray(getattr(self, name), np.float64)
            if value.shape != shape:
                raise InputError(f"a pose's {name} must have shape {shape}, got {value.shape}")
            object.__setattr__(self, name, value)

    @property
    def matrix(self) -> Floats:
        """The (4, 4) transform, for column vectors. `matrix.T.ravel()` is the order that OpenGL and three.js store."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.translation
        return matrix

    @property
    def quaternion(self) -> Floats:
        """The rotation as a unit quaternion (x, y, z, w) with w >= 0: the order of three.js, Unity, ROS and SciPy."""
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = self.rotation.tolist()
        # Each row is a multiple of the quaternion. The one with the largest diagonal entry is the best conditioned.
        multiples = (
            (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
            (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
            (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
            (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
        )
        best = multiples[max(range(4), key=lambda i: multiples[i][i])]
        return np.array(best, np.float64) / math.copysign(math.hypot(*best), best[3])

    def apply(self, target_xyz: ArrayLike) -> Floats:
        """Return (..., 3) points of the target's frame in the camera's, ready for `Camera.project`."""
        return np.asarray(target_xyz, np.float64) @ self.rotation.T + self.translation

    def to_opengl(self) -> "Pose":
        """Return the pose for OpenGL and three.js: the camera looks along -z, y is up, and z leaves the print."""
        return self._with_axes(np.array([1.0, -1.0, -1.0]))

    def to_unity(self) -> "Pose":
        """Return the pose in Unity's left-handed axes: the camera looks along z, y is up, and z enters the print."""
        return self._with_axes(np.array([1.0, -1.0, 1.0]))

    def _with_axes(self, signs: Floats) -> "Pose":
        return Pose(self.rotation * np.outer(signs, signs), self.translation * signs)


def pose_of(entries: Floats) -> Pose:
    """Return the pose whose [R | t] has these twelve entries, as kernels hold it."""
    matrix, pose = entries.reshape(3, 4), object.__new__(Pose)  # Its checks would cost a twentieth of a tracked frame.
    object.__setattr__(pose, "rotation", matrix[:, :3].copy())
    object.__setattr__(pose, "translation", matrix[:, 3].copy())
    return pose
