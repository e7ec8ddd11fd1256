"""The trees' arithmetic, after Denil, Matheson and de Freitas, Consistency of Online Random Forests (ICML 2013).

Learning and prediction share this file because both call `_evaluate`, and a kernel may call only its own file's.
"""

import math
from typing import TypeVar

import numpy as np
from numba.typed import List

from recognizer.arrays import Ints, Longs, Singles
from recognizer.forest.samples import Samples
from recognizer.forest.storage import Fringe, Records, Rules, Tree
from recognizer.jit import allocating_kernel

Item = TypeVar("Item", Tree, Fringe)

_STRUCTURE, _ESTIMATION = 0, 1
_GROUP = 128
_FULL = 65_535  # The statistics are 16-bit.
_N_LOG_N = (np.arange(_FULL + 1) * np.log(np.maximum(np.arange(_FULL + 1), 1))).astype(np.float32)


@allocating_kernel
def repeated(item: Item, count: int) -> list[Item]:
    """Return a list that kernels can take whole: for one point, a call for each tree would cost more than its work."""
    items = List()
    for _ in range(count):
        items.append(item)
    return items  # type: ignore[no-any-return]


@allocating_kernel
def put(items: list[Item], index: int, item: Item) -> None:
    """Set an item of such a list. Its own methods would be compiled anew in every process."""
    items[index] = item


@allocating_kernel
def _evaluate(samples: Samples, points: Ints, dimensions: Ints, count: int, results: Singles) -> None:
    """Compute `count` values: dimensions[i] of points[i]. A call costs as much as many values, so it takes many."""
    values, sites, scales, offsets = samples
    if len(offsets) == 0:
        for i in range(count):
            results[i] = values[0, sites[points[i], 1], dimensions[i]]
        return
    zero, half = np.float32(0), np.float32(0.5)
    right, bottom = np.float32(values.shape[2] - 1), np.float32(values.shape[1] - 1)
    for i in range(count):
        point, d = np.uint32(points[i]), np.uint32(dimensions[i])  # Unsigned indices need no test of their sign.
        picture, scale = np.uint32(sites[point, 0]), scales[point]
        y, x = np.float32(sites[point, 1]) + half, np.float32(sites[point, 2]) + half
        ux = np.uint32(min(max(x + scale * offsets[d, 0], zero), right))
        uy = np.uint32(min(max(y + scale * offsets[d, 1], zero), bottom))
        vx = np.uint32(min(max(x + scale * offsets[d, 2], zero), right))
        vy = np.uint32(min(max(y + scale * offsets[d, 3], zero), bottom))
        results[i] = values[picture, uy, ux] - values[picture, vy, vx]


@allocating_kernel
def descend(nodes: Records, samples: Samples) -> Ints:
    """Return the node at which each point comes to rest.

    A group of points takes one step before any takes the next: the steps are independent, so the processor overlaps
    their waits for memory.
    """
    reached = np.zeros(len(samples.sites), np.int32)
    moving, dimensions, values = np.empty(_GROUP, np.int32), np.empty(_GROUP, np.int32), np.empty(_GROUP, np.float32)
    for first in range(0, len(reached) if nodes[0]["dimension"] >= 0 else 0, _GROUP):
        count = min(_GROUP, len(reached) - first)
        for i in range(count):
            moving[i], dimensions[i] = first + i, nodes[0]["dimension"]
        while count:
            _evaluate(samples, moving, dimensions, count, values)
            kept = 0
            for i in range(count):
                point = moving[i]
                node = nodes[reached[point]]
                reached[point] = child = node["link"] + (values[i] > node["threshold"])
                moving[kept], dimensions[kept] = point, nodes[child]["dimension"]
                kept += nodes[child]["dimension"] >= 0
            count = kept
    return reached


@allocating_kernel
def probabilities(trees: list[Tree], chosen: Longs, samples: Samples, classes: int) -> Singles:
    """Return the mean class shares of each point's leaves, over the chosen trees that have votes there."""
    sums = np.zeros((len(samples.sites), classes), np.float32)
    for index in chosen:
        nodes, votes = trees[index].nodes, trees[index].votes
        leaves, totals = descend(nodes, samples), np.empty(len(sums), np.float32)
        for point in range(len(sums)):  # A short loop of its own, so that many leaves are on their way from memory.
            leaves[point] = nodes[leaves[point]]["link"]
            totals[point] = np.float32(votes[leaves[point], 0]) + np.float32(votes[leaves[point], classes - 1])
        for point in range(len(sums)):
            leaf, total = leaves[point], totals[point] if classes > 1 else totals[point] / np.float32(2)
            for label in range(1, classes - 1):
                total += np.float32(votes[leaf, label])
            share = np.float32(1) / max(total, np.float32(1))
            for label in range(classes):
                sums[point, label] += np.float32(votes[leaf, label]) * share
    for point in range(len(sums)):
        total = sums[point].sum()
        for label in range(classes):
            sums[point, label] = sums[point, label] / total if total else 1 / classes
    return sums


