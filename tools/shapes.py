"""Prints that are not flat: the real sets with their measures, and generated sheets."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import recognizer
from recognizer.sources import open_source
from tools.planar import Picture
from tools.scenes import intrinsics, rotation_of

_MISSING_PX = 50
_MAX_SLANT_DEGREES = 65
_OVERSAMPLING = 2
_STRIPS = 80


@dataclass(frozen=True, eq=False)
class Shot:
    frame: Picture
    truth: np.ndarray | None  # (N, 4) points of the picture, and their places in the frame

    def errors(self, sightings: Sequence[recognizer.Sighting]) -> np.ndarray:
        """Return each point's error under the first sighting. The release before bends had only a homography."""
        if not sightings:
            return np.full(len(self.truth), np.inf)
        flat = lambda xy: cv2.perspectiveTransform(xy[None], sightings[0].homography)[0]  # noqa: E731
        found = getattr(sightings[0], "to_frame", flat)(self.truth[:, :2])
        return np.nan_to_num(np.linalg.norm(found - self.truth[:, 2:], axis=1), nan=_MISSING_PX)


def real_shots(folder: Path) -> Iterator[Shot]:
    truth = json.loads((folder / "truth.json").read_bytes())
    points = {name: np.array(rows, float) for name, rows in truth.get("refined", truth["frames"]).items()}
    if not (folder / "video.mp4").exists():
        yield from (Shot(recognizer.read_picture(folder / name), rows) for name, rows in points.items())
        return
    with open_source(folder / "video.mp4") as video:
        yield from (Shot(frame.image, points.get(str(frame.index))) for frame in video)


def sheet(
    picture: Picture, background: Picture, degrees: float, rng: np.random.Generator, kind: int | None = None
) -> Shot:
    """Render a sheet 300 px wide, whose slope varies by so many degrees: an arc, a wave, or a page near its spine."""
    height, width = picture.shape[:2]
    along = np.linspace(0, 1, _STRIPS + 1)
    slopes = (along, (1 + np.sin(2 * np.pi * along)) / 2, np.exp(-5 * along))[rng.integers(3) if kind is None else kind]
    slopes = np.radians(degrees) * (slopes - slopes.mean()) * rng.choice([-1, 1])
    profile = np.cumsum([np.cos(slopes), np.sin(slopes)], axis=1) / _STRIPS
    profile -= profile.mean(axis=1, keepdims=True)
    rotation = rotation_of(rng.uniform(-20, 20), 0) @ rotation_of(rng.uniform(-20, 20), 90, rng.uniform(0, 360))

    def in_camera(xy: np.ndarray) -> np.ndarray:
        x, z = (np.interp((xy[:, 0] + 0.5) / width, along, each) for each in profile)
        return np.column_stack([x, (xy[:, 1] - (height - 1) / 2) / width, z]) @ rotation.T + (0, 0, 2)

    def pixels(xyz: np.ndarray) -> np.ndarray:
        return (xyz / xyz[:, 2:] @ intrinsics().T)[:, :2]

    normals = np.column_stack([-np.sin(slopes), 0 * slopes, np.cos(slopes)]) @ rotation.T
    shade = np.interp(np.linspace(0, 1, width), along, 0.6 + 0.4 * np.abs(normals @ (0.3, -0.3, 0.9)))
    small = cv2.resize(
        (picture * shade[:, None]).astype(np.uint8), (600, round(600 * height / width)), interpolation=cv2.INTER_AREA
    )
    fine = cv2.resize(background, (640 * _OVERSAMPLING, 480 * _OVERSAMPLING))
    strips = [np.array([[a, 0], [b, 0], [b, 1], [a, 1]]) for a, b in pairwise(along)]
    for strip in sorted(strips, key=lambda each: -in_camera(each * (width, height) - 0.5)[:, 2].mean()):
        quad = (pixels(in_camera(strip * (width, height) - 0.5)) + 0.5) * _OVERSAMPLING - 0.5
        left, top, across, down = cv2.boundingRect(np.float32(quad.clip(0, np.array(fine.shape[1::-1]) - 1)))
        quad, region = np.float32(quad - (left, top)), fine[top : top + down, left : left + across]
        homography = cv2.getPerspectiveTransform(np.float32(strip * small.shape[1::-1] - 0.5), quad)
        inside = cv2.fillConvexPoly(np.zeros((down, across), np.uint8), np.int32(16 * quad), 1, shift=4)
        cv2.copyTo(
            cv2.warpPerspective(small, homography, (across, down), borderMode=cv2.BORDER_REPLICATE), inside, region
        )
    frame = cv2.GaussianBlur(
        np.float32(cv2.resize(fine, (640, 480), interpolation=cv2.INTER_AREA)), (0, 0), rng.uniform(0.5, 1.3)
    )
    frame = frame * rng.uniform(0.55, 1) + 3 * rng.standard_normal((480, 640, 1), np.float32)

    grid = np.dstack(np.meshgrid(np.linspace(0, width - 1, 11), np.linspace(0, height - 1, 11))).reshape(-1, 2)
    xyz, facing = in_camera(grid), normals[np.rint(grid[:, 0] / (width - 1) * _STRIPS).astype(int)]
    seen = (facing * xyz).sum(axis=1) / np.linalg.norm(xyz, axis=1) > np.cos(np.radians(_MAX_SLANT_DEGREES))
    return Shot(np.rint(frame).clip(0, 255).astype(np.uint8), np.hstack([grid, pixels(xyz)])[seen])
