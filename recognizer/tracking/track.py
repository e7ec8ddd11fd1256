"""Following one target from frame to frame."""

from dataclasses import replace

from recognizer.arrays import Floats
from recognizer.camera import Camera
from recognizer.features.looks import Pyramid
from recognizer.tracking.alignment import Alignment, align
from recognizer.tracking.homography import transform
from recognizer.tracking.pose import Pose, estimate_pose
from recognizer.tracking.reference import Reference
from recognizer.tracking.sighting import Sighting, sighting_of
from recognizer.tracking.smoothing import PoseSmoother

_MOMENTUM = 0.8  # The share of its last motion that a target is expected to repeat.
_MAX_STEPS_AHEAD = 3  # After dropped frames, motion is carried on for at most this many steps.


class Track:
    """A target's recent past. The past only says where to look: every frame is aligned against the picture itself."""

    def __init__(self, reference: Reference, alignment: Alignment, time_s: float, smoothing: str) -> None:
        self.reference, self.alignment = reference, alignment
        self._time_s = time_s
        self._motion: Floats | None = None  # The last change of the homography,
        self._interval_s = 0.0  # and how long it took.
        self._pose: Pose | None = None
        self._smoother = PoseSmoother(smoothing)

    def follow(self, frame: Pyramid, time_s: float) -> Alignment | None:
        """Align the target where its motion should have taken it or, failing that, where it was."""
        last = self._comparable(self.alignment)
        if self._motion is not None:
            steps = (time_s - self._time_s) / self._interval_s if self._interval_s > 0 else 1
            ahead = last + _MOMENTUM * min(max(steps, 0), _MAX_STEPS_AHEAD) * self._motion
            if (alignment := align(self.reference, frame, ahead, expected=True)) is not None:
                return alignment
        return align(self.reference, frame, last, expected=True)

    def advance(self, alignment: Alignment, time_s: float, *, followed: bool) -> None:
        """Move on to a new frame. A target that had to be searched for has jumped, which tells nothing of its speed."""
        self._motion = self._comparable(alignment) - self._comparable(self.alignment) if followed else None
        self._interval_s = time_s - self._time_s
        self.alignment, self._time_s = alignment, time_s

    def sighting(self, camera: Camera) -> Sighting:
        """Return the latest alignment with its poses. Call it once a frame."""
        sighting = sighting_of(self.reference, self.alignment)
        # The patches' own positions slide along edges. The homography has weighed that, so the pose follows it.
        ideal_xy = transform(self.alignment.frame_from_reference, self.alignment.reference_xy)
        target_xy = ((self.alignment.reference_xy + 0.5) / self.reference.size - 0.5) * sighting.size
        self._pose = pose = estimate_pose(target_xy, ideal_xy, camera, self._pose) or self._pose
        smoothed = None if pose is None else self._smoother.update(pose, self._time_s)
        return replace(sighting, tracked=self._motion is not None, pose=pose, smoothed_pose=smoothed)

    def _comparable(self, alignment: Alignment) -> Floats:
        """Return the homography, scaled so that those of two frames can be subtracted."""
        homography = alignment.frame_from_reference
        u, v = self.alignment.reference_xy[0].tolist()  # A point that is in view, and so in front of the camera.
        return homography / float(homography[2, 0] * u + homography[2, 1] * v + homography[2, 2])
