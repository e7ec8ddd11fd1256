"""The binary tests that the ferns ask of a patch."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Floats, Words

ANGLES = 64  # A turned pattern is laid on a patch at one of this many angles.
MAX_RADIUS = 32
MAX_FERNS = 128
MAX_POINTS = 4096

Offsets = NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Pattern:
    """Points around a corner, and for each test of each fern the two whose brightness it compares."""

    points: Offsets  # (P, 2), (x, y) from the corner
    pairs: Words  # (ferns, tests, 2), rows of `points`. A test is 1 where its first point is the darker.
    upright: bool  # The paper's way: tests are never turned to the patch, and smoothing is a 3 x 3 box.

    def __post_init__(self) -> None:
        if not (1 <= len(self.points) <= MAX_POINTS and np.hypot(*self.points.T.astype(float)).max() <= MAX_RADIUS):
            raise ValueError(f"a pattern has 1 to {MAX_POINTS} points within {MAX_RADIUS} px")
        if not (1 <= self.ferns <= MAX_FERNS and 1 <= self.tests <= 16 and self.pairs.max() < len(self.points)):
            raise ValueError(f"a pattern has 1 to {MAX_FERNS} ferns of 1 to 16 tests between its points")

    @property
    def ferns(self) -> int:
        return len(self.pairs)

    @property
    def tests(self) -> int:
        return int(self.pairs.shape[1])

    @cached_property
    def key(self) -> bytes:
        """Equal for patterns that give the same leaves."""
        return bytes([self.upright, self.ferns, self.tests]) + self.pairs.tobytes() + self.points.tobytes()

    @cached_property
    def turned_points(self) -> NDArray[np.int32]:
        """The (angles, P, 2) whole-pixel offsets of the points at each angle."""
        turns = np.exp(2j * np.pi * np.arange(1 if self.upright else ANGLES) / ANGLES)
        turned = turns[:, None] * (self.points[:, 0] + 1j * self.points[:, 1].astype(float))
        return np.rint(np.stack([turned.real, turned.imag], axis=-1)).astype(np.int32)

    @cached_property
    def reach(self) -> int:
        """The furthest that a point lies from the corner along either axis."""
        return int(np.abs(self.turned_points).max())


@cache
def upright_pattern(ferns: int, tests: int, seed: int) -> Pattern:
    """Return the paper's tests: pairs of pixels drawn evenly from a 32 x 32 patch."""
    rng = np.random.default_rng(seed)
    pixels = np.array([rng.choice(32 * 32, 2 * tests, replace=False) for _ in range(ferns)])
    used, pairs = np.unique(pixels, return_inverse=True)
    points = np.column_stack([used % 32, used // 32]) - 16
    return Pattern(points.astype(np.int8), pairs.reshape(ferns, tests, 2).astype(np.uint16), upright=True)


@cache
def turned_pattern(ferns: int, tests: int) -> Pattern:
    import os

    if os.environ.get("PAT"):
        z = np.load(os.environ["PAT"])
        return Pattern(z["points"], z["pairs"], upright=False)
    points = _rings()
    rng = np.random.default_rng(0)
    pairs = np.array([rng.choice(len(points), 2 * tests, replace=False) for _ in range(ferns)])
    return Pattern(points.astype(np.int8), pairs.reshape(ferns, tests, 2).astype(np.uint16), upright=False)


def _rings() -> Floats:
    import os

    R = float(os.environ.get("R", 12))
    rings = [(0, 1), (0.22 * R, 6), (0.42 * R, 11), (0.62 * R, 14), (0.81 * R, 16), (R, 16)]
    points = np.concatenate([r * np.exp(2j * np.pi * (np.arange(n) + i / 2) / n) for i, (r, n) in enumerate(rings)])
    return np.rint(np.column_stack([points.real, points.imag]))
