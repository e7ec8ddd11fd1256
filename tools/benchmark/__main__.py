"""python -m tools.benchmark DATA [PART...]"""

import argparse
from pathlib import Path

import cv2

from tools.benchmark import collection, detection, lookalikes, ratings, sizes, soak, tracking, video, web
from tools.benchmark.bench import Bench
from tools.benchmark.timing import gains, scaling, speed, training

PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (
        detection,
        tracking,
        speed,
        gains,
        training,
        lookalikes,
        collection,
        scaling,
        sizes,
        ratings,
        soak,
        video,
        web,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.benchmark",
        epilog="\n".join(f"{name}: {part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default: detection tracking speed training")
    parser.add_argument("--no-peers", action="store_true", help="leave ORB and SIFT out of the hit rates")
    parser.add_argument("--plots", type=Path, default=Path("docs/images"), help="where plots go")
    parser.add_argument(
        "--collection", type=Path, default=Path("build/museum.targets"), help="the 1,000, which are trained if absent"
    )
    arguments = parser.parse_args()
    if not (arguments.data / "planar").is_dir():
        parser.error(f"{arguments.data} has no folder planar")
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    cv2.setNumThreads(1)
    bench = Bench(arguments.data, () if arguments.no_peers else ("SIFT", "ORB"), arguments.plots, arguments.collection)
    for name in arguments.parts or ("detection", "tracking", "speed", "training"):
        PARTS[name].run(bench)


main()
