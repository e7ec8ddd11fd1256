"""Codes: what a keypoint's ferns have learned, cut down to the usual answer of each test.

A code takes 48 bytes where the ferns take a thousand. It is compared with a corner by counting the answers that differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bools, Bytes, Longs, Singles, Words
from recognizer.features.pattern import Pattern, turned_pattern
from recognizer.ferns.store import Starts
from recognizer.jit import allocating_kernel
from recognizer.targets.parts import Parts

FERNS, TESTS = 16, 12  # Those of the default model.
BITS = FERNS * TESTS
WORDS = BITS // 64
SURE_BITS = 128  # The rest change from view to view, and would add more noise than evidence.

Bits = NDArray[np.uint64]


@dataclass(frozen=True, slots=True, eq=False)
class Codes:
    """The keypoints of several targets, one target after another."""

    bounds: Longs  # (targets + 1,) where each target's keypoints begin
    bits: Bits  # (N, 2, WORDS) the usual answers, and which of them are sure
    places: Singles  # (N, 4) x, y, scale and angle, in pixels of the stored picture

    def of_target(self, target: int) -> "Codes":
        first, last = self.bounds[target : target + 2]
        return Codes(np.array([0, last - first]), self.bits[first:last], self.places[first:last])


NO_CODES = Codes(np.zeros(1, np.int64), np.empty((0, 2, WORDS), np.uint64), np.empty((0, 4), np.float32))


def joined(parts: Sequence[Codes]) -> Codes:
    parts = [NO_CODES, *parts]
    return Codes(
        np.cumsum(np.concatenate([[0], *(np.diff(part.bounds) for part in parts)])),
        np.concatenate([part.bits for part in parts]),
        np.concatenate([part.places for part in parts]),
    )


def coded_pattern() -> Pattern:
    """Return the tests that codes answer."""
    return turned_pattern(FERNS, TESTS)


def codes_of(model: Parts) -> Codes:
    """Return one target's codes. It has no keypoints there if its ferns ask other tests than `coded_pattern`."""
    if model.pattern.key != coded_pattern().key:
        return Codes(np.zeros(2, np.int64), NO_CODES.bits, NO_CODES.places)
    store, keypoints = model.store, model.reference_keypoints()
    sums = np.zeros((len(keypoints), FERNS, TESTS + 1), np.float32)
    _sum_answers(store.starts, store.classes, store.values, sums)
    leanings = (sums[..., :TESTS] / np.maximum(sums[..., TESTS:], 1)).reshape(-1, BITS)
    sure = np.zeros(leanings.shape, np.bool_)
    np.put_along_axis(sure, np.argsort(-np.abs(leanings), kind="stable")[:, :SURE_BITS], True, axis=1)
    places = np.column_stack([keypoints.xy, keypoints.scales, keypoints.angles])
    return Codes(np.array([0, len(keypoints)]), _packed(np.stack([leanings > 0, sure], axis=1)), places)


def answers_of(leaves: Words) -> Bits:
    """Return the (WORDS, N) answers of corners, from their (FERNS, N) leaves."""
    if leaves.ndim != 2 or len(leaves) != FERNS:
        raise ValueError(f"expected leaves of shape ({FERNS}, N), got {leaves.shape}")
    answers = np.zeros((WORDS, leaves.shape[1]), np.uint64)
    for fern, leaf in enumerate(leaves.astype(np.uint64)):
        word, shift = divmod(fern * TESTS, 64)
        answers[word] |= leaf << shift
        if shift + TESTS > 64:
            answers[word + 1] |= leaf >> 64 - shift
    return answers


def _packed(flags: Bools) -> Bits:
    return np.packbits(flags, axis=-1, bitorder="little").view("<u8")


@allocating_kernel
def _sum_answers(starts: Starts, classes: Words, values: Bytes, sums: Singles) -> None:
    """Sum each keypoint's leaves bit by bit, as +1 and -1, and last their weights. The surest votes weigh most."""
    signs = np.ones(TESTS + 1, np.float32)
    for row in range(len(starts) - 1):
        for bit in range(TESTS):
            signs[bit] = 2 * (row >> bit & 1) - 1
        for entry in range(starts[row], starts[row + 1]):
            weight = np.float32(values[entry]) * np.float32(values[entry])
            for bit in range(TESTS + 1):
                sums[classes[entry], row >> TESTS, bit] += weight * signs[bit]
