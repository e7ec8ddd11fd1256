"""Prints that are not flat: the real sets with their measures, and generated sheets, cans, cups and boxes."""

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
_LIGHT = 0.3, -0.3, 0.9


Points = dict[str | None, np.ndarray]  # By face, (N, 4) points of its picture and their places in the frame.


@dataclass(frozen=True, eq=False)
class Shot:
    frame: Picture
    truths: Sequence[Points] = ()  # A sighting of any is right. None are known for a frame that is not scored.
    pose: recognizer.Pose | None = None

    def errors(self, sightings: Sequence[recognizer.Sighting]) -> np.ndarray:
        """Return each point's error under the first sighting."""
        if not sightings:
            return np.array([np.inf])
        errors = ([_errors(sightings[0], rows, face) for face, rows in truth.items()] for truth in self.truths)
        return min(map(np.concatenate, errors), key=np.mean)

    def rms(self, sightings: Sequence[recognizer.Sighting]) -> float:
        return float(np.sqrt(np.mean(self.errors(sightings) ** 2)))


def _errors(sighting: recognizer.Sighting, rows: np.ndarray, face: str | None) -> np.ndarray:
    if hasattr(sighting, "to_frame"):
        found = sighting.to_frame(rows[:, :2], face)
    else:  # The release that the yardstick compares with.
        found = cv2.perspectiveTransform(rows[None, :, :2], sighting.homography)[0]
    return np.nan_to_num(np.linalg.norm(found - rows[:, 2:], axis=1), nan=_MISSING_PX)


def real_shots(folder: Path) -> Iterator[Shot]:
    truth = json.loads((folder / "truth.json").read_bytes())
    listed, sizes = (
        truth.get("refined", truth["frames"]),
        {p.stem: cv2.imread(p).shape[1::-1] for p in folder.glob("faces/*")},
    )

    def truths(name: str) -> Iterator[Points]:
        for given in filter(None, (listed.get(name), truth.get("other_copy", {}).get(name))):
            points = {face: np.array(rows, float) for face, rows in (given if sizes else {None: given}).items() if rows}
            yield points
            if sizes:
                yield dict(_half_a_turn(face, rows, sizes[face]) for face, rows in points.items())

    if not (folder / "video.mp4").exists():
        yield from (Shot(recognizer.read_picture(folder / name), list(truths(name))) for name in listed)
        return
    with open_source(folder / "video.mp4") as video:
        yield from (Shot(frame.image, list(truths(str(frame.index)))) for frame in video)


def _half_a_turn(face: str, rows: np.ndarray, size: tuple[int, int]) -> tuple[str, np.ndarray]:
    sides = ["front", "right", "back", "left"]
    if face in sides:
        return sides[sides.index(face) - 2], rows
    return face, np.hstack([np.subtract(size, 1) - rows[:, :2], rows[:, 2:]])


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

    normals = np.column_stack([-np.sin(slopes), 0 * slopes, np.cos(slopes)]) @ rotation.T
    shade = np.interp(np.linspace(0, 1, width), along, 0.6 + 0.4 * np.abs(normals @ _LIGHT))
    small = cv2.resize(
        (picture * shade[:, None]).astype(np.uint8), (600, round(600 * height / width)), interpolation=cv2.INTER_AREA
    )
    fine = cv2.resize(background, (640 * _OVERSAMPLING, 480 * _OVERSAMPLING))
    strips = [np.array([[a, 0], [b, 0], [b, 1], [a, 1]]) for a, b in pairwise(along)]
    for strip in sorted(strips, key=lambda each: -in_camera(each * (width, height) - 0.5)[:, 2].mean()):
        quad = (_pixels(in_camera(strip * (width, height) - 0.5)) + 0.5) * _OVERSAMPLING - 0.5
        left, top, across, down = cv2.boundingRect(np.float32(quad.clip(0, np.array(fine.shape[1::-1]) - 1)))
        quad, region = np.float32(quad - (left, top)), fine[top : top + down, left : left + across]
        homography = cv2.getPerspectiveTransform(np.float32(strip * small.shape[1::-1] - 0.5), quad)
        inside = cv2.fillConvexPoly(np.zeros((down, across), np.uint8), np.int32(16 * quad), 1, shift=4)
        cv2.copyTo(
            cv2.warpPerspective(small, homography, (across, down), borderMode=cv2.BORDER_REPLICATE), inside, region
        )
    frame = _photographed(fine, rng)

    grid = np.dstack(np.meshgrid(np.linspace(0, width - 1, 11), np.linspace(0, height - 1, 11))).reshape(-1, 2)
    inward = normals[np.rint(grid[:, 0] / (width - 1) * _STRIPS).astype(int)]
    return Shot(frame, [{None: _facing(grid, in_camera(grid), inward)}])


