"""What recognizer-train and recognizer-info say about a model."""

from dataclasses import asdict
from typing import Any

from recognizer import Model, Rating, format_length
from recognizer_app.cli.common import printable


def print_summary(origin: object, model: Model, rating: Rating) -> None:
    summary = model.summary
    printed = "printed width not set" if model.width_m is None else f"printed {format_length(model.width_m)} wide"
    tilt = "no steep tilt" if rating.max_tilt_degrees is None else f"{rating.max_tilt_degrees} degrees of tilt"
    size = "no small size" if rating.min_width_px is None else f"{rating.min_width_px} px wide"
    rows = [
        ("Target", f"{model.name}, {model.size[0]} x {model.size[1]} px, {printed}"),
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
    print(printable(origin))
    for label, text in rows:
        print(f"  {label:<12} {printable(text)}")


def summary_record(model: Model, rating: Rating) -> dict[str, Any]:
    """Return the same for JSON."""
    return {
        "name": model.name,
        "size": model.size,
        "width_m": model.width_m,
        "keypoints": len(model.keypoints),
        **{name.rstrip("_"): value for name, value in asdict(model.summary).items()},
        "rating": {
            "score": rating.score,
            "max_tilt_degrees": rating.max_tilt_degrees,
            "min_width_px": rating.min_width_px,
            "advice": [asdict(advice) for advice in rating.advice],
        },
    }


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} KB"
