"""Figures 2 to 4: telling 400 keypoints apart with 25 ferns that learned from 4,000 affine views.

The 32 px patches, the noise and the 3 x 3 box filter are the paper's too. The rest is our choice:

- The picture is reduced to the area of 480 x 480 px. Its keypoints are our detector's most stable, contrasted corners.
- Views have any rotation, scales from 0.6 to 1.5 along two axes, and noise of 5 grey levels.
- The error is taken on 40,000 patches of 1,000 held-out views. The prior is tuned, from 0.3 to 0.003, on 10,000 others.
- There are 3 seeds, where the paper has 100 ensembles. Each draws new views, keypoints and tests. Most of an interval
  is the luck of the seed, which all ensembles share. The ferns of 10 to 12 tests are the first tests of those of 13.
- Real frames are shrunk to the learned scale, and patches are cut where the true homography puts them. Keypoints near
  the top and in the bottom quarter are left out; real_frames.py says why.
- The default model has keypoints at several scales, and its own held-out views: tilted, blurred, and with the corner
  detector's errors of position and angle. On real frames it is scored by the same rule, with its own keypoints.
"""

import time
from dataclasses import replace

import numpy as np

from recognizer.ferns.compression import QuantisedFerns, quantise
from recognizer.ferns.dense import DenseFerns
from recognizer.ferns.values import LeafValues, discriminative, generative
from recognizer.io.frames import to_grey
from recognizer.io.pictures import read_picture
from recognizer.progress import Reporter
from recognizer.targets.training.learning import learn
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.sampler import Samples
from recognizer.targets.training.training import Training
from tools.ferns_paper.real_frames import real_samples

PICTURES = {"bikes": "oxford_bikes", "wall": "oxford_wall", "graffiti": "oxford_graf"}
TESTS = (13, 12, 11, 10)
KEPT = (1, 0.5, 0.25, 0.1, 0.03, 0.01)  # Each lambda keeps at most this share of the entries; the first is lambda_0.
PRIORS = (0.3, 0.1, 0.03, 0.01, 0.003)
BITS = (1, 2, 3, 4, 6, 8)
SCORED_PATCHES, TUNING_PATCHES = 40_000, 10_000  # Of the 400,000 in the held-out views.
MIB = 2**20


def picture_path(data, name):
    return data / "planar/pairs" / PICTURES[name] / "target.png"


def learn_picture(data, name, seed):
    """Return what the paper's preset learns, held-out patches to score on, and others to tune the prior on."""
    grey = to_grey(read_picture(picture_path(data, name)))
    learned = learn(grey, TrainingOptions.preset("paper", seed=seed), Reporter(), held_out_views=1000)
    held_out = learned.held_out
    drawn = np.random.default_rng(seed).choice(len(held_out.labels), SCORED_PATCHES + TUNING_PATCHES, replace=False)
    parts = np.split(drawn, [SCORED_PATCHES])
    return learned, *(Samples(np.ascontiguousarray(held_out.leaves[:, part]), held_out.labels[part]) for part in parts)


