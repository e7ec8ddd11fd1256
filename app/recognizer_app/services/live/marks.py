"""Outlines, names and shapes. They are drawn after a frame has been brought to the size at which it is seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from recognizer import Camera, Collection, Sighting
from recognizer.drawing import Canvas
from recognizer_app.aliases import Bools, Bytes, Floats
from recognizer_app.services.live.evidence import Judged, draw_legend, draw_matches, draw_mesh, judged
from recognizer_app.services.messages import label_of
from recognizer_app.settings import Settings

_COVERED, _CORNER = (110, 230, 60), (40, 190, 255)


@dataclass(frozen=True, eq=False)
class Scene:
    """A frame with its overlays, and all that is needed to mark it."""

    image: Bytes
    camera: Camera
    sightings: Sequence[Sighting]
    models: Collection
    overlaid: Callable[[str], bool]
    settings: Settings
    frame: Bytes | None = None  # As the tracker saw it, if `image` is another.
    copies: int = 1

    def marked(self, room: tuple[int, int] | None = None) -> Bytes:
        """Return it at its own size, or as large as fits a (width, height)."""
        size = np.array(self.image.shape[1::-1])
        shown = size if room is None else np.maximum(np.rint(size * (room / size).min()), 1).astype(int)
        scale, chosen = shown / size, self.settings.overlays
        canvas = Canvas(_resized(self.image, shown), _scaled_camera(self.camera, scale), mirror=self.settings.mirror)
        sightings = [_scaled_sighting(sighting, scale) for sighting in self.sightings]
        mirror, key = self.settings.mirror, []
        if "mesh" in chosen and sightings:
            key += draw_mesh(canvas, sightings, self.models, mirror)
        if "matches" in chosen and sightings:
            scaled = [each._replace(frame_xy=_scaled_points(each.frame_xy, scale)) for each in self._matches]
            key += draw_matches(canvas, scaled, mirror)
        for sighting in sightings:
            if "cube" in chosen and not self.overlaid(sighting.name):
                canvas.cube(sighting)
            if "axes" in chosen:
                canvas.axes(sighting)
        for sighting in sightings if "outline" in chosen else ():  # Last, so that no shape hides a name.
            canvas.outline(replace(sighting, name=label_of(sighting, self.copies)))
        draw_legend(canvas, key)
        return canvas.image

    @cached_property
    def _matches(self) -> list[Judged]:
        """A followed print needs no ferns, so they vote for the display alone: once, however often it is drawn."""
        return judged(self.image if self.frame is None else self.frame, self.sightings, self.models)


def with_coverage(frame: Bytes, coverage: Bools, corners: Floats) -> Bytes:
    """Return a frame with the board's corners marked, and tinted where a calibration has seen the board."""
    height, width = frame.shape[:2]
    covered = cv2.resize(coverage.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
    tinted = cv2.transform(frame, np.column_stack([0.75 * np.eye(3), 0.25 * np.array(_COVERED)]))
    marked = cv2.copyTo(tinted, covered, frame.copy())
    for corner in corners.round().astype(int).tolist():
        cv2.circle(marked, corner, max(2, height // 160), _CORNER, cv2.FILLED, cv2.LINE_AA)
    return cast(Bytes, marked)


def _resized(image: Bytes, size: Floats) -> Bytes:
    """Averaging is quick only by halves, and interpolating aliases only beyond them."""
    while (2 * size <= image.shape[1::-1]).all():
        image = cast(Bytes, cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return cast(Bytes, cv2.resize(image, size.tolist()))


def _scaled_points(xy: Floats, scale: Floats) -> Floats:
    return (xy + 0.5) * scale - 0.5


def _scaled_camera(camera: Camera, scale: Floats) -> Camera:
    """`Camera.scaled_to` would refuse a small size, whose rounding changes the proportions."""
    fx, fy = np.maximum(scale * (camera.fx, camera.fy), 1).tolist()
    cx, cy = _scaled_points(np.array([camera.cx, camera.cy]), scale).tolist()
    width, height = np.rint(scale * (camera.width, camera.height)).astype(int).tolist()
    return replace(camera, fx=fx, fy=fy, cx=cx, cy=cy, width=width, height=height)


def _scaled_sighting(sighting: Sighting, scale: Floats) -> Sighting:
    """A canvas reads the corners, the placement, the matches and the poses, and not the homography."""
    matches = replace(sighting.matches, frame_xy=_scaled_points(sighting.matches.frame_xy, scale))
    if placement := sighting.placement:
        lens = placement.lens
        placement = placement._replace(lens=lambda xy: _scaled_points(lens(xy), scale))
    return replace(sighting, corners=_scaled_points(sighting.corners, scale), matches=matches, placement=placement)
