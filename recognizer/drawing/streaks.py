"""How far a print moved while the shutter was open.

The last frame gives the direction, but not the length, since a shutter may be open for any share of a frame. So strips
of the frame are compared with the picture's own, streaked by each length in turn. Strips across the motion are blurred
only by the lens and by misalignment, and that much is taken off.
"""

import math

import numpy as np

from recognizer.arrays import Vector, Volume
from recognizer.drawing.raster import Mesh
from recognizer.jit import clear, kernel, scratch

_MIN_PX = 3.0  # A shorter streak is hardly softer than any overlay, and cannot be told from the lens's blur.
_MAX_SHUTTER = 1.25  # Of the last frame's motion. A print that speeds up has gone further in its own exposure.
_LENGTHS = 20  # Streaks are tried from 1 to this many steps. The longest spans `_MAX_SHUTTER`, or more.
_COMPARED = 28  # Steps of a strip. The picture's own is longer.
_SLIP = 2  # Steps by which a strip may be out of place. A streaked print is tracked less well.
_OWN = _COMPARED + _LENGTHS + 2 * _SLIP
_MAX_STRIP = 0.8  # Of the print. On a small one, the longest streaks are not tried.
_SITES = 6  # Strips lie on a lattice with this many along each side of what is in view.
_MAX_TAPS = 3  # Along a step of a strip.
_MIN_STRIPS = 4  # With fewer that match, the streak is taken to be as long as it was.
_MIN_MATCH = 0.5  # Of a strip's variance, what the picture must explain. A covered or plain one has less.
_NOISE = 2.0  # Levels, in the slopes of a plain strip.

Pair = tuple[float, float]


@kernel
def measure_streak(
    frame: Volume[np.uint8], picture: Volume[np.uint8], mesh: Mesh, before: Mesh, streak: Vector[np.float64]
) -> None:
    """Write the streak of a print whose `picture` lies on `mesh`, and lay on `before` in the last frame.

    `streak` gets its extent along the picture's width and height, as shares of those: zeros if the print is sharp. Its
    third number starts as zero, and keeps the last length in pixels.
    """
    streak[0] = streak[1] = 0.0
    (du, dv), (uu, uv, vv) = _motion(mesh, before, frame.shape[1], frame.shape[0])
    moved_px = math.sqrt(uu * du * du + 2 * uv * du * dv + vv * dv * dv)
    if not _MIN_PX <= moved_px < math.inf:
        streak[2] = 0.0
        return
    most_px = _MAX_STRIP / _OWN * math.sqrt((uu * vv - uv * uv) / max(uu, vv))
    step_px = max(min(moved_px * _MAX_SHUTTER / _LENGTHS, most_px), 1.0)
    along, area = (du * step_px / moved_px, dv * step_px / moved_px), math.sqrt(uu * vv - uv * uv)
    across = -(uv * along[0] + vv * along[1]) / area, (uu * along[0] + uv * along[1]) / area
    blur = _blur(frame, picture, mesh, along, across, step_px, 0.0)
    if blur * step_px >= _MIN_PX:
        lens = _blur(frame, picture, mesh, across, along, step_px, blur)
        blur = math.sqrt(max(blur * blur - max(lens, 1.0) ** 2, 0.0))
    streak[2] = min(blur * step_px if blur >= 0 else streak[2], _MAX_SHUTTER * moved_px)
    if streak[2] >= _MIN_PX:
        streak[0], streak[1] = streak[2] / moved_px * du, streak[2] / moved_px * dv


