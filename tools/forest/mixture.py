"""The poster's first experiment: a forest against its single trees on a mixture of Gaussians.

    python -m tools.forest.mixture [--plot FILE]

It also shows that the fringe bounds the split statistics over a stream ten times as long.
"""

import argparse
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from recognizer.forest import ForestOptions, OnlineForest, table_rows

WEIGHTS = np.array([0.20, 0.33, 0.30, 0.15, 0.02])
MEANS = np.array([(2, 2), (6, 2), (4, 0), (8, 0), (5, 2)], float)
COVARIANCES = np.array([[[3, 1.5], [1.5, 3]], [[3, -1.5], [-1.5, 3]], 3 * np.eye(2), 3 * np.eye(2), 0.1 * np.eye(2)])
# The authors' settings. Their fringe of 50,000 is shared by the 100 trees.
OPTIONS = ForestOptions(candidates=1, min_gain=0.001, min_points=1, min_points_growth=1.1, split_every=1, fringe=500)
SIZES = (30, 100, 300, 1_000, 3_000, 10_000, 30_000)


def draw(count, rng):
    labels = rng.choice(len(WEIGHTS), count, p=WEIGHTS)
    noise = np.einsum("nij,nj->ni", np.linalg.cholesky(COVARIANCES)[labels], rng.normal(size=(count, 2)))
    return MEANS[labels] + noise, labels


def bayes_labels(points):
    apart = points[:, None] - MEANS
    squared = np.einsum("nki,kij,nkj->nk", apart, np.linalg.inv(COVARIANCES), apart)
    return np.argmax(np.log(WEIGHTS) - (np.log(np.linalg.det(COVARIANCES)) + squared) / 2, axis=1)


def accuracy(forest, test, trees=None):
    return np.mean(forest.probabilities(table_rows(test[0]), trees).argmax(axis=1) == test[1])


def learning_curve(test, rng):
    """Yield the accuracy of the forest, and the mean and spread of its trees', after each of SIZES."""
    forest = OnlineForest(2, len(WEIGHTS), OPTIONS)
    for size in SIZES:
        points, labels = draw(size - forest.points_seen, rng)
        forest.learn(table_rows(points), labels)
        singles = [accuracy(forest, test, [tree]) for tree in range(OPTIONS.trees)]
        yield accuracy(forest, test), np.mean(singles), np.std(singles)


def show_memory(rng):
    for fringe in (100, 100_000):
        forest = OnlineForest(2, len(WEIGHTS), replace(OPTIONS, trees=10, fringe=fringe))
        for size in (30_000, 300_000):
            points, labels = draw(size - forest.points_seen, rng)
            forest.learn(table_rows(points), labels)
            grown = f"{forest.leaf_count:6} leaves, {forest.statistics_bytes / 1e6:5.2f} MB of statistics"
            print(f"10 trees, fringe {fringe:6}, {size:6} points: {grown}")


def plot(curve, bayes, path):
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    forest, mean, spread = curve.T
    axes.axhline(bayes, color="black", linestyle="--", label="Bayes classifier")
    axes.semilogx(SIZES, forest, "o-", label="Forest of 100 trees")
    axes.errorbar(SIZES, mean, spread, fmt="s-", capsize=3, label="Single trees: mean and standard deviation")
    axes.set(xlabel="Points seen", ylabel="Accuracy", title="Mixture of five Gaussians")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--plot")
    arguments, rng = parser.parse_args(), np.random.default_rng(2013)
    test = draw(50_000, rng)
    bayes, curve = np.mean(bayes_labels(test[0]) == test[1]), np.array(list(learning_curve(test, rng)))
    for size, (forest, mean, _) in zip(SIZES, curve, strict=True):
        print(f"{size:6} points: forest {forest:.3f}, single trees {mean:.3f}, Bayes {bayes:.3f}")
    show_memory(rng)
    if arguments.plot:
        plot(curve, bayes, arguments.plot)


if __name__ == "__main__":
    main()
