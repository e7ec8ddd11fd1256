"""Drawing SVG files."""

import base64
import gzip
import io
import re
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, cast
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import cv2
from PIL import Image

from recognizer.arrays import Bytes
from recognizer.errors import InputError, cause_of
from recognizer.io.pages.css import local_name
from recognizer.io.pages.css_values import UndrawableError
from recognizer.io.pages.process import drawn
from recognizer.io.pages.svg_subset import LINKING, keep_what_applies

Decoder = Callable[[BinaryIO, str], Bytes]  # From a picture's file and its name to BGR or BGRA.

MAX_SVG_BYTES = 200_000_000  # Unpacked. Embedded photographs make a poster tens of megabytes.
_MAX_EMBEDDED_PIXELS = 240_000_000  # In all. resvg holds them at once, in a gigabyte.
_MAX_NESTING = 4  # A diagram embeds its icons, and those hardly ever embed more.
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


def draw_svg(stream: BinaryIO, name: str, side: int, decode: Decoder) -> tuple[Image.Image, float | None]:
    """Return the drawing, `side` px on its longer side, and its width in metres if it is given in a unit of paper."""
    root = _parsed(stream, name)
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
    image = _drawn(root, name, preparer := _Preparer(name, decode))
    if preparer.has_text:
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
    if linked := re.search(rb"<\?xml-stylesheet[^>]*?href=.([^\"']*)", text):
        sheet = linked[1][:80].decode(errors="replace")
        raise InputError(f"{name}: the SVG links to {sheet!r}; embed its styles, or export a PDF")
    if root.tag == "svg":  # Copied out of a web page, where the namespace goes without saying.
        root.set("xmlns", _SVG[1:-1])
    elif root.tag != f"{_SVG}svg":
        raise InputError(f"{name}: not a picture in a known format")
    return root


class _Preparer:
    """Puts a drawing's pictures into forms that resvg knows. Styles are left to the process that draws."""

    def __init__(self, name: str, decode: Decoder) -> None:
        self.has_text = False
        self._name, self._decode = name, decode
        self._links: dict[str, str] = {}
        self._pixels = 0

    def prepared(self, root: ElementTree.Element, depth: int = 0) -> bytes:
        for parent in root.iter():
            keep_what_applies(parent)
        self.has_text |= any("".join(text.itertext()).strip() for text in root.iterfind(".//{*}text"))
        for element in root.iter():
            if local_name(element) in LINKING:
                for key, link in element.items():
                    if key.rpartition("}")[2] == "href":
                        if link not in self._links:
                            self._links[link] = self._embedded(link.strip(), depth)
                        element.set(key, self._links[link])
        return cast(bytes, ElementTree.tostring(root, "utf-8"))

    def _embedded(self, link: str, depth: int) -> str:
        """Return a link for resvg, which knows few formats, and neither profiles nor which way up a photograph is."""
        if not link or link.startswith("#"):
            return link
        # A missing file would leave a hole, and one that is read could copy any picture on this disk into a model.
        if not (found := re.fullmatch(r"data:([^,]*),(.*)", link, re.DOTALL)):
            raise InputError(f"{self._name}: the SVG links to {link[:80]!r}; embed its pictures, or export a PDF")
        name, data = f"{self._name}: an embedded picture", unquote_to_bytes(found[2])
        try:
            data = base64.b64decode(data + b"==") if found[1].lower().endswith("base64") else data
        except ValueError as error:
            raise InputError(f"{name}: the picture is truncated or damaged: {cause_of(error)}") from error
        if is_svg(data):
            if depth >= _MAX_NESTING:
                raise UndrawableError(f"drawings embedded in each other more than {_MAX_NESTING} deep")
            kind, data = "svg+xml", self.prepared(_parsed(io.BytesIO(data), name), depth + 1)
        else:
            pixels = self._decode(io.BytesIO(data), name)
            self._pixels += pixels.shape[0] * pixels.shape[1]
            if self._pixels > _MAX_EMBEDDED_PIXELS:
                raise UndrawableError(f"more than {_MAX_EMBEDDED_PIXELS / 1e6:g} megapixels of pictures")
            kind, data = "png", cv2.imencode(".png", pixels)[1].tobytes()
        return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _length(text: str | None) -> tuple[float, bool]:
    """Return a length in pixels, zero if it is missing or relative, and whether its unit is one of paper."""
    if not (match := re.fullmatch(rf"({_NUMBER})\s*(px|{'|'.join(_METRES)})?", (text or "").strip().lower())):
        return 0, False
    if match[2] not in _METRES:
        return float(match[1]), False
    return float(match[1]) * _METRES[match[2]] * _PX_PER_M, True


def _drawn(root: ElementTree.Element, name: str, preparer: _Preparer) -> Image.Image:
    try:
        with suppress(RecursionError):
            if result := drawn(preparer.prepared(root), name, "svg"):
                if "undrawable" in result[0]:
                    raise UndrawableError(result[0]["undrawable"])
                return Image.open(io.BytesIO(result[1]), formats=["PNG"])
    except UndrawableError as error:
        raise InputError(f"{name}: the SVG has {error}, which cannot be drawn; export a PDF or a PNG") from error
    raise InputError(f"{name}: the SVG is damaged or too intricate to draw; export a PDF or a PNG")
