"""A label or a box's net, laid flat at its true size, with lines to cut and to fold, and tabs to glue."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.errors import InputError
from recognizer.geometry.layout import Layout, on_fan
from recognizer.geometry.solids import unrolled_size
from recognizer.io.artwork import read_artwork
from recognizer.io.files import PathLike
from recognizer.io.frames import to_bgr
from recognizer.targets.model import Model
from recognizer.targets.training.subject import resized
from recognizer.targets.training.unrolling import named_after_faces

_TAB_M = 0.01
_ARC_POINTS = 181
_MARGIN_M = 0.0005  # For the line, which lies outside the artwork.
_LINE_M, _DASH_M = 0.0002, 0.002
_SAME_PROPORTIONS = 0.01  # A picture that was saved at another resolution has its sides rounded.
_GLUE, _FOLD, _WHITE = (225, 225, 225), (110, 110, 110), (255, 255, 255)
_SHIFT = 4  # Bits of a pixel, in OpenCV's drawing.


@dataclass(frozen=True, eq=False)
class Cutout:
    """Outlines are (N, 2) in metres, clockwise from the top left. A label is the one panel, named "label"."""

    layout: Layout
    panels: dict[str, Floats]
    tabs: list[Floats]  # Each begins and ends on its panel.
    folds: list[Floats]

    @property
    def size_m(self) -> tuple[float, float]:
        width, height = np.ptp(self._points, axis=0) + 2 * _MARGIN_M
        return float(width), float(height)

    def drawn(self, model: Model, artwork: PathLike | None, px_per_m: float) -> Bytes:
        """Return it on white, from the artwork that the model was trained on or else from the model's copy."""
        origin, size = self._points.min(axis=0) - _MARGIN_M, np.rint(np.multiply(self.size_m, px_per_m)).astype(int)
        sheet, line = np.full((size[1], size[0], 3), 255, np.uint8), max(round(_LINE_M * px_per_m), 1)

        def fixed(xy: Floats) -> Floats:
            return cast(Floats, np.rint(((xy - origin) * px_per_m - 0.5) * 2**_SHIFT).astype(np.int32))

        outlines = [fixed(each) for each in (*self.tabs, *self.panels.values())]
        cv2.polylines(sheet, outlines, True, (0, 0, 0), 2 * line, cv2.LINE_AA, _SHIFT)  # The inner half is covered.
        for number, outline in enumerate(outlines):
            cv2.fillPoly(sheet, [outline], _GLUE if number < len(self.tabs) else _WHITE, shift=_SHIFT)
        if _is_fan(self.layout):
            x, y = (-origin * px_per_m - 0.5).tolist()
            fan = _as_fan(model, artwork, replace(self.layout, fan=(x, y, px_per_m)), sheet.shape[:2])
            cv2.copyTo(fan, cv2.fillPoly(np.zeros(sheet.shape[:2], np.uint8), outlines[-1:], (1,), shift=_SHIFT), sheet)
        else:
            for name, picture in _pictures(model, artwork).items():
                (left, top), (right, bottom) = np.rint((self.panels[name][[0, 2]] - origin) * px_per_m).astype(int)
                if right > left and bottom > top:
                    sheet[top:bottom, left:right] = resized(picture, (right - left, bottom - top))
        for start, end in self.folds:
            ends = np.linspace(start, end, 2 * math.ceil(math.dist(start, end) / (2 * _DASH_M)))
            cv2.polylines(sheet, list(fixed(ends).reshape(-1, 2, 2)), False, _FOLD, line, cv2.LINE_AA, _SHIFT)
        return sheet

    @property
    def _points(self) -> Floats:
        return np.vstack([*self.panels.values(), *self.tabs])


def cutout_of(layout: Layout) -> Cutout:
    return _net(layout) if layout.faces else _label(layout)


