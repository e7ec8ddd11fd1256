"""Drawing PDF files."""

import sys
import threading
import warnings
from contextlib import closing, suppress
from typing import BinaryIO

from PIL import Image

from recognizer.errors import InputError
from recognizer.io.files import PathLike, open_input
from recognizer.io.pages.process import drawn
from recognizer.io.pdf import METRES_PER_POINT, is_pdf

MAX_PAGES = 10_000  # As many as a collection holds.
_PDFIUM = threading.Lock()  # It is not safe for threads.


def page_names(path: PathLike, name: str) -> list[str] | None:
    """Return a name for each page of a PDF: `name`, `name-2` and so on. None if the file is no PDF that opens."""
    import pypdfium2 as pdfium

    with suppress(InputError, OSError, pdfium.PdfiumError), open_input(path, sys.maxsize) as stream:
        if is_pdf(stream.read(1024)):
            with _PDFIUM, closing(pdfium.PdfDocument(stream)) as document:
                return [name, *(f"{name}-{number}" for number in range(2, min(len(document), MAX_PAGES + 1) + 1))]
    return None


def draw_pdf(stream: BinaryIO, name: str, side: int, number: int | None) -> tuple[Image.Image, float, bool]:
    """Return a page as printed, `side` px on its longer side; its width in metres; and whether a trim box cut it."""
    if (result := drawn(stream.read(), name, "pdf", side, number or 1)) is None:
        raise InputError(f"{name}: the PDF is truncated or damaged, or has no page, or is too intricate to draw")
    facts, pixels = result
    if "locked" in facts:
        raise InputError(f"{name}: the PDF is locked; save a copy without a password")
    if not pixels:
        raise InputError(f"{name}: there is no page {number}; the PDF has {facts['pages']:,}")
    if number is None and facts["pages"] > 1:
        advice = "only a collection, as with `recognizer-train -o NAME.targets`, takes them all"
        warnings.warn(f"{name}: only the first of its {facts['pages']} pages is used; {advice}", stacklevel=2)
    if fonts := facts["missing_fonts"]:
        advice = "so its text is set in another, which is not the print's; embed its fonts, or turn them into outlines"
        warnings.warn(f"{name}: the PDF lacks the font {fonts[0][:80]!r}, {advice}", UserWarning, stacklevel=2)
    image = Image.frombytes("RGBA", facts["size"], pixels, "raw", "BGRA")
    return image, facts["points"] * METRES_PER_POINT, facts["trimmed"]
