"""python -m tools.benchmark DATA [PART...]: the figures beside ORB and SIFT, and the plots."""

import argparse
from pathlib import Path

import cv2

from tools.benchmark import collection, detection, museum, ratings, sizes, soak, video, web
from tools.benchmark.bench import Bench
from tools.benchmark.timing import scaling, speed, training

PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (detection, speed, training, collection, scaling, sizes, ratings, soak, video, web, museum)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.benchmark",
        epilog="\n".join(f"{name}: {part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default: detection speed training")
    parser.add_argument("--plots", type=Path, default=Path("docs/images"), help="where plots go")
    parser.add_argument("--cache", type=Path, default=Path("build"), help="where models and scenes are kept")
    arguments = parser.parse_args()
    if not (arguments.data / "planar").is_dir():
        parser.error(f"{arguments.data} has no folder planar")
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    cv2.setNumThreads(1)
    bench = Bench(arguments.data, arguments.cache, plots=arguments.plots)
    for name in arguments.parts or ("detection", "speed", "training"):
        PARTS[name].run(bench)


main()
