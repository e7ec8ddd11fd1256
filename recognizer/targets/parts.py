"""What a trained target consists of, which is what its file holds."""

import io
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from recognizer.arrays import Bytes, Singles
from recognizer.errors import InputError
from recognizer.features.pattern import Pattern
from recognizer.ferns.store import SparseFerns
from recognizer.geometry.layout import Layout
from recognizer.geometry.shapes import Shape
from recognizer.io.pictures import decode_picture

MAX_NAME_LENGTH = 255
MIN_WIDTH_M, MAX_WIDTH_M = 1e-4, 1e4
MAX_STORED_PIXELS = 4_000_000
MAX_ASPECT = 12


@dataclass(frozen=True, slots=True, eq=False)
class Keypoints:
    """The classes of the ferns. A model's `keypoints` are in pixels of the upright, full-size picture."""

    xy: Singles  # (N, 2)
    scales: Singles  # (N,) pixels of the picture to one pixel of the patch
    angles: Singles  # (N,) the patch's orientation on the print, in radians from +x towards +y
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
    # These are for the library's own use.
    jpeg: bytes = field(repr=False)
    pattern: Pattern = field(repr=False)
    store: SparseFerns = field(repr=False)
    print_aspect: float | None = field(default=None, repr=False)  # Height over width, if not the picture's.
    mask_bits: Bytes | None = field(default=None, repr=False)  # The mask, with eight pixels of a row in a byte.
    layout: Layout | None = field(default=None, repr=False)  # With one, the stored picture is unrolled from a shape.

    def __post_init__(self) -> None:
        self.check_labels(self.name, self.width_m)

    @property
    def shape(self) -> Shape | None:
        """What it is printed on. None for a print that lies flat, or merely bends."""
        return self.layout.shape if self.layout else None

    @property
    def picture(self) -> Bytes:
        """The reduced copy that frames are aligned against: BGR, in the print's proportions, decoded at each read."""
        return decode_picture(io.BytesIO(self.jpeg), "its picture", MAX_STORED_PIXELS, only="JPEG")

    @cached_property
    def stored_size(self) -> tuple[int, int]:
        """The width and height of `picture`."""
        height, width = self.picture.shape[:2]
        return width, height

    @property
    def mask(self) -> Bytes | None:
        """Of the size of `picture`: 255 where it counts, and 0 elsewhere. None if all of it counts."""
        if self.mask_bits is None:
            return None
        return np.unpackbits(self.mask_bits, axis=1, count=self.stored_size[0]) * np.uint8(255)

    @property
    def print_size(self) -> tuple[float, float]:
        """The print's width and height: in metres, or in widths if its width is not known."""
        width = self.width_m or 1.0
        return width, width * self.print_aspect if self.print_aspect else width * self.size[1] / self.size[0]

    @property
    def height_m(self) -> float | None:
        """The printed height, if known."""
        return None if self.width_m is None else self.print_size[1]

    def reference_keypoints(self) -> Singles:
        """Return the keypoints as (N, 4) rows of x, y, scale and angle, in pixels of `picture`."""
        shrink, full = np.array(self.stored_size) / self.size, self.keypoints
        return np.column_stack([(full.xy + 0.5) * shrink - 0.5, full.scales * shrink.mean(), full.angles]).astype(
            np.float32
        )

    @staticmethod
    def check_labels(name: str, width_m: float | None) -> None:
        """Raise InputError unless these can be a model's name and printed width."""
        if not isinstance(name, str) or not 1 <= len(name) <= MAX_NAME_LENGTH:
            raise InputError(f"a target's name must be text of 1 to {MAX_NAME_LENGTH} characters")
        check_length(width_m, "width")


def check_resizable(name: str, shape: Shape | None) -> None:
    """Raise InputError unless a target of this shape can be given another width."""
    if shape:
        raise InputError(f"{name}: its sizes are those of its shape; train it again to change them")


def check_length(length_m: float | None, side: str) -> None:
    """Raise InputError unless this is None or can be a print's width or height."""
    if length_m is not None and (isinstance(length_m, str) or not MIN_WIDTH_M <= length_m <= MAX_WIDTH_M):
        limits = f"from {MIN_WIDTH_M:g} to {MAX_WIDTH_M:g} m"
        raise InputError(f"a printed {side} must be a number {limits}, got {length_m!r}")
