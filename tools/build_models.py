"""Rebuild the bundled models from the pictures in assets/: python -m tools.build_models"""

from pathlib import Path

import recognizer
from recognizer.bundled import WIDTH_M

ROOT = Path(__file__).parents[1]


def main() -> None:
    for picture in sorted((ROOT / "assets").glob("*.jpg")):
        model = recognizer.train(picture, width_m=WIDTH_M)
        path = ROOT / "models" / f"{picture.stem}.ferns"
        model.save(path)
        print(f"{path.name}: {path.stat().st_size / 1000:.0f} KB, {recognizer.rate(model)}")


if __name__ == "__main__":
    main()
