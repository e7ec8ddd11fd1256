"""The normal equations of a least-squares fit to points in a picture."""

import math

from numpy import float64

from recognizer.arrays import Matrix, Vector
from recognizer.jit import kernel

Linear = tuple[float, float, float, float]  # A 2 x 2 matrix, row by row.


@kernel
def add_point(
    normal: Matrix[float64],
    step: Vector[float64],
    jacobian: Matrix[float64],
    information: tuple[float, float, float],
    miss: tuple[float, float],
) -> None:
    """Add a point that is missed by (x, y). `information` is its weight matrix's xx, xy and yy.

    The (2, n) Jacobian holds how its x and its y change with each parameter.
    """
    xx, xy, yy = information
    for i in range(jacobian.shape[1]):
        along_x, along_y = xx * jacobian[0, i] + xy * jacobian[1, i], xy * jacobian[0, i] + yy * jacobian[1, i]
        step[i] += along_x * miss[0] + along_y * miss[1]
        for j in range(jacobian.shape[1]):
            normal[i, j] += along_x * jacobian[0, j] + along_y * jacobian[1, j]


@kernel
def solve(a: Matrix[float64], b: Vector[float64]) -> None:
    """Solve a positive definite system, of which the lower triangle is given, by Cholesky's method, into b."""
    n = len(b)
    for i in range(n):
        for j in range(i + 1):
            rest = a[i, j]
            for k in range(j):
                rest -= a[i, k] * a[j, k]
            a[i, j] = math.sqrt(max(rest, 1e-12)) if i == j else rest / a[j, j]
        for k in range(i):
            b[i] -= a[i, k] * b[k]
        b[i] /= a[i, i]
    for i in range(n - 1, -1, -1):
        for k in range(i + 1, n):
            b[i] -= a[k, i] * b[k]
        b[i] /= a[i, i]


@kernel
def inverse(m: Linear) -> Linear:
    determinant = m[0] * m[3] - m[1] * m[2]
    return m[3] / determinant, -m[1] / determinant, -m[2] / determinant, m[0] / determinant


@kernel
def product(m: Linear, n: Linear) -> Linear:
    return m[0] * n[0] + m[1] * n[2], m[0] * n[1] + m[1] * n[3], m[2] * n[0] + m[3] * n[2], m[2] * n[1] + m[3] * n[3]
