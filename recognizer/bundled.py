"""Where the bundled files are: inside the package once it is installed, and beside it in a clone.

A clone's own layout must work even with a wheel installed, since Python looks in the working folder first.
"""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_HOME = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent

MODELS, ASSETS = _HOME / "models", _HOME / "assets"
WIDTH_M = 0.16  # The bundled models' printed width. At this, every one of their pictures fits A4 and Letter paper.
