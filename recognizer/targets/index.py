"""Finding the codes that lie nearest to a corner's answers, at a cost that hardly grows with their number.

Each hash table is keyed by a few of the answers, as in Gionis, Indyk and Motwani, "Similarity search in high dimensions
via hashing". A keypoint goes only in the tables whose answers it is surest of, and where it has the least company.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bytes, Matrix, Vector
from recognizer.jit import clear, kernel, ones, prefetch, scratch
from recognizer.targets.codes import BITS, WORDS, Codes

TABLES = 32
MIN_KEY_BITS, MAX_KEY_BITS = 8, 20
COPIES = 12  # The tables that a keypoint goes in.
_BUCKET = 24  # A fuller one holds plain edges and blobs, which every picture has. This bounds a corner's cost.
_CROWDING = 1.5  # Twice the company in a bucket is as bad as this many unsure answers in its key.
_BATCH, _CHUNK = 16, 24  # Corners; and entries that are copied at once, or asked for before their turn.
_ONE = np.uint64(1)

Numbers = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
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

    @cached_property
    def tables(self) -> "Tables":
        arrays: list[Any] = [self.codes.bits, self.key_tests, self.starts, self.entries]
        return Tables(*(np.require(each, requirements=["C", "A", "W"]) for each in arrays))


class Tables(NamedTuple):
    """An index, as kernels take it."""

    bits: Matrix[np.uint64]
    key_tests: Matrix[np.uint8]
    starts: Vector[np.uint32]
    entries: Vector[np.uint32]


def index_of(codes: Codes) -> Index:
    """Return an index whose keys are as long as the number of keypoints calls for."""
    count = len(codes.bits)
    bits = min(max(count.bit_length() - 2, MIN_KEY_BITS), MAX_KEY_BITS)
    key_tests, starts = np.empty((TABLES, bits), np.uint8), np.zeros((TABLES << bits) + 1, np.uint32)
    tables = Tables(codes.bits, key_tests, starts, np.empty(count * COPIES, np.uint32))
    fill_tables(tables, np.empty((count, TABLES), np.uint16), np.empty(count, np.uint32))
    return Index(codes, key_tests, starts, tables.entries[: starts[-1]])


@kernel
def fill_tables(tables: Tables, costs: Matrix[np.uint16], keys: Vector[np.uint32]) -> None:
    """Choose the keys, and enter the codes. The starts come as zeros, and the other two arrays are room to work in."""
    codes, key_tests, starts, entries = tables
    bits, count = key_tests.shape[1], len(codes)
    _deal(key_tests)
    for table in range(TABLES):
        sizes = starts[(table << bits) + 1 :]
        for k in range(count):
            keys[k] = _key(codes[k], key_tests[table])
            sizes[keys[k]] += 1
        for k in range(count):
            cost = (
                bits - ones(np.uint64(_key(codes[k, WORDS:], key_tests[table]))) + _CROWDING * math.log2(sizes[keys[k]])
            )
            costs[k, table] = int(16 * cost) * TABLES + table  # No two of a keypoint's are equal.
    chosen, total, period = keys, 0, 2 << int(math.log2(max(count, 1)))
    for k in range(count):
        chosen[k] = 0
        for table in range(TABLES):
            cheaper = 0
            for other in range(TABLES):
                cheaper += costs[k, other] < costs[k, table]
            chosen[k] |= (cheaper < COPIES) << table
    clear(starts)
    for table in range(TABLES):
        ends = starts[(table << bits) + 1 : (table + 1 << bits) + 1]
        for k in range(count):
            if chosen[k] >> table & 1:
                ends[_key(codes[k], key_tests[table])] += 1
        for key in range(
            len(ends)
        ):  # For now an end holds the room that its bucket has left, and above that its start.
            size = min(int(ends[key]), _BUCKET)
            ends[key], total = total << 6 | size, total + size
        for turn in range(period):  # A full bucket keeps an even sample, and another in each table.
            k = (turn + table * count // TABLES) * (int(0.618 * period) | 1) & (period - 1)
            if k < count and chosen[k] >> table & 1:
                key = _key(codes[k], key_tests[table])
                if ends[key] & 63:
                    entries[ends[key] >> 6] = k
                    ends[key] += 63
        for key in range(len(ends)):
            ends[key] >>= 6


@kernel
def _deal(key_tests: Matrix[np.uint8]) -> None:
    """Deal the tests from shuffled packs, so that every one is used about as often, and no key has one twice."""
    pack, bits, state = scratch(BITS, np.uint8), key_tests.shape[1], 1
    for table in range(len(key_tests)):
        first = table % (BITS // bits) * bits
        for test in range(0 if first else BITS):
            state = state * 48271 % 2147483647  # Park and Miller's generator.
            other = state % (test + 1)
            pack[test] = pack[other]
            pack[other] = test
        for bit in range(bits):
            key_tests[table, bit] = pack[first + bit]


@kernel
def _key(words: Vector[np.uint64], tests: Vector[np.uint8]) -> int:
    key = np.int64(0)
    for bit in range(len(tests)):
        key |= np.int64(words[tests[bit] >> 6] >> np.uint64(tests[bit] & 63) & _ONE) << bit
    return int(key)


@kernel
def nearest(
    tables: Tables,
    allowed: Vector[np.bool_],
    answers: Matrix[np.uint64],
    live: Vector[np.bool_],
    first: int,
    within: int,
    asked: int,
    out: Matrix[np.int32],
) -> None:
    """Fill in the rows from `first` on with a corner's nearest `allowed` keypoints, and then their distances.

    A place that is left empty is `within` away. Fewer tables `asked` take less time, and miss more of the keypoints
    that are not very near. Nearly every read here misses the cache, so a batch's keypoints are listed first.
    """
    codes, key_tests, starts, entries = tables
    asked, width = min(asked, len(key_tests)), out.shape[1] // 2
    keys, spans = scratch(_BATCH, np.uint64), scratch((_BATCH, asked, 2), np.uint32)
    met, ends = scratch(_BATCH * asked * _BUCKET + _CHUNK, np.uint32), scratch(_BATCH + 1, np.int64)
    coming = met[_CHUNK:]
    for start in range(first, len(out), _BATCH):
        size, count = min(_BATCH, len(out) - start), 0
        for table in range(asked):
            clear(keys)
            for bit in range(key_tests.shape[1]):
                word, shift = answers[key_tests[table, bit] >> 6, start:], np.uint64(key_tests[table, bit] & 63)
                for n in range(size):
                    keys[n] |= (word[n] >> shift & _ONE) << np.uint64(bit)
            buckets = starts[table << key_tests.shape[1] :]
            for n in range(size):
                spans[n, table, 0], spans[n, table, 1] = buckets[keys[n]], buckets[keys[n] + _ONE]
        for n in range(size):
            for table in range(asked if live[start + n] else 0):
                prefetch(entries, np.int64(spans[min(n + 1, size - 1), table, 0]))
                entry = np.int64(spans[n, table, 0])
                listed = min(int(np.int64(spans[n, table, 1]) - entry), _BUCKET)
                # A loop over so short a list would end in a mispredicted branch. The next list overwrites the excess.
                if listed <= _CHUNK and entry + _CHUNK <= len(entries):
                    for k in range(_CHUNK):
                        met[count + k] = entries[entry + k]
                else:
                    for k in range(listed):
                        met[count + k] = entries[entry + k]
                count += listed
            ends[n + 1] = count
        for corner in range(start, start + size):
            a, b, c, row, worst = answers[0, corner], answers[1, corner], answers[2, corner], out[corner], within
            for rank in range(width):
                row[rank], row[width + rank] = 0, within
            for i in range(ends[corner - start], ends[corner - start + 1]):
                prefetch(codes, np.int64(coming[i]) * 6)
                prefetch(codes, np.int64(coming[i]) * 6 + 5)  # Half of the codes lie across two cache lines.
                code = codes[met[i]]
                distance = ones((a ^ code[0]) & code[3]) + ones((b ^ code[1]) & code[4]) + ones((c ^ code[2]) & code[5])
                if distance < worst and allowed[met[i]]:
                    keypoint, known = np.int32(met[i]), False
                    for rank in range(width):
                        known |= (row[rank] == keypoint) & (row[width + rank] == distance)
                    for rank in range(0 if known else width):
                        if distance < row[width + rank]:
                            row[rank], keypoint = keypoint, row[rank]
                            row[width + rank], distance = distance, row[width + rank]
                    worst = row[-1]


@kernel
def nearest_of_all(
    codes: Matrix[np.uint64], allowed: Vector[np.bool_], answers: Matrix[np.uint64], first: int, out: Matrix[np.int32]
) -> None:
    """Fill in the rows from `first` on with a corner's nearest keypoint and its distance, among all of one target's."""
    best = scratch(16 * _BATCH, np.int32)  # A distance, above a keypoint's 16 bits.
    for start in range(first, len(out), len(best)):
        a, b, c, size = answers[0, start:], answers[1, start:], answers[2, start:], min(len(best), len(out) - start)
        for i in range(size):
            best[i] = BITS << 16
        for keypoint in range(len(codes)):
            code = codes[keypoint]
            p, q, r, sure_p, sure_q, sure_r = code[0], code[1], code[2], code[3], code[4], code[5]
            for i in range(size if allowed[keypoint] else 0):
                distance = ones((a[i] ^ p) & sure_p) + ones((b[i] ^ q) & sure_q) + ones((c[i] ^ r) & sure_r)
                best[i] = min(best[i], np.int32(distance << 16 | keypoint))
        for i in range(size):
            out[start + i, 0], out[start + i, 1] = best[i] & 0xFFFF, best[i] >> 16
