"""Trees to the arrays of a file and back.

Whatever can be derived is not stored, so that a file cannot contradict itself there; the rest is checked before any
index is followed. docs/reference/online-forest.md gives the arrays that prediction needs. Learning needs these too,
with D dimensions, C classes, and the field `options`, which holds the ForestOptions:

tree_active           int32 (trees)      The number of active leaves.
tree_clock            int64 (trees)      Points seen.
tree_random           uint64 (trees)     The state of the tree's SplitMix64 generator.
leaf_errors           int32 (leaves)     Estimation points misjudged since the clock read `leaf_since`. Their rate is
leaf_since            int64 (leaves)     the poster's p * e, by which inactive leaves are activated.

Tree number T, if it has A active leaves, adds the following. m is the option `thresholds`, and W is
min(D, 4 + ceil(lambda + 3 sqrt(lambda))), where lambda is the option `candidates`.

fringeT_leaf          int32 (A)          The leaf's row.
fringeT_width         int32 (A)          How many of its W candidates are in use.
fringeT_structure     int32 (A)          Structure points counted.
fringeT_estimation    int32 (A)          Estimation points counted.
fringeT_since         int64 (A)          The clock when the last threshold arrived.
fringeT_dimensions    int32 (A, W)       The candidate dimensions.
fringeT_thresholds    float32 (A, m, W)  The values of the first structure points.
fringeT_first_labels  int32 (A, m)       Their classes.
fringeT_totals        uint16 (A, 2, C)   Points by stream (structure, estimation) and class.
fringeT_left          uint16 (N, m, W)   For each of the N non-zero totals in order, how many each candidate sends left.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Bools
from recognizer.forest import storage
from recognizer.forest.options import ForestOptions
from recognizer.forest.storage import LEAF, NODE, SLOT, STATE, Fringe, Records, Tree
from recognizer.io.container import Contents

_STORED_LEAF = np.dtype([("since", "i8"), ("errors", "i4")])


def pack(trees: Sequence[Tree], fringes: Mapping[int, Fringe]) -> dict[str, NDArray[Any]]:
    """Return the trees' arrays, one tree after another. A tree without a fringe is stored with no leaf active."""
    trees = [storage.resized(tree, int(tree.state["leaves"][0])) for tree in trees]
    states = np.concatenate([tree.state for tree in trees])
    states["active"] *= [index in fringes for index in range(len(trees))]
    arrays = _columns("tree", states, STATE) | _columns("node", np.concatenate([tree.nodes for tree in trees]), NODE)
    arrays |= _columns("leaf", np.concatenate([tree.leaves for tree in trees]), _STORED_LEAF)
    arrays["leaf_votes"] = np.concatenate([tree.votes for tree in trees])
    for index, fringe in fringes.items():
        if active := states["active"][index]:
            used = Fringe._make(array[:active] for array in fringe)
            arrays |= _columns(f"fringe{index}", used.slots, SLOT)
            arrays |= {f"fringe{index}_{name}": getattr(used, name).copy() for name in Fringe._fields[1:-1]}
            arrays[f"fringe{index}_left"] = used.left[used.totals > 0]  # A deep leaf sees few of the classes.
    return dict(sorted(arrays.items()))


def unpack(
    contents: Contents, options: ForestOptions, dimensions: int, classes: int
) -> tuple[list[Tree], dict[int, Fringe]]:
    """Return the trees and their fringes, or raise InputError."""
    states = _records(contents, "tree", STATE, options.trees)
    counts, active = states["leaves"].astype(np.int64), states["active"]
    sound = (counts >= 1) & (active >= 0) & (active <= np.minimum(counts, options.fringe))
    _require(contents, sound & _within(states["clock"], 0, 2**62), "a tree has an impossible size")
    votes = np.require(contents.array("leaf_votes", np.uint32, int(counts.sum()), classes), requirements="W")
    nodes = _records(contents, "node", NODE, 2 * len(votes) - options.trees)
    stored = _records(contents, "leaf", _STORED_LEAF, len(votes))
    _require(contents, _within(nodes["dimension"], -1, dimensions), "a node tests a dimension that does not exist")
    _require(contents, np.isfinite(nodes["threshold"]), "a threshold is not a number")
    _require(contents, _within(stored["since"], 0, 2**62) & (stored["errors"] >= 0), "a leaf has impossible counts")
    leaves = np.zeros(len(votes), LEAF)
    leaves["since"], leaves["errors"], leaves["slot"] = stored["since"], stored["errors"], -1
    node_ends, leaf_ends = np.cumsum(2 * counts - 1)[:-1], np.cumsum(counts)[:-1]
    parts = np.split(states, len(states)), np.split(nodes, node_ends), np.split(leaves, leaf_ends)
    trees = [Tree(*arrays) for arrays in zip(*parts, np.split(votes, leaf_ends), strict=True)]
    fringes = {}
    for index, tree in enumerate(trees):
        _link_leaves(contents, tree, options.max_depth)
        if active[index]:
            fringes[index] = storage.new_fringe(options, dimensions, classes, options.fringe)
            _fill_fringe(contents, f"fringe{index}", fringes[index], tree, dimensions)
    return trees, fringes


