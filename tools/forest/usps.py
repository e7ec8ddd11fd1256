"""The poster's second experiment: USPS digits, against an offline forest.

python -m tools.forest.usps DATA [--plot FILE]
python -m tools.forest.usps DATA --speed       one pass of 10 trees, against river's AMF
"""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from river.forest import AMFClassifier
from sklearn.ensemble import RandomForestClassifier

from recognizer.estimators import OnlineForestClassifier

PASSES = 15
DIGITS = np.arange(10)


def learning_curve(x, y, test):
    """Yield the test accuracy after each pass, with the default options."""
    forest, rng = OnlineForestClassifier(random_state=0), np.random.default_rng(0)
    for _ in range(PASSES):
        order = rng.permutation(len(y))
        yield forest.partial_fit(x[order], y[order], classes=DIGITS).score(*test)


def compare_speed(x, y, test):
    """Rates are by CPU time summed over threads, so a second core is no advantage."""
    OnlineForestClassifier(1).partial_fit(x[:100], y[:100], classes=DIGITS)  # Compiles, or loads the kernels.
    peer, rows = AMFClassifier(n_estimators=10, seed=0), [dict(enumerate(row)) for row in x.tolist()]
    started = time.process_time()
    for row, label in zip(rows, y.tolist(), strict=True):
        peer.learn_one(row, label)
    peer_rate = len(y) / (time.process_time() - started)
    score = np.mean([peer.predict_one(dict(enumerate(row))) for row in test[0].tolist()] == test[1])
    print(f"river's AMF: {peer_rate:.0f} samples a second, accuracy {score:.3f}")
    for batch in (len(y), 100, 1):
        forest, started = OnlineForestClassifier(10, random_state=0), time.process_time()
        for start in range(0, len(y), batch):
            forest.partial_fit(x[start : start + batch], y[start : start + batch], classes=None if start else DIGITS)
        rate = len(y) / (time.process_time() - started)
        print(
            f"{batch:5} rows a call: {rate:.0f} a second, {rate / peer_rate:.1f}x, accuracy {forest.score(*test):.3f}"
        )


def plot(curve, offline, path):
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(offline, color="black", linestyle="--", label="Offline forest (scikit-learn)")
    axes.plot(range(1, PASSES + 1), curve, "o-", label="Online forest")
    axes.set(xlabel="Passes over the 7,291 training digits", ylabel="Test accuracy", title="USPS, 100 trees")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    with np.load(arguments.data / "tabular" / "usps.npz") as usps:
        x, y, test = usps["X_train"], usps["y_train"], (usps["X_test"], usps["y_test"])
    if arguments.speed:
        compare_speed(x, y, test)
        return
    curve, offline = list(learning_curve(x, y, test)), RandomForestClassifier(random_state=0).fit(x, y).score(*test)
    print(f"Online: {curve[0]:.3f} after one pass, {curve[-1]:.3f} after {PASSES}. Offline: {offline:.3f}")
    if arguments.plot:
        plot(curve, offline, arguments.plot)


if __name__ == "__main__":
    main()
