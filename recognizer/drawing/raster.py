"""Resampling between a picture and the screen, through a mesh.

A mesh is a (rows + 1, columns + 1, 2) lattice of positions on screen, evenly spaced over a picture. A quad with a NaN
corner is not seen. Each other quad is drawn by its own homography, so a flat print is exact however coarse the mesh.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from recognizer.arrays import Matrix, Vector, Volume
from recognizer.drawing.planes import HALF, ONE, ZERO, Planes, above
from recognizer.jit import clear, kernel, scratch, view

Mesh = Volume[np.float64]

_TILE_WIDTH, _TILE_HEIGHT = 64, 48  # A larger quad is scanned in parts.
TILE = _TILE_WIDTH * _TILE_HEIGHT
_FADE_QUADS = 4  # An edge fades in over one pixel, which may be this many quads.
_NEXT = np.uint64(1)  # An unsigned index is spared the test for counting from the end.
U, V, COVERAGE = 0, 1, 2  # What a scan gives for each pixel: its place on the mesh, and its share inside the edge.


class Quad(NamedTuple):
    """A quad's part of the screen."""

    row: int
    column: int
    left: int
    top: int
    tiles_across: int
    tiles: int  # 0 if it is not seen.
    u_step: float  # The most that a step of one pixel moves, as a share of the mesh's width,
    v_step: float  # and of its height.


@kernel
def _is_seen(mesh: Mesh, i: int, j: int) -> bool:
    if not (0 <= i < mesh.shape[0] - 1 and 0 <= j < mesh.shape[1] - 1):
        return False
    # `math.isfinite` subtracts a number from itself, which the compiler may cancel if that is a sum.
    return bool(abs(mesh[i, j, 0] + mesh[i, j + 1, 0] + mesh[i + 1, j, 0] + mesh[i + 1, j + 1, 0]) < math.inf)


@kernel
def _span(mesh: Mesh, i: int, j: int, axis: int, side: int) -> tuple[int, int, float, float]:
    """Return a quad's first pixel on an axis of the screen and their number, and its mean width and height there."""
    a, b, c, d = mesh[i, j, axis], mesh[i, j + 1, axis], mesh[i + 1, j + 1, axis], mesh[i + 1, j, axis]
    first = math.ceil(min(max(min(a, b, c, d), 0.0), side))
    end = math.ceil(min(max(a, b, c, d, 0.0), side))
    return first, end - first, (b - a + c - d) / 2, (d - a + c - b) / 2


