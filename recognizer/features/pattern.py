"""The binary tests that the ferns ask of a patch."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Volume, Words

ANGLES = 64  # A turned pattern is laid on a patch at one of this many angles.
MAX_RADIUS = 32
MAX_FERNS = 64
MAX_POINTS = 4096

SPOKE_REACH = 11  # The radius of the disc whose centroid gives a patch's orientation.
BATCH = 128  # Corners are the vector lanes of the tests. This many patches' samples fit the first-level cache.

Offsets = NDArray[np.int8]


class Tests(NamedTuple):
    """A pattern, as kernels take it."""

    points: Volume[np.int32]  # (angles, P, 2) whole-pixel offsets of the points at each angle
    pairs: Volume[np.uint16]
    upright: bool
    margin: int  # How far from a picture's edge a corner has to be.
    work_size: int  # In 32-bit words.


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
    def prepared(self) -> Tests:
        turns = np.exp(2j * np.pi * np.arange(1 if self.upright else ANGLES) / ANGLES)
        turned = turns[:, None] * (self.points[:, 0] + 1j * self.points[:, 1].astype(float))
        points = np.array(np.rint(np.stack([turned.real, turned.imag], axis=-1)), np.int32)
        margin, work_size = max(int(np.abs(points).max()), SPOKE_REACH), len(self.points) * (ANGLES + BATCH // 2)
        return Tests(points, self.pairs.copy(), self.upright, margin, work_size)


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
    """Return the tests that all turned models share, so that a frame's leaves are worked out once for all of them.

    tools/learn_tests.py chose them to be steady across views and to tell little of each other.
    """
    table = json.loads(resources.files(__package__).joinpath("tests.json").read_bytes())
    pairs = np.array(table["pairs"], np.uint16)[:ferns, :tests]
    return Pattern(np.array(table["points"], np.int8), np.ascontiguousarray(pairs), upright=False)
