"""Where a print is seen and where it is occluded, from frame to frame."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.drawing.comparison import MIN_SIDE, memory_size, prepare_matte, update_matte
from recognizer.drawing.panels import Panel, Span, swapped
from recognizer.drawing.planes import CELL_PX
from recognizer.drawing.raster import paint_matte
from recognizer.drawing.streaks import measure_streak
from recognizer.drawing.texture import streaked
from recognizer.drawing.view import Sizes, View
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera
from recognizer.io.frames import checked_frame
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.sighting import Sighting

_Number = TypeVar("_Number", np.uint8, np.float64)

_MAX_PIXELS = 40_000  # A print is compared at no more than this. More gives finer edges, and takes longer.
_RESIZE_AT = 1.25  # The size of the comparison changes only once it is off by this much, so that the matte is steady.
_KEPT_TURNS = 64  # A print, of up to 5 MB, is forgotten once others were drawn so often. Each face of a box is one.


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
        compared = []
        for panel in view.panels(sighting):
            if (sizes := view.sizes(mesh := panel.mesh())) is not None:
                seen = self._prints.of(sighting, panel)
                seen.update(frame, mesh, sizes)
                compared.append((panel, seen, sizes.reach_of(panel)))
        clear_grazing([(panel, seen.visible) for panel, seen, _ in compared])
        for panel, seen, reach in compared:
            mesh = panel.mesh(Span(panel.span.centre, reach), (reach[1] - 1) / 2)
            paint_matte(seen.masked(), mesh, float(reach.min()), _volume(matte))
        return matte


class Print:
    """What is known of one print, or of one face of a box, face on."""

    def __init__(self, model: Model, face: str | None) -> None:
        self._picture, self._mask = model.picture, model.mask
        if model.layout and model.layout.is_closed and self._picture.shape[1] % 2:  # Or each swap would blur it.
            size = self._picture.shape[1] + 1, self._picture.shape[0]
            self._picture = np.asarray(cv2.resize(self._picture, size, interpolation=cv2.INTER_CUBIC), np.uint8)
            if self._mask is not None:
                self._mask = np.asarray(cv2.resize(self._mask, size, interpolation=cv2.INTER_NEAREST), np.uint8)
        if model.layout and face:
            region = model.layout.region(face)
            self._picture = _cut_out(self._picture, region)
            self._mask = None if self._mask is None else _face_mask(self._mask, region)
        self._is_swapped = False
        self._memory = np.zeros(0, np.float32)
        self._last_mesh: Floats | None = None
        self._streak, self._is_closed = np.zeros(3), bool(model.layout and model.layout.is_closed)
        self.visible: Singles = np.ones((1, 1), np.float32)  # (H, W), from 0 to 1.
        self.light: Singles = np.zeros(
            (1, 1, 3), np.float32
        )  # Coarser: gains from the picture's colours to the frame's.

    @property
    def streak(self) -> Floats:
        """How far it moved while the shutter was open, as shares of its width and height."""
        return self._streak[:2]

    def follow(self, frame: Bytes, mesh: Floats) -> None:
        """Bring the streak up to date."""
        before, self._last_mesh = self._last_mesh, _volume(mesh)
        if before is None:
            self._streak[:2] = 0
        else:
            measure_streak(_volume(frame), _volume(self._picture), self._last_mesh, before, self._streak)

    def update(self, frame: Bytes, mesh: Floats, sizes: Sizes) -> None:
        """Bring the streak, the matte and the light up to date."""
        self.follow(frame, mesh)
        wanted = np.minimum(np.sqrt(sizes.near * sizes.far), self._picture.shape[1::-1])
        wanted = np.maximum(wanted * min(np.sqrt(_MAX_PIXELS / wanted.prod()), 1.0), MIN_SIDE)
        if np.abs(np.log(wanted / self.visible.shape[::-1])).max() > np.log(_RESIZE_AT):
            self._resize(*(round(side / CELL_PX) * CELL_PX for side in wanted))
        update_matte(_volume(frame), mesh, self._memory, self.visible, self.light)
        for lines, share in zip(
            (self.visible.T, self.visible), np.abs(self.streak) * (not self._is_closed, 1), strict=True
        ):
            if band := min(math.ceil(share * len(lines)), len(lines) // 4):  # The background is streaked into these.
                np.maximum(lines[:band], lines[band], out=lines[:band])
                np.maximum(lines[-band:], lines[-band - 1], out=lines[-band:])

    def swap(self, is_swapped: bool) -> None:
        """Follow a closed label's panel. The matte, the light and the occluders' colours are kept."""
        if is_swapped != self._is_swapped:
            self._is_swapped, self._picture = is_swapped, swapped(self._picture)
            self._last_mesh = None
            self._mask = None if self._mask is None else swapped(self._mask)
            if len(self._memory):
                self.visible, self.light = swapped(self.visible), swapped(self.light)
                self._prepare(self.visible.shape[1], self.visible.shape[0])

    def _prepare(self, width: int, height: int) -> None:
        mask = np.full((1, 1), 255, np.uint8) if self._mask is None else self._mask
        prepare_matte(_volume(self._picture), _volume(mask), width, height, self._memory)

    def _resize(self, width: int, height: int) -> None:
        self._memory = np.zeros(memory_size(width, height), np.float32)
        self._prepare(width, height)
        self.visible = np.asarray(cv2.resize(self.visible, (width, height)), np.float32)
        self.light = np.asarray(cv2.resize(self.light, (width // CELL_PX, height // CELL_PX)), np.float32)

    def masked(self) -> Singles:
        """Return `visible`, with 0 outside the model's mask."""
        if self._mask is None:
            return self.visible
        return np.asarray(self.visible * (cv2.resize(self._mask, self.visible.shape[::-1]) > 127), np.float32)

    def outline(self, bleed: Floats) -> Singles | None:
        """Return the model's mask from 0 to 1, grown and streaked by shares of its sides; or None if it has none."""
        if self._mask is None:
            return None
        brush = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE, (2 * np.ceil(bleed * self._mask.shape[::-1]) + 1).astype(int).tolist()
        )
        grown = np.asarray(cv2.blur(cv2.dilate(self._mask, brush), (3, 3)), np.uint8)
        if self.streak.any():  # It hides the print's own streak, as a layer's edge does.
            streak = self.streak * grown.shape[::-1]
            swept = np.asarray(cv2.multiply(streaked(grown, streak, cv2.BORDER_REPLICATE), 255.0), np.uint8)
            grown = streaked(swept, streak, cv2.BORDER_REPLICATE)
        return np.asarray(grown, np.float32) / np.float32(255)


