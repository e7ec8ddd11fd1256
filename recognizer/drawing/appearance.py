"""What a print would look like in this frame with no occluder.

The rectified image is taken to be the picture, through a quadratic map of colours for the printer and the camera, times
a smooth shading. Both are fitted on coarse cells, starting from where the texture agrees. Red and blue are treated
alike, so their order does not matter.
"""

import math

import numpy as np

from recognizer.arrays import Volume
from recognizer.drawing.planes import (
    BOX,
    HALF,
    ONE,
    ZERO,
    Plane,
    Planes,
    blur,
    dot,
    from_cells,
    log_near_one,
    median,
    multiply,
    pixel_of,
    to_cells,
)
from recognizer.jit import clear, kernel, scratch

TERMS = 10  # Of the map of colours: the products of every two of 1, blue, green and red.
_MID_GREY, _WHITE = np.float32(128), np.float32(255)
_GREEN = np.float32(0.6)  # Its share in the brightness.
_DETAIL_PX = 2  # Texture is what differs from the mean within this reach,
_WINDOW_PX = 3  # and is compared within this one.
_DARK = np.float32(24)  # Grey levels. Added before a ratio is taken, because noise rules the dark.
_FAINT = np.float32(0.012**2)  # The variance of a log brightness that is mere noise.
_SHARP = 0.6  # With less of the detail's contrast left, the frame is blurred, and the prediction is blurred to match:
_BLUR_PX, _MAX_BLUR_PX = 1.3, 3.0  # by this much where half is left, and by this at most.
_FITS = 3  # Of colours and shading in turn. More change nothing.
_OUTLIER = 8.0  # In medians of the error. A cell that is further off has no say in the fit.
_LEAST_ERROR = 3.0  # Grey levels.
_SHADING_REACH = 0.042  # Of the print's side. Less follows shadows better, and lets a hand pass for one.
_LEAST_GAIN, _MAX_GAIN = 0.05, 1.1  # Of the light that falls on an overlay.
_MAX_CAST = 1.3  # A channel's gain may differ from the mean by this much. More is the ink's doing.
_LIGHT_RATE = 0.6  # Each frame's share in the light. Less is steadier, and lags behind a lamp that is switched on.


@kernel
def expand(picture: Planes, width: int, basis: Planes, terms: Planes, spare: Plane) -> None:
    """Write the `basis`, which is 1 and the picture's colours from -1 to 1, and the cells of its products."""
    for i in range(len(spare)):
        basis[0, i] = ONE
        for c in range(3):
            basis[c + 1, i] = picture[c, i] / _MID_GREY - ONE
    term = 0
    for first in range(4):
        for second in range(first, 4):
            multiply(basis[first], basis[second], spare)
            to_cells(spare, width, terms[term])
            term += 1


@kernel
def _grey(b: np.float32, g: np.float32, r: np.float32) -> np.float32:
    return _GREEN * g + (ONE - _GREEN) * HALF * (b + r)


@kernel
def find_detail(image: Planes, width: int, detail: Plane, spare: Plane) -> None:
    """Write the fine detail of the log brightness, which a shadow leaves alone."""
    for i in range(len(detail)):
        grey = _grey(image[0, i], image[1, i], image[2, i])
        spare[i] = log_near_one((grey + _DARK) / _MID_GREY)
    blur(spare, width, _DETAIL_PX, BOX, detail)
    for i in range(len(detail)):
        detail[i] = spare[i] - detail[i]


@kernel
def correlate(first: Plane, second: Plane, width: int, out: Plane, spare: Plane) -> None:
    multiply(first, second, spare)
    blur(spare, width, _WINDOW_PX, BOX, out)


@kernel
def missing_texture(
    both: Plane, due: Plane, there: Plane, known: Plane, width: int, out: Plane, cells: Planes
) -> float:
    """Write from -1 where the picture's detail is seen to 1 where it is missing; return the contrast left by blur.

    `due` is the variance of the picture's detail, `there` that of the frame's, and `both` their covariance.
    """
    gains, fits = cells[0], cells[1]
    for cell in range(len(gains)):
        i = pixel_of(cell, width)
        gains[cell] = both[i] / (due[i] + _FAINT)
        fits[cell] = known[i] * gains[cell] * max(both[i], ZERO) / (there[i] + _FAINT)
    contrast = np.float32(max(median(gains, fits, 8.0), 0.1))
    for i in range(len(out)):
        left = due[i] * contrast * contrast
        out[i] = (left - (contrast + contrast) * both[i]) / (max(left, there[i]) + _FAINT)
    return float(contrast)


@kernel
def fit(
    terms: Planes,
    seen: Planes,
    prior: Plane,
    columns: int,
    weights: Plane,
    colours: Planes,
    shading: Planes,
    spare: Planes,
) -> None:
    """Fit the (3, TERMS) `colours` and the `shading` to the cells `seen`, and weigh each by how well it agrees."""
    flat, errors = spare[0], spare[1]
    for c in range(3):
        for i in range(len(flat)):
            shading[c, i] = ONE
    for _ in range(_FITS):
        _fit_colours(terms, seen, shading, weights, colours, flat)
        clear(errors)
        for c in range(3):
            lit, shade = spare[2], shading[c]
            for i in range(len(flat)):
                level = ZERO
                for term in range(TERMS):
                    level += colours[c, term] * terms[term, i]
                flat[i], lit[i] = max(level, ZERO) + _DARK, seen[c, i] + _DARK
            _smooth_ratio(lit, flat, weights, columns, shade, spare[3:])
            for i in range(len(flat)):
                errors[i] += (lit[i] - shade[i] * flat[i]) ** 2
        for i in range(len(flat)):
            errors[i] = np.sqrt(errors[i])
        limit = np.float32(_OUTLIER * max(median(errors, weights, 255.0), _LEAST_ERROR))
        for i in range(len(flat)):
            weights[i] = prior[i] * max(ONE - (errors[i] / limit) ** 2, ZERO) ** 2