@kernel
def _motion(mesh: Mesh, before: Mesh, width: int, height: int) -> tuple[Pair, tuple[float, float, float]]:
    """Return the shift of the picture that best explains the motion in view, and the metric that gives its pixels."""
    rows, columns = mesh.shape[0] - 1, mesh.shape[1] - 1
    uu = uv = vv = um = vm = count = 0.0
    for i in range(rows):
        for j in range(columns):
            x, y = mesh[i, j, 0], mesh[i, j, 1]
            xu, yu = (mesh[i, j + 1, 0] - x) * columns, (mesh[i, j + 1, 1] - y) * columns
            xv, yv = (mesh[i + 1, j, 0] - x) * rows, (mesh[i + 1, j, 1] - y) * rows
            dx, dy = x - before[i, j, 0], y - before[i, j, 1]
            if 0 <= x < width and 0 <= y < height and abs(xu + xv + dx) < math.inf:
                uu, uv, vv = uu + xu * xu + yu * yu, uv + xu * xv + yu * yv, vv + xv * xv + yv * yv
                um, vm, count = um + xu * dx + yu * dy, vm + xv * dx + yv * dy, count + 1
    determinant = uu * vv - uv * uv
    shift = (vv * um - uv * vm) / determinant, (uu * vm - uv * um) / determinant
    return shift, (uu / count, uv / count, vv / count)


