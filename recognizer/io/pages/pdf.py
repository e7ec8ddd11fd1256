"""Drawing PDF files."""

import warnings
from typing import BinaryIO

from PIL import Image

from recognizer.errors import InputError
from recognizer.io.pages.process import drawn
from recognizer.io.pdf import METRES_PER_POINT


def draw_pdf(stream: BinaryIO, name: str, side: int) -> tuple[Image.Image, float]:
    """Return the first page as printed and trimmed, `side` px on its longer side, and its width in metres."""
    if (result := drawn(stream.read(), name, "pdf", side)) is None:
        raise InputError(f"{name}: the PDF is truncated or damaged, or has no page, or is too intricate to draw")
    facts, pixels = result
    if "locked" in facts:
        raise InputError(f"{name}: the PDF is locked; save a copy without a password")
    if facts["pages"] > 1:
        warnings.warn(f"{name}: only the first of its {facts['pages']} pages is used", UserWarning, stacklevel=2)
    if fonts := facts["missing_fonts"]:
        advice = "so its text is set in another, which is not the print's; embed its fonts, or turn them into outlines"
        warnings.warn(f"{name}: the PDF lacks the font {fonts[0][:80]!r}, {advice}", UserWarning, stacklevel=2)
    return Image.frombytes("RGBA", facts["size"], pixels, "raw", "BGRA"), facts["points"] * METRES_PER_POINT