@allocating_kernel
def learn(
    trees: list[Tree],
    fringes: list[Fringe],
    rules: Rules,
    samples: Samples,
    labels: Ints,
    done: Longs,
    first: int,
    end: int,
) -> int:
    """Teach the trees from `first` on, each from its `done` points on. Return one that needs more room, or `end`."""
    for index in range(first, end):
        reached = descend(trees[index].nodes, samples)
        done[index] = _learn_tree(trees[index], fringes[index], rules, samples, labels, reached, done[index])
        if done[index] < len(labels):
            return index
    return end


@allocating_kernel
def _learn_tree(
    tree: Tree, fringe: Fringe, rules: Rules, samples: Samples, labels: Ints, reached: Ints, start: int
) -> int:
    """Learn the points from `start` on, in order. Return where it stopped: early, if the tree needs more room.

    `reached` is from `descend`, at any earlier time.
    """
    states, nodes, leaves, votes = tree
    state, width = states[0], fringe.dimensions.shape[1]
    points, dimensions, values = np.empty(width, np.int32), np.empty(width, np.int32), np.empty(width, np.float32)
    for point in range(start, len(labels)):
        if state["leaves"] == len(leaves):
            return point
        if state["active"] < min(state["leaves"], len(fringe.slots)):
            _activate(tree, fringe, rules, state["active"])
            state["active"] += 1
        node = nodes[reached[point]]
        while node["dimension"] >= 0:  # The leaf has split since the descent.
            points[0], dimensions[0] = point, node["dimension"]
            _evaluate(samples, points, dimensions, 1, values)
            node = nodes[node["link"] + (values[0] > node["threshold"])]
        row, label = node["link"], labels[point]
        leaf = leaves[row]
        state["clock"] += 1
        stream = _STRUCTURE if _uniform(states) < 0.5 else _ESTIMATION
        if stream == _ESTIMATION or not rules.separate_streams:
            most = votes[row, 0]
            for other in range(votes.shape[1]):
                most = max(most, votes[row, other])
            leaf["errors"] += stream == _ESTIMATION and votes[row, label] < most
            votes[row, label] += 1
        if leaf["slot"] >= 0 and leaf["depth"] < rules.max_depth:
            at, points[:] = leaf["slot"], point
            slot = fringe.slots[at]
            _evaluate(samples, points, fringe.dimensions[at], slot["width"], values)
            _update_candidates(tree, fringe, rules, values, label, stream, at)
    return len(labels)


@allocating_kernel
def _update_candidates(
    tree: Tree, fringe: Fringe, rules: Rules, values: Singles, label: int, stream: int, at: int
) -> None:
    """Show a point's values to the active leaf in slot `at`, and split the leaf if the rules allow."""
    slot, thresholds = fringe.slots[at], fringe.thresholds[at]
    m = len(thresholds)
    if slot["structure"] < m:
        if stream == _STRUCTURE:
            for k in range(slot["width"]):
                thresholds[slot["structure"], k] = values[k]
            fringe.first_labels[at, slot["structure"]] = label
            slot["structure"] += 1
            if slot["structure"] == m:
                _count_first_points(fringe, at)
                slot["since"] = tree.state[0]["clock"]
        return
    left, width = fringe.left[at, stream, label], slot["width"]
    for cut in range(m):
        for k in range(width):
            left[cut, k] += values[k] <= thresholds[cut, k]
    fringe.totals[at, stream, label] += 1
    slot["structure"] += stream == _STRUCTURE
    slot["estimation"] += stream == _ESTIMATION
    if stream == _STRUCTURE and (slot["structure"] - m) % rules.split_every == 0:
        candidate, cut = _choose_split(tree, fringe, rules, at)
        if candidate >= 0:
            _split(tree, fringe, at, candidate, cut)
            _activate(tree, fringe, rules, at)
    if max(slot["structure"], slot["estimation"]) >= _FULL:  # These candidates have had their chance.
        _draw_candidates(tree.state, fringe, rules, at)


@allocating_kernel
def _count_first_points(fringe: Fringe, at: int) -> None:
    """Count the m points that gave the thresholds, as the structure points they are."""
    thresholds = fringe.thresholds[at]
    for point, label in enumerate(fringe.first_labels[at]):
        fringe.totals[at, _STRUCTURE, label] += 1
        for cut in range(len(thresholds)):
            for k in range(fringe.slots[at]["width"]):
                fringe.left[at, _STRUCTURE, label, cut, k] += thresholds[point, k] <= thresholds[cut, k]


