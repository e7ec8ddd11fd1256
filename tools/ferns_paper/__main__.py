"""Reproduce the ferns paper: print its tables beside ours, and draw its figures.

Each part keeps its measurements in the output folder, so parts can be run again alone.
  patches     Figures 2 and 3
  default     the default model, for the axes of Figure 2
  speed       Figure 4
  tables      Table 1
  classifier  FernsClassifier() on the data of Table 1

The folder of evaluation data is no part of the project. These are read from it:
  planar/pairs/oxford_{bikes,wall,graf}
      target.png, and for graf the other views with truth.json
      Mikolajczyk et al., "A comparison of affine region detectors"
  planar/videos/graffiti_print
      video.mp4 and truth.json
      Course material in the repository seitza/tdcv13
  tabular/{glass,ionosphere,wine,ecoli}.csv
      A header row, and the label in the last column
      UCI Machine Learning Repository: German; Sigillito et al.; Forina et al.; Nakai and Horton
"""

import argparse
import json
import sys
import time
from pathlib import Path

import cv2

from tools.ferns_paper import patches, plots, report, tables
from tools.ferns_paper.records import Records

# What measures one seed of each part, and how many seeds it usually gets.
PARTS = {
    "patches": (patches.paper_ensembles, 3),
    "default": (patches.default_models, 3),
    "speed": (patches.prediction_times, 3),
    "tables": (tables.paper_ensembles, 10),
    "classifier": (tables.default_classifier, 5),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    parser.add_argument("--out", type=Path, default=Path("build/ferns-paper"), help="default: %(default)s")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS), help="with no part, only report")
    parser.add_argument("--seeds", type=int, help="for every part, in place of its usual number")
    arguments = parser.parse_args()
    if not all((arguments.data / name).is_dir() for name in ("planar", "tabular")):
        parser.error(f"{arguments.data} must hold the folders planar and tabular")
    if arguments.seeds is not None and arguments.seeds < 2:
        parser.error("an interval needs two seeds or more")
    arguments.out.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)

    results = {}
    for name, (measure, seeds) in PARTS.items():
        path = arguments.out / f"{name}.json"
        if name in arguments.only:
            rows = []
            for seed in range(arguments.seeds or seeds):
                rows += [row | {"seed": seed} for row in measure(arguments.data, seed)]
                print(f"{name}, seed {seed}: done at {time.process_time():.0f} CPU seconds", file=sys.stderr)
            path.write_text(json.dumps(rows))
        results[name] = Records(json.loads(path.read_text()) if path.exists() else [])
    print(report.markdown(results))
    plots.draw(results, arguments.out)


if __name__ == "__main__":
    main()