@kernel
def _blur(
    frame: Volume[np.uint8], picture: Volume[np.uint8], mesh: Mesh, step: Pair, side: Pair, step_px: float, smear: float
) -> float:
    """Return by how many steps the frame is blurred in their direction, or -1 if too few strips tell.

    It is known to be blurred by `smear` steps to the `side`.
    """
    seen, own = scratch(_COMPARED, np.float64), scratch(_OWN, np.float64)
    matches, totals, strips = scratch(_LENGTHS, np.float64), scratch(_LENGTHS, np.float64), 0
    reach = (len(own) - 1) / 2
    room_u, room_v = (reach * abs(step[0]) + abs(side[0])), (reach * abs(step[1]) + abs(side[1]))
    width, height = picture.shape[1], picture.shape[0]
    own_step, own_side = (step[0] * width, step[1] * height), (side[0] * width, side[1] * height)
    left, top, right, bottom = _in_view(mesh, frame.shape[1], frame.shape[0])
    left, top, right, bottom = left + room_u, top + room_v, right - room_u, bottom - room_v
    clear(totals)
    for site in range(_SITES**2 if left < right and top < bottom else 0):
        u = left + (site % _SITES + 0.5) / _SITES * (right - left)
        v = top + (site // _SITES + 0.5) / _SITES * (bottom - top)
        if not _frame_strip(frame, mesh, (u, v), step, side, step_px, seen):
            continue
        for k in range(len(own)):
            at = u * width - 0.5 + (k - reach) * own_step[0], v * height - 0.5 + (k - reach) * own_step[1]
            own[k] = _mean(picture, at, own_step, own_side, math.sqrt(4 + smear * smear))
        if _match(seen, own, matches) >= _MIN_MATCH:
            strips += 1
            for k in range(_LENGTHS):
                totals[k] += matches[k]
    best = 0
    for k in range(_LENGTHS):
        best = k if totals[k] > totals[best] else best
    shift = 0.0
    if 0 < best < _LENGTHS - 1:
        less, more = totals[best] - totals[best - 1], totals[best] - totals[best + 1]
        shift = (less - more) / (2 * (less + more))
    return best + 1 + shift if strips >= _MIN_STRIPS else -1.0


@kernel
def _in_view(mesh: Mesh, width: int, height: int) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom of the part of the picture that is in the frame."""
    left, top, right, bottom = 1.0, 1.0, 0.0, 0.0
    for i in range(mesh.shape[0]):
        for j in range(mesh.shape[1]):
            if 0 <= mesh[i, j, 0] < width and 0 <= mesh[i, j, 1] < height:
                u, v = j / (mesh.shape[1] - 1), i / (mesh.shape[0] - 1)
                left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    return left, top, right, bottom


@kernel
def _frame_strip(
    frame: Volume[np.uint8], mesh: Mesh, centre: Pair, step: Pair, side: Pair, step_px: float, out: Vector[np.float64]
) -> bool:
    """Write the levels along a strip that is two steps wide, and return whether it is all in view."""
    x0, y0 = _on_mesh(mesh, centre[0], centre[1])
    x1, y1 = _on_mesh(mesh, centre[0] + step[0], centre[1] + step[1])
    x2, y2 = _on_mesh(mesh, centre[0] + side[0], centre[1] + side[1])
    if not abs((x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)) > step_px * step_px / 2:  # It curves out of sight.
        return False
    for k in range(len(out)):
        steps = k - (len(out) - 1) / 2
        x, y = _on_mesh(mesh, centre[0] + steps * step[0], centre[1] + steps * step[1])
        if not (0 <= x < frame.shape[1] and 0 <= y < frame.shape[0]):
            return False
        out[k] = _mean(frame, (x, y), (x1 - x0, y1 - y0), (x2 - x0, y2 - y0), 2.0)
    return True


@kernel
def _match(seen: Vector[np.float64], own: Vector[np.float64], matches: Vector[np.float64]) -> float:
    """Write the share of a strip's slopes that each length of streak explains, and return the largest."""
    streaked, best = scratch(_COMPARED + 2 * _SLIP, np.float64), 0.0
    slopes, wanted = scratch(_COMPARED - 2, np.float64), scratch(len(streaked) - 2, np.float64)
    there = floor = _COMPARED * _NOISE**2
    for k in range(len(slopes)):
        slopes[k] = seen[k + 2] - seen[k]
        there += slopes[k] ** 2
    clear(streaked)
    clear(matches)
    for length in range(1, _LENGTHS + 1):
        for k in range(len(streaked)):  # Each length adds half a step at both ends.
            streaked[k] += (own[k + _LENGTHS // 2 - length // 2] + own[k + _LENGTHS // 2 + length // 2]) / 2
        for k in range(len(wanted)):
            wanted[k] = (streaked[k + 2] - streaked[k]) / length
        for slip in range(2 * _SLIP + 1):
            both, due = 0.0, floor
            for k in range(len(slopes)):
                both, due = both + slopes[k] * wanted[k + slip], due + wanted[k + slip] ** 2
            matches[length - 1] = max(matches[length - 1], max(both, 0.0) ** 2 / (there * due))
        best = max(best, matches[length - 1])
    return best


@kernel
def _on_mesh(mesh: Mesh, u: float, v: float) -> Pair:
    across, down = u * (mesh.shape[1] - 1), v * (mesh.shape[0] - 1)
    j, i = min(max(int(across), 0), mesh.shape[1] - 2), min(max(int(down), 0), mesh.shape[0] - 2)
    s, t = across - j, down - i
    a, b, c, d = (1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t
    return (
        a * mesh[i, j, 0] + b * mesh[i, j + 1, 0] + c * mesh[i + 1, j, 0] + d * mesh[i + 1, j + 1, 0],
        a * mesh[i, j, 1] + b * mesh[i, j + 1, 1] + c * mesh[i + 1, j, 1] + d * mesh[i + 1, j + 1, 1],
    )


@kernel
def _mean(image: Volume[np.uint8], at: Pair, step: Pair, side: Pair, width: float) -> float:
    """Return the mean green, or grey, of a rectangle that is one step long and `width` sides wide."""
    long = min(max(int(math.sqrt(step[0] ** 2 + step[1] ** 2) / 1.5 + 0.5), 1), _MAX_TAPS)
    wide = min(max(int(math.sqrt(side[0] ** 2 + side[1] ** 2) * width / 1.5 + 0.5), 2), 2 * _MAX_TAPS)
    last_x, last_y, channel, total = image.shape[1] - 1, image.shape[0] - 1, min(image.shape[2] - 1, 1), 0.0
    for i in range(long):
        for j in range(wide):
            s, t = (i + 0.5) / long - 0.5, ((j + 0.5) / wide - 0.5) * width
            x, y = at[0] + s * step[0] + t * side[0], at[1] + s * step[1] + t * side[1]
            x, y = min(x, last_x) if x > 0 else 0.0, min(y, last_y) if y > 0 else 0.0
            left, top = np.uint64(int(x)), np.uint64(int(y))
            right, bottom = np.uint64(min(int(x) + 1, last_x)), np.uint64(min(int(y) + 1, last_y))
            s, t = x - int(x), y - int(y)
            upper = (1 - s) * image[top, left, channel] + s * image[top, right, channel]
            total += (1 - t) * upper + t * ((1 - s) * image[bottom, left, channel] + s * image[bottom, right, channel])
    return total / (long * wide)
