"""Comparing a print with its picture, face on: `prepare_matte` once for a size, and `update_matte` for each frame.

Both work in one `memory` for each print: `memory_size` zeros. The size's sides are multiples of CELL_PX, from MIN_SIDE.
"""

import math
from typing import NamedTuple

import numpy as np

from recognizer.arrays import Matrix, Volume
from recognizer.drawing.appearance import (
    TERMS,
    blur_for,
    correlate,
    expand,
    find_detail,
    fit,
    follow_light,
    missing_texture,
    predict,
)
from recognizer.drawing.occluders import HISTOGRAM, add_steps, segment
from recognizer.drawing.planes import CELL_PX, HALF, ONE, ZERO, Plane, Planes, above, blur, multiply, to_cells
from recognizer.drawing.raster import Mesh, measure, unwarp
from recognizer.jit import clear, kernel, scratch, view

MIN_SIDE = 16
_SOFTEN_PX = 0.8  # Both sides are blurred this much, so that the camera's own blur matters less.
_SUPERSAMPLE_AT = 1.5  # Where a rectified pixel is wider than this in the frame, it takes 2 x 2 samples.
_BARE_TRUST = np.float32(0.3)  # In a cell without texture that was not occluded a frame ago.
_FIRST_TRUST = np.float32(0.01)  # The same, in the first fit.
_PLANES, _CELL_PLANES = 25, 28


class _Picture(NamedTuple):
    """What `prepare_matte` leaves in the memory."""

    basis: Planes
    mask: Plane
    detail: Plane
    variance: Plane  # Of the detail.
    terms: Planes  # On the cells.


@kernel
def memory_size(width: int, height: int) -> int:
    return 3 * HISTOGRAM + _PLANES * width * height + _CELL_PLANES * (width * height // CELL_PX**2)


@kernel
def _divide(memory: Plane, pixels: int) -> tuple[_Picture, Planes, Planes, Planes]:
    """Return the picture, the histograms, and the spare planes of pixels and of cells."""
    planes = view(memory, 3 * HISTOGRAM, (_PLANES, pixels), np.float32)
    cells = view(memory, 3 * HISTOGRAM + planes.size, (_CELL_PLANES, pixels // CELL_PX**2), np.float32)
    picture = _Picture(planes[:4], planes[4], planes[5], planes[6], cells[:TERMS])
    return picture, view(memory, 0, (3, HISTOGRAM), np.float32), planes[7:], cells[TERMS:]


@kernel
def prepare_matte(image: Volume[np.uint8], mask: Volume[np.uint8], width: int, height: int, memory: Plane) -> None:
    """Make a model's picture ready for comparing at a size. Its `mask` may have any size, such as one pixel of 255."""
    picture, _, spare, _ = _divide(memory, width * height)
    _reduce(mask, width, spare)
    above(spare[0], 127.0, picture.mask)
    _reduce(image, width, spare)
    soft = spare[4:7]
    for c in range(3):
        blur(spare[c], width, 2, _SOFTEN_PX, soft[c])
    expand(soft, width, picture.basis, picture.terms, spare[0])
    find_detail(soft, width, picture.detail, spare[0])
    correlate(picture.detail, picture.detail, width, picture.variance, spare[0])


@kernel
def _reduce(image: Volume[np.uint8], width: int, out: Planes) -> None:
    mesh = scratch((2, 2, 2), np.float64)
    for i in range(2):
        for j in range(2):
            mesh[i, j, 0], mesh[i, j, 1] = j * image.shape[1] - 0.5, i * image.shape[0] - 0.5
    unwarp(image, mesh, width, math.ceil(max(image.shape[1] / width, image.shape[0] * width / out.shape[1])), out)


@kernel
def update_matte(
    frame: Volume[np.uint8], mesh: Mesh, memory: Plane, matte: Matrix[np.float32], light: Volume[np.float32]
) -> None:
    """Bring a print's `matte` and `light` up to date with a frame, in which its picture lies on `mesh`.

    `matte` has the prepared size, is 1 where the print is seen, and starts as ones. `light` has three gains for each
    cell, from the picture's colours to the frame's, and starts as zeros.
    """
    width, visible = matte.shape[1], view(matte, 0, matte.size, np.float32)
    picture, histograms, planes, cells = _divide(memory, matte.size)
    seen, expected, known, texture, steps, spare = planes[:3], planes[3:6], planes[6], planes[7], planes[8], planes[9:]
    sizes = scratch((2, 2), np.float64)
    measure(mesh, frame.shape[1], frame.shape[0], sizes)
    unwarp(frame, mesh, width, 2 if sizes[0, 0] * sizes[0, 1] > _SUPERSAMPLE_AT**2 * matte.size else 1, spare)
    multiply(spare[3], picture.mask, known)
    seen_cells, shading, weights, prior, spare_cells = cells[:3], cells[3:6], cells[6], cells[7], cells[8:]
    for c in range(3):
        blur(spare[c], width, 2, _SOFTEN_PX, seen[c])
        to_cells(seen[c], width, seen_cells[c])

    detail, there, both, due, wanted, temporary = spare[0], spare[1], spare[2], spare[3], spare[4], spare[5]
    find_detail(seen, width, detail, temporary)
    correlate(detail, detail, width, there, temporary)
    correlate(detail, picture.detail, width, both, temporary)
    missing_texture(both, picture.variance, there, known, width, texture, spare_cells)
    _first_weights(texture, known, visible, width, weights, prior, spare_cells[0])
    colours = scratch((3, TERMS), np.float32)
    fit(picture.terms, seen_cells, prior, width // CELL_PX, weights, colours, shading, spare_cells)
    follow_light(picture.terms, seen_cells, weights, light, spare_cells)

    clear(steps)
    for c in range(3):
        predict(picture.basis, colours[c], shading[c], width, expected[c])
        add_steps(expected[c], width, steps)
    for attempt in range(2):
        find_detail(expected, width, wanted, temporary)
        correlate(wanted, wanted, width, due, temporary)
        correlate(detail, wanted, width, both, temporary)
        sigma = blur_for(missing_texture(both, due, there, known, width, texture, spare_cells))
        if attempt or sigma == 0:
            break
        for c in range(3):
            blur(expected[c], width, math.ceil(3 * sigma), sigma, temporary)
            multiply(temporary, picture.basis[0], expected[c])
    segment(seen, expected, steps, texture, known, weights, width, histograms, visible, spare, spare_cells)


@kernel
def _first_weights(
    texture: Plane, known: Plane, visible: Plane, width: int, weights: Plane, prior: Plane, whole: Plane
) -> None:
    """The fit starts from the cells whose texture agrees. Later it may take in the others, as far as `prior` says."""
    to_cells(texture, width, weights)
    to_cells(visible, width, prior)
    to_cells(known, width, whole)
    above(whole, 0.99, whole)
    for i in range(len(weights)):
        agreeing = min(max(-weights[i] / HALF, ZERO), ONE)
        weights[i], prior[i] = (
            whole[i] * (agreeing + _FIRST_TRUST),
            whole[i] * max(agreeing, _BARE_TRUST * prior[i]),
        )
