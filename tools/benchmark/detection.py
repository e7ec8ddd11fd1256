"""Hit rates on photographs, videos and generated scenes, each frame on its own; and false finds."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from tools.benchmark.bench import SCENES, Bench, Figure, errors_of, picture_of, print_table
from tools.planar import EXTREME_HIT_PX, HIT_PX, WRONG_PX, Shot, pair_shots, video_shots

SCENES_PER_TARGET = 20
_CLOSE_UP = {"filling": 0.05, "tilt_degrees": 15}
_HARD_SCENES = {
    "300 px wide, at 76 degrees": {"tilt_degrees": 76},
    "60 px wide": {"width_px": 60},
    "so close that a tenth fills the frame": {"filling": 0.1, "tilt_degrees": 10},
    "so close that a twentieth does, within 10 px": _CLOSE_UP,
}


def run(bench: Bench) -> None:
    columns = [dataclasses.replace(bench, peer=peer) for peer in (None, "SIFT", "ORB")]
    rows = (row for part in (pairs, videos, scenes) for row in zip(*map(part, columns), strict=True))
    print_table(
        ["Detection", "recognizer", "SIFT", "ORB"], ([row[0].label, *(each.value for each in row)] for row in rows)
    )


def pairs(bench: Bench) -> Iterator[Figure]:
    for label, prefixes, limit in (("Oxford", "oxford", HIT_PX), ("EVD and ASIFT", ("evd", "asift"), EXTREME_HIT_PX)):
        folders = [folder for folder in bench.pairs if folder.name.startswith(prefixes)]
        errors = np.concatenate([_errors(bench, folder / "target.png", pair_shots(folder)) for folder in folders])
        yield Figure(f"{label} pairs, hits of {len(errors)}", int(np.sum(errors <= limit)))


def videos(bench: Bench) -> Iterator[Figure]:
    errors = [_errors(bench, folder / "target.png", video_shots(folder)) for folder in bench.videos]
    rates = [np.mean(each <= HIT_PX) for each in errors]
    yield Figure("Videos, each frame on its own", np.mean(rates))
    yield Figure("The worst video", min(rates))
    yield Figure("Wrong answers in the videos", int(np.sum(np.concatenate(errors) > WRONG_PX)), less_is_better=True)


def scenes(bench: Bench) -> Iterator[Figure]:
    for label, how in (SCENES | _HARD_SCENES).items():
        errors = [
            _errors(bench, each, bench.scenes(picture_of(each), SCENES_PER_TARGET, **how))
            for each in bench.scene_targets
        ]
        yield Figure(
            f"Scenes, {label}", np.mean(np.concatenate(errors) <= (EXTREME_HIT_PX if how is _CLOSE_UP else HIT_PX))
        )


def negatives(bench: Bench) -> Iterator[Figure]:
    frames = [*bench.negatives, *(frame[:, ::-1].copy() for frame in bench.negatives)]
    finders = [bench.finder(folder / "target.png") for folder in (*bench.pairs, *bench.videos)]
    finds = sum(find(frame) is not None for find in finders for frame in frames)
    yield Figure(
        f"Finds in the negatives and their mirror images, of {len(finders) * len(frames):,}", finds, less_is_better=True
    )


def _errors(bench: Bench, target: Path, shots: Iterable[Shot]) -> np.ndarray:
    return errors_of(bench.finder(target), picture_of(target), shots)