def _link_leaves(contents: Contents, tree: Tree, max_depth: int) -> None:
    """Check that the nodes form one tree, and tell each leaf its node and depth."""
    links, is_leaf = tree.nodes["link"], tree.nodes["dimension"] < 0
    splits = np.flatnonzero(~is_leaf)
    each_leaf_once = np.array_equal(np.sort(links[is_leaf]), np.arange(len(tree.leaves)))
    each_pair_once = np.array_equal(np.sort(links[splits]), np.arange(1, len(links), 2))
    if not (each_leaf_once and each_pair_once and (links[splits] > splits).all()):
        raise contents.damaged("the nodes do not form a tree")
    ancestors, depths = np.zeros(len(links), np.int32), (np.arange(len(links)) > 0).astype(np.int32)
    ancestors[links[splits]] = ancestors[links[splits] + 1] = splits
    while ancestors.any():  # Each pass doubles the distance to the ancestor, so even a chain takes few.
        depths, ancestors = depths + depths[ancestors], ancestors[ancestors]
    if depths.max() > max_depth:
        raise contents.damaged("a tree is deeper than its options allow")
    ends = np.flatnonzero(is_leaf)
    tree.leaves["node"][links[ends]], tree.leaves["depth"][links[ends]] = ends, depths[ends]


def _fill_fringe(contents: Contents, prefix: str, fringe: Fringe, tree: Tree, dimensions: int) -> None:
    active, (classes, m, width) = int(tree.state["active"][0]), fringe.left.shape[2:]
    slots = _records(contents, prefix, SLOT, active)
    chosen = contents.array(f"{prefix}_dimensions", np.int32, active, width)
    thresholds = contents.array(f"{prefix}_thresholds", np.float32, active, m, width)
    first_labels = contents.array(f"{prefix}_first_labels", np.int32, active, m)
    totals = contents.array(f"{prefix}_totals", np.uint16, active, 2, classes)
    left = contents.array(f"{prefix}_left", np.uint16, int(np.count_nonzero(totals)), m, width)
    counted = np.stack([slots["structure"] * (slots["structure"] >= m), slots["estimation"]], axis=1)
    checks = (
        _within(slots["leaf"], 0, len(tree.leaves)) & (len(np.unique(slots["leaf"])) == active),
        _within(slots["width"], 1, width + 1) & _within(slots["since"], 0, 2**62),
        _within(slots["structure"], 0, 65_535) & _within(slots["estimation"], 0, 65_535),
        _within(chosen, 0, dimensions),
        _within(first_labels, 0, classes),
        np.isfinite(thresholds),
        totals.sum(axis=2) == counted,
        left.max(axis=(1, 2), initial=0) <= totals[totals > 0],
    )
    for check in checks:
        _require(contents, check, "the split statistics are impossible")
    fringe.slots[:active], fringe.dimensions[:active], fringe.thresholds[:active] = slots, chosen, thresholds
    fringe.first_labels[:active], fringe.totals[:active] = first_labels, totals
    fringe.left[:active][totals > 0] = left
    tree.leaves["slot"][slots["leaf"]] = np.arange(active)


def _columns(prefix: str, records: Records, dtype: np.dtype[np.void]) -> dict[str, NDArray[Any]]:
    return {f"{prefix}_{name}": records[name].copy() for name in dtype.names or ()}


def _records(contents: Contents, prefix: str, dtype: np.dtype[np.void], rows: int) -> Records:
    columns = {name: contents.array(f"{prefix}_{name}", dtype[name].type, rows) for name in dtype.names or ()}
    records = np.zeros(rows, dtype)
    for name, column in columns.items():
        records[name] = column
    return records


def _within(values: NDArray[Any], low: int, end: int) -> Bools:
    return (values >= low) & (values < end)


def _require(contents: Contents, conditions: Bools, cause: str) -> None:
    if not conditions.all():
        raise contents.damaged(cause)
