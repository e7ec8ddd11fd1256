"""What a trained target consists of, which is what its file holds."""

import io
from dataclasses import dataclass, field

from recognizer.arrays import Bytes, Singles
from recognizer.errors import InputError
from recognizer.features.pattern import Pattern
from recognizer.ferns.store import SparseFerns
from recognizer.io.pictures import decode_picture

MAX_NAME_LENGTH = 255
MIN_WIDTH_M, MAX_WIDTH_M = 1e-4, 1e4
MAX_STORED_PIXELS = 4_000_000
MAX_ASPECT = 12


@dataclass(frozen=True, slots=True, eq=False)
class Keypoints:
    """The classes of the ferns, in pixels of the upright, full-size picture."""

    xy: Singles  # (N, 2)
    scales: Singles  # (N,) pixels of the picture to one pixel of the patch
    angles: Singles  # (N,) the patch's orientation in radians, from +x towards +y
    rates: Singles  # (N,) the share of its held-out patches that the ferns recognise

    def __len__(self) -> int:
        return len(self.xy)


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingSummary:
    """How a model was trained, and what compression made of it."""

    training: str  # "generative" or "discriminative"
    views: int
    ferns: int
    tests: int
    bits: int
    lambda_: float
    lambda_0: float
    dense_bytes: int  # The full table, in 32-bit floats.
    quantised_bytes: int  # The full table, at `bits` a value.
    sparse_bytes: int  # The sparse store.
    sparsity: float  # The share of the table that is left out.
    recognition_rate: float  # The share of held-out patches that get the right keypoint.


@dataclass(frozen=True, eq=False, kw_only=True)
class Parts:
    """The data of a Model."""

    name: str
    size: tuple[int, int]  # The width and height of the upright, full-size picture.
    width_m: float | None  # The printed width, if known.
    keypoints: Keypoints = field(repr=False)
    summary: TrainingSummary = field(repr=False)
    # These three are for the library's own use.
    jpeg: bytes = field(repr=False)
    pattern: Pattern = field(repr=False)
    store: SparseFerns = field(repr=False)

    def __post_init__(self) -> None:
        self.check_labels(self.name, self.width_m)

    @property
    def picture(self) -> Bytes:
        """The reduced copy of the picture that frames are aligned against, as BGR. Each read decodes it anew."""
        return decode_picture(io.BytesIO(self.jpeg), "its picture", MAX_STORED_PIXELS, only="JPEG")

    @staticmethod
    def check_labels(name: str, width_m: float | None) -> None:
        """Raise InputError unless these can be a model's name and printed width."""
        if not isinstance(name, str) or not 1 <= len(name) <= MAX_NAME_LENGTH:
            raise InputError(f"a target's name must be text of 1 to {MAX_NAME_LENGTH} characters")
        if width_m is not None and (isinstance(width_m, str) or not MIN_WIDTH_M <= width_m <= MAX_WIDTH_M):
            limits = f"from {MIN_WIDTH_M:g} to {MAX_WIDTH_M:g} m"
            raise InputError(f"a printed width must be a number {limits}, got {width_m!r}")
