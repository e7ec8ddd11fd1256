"""Finding the codes that lie nearest to a corner's answers, at a cost that hardly grows with their number.

Each hash table is keyed by a few of the answers, as in Gionis, Indyk and Motwani, "Similarity search in high dimensions
via hashing". A keypoint goes only in the tables whose answers it is surest of, and where it has the least company.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bytes, Ints
from recognizer.jit import allocating_kernel, ones, prefetch
from recognizer.targets.codes import BITS, WORDS, Bits, Codes

TABLES = 32
MAX_KEY_BITS = 20
_COPIES = 12  # The tables that a keypoint goes in.
_BUCKET = 48  # A fuller one holds plain edges and blobs, which every picture has. This bounds a corner's cost.
_CROWDING = 1.5  # Twice the company in a bucket is as bad as this many unsure answers in its key.
_MAX_BUCKET = 255  # What a file can state.
_BATCH, _AHEAD = 16, 24  # Corners; and how many keypoints before its turn a code is asked for.
_ONE = np.uint64(1)

Numbers = NDArray[np.uint32]


@dataclass(frozen=True, slots=True, eq=False)
class Index:
    """Bucket k of table t is number t * 2**bits + k. Construction checks every index, so the kernels need not."""

    codes: Codes
    key_tests: Bytes  # (tables, bits) the answers that make up each table's key, the lowest bit first
    starts: Numbers  # (buckets + 1,) where each bucket's entries begin
    entries: Numbers  # keypoints

    @staticmethod
    def from_sizes(codes: Codes, key_tests: Bytes, sizes: Bytes, entries: Numbers) -> "Index":
        """Return the index whose buckets have these sizes, or raise ValueError."""
        tables, bits = key_tests.shape
        if not (1 <= tables <= TABLES and 1 <= bits <= MAX_KEY_BITS and key_tests.max() < BITS):
            raise ValueError("the index has impossible keys")
        if len(sizes) != tables << bits or sizes.sum(dtype=np.int64) != len(entries):
            raise ValueError("the buckets of the index and their entries differ in number")
        if len(entries) and entries.max() >= len(codes.bits):
            raise ValueError("the index names a keypoint that does not exist")
        starts = np.zeros(len(sizes) + 1, np.uint32)
        starts[1:] = sizes
        return Index(codes, key_tests, np.cumsum(starts, out=starts), entries)

    @property
    def sizes(self) -> Bytes:
        return np.diff(self.starts).astype(np.uint8)

    def nearest(self, answers: Bits, count: int, within: int, tables: int = TABLES) -> tuple[Ints, Ints]:
        """Return (N, count) keypoints and their distances, the nearest first. A place left empty is `within` away.

        Fewer `tables` take less time, and miss more of the keypoints that are not very near.
        """
        if answers.ndim != 2 or len(answers) != WORDS or count < 1:
            raise ValueError(f"expected answers of shape ({WORDS}, N) and a count, got {answers.shape} and {count}")
        keypoints = np.zeros((answers.shape[1], count), np.int32)
        distances = np.full_like(keypoints, within)
        answers = np.ascontiguousarray(answers)
        buckets = _keys(answers, self.key_tests[:tables]).T.astype(np.int64, order="C")
        buckets += np.arange(buckets.shape[1]) << self.key_tests.shape[1]
        first, last = self.starts.take(buckets), self.starts[1:].take(buckets)
        _nearest(answers, first, last, self.entries, self.codes.bits, keypoints, distances)
        return keypoints, distances


def index_of(codes: Codes) -> Index:
    """Return an index whose keys are as long as the number of keypoints calls for."""
    count = len(codes.bits)
    bits = min(max(count.bit_length() - 2, 8), MAX_KEY_BITS)
    rng = np.random.default_rng(0)  # Dealt from whole packs, so that every test is used about as often.
    dealt = np.concatenate([rng.permutation(BITS)[: BITS // bits * bits] for _ in range(TABLES)])
    key_tests = dealt[: TABLES * bits].reshape(TABLES, bits).astype(np.uint8)
    answers, sure = np.ascontiguousarray(codes.bits.transpose(1, 2, 0))

    costs = np.empty((count, TABLES), np.uint16)
    for table, tests in enumerate(key_tests[:, None]):
        keys = _keys(answers, tests)[0]
        cost = bits - np.bitwise_count(_keys(sure, tests)[0]) + _CROWDING * np.log2(np.bincount(keys)[keys])
        costs[:, table] = (16 * cost).astype(np.uint16) * TABLES + table  # No two of a keypoint's are equal.
    dearest = np.sort(costs)[:, _COPIES - 1]

    sizes, entries = [], []
    for table, tests in enumerate(key_tests[:, None]):
        chosen = np.flatnonzero(costs[:, table] <= dearest)
        keys = _keys(answers.take(chosen, axis=1), tests)[0]
        # A full bucket keeps an even sample, and another in each table, whatever the order of the targets.
        order = np.argsort(keys.astype(np.int64) << 32 | rng.permutation(len(keys)))
        full = np.bincount(keys, minlength=1 << bits)
        ranks = np.arange(len(order)) - (np.cumsum(full) - full)[keys[order]]
        sizes.append(np.minimum(full, _BUCKET).astype(np.uint8))
        entries.append(chosen[order[ranks < _BUCKET]].astype(np.uint32))
    return Index.from_sizes(codes, key_tests, np.concatenate(sizes), np.concatenate(entries))


def nearest_of_all(codes: Codes, answers: Bits) -> tuple[Ints, Ints]:
    """Return each corner's nearest keypoint and its distance, by trying them all. That is for one target's codes."""
    if answers.ndim != 2 or len(answers) != WORDS or not 1 <= len(codes.bits) <= 1 << 16:
        raise ValueError(f"expected ({WORDS}, N) answers and one target, got {answers.shape} and {len(codes.bits)}")
    best = np.full(answers.shape[1], BITS << 16, np.int32)
    _nearest_of_all(np.ascontiguousarray(answers), codes.bits.reshape(-1), best)
    return best & 0xFFFF, best >> 16


@allocating_kernel
def _keys(answers: Bits, key_tests: Bytes) -> Numbers:
    keys = np.zeros((len(key_tests), answers.shape[1]), np.uint32)
    for table in range(len(key_tests)):
        key = keys[table]
        for bit in range(key_tests.shape[1]):
            word, shift = answers[key_tests[table, bit] >> 6], np.uint64(key_tests[table, bit] & 63)
            for i in range(len(key)):
                key[i] |= np.uint32((word[i] >> shift & _ONE) << np.uint64(bit))
    return keys


@allocating_kernel
def _nearest(
    answers: Bits, first: Numbers, last: Numbers, entries: Numbers, bits: Bits, keypoints: Ints, distances: Ints
) -> None:
    """Nearly every read here misses the cache. So a batch's keypoints are listed first, and are asked for early."""
    met, ends = np.zeros(_BATCH * first.shape[1] * _MAX_BUCKET + _AHEAD, np.uint32), np.zeros(_BATCH + 1, np.uint64)
    coming = met[_AHEAD:]
    for start in range(0, len(first), _BATCH):
        size, count = min(_BATCH, len(first) - start), np.uint64(0)
        for n in range(size):
            for table in range(first.shape[1]):
                prefetch(entries, np.int64(first[min(start + n + 1, len(first) - 1), table]))
                entry, end = np.uint64(first[start + n, table]), np.uint64(last[start + n, table])
                while entry < end:  # A `for` would be vectorised, which costs more than so short a list.
                    met[count] = entries[entry]
                    count, entry = count + _ONE, entry + _ONE
            ends[n + 1] = count
        for corner in range(start, start + size):
            a, b, c, worst = answers[0, corner], answers[1, corner], answers[2, corner], distances[corner, -1]
            for i in range(ends[corner - start], ends[corner - start + 1]):
                prefetch(bits, np.int64(coming[i]) * 6)
                prefetch(bits, np.int64(coming[i]) * 6 + 5)  # Half of the codes lie across two cache lines.
                k = met[i]
                distance = ones((a ^ bits[k, 0, 0]) & bits[k, 1, 0]) + ones((b ^ bits[k, 0, 1]) & bits[k, 1, 1])
                distance += ones((c ^ bits[k, 0, 2]) & bits[k, 1, 2])
                if distance < worst:
                    keypoint, known = np.int32(k), False
                    for rank in range(keypoints.shape[1]):
                        known |= (keypoints[corner, rank] == keypoint) & (distances[corner, rank] == distance)
                    for rank in range(0 if known else keypoints.shape[1]):
                        if distance < distances[corner, rank]:
                            keypoints[corner, rank], keypoint = keypoint, keypoints[corner, rank]
                            distances[corner, rank], distance = distance, distances[corner, rank]
                    worst = distances[corner, -1]


@allocating_kernel
def _nearest_of_all(answers: Bits, bits: Bits, best: Ints) -> None:
    """Lower `best`, which holds a distance above a keypoint's 16 bits."""
    a, b, c = answers[0], answers[1], answers[2]
    for keypoint in range(len(bits) // 6):
        p, q, r, sure_p, sure_q, sure_r = bits[6 * keypoint : 6 * keypoint + 6]
        for i in range(len(best)):
            distance = ones((a[i] ^ p) & sure_p) + ones((b[i] ^ q) & sure_q) + ones((c[i] ^ r) & sure_r)
            best[i] = min(best[i], np.int32(distance << 16 | keypoint))
