"""Figures 2 to 4. Bars are 95% intervals over seeds."""

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from tools.ferns_paper import published
from tools.ferns_paper.report import SCORED_ON

_COLOURS = {10: "#56b4e9", 11: "#009e73", 12: "#e69f00", 13: "#d55e00"}


def draw(results, folder):
    """Draw the figures whose parts have been measured."""
    figures = {}
    if results["patches"]:
        figures["memory"] = _figure_2(results["patches"], results["default"])
        figures["bits"] = _figure_3(results["patches"])
    if results["speed"]:
        figures["time"] = _figure_4(results["speed"])
    for name, figure in figures.items():
        figure.savefig(folder / f"ferns-{name}.png", dpi=90)


def _series(axes, groups, y="error", x="mib", **style):
    xs, ys = ([rows.mean(key) for rows in groups] for key in (x, y))
    axes.errorbar(xs, ys, [rows.margin(y) for rows in groups], elinewidth=0.7, **style)


def _depths(axes, records, y):
    """Draw, for each number of tests, the curve of rising lambda, its start at lambda_0, and the dense ensemble."""
    for tests, colour in _COLOURS.items():
        rows, last = records.where(tests=tests), tests == max(_COLOURS)
        curve = list(rows.where(kind="sparse").by("kept").values())
        _series(axes, curve, y, color=colour, marker=".", label=f"{tests} tests, as λ grows")
        _series(axes, curve[:1], y, color=colour, fmt="o", label="λ₀" if last else None)
        _series(axes, [rows.where(kind="dense")], y, color=colour, fmt="s", label="dense floats" if last else None)


def _finish(axes, *, logarithmic="xy", **labels):
    axes.set(**labels, **{f"{name}scale": "log" for name in logarithmic})
    for name in logarithmic:
        axis = getattr(axes, f"{name}axis")
        axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7) if name == "y" else (1,)))
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _figure_2(records, default):
    figure = Figure(figsize=(13, 8), layout="constrained")
    *panels, key = figure.subplots(2, 3).flat
    for axes, (on, title) in zip(panels, SCORED_ON.items(), strict=True):
        rows = records.where(on=on)
        _depths(axes, rows, "error")
        curve = rows.where(kind="discriminative").by("kept").values()
        _series(axes, curve, color="#0072b2", fmt=".--", label="13 tests, discriminative")
        _series(axes, [rows.where(kind="tuned dense")], color="black", fmt="D", label="13 tests, dense, tuned prior")
        if default:
            _series(axes, [default.where(on=on)], color="#cc79a7", fmt="*", ms=14, label="our default model")
        is_real = on in ("print", "oxford")
        _finish(axes, logarithmic="x" if is_real else "xy", title=title, xlabel="Memory, MiB", ylabel="Error, %")
    printed = [published.BIKES_HALVED, *(row[i : i + 2] for row in published.BIKES.values() for i in (0, 2))]
    errors, sizes = zip(*printed, strict=True)
    panels[0].errorbar(sizes, errors, fmt="x", color="grey", label="the paper's figures")
    key.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False, fontsize=12)
    key.set_axis_off()
    return figure


def _figure_3(records):
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    titles = {"dense bits": "Quantised", "sparse bits": "Quantised and sparsified at λ₀"}
    for axes, (kind, title) in zip(figure.subplots(1, 2, sharey=True), titles.items(), strict=True):
        for index, (on, rows) in enumerate(records.where(kind=kind).by("on").items()):
            *quantised, floats = rows.by("bits").values()
            _series(axes, quantised, x="bits", color=f"C{index}", marker="o", label=on)
            axes.axhline(floats.mean("error"), color=f"C{index}", linestyle=":")
        _finish(axes, logarithmic="y", title=title, xlabel="Bits (dotted: floats)", ylabel="Error, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _figure_4(records):
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    _depths(axes, records, "micros")
    _finish(axes, logarithmic="x", title="bikes", xlabel="Memory, MiB", ylabel="CPU time a patch, µs", ylim=(0, None))
    axes.legend(frameon=False)
    return figure
