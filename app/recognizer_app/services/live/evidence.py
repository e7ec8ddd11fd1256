"""Drawing what a sighting rests on: the ferns' matches, accepted and rejected, and the mesh with its patches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from recognizer import Collection, Model, Sighting, fern_matches
from recognizer.drawing import Canvas
from recognizer_app.aliases import Bools, Bytes, Floats
from recognizer_app.services.overlays import reduced

# Okabe and Ito's sky blue, orange and yellow, as BGR. The marks also differ in shape, so no colour vision is needed.
ACCEPTED, REJECTED, ALIGNED = (233, 180, 86), (0, 159, 230), (66, 228, 240)
_WHITE, _DARK = (255, 255, 255), (24, 24, 24)
_THUMBNAIL_SIDE = 360
_STRONGEST = 200  # Matches that are drawn, of each target. The weaker ones are nearly all wrong, and would hide it.
_CELLS, _STEPS = 10, 4  # Along a side of a mesh, and of a cell, so that its lines curve.
_SHIFT = 4  # Bits of a coordinate below the pixel.
_FAR_PX = 1e6  # Beyond it, a coordinate would overflow.

Mark = Callable[[Bytes, Floats], None]
Key = list[tuple[Mark, str]]  # The lines of a legend.


class Judged(NamedTuple):
    """A target's strongest matches, and one of its prints."""

    model: Model
    sighting: Sighting
    picture_xy: Floats
    frame_xy: Floats
    accepted: Bools


def judged(frame: Bytes, sightings: Sequence[Sighting], models: Collection) -> list[Judged]:
    """Return the matches of each target that is in view. Any of its copies may accept one."""
    found = []
    for name, sighting in {sighting.name: sighting for sighting in sightings}.items():
        matches = fern_matches(model := models[name], frame, sightings)
        kept = slice(_STRONGEST)
        found.append(Judged(model, sighting, matches.picture_xy[kept], matches.frame_xy[kept], matches.accepted[kept]))
    return found


def draw_matches(canvas: Canvas, targets: Sequence[Judged], mirror: bool) -> Key:
    """Accepted matches are dots, with lines from their keypoints on a thumbnail. Rejected ones are crosses."""
    for each in targets:
        _crosses(canvas.image, _shown(each.frame_xy[~each.accepted], canvas, mirror))
    for model, sighting, picture_xy, frame_xy, accepted in targets:
        matches = replace(sighting.matches, picture_xy=picture_xy[accepted], frame_xy=frame_xy[accepted])
        canvas.matches(replace(sighting, matches=matches), _thumbnail(model), model.size, ACCEPTED)
        _dots(canvas.image, _shown(matches.frame_xy, canvas, mirror))
    accepted = np.concatenate([each.accepted for each in targets])
    return [(_dots, f"Accepted matches: {accepted.sum()}"), (_crosses, f"Rejected matches: {(~accepted).sum()}")]


def draw_mesh(canvas: Canvas, sightings: Sequence[Sighting], models: Collection, mirror: bool) -> Key:
    """Lay a grid on each print, and mark the patches to which alignment has fitted it."""
    for sighting in sightings:
        lattices = [_shown(lattice, canvas, mirror) for lattice in _lattices(sighting, models[sighting.name])]
        lines = [line for xy in lattices for line in (*xy[::_STEPS], *xy.transpose(1, 0, 2)[::_STEPS])]
        _strokes(canvas.image, [run for line in lines for run in _runs_in_view(line)], _WHITE, 1)
        _squares(canvas.image, _shown(sighting.matches.frame_xy, canvas, mirror))
    return [(_squares, f"Aligned patches: {sum(len(each.matches) for each in sightings)}")]


def draw_legend(canvas: Canvas, key: Key) -> None:
    """It lies at the bottom right, where no thumbnail is, and is part of the picture, for snapshots and recordings."""
    height, width = canvas.image.shape[:2]
    line = max(12, min(width, height) // 36) * 3 // 2  # As a canvas writes them.
    left = width - 10 * line
    for place, (mark, text) in enumerate(reversed(key), 1):
        top = height - place * line
        cv2.rectangle(canvas.image, (left, top), (width, top + line), _DARK, cv2.FILLED)
        mark(canvas.image, np.array([[left + 0.6 * line, top + line / 2]]))
        canvas.text(text, (left + line, top), _WHITE, _DARK)


def _lattices(sighting: Sighting, model: Model) -> list[Floats]:
    """Return points in the frame that are evenly spaced over the picture, or over each face of a box."""
    layout = model.layout
    if layout and layout.fan and sighting.placement:  # The grid goes round a cup, not across its artwork's page.
        sighting = replace(sighting, placement=sighting.placement._replace(layout=None))
    sizes: dict[str | None, tuple[int, int]] = {None: model.size}
    if layout and layout.faces:
        sizes = dict(layout.faces.items())
    around = 3 if layout and not layout.faces else 1  # A third of a label shows.
    shares = np.dstack(np.meshgrid(*(np.linspace(0, 1, _CELLS * _STEPS * more + 1) for more in (around, 1))))
    return [sighting.to_frame(shares * size - 0.5, face) for face, size in sizes.items()]


def _runs_in_view(line: Floats) -> list[Floats]:
    """Split a line where its print faces away."""
    edges = np.flatnonzero(np.diff((np.abs(line) < _FAR_PX).all(axis=1), prepend=False, append=False))
    return [line[start:end] for start, end in edges.reshape(-1, 2)]


@lru_cache(maxsize=16)  # Decoding and reducing it for each frame would cost more than tracking.
def _thumbnail(model: Model) -> Bytes:
    return reduced(model.picture, _THUMBNAIL_SIDE)


def _shown(xy: Floats, canvas: Canvas, mirror: bool) -> Floats:
    return xy * (-1, 1) + (canvas.image.shape[1] - 1, 0) if mirror else xy


def _unit(image: Bytes) -> int:
    return max(1, round(min(image.shape[:2]) / 480))


def _strokes(image: Bytes, lines: Sequence[Floats], colour: tuple[int, int, int], thickness: int) -> None:
    """Draw lines with a dark edge, so that they show on any picture."""
    fixed = [np.rint(line * (1 << _SHIFT)).astype(np.int32) for line in lines]
    for ink, width in (_DARK, thickness * _unit(image) + 1), (colour, thickness * _unit(image)):
        cv2.polylines(image, fixed, False, ink, width, cv2.LINE_AA, _SHIFT)


def _dots(image: Bytes, xy: Floats) -> None:
    _strokes(image, list(xy[:, None].repeat(2, axis=1)), ACCEPTED, 6)


def _crosses(image: Bytes, xy: Floats) -> None:
    arms = 3.5 * _unit(image) * np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])
    _strokes(image, list((xy[:, None, None] + arms).reshape(-1, 2, 2)), REJECTED, 2)


def _squares(image: Bytes, xy: Floats) -> None:
    outline = 2.5 * _unit(image) * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
    _strokes(image, list(xy[:, None] + outline), ALIGNED, 1)
