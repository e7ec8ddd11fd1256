"""The arrays that hold one tree. The kernels change them in place; only this file allocates them."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Ints, Singles, Words
from recognizer.forest.options import ForestOptions

Records = NDArray[np.void]
Scalar = TypeVar("Scalar", bound=np.generic)

# A leaf has dimension -1 and links to its row of `leaves`. A split links to its left child; the right one follows it.
NODE = np.dtype([("dimension", "i4"), ("threshold", "f4"), ("link", "i4")])
# `errors` counts the estimation points that the leaf got wrong after the tree's clock read `since`.
LEAF = np.dtype([("since", "i8"), ("errors", "i4"), ("node", "i4"), ("depth", "i4"), ("slot", "i4")])
# `width` candidate dimensions are in use. The counts are of points since the candidates were drawn.
SLOT = np.dtype([("since", "i8"), ("leaf", "i4"), ("width", "i4"), ("structure", "i4"), ("estimation", "i4")])
STATE = np.dtype([("random", "u8"), ("clock", "i8"), ("leaves", "i4"), ("active", "i4")])


class Tree(NamedTuple):
    """What predicts. With L leaves, the first L rows of the leaf arrays and the first 2 L - 1 nodes are in use."""

    state: Records  # (1,) STATE
    nodes: Records  # NODE
    leaves: Records  # LEAF
    votes: NDArray[np.uint32]  # (leaves, classes)


class Fringe(NamedTuple):
    """The split statistics, with a slot for each active leaf."""

    slots: Records  # SLOT
    dimensions: Ints  # (slots, width)
    thresholds: Singles  # (slots, m, width)
    first_labels: Ints  # (slots, m): the classes of the points that gave the thresholds
    totals: Words  # (slots, 2 streams, classes)
    left: Words  # (slots, 2 streams, classes, m, width): those of `totals` that each candidate sends left


class Rules(NamedTuple):
    """ForestOptions as the kernels take them."""

    dimensions: int
    candidates: float
    min_points: float
    min_points_growth: float
    min_gain: float
    patience: float
    split_every: int
    max_depth: int
    separate_streams: bool


def rules_of(options: ForestOptions, dimensions: int) -> Rules:
    """Return the rules with fixed types, so that the kernels compile once."""
    o = options
    reals = float(o.candidates), float(o.min_points), float(o.min_points_growth), float(o.min_gain), float(o.patience)
    return Rules(dimensions, *reals, int(o.split_every), int(o.max_depth), o.separate_streams)


def new_tree(classes: int, random: np.uint64) -> Tree:
    """Return a tree of one inactive leaf."""
    tree = Tree(np.zeros(1, STATE), np.zeros(1, NODE), np.zeros(1, LEAF), np.zeros((1, classes), np.uint32))
    tree.state["random"], tree.state["leaves"] = random, 1
    tree.nodes["dimension"] = tree.leaves["slot"] = -1
    return tree


def resized(tree: Tree, leaves: int) -> Tree:
    """Return a copy with room for exactly this many leaves."""
    nodes = with_rows(tree.nodes, 2 * leaves - 1)
    return Tree(tree.state.copy(), nodes, with_rows(tree.leaves, leaves), with_rows(tree.votes, leaves))


def with_rows(array: NDArray[Scalar], rows: int) -> NDArray[Scalar]:
    """Return a copy that is cut, or padded with zeros, to this many rows."""
    result = np.zeros((rows, *array.shape[1:]), array.dtype)
    result[: len(array)] = array[:rows]
    return result


def new_fringe(options: ForestOptions, dimensions: int, classes: int, slots: int) -> Fringe:
    """Return empty statistics. The system commits their memory only as slots come into use."""
    width, m = options.most_candidates(dimensions), options.thresholds
    return Fringe(
        np.zeros(slots, SLOT),
        np.zeros((slots, width), np.int32),
        np.zeros((slots, m, width), np.float32),
        np.zeros((slots, m), np.int32),
        np.zeros((slots, 2, classes), np.uint16),
        np.zeros((slots, 2, classes, m, width), np.uint16),
    )


def slot_bytes(options: ForestOptions, dimensions: int, classes: int) -> int:
    """Return the memory that one active leaf takes."""
    empty = new_fringe(options, dimensions, classes, 0)
    return sum(array.itemsize * int(np.prod(array.shape[1:])) for array in empty)
