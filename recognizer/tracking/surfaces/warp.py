"""A warp: the map from a picture, as the unit square, to where its print lies in one frame.

Kernels take its parameters, and read them only through the functions here. A flat print's are a homography, a bent
one's go on with the knots of its bend, and a cone's or a box's are a pose.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float64

from recognizer.arrays import Floats, Matrix, Vector, Volume
from recognizer.geometry import homography
from recognizer.geometry.least_squares import Linear, add_point, solve
from recognizer.geometry.rigid import copy
from recognizer.geometry.solids import facing_arc, is_box
from recognizer.geometry.spline import UNKNOWNS, displace
from recognizer.jit import kernel, scratch, shared_kernel
from recognizer.tracking.surfaces import bend, posed
from recognizer.tracking.surfaces.points import Point, Points, error_of, weight_of
from recognizer.tracking.surfaces.posed import FIRMNESS, FIRMNESSES, POSED, SOLID

FLAT, BENT = 9, 9 + UNKNOWNS + 1  # The numbers of their parameters, which with POSED tell the kinds apart.

# How firmly a refit holds on to its start, against a point's weight of 1. It settles only what the points leave open.
_STIFFNESS = 2.0, 10.0  # For the affine part, and for the perspective.
_NARROWING = 0.65  # Of the cutoff, from one step of a refit to the next.
_MAX_SHORTENING = 25  # A print at 87.7 degrees.
_GRAZING = 3.3  # A shortening of 72 degrees. Beyond it, a solid's sides are too blurred and shaded to be measured.
_LATTICE = 16  # Points along a side, at which a warp's extent is measured.


@dataclass(frozen=True, slots=True, eq=False)
class Warp:
    parameters: Floats

    @staticmethod
    def of(frame_from_square: Floats) -> "Warp":
        """Return a flat print's warp, from a (3, 3) homography."""
        return Warp(np.array(frame_from_square, float64).reshape(9))

    @property
    def is_flat(self) -> bool:
        return len(self.parameters) == FLAT

    @property
    def is_bent(self) -> bool:
        return len(self.parameters) == BENT

    @property
    def is_posed(self) -> bool:
        return len(self.parameters) == POSED

    def bendable(self) -> "Warp":
        """Return a flat warp as one that may bend."""
        return Warp(np.concatenate([self.parameters, np.zeros(BENT - FLAT)]))

    def loosened(self) -> "Warp":
        """Return a posed warp whose pinhole, if that is a guess, gives way more."""
        loose = self.parameters.copy()
        loose[FIRMNESS] = FIRMNESSES[0 if loose[FIRMNESS] == FIRMNESSES[0] else 2]
        return Warp(loose)

    def project(self, square_xy: Floats) -> Floats:
        """Return where (..., 2) points of the unit square lie in the frame, or NaN where the print faces away."""
        xy = np.array(square_xy, float64, order="C")
        project_all(self.parameters, xy.reshape(-1, 2))
        return xy

    def mesh(self, rows: int, columns: int, margin: tuple[float, float] = (0.0, 0.0)) -> Floats:
        """Return the (rows + 1, columns + 1, 2) corners of a grid over the picture and a margin, as `project` does."""
        mesh = np.empty((rows + 1, columns + 1, 2))
        fill_mesh(self.parameters, *margin, mesh)
        return mesh

    def refit(self, points: Points, first_cutoff: float, last_cutoff: float) -> "Warp":
        """Return the warp that is fitted to points of which many may be wrong, and fill in their errors."""
        parameters = self.parameters.copy()
        refit(parameters, points, float(first_cutoff), float(last_cutoff))
        return Warp(parameters)

    def turned(self, quarters: int) -> "Warp":
        """Return the same print with the picture turned on it by so many quarter turns. A solid spins."""
        parameters = self.parameters.copy()
        turn_picture(parameters, quarters)
        return Warp(parameters)


@kernel
def project(warp: Vector[float64], u: float, v: float) -> tuple[float, float, Linear]:
    """Return a point's (x, y) and d(x, y) / d(u, v). Where the print faces away, x and y are NaN."""
    if len(warp) == FLAT:
        x, y, slopes = homography.project(warp, u, v)
    else:
        x, y, slopes = posed.project(warp, u, v) if len(warp) == POSED else bend.project(warp, u, v)
    return (x, y, slopes) if slopes[0] * slopes[3] > slopes[1] * slopes[2] else (math.nan, math.nan, slopes)


