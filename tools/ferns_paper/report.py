"""The measurements as Markdown tables, with the paper's figures in brackets."""

from tools.ferns_paper import published
from tools.ferns_paper.records import margin

SCORED_ON = {
    "bikes": "bikes",
    "wall": "wall",
    "graffiti": "graffiti",
    "print": "graffiti, video of a print",
    "oxford": "graffiti, Oxford views",
}
_ENSEMBLES = {
    "Dense floats, delta 1": {"kind": "dense"},
    "Sparse, lambda_0": {"kind": "sparse", "kept": 1},
    "Sparse, at most half of those entries": {"kind": "sparse", "kept": 0.5},
    "Dense floats, tuned delta": {"kind": "tuned dense"},
    "Sparse, lambda_0, tuned delta": {"kind": "tuned sparse"},
    "Discriminative, lambda_0": {"kind": "discriminative", "kept": 1},
    "Sparse, at most 3% of the entries": {"kind": "sparse", "kept": 0.03},
}


def markdown(results):
    """Return a table for everything that has been measured."""
    sections = [
        ("Figure 3's table: bikes", "patches", _bikes),
        ("Figure 2: errors at 13 tests", "patches", _ensembles),
        ("Figure 2: error at lambda_0 less the dense ensemble's, seed by seed", "patches", _gains),
        ("Figure 2: the default model", "default", _default_model),
        ("Figure 3: error at 8 bits less error with floats", "patches", _eight_bits),
        ("Figure 4: time as a share of the dense ensemble's", "speed", _speed),
        ("Table 1", "tables", _table_1),
        ("FernsClassifier()", "classifier", _classifier),
    ]
    return "\n\n".join(f"{title}\n\n{_table(*make(results[part]))}" for title, part, make in sections if results[part])


def _table(head, *rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (head, ["---"] * len(head), *rows))


def _interval(values, digits=1):
    return f"{values.mean():z.{digits}f} ± {margin(values):.{digits}f}"


def _error(records):
    return _interval(records.column("error"))


def _size(records, key):
    return f"{records.mean(key):.1f}"


def _beside(ours, theirs):
    return [f"{our} ({their})" for our, their in zip(ours, theirs, strict=True)]


def _bikes(records):
    yield "Tests", "Dense error", "Dense MiB", "Error at lambda_0", "MiB", "Sparsity"
    for tests, theirs in published.BIKES.items():
        rows = records.where(on="bikes", tests=tests)
        dense, sparse = rows.where(kind="dense"), rows.where(kind="sparse", kept=1)
        ours = _error(dense), _size(dense, "mib"), _error(sparse), _size(sparse, "mib"), _size(sparse, "sparsity")
        yield tests, *_beside(ours, theirs)


def _ensembles(records):
    yield "Ensemble", "MiB, bikes", "MiB, wall", *SCORED_ON.values()
    for name, which in _ENSEMBLES.items():
        rows = records.where(tests=13, **which)
        sizes = (_size(rows.where(on=on), "mib") for on in ("bikes", "wall"))
        yield name, *sizes, *(_error(rows.where(on=on)) for on in SCORED_ON)


def _gains(records):
    yield "Against", *SCORED_ON.values()
    for name, tests, kind in (
        ("Delta 1, 10 tests", 10, "dense"),
        ("Delta 1, 13 tests", 13, "dense"),
        ("Tuned delta, 13 tests", 13, "tuned dense"),
    ):
        sets = [records.where(on=on, tests=tests) for on in SCORED_ON]
        pairs = [(rows.where(kind="sparse", kept=1), rows.where(kind=kind)) for rows in sets]
        yield name, *(_interval(sparse.column("error") - dense.column("error")) for sparse, dense in pairs)


def _default_model(records):
    yield "MiB, bikes", *SCORED_ON.values()
    yield f"{records.where(on='bikes').mean('mib'):.2f}", *(_error(records.where(on=on)) for on in SCORED_ON)


def _eight_bits(records):
    yield "Picture", "Dense", "At lambda_0"
    for on in records.where(kind="dense bits").by("on"):
        kinds = (records.where(on=on, kind=kind).by("bits") for kind in ("dense bits", "sparse bits"))
        yield on, *(_interval(bits[8].column("error") - bits[32].column("error"), 2) for bits in kinds)


def _speed(records):
    yield "Tests", "Dense, µs a patch", "lambda_0", "A quarter of its entries", "A hundredth"
    for tests, rows in sorted(records.by("tests").items()):
        dense = rows.where(kind="dense").column("micros")
        shares = (rows.where(kept=kept).column("micros") / dense for kept in (1, 0.25, 0.01))
        yield tests, _interval(dense), *(_interval(share, 2) for share in shares)


def _table_1(records):
    errors = "Generative before", "Discriminative before", "Generative after", "Discriminative after"
    yield "Data", "Tests", *errors, "KiB before", "KiB after", "Sparsity"
    for (name, tests), theirs in published.TABLE_1.items():
        stages = records.where(data=name, tests=tests).by("stage")
        ours = [_error(rows) for stage in stages.values() for rows in stage.by("training").values()]
        before, after = (stage.where(training="generative") for stage in stages.values())
        cells = _beside([*ours, _size(after, "kib"), _size(after, "sparsity")], theirs)
        yield name, tests, *cells[:4], _size(before, "kib"), *cells[4:]


def _classifier(records):
    yield "Data", "Error", "Worst seed", "The paper's best", "KiB", "As floats", "Store"
    for name, rows in records.by("data").items():
        worst, sizes = f"{rows.column('error').max():.1f}", (f"{rows.mean(key):.0f}" for key in ("kib", "dense_kib"))
        yield name, _error(rows), worst, published.best_error(name), *sizes, " or ".join(rows.by("storage"))
