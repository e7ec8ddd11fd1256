"""Where a print is seen and where it is covered, from frame to frame."""

from collections.abc import Iterable
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.drawing.appearance import Face, expectation
from recognizer.drawing.cover import Cover
from recognizer.drawing.view import SQUARE, Sizes, View
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera
from recognizer.io.frames import checked_frame, to_bgr
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.sighting import Sighting

_MAX_FACE_PIXELS = 40_000  # A print is compared at no more than this. More gives finer edges, and takes longer.
_MIN_FACE_SIDE = 16
_RESIZE_AT = 1.25  # The size of the comparison changes only once it is off by this much, so that the matte is steady.
_KEPT_PRINTS = 32  # The last to be seen.
_LIGHT_RATE = 0.6  # Each frame's share in the light. Less is steadier, and lags behind a lamp that is switched on.


class Matte:
    """Tells where the prints of `models` are seen, and where something is in front of them.

    It remembers each print by its id, so give it the frames in order.

    >>> import recognizer
    >>> model = recognizer.load("coffee")
    >>> frame = model.picture
    >>> frame[:150, 200:260] = (255, 80, 0)
    >>> matte = Matte([model]).update(frame, recognizer.Detector([model]).detect(frame)[0])
    >>> int(matte[70, 230]), int(matte[70, 100])
    (0, 255)
    """

    def __init__(self, models: Iterable[Model]) -> None:
        self._prints = Prints(models)

    def update(
        self, frame: Bytes, sighting: Sighting, camera: Camera | None = None, *, mirrored: bool = False
    ) -> Bytes:
        """Return an (H, W) picture of the frame's size: 255 where the print is seen, 0 elsewhere, with soft edges.

        `camera` and `mirrored` are the tracker's.
        """
        frame = checked_frame(frame)
        view, matte = View(frame, camera, mirrored=mirrored), np.zeros(frame.shape[:2], np.uint8)
        ideal_from_square = view.ideal_from_square(sighting)
        sizes, region = view.sizes(ideal_from_square), view.region(SQUARE @ ideal_from_square.T)
        if sizes is not None and region is not None:
            (left, top, mask), seen = region, self._prints.of(sighting)
            seen.update(frame, view, sighting, sizes)
            visible = cast(Bytes, cv2.convertScaleAbs(seen.visible * seen.face.counts, alpha=255))
            warped = view.warp(visible, ideal_from_square, left, top, mask)
            matte[top : top + mask.shape[0], left : left + mask.shape[1]] = cv2.multiply(warped, mask, scale=1 / 255)
        return matte


class Print:
    """What is known of one print, face on. `update` sets `face`, `visible` and `light`."""

    face: Face
    visible: Singles  # (H, W), from 0 to 1.
    light: Singles  # (h, w, 3), on a coarser grid: the gains from the picture's colours to the frame's.

    def __init__(self, model: Model) -> None:
        self._picture, self._mask = model.picture, model.mask
        self._cover: Cover | None = None

    def update(self, frame: Bytes, view: View, sighting: Sighting, sizes: Sizes) -> None:
        wanted = np.minimum(np.sqrt(sizes.near * sizes.far), self._picture.shape[1::-1])
        wanted = np.maximum(wanted * min(np.sqrt(_MAX_FACE_PIXELS / wanted.prod()), 1.0), _MIN_FACE_SIDE)
        if self._cover is None or np.abs(np.log(wanted / self.face.size)).max() > np.log(_RESIZE_AT):
            self.face = Face(self._picture, self._mask, wanted)
        shrink = float(np.sqrt((sizes.near / self.face.size).prod()))
        seen, in_view = view.rectify(frame, view.ideal_from_square(sighting), self.face.size, shrink)
        first, self._cover = self._cover is None, self._cover or Cover()
        expected = expectation(self.face, to_bgr(seen), in_view, self._cover.covered_at(self.face.size))
        self.visible = self._cover.update(expected)
        before = expected.light if first else cv2.resize(self.light, expected.light.shape[1::-1])
        self.light = cast(Singles, cv2.addWeighted(expected.light, _LIGHT_RATE, before, 1 - _LIGHT_RATE, 0))

    def outline(self, bleed: Floats) -> Singles | None:
        """Return the model's mask from 0 to 1, grown by a share of its width and height; or None if it has none."""
        if self._mask is None:
            return None
        brush = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE, (2 * np.ceil(bleed * self._mask.shape[::-1]) + 1).astype(int).tolist()
        )
        return np.asarray(cv2.blur(cv2.dilate(self._mask, brush), (3, 3)), np.float32) / np.float32(255)


class Prints:
    """The prints that were seen last. Of a collection, only their models are unpacked."""

    def __init__(self, models: Iterable[Model]) -> None:
        self._models = Collection(models)
        self._prints: dict[tuple[str, int], Print] = {}

    def of(self, sighting: Sighting) -> Print:
        if sighting.name not in self._models.names:
            raise InputError(f"{sighting.name!r} is not among the models that were given")
        key = sighting.name, sighting.id
        self._prints[key] = self._prints.pop(key) if key in self._prints else Print(self._models[sighting.name])
        if len(self._prints) > _KEPT_PRINTS:
            del self._prints[next(iter(self._prints))]
        return self._prints[key]