@kernel
def unproject(warp: Vector[float64], x: float, y: float) -> tuple[float, float]:
    """Return the (u, v) that is seen at a point of the frame. Off the print, it is outside the unit square, or NaN."""
    if len(warp) == FLAT:
        return homography.unproject(warp, x, y)
    return posed.unproject(warp, x, y) if len(warp) == POSED else bend.unproject(warp, x, y)


@kernel
def is_grazing(warp: Vector[float64], slopes: Linear) -> bool:
    """Return whether a solid is seen too much from the side to count, where these are its slopes in equal units."""
    a, b, c, d = slopes
    return len(warp) == POSED and a * a + b * b + c * c + d * d > (_GRAZING + 1 / _GRAZING) * (a * d - b * c)


@shared_kernel
def refit(warp: Vector[float64], points: Points, cutoff: float, last_cutoff: float) -> None:
    """Take Gauss-Newton steps with Tukey's weights, whose cutoff narrows; then fill in the points' errors."""
    normal, step, jacobian, moved = (
        scratch((8, 8), float64),
        scratch(8, float64),
        scratch((2, 8), float64),
        scratch(8, float64),
    )
    while len(warp) == POSED:
        posed.step(warp, points, cutoff)
        if cutoff == 0:
            return
        cutoff = max(_NARROWING * cutoff, last_cutoff) if cutoff > last_cutoff else 0.0
    flexing = False  # A bend's knots take turns with its homography.
    while True:
        for i in range(8):
            for j in range(8):
                normal[i, j] = _STIFFNESS[i // 6] if i == j else 0.0
            step[i] = -normal[i, i] * moved[i]
        for p in points:
            u, v = (p.u, p.v) if len(warp) == FLAT else displace(warp[FLAT:], p.u, p.v)[:2]
            x, y, slopes = homography.project(warp, u, v)
            p.error = error_of(p, x, y)
            weight = weight_of(p, cutoff)
            if weight and not flexing:
                homography.differentiate(u, v, slopes, jacobian)
                add_point(normal, step, jacobian, (weight * p.xx, weight * p.xy, weight * p.yy), (p.x - x, p.y - y))
        if cutoff == 0:
            return
        if flexing:
            bend.refit_knots(warp, points, cutoff)
        else:
            solve(normal, step)
            homography.advance(warp, step)
            for i in range(8):
                moved[i] += step[i]
            if len(warp) == BENT:
                flexing = True
                continue
        cutoff = max((_NARROWING**3 if flexing else _NARROWING) * cutoff, last_cutoff) if cutoff > last_cutoff else 0.0


@kernel
def flatten(warp: Vector[float64], patches: Points, flat: Vector[float64]) -> None:
    """Fill in the flat warp that comes closest to a flat or bent one, at some patches."""
    points = scratch(len(patches), Point)
    copy(warp[:FLAT], flat)
    if len(warp) == BENT:
        projected(warp, patches, points)
        refit(flat, points, 1e4, 5e3)


@kernel
def projected(warp: Vector[float64], patches: Points, points: Points) -> None:
    """Fill in points of equal weight, which lie where a warp puts the patches."""
    for i in range(len(points)):
        p = points[i]
        p.u, p.v, p.xx, p.yy, p.weight = patches[i].u, patches[i].v, 1, 1, 1
        p.x, p.y, _ = project(warp, p.u, p.v)


@kernel
def extent(
    warp: Vector[float64], width: int, height: int, frame_width: int, frame_height: int
) -> tuple[float, float, float]:
    """Return how large the part in view is, of a picture of this size. All are zero for a warp that no camera gives.

    They are the frame's pixels to one of the picture, the side of a square of that part's area, and its thickness.
    """
    seen, area, distortion = 0, 0.0, 0.0
    for k in range(_LATTICE**2):
        x, y, (xu, xv, yu, yv) = project(warp, (k % _LATTICE + 0.5) / _LATTICE, (k // _LATTICE + 0.5) / _LATTICE)
        in_frame = 0 <= x < frame_width and 0 <= y < frame_height
        if in_frame and not is_grazing(warp, (xu / width, xv / height, yu / width, yv / height)):
            determinant = (xu * yv - xv * yu) / (width * height)
            seen, area = seen + 1, area + determinant
            distortion += ((xu * xu + yu * yu) / width**2 + (xv * xv + yv * yv) / height**2) / determinant
    # The mean distortion is t + 1 / t, for a shortening t.
    shortening = (distortion + math.sqrt(max(distortion**2 - 4 * seen**2, 0.0))) / (2 * seen)
    if seen < 2 or not (shortening < _MAX_SHORTENING and area < 1e6 * seen):
        return 0.0, 0.0, 0.0
    scale, side = math.sqrt(area / seen), math.sqrt(area * width * height) / _LATTICE
    return scale, side, min(side, scale * min(width, height)) / math.sqrt(shortening)


@kernel
def project_all(warp: Vector[float64], xy: Matrix[float64]) -> None:
    for i in range(len(xy)):
        xy[i, 0], xy[i, 1], _ = project(warp, xy[i, 0], xy[i, 1])


@kernel
def fill_mesh(warp: Vector[float64], margin_u: float, margin_v: float, mesh: Volume[float64]) -> None:
    """A node just behind a cone's horizon is moved onto that, so that the mesh reaches the edge of what is seen."""
    rows, columns, middle, reach = mesh.shape[0] - 1, mesh.shape[1] - 1, 0.0, math.inf
    if len(warp) == POSED and not is_box(warp[SOLID:]):
        middle, reach = facing_arc(warp[SOLID:], posed.eye_of(warp))
    for j in range(rows + 1):
        for i in range(columns + 1):
            u, v = i / columns * (1 + 2 * margin_u) - margin_u, j / rows * (1 + 2 * margin_v) - margin_v
            if reach < math.inf:
                turn = math.tau / warp[SOLID + 3]
                off = u - middle - turn * math.floor((u - middle) / turn + 0.5)
                beyond = abs(off) - 0.999 * reach
                u -= math.copysign(beyond, off) if 0 < beyond < (1 + 2 * margin_u) / columns else 0.0
            mesh[j, i, 0], mesh[j, i, 1], _ = project(warp, u, v)


@kernel
def turn_picture(warp: Vector[float64], quarters: int) -> None:
    if len(warp) == POSED:
        posed.spin(warp, quarters)
        return
    for _ in range(quarters & 3 if len(warp) == BENT else 0):
        bend.turn_knots(warp[FLAT:])
    for k in range(3 * (quarters & 3)):
        at = 3 * (k % 3)
        warp[at], warp[at + 1], warp[at + 2] = warp[at + 1], -warp[at], warp[at + 2] + warp[at]


@kernel
def extrapolate(
    now: Vector[float64], before: Vector[float64], patches: Points, steps: float, out: Vector[float64]
) -> None:
    """Fill in the warp that is so many steps on from two. The patches are in view."""
    if len(now) == POSED:
        posed.carry_on(now, before, steps, out)
        return
    u, v = patches[0].u, patches[0].v
    # Two homographies can be subtracted once they give a point in view the same depth.
    ratio = (now[6] * u + now[7] * v + now[8]) / max(before[6] * u + before[7] * v + before[8], 1e-9)
    copy(now, out)
    if len(now) == BENT:
        out[-1] = 1
    for i in range(FLAT if len(now) == len(before) else 0):  # A bend is expected to stay as it is.
        out[i] = now[i] + steps * (now[i] - ratio * before[i])


@kernel
def transfer(warp: Vector[float64], one: Vector[float64], other: Vector[float64], out: Vector[float64]) -> None:
    """Fill in the flat warp that lies on `warp` as `other` lies on `one`."""
    for column in range(3):  # Cramer's rule gives a column of inverse(one) @ other.
        for row in range(3):
            out[3 * row + column] = 0.0
        for k in range(3):
            a, b, part, determinant = (k + 1) % 3, (k + 2) % 3, 0.0, 0.0
            for i in range(3):
                j, m = 3 * ((i + 1) % 3), 3 * ((i + 2) % 3)
                cofactor = one[j + a] * one[m + b] - one[m + a] * one[j + b]
                part, determinant = part + cofactor * other[3 * i + column], determinant + cofactor * one[3 * i + k]
            for row in range(3):
                out[3 * row + column] += warp[3 * row + k] * part / determinant


@kernel
def shift_between(before: Vector[float64], after: Vector[float64], patches: Points) -> tuple[float, float]:
    """Return how far points move on average from one warp to another, and how far they stray from that mean."""
    count, sum_x, sum_y, squares = 0, 0.0, 0.0, 0.0
    for p in patches:
        (x, y, _), (new_x, new_y, _) = project(before, p.u, p.v), project(after, p.u, p.v)
        if x + new_x == x + new_x:
            count, sum_x, sum_y = count + 1, sum_x + new_x - x, sum_y + new_y - y
            squares += (new_x - x) ** 2 + (new_y - y) ** 2
    mean = (sum_x**2 + sum_y**2) / count**2
    return (math.sqrt(mean), math.sqrt(abs(squares / count - mean))) if count else (math.inf, math.inf)
