"""What recognizer-train and recognizer-info say about a model, and about many."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from recognizer import Box, Cone, Cylinder, Model, Rating, Survey, format_length
from recognizer_app.cli.common import printable

_NAMES_IN_A_ROW = 6
_ROWS = 5  # Of families, and of duplicates. JSON has them all.


def print_summary(origin: object, model: Model, rating: Rating) -> None:
    summary = model.summary
    tilt = "no steep tilt" if rating.max_tilt_degrees is None else f"{rating.max_tilt_degrees} degrees of tilt"
    size = "no small size" if rating.min_width_px is None else f"{rating.min_width_px} px wide"
    masked = "" if (mask := model.mask) is None else f", {(mask > 0).mean():.0%} of it within the mask"
    rows = [
        ("Target", f"{model.name}, {model.size[0]} x {model.size[1]} px, {_printed(model)}{masked}"),
        *([("Shape", _shape_in_words(model))] if model.shape else []),
        ("Keypoints", f"{len(model.keypoints)}"),
        ("Ferns", f"{summary.ferns} of {summary.tests} tests, {summary.training}, from {summary.views:,} views"),
        ("Dense size", f"{_size(summary.dense_bytes)}; {_size(summary.quantised_bytes)} at {summary.bits} bits"),
        (
            "Sparse size",
            f"{_size(summary.sparse_bytes)}, at lambda {summary.lambda_:g} (lambda_0 is {summary.lambda_0:g})",
        ),
        ("Sparsity", f"{summary.sparsity:.1%}"),
        ("Recognition", f"{summary.recognition_rate:.1%} of held-out patches"),
        ("Rating", f"{rating.score} of 100, {rating.verdict}; it holds to {tilt}, and to {size}"),
        *(("Advice", advice.text) for advice in rating.advice),
    ]
    _print_table(origin, rows)


def print_survey(origin: object, facts: Iterable[tuple[str, str]], survey: Survey) -> None:
    """Print a short table, which begins with the rows of `facts`."""
    weakest = [
        f"{name}: {rating.score} of 100, " + ", ".join([rating.verdict, *(advice.kind for advice in rating.advice)])
        for name, rating in survey.weakest.items()
    ]
    families = _groups(survey.families, "family", "families", "told apart by where they differ")
    duplicates = _groups(survey.duplicates, "set", "sets", "too alike to be told apart; keep one of each")
    blocks = {"Weakest": weakest, "Look-alikes": families, "Duplicates": duplicates}
    rows = [("" if i else label, line) for label, lines in blocks.items() for i, line in enumerate(lines)]
    _print_table(origin, [*facts, *rows])


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_IN_A_ROW
    return ", ".join(names[:_NAMES_IN_A_ROW]) + (f" and {more:,} more" if more > 0 else "")


def survey_record(names: Sequence[str], survey: Survey) -> dict[str, Any]:
    weakest = [{"name": name, "rating": _rating_record(rating)} for name, rating in survey.weakest.items()]
    return {"names": names, "weakest": weakest, "families": survey.families, "duplicates": survey.duplicates}


def summary_record(model: Model, rating: Rating) -> dict[str, Any]:
    """Return what `print_summary` prints, for JSON."""
    return {
        "name": model.name,
        "size": model.size,
        "width_m": model.width_m,
        "height_m": model.height_m,
        "shape": model.shape and model.shape.to_dict(),
        "wrap_degrees": _wrap_degrees(model),
        "faces": list(model.layout.faces) if model.layout else [],
        "keypoints": len(model.keypoints),
        **{name.rstrip("_"): value for name, value in asdict(model.summary).items()},
        "rating": _rating_record(rating),
    }


def _rating_record(rating: Rating) -> dict[str, Any]:
    return {
        "score": rating.score,
        "max_tilt_degrees": rating.max_tilt_degrees,
        "min_width_px": rating.min_width_px,
        "advice": [asdict(advice) for advice in rating.advice],
    }


def _print_table(origin: object, rows: Iterable[tuple[str, str]]) -> None:
    print(printable(origin))
    for label, text in rows:
        print(f"  {label:<12} {printable(text)}")


def _printed(model: Model) -> str:
    if model.width_m is None or model.height_m is None:
        return "printed width not set"
    return f"printed {format_length(model.width_m)} wide and {format_length(model.height_m)} high"


def _shape_in_words(model: Model) -> str:
    assert model.layout
    match model.layout.shape:
        case Box(width, height, depth):
            sizes = " x ".join(map(format_length, (width, height, depth)))
            return f"a box of {sizes}, with pictures of its {', '.join(model.layout.faces)}"
        case Cylinder(diameter):
            solid = f"a cylinder {format_length(diameter)} across"
        case Cone(top, bottom):
            solid = f"a cone {format_length(top)} across at the top and {format_length(bottom)} at the bottom"
    way = "all the way" if model.layout.is_closed else f"{_wrap_degrees(model):.0f} degrees"
    return f"{solid}; the label{', a fan,' if model.layout.fan else ''} goes {way} round"


def _wrap_degrees(model: Model) -> float | None:
    return round(math.degrees(model.layout.solid[3]), 1) if model.layout and not model.layout.faces else None


def _groups(groups: Sequence[Sequence[str]], one: str, many: str, meaning: str) -> list[str]:
    if not groups:
        return ["none"]
    shown = f". The largest {_ROWS}:" if len(groups) > _ROWS else ":"
    return [f"{len(groups):,} {one if len(groups) == 1 else many}, {meaning}{shown}", *map(some_of, groups[:_ROWS])]


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} KB"
