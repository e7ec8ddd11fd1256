"""A smooth displacement of the unit square: a cubic B-spline, whose knots hold (du, dv), row by row."""

import numpy as np
from numpy import float64

from recognizer.arrays import Matrix, Vector
from recognizer.geometry.least_squares import Linear
from recognizer.jit import kernel, scratch

KNOTS = 10  # Along each side. They follow one fold, or a wave and a half.
UNKNOWNS = 2 * KNOTS**2
_BAND = 2 * (3 * KNOTS + 4)  # A point ties together the unknowns that lie within so many of each other.
# Row i of a normal matrix holds its entries from column i on, from its place DIAGONAL. The spare places at both ends
# let every loop run in whole vectors.
DIAGONAL = 8
BAND_SHAPE = UNKNOWNS, DIAGONAL + _BAND + 12
# The roughness of a displacement is the sum of the squares of these differences of its knots, each along u and along
# v. The third ones let a curve go on as it was beyond the last patch. The lower ones bring a ripple back to the plane.
_DIFFERENCES = np.zeros((5, 4, 4))
_DIFFERENCES[0, 0], _DIFFERENCES[1, :2, :3] = (1, -3, 3, -1), ((1.7, -3.4, 1.7), (-1.7, 3.4, -1.7))
_DIFFERENCES[2, 0, :3], _DIFFERENCES[3, 0, :2], _DIFFERENCES[4, 0, 0] = (0.3, -0.6, 0.3), (0.4, -0.4), 0.35
_YIELD = 0.006  # A kind of difference whose RMS is this large counts half.

Four = tuple[float, float, float, float]


@kernel
def _basis(u: float) -> tuple[int, Four, Four]:
    """Return the first of the four knots that count at a place in [0, 1], their weights, and their slopes."""
    first = min(int(u * (KNOTS - 3)), KNOTS - 4)
    t = u * (KNOTS - 3) - first
    s, k = 1 - t, (KNOTS - 3) / 2
    weights = s * s * s / 6, t * t * (t / 2 - 1) + 2 / 3, s * s * (s / 2 - 1) + 2 / 3, t * t * t / 6
    return first, weights, (-k * s * s, k * t * (3 * t - 4), -k * s * (3 * s - 4), k * t * t)


@kernel
def displace(knots: Vector[float64], u: float, v: float) -> tuple[float, float, Linear]:
    """Return where a point moves to, and the slopes of that map. Outside the square it goes straight on."""
    held_u, held_v = min(u, 1.0) if u > 0 else 0.0, min(v, 1.0) if v > 0 else 0.0
    (column, across, across_slopes), (row, down, down_slopes) = _basis(held_u), _basis(held_v)
    du = dv = uu = uv = vu = vv = 0.0
    for j in range(4):
        at, a, b, slope_a, slope_b = 2 * ((row + j) * KNOTS + column), 0.0, 0.0, 0.0, 0.0
        for i in range(4):
            a, slope_a = a + across[i] * knots[at + 2 * i], slope_a + across_slopes[i] * knots[at + 2 * i]
            b, slope_b = b + across[i] * knots[at + 2 * i + 1], slope_b + across_slopes[i] * knots[at + 2 * i + 1]
        du, uu, uv = du + down[j] * a, uu + down[j] * slope_a, uv + down_slopes[j] * a
        dv, vu, vv = dv + down[j] * b, vu + down[j] * slope_b, vv + down_slopes[j] * b
    du, dv = du + uu * (u - held_u) + uv * (v - held_v), dv + vu * (u - held_u) + vv * (v - held_v)
    return u + du, v + dv, (1 + uu, uv, vu, 1 + vv)


@kernel
def add_roughness(band: Matrix[float64], knots: Vector[float64]) -> None:
    """Add the roughness to a normal matrix. A kind of difference that the knots already show much of counts less.

    So a sheet that is bent one way stays stiff the other, as paper does, and its plain parts follow the rest.
    """
    spots, weights = scratch(16, np.int64), scratch(16, float64)
    for way in range(2 * len(_DIFFERENCES)):
        count = wide = high = 0
        for k in range(16):
            weight = _DIFFERENCES[way >> 1, k & 3, k >> 2] if way & 1 else _DIFFERENCES[way >> 1, k >> 2, k & 3]
            if weight:
                spots[count], weights[count], wide, high = (
                    2 * ((k >> 2) * KNOTS + (k & 3)),
                    weight,
                    max(wide, k & 3),
                    k >> 2,
                )
                count += 1
        for axis in range(2):
            squares = 0.0
            for row in range(KNOTS - high):
                for first in range(2 * row * KNOTS + axis, 2 * ((row + 1) * KNOTS - wide), 2):
                    difference = 0.0
                    for a in range(count):
                        difference += weights[a] * knots[first + spots[a]]
                    squares += difference**2
            stiffness = 1 / (1 + squares / (KNOTS * _YIELD) ** 2)
            for a in range(count):
                for b in range(a + 1):
                    column, entry = DIAGONAL + spots[a] - spots[b], stiffness * weights[a] * weights[b]
                    for row in range(KNOTS - high):
                        for first in range(2 * row * KNOTS + axis, 2 * ((row + 1) * KNOTS - wide), 2):
                            band[first + spots[b], column] += entry


@kernel
def add_displacement(
    band: Matrix[float64], right: Vector[float64], u: float, v: float, information: Linear, wanted: tuple[float, float]
) -> None:
    """Add a point of the square that is `wanted` to move by so much."""
    (column, across, _), (row, down, _) = _basis(min(max(u, 0.0), 1.0)), _basis(min(max(v, 0.0), 1.0))
    rows = scratch((2, 4, 8), float64)  # Each axis's information, times the weight of each of the 32 unknowns.
    for k in range(64):
        axis, j, i = k >> 5, k >> 3 & 3, k & 7
        rows[axis, j, i] = down[j] * across[i >> 1] * information[2 * axis + (i & 1)]
    for k in range(32):
        j, i = k >> 3, k & 7
        own, weight = 2 * ((row + j) * KNOTS + column) + i, down[j] * across[i >> 1]
        right[own] += rows[i & 1, j, i & 6] * wanted[0] + rows[i & 1, j, i | 1] * wanted[1]
        for other in range(j, 4):
            out, source = band[own, DIAGONAL - i + 2 * KNOTS * (other - j) :], rows[i & 1, other]
            for n in range(8):
                out[n] += weight * source[n]


@kernel
def solve_banded(band: Matrix[float64], b: Vector[float64]) -> None:
    """Solve a positive definite system by elimination, into b."""
    for i in range(len(b)):
        own = band[i, DIAGONAL:]
        own[0] = 1 / max(own[0], 1e-12)
        for j in range(1, min(_BAND, len(b) - i)):
            factor, later, source = own[j] * own[0], band[i + j, DIAGONAL:], own[j:]
            b[i + j] -= factor * b[i]
            for k in range(0, _BAND - j, 4):
                p, q, r, s = source[k], source[k + 1], source[k + 2], source[k + 3]
                later[k], later[k + 1], later[k + 2], later[k + 3] = (
                    later[k] - factor * p,
                    later[k + 1] - factor * q,
                    later[k + 2] - factor * r,
                    later[k + 3] - factor * s,
                )
    for i in range(len(b) - 1, -1, -1):
        own, rest = band[i, DIAGONAL:], b[i]
        for j in range(1, min(_BAND, len(b) - i)):
            rest -= own[j] * b[i + j]
        b[i] = rest * own[0]
