"""Where a target is: the pose, its forms for 3D engines, and its estimation from points of the plane."""

import math
import operator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Floats
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera
from recognizer.geometry.planar import planar_poses

# Choosing between the two planar solutions.
_LEAST_NOISE_PX = 0.4  # Points that are few, or taken from a fitted homography, hide their noise.
_MAX_INDEPENDENT = 60  # Neighbouring points err together, so that more than this many coordinates add no evidence.
_USUAL_TURN = math.radians(3)  # From one frame to the next.
_CONTINUITY = 6.0  # Higher holds on to the last frame's side for longer, also when that was the wrong one.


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


def estimate_pose(
    target_xy: ArrayLike, frame_xy: ArrayLike, camera: Camera, previous: Pose | None = None
) -> Pose | None:
    """Return the pose that puts (N, 2) points of the target's plane at (N, 2) ideal pixels, or None if they fix none.

    The points must be inliers.
    A plane that is small in the frame looks almost the same when tilted the other way. Where the errors do not clearly
    tell the two apart, the one nearer to `previous` is taken.
    """
    target, ideal = np.ascontiguousarray(target_xy, np.float64), np.ascontiguousarray(frame_xy, np.float64)
    if target.shape[1:] != (2,) or ideal.shape != target.shape:
        raise InputError(f"expected shapes (N, 2) and (N, 2), got {target.shape} and {ideal.shape}")
    count = len(target)
    if count < 4:
        return None
    rotations, translations, errors = planar_poses(target, ideal, (camera.fx, camera.fy, camera.cx, camera.cy))
    costs = [error * camera.fx * camera.fy for error in errors.tolist()]
    if not math.isfinite(sum(costs)):
        return None
    if previous is not None:
        # The noise is judged by the better fit, so that a wrong focal length or a bent print counts as noise too.
        variance = max(min(costs), _LEAST_NOISE_PX**2) / min(2 * count - 6, _MAX_INDEPENDENT)
        before, turned = previous.rotation.ravel().tolist(), rotations.reshape(2, 9).tolist()
        costs = [costs[side] / variance + _surprise(turned[side], before) for side in range(2)]
    side = int(costs[1] < costs[0])
    return Pose(rotations[side], translations[side])


def _surprise(rotation: list[float], previous: list[float]) -> float:
    """Return the cost of turning so far in one frame, on the scale of chi-squared. Its tail is heavy: hands jerk."""
    squared_angle = max(3 - sum(map(operator.mul, rotation, previous)), 0.0)  # That is 2 - 2 cos(angle).
    return _CONTINUITY * math.log1p(squared_angle / _USUAL_TURN**2)
