"""From the artwork of a can, a cup or a box to its unrolled picture."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.errors import InputError, SourceError
from recognizer.geometry.layout import Layout, circumference, on_fan
from recognizer.geometry.lengths import format_length
from recognizer.geometry.shapes import Box, Cone, Cylinder
from recognizer.geometry.solids import FACES, share_in_view
from recognizer.io.artwork import PictureLike, origin_of, read_artwork
from recognizer.io.folders import Suffixes, files_in
from recognizer.targets.blanking import blanked
from recognizer.targets.parts import MAX_ASPECT, check_length
from recognizer.targets.training.subject import MIN_SIDE, STORED_SIDE, Colour, Subject, read_mask, resized, subject_of

Faces = Mapping[str, PictureLike]

_FACE_PROPORTIONS = 0.1  # A scan's crop and a ruler are this far apart. A face that was turned or swapped is further.
_STRETCHED = 1.25  # A label that is stretched by more to go all the way round probably does not.
_VIEW_SIDE = 0.65  # What one view shows is stored at this share of a flat picture's side, since a solid has several.
_BLANK = 24  # Grey levels from the colour of the page's corners: more than JPEG's ringing.
_FAN_FIT = 0.02  # Of the page outside a fan, this share may hold marks. Its proportions may be this far off, too.


def label_of(
    picture: PictureLike,
    origin: str,
    shape: Cylinder | Cone,
    mask: PictureLike | Bools | None,
    background: Colour | None,
    width_m: float | None,
    height_m: float | None,
) -> Subject:
    """Read and prepare the label of a can or a cup, or raise InputError."""
    check_length(width_m, "width")
    check_length(height_m, "height")
    if isinstance(shape, Cone) and height_m is None:
        raise InputError(f"{origin}: a cone needs its label's height, along its axis")
    artwork = read_artwork(picture, origin)
    pixels, (height, width) = artwork.pixels, artwork.pixels.shape[:2]
    if isinstance(shape, Cone) and (layout := _fan_in(pixels, origin, shape, cast(float, height_m))):
        if width_m and abs(width_m / layout.size_m[0] - 1) > 2 * _FAN_FIT:
            sizes = f"{format_length(layout.size_m[0])} wide at its middle, not {format_length(width_m)}"
            raise InputError(f"{origin}: on this cone the fan is {sizes}; a fan needs no width")
        if mask is not None:
            mask = _straightened(read_mask(mask, (width, height), (width, height)) * np.uint8(255), layout)
        pixels = _straightened(pixels, layout)
    else:
        given = width_m or (artwork.width_m if isinstance(shape, Cylinder) else None)
        across = given or circumference(shape)
        try:
            layout = Layout(shape, (across, height_m or across * height / width))
        except InputError as error:
            raise InputError(f"{origin}: {error}") from error
        if not given and layout.aspect * width / height < 1 / _STRETCHED:
            warnings.warn(
                f"{origin} is stretched to go all the way round; if it does not, give its width", stacklevel=5
            )
    if not 1 / MAX_ASPECT <= min(layout.aspect, layout.size_m[1] / layout.size_m[0]) <= layout.aspect <= MAX_ASPECT:
        raise InputError(f"{origin}: the label is too long and narrow; the limit is {MAX_ASPECT}:1")
    label = subject_of(pixels, origin, mask, background, 1.0, layout.aspect, _stored_side(layout))
    return _on(layout, replace(label, size=(width, height)))


def box_of(pictures: Faces, origin: str, box: Box, masks: Faces | None, background: Colour | None) -> Subject:
    """Read a box's faces and lay them into its atlas; or raise InputError."""
    if unknown := [name for name in (*pictures, *(masks or ())) if name not in FACES]:
        raise InputError(f"{origin}: a box has no face {unknown[0]!r}; choose from {', '.join(FACES)}")
    if not pictures:
        raise InputError(f"{origin}: a box needs a picture of at least one face, named {', '.join(FACES)}")
    layout = Layout(box, (box.width_m, box.height_m), faces=dict.fromkeys(pictures, (1, 1)))
    if not 1 / MAX_ASPECT < min(layout.aspect, box.height_m / box.width_m) <= box.height_m / box.width_m < MAX_ASPECT:
        raise InputError(f"{origin}: the box is too long and narrow; the limit is about {MAX_ASPECT // 2}:1")
    faces = {
        face: _face(pictures[face], face, layout, (masks or {}).get(face), background)
        for face in FACES
        if face in pictures
    }

    most = max(math.sqrt(math.prod(each.size) / math.prod(layout.region(face)[2:])) for face, each in faces.items())
    side = min(most, _stored_side(layout))
    size = np.rint([side / math.sqrt(layout.aspect), side * math.sqrt(layout.aspect)]).astype(int)
    atlas, counts = np.zeros((size[1], size[0], 3), np.uint8), np.zeros(size[::-1], np.uint8)
    for face, each in faces.items():
        corner, extent = np.reshape(layout.region(face), (2, 2)) * size
        reduced = resized(each.picture, tuple(np.maximum(np.rint(extent), 1).astype(int).tolist()))
        kept = np.ones((1, 1), np.bool_) if each.mask is None else each.mask
        (left, top), (right, bottom) = np.rint([corner, corner + extent]).astype(int).clip(0, size)
        zoom = extent / reduced.shape[1::-1]  # A face's edges fall between pixels.
        onto = np.column_stack([np.diag(zoom), corner - (left, top) + zoom / 2 - 0.5])
        if right > left and bottom > top:
            place, span = np.s_[top:bottom, left:right], (right - left, bottom - top)
            atlas[place] = cv2.warpAffine(reduced, onto, span, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            counts[place] = resized(kept * np.uint8(255), span)
    layout = replace(layout, faces={face: each.size for face, each in faces.items()})
    if (
        first := next((each for each in faces.values() if max(each.size) <= MAX_ASPECT * min(each.size)), None)
    ) is None:
        raise InputError(f"{origin}: these faces are too long and narrow; give a larger one too")
    whole = replace(first, picture=blanked(atlas, counts == 255), mask=counts == 255, advice_if_plain="")
    return _on(layout, whole)


def _on(layout: Layout, subject: Subject) -> Subject:
    width, height = layout.size_m
    return replace(subject, layout=layout, width_m=width, print_aspect=height / width)


def _stored_side(layout: Layout) -> float:
    return STORED_SIDE * max(_VIEW_SIDE / math.sqrt(share_in_view(layout.solid)), 1)


def named_after_faces(folder: Path) -> Faces:
    found: dict[str, Path] = {}
    try:
        paths = files_in(folder, Suffixes.ARTWORK)
    except SourceError as error:
        raise InputError(str(error)) from error
    for path in paths:
        if (face := path.stem.lower()) not in FACES:
            raise InputError(f"{path}: a box's pictures are named after its faces: {', '.join(FACES)}")
        if found.setdefault(face, path) != path:
            raise InputError(f"{folder}: both {found[face].name} and {path.name} are pictures of the {face}")
    return found


def _face(
    picture: PictureLike, face: str, layout: Layout, mask: PictureLike | None, background: Colour | None
) -> Subject:
    origin = origin_of(picture) or f"the {face}"
    artwork, (width_m, height_m) = read_artwork(picture, origin), layout.face_size_m(face)
    height, width = artwork.pixels.shape[:2]
    if abs(math.log(width / height * height_m / width_m)) > _FACE_PROPORTIONS:
        sizes = f"it is {width} x {height} px, and the {face} is {format_length(width_m)} x {format_length(height_m)}"
        raise InputError(f"{origin}: its proportions do not fit the box: {sizes}; is it upright?")
    return subject_of(artwork.pixels, origin, mask, background, None, None, any_size=True)


def _fan_in(pixels: Bytes, origin: str, cone: Cone, height_m: float) -> Layout | None:
    """Return the layout of the fan that a page shows, or None if it is a rectangle.

    A fan is blank outside its arcs. Its proportions tell how far round it goes, and its edge that it is no mere motif.
    """
    if cone.top_diameter_m == cone.bottom_diameter_m:
        return None
    page = np.atleast_3d(pixels)
    corner = np.median(page[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0).tolist()
    if page.shape[2] == 4 and corner[3] < 128:
        inked = np.asarray(page[..., 3] >= 128, np.uint8)
    else:
        inked = np.asarray(cv2.inRange(page, np.subtract(corner, _BLANK), np.add(corner, _BLANK)) == 0, np.uint8)
    solid = cast(Bytes, cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))  # No specks or ringing.
    turns = np.linspace(1, 0.1, 325)
    unit = [Layout(cone, (float(turn) * circumference(cone), height_m), (0.0, 0.0, 1.0)) for turn in turns]
    edges = np.array([_lattice(each, 2, 33).reshape(-1, 2) for each in unit])
    lows, spans = edges.min(axis=1), np.ptp(edges, axis=1)
    for left, top, width, height in cv2.boundingRect(solid), cv2.boundingRect(inked), (0, 0, *page.shape[1::-1]):
        misfits = np.abs(np.log(spans[:, 0] / spans[:, 1] * max(height, 1) / max(width, 1)))
        best = 0 if misfits[0] < _FAN_FIT / 4 else int(misfits.argmin())
        scale = max(width, 1) / spans[best, 0]
        x, y = ((left - 0.5, top - 0.5) - lows[best] * scale).tolist()
        layout = replace(unit[best], fan=(x, y, float(scale)))
        if misfits[best] < _FAN_FIT and _is_outlined(inked, layout, surely=best == 0 and width == page.shape[1]):
            return layout
    if _lies_between_arcs(solid) or _lies_between_arcs(np.ascontiguousarray(solid.T)):
        raise InputError(f"{origin}: this fan is not the cone's: check that it is upright, and the sizes")
    return None


def _lies_between_arcs(inked: Bytes) -> bool:
    """Return whether the top and the bottom of a page's ink are smooth, and curve the same way."""
    left, _, width, height = cv2.boundingRect(inked)
    middle, sags = inked[:, left + width // 4 : left + 3 * width // 4], []
    if middle.shape[1] < MIN_SIDE:
        return False
    for edge in middle.argmax(axis=0), -middle[::-1].argmax(axis=0):
        curve = np.polynomial.Polynomial.fit(x := np.arange(len(edge)), edge, 2)
        sags.append(curve.coef[2] / height if (curve(x) - edge).std() < 1 + height / 500 else 0.0)
    return bool(sags[0] * sags[1] > 0 and min(np.abs(sags)) > _FAN_FIT / 4)


def _is_outlined(inked: Bytes, layout: Layout, *, surely: bool) -> bool:
    """Return whether a page is blank outside a fan and inked at its arcs: here and there, if its shape fits surely."""
    arcs, inside = np.rint(_lattice(layout, 2, 65)).astype(np.int32), np.zeros_like(inked)
    reach = max(round(_FAN_FIT * min(inked.shape)), 2)
    edge = np.vstack([arcs[0], arcs[1, ::-1]])
    cv2.polylines(cv2.fillPoly(inside, [edge], (1,)), [edge], True, (1,), reach)
    if inside.all() or inked[inside == 0].mean() > _FAN_FIT:
        return False
    near = [inked[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach].any() for x, y in edge]
    return bool(np.mean(near) > (0.1 if surely else 0.5))


def _lattice(layout: Layout, rows: int, columns: int) -> Floats:
    """Return the pixels of a fan at evenly spaced points of the unit square, from edge to edge."""
    fan = np.array(layout.fan)
    return np.array(
        [[on_fan(layout.solid, fan, u, v) for u in np.linspace(0, 1, columns)] for v in np.linspace(0, 1, rows)]
    )


def _straightened(pixels: Bytes, layout: Layout) -> Bytes:
    """Return a fan as a rectangle, as finely as its longer arc has it."""
    assert layout.fan
    width = min(round(layout.fan[2] * layout.solid[:2].max() * layout.solid[3]), 2 * pixels.shape[1], 32_000)
    height = max(round(layout.fan[2] * layout.size_m[0] * layout.aspect), 1)
    top, bottom = _lattice(layout, 2, 2 * width + 1)[:, 1::2].astype(np.float32)
    down = (np.arange(height, dtype=np.float32)[:, None, None] + 0.5) / height
    return cast(
        Bytes, cv2.remap(pixels, top + down * (bottom - top), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    )
