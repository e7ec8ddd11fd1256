"""Drawing SVG files."""

import gzip
import io
import re
import warnings
import zlib
from contextlib import suppress
from typing import BinaryIO
from xml.etree import ElementTree

from PIL import Image

from recognizer.errors import InputError, cause_of
from recognizer.io.pages.process import drawn

MAX_SVG_BYTES = 200_000_000  # Unpacked. Embedded photographs make a poster tens of megabytes.
_GZIP = b"\x1f\x8b"
_SVG = "{http://www.w3.org/2000/svg}"
_PX_PER_M = 96 / 0.0254
_METRES = {"mm": 1e-3, "cm": 1e-2, "q": 2.5e-4, "in": 0.0254, "pt": 0.0254 / 72, "pc": 0.0254 / 6}
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"


def is_svg(head: bytes) -> bool:
    """Tell by its first bytes whether a file is SVG, packed or not, in UTF-8, UTF-16 or an 8-bit encoding."""
    if head.startswith(_GZIP):
        try:
            head = zlib.decompressobj(wbits=31).decompress(head, len(head))
        except zlib.error:
            return False
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")
    return text.startswith(b"<") and b"<svg" in text


def draw_svg(stream: BinaryIO, name: str, side: int) -> tuple[Image.Image, float | None]:
    """Return the drawing, `side` px on its longer side, and its width in metres if it is given in a unit of paper."""
    root = _parsed(stream, name)
    _check_self_contained(root, name)
    (width, on_paper), (height, tall_on_paper) = _length(root.get("width")), _length(root.get("height"))
    box = [float(number) for number in re.findall(_NUMBER, root.get("viewBox", ""), re.IGNORECASE)]
    if len(box) == 4 and min(box[2:]) > 0:
        on_paper = on_paper if width else tall_on_paper
        width = width or (height * box[2] / box[3] if height else box[2])
        height = height or width * box[3] / box[2]
    else:
        root.set("viewBox", f"0 0 {width} {height}")
    if not (0 < width < float("inf") and 0 < height < float("inf")):
        raise InputError(f"{name}: the SVG has no size; give it a width and a height, or a viewBox")

    # resvg's own scaling starts from whole pixels, which would change the proportions of a small drawing.
    root.set("width", str(max(round(side * min(width / height, 1)), 1)))
    root.set("height", str(max(round(side * min(height / width, 1)), 1)))
    image = _drawn(root, name)
    if any("".join(text.itertext()).strip() for text in root.iterfind(".//{*}text")):
        advice = "is set in this computer's fonts, which may not be the print's; turn it into outlines"
        warnings.warn(f"{name}: the SVG's text {advice}", UserWarning, stacklevel=2)
    return image, width / _PX_PER_M if on_paper else None


def _parsed(stream: BinaryIO, name: str) -> ElementTree.Element:
    packed = stream.read(len(_GZIP)) == _GZIP
    stream.seek(0)
    try:
        text = (gzip.GzipFile(fileobj=stream, mode="rb") if packed else stream).read(MAX_SVG_BYTES + 1)
        if len(text) > MAX_SVG_BYTES:
            raise InputError(f"{name}: the SVG is larger than the limit of {MAX_SVG_BYTES / 1e6:g} MB")
        root = ElementTree.fromstring(text.lstrip())  # Expat follows no outside entity, and limits the others' growth.
    except InputError:
        raise
    except (ElementTree.ParseError, OSError, EOFError, zlib.error, LookupError, ValueError) as error:
        raise InputError(f"{name}: the SVG is truncated or damaged: {cause_of(error)}") from error
    if root.tag == "svg":  # Copied out of a web page, where the namespace goes without saying.
        root.set("xmlns", _SVG[1:-1])
    elif root.tag != f"{_SVG}svg":
        raise InputError(f"{name}: not a picture in a known format")
    return root


def _check_self_contained(root: ElementTree.Element, name: str) -> None:
    """A missing link would leave a hole, and one that is followed could copy any picture on this disk into a model."""
    for element in root.iter():
        if element.tag.rpartition("}")[2] in ("image", "feImage", "use"):
            for key, link in element.items():
                if key.rpartition("}")[2] == "href" and not re.match(r"\s*(#|data:[^,]*,|$)", link):
                    raise InputError(f"{name}: the SVG links to {link[:80]!r}; embed its pictures, or export a PDF")


def _length(text: str | None) -> tuple[float, bool]:
    """Return a length in pixels, zero if it is missing or relative, and whether its unit is one of paper."""
    if not (match := re.fullmatch(rf"({_NUMBER})\s*(px|{'|'.join(_METRES)})?", (text or "").strip().lower())):
        return 0, False
    if match[2] not in _METRES:
        return float(match[1]), False
    return float(match[1]) * _METRES[match[2]] * _PX_PER_M, True


def _drawn(root: ElementTree.Element, name: str) -> Image.Image:
    with suppress(RecursionError):
        if result := drawn(ElementTree.tostring(root, "utf-8"), name, "svg"):
            return Image.open(io.BytesIO(result[1]), formats=["PNG"])
    raise InputError(f"{name}: the SVG is damaged or too intricate to draw; export a PDF or a PNG")
