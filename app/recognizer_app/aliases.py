"""Names for the types that the app passes to and from the library."""

import os
from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from recognizer import Progress

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
PathLike = str | os.PathLike[str]
ProgressCallback = Callable[[Progress], object]

# The choices that the commands and the window offer.
Paper = Literal["a4", "letter", "a3"]
Preset = Literal["default", "small", "paper"]
Smoothing = Literal["off", "responsive", "steady"]
PAPERS: tuple[str, ...] = get_args(Paper)
PRESETS: tuple[str, ...] = get_args(Preset)
SMOOTHING_PRESETS: tuple[str, ...] = get_args(Smoothing)
