"""Artwork that is drawn rather than decoded: PDF and SVG."""

from dataclasses import dataclass
from numbers import Integral
from typing import BinaryIO

import numpy as np
from PIL import Image

from recognizer.errors import InputError
from recognizer.io.pages.cropmarks import trim_box
from recognizer.io.pages.pdf import draw_pdf
from recognizer.io.pages.svg import Decoder, draw_svg, is_svg
from recognizer.io.pdf import is_pdf

PAGE_SIDE = 2400  # Pixels on the longer side, whatever the page's size: more than training keeps, and A4 at 200 dpi.
_HEAD_BYTES = 16_384  # A licence and a list of entities may come before an SVG's first element.
_USUAL_WIDTH_M = 0.21  # To judge the marks of a drawing that states no size.
_MAX_PX_PER_MM = 100  # A smaller page has no room for marks.


@dataclass(frozen=True, slots=True, eq=False)
class Page:
    image: Image.Image  # Transparent where nothing is drawn.
    width_m: float | None


def read_page(stream: BinaryIO, name: str, decode: Decoder, number: int | None = None) -> Page | None:
    """Draw a PDF or an SVG, known by its contents. For any other file, return None and leave it at its start.

    `decode` reads the pictures that an SVG embeds. `number` is a PDF's page, from 1.
    """
    if number is not None and (not isinstance(number, Integral) or number < 1):
        raise InputError(f"a page's number is a whole number from 1, got {number!r}")
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    if is_pdf(head):
        image, width_m, is_trimmed = draw_pdf(stream, name, PAGE_SIDE, number)
        return Page(image, width_m) if is_trimmed else _trimmed(Page(image, width_m))
    if number not in (None, 1):
        raise InputError(f"{name}: it is not a PDF, so it has no page {number}")
    return _trimmed(Page(*draw_svg(stream, name, PAGE_SIDE, decode))) if is_svg(head) else None


def _trimmed(page: Page) -> Page:
    """Cut a page along its crop marks, if it has any."""
    width, paper = page.image.width, Image.new("RGBA", page.image.size, "white")
    grey = np.asarray(Image.alpha_composite(paper, page.image.convert("RGBA")).convert("L"))
    px_per_mm = min(width / (1000 * (page.width_m or _USUAL_WIDTH_M)), _MAX_PX_PER_MM)
    if (box := trim_box(grey, px_per_mm)) is None:
        return page
    sides = np.subtract(box[2:], box[:2])
    size = np.maximum(np.rint(sides * PAGE_SIDE / sides.max()), 1).astype(int).tolist()
    image = page.image.resize(size, Image.Resampling.BICUBIC, box)
    return Page(image, page.width_m and round(page.width_m * float(sides[0]) / width, 4))