def _label(layout: Layout) -> Cutout:
    """One that goes all the way round has a tab, which its other end covers."""
    if _is_fan(layout):
        across, unit = np.linspace(0, 1, _ARC_POINTS), np.array([0.0, 0.0, 1.0])
        outline = np.array(
            [on_fan(layout.solid, unit, u, v) for v in (0.0, 1.0) for u in (1 - across if v else across)]
        )
    else:
        outline = _rectangle(0, 0, *unrolled_size(layout.solid))
    end = outline[len(outline) // 2 - 1 :][:2]
    return Cutout(layout, {"label": outline}, [_tab(end, _TAB_M)] if layout.is_closed else [], [])


def _net(layout: Layout) -> Cutout:
    """The sides lie in a row, with the top above the front and the bottom below it."""
    width, height, depth = layout.extent
    panels = {
        "left": _rectangle(-depth, 0, depth, height),
        "front": _rectangle(0, 0, width, height),
        "right": _rectangle(width, 0, depth, height),
        "back": _rectangle(width + depth, 0, width, height),
        "top": _rectangle(0, -depth, width, depth),
        "bottom": _rectangle(0, height, width, depth),
    }
    glued = [panels[side][edge] for side in ("left", "right", "back") for edge in ([0, 1], [2, 3])]
    glued.append(panels["back"][[1, 2]])
    folds = [*(panels["front"][[corner - 1, corner]] for corner in range(4)), panels["right"][[1, 2]], *glued]
    return Cutout(layout, panels, [_tab(edge, min(_TAB_M, min(layout.extent) / 2)) for edge in glued], folds)


def _rectangle(left: float, top: float, width: float, height: float) -> Floats:
    right, bottom = left + width, top + height
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float64)


def _tab(edge: Floats, depth: float) -> Floats:
    """Return a tab outside a clockwise edge. Its ends slope, so that two tabs do not overlap in a corner."""
    length = math.dist(*edge)
    along = (edge[1] - edge[0]) / length
    out, inset = depth * np.array([along[1], -along[0]]), min(depth, length / 3) * along
    return np.array([edge[0], edge[0] + out + inset, edge[1] + out - inset, edge[1]])


def _is_fan(layout: Layout) -> bool:
    return not layout.faces and bool(layout.solid[0] != layout.solid[1])


def _as_fan(model: Model, artwork: PathLike | None, page: Layout, shape: tuple[int, ...]) -> Bytes:
    """Return a cone's label where the layout of a page has its fan."""
    assert model.layout
    assert page.fan
    picture = _pictures(model, artwork)["label"]
    if artwork is not None and (fan := model.layout.fan):
        zoom = page.fan[2] / fan[2]
        size = np.rint(np.multiply(model.size, zoom)).clip(1, picture.shape[1::-1]).astype(int)
        shift = page.fan[:2] - zoom * (np.array(fan[:2]) + 0.5) + (step := zoom * np.divide(model.size, size)) / 2
        onto, picture = np.column_stack([np.diag(step), shift]), resized(picture, tuple(size.tolist()))
        return cast(Bytes, cv2.warpAffine(picture, onto, shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE))
    size = np.ceil(np.multiply(unrolled_size(page.solid), page.fan[2])).astype(int)
    xy = page.from_fan(np.indices(shape[::-1]).T.astype(np.float64)) * size - 0.5
    picture = resized(picture, tuple(size.tolist()))
    return cast(Bytes, cv2.remap(picture, xy.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def _pictures(model: Model, artwork: PathLike | None) -> Mapping[str, Bytes]:
    """Return the picture of each panel that has one."""
    assert model.layout
    if not (faces := model.layout.faces):
        return {"label": model.picture if artwork is None else _read(artwork, model.size)}
    if artwork is None:
        atlas, cut = model.picture, {}
        for face in faces:
            corner, extent = np.reshape(model.layout.region(face), (2, 2)) * model.stored_size
            size = np.maximum(extent.astype(int) - 1, 1).tolist()  # Clear of the pixels that its edges cross.
            cut[face] = cast(Bytes, cv2.getRectSubPix(atlas, size, (corner + extent / 2 - 0.5).tolist()))
        return cut
    files = named_after_faces(Path(artwork)) if Path(artwork).is_dir() else {}
    if missing := [face for face in faces if face not in files]:
        raise InputError(f"{artwork}: the artwork of this box is a folder with a picture of its {missing[0]}")
    return {face: _read(cast(Path, files[face]), size) for face, size in faces.items()}


def _read(path: PathLike, size: tuple[int, int]) -> Bytes:
    """Return artwork as it would print on white paper."""
    pixels = read_artwork(path, str(path)).pixels
    height, width = pixels.shape[:2]
    if not math.isclose(width * size[1], height * size[0], rel_tol=_SAME_PROPORTIONS):
        raise InputError(f"{path}: it is {width} x {height} px, and the model was trained on {size[0]} x {size[1]}")
    if pixels.shape[2:] != (4,):
        return to_bgr(pixels)
    ink = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)
    return cast(Bytes, ink[..., :3] + (255 - ink[..., 3:]))
