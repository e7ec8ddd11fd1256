"""Any text, drawn legibly on a picture."""

import unicodedata
from functools import lru_cache

import cv2
import numpy as np
from anyascii import anyascii

from recognizer.arrays import Bytes
from recognizer.errors import RecognizerError

Colour = tuple[int, int, int]  # Blue, green, red.

_MAX_CHARACTERS = 48
_WEIGHT = 500


@lru_cache(maxsize=128)
def label(text: str, size_px: int, ink: Colour, ground: Colour) -> Bytes:
    """Return one line of text on a plain ground, as a read-only BGR picture."""
    text = legible(text)
    font = _font()
    margin = size_px // 3
    line = np.full((size_px * 3 // 2, size_px * (2 * len(text) + 1), 3), ground, np.uint8)
    cv2.putText(line, text, (margin, round(size_px * 1.1)), ink, font, size_px, _WEIGHT)
    inked = np.flatnonzero((line != ground).any(axis=(0, 2)))
    line = line[:, : inked.max(initial=margin) + margin + 1].copy()
    line.flags.writeable = False
    return line


def legible(text: str) -> str:
    """Return one short line that OpenCV's font can draw.

    The font has Latin, Cyrillic, Hebrew and Arabic letters. Other scripts are spelled in Latin ones.
    """
    composed = unicodedata.normalize("NFC", text[: 4 * _MAX_CHARACTERS])  # macOS splits accents off in file names.
    line = "".join(_drawable(character) for character in composed)
    return line if len(line) <= _MAX_CHARACTERS else line[: _MAX_CHARACTERS - 3] + "..."


@lru_cache(maxsize=1024)
def _drawable(character: str) -> str:
    if not character.isprintable():
        return " "
    return character if character.isascii() or _glyph(character) != _glyph("?") else anyascii(character) or "?"


def _font() -> "cv2.FontFace":
    """All of OpenCV's packages install into one folder, so that any of them can overwrite the one that we asked for."""
    if cv2.__version__.startswith(("3.", "4.")):
        raise RecognizerError(
            f"drawing needs OpenCV 5, but another package has put {cv2.__version__} in its place: use a new "
            'environment, or run: pip install --force-reinstall --no-deps --prefer-binary "opencv-python>=5"'
        )
    return cv2.FontFace("sans")


def _glyph(character: str) -> bytes:
    """OpenCV does not say what its font lacks: it draws a question mark."""
    cell = np.zeros((32, 32), np.uint8)
    cv2.putText(cell, character, (8, 22), (255,), _font(), 16)
    return cell.tobytes()
