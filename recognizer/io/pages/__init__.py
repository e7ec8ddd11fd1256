"""Artwork that is drawn rather than decoded: PDF and SVG."""

from dataclasses import dataclass
from typing import BinaryIO

from PIL import Image

from recognizer.io.pages.pdf import draw_pdf
from recognizer.io.pages.svg import Decoder, draw_svg, is_svg
from recognizer.io.pdf import is_pdf

PAGE_SIDE = 2400  # Pixels on the longer side, whatever the page's size: more than training keeps, and A4 at 200 dpi.
_HEAD_BYTES = 16_384  # A licence and a list of entities may come before an SVG's first element.


@dataclass(frozen=True, slots=True, eq=False)
class Page:
    image: Image.Image  # Transparent where nothing is drawn.
    width_m: float | None


def read_page(stream: BinaryIO, name: str, decode: Decoder) -> Page | None:
    """Draw a PDF or an SVG, known by its contents. For any other file, return None and leave it at its start.

    `decode` reads the pictures that an SVG embeds.
    """
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    if is_pdf(head):
        return Page(*draw_pdf(stream, name, PAGE_SIDE))
    return Page(*draw_svg(stream, name, PAGE_SIDE, decode)) if is_svg(head) else None