class Prints:
    """The prints that were seen last. Of a collection, only their models are unpacked."""

    def __init__(self, models: Iterable[Model]) -> None:
        self._models = Collection(models)
        self._prints: dict[tuple[str, int, str | None], Print] = {}
        self._turns: deque[tuple[str, int, str | None]] = deque(maxlen=_KEPT_TURNS)

    def of(self, sighting: Sighting, panel: Panel) -> Print:
        if sighting.name not in self._models.names:
            raise InputError(f"{sighting.name!r} is not among the models that were given")
        key = sighting.name, sighting.id, panel.face
        self._prints[key] = self._prints.get(key) or Print(self._models[sighting.name], panel.face)
        self._prints[key].swap(panel.is_swapped)
        self._turns.append(key)
        self._prints = {each: self._prints[each] for each in self._turns}
        return self._prints[key]


def clear_grazing(mattes: Sequence[tuple[Panel, Singles]]) -> None:
    """Clear the mattes of a box's grazing faces, unless a face that is seen well is occluded too, or none is seen well.

    On such a face, a small error of the pose looks like cover. A real finger goes on round the edge.
    """
    grazing = [visible for panel, visible in mattes if panel.is_grazing]
    if 0 < len(grazing) < len(mattes) and all(panel.is_grazing or visible.min() > 0.5 for panel, visible in mattes):
        for visible in grazing:
            visible.fill(1)


def _cut_out(atlas: Bytes, region: tuple[float, float, float, float]) -> Bytes:
    """Return a box's face, whose edges fall between the pixels."""
    corner, extent = np.reshape(region, (2, 2)) * atlas.shape[1::-1]
    size = np.maximum(np.rint(extent), 2).astype(int)
    back = np.column_stack([np.diag(extent / size), corner + extent / size / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(atlas, back, size.tolist(), None, flags, cv2.BORDER_REPLICATE), np.uint8)


def _face_mask(atlas: Bytes, region: tuple[float, float, float, float]) -> Bytes | None:
    """Return what the user's own mask keeps of a face, or None if that is all. The atlas's gutters do not count."""
    inner = _cut_out(atlas, region)[1:-1, 1:-1]
    return None if (inner > 127).all() else np.pad(inner, 1, "edge")


def _volume(image: NDArray[_Number]) -> NDArray[_Number]:
    """Return an image as kernels take it. numba would compile again for a read-only array."""
    return np.require(np.atleast_3d(image), requirements=("C", "W"))
