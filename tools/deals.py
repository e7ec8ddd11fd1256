"""Deals: several prints in rows on a photograph; and how many of them are named."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from recognizer import Sighting
from tools.planar import Homography, Picture
from tools.scenes import intrinsics, rotation_of

SIZE = (1280, 720)
_NAMED_WITHIN = 0.3  # Of the side of a square of the sighting's area.

Label = tuple[str, float, float]  # A print's name, and its centre in the frame.


@dataclass(frozen=True, eq=False)
class Deal:
    table: Picture  # Without the camera's blur and noise.
    centres: list[tuple[float, float]]

    def frame(self, rng: np.random.Generator, table: Picture | None = None) -> Picture:
        """Return what a camera sees of the table, or of a changed copy of it."""
        seen = cv2.GaussianBlur((self.table if table is None else table).astype(np.float32), (0, 0), 0.8) * 0.8
        return np.rint(seen + 3 * rng.standard_normal((*SIZE[::-1], 1), np.float32)).clip(0, 255).astype(np.uint8)

    def under_hand(self, x: int) -> Picture:
        """Return the table under a plain hand, on an arm that comes in from below at `x`."""
        table, skin = self.table.copy(), (120, 150, 205)
        cv2.line(table, (x + 60, SIZE[1]), (x, 330), skin, 170)
        cv2.ellipse(table, (x, 290), (125, 140), 0, 0, 360, skin, -1)
        for finger in range(-2, 3):
            cv2.line(table, (x + 45 * finger, 260), (x + 70 * finger, 30 + 35 * abs(finger)), skin, 44)
        return table

    def labels(self, names: Iterable[str]) -> list[Label]:
        return [(name, x, y) for name, (x, y) in zip(names, self.centres, strict=True)]


def deal(
    pictures: Sequence[Picture], background: Picture, rng: np.random.Generator, *, side_px: int = 270, columns: int = 3
) -> Deal:
    """Lay out pictures, `side_px` on their longer side, in two rows, with any roll and up to 35 degrees of tilt."""
    fine, centres = cv2.resize(background, (2 * SIZE[0], 2 * SIZE[1])), []
    for i, picture in enumerate(pictures):
        centre = (np.array([i % columns, i // columns]) + 0.5) * SIZE / (columns, 2) + rng.uniform(-12, 12, 2)
        factor = 2 * side_px / max(picture.shape)
        shown = cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        rotation = rotation_of(rng.uniform(0, 35), rng.uniform(0, 360), rng.uniform(0, 360))
        homography = _placed(shown, rotation, 2 * centre + 0.5)
        cv2.warpPerspective(shown, homography, fine.shape[1::-1], fine, borderMode=cv2.BORDER_TRANSPARENT)
        centres.append(tuple(centre))
    return Deal(cv2.resize(fine, SIZE, interpolation=cv2.INTER_AREA), centres)


def score(sightings: Iterable[Sighting], labels: Iterable[Label], optional: Iterable[Label] = ()) -> tuple[int, int]:
    """Return how many of the labelled prints are named, and how many sightings are wrong."""
    left, spare, named, wrong = list(labels), list(optional), 0, 0
    for sighting in sightings:
        if label := next((label for label in left if _names(sighting, label)), None):
            left.remove(label)
            named += 1
        else:
            wrong += not any(_names(sighting, label) for label in spare)
    return named, wrong


def _names(sighting: Sighting, label: Label) -> bool:
    side = np.sqrt(cv2.contourArea(sighting.corners.astype(np.float32)))
    distance = np.linalg.norm(sighting.corners.mean(axis=0) - label[1:])
    return sighting.name == label[0] and distance <= _NAMED_WITHIN * side


def _placed(picture: Picture, rotation: np.ndarray, centre: np.ndarray) -> Homography:
    """Return the homography that shows a picture at its own scale in the doubled frame."""
    camera = intrinsics((2 * SIZE[0], 2 * SIZE[1]))
    translation = np.linalg.solve(camera, [*centre, 1]) * camera[0, 0]
    centred = np.array([[1, 0, -(picture.shape[1] - 1) / 2], [0, 1, -(picture.shape[0] - 1) / 2], [0, 0, 1]])
    return camera @ np.column_stack([rotation[:, :2], translation]) @ centred
