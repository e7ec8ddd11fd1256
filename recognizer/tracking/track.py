"""Following one print from frame to frame."""

import math

import numpy as np

from recognizer.arrays import Bools
from recognizer.features.pyramid import Pyramid
from recognizer.geometry.camera import Camera
from recognizer.geometry.pose import pose_of
from recognizer.tracking.align.alignment import SETTLED, Prior
from recognizer.tracking.focal import SUMS, weigh_focal
from recognizer.tracking.naming.bending import as_it_lies, bent_at
from recognizer.tracking.naming.instance import Instance, instance_at
from recognizer.tracking.sighting import Sighting, sighting_of
from recognizer.tracking.smoothing import PoseSmoother
from recognizer.tracking.surfaces.points import Points
from recognizer.tracking.surfaces.warp import Warp, extrapolate, shift_between

RECOVERY = 0.003  # Of the share that is expected of a print, in a frame: its shape is tried again every other second.
MOMENTUM = 0.9  # The share of its last motion that a print is expected to repeat.
MAX_STEPS_AHEAD = 3  # After dropped frames, motion is carried on for at most this many steps.
USUAL_DROP = 0.15  # A share of agreeing patches seldom falls by more in a frame, or when a symmetrical print is turned.
MOSTLY_HIDDEN = 0.5  # A print with less of its patches agreeing may have to be followed by that part alone,
SAME_PART = 0.75  # which must then match nearly as well as it did, or the print has gone.


class Track:
    """A print's recent past. The past only says where to look: every frame is aligned against the picture itself."""

    def __init__(self, instance: Instance, time_s: float, smoothing: str) -> None:
        self.reference, self.alignment = instance.reference, instance.alignment
        self.id: int | None = None  # It has one from when it is first reported.
        self.reported_s = time_s  # When that last was.
        self.shown = False  # Whether that was in the last frame.
        self.missing = False  # Whether the last frame did not show it.
        self.excused: Bools | None = None  # As its instance had them.
        self.time_s = time_s  # When it was last seen.
        self._before: Warp | None = None  # Where it was followed from,
        self._interval_s = 0.0  # and how long that took.
        self._usual_share = self.alignment.share
        self._pose = np.zeros(12)
        self._focal_sums = np.zeros(SUMS)
        self._smoother = PoseSmoother(smoothing)

    @property
    def rank(self) -> tuple[bool, float, float]:
        """Of more prints than may be reported, those stay that were, the oldest first. Then come the best."""
        return not self.shown, self.id or math.inf, -self.alignment.correlation

    def follow(self, frame: Pyramid, time_s: float) -> Instance | None:
        """Align the target where its motion should have taken it or, failing that, where it was."""
        last = self.alignment
        miss_px, share = last.miss_px, min(max(last.share - USUAL_DROP, MOSTLY_HIDDEN), SETTLED)
        found = None
        if self._before is not None and not self.missing:
            steps = (
                min(max((time_s - self.time_s) / self._interval_s, 0), MAX_STEPS_AHEAD) if self._interval_s > 0 else 1
            )
            ahead = np.empty_like(last.warp.parameters)
            extrapolate(last.warp.parameters, self._before.parameters, last.patches, MOMENTUM * steps, ahead)
            found = self._near(frame, Warp(ahead), Prior(miss_px, share=share))
        found = found or self._near(frame, last.warp, Prior(share=share))
        if found is None and self._before is None and not self.missing:  # It may align only from so near a start.
            found = self._near(frame, last.warp, Prior(miss_px, share=share))
        if found is None:
            return None
        # Its shape is in question when its share sinks, and again after a while if that stays low.
        sinking = found.alignment.share < self._usual_share - USUAL_DROP
        self._usual_share = (
            found.alignment.share
            if sinking
            else max(min(self._usual_share + RECOVERY * (not last.warp.is_bent), 1), found.alignment.share)
        )
        if sinking and last.warp.is_bent and (again := bent_at(self.reference, frame, found.alignment.warp)):
            found = again if again.alignment.beats(found.alignment) else found
        return as_it_lies(found) if sinking or last.warp.is_bent else found

    def advance(self, instance: Instance, time_s: float, *, followed: bool) -> None:
        """Move on to a new frame. A print that had to be searched for has jumped, which tells nothing of its speed."""
        self._before, self._interval_s = self.alignment.warp if followed else None, time_s - self.time_s
        self.alignment, self.time_s, self.missing = instance.alignment, time_s, False

    def distance_to(self, instance: Instance) -> float:
        """Return how far an instance is from where this print was last seen, in sides of the print."""
        return _shift(self.alignment.warp, instance.alignment.warp, self.alignment.patches)[0] / instance.alignment.side

    def same_way_up(self, instance: Instance) -> Instance:
        """Return a new instance or, if the picture is symmetrical, the one that is turned as it last was."""
        warps = [instance.alignment.warp.turned(quarters) for quarters in range(4)]
        nearest = min(warps, key=lambda warp: _shift(self.alignment.warp, warp, self.alignment.patches)[1])
        turned = None if nearest is warps[0] else instance_at(self.reference, instance.frame, nearest)
        return turned if turned and turned.alignment.share > instance.alignment.share - USUAL_DROP else instance

    def weigh_focal(self, camera: Camera, elapsed_s: float) -> tuple[float, float]:
        """Return what its recent past tells of the focal length. Call it once a frame."""
        seen, size = self.alignment, self.reference.extent[:2]
        return weigh_focal(
            seen.warp.parameters, seen.patches, size, seen.side, camera.intrinsics, elapsed_s, self._focal_sums
        )

    def sighting(self, camera: Camera) -> Sighting:
        """Return the latest alignment with its poses. Call it once a frame."""
        alignment, poses = self.alignment, []
        if self.reference.surface.locate(alignment.warp, alignment.patches, camera.intrinsics, self._pose):
            smoothed = self._smoother.update(self._pose, self.time_s, self.reference.extent, camera.fx)
            poses = [pose_of(self._pose), pose_of(smoothed)]
        return sighting_of(self.reference, alignment, self.id or 0, self._before is not None, *poses)

    def _near(self, frame: Pyramid, start: Warp, prior: Prior) -> Instance | None:
        if found := instance_at(self.reference, frame, start, prior):
            if self.alignment.whole and not found.alignment.whole:  # The frame is blurred, or the start was far off.
                again = instance_at(self.reference, frame, found.alignment.warp, Prior(math.inf))
                found = again if again and again.alignment.whole else found
            return found
        if self.alignment.share >= MOSTLY_HIDDEN:
            return None
        part = instance_at(self.reference, frame, start, Prior(certain=True))
        return part if part and part.alignment.correlation > SAME_PART * self.alignment.correlation else None


def _shift(before: Warp, after: Warp, patches: Points) -> tuple[float, float]:
    return shift_between(before.parameters, after.parameters, patches)
