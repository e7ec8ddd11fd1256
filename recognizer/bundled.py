"""Where the bundled files are: inside the package once it is installed, and beside it in a clone.

A clone's own layout must work even with a wheel installed, since Python looks in the working folder first.
"""

from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parent
_HOME = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent

MODELS, ASSETS = _HOME / "models", _HOME / "assets"
WIDTH_M = 0.16  # The flat models' printed width. At this, every one of their pictures fits A4 and Letter paper.
_NAMES = sorted(path.stem for path in MODELS.glob("*.ferns"))
SOLIDS = {"box": "solids/box", "can": "solids/can.jpg"}  # Their artwork, within the assets.


class BundledFiles(NamedTuple):
    model: Path
    picture: Path  # At full size, for printing or for training again. A box's is the folder of its faces.


def bundled_models() -> list[str]:
    """Return the names of the models that come with the package."""
    return list(_NAMES)


def bundled_files(name: str) -> BundledFiles:
    """Return where the files of one of `bundled_models()` are."""
    return BundledFiles(MODELS / f"{name}.ferns", ASSETS / SOLIDS.get(name, f"{name}.jpg"))
