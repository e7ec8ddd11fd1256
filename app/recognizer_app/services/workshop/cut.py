"""What is used of a picture. Places are shares of its whole width and height, so they hold at any resolution."""

import re
from dataclasses import dataclass
from typing import Any, Self, cast

import cv2
import numpy as np

from recognizer_app.aliases import Bytes

WHOLE = (0.0, 0.0, 1.0, 1.0)
_BACKGROUND = re.compile(r"none|#[0-9a-f]{6}")
_LIGHT_INK = 190  # The mean grey from which training, too, lays a picture on black.
_MASK_SIDE = 2000  # Over three times what a model keeps of a picture, and still quick to draw.


@dataclass(frozen=True, slots=True)
class Stroke:
    """One drag of the brush."""

    counts: bool  # It brings back what another has left out.
    width: float  # A share of the picture's longer side.
    points: tuple[tuple[float, float], ...]

    def draw(self, mask: Bytes) -> None:
        points = np.rint(np.array([self.points[0], *self.points]) * mask.shape[::-1] - 0.5).astype(np.int32)
        cv2.polylines(mask, [points], False, (255 * self.counts,), max(round(self.width * max(mask.shape)), 1))


@dataclass(frozen=True, slots=True)
class Cut:
    crop: tuple[float, float, float, float] = WHOLE  # Left, top, right, bottom.
    background: str = "#ffffff"  # What shows through its transparency, or "none" to ignore that.
    strokes: tuple[Stroke, ...] = ()

    @property
    def share_of_width(self) -> float:
        return self.crop[2] - self.crop[0]

    def cropped(self, picture: Bytes) -> Bytes:
        left, top, right, bottom = np.rint(np.array(self.crop) * (picture.shape[1::-1] * 2)).astype(int)
        return np.ascontiguousarray(picture[top : max(bottom, top + 1), left : max(right, left + 1)])

    def painted(self, width: int, height: int) -> Bytes:
        """Return the mask of the whole picture: 255 where it counts."""
        mask = np.full((height, width), 255, np.uint8)
        for stroke in self.strokes:
            stroke.draw(mask)
        return mask

    def mask_for(self, picture: Bytes) -> Bytes | None:
        """Return the mask of `cropped(picture)`, or None if nothing is painted."""
        if not self.strokes:
            return None
        scale = min(_MASK_SIDE / max(picture.shape), 1)
        mask = self.cropped(self.painted(*(max(round(side * scale), 1) for side in picture.shape[1::-1])))
        return cast(Bytes, cv2.resize(mask, self.cropped(picture).shape[1::-1], interpolation=cv2.INTER_NEAREST))

    def printed(self, picture: Bytes) -> Bytes:
        """Return the crop as BGR, on its background. With none, that is white, or black under light ink."""
        picture = self.cropped(picture)
        if picture.shape[2] == 3:
            return picture
        ground, opacity = np.empty_like(picture[..., :3]), picture[..., 3] / np.float32(255)
        if self.background == "none":
            light = np.sum(cv2.cvtColor(picture, cv2.COLOR_BGRA2GRAY) * opacity) > _LIGHT_INK * opacity.sum()
            ground[:] = 0 if light else 255
        else:
            ground[:] = tuple(bytes.fromhex(self.background[1:]))[::-1]
        return cast(Bytes, cv2.blendLinear(np.ascontiguousarray(picture[..., :3]), ground, opacity, 1 - opacity))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Read what `asdict` gave. Raises ValueError, TypeError or KeyError."""
        left, top, right, bottom = map(_share, stored["crop"])
        strokes = tuple(
            Stroke(
                bool(each["counts"]), _share(each["width"]), tuple((_share(x), _share(y)) for x, y in each["points"])
            )
            for each in stored["strokes"]
        )
        empty = left >= right or top >= bottom or not all(stroke.points for stroke in strokes)
        if empty or not _BACKGROUND.fullmatch(stored["background"]):
            raise ValueError("a target has an impossible crop, mask or background")
        return cls((left, top, right, bottom), stored["background"], strokes)


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("a crop or a stroke lies outside its picture")
    return float(value)
