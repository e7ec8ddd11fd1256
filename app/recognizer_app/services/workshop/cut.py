"""What is used of a picture, and what it is printed on. Places are shares of its sides, so they hold at any size."""

import re
from dataclasses import asdict, dataclass
from typing import Any, Self, cast

import cv2
import numpy as np

from recognizer import Box, Cone, Cylinder, Model, rectify
from recognizer_app.aliases import Bytes

Shape = Cylinder | Cone | Box

_SHAPES: dict[str, type[Shape]] = {"cylinder": Cylinder, "cone": Cone, "box": Box}
FACES = "front", "right", "back", "left", "top", "bottom"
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
    """The page is taken first, and straightened by its corners. The crop and the strokes are on the result."""

    crop: tuple[float, float, float, float] = WHOLE  # Left, top, right, bottom.
    background: str = "#ffffff"  # What shows through its transparency, or "none" to ignore that.
    strokes: tuple[Stroke, ...] = ()
    page: int = 1  # Of a PDF.
    corners: tuple[tuple[float, float], ...] = ()  # Of the print in a photograph, from its top left.
    shape: Shape | None = None
    width_m: float | None = None  # Of a label, or of a print that is stretched.
    height_m: float | None = None

    @property
    def is_whole(self) -> bool:
        return self.crop == WHOLE and not self.strokes and not self.corners

    @property
    def form(self) -> tuple[Shape | None, float | None, float | None]:
        return self.shape, self.width_m, self.height_m

    @property
    def share_of_width(self) -> float:
        return self.crop[2] - self.crop[0]

    def straightened(self, picture: Bytes) -> Bytes:
        """Return the print alone, face on. Raises InputError if the corners outline none."""
        return rectify(picture, np.array(self.corners) * picture.shape[1::-1] - 0.5) if self.corners else picture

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

    def to_json(self) -> dict[str, Any]:
        later = {name: getattr(self, name) for name in ("page", "corners", "width_m", "height_m")}
        stored = {"crop": self.crop, "background": self.background, "strokes": [*map(asdict, self.strokes)]}
        stored |= {name: value for name, value in later.items() if value != getattr(UNCUT, name)}
        return stored | ({"shape": self.shape.to_dict()} if self.shape else {})

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Raises ValueError, TypeError or KeyError."""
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
        page, corners = stored.get("page", 1), tuple((_share(x), _share(y)) for x, y in stored.get("corners", ()))
        if type(page) is not int or page < 1 or len(corners) not in (0, 4):
            raise ValueError("a target has an impossible page or corners")
        lengths = dict(stored.get("shape", {}))
        shape = _SHAPES[lengths.pop("kind")](**lengths) if lengths else None
        sizes = stored.get("width_m"), stored.get("height_m")
        for size in sizes:
            Model.check_labels("target", size)
        return cls((left, top, right, bottom), stored["background"], strokes, page, corners, shape, *sizes)


UNCUT = Cut()


def face_size_m(box: Box, face: str) -> tuple[float, float]:
    return box.depth_m if face in ("left", "right") else box.width_m, (
        box.depth_m if face in ("top", "bottom") else box.height_m
    )


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("a crop or a stroke lies outside its picture")
    return float(value)
