"""Hit rates on photographs, videos and generated scenes, each frame on its own; and false finds."""

from collections.abc import Iterator

import numpy as np

from tools.benchmark.bench import SCENES, Bench, errors_of, picture_of, print_table
from tools.planar import EXTREME_HIT_PX, HIT_PX, WRONG_PX, pair_shots, video_shots

SCENES_PER_TARGET = 20


def run(bench: Bench) -> None:
    print_table(["Detection", "recognizer", *bench.peers], _rows(bench))


def _rows(bench: Bench) -> Iterator[list[object]]:
    def errors(folder, shots):
        return errors_of(bench.finders(folder / "target.png"), picture_of(folder / "target.png"), shots)

    for label, prefixes, limit in (("Oxford", "oxford", HIT_PX), ("EVD and ASIFT", ("evd", "asift"), EXTREME_HIT_PX)):
        found = np.vstack(
            [errors(folder, pair_shots(folder)) for folder in bench.pairs if folder.name.startswith(prefixes)]
        )
        yield [f"{label} pairs, hits of {len(found)}", *(found <= limit).sum(axis=0)]

    videos = [errors(folder, video_shots(folder, step=8)) for folder in bench.videos]
    rates = np.array([(found <= HIT_PX).mean(axis=0) for found in videos])
    yield ["Videos, every 8th frame", *rates.mean(axis=0)]
    yield ["The worst video", *rates.min(axis=0)]
    yield ["Wrong answers in the videos", *(np.vstack(videos) > WRONG_PX).sum(axis=0)]

    finders = {target: bench.finders(target) for target in bench.scene_targets}
    for label, how in (SCENES | {"so close that a tenth fills the frame": None}).items():
        hits = []
        for target, find in finders.items():
            height, width = (picture := picture_of(target)).shape[:2]
            close = {"width_px": np.sqrt(10 * 640 * 480 * width / height), "tilt_degrees": 10}
            hits.append(
                errors_of(find, picture, bench.scenes(picture, SCENES_PER_TARGET, **(close if how is None else how)))
                <= HIT_PX
            )
        yield [f"Scenes, {label}", *np.vstack(hits).mean(axis=0)]

    frames = [*bench.negatives, *(frame[:, ::-1].copy() for frame in bench.negatives)]
    detectors = [bench.finders(folder / "target.png")["recognizer"] for folder in (*bench.pairs, *bench.videos)]
    finds = sum(find(frame) is not None for find in detectors for frame in frames)
    yield [
        f"Finds in the negatives and their mirror images, of {len(detectors) * len(frames):,}",
        finds,
        *[""] * len(bench.peers),
    ]
