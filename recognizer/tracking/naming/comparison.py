"""Comparing a rectified print with a picture, cell by cell, after a gain for contrast and one for each colour."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy import float32, float64
from numpy.typing import NDArray

from recognizer.arrays import Singles, Vector
from recognizer.jit import kernel, scratch, view
from recognizer.tracking.naming.rectified import FAINT, NOISE, Cell, Rectified, multiply_slopes
from recognizer.tracking.surfaces.warp import unproject

_CROSSTALK = 0.15  # A small misalignment leaks about this much of an edge's energy into its other direction.
_CLEAR_CORRELATION = 0.7  # Only cells that correlate this well tell the gain.
MAX_CONTRAST_RATIO = 2.5  # The gain lies within this factor of the ratio of the two contrasts, even under a busy hand.
_ALIKE = 0.45  # Of a mismatch, which is 0 for the same detail and 1 for unrelated detail.
SAME_COLOUR = 0.3  # The logarithm of a ratio, in the worst channel or in hue. Uneven light and printing stay below it.
_HUE_WEIGHT = 0.1  # In the misfit, against the mismatch: enough to rank pictures that differ in nothing else.

Verdict = np.dtype(
    [
        ("mismatch", float32),
        ("known", np.bool_),  # In both. None of the flags below is set without this one.
        ("detailed", np.bool_),  # In either.
        ("alike", np.bool_),  # The same detail, or both plain.
        ("same_colour", np.bool_),
        ("same_rim", np.bool_),
        ("agrees", np.bool_),  # It shows the picture. A plain cell has to show that by its colour.
    ],
    align=True,
)
Verdicts = Annotated[NDArray[np.void], 2, Verdict]


class Comparison(NamedTuple):
    expected: Rectified
    seen: Rectified
    verdicts: Verdicts
    fit: float  # The share of the cells with detail that are alike,
    overlap: float  # and that of all known cells.
    misfit: float  # The mean mismatch, with a little for hue.


def compared(expected: Rectified, seen: Rectified) -> Comparison:
    if (expected.grey.shape, expected.cells.shape) != (seen.grey.shape, seen.cells.shape):
        raise ValueError(f"expected one grid, got {expected.grey.shape} and {seen.grey.shape} pixels")
    verdicts = np.empty(seen.cells.shape, Verdict)
    return Comparison(expected, seen, verdicts, *compare(expected, seen, verdicts))


@kernel
def compare(expected: Rectified, seen: Rectified, grid: Verdicts) -> tuple[float, float, float]:
    """Fill in the verdicts, and return the other fields of a Comparison."""
    due, shown, verdicts = cells_of(expected), cells_of(seen), verdicts_of(grid)
    _compare_detail(expected, seen, verdicts)
    ratios, gains = scratch(len(verdicts), float32), scratch(3, float32)
    for channel in range(3):
        count = 0
        for k in range(len(verdicts)):
            ratios[count] = shown[k].colour[channel] - due[k].colour[channel]
            count += verdicts[k].alike
        gains[channel] = median(ratios[:count])

    fitting = detailed = alike = known = misfit = 0.0
    for k in range(len(verdicts)):
        own, other, verdict, off, rim_off = due[k], shown[k], verdicts[k], 0.0, 0.0
        for channel in range(3):
            off = max(off, abs(other.colour[channel] - own.colour[channel] - gains[channel]))
            rim_off = max(rim_off, abs(other.rim[channel] - own.rim[channel] - gains[channel]))
        verdict.same_colour, verdict.same_rim = (
            verdict.known & (off < SAME_COLOUR),
            verdict.known & (rim_off < SAME_COLOUR),
        )
        verdict.detailed = verdict.known & (own.detailed | other.detailed)
        verdict.agrees = verdict.alike & (verdict.same_colour | own.detailed)
        fitting, detailed = fitting + (verdict.alike & verdict.detailed), detailed + verdict.detailed
        alike, known = alike + verdict.alike, known + verdict.known
        misfit += verdict.known * (verdict.mismatch + _HUE_WEIGHT * length(own.hue - other.hue))
    return fitting / max(detailed, 1.0), alike / max(known, 1.0), misfit / max(known, 1.0)


@kernel
def _compare_detail(expected: Rectified, seen: Rectified, verdicts: NDArray[np.void]) -> None:
    """A mismatch is the squared difference of slopes over their energy, in the worse direction.

    Taking the directions apart is what tells two pages of text apart: their lines agree, and their letters do not.
    """
    due, shown = cells_of(expected), cells_of(seen)
    grid = scratch((seen.cells.shape[0], seen.cells.shape[1], 2), float32)
    multiply_slopes(expected.grey, seen.grey, grid)
    products = view(grid, 0, (len(due), 2), float32)
    clear_product, clear_energy, all_due, all_shown, count = 1e-3, 1e-3, 1e-3, 1e-3, 1e-9
    for k in range(len(due)):
        verdicts[k].known = due[k].known & shown[k].known
        if verdicts[k].known:
            own, other, product = energy_of(due[k]), energy_of(shown[k]), products[k, 0] + products[k, 1]
            all_due, all_shown, count = all_due + own, all_shown + other, count + 1
            if product > _CLEAR_CORRELATION * math.sqrt(own * other):
                clear_product, clear_energy = clear_product + product, clear_energy + own
    overall = math.sqrt(all_shown / all_due)  # Between unrelated pictures, the few clear cells may say anything.
    gain = min(max(clear_product / clear_energy, overall / MAX_CONTRAST_RATIO), overall * MAX_CONTRAST_RATIO)
    floor = 2 * NOISE + FAINT * gain * gain * all_due / count
    for k in range(len(due)):
        x, y = gain * gain * due[k].energy[0] + shown[k].energy[0], gain * gain * due[k].energy[1] + shown[k].energy[1]
        along_x = (x - 2 * gain * products[k, 0]) / (x + _CROSSTALK * y + floor)
        along_y = (y - 2 * gain * products[k, 1]) / (y + _CROSSTALK * x + floor)
        verdicts[k].mismatch = min(max(along_x, along_y), 1.0)
        verdicts[k].alike = verdicts[k].known & (verdicts[k].mismatch < _ALIKE)


@kernel
def claims(warp: Vector[float64], verdicts: Verdicts, x: float, y: float) -> bool:
    """Return whether the frame shows the picture at a point, and not something on top of it."""
    u, v = unproject(warp, x, y)
    return 0 <= u < 1 and 0 <= v < 1 and verdicts[int(v * verdicts.shape[0]), int(u * verdicts.shape[1])].agrees


@kernel
def cells_of(image: Rectified) -> NDArray[np.void]:
    return view(image.cells, 0, image.cells.size, Cell)  # type: ignore[no-any-return]


@kernel
def verdicts_of(grid: Verdicts) -> NDArray[np.void]:
    return view(grid, 0, grid.size, Verdict)  # type: ignore[no-any-return]


@kernel
def energy_of(cell: np.record) -> float:
    return float(cell.energy[0] + cell.energy[1])


@kernel
def length(hue: complex) -> float:
    return math.sqrt(hue.real**2 + hue.imag**2)


@kernel
def median(logarithms: Singles) -> float:
    """Return the median, to a thousandth, by bisection; or zero of nothing."""
    middle, step = 0.0, 4.0
    while step > 1e-3 and len(logarithms):
        below = 0
        for k in range(len(logarithms)):
            below += logarithms[k] < float32(middle)
        middle, step = middle + (step if 2 * below <= len(logarithms) else -step), step / 2
    return middle