@kernel
def _fit_colours(terms: Planes, seen: Planes, shading: Planes, weights: Plane, colours: Planes, spare: Plane) -> None:
    """Solve the normal equations. A ridge keeps the map straight where the picture has no colours to tell."""
    system, total = scratch((TERMS, TERMS + 3), np.float64), dot(weights, terms[0]) + 1
    for row in range(TERMS):
        multiply(terms[row], weights, spare)
        for column in range(row + 1):
            system[row, column] = system[column, row] = dot(spare, terms[column])
        system[row, row] += total * (1e-6 if row == 0 else 1e-4 if row < 4 else 1e-3)
    for c in range(3):
        for i in range(len(spare)):
            spare[i] = weights[i] * ((seen[c, i] + _DARK) / shading[c, i] - _DARK)
        for row in range(TERMS):
            system[row, TERMS + c] = dot(spare, terms[row])
    for pivot in range(TERMS):
        for row in range(TERMS):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(TERMS + 3):
                system[row, column] -= factor * system[pivot, column]
    for c in range(3):
        for row in range(TERMS):
            colours[c, row] = system[row, TERMS + c] / system[row, row]


@kernel
def _smooth_ratio(seen: Plane, flat: Plane, weights: Plane, columns: int, ratio: Plane, spare: Planes) -> None:
    """Write the ratio of two images near each cell. Far from all weight, it tends to that of a wider region."""
    above, below, near_above, near_below = spare[0], spare[1], spare[2], spare[3]
    multiply(flat, weights, below)
    all_above, all_below = dot(below, seen), dot(below, flat)
    for i in range(len(ratio)):
        above[i], below[i], ratio[i] = below[i] * seen[i], below[i] * flat[i], (all_above + 1) / (all_below + 1)
    slack = np.float32(0.02 * all_below / len(ratio) + 1e-3)
    for widening in (3, 1):
        half = max(int(widening * _SHADING_REACH * math.sqrt(len(ratio)) + 0.5), 1)
        blur(above, columns, 2 * half, 0.9 * half + 0.35, near_above)  # Nearly a triangle.
        blur(below, columns, 2 * half, 0.9 * half + 0.35, near_below)
        for i in range(len(ratio)):
            ratio[i] = max((near_above[i] + slack * ratio[i]) / (near_below[i] + slack), np.float32(0.01))


@kernel
def predict(basis: Planes, colours: Plane, shading: Plane, width: int, expected: Plane) -> None:
    """Write one channel of the print as it should look."""
    from_cells(shading, width, expected)
    k0, k1, k2, k3, k4 = colours[0], colours[1], colours[2], colours[3], colours[4]
    k5, k6, k7, k8, k9 = colours[5], colours[6], colours[7], colours[8], colours[9]
    for i in range(len(expected)):
        b, g, r = basis[1, i], basis[2, i], basis[3, i]
        flat = k0 + b * (k1 + k4 * b + k5 * g + k6 * r) + g * (k2 + k7 * g + k8 * r) + r * (k3 + k9 * r)
        expected[i] = min(max((flat + _DARK) * expected[i] - _DARK, ZERO), _WHITE)


@kernel
def blur_for(contrast: float) -> float:
    """Return the sigma that makes a prediction as blurred as the frame, or 0 if the frame is sharp."""
    return min(_BLUR_PX * math.sqrt(1 / contrast - 1), _MAX_BLUR_PX) if contrast < _SHARP else 0.0


@kernel
def follow_light(terms: Planes, seen: Planes, weights: Plane, light: Volume[np.float32], spare: Planes) -> None:
    """Move `light` towards the brightness near each cell, in the colour cast of the whole.

    A local cast is more often the ink's. Pale cells count most for the cast, since paper shows the light's colour.
    """
    there, due, pale, brightness = spare[0], spare[1], spare[2], spare[3]
    for i in range(len(due)):
        b, g, r = terms[1, i] + ONE, terms[2, i] + ONE, terms[3, i] + ONE
        there[i] = _grey(seen[0, i], seen[1, i], seen[2, i]) + ONE
        due[i] = _grey(b, g, r) * _MID_GREY + ONE
        pale[i] = weights[i] * (min(b, g, r) * _MID_GREY + ONE) ** 2
    columns, tint = light.shape[1], scratch(3, np.float64)
    _smooth_ratio(there, due, weights, columns, brightness, spare[4:])
    for c in range(3):
        tint[c] = (dot(pale, seen[c]) + 1) / (_MID_GREY * (dot(pale, terms[c + 1]) + dot(pale, terms[0])) + 1)
    for c in range(3):
        cast = min(max(3 * tint[c] / (tint[0] + tint[1] + tint[2]), 1 / _MAX_CAST), _MAX_CAST)
        for y in range(light.shape[0]):
            for x in range(columns):
                gain, before = cast * min(max(brightness[y * columns + x], _LEAST_GAIN), _MAX_GAIN), light[y, x, c]
                light[y, x, c] = before + _LIGHT_RATE * (gain - before) if before > 0 else gain