def without_last_test(counts):
    """Return the counts of the same ferns less one test, which joins each pair of neighbouring leaves."""
    ferns, leaves, classes = counts.shape
    table = np.zeros((ferns * leaves // 2, classes), np.int32)
    np.add.at(table.ravel(), counts.per_entry(np.arange(ferns * leaves) // 2 * classes) + counts.classes, counts.counts)
    rows, columns = np.nonzero(table)
    starts = np.searchsorted(rows, np.arange(len(table) + 1))
    return replace(
        counts, tests=counts.tests - 1, starts=starts, classes=columns.astype(np.uint16), counts=table[rows, columns]
    )


def each_depth(counts, sample_sets):
    """Yield the counts and the samples for each number of tests. One set of views serves them all."""
    for tests in TESTS:
        while counts.tests > tests:
            counts = without_last_test(counts)
            sample_sets = {name: Samples(part.leaves >> 1, part.labels) for name, part in sample_sets.items()}
        yield counts, sample_sets


def error(store, samples):
    return 100 * float(np.mean(store.predict(samples.leaves) != samples.labels))


def rising_lambda(values, shares=KEPT):
    quantised = QuantisedFerns(values)
    for kept in shares:
        yield {"kept": kept}, quantised.sparsify(quantised.lambda_for(round(kept * len(quantised.levels))))


def figure_2_ensembles(counts, tuning):
    """Yield (what it is, ensemble). The last three kinds are not in the paper, and get the most tests only."""
    values = generative(counts)
    yield {"kind": "dense"}, DenseFerns(values.dense())
    for label, store in rising_lambda(values):
        yield {"kind": "sparse", **label}, store
    if counts.tests == max(TESTS):
        delta = min(PRIORS, key=lambda delta: error(DenseFerns(generative(counts, delta).dense()), tuning))
        yield {"kind": "tuned dense", "delta": delta}, DenseFerns(generative(counts, delta).dense())
        for label, store in rising_lambda(generative(counts, delta), [1]):
            yield {"kind": "tuned sparse", **label}, store
        for label, store in rising_lambda(discriminative(counts)):
            yield {"kind": "discriminative", **label}, store


def figure_3_ensembles(counts):
    """Yield (what it is, ensemble) for each number of bits, with and without sparsifying. 32 bits are floats."""
    values = generative(counts)
    table, (low, high) = values.dense(), values.extremes()
    for bits in BITS:
        yield {"kind": "dense bits", "bits": bits}, DenseFerns(quantise(table, low, high, bits))
        quantised = QuantisedFerns(values, bits)
        yield {"kind": "sparse bits", "bits": bits}, quantised.sparsify(quantised.lambda_0)
    yield {"kind": "dense bits", "bits": 32}, DenseFerns(table)
    zeros = np.zeros_like(values.row_terms), np.zeros_like(values.class_terms)
    counted_only = LeafValues(counts, values.counted - np.float32(low), *zeros)  # Eq. 9's shift, with no rounding.
    yield {"kind": "sparse bits", "bits": 32}, DenseFerns(counted_only.dense())


def paper_ensembles(data, seed):
    for name in PICTURES:
        learned, scored, tuning = learn_picture(data, name, seed)
        real = real_samples(data, learned.pattern, learned.xy, learned.scales) if name == "graffiti" else {}
        for counts, sample_sets in each_depth(learned.counts, {name: scored, **real}):
            for label, store in figure_2_ensembles(counts, tuning):
                label |= {"tests": counts.tests, "mib": store.nbytes / MIB, "sparsity": 100 * store.sparsity}
                yield from (label | {"on": on, "error": error(store, part)} for on, part in sample_sets.items())
        for label, store in figure_3_ensembles(learned.counts):
            yield label | {"on": name, "error": error(store, scored)}


def default_models(data, seed):
    """The synthetic error is on the model's own held-out views, with its corner detector's errors in them."""
    for name in PICTURES:
        model = Training(picture_path(data, name), TrainingOptions(seed=seed)).model()
        size = {"mib": model.store.nbytes / MIB}
        yield size | {"on": name, "error": 100 * (1 - model.summary.recognition_rate)}
        if name == "graffiti":
            for on, part in real_samples(data, model.pattern, model.keypoints.xy, model.keypoints.scales).items():
                yield size | {"on": on, "error": error(model.store, part)}


def prediction_times(data, seed):
    """From leaf indices to the best class, in CPU time on one core."""
    learned, _, timed = learn_picture(data, "bikes", seed)
    for counts, sample_sets in each_depth(learned.counts, {"timed": timed}):
        values, leaves = generative(counts), sample_sets["timed"].leaves
        sparse = [({"kind": "sparse", **label}, store) for label, store in rising_lambda(values)]
        for label, store in [({"kind": "dense"}, DenseFerns(values.dense())), *sparse]:
            micros = min(_seconds(store, leaves) for _ in range(3)) * 1e6 / leaves.shape[1]
            yield label | {"tests": counts.tests, "mib": store.nbytes / MIB, "micros": micros}


def _seconds(store, leaves):
    start = time.thread_time()
    store.predict(leaves)
    return time.thread_time() - start
