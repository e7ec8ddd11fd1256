"""Codes: what a keypoint's ferns have learned, cut down to the usual answer of each test.

A code takes 48 bytes where the ferns take a thousand. It is compared with a corner by counting the answers that differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Longs, Matrix, Singles, Volume
from recognizer.features.pattern import Pattern, turned_pattern
from recognizer.ferns.store import Ferns
from recognizer.jit import clear, kernel, scratch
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
    bits: Bits  # (N, 2 * WORDS) the usual answers, and then which of them are sure
    places: Singles  # (N, 4) x, y, scale and angle, in pixels of the stored picture

    def of_target(self, target: int) -> "Codes":
        first, last = self.bounds[target : target + 2]
        return Codes(np.array([0, last - first]), self.bits[first:last], self.places[first:last])


NO_CODES = Codes(np.zeros(1, np.int64), np.empty((0, 2 * WORDS), np.uint64), np.empty((0, 4), np.float32))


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
    places = model.reference_keypoints()
    bits = np.empty((len(places), 2 * WORDS), np.uint64)
    encode(model.store.lists, np.zeros((len(places), FERNS, TESTS + 1), np.float32), bits)
    return Codes(np.array([0, len(places)]), bits, places)


@kernel
def answer(leaves: Matrix[np.uint16], first: int, last: int, answers: Matrix[np.uint64]) -> None:
    """Fill in the (WORDS, N) answers of some corners, which are the bits of their leaves in a row."""
    for word in range(WORDS):
        out = answers[word, first:last]
        clear(out)
        for fern in range(64 * word // TESTS, min((64 * word + 63) // TESTS + 1, FERNS)):
            shift, leaf = fern * TESTS - 64 * word, leaves[fern, first:last]
            left, right = np.uint64(max(shift, 0)), np.uint64(max(-shift, 0))
            for i in range(len(out)):
                out[i] |= np.uint64(leaf[i]) << left >> right


@kernel
def encode(ferns: Ferns, sums: Volume[np.float32], bits: Matrix[np.uint64]) -> None:
    """Fill in the codes. `sums` comes as zeros, and gets each keypoint's leaves bit by bit, as +1 and -1, and last
    their weights. The surest votes weigh most.
    """
    signs, leanings = scratch(TESTS + 1, np.float32), scratch(BITS, np.float32)
    for row in range(len(ferns.starts) - 1):
        for bit in range(TESTS + 1):
            signs[bit] = 2 * (row >> bit & 1 | bit // TESTS) - 1
        for entry in range(ferns.starts[row], ferns.starts[row + 1]):
            weight, out = np.float32(ferns.values[entry]) ** 2, sums[ferns.classes[entry], row >> TESTS]
            for bit in range(TESTS + 1):
                out[bit] += weight * signs[bit]
    clear(bits)
    for k in range(len(bits)):
        for bit in range(BITS):
            leanings[bit] = sums[k, bit // TESTS, bit % TESTS] / max(sums[k, bit // TESTS, TESTS], np.float32(1))
        for bit in range(BITS):
            surer, own = 0, abs(leanings[bit])
            for other in range(BITS):
                surer += (abs(leanings[other]) > own) | ((abs(leanings[other]) == own) & (other < bit))
            bits[k, bit >> 6] |= np.uint64(leanings[bit] > 0) << np.uint64(bit & 63)
            bits[k, WORDS + (bit >> 6)] |= np.uint64(surer < SURE_BITS) << np.uint64(bit & 63)