def cup(
    picture: Picture,
    background: Picture,
    pose: recognizer.Pose,
    rng: np.random.Generator,
    *,
    diameters: tuple[float, float],
    height: float,
    wrap_degrees: float = 360,
) -> Shot:
    """Render a can or a cup by casting rays. The picture's columns are evenly spaced round it."""
    (top, bottom), wrap, size = np.divide(diameters, 2), np.radians(wrap_degrees), np.array(picture.shape[1::-1])
    slope, middle = (bottom - top) / height, (top + bottom) / 2

    def placed(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angle, y = (u - 0.5) * wrap, (v - 0.5) * height
        xyz = np.stack([(middle + slope * y) * np.sin(angle), y, -(middle + slope * y) * np.cos(angle)], axis=-1)
        inward = np.stack([-np.sin(angle), slope + 0 * y, np.cos(angle)], axis=-1) / np.hypot(1, slope)
        return pose.apply(xyz), inward @ pose.rotation.T

    fine = cv2.resize(background, (640 * _OVERSAMPLING, 480 * _OVERSAMPLING))
    hull = _pixels(placed(*np.meshgrid(np.linspace(0, 2 * np.pi / wrap, 90), [0, 1]))[0].reshape(-1, 3))
    (left, upper), (right, lower) = (
        np.array([hull.min(0) - 2, hull.max(0) + 2]).clip(0, (640, 480)) * _OVERSAMPLING
    ).astype(int)
    xy = (np.dstack(np.meshgrid(np.arange(left, right), np.arange(upper, lower))) + 0.5) / _OVERSAMPLING - 0.5
    rays = np.float32(np.dstack([xy, np.ones(xy.shape[:2])]) @ (np.linalg.inv(intrinsics()).T @ pose.rotation))
    (x, y, z), (dx, dy, dz) = -pose.translation @ pose.rotation, np.moveaxis(rays, -1, 0)
    a, b = dx**2 + dz**2 - (slope * dy) ** 2, x * dx + z * dz - (middle + slope * y) * slope * dy
    gap = b * b - a * (x * x + z * z - (middle + slope * y) ** 2)
    depth = (-b - np.sqrt(gap.clip(0))) / a
    u, v = np.arctan2(x + depth * dx, -z - depth * dz) / wrap + 0.5, (y + depth * dy) / height + 0.5
    across = min(size[0], round(_OVERSAMPLING * wrap * middle * intrinsics()[0, 0] / pose.translation[2]))
    small = cv2.resize(
        picture, (across, max(round(across * height / (wrap * middle)), 1)), interpolation=cv2.INTER_AREA
    )
    colours = cv2.remap(
        small,
        np.float32(u * across - 0.5),
        np.float32(v * len(small) - 0.5),
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REPLICATE,
    )
    colours[np.abs(u - 0.5) > 0.5] = 190
    shade = 0.6 + 0.4 * np.abs(placed(u, v)[1] @ _LIGHT)
    np.copyto(
        fine[upper:lower, left:right],
        np.uint8(colours * shade[..., None].clip(0, 1)),
        where=((gap > 0) & (np.abs(v - 0.5) <= 0.5))[..., None],
    )

    grid = np.dstack(np.meshgrid(np.linspace(0, size[0] - 1, 33), np.linspace(0, size[1] - 1, 11))).reshape(-1, 2)
    return Shot(_photographed(fine, rng), [{None: _facing(grid, *placed(*((grid + 0.5) / size).T))}], pose)


def box(
    faces: dict[str, Picture],
    background: Picture,
    pose: recognizer.Pose,
    rng: np.random.Generator,
    *,
    sizes: tuple[float, float, float],
) -> Shot:
    """Render a box. A face that has no picture is grey."""
    fine, truth, (x, y, z) = cv2.resize(background, (640 * _OVERSAMPLING, 480 * _OVERSAMPLING)), {}, np.diag(sizes)
    ways = {
        "front": (x, y, z),
        "right": (z, y, -x),
        "back": (-x, y, -z),
        "left": (-z, y, x),
        "top": (x, -z, y),
        "bottom": (x, z, -y),
    }
    for face, (right, down, inward) in ways.items():
        picture, normal = (
            faces.get(face, np.full((8, 8, 3), 190, np.uint8)),
            pose.rotation @ inward / np.linalg.norm(inward),
        )
        corners = pose.apply((np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - 0.5) @ [right, down] - inward / 2)
        if normal @ corners[0] > 0:
            quad, size = np.float32((_pixels(corners) + 0.5) * _OVERSAMPLING - 0.5), np.array(picture.shape[1::-1])
            seen = np.minimum(np.linalg.norm(quad[[1, 3]] - quad[0], axis=1).astype(int) + 2, size)
            small = np.uint8(
                cv2.resize(picture, seen, interpolation=cv2.INTER_AREA) * min(0.6 + 0.4 * abs(normal @ _LIGHT), 1)
            )
            homography = cv2.getPerspectiveTransform(np.float32([[0, 0], [1, 0], [1, 1], [0, 1]] * seen - 0.5), quad)
            inside = cv2.fillConvexPoly(np.zeros(fine.shape[:2], np.uint8), np.int32(16 * quad), 1, shift=4)
            cv2.copyTo(
                cv2.warpPerspective(small, homography, fine.shape[1::-1], borderMode=cv2.BORDER_REPLICATE), inside, fine
            )
            grid = np.dstack(np.meshgrid(*(np.linspace(0, side - 1, 7) for side in size))).reshape(-1, 2)
            rows = _facing(grid, pose.apply(((grid + 0.5) / size - 0.5) @ [right, down] - inward / 2), normal)
            truth |= {face: rows} if face in faces and len(rows) else {}
    return Shot(_photographed(fine, rng), [truth], pose)


def held(
    width_px: float, width: float, spin_degrees: float, nod_degrees: float = 0, roll_degrees: float = 0
) -> recognizer.Pose:
    """Return the pose of a solid in the middle of the frame, which is spun about its axis, nodded and rolled."""
    rotation = rotation_of(0, 0, roll_degrees) @ rotation_of(nod_degrees, 0) @ rotation_of(spin_degrees, 90)
    return recognizer.Pose(rotation, np.array([0, 0, intrinsics()[0, 0] * width / width_px]))


def _pixels(xyz: np.ndarray) -> np.ndarray:
    return (xyz / xyz[:, 2:] @ intrinsics().T)[:, :2]


def _facing(grid: np.ndarray, xyz: np.ndarray, inward: np.ndarray) -> np.ndarray:
    seen = (inward * xyz).sum(axis=1) / np.linalg.norm(xyz, axis=1) > np.cos(np.radians(_MAX_SLANT_DEGREES))
    return np.hstack([grid, _pixels(xyz)])[seen]


def _photographed(fine: Picture, rng: np.random.Generator) -> Picture:
    frame = cv2.GaussianBlur(
        np.float32(cv2.resize(fine, (640, 480), interpolation=cv2.INTER_AREA)), (0, 0), rng.uniform(0.5, 1.3)
    )
    frame = frame * rng.uniform(0.55, 1) + 3 * rng.standard_normal((480, 640, 1), np.float32)
    return np.rint(frame).clip(0, 255).astype(np.uint8)