@allocating_kernel
def _choose_split(tree: Tree, fringe: Fringe, rules: Rules, at: int) -> tuple[int, int]:
    """Return the candidate and threshold to split at, or (-1, -1)."""
    slot, totals, left = fringe.slots[at], fringe.totals[at], fringe.left[at]
    alpha = rules.min_points * rules.min_points_growth ** float(tree.leaves[slot["leaf"]]["depth"])
    points, estimation, width = slot["structure"], slot["estimation"], slot["width"]
    parent, votes = np.float64(_N_LOG_N[points]), 0  # Entropies are kept multiplied by their number of points.
    for label in range(totals.shape[1]):
        parent -= _N_LOG_N[totals[_STRUCTURE, label]]
        votes += tree.votes[slot["leaf"], label]
    overdue = votes > rules.patience * alpha  # Rule 3.
    best_gain, best = -np.inf if overdue else rules.min_gain * points, (-1, -1)  # Rule 2.
    if estimation < 2 * alpha or parent < best_gain:
        return best
    sizes, entropy = np.empty((2, width), np.uint32), np.empty(width)
    for cut in range(left.shape[2]):
        sizes[:], entropy[:] = 0, 0.0
        for stream in range(2):
            for label in range(totals.shape[1]):
                total = totals[stream, label]
                for k in range(width if total else 0):
                    sizes[stream, k] += left[stream, label, cut, k]
                for k in range(width if total and stream == _STRUCTURE else 0):
                    entropy[k] -= _N_LOG_N[left[stream, label, cut, k]] + _N_LOG_N[total - left[stream, label, cut, k]]
        for k in range(width):
            if min(sizes[_ESTIMATION, k], estimation - sizes[_ESTIMATION, k]) >= alpha:  # Rule 1.
                children = entropy[k] + _N_LOG_N[sizes[_STRUCTURE, k]] + _N_LOG_N[points - sizes[_STRUCTURE, k]]
                if parent - children > best_gain:
                    best_gain, best = parent - children, (k, cut)
    return best


@allocating_kernel
def _split(tree: Tree, fringe: Fringe, at: int, candidate: int, cut: int) -> None:
    """Replace a leaf by two inactive ones, which start from the estimation points that the candidate counted."""
    state, slot = tree.state[0], fringe.slots[at]
    parent = tree.leaves[slot["leaf"]]
    node, depth, first_child = tree.nodes[parent["node"]], parent["depth"] + 1, 2 * state["leaves"] - 1
    for side in range(2):
        row = state["leaves"] if side else slot["leaf"]
        total = most = 0
        for label in range(tree.votes.shape[1]):
            went_left = fringe.left[at, _ESTIMATION, label, cut, candidate]
            count = int(np.int64(fringe.totals[at, _ESTIMATION, label]) - went_left if side else np.int64(went_left))
            tree.votes[row, label] = count
            total, most = total + count, max(most, count)
        leaf, child = tree.leaves[row], tree.nodes[first_child + side]
        leaf["node"], leaf["depth"], leaf["slot"] = first_child + side, depth, -1
        leaf["errors"], leaf["since"] = total - most, slot["since"]
        child["dimension"], child["link"] = -1, row
    node["dimension"], node["link"] = fringe.dimensions[at, candidate], first_child
    node["threshold"] = fringe.thresholds[at, cut, candidate]
    state["leaves"] += 1


@allocating_kernel
def _activate(tree: Tree, fringe: Fringe, rules: Rules, at: int) -> None:
    """Give slot `at` to the inactive leaf with the largest p * e.

    p is the leaf's points over the stream's, and e its errors over its points: so p * e is errors over time.
    """
    state, leaves = tree.state[0], tree.leaves
    best, best_rate = 0, -1.0
    for row in range(state["leaves"]):
        leaf = leaves[row]
        time = max(state["clock"] - leaf["since"], 1)
        if leaf["errors"] > best_rate * time and leaf["slot"] < 0:
            best, best_rate = row, leaf["errors"] / time
    leaves[best]["slot"], fringe.slots[at]["leaf"] = at, best
    _draw_candidates(tree.state, fringe, rules, at)


@allocating_kernel
def _draw_candidates(states: Records, fringe: Fringe, rules: Rules, at: int) -> None:
    """Empty slot `at`, and choose min(1 + Poisson(lambda), D) distinct dimensions for it."""
    slot, chosen = fringe.slots[at], fringe.dimensions[at]
    for stream in range(2):
        for label in range(fringe.totals.shape[2]):
            if fringe.totals[at, stream, label]:
                fringe.totals[at, stream, label] = 0
                fringe.left[at, stream, label] = 0
    width, time = 1, -math.log(1 - _uniform(states))
    while time < rules.candidates and width < len(chosen):  # The arrivals of a Poisson process before time lambda.
        width, time = width + 1, time - math.log(1 - _uniform(states))
    for k in range(width):  # Floyd's sampling without replacement.
        top = rules.dimensions - width + k
        chosen[k] = int(_uniform(states) * (top + 1))
        for earlier in range(k):
            if chosen[earlier] == chosen[k]:
                chosen[k] = top
    slot["width"], slot["structure"], slot["estimation"] = width, 0, 0


@allocating_kernel
def _uniform(states: Records) -> float:
    """Return a number in [0, 1) by SplitMix64, whose whole state is one integer that is saved with the tree."""
    states[0]["random"] += np.uint64(0x9E3779B97F4A7C15)
    z = states[0]["random"]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