@kernel
def quad_at(mesh: Mesh, index: int, width: int, height: int) -> Quad:
    """Return a mesh's quad, counted row by row, on a screen of a size."""
    rows, columns = mesh.shape[0] - 1, mesh.shape[1] - 1
    i, j = index // columns, index % columns
    if _is_seen(mesh, i, j):
        left, wide, ux, vx = _span(mesh, i, j, 0, width)
        top, high, uy, vy = _span(mesh, i, j, 1, height)
        area, across = abs(ux * vy - uy * vx), (wide + _TILE_WIDTH - 1) // _TILE_WIDTH
        if area > 0:
            tiles = across * ((high + _TILE_HEIGHT - 1) // _TILE_HEIGHT)
            u_step, v_step = math.sqrt(vx**2 + vy**2) / area / columns, math.sqrt(ux**2 + uy**2) / area / rows
            return Quad(i, j, left, top, across, tiles, u_step, v_step)
    return Quad(i, j, 0, 0, 0, 0, 0.0, 0.0)


@kernel
def quad_count(mesh: Mesh) -> int:
    return int((mesh.shape[0] - 1) * (mesh.shape[1] - 1))


@kernel
def measure(mesh: Mesh, width: int, height: int, sizes: Matrix[np.float64]) -> None:
    """Write the (width, height) at which a picture has a pixel for each on screen: where it is largest, then smallest.

    `sizes` starts as zeros, and stays so if nothing is in view.
    """
    for index in range(quad_count(mesh)):
        quad = quad_at(mesh, index, width, height)
        for axis in range(2 if quad.tiles else 0):
            size = max(1 / (quad.v_step if axis else quad.u_step), 1.0)
            sizes[0, axis], sizes[1, axis] = max(sizes[0, axis], size), min(sizes[1, axis] or size, size)


@kernel
def span_of(
    mesh: Mesh, quad: Quad, tile: int, width: int, height: int, pixels: Vector[np.int32], places: Planes
) -> int:
    """List the indices of a tile's pixels that are in a quad, with their `places`, and return their number.

    Two quads work out their common edge from the same numbers in the same order, so each pixel falls to just one.
    """
    i, j = quad.row, quad.column
    left, top = quad.left + tile % quad.tiles_across * _TILE_WIDTH, quad.top + tile // quad.tiles_across * _TILE_HEIGHT
    right, rows = min(left + _TILE_WIDTH, width), min(_TILE_HEIGHT, height - top)
    starts, ends = scratch(_TILE_HEIGHT, np.int32), scratch(_TILE_HEIGHT, np.int32)
    for row in range(rows):
        starts[row] = right
    for i0, j0, i1, j1 in ((i, j, i, j + 1), (i + 1, j, i + 1, j + 1), (i, j, i + 1, j), (i, j + 1, i + 1, j + 1)):
        x0, y0, y1 = mesh[i0, j0, 0], mesh[i0, j0, 1], mesh[i1, j1, 1]
        slope = (mesh[i1, j1, 0] - x0) / (y1 - y0)
        first, last = min(max(min(y0, y1), top), top + rows), min(max(y0, y1, top), top + rows)
        for y in range(math.ceil(first), math.ceil(last)):
            x = math.ceil(min(max(x0 + (y - y0) * slope, left), right))
            starts[y - top], ends[y - top] = min(starts[y - top], x), max(ends[y - top], x)
    count = 0
    for row in range(rows):
        start, length = starts[row], max(ends[row] - starts[row], 0)
        indices, xs = view(pixels, count, length, np.int32), view(places[U], count, length, np.float32)
        ys = view(places[V], count, length, np.float32)
        for k in range(length):
            indices[k], xs[k], ys[k] = (top + row) * width + start + k, np.int32(start - left + k), row
        count += length
    _locate(mesh, quad, left, top, count, places)
    return count


@kernel
def _locate(mesh: Mesh, quad: Quad, left: int, top: int, count: int, places: Planes) -> None:
    """Turn pixels' distances from (left, top) into places on the mesh, from -0.5 to 0.5, and write their coverage."""
    i, j = quad.row, quad.column
    x0, y0 = mesh[i, j, 0], mesh[i, j, 1]
    ax, ay, bx, by = mesh[i, j + 1, 0] - x0, mesh[i, j + 1, 1] - y0, mesh[i + 1, j, 0] - x0, mesh[i + 1, j, 1] - y0
    cx, cy, x0, y0 = mesh[i + 1, j + 1, 0] - x0, mesh[i + 1, j + 1, 1] - y0, left - x0, top - y0
    # In axes along the two edges from its first corner, the quad's last corner is at (p, q), and a pixel at (a, b).
    area = ax * by - ay * bx
    p, q = (cx * by - cy * bx) / area, (ax * cy - ay * cx) / area
    a0, a_x, a_y = np.float32((x0 * by - y0 * bx) / area), np.float32(by / area), np.float32(-bx / area)
    b0, b_x, b_y = np.float32((ax * y0 - ay * x0) / area), np.float32(-ay / area), np.float32(ax / area)
    to_s, to_t = np.float32((p + q - 1) / p), np.float32((p + q - 1) / q)
    u_size, v_size = np.float32(1 / (mesh.shape[1] - 1)), np.float32(1 / (mesh.shape[0] - 1))
    u0, v0 = np.float32(j) * u_size - HALF, np.float32(i) * v_size - HALF
    s_px, t_px = np.float32(u_size / quad.u_step), np.float32(v_size / quad.v_step)
    before, after = _room(mesh, i, j, 0, -1), _room(mesh, i, j, 0, 1) + ONE
    over, under = _room(mesh, i, j, -1, 0), _room(mesh, i, j, 1, 0) + ONE
    us, vs, coverage = places[U], places[V], places[COVERAGE]
    for k in range(count):
        a, b = a0 + a_x * us[k] + a_y * vs[k], b0 + b_x * us[k] + b_y * vs[k]
        w = ONE + a * (to_s - ONE) + b * (to_t - ONE)
        s, t = within(a * to_s / w, ONE), within(b * to_t / w, ONE)
        us[k], vs[k] = u0 + s * u_size, v0 + t * v_size
        coverage[k] = within(min(before + s, after - s) * s_px, ONE) * within(min(over + t, under - t) * t_px, ONE)


@kernel
def _room(mesh: Mesh, i: int, j: int, down: int, across: int) -> np.float32:
    """Return how many quads lie between one and the edge of what is seen, in a direction."""
    for step in range(1, _FADE_QUADS + 1):
        if not _is_seen(mesh, i + step * down, j + step * across):
            return np.float32(step - 1)
    return np.float32(1e6)


@kernel
def within(value: np.float32, most: np.float32) -> np.float32:
    """Clamp from 0. NaN, which a folded quad can give, becomes 0."""
    value = value if value > ZERO else ZERO
    return value if value < most else most


@kernel
def unwarp(image: Volume[np.uint8], mesh: Mesh, width: int, samples: int, out: Planes) -> None:
    """Write three planes of what lies on a mesh, face on, and a fourth that is 1 where that is in the image.

    Each pixel is the mean of `samples` x `samples` points. Within a quad they are spaced evenly, which is near enough.
    """
    rows, columns, height = mesh.shape[0] - 1, mesh.shape[1] - 1, out.shape[1] // width
    stride, channels = image.shape[1] * image.shape[2], image.shape[2]
    last_x, last_y = np.float32(image.shape[1] - 1), np.float32(image.shape[0] - 1)
    levels, next_channel = view(image, 0, image.size, np.uint8), np.uint64(channels > 1)
    line, weight = scratch((columns + 1, 2), np.float32), np.float32(1 / samples**2)
    clear(out[:4])
    for y in range(height * samples):
        place = (y + 0.5) * rows / (height * samples)
        i = int(place)
        for j in range(columns + 1):
            for axis in range(2):
                line[j, axis] = mesh[i, j, axis] + (place - i) * (mesh[i + 1, j, axis] - mesh[i, j, axis])
        along, step = 0.5 * columns / (width * samples), columns / (width * samples)
        for pixel in range(y // samples * width, (y // samples + 1) * width):
            at = np.uint64(pixel)
            b, g, r, inside = out[0, at], out[1, at], out[2, at], out[3, at]
            for _ in range(samples):
                node, share = np.uint64(np.int64(along)), np.float32(along - int(along))
                along += step
                x_px = line[node, 0] + share * (line[node + _NEXT, 0] - line[node, 0])
                y_px = line[node, 1] + share * (line[node + _NEXT, 1] - line[node, 1])
                x_in, y_in = within(x_px, last_x), within(y_px, last_y)
                inside += weight if abs(x_px - x_in) + abs(y_px - y_in) <= HALF else ZERO
                left, top = int(x_in), int(y_in)
                first = np.uint64(top * stride + left * channels)
                right, down = np.uint64(channels if x_in < last_x else 0), np.uint64(stride if y_in < last_y else 0)
                shares = x_in - np.float32(left), y_in - np.float32(top)
                b += weight * _between(levels, first, right, down, shares)
                g += weight * _between(levels, first + next_channel, right, down, shares)
                r += weight * _between(levels, first + next_channel + next_channel, right, down, shares)
            out[0, at], out[1, at], out[2, at], out[3, at] = b, g, r, inside
    above(out[3], 0.99, out[3])


@kernel
def _between(
    levels: Vector[Any], at: np.uint64, right: np.uint64, down: np.uint64, shares: tuple[np.float32, np.float32]
) -> np.float32:
    a, b = np.float32(levels[at]), np.float32(levels[at + right])
    c, d = np.float32(levels[at + down]), np.float32(levels[at + down + right])
    upper, lower = a + shares[0] * (b - a), c + shares[0] * (d - c)
    return upper + shares[1] * (lower - upper)


@kernel
def paint_matte(matte: Matrix[np.float32], mesh: Mesh, reach: float, image: Volume[np.uint8]) -> None:
    """Add a print's matte to an image that starts as zeros. `mesh` is in its pixels, and spans `reach` times the print.

    The first channel becomes 255 where any print is seen; a fourth, where a print is occluded and none is seen.
    """
    height, width, channels = image.shape
    levels, shares = view(image, 0, image.size, np.uint8), view(matte, 0, matte.size, np.float32)
    last_x, last_y = np.float32(matte.shape[1] - 1), np.float32(matte.shape[0] - 1)
    x_scale, y_scale = np.float32(reach * matte.shape[1]), np.float32(reach * matte.shape[0])
    pixels, places = scratch(TILE, np.int32), scratch((3, TILE), np.float32)
    for index in range(quad_count(mesh)):
        quad = quad_at(mesh, index, width, height)
        for tile in range(quad.tiles):
            for k in range(span_of(mesh, quad, tile, width, height, pixels, places)):
                x = within(places[U, k] * x_scale + HALF * last_x, last_x)
                y = within(places[V, k] * y_scale + HALF * last_y, last_y)
                left, top = int(x), int(y)
                right, down = np.uint64(x < last_x), np.uint64(matte.shape[1] if y < last_y else 0)
                between = x - np.float32(left), y - np.float32(top)
                seen = _between(shares, np.uint64(top * matte.shape[1] + left), right, down, between)
                at, whole = pixels[k] * channels, np.float32(255) * places[COVERAGE, k]
                levels[at] = max(levels[at], int(whole * seen + HALF))
                if channels == 4:
                    levels[at + 3] = min(max(levels[at + 3], int(whole * (ONE - seen) + HALF)), 255 - levels[at])
