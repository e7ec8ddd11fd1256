"""What a forest reads: points whose dimensions are stored in a table, or computed from pictures when asked for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Ints, Longs, Singles
from recognizer.errors import InputError

_MAX_REACH_PX = 1e6  # A probe's position must fit an integer.


class Samples(NamedTuple):
    """A batch of points. Make one with `table_rows` or `pixel_pairs`, which check what the kernels rely on."""

    values: Singles  # (pictures, height, width); a table is one picture with a row for each point
    sites: Ints  # (N, 3): the picture, row and column of each point
    scales: Singles  # (N,): pixels for a unit of offset
    offsets: Singles  # (D, 4): x and y of two probes; empty for a table

    @property
    def size(self) -> int:
        return len(self.sites)

    @property
    def dimensions(self) -> int:
        return len(self.offsets) or int(self.values.shape[2])

    def reordered(self, order: Longs) -> "Samples":
        """Return the points with these indices."""
        return self._replace(sites=self.sites[order], scales=self.scales[order])


def table_rows(table: ArrayLike) -> Samples:
    """Return the rows of an (N, D) table of finite numbers as points."""
    values = _finite(table, "the table")
    if values.ndim != 2 or values.shape[1] == 0:
        raise InputError(f"expected a table of shape (rows, columns), got {values.shape}")
    sites = np.zeros((len(values), 3), np.int32)
    sites[:, 1] = np.arange(len(values))
    return Samples(values[None], sites, np.ones(len(values), np.float32), np.empty((0, 4), np.float32))


def pixel_pairs(pictures: ArrayLike, sites: ArrayLike, scales: ArrayLike, offsets: ArrayLike) -> Samples:
    """Return pixels as points whose dimension d is picture[site + scale * u_d] - picture[site + scale * v_d].

    `pictures` is (P, H, W); `sites` is (N, 3): picture, row, column; `scales` is (N,); `offsets` is (D, 4): the x
    and y of u, then of v. A probe outside its picture reads the nearest border pixel.
    """
    values, scale, uv = _finite(pictures, "the pictures"), _finite(scales, "the scales"), _finite(offsets, "offsets")
    at = np.require(sites, np.int32, ["C", "W"])
    if values.ndim != 3 or scale.ndim != 1 or at.shape != (len(scale), 3) or uv.shape[1:] != (4,) or len(uv) == 0:
        shapes = ", ".join(str(array.shape) for array in (values, at, scale, uv))
        raise InputError(f"expected shapes (P, H, W), (N, 3), (N,) and (D, 4); got {shapes}")
    if (at < 0).any() or (at >= values.shape).any():
        raise InputError("a site lies outside the pictures")
    if float(np.abs(scale).max(initial=0)) * float(np.abs(uv).max()) > _MAX_REACH_PX:
        raise InputError(f"a scaled offset is longer than the limit of {_MAX_REACH_PX:g} pixels")
    return Samples(values, at, scale, uv)


def _finite(array: ArrayLike, name: str) -> Singles:
    with np.errstate(over="ignore"):
        values: Singles = np.require(array, np.float32, ["C", "W"])  # Read-only would compile the kernels again.
    if not np.isfinite(values).all():
        raise InputError(f"{name} must hold finite numbers within the range of float32")
    return values
