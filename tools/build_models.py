"""Rebuild the bundled models, or those that are named, from the pictures in assets/: python -m tools.build_models"""

import sys

import recognizer
from recognizer.bundled import ASSETS, WIDTH_M, bundled_files
from tools.bundled_artwork import write_box, write_can

# The label goes round a 330 ml drinks can. It and the box's net fit A4 and Letter paper.
SOLIDS = {
    "can": (write_can, {"shape": recognizer.Cylinder(0.066), "width_m": 0.207}),
    "box": (write_box, {"shape": recognizer.Box(0.08, 0.1, 0.035)}),
}


def main() -> None:
    for name in sys.argv[1:] or [*sorted(path.stem for path in ASSETS.glob("*.jpg")), *SOLIDS]:
        files, how = bundled_files(name), {"width_m": WIDTH_M}
        if name in SOLIDS:
            write_artwork, how = SOLIDS[name]
            write_artwork(files.picture)
        model = recognizer.train(files.picture, **how)
        model.save(files.model)
        print(f"{files.model.name}: {files.model.stat().st_size / 1000:.0f} KB, {recognizer.rate(model)}")


if __name__ == "__main__":
    main()
