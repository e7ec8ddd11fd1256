"""Every figure of accuracy and speed, beside the last release's: python -m tools.benchmark.yardstick DATA [PART...]

Models, scenes and the release's accuracy are kept in --cache, so only the first run takes long.
To see what a rule earns, switch it off with --set, as in --set alignment._ALONE=99.
"""

import argparse
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tools.benchmark import collection, detection, lens, lookalikes, shapes, tracking
from tools.benchmark.bench import Bench, Figure, figures_of, print_table
from tools.benchmark.checkouts import HERE, RELEASE, Checkout, unpacked
from tools.benchmark.timing import gains

ACCURACY = {
    "pairs": detection.pairs,
    "videos": detection.videos,
    "scenes": detection.scenes,
    "negatives": detection.negatives,
    "tracking": tracking.figures,
    "lens": lens.figures,
    "sheets": shapes.sheets,
    "bends": shapes.bends,
    "cans": shapes.cans,
    "solids": shapes.solids,
    "lookalikes": lookalikes.figures,
    "collection": collection.figures,
}
NEW = {"cans", "solids"}  # The release cannot train these.
SPEED = {part.__name__: part for part in (gains.frames, gains.many, gains.drawing, gains.finished, gains.commands)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all: {', '.join(ACCURACY | SPEED)}")
    parser.add_argument("--seeds", type=int, default=3, help="of training and of the generated scenes")
    parser.add_argument("--set", action="append", default=[], metavar="MODULE.CONSTANT=VALUE")
    parser.add_argument("--against", default=RELEASE, metavar="COMMIT")
    parser.add_argument("--cache", type=Path, default=HERE / "build")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*ACCURACY, *SPEED}:
        parser.error(f"there is no part {unknown.pop()}")
    parts, data, cache = arguments.parts or [*ACCURACY, *SPEED], arguments.data.resolve(), arguments.cache.resolve()
    release, heading = unpacked(arguments.against, cache), ["Now", arguments.against]

    if jobs := [(part, seed) for part in parts if part in ACCURACY for seed in range(arguments.seeds)]:
        before = _accuracy(release, (), [job for job in jobs if job[0] not in NEW], data, cache, kept=True)
        now = _accuracy(HERE, arguments.set, jobs, data, cache, kept=False)
        rows = (
            [label, f"{value:.4g}", *(_compared(value, *before[label]) if label in before else ("", ""))]
            for label, (value, _) in now.items()
        )
        print_table([f"Mean of {arguments.seeds} seeds", *heading, ""], rows)
    if timed := [SPEED[part] for part in parts if part in SPEED]:
        with Checkout(HERE, arguments.set) as ours, Checkout(release) as theirs:
            race = gains.Race(Bench(data, cache), (HERE, release), (ours, theirs))
            rows = ([label, now, before, f"{before / now:.2f}x"] for part in timed for label, now, before in part(race))
            print_table([f"Best of {gains.ROUNDS} rounds", *heading, "Gain"], rows)


def _accuracy(
    checkout: Path, changes: Sequence[str], jobs: list[tuple[str, int]], data: Path, cache: Path, *, kept: bool
) -> dict[str, tuple[float, bool]]:
    """Return each figure's mean, and whether less is better. Two processes share the jobs."""
    waiting, done = jobs[::-1], {}

    def work(_: int) -> None:
        with Checkout(checkout, changes) as process:
            while waiting:
                part, seed = job = waiting.pop()
                note = cache / f"{checkout.name}-{part}-{seed}.json"
                if kept and note.exists():
                    done[job] = [Figure(*each) for each in json.loads(note.read_bytes())]
                    continue
                done[job] = process.call(figures_of, ACCURACY[part], data, cache, seed)
                if kept:
                    note.write_text(json.dumps(done[job]))

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, range(2)))
    figures: dict[tuple[str, bool], list[float]] = {}
    for label, value, less_is_better in (figure for job in jobs for figure in done[job]):
        figures.setdefault((label, less_is_better), []).append(value)
    return {label: (float(np.mean(values)), less) for (label, less), values in figures.items()}


def _compared(now: float, before: float, less_is_better: bool) -> tuple[str, str]:
    verdict = "" if f"{now:.3g}" == f"{before:.3g}" else "better" if (now < before) == less_is_better else "WORSE"
    return f"{before:.4g}", verdict


if __name__ == "__main__":
    main()
