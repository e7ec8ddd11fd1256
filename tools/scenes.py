"""Generated scenes: a target over a photograph, in true perspective. They share no code with the training views."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

FOCAL_PX = 600.0
_OVERSAMPLING = 3


@dataclass(frozen=True, eq=False)
class Scene:
    frame: NDArray[np.uint8]  # BGR
    homography: NDArray[np.float64]  # From the picture's pixels to the frame's.
    rotation: NDArray[np.float64]  # Camera from target.
    translation: NDArray[np.float64]  # In target widths.


def intrinsics(size: tuple[int, int] = (640, 480), focal: float | None = None) -> NDArray[np.float64]:
    """Return the camera matrix. By default the field of view is the same at every frame width."""
    focal = focal or FOCAL_PX * size[0] / 640
    return np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])


def rotation_of(tilt_degrees: float, axis_degrees: float = 0, roll_degrees: float = 0) -> NDArray[np.float64]:
    """Return a roll about the target's normal, followed by a tilt about an axis in the frame's plane."""
    tilt, axis, roll = np.radians([tilt_degrees, axis_degrees, roll_degrees])
    tilting = cv2.Rodrigues(tilt * np.array([np.cos(axis), np.sin(axis), 0]))[0]
    return tilting @ cv2.Rodrigues(np.array([0, 0, roll]))[0]


def render(
    picture: NDArray[np.uint8],
    background: NDArray[np.uint8],
    rotation: NDArray[np.float64],
    translation: NDArray[np.float64],
    rng: np.random.Generator,
    *,
    size: tuple[int, int] = (640, 480),
    blur: float = 0.8,
    gain: float = 1.0,
    noise: float = 3.0,
    covered: float = 0.0,
    focal: float | None = None,
    oversampling: int = _OVERSAMPLING,
) -> Scene:
    """Render a BGR picture at a pose given in target widths. `covered` hides that share of it, from a random side."""
    height, width = picture.shape[:2]
    plane_from_picture = np.array([[1, 0, -(width - 1) / 2], [0, 1, -(height - 1) / 2], [0, 0, width]]) / width
    homography = intrinsics(size, focal) @ np.column_stack([rotation[:, :2], translation]) @ plane_from_picture
    homography /= homography[2, 2]

    shown = _cover(picture, background, covered, rng) if covered else picture
    over = oversampling if size[0] <= 1280 else 1
    shrink = min(1.0, over * intrinsics(size, focal)[0, 0] / translation[2] / width)
    shown = cv2.resize(shown, (round(width * shrink), round(height * shrink)), interpolation=cv2.INTER_AREA)
    fine_from_shown = _zoom(over, over) @ homography @ _zoom(width / shown.shape[1], height / shown.shape[0])
    fine = cv2.resize(background, (size[0] * over, size[1] * over))
    cv2.warpPerspective(shown, fine_from_shown, fine.shape[1::-1], fine, borderMode=cv2.BORDER_TRANSPARENT)

    frame = cv2.GaussianBlur(cv2.resize(fine, size, interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), blur)
    frame = frame * gain + noise * rng.standard_normal((size[1], size[0], 1), np.float32)
    return Scene(np.rint(frame).clip(0, 255).astype(np.uint8), homography, rotation, np.asarray(translation, float))


def random_scene(
    picture: NDArray[np.uint8],
    background: NDArray[np.uint8],
    rng: np.random.Generator,
    *,
    width_px: float = 300,
    tilt_degrees: float = 20,
    covered: float = 0.0,
    size: tuple[int, int] = (640, 480),
) -> Scene:
    """Render a target that would be `width_px` wide face on, with random roll, tilt axis, place, blur and gain."""
    rotation = rotation_of(tilt_degrees, rng.uniform(0, 360), rng.uniform(0, 360))
    centre = np.array([*(np.array(size) * rng.uniform(0.42, 0.58, 2)), 1])
    translation = np.linalg.solve(intrinsics(size), centre) * intrinsics(size)[0, 0] / width_px
    blur, gain = rng.uniform(0.5, 1.3), rng.uniform(0.55, 1)
    return render(picture, background, rotation, translation, rng, size=size, blur=blur, gain=gain, covered=covered)


def _cover(
    picture: NDArray[np.uint8], other: NDArray[np.uint8], share: float, rng: np.random.Generator
) -> NDArray[np.uint8]:
    turns = int(rng.integers(4))
    turned = np.rot90(picture, turns).copy()
    rows = round(len(turned) * share)
    turned[:rows] = cv2.resize(other, turned.shape[1::-1])[::-1][:rows]
    return np.ascontiguousarray(np.rot90(turned, -turns))


def _zoom(x: float, y: float) -> NDArray[np.float64]:
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
