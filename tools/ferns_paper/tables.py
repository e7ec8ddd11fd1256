"""Table 1: four small data sets, by leave-one-out. Every left-out row gets an ensemble that was trained without it."""

import numpy as np
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from recognizer.estimators import FernsClassifier
from recognizer.estimators.cuts import Cuts
from recognizer.ferns.compression import QuantisedFerns
from recognizer.ferns.counts import count_leaves
from recognizer.ferns.dense import DenseFerns, smaller_store
from recognizer.ferns.values import discriminative, generative
from tools.ferns_paper.published import TABLE_1

FERNS = 25  # The paper does not say, but its sizes do.
KIB = 2**10


def read_table(data, name):
    cells = np.loadtxt(data / "tabular" / f"{name}.csv", str, delimiter=",", skiprows=1)
    return cells[:, :-1].astype(float), np.unique(cells[:, -1], return_inverse=True)[1]


def ensembles(counts):
    """Return both trainings, each before and after compression."""
    stores = {}
    for training in (generative, discriminative):
        values = training(counts)
        quantised = QuantisedFerns(values)
        stores[training.__name__, "before"] = DenseFerns(values.dense())
        stores[training.__name__, "after"] = quantised.sparsify(quantised.lambda_0)
    return stores


def paper_ensembles(data, seed):
    """As in the paper, a data set is standardised as a whole. The tests, which see no labels, are drawn once too."""
    for name, tests in TABLE_1:
        rows, labels = read_table(data, name)
        leaves, classes = Cuts.drawn(rows, FERNS, tests, np.random.default_rng(seed)).leaves(rows), labels.max() + 1
        wrong = []
        for out, label in enumerate(labels):
            stores = ensembles(count_leaves(np.delete(leaves, out, axis=1), np.delete(labels, out), tests, classes))
            wrong.append([store.predict(leaves[:, [out]])[0] != label for store in stores.values()])
        whole = ensembles(count_leaves(leaves, labels, tests, classes))
        for ((training, stage), store), error in zip(whole.items(), np.mean(wrong, axis=0), strict=True):
            kib = (smaller_store(store) if stage == "after" else store).nbytes / KIB
            setting = {"data": name, "tests": tests, "training": training, "stage": stage}
            yield setting | {"error": 100 * error, "kib": kib, "sparsity": 100 * store.sparsity}


def default_classifier(data, seed):
    """Here the left-out row has no part in the standardisation or the tests either."""
    for name in dict.fromkeys(name for name, _ in TABLE_1):
        rows, labels = read_table(data, name)
        ferns = FernsClassifier(random_state=seed)
        error = np.mean(cross_val_predict(ferns, rows, labels, cv=LeaveOneOut()) != labels)
        ferns.fit(rows, labels)
        sizes = {"kib": ferns.nbytes_ / KIB, "dense_kib": ferns.dense_nbytes_ / KIB, "storage": ferns.storage_}
        yield {"data": name, "error": 100 * error, **sizes}
