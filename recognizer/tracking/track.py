"""Following one print from frame to frame."""

import math
from dataclasses import replace

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.features.buffers import Buffers
from recognizer.features.looks import Pyramid
from recognizer.geometry.camera import Camera
from recognizer.geometry.homography import transform
from recognizer.geometry.pose import Pose, estimate_pose
from recognizer.tracking.align.alignment import Alignment, Start, align, align_closely, align_part
from recognizer.tracking.align.place import Place
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.sighting import Sighting, sighting_of
from recognizer.tracking.smoothing import PoseSmoother

_MOMENTUM = 0.9  # The share of its last motion that a target is expected to repeat.
_MAX_STEPS_AHEAD = 3  # After dropped frames, motion is carried on for at most this many steps.
_PROBES = 4  # The first few patches lie far apart, and tell how far a prediction missed.
_SURROUND = 0.03  # How much of the frame is read beyond the target, as a share of its size.
_GRID = 16  # That region starts on this grid, so that its pyramid samples the same pixels from frame to frame.
_MOSTLY_HIDDEN = 0.5  # A print with less of its patches agreeing may have to be followed by that part alone,
_SAME_PART = 0.75  # which must then match nearly as well as it did, or the print has gone.
_ASYMMETRY = 0.2  # A print whose share falls by more when it is turned back has really been turned.
_QUARTER_TURN = np.array([[0.0, -1, 1], [1, 0, 0], [0, 0, 1]])  # Of the unit square, each corner to the next.


class Track:
    """A print's recent past. The past only says where to look: every frame is aligned against the picture itself."""

    def __init__(self, reference: Reference, alignment: Alignment, time_s: float, smoothing: str) -> None:
        self.reference, self.alignment = reference, alignment
        self.id: int | None = None  # It has one from when it is first reported.
        self.reported_s = time_s  # When that last was.
        self.shown = False  # Whether that was in the last frame.
        self.missing = False  # Whether the last frame did not show it.
        self.excused: Bools | None = None  # As its place had them.
        self.time_s = time_s  # When it was last seen.
        self._motion: Floats | None = None  # The last change of the homography,
        self._interval_s = 0.0  # and how long it took.
        self._miss_px = math.inf  # How far off the last prediction was.
        self._pose: Pose | None = None
        self._smoother = PoseSmoother(smoothing)

    @property
    def rank(self) -> tuple[bool, float, float]:
        """Of more prints than may be reported, those stay that were, the oldest first. Then come the best."""
        return not self.shown, self.id or math.inf, -self.alignment.correlation

    def follow(self, frame: Pyramid, time_s: float, buffers: Buffers) -> Alignment | None:
        """Align the target where its motion should have taken it or, failing that, where it was."""
        last = self.alignment.frame_from_reference
        if self._motion is not None and not self.missing:
            steps = (time_s - self.time_s) / self._interval_s if self._interval_s > 0 else 1
            ahead = last + _MOMENTUM * min(max(steps, 0), _MAX_STEPS_AHEAD) * self._motion
            alignment = align_closely(self.reference, frame, ahead, self._miss_px, self.alignment.share)
            if (alignment := alignment or self._align_around(frame.frame, ahead, buffers)) is not None:
                miss = transform(ahead, alignment.reference_xy[:_PROBES]) - alignment.frame_xy[:_PROBES]
                self._miss_px = max(map(abs, miss.ravel().tolist()))
                return alignment
        self._miss_px = math.inf
        return self._align_around(frame.frame, last, buffers)

    def advance(self, alignment: Alignment, time_s: float, *, followed: bool) -> None:
        """Move on to a new frame. A target that had to be searched for has jumped, which tells nothing of its speed."""
        self._motion = None
        if followed:  # Two homographies can be subtracted once they give a point in view the same depth.
            u, v = alignment.reference_xy[0].tolist()
            now, before = alignment.frame_from_reference, self.alignment.frame_from_reference
            depth_now, depth_before = (a * u + b * v + c for a, b, c in (now[2].tolist(), before[2].tolist()))
            self._motion = now - before * (depth_now / max(depth_before, 1e-9))
        self._interval_s = time_s - self.time_s
        self.alignment, self.time_s, self.missing = alignment, time_s, False

    def distance_to(self, place: Place) -> float:
        """Return how far a place is from where this print was last seen, in sides of the print."""
        centre = transform(self.alignment.frame_from_reference, self.reference.corners).mean(axis=0)
        return float(np.linalg.norm(place.outline.mean(axis=0) - centre)) / place.extent.side

    def same_way_up(self, place: Place) -> Alignment:
        """Return a new place's alignment or, if the picture is symmetrical, the one that is turned as it last was."""
        last = transform(self.alignment.frame_from_reference, self.reference.corners)
        last, found = last - last.mean(axis=0), place.outline - place.outline.mean(axis=0)
        quarters = min(range(4), key=lambda turn: np.abs(np.roll(found, -turn, axis=0) - last).sum())
        if quarters == 0:
            return place.alignment
        start = place.from_square @ np.linalg.matrix_power(_QUARTER_TURN, quarters) @ self.reference.to_square
        turned = align(self.reference, place.frame, start, Start.EXPECTED)
        return turned if turned and turned.share > place.alignment.share - _ASYMMETRY else place.alignment

    def sighting(self, camera: Camera) -> Sighting:
        """Return the latest alignment with its poses. Call it once a frame."""
        # The patches' own positions slide along edges. The homography has weighed that, so the pose follows it.
        reference_xy = self.alignment.reference_xy
        ideal_xy = transform(self.alignment.frame_from_reference, reference_xy)
        self._pose = estimate_pose(transform(self.reference.to_plane, reference_xy), ideal_xy, camera, self._pose)
        smoothed = None if self._pose is None else self._smoother.update(self._pose, self.time_s)
        return sighting_of(self.reference, self.alignment, self.id or 0, self._motion is not None, self._pose, smoothed)

    def _align_around(self, frame: Bytes, start: Floats, buffers: Buffers) -> Alignment | None:
        """Align from a start, converting only the part of the frame around it."""
        xs, ys = zip(*transform(start, self.reference.corners).tolist(), strict=True)
        margin = _GRID + _SURROUND * min(max(max(xs) - min(xs), max(ys) - min(ys)), max(frame.shape))
        left, top = (int(max(min(side) - margin, 0)) // _GRID * _GRID for side in (xs, ys))
        region = frame[top : max(int(max(ys) + margin), 0), left : max(int(max(xs) + margin), 0)]
        if region.size == 0:
            return None
        pyramid, start = Pyramid(region, buffers), _shifted(start, -left, -top)
        alignment = align(self.reference, pyramid, start, Start.EXPECTED)
        if alignment is None and self.alignment.share < _MOSTLY_HIDDEN:
            part = align_part(self.reference, pyramid, start)
            alignment = part if part and part.correlation > _SAME_PART * self.alignment.correlation else None
        if alignment is None:
            return None
        homography = _shifted(alignment.frame_from_reference, left, top)
        return replace(
            alignment, frame_from_reference=homography, frame_xy=alignment.frame_xy + np.array((left, top), float)
        )


def _shifted(homography: Floats, x: int, y: int) -> Floats:
    (a, b, c), (d, e, f), (g, h, i) = homography.tolist()
    return np.array([[a + x * g, b + x * h, c + x * i], [d + y * g, e + y * h, f + y * i], [g, h, i]])
