"""The program that `process.py` starts: `renderers.py pdf SIDE PAGE` or `renderers.py svg`, with the file on stdin.

It writes one line of JSON, and then the picture. Of recognizer it imports only this folder, so that it starts at once.
"""

import ctypes
import io
import json
import re
import sys
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any

Drawn = tuple[dict[str, Any], bytes]

_MAX_FORM_DEPTH = 64  # As deep as PDFium draws.
_STANDARD_FONTS = (
    r"(Helvetica|Courier|Times)(-Roman|-(Bold)?(Oblique|Italic)?)?|Symbol|ZapfDingbats"  # In every viewer.
)


def _pdf(data: bytes, side: str, number: str) -> Drawn:
    """Return a page as printed and trimmed, in rows of BGRA."""
    import pypdfium2 as pdfium

    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            return {"locked": True}, b""
        raise
    with closing(document), closing(pdfium.PdfDocument.new()) as copy:
        if int(number) > len(document) > 0:
            return {"pages": len(document)}, b""
        page = document[int(number) - 1]
        whole = page.get_size()
        _trim(page)
        scale = (int(side) - 0.01) / max(page.get_size())  # A hair less, because pixels are rounded up.
        bitmap = page.render(scale, fill_color=(255, 255, 255, 0), optimize_mode="print")
        copy.import_pages(document, [int(number) - 1])
        points = page.get_width() * _user_unit(copy)
        facts = {"size": (bitmap.width, bitmap.height), "points": points, "pages": len(document)}
        return facts | {"trimmed": page.get_size() != whole, "missing_fonts": _missing_fonts(page)}, bytes(
            bitmap.buffer
        )


def _trim(page: Any) -> None:
    """Leave out the bleed and the printer's marks, which are cut off the print."""
    if trim := page.get_trimbox(fallback_ok=False):
        (left, right), (bottom, top), shown = sorted(trim[::2]), sorted(trim[1::2]), page.get_bbox()
        box = max(left, shown[0]), max(bottom, shown[1]), min(right, shown[2]), min(top, shown[3])
        if box[0] < box[2] and box[1] < box[3]:
            page.set_cropbox(*box)


def _user_unit(single_page: Any) -> float:
    """Return the points to one unit of a page, by which banners get past 200 inches.

    PDFium does not tell, but it writes the page's dictionary unpacked, and any object that this refers to.
    """
    single_page.save(written := io.BytesIO())
    found = re.search(rb"/UserUnit\s+\+?(\d*\.?\d+)(\s+\d+\s+R)?", written.getbuffer())
    if found and found[2]:
        found = re.search(rb"[\r\n]%b 0 obj\s+\+?(\d*\.?\d+)" % found[1], written.getbuffer())
    return (float(found[1]) if found else 0) or 1.0


def _missing_fonts(page: Any) -> list[str]:
    """Return the names of the fonts for which PDFium had to take others."""
    from pypdfium2 import raw

    names = set()
    for text in page.get_objects([raw.FPDF_PAGEOBJ_TEXT], max_depth=_MAX_FORM_DEPTH):
        font, size = raw.FPDFTextObj_GetFont(text), ctypes.c_size_t()
        raw.FPDFFont_GetFontData(font, None, 0, size)  # None for a Type 3 font, whose letters are drawings in the file.
        shown = raw.FPDFTextObj_GetTextRenderMode(text) != raw.FPDF_TEXTRENDERMODE_INVISIBLE  # A scan's text is not.
        if shown and size.value and not raw.FPDFFont_GetIsEmbedded(font):
            raw.FPDFFont_GetBaseFontName(font, name := ctypes.create_string_buffer(256), len(name))
            names.add(name.value.decode(errors="replace"))
    return sorted(name for name in names if not re.fullmatch(_STANDARD_FONTS, name))


def _svg(data: bytes) -> Drawn:
    """Return the drawing as PNG."""
    import resvg_py

    sys.modules["recognizer.io.pages"] = folder = ModuleType("pages")  # So that no `__init__` above it is run.
    folder.__path__ = [str(Path(__file__).parent)]
    from recognizer.io.pages.css_values import UndrawableError
    from recognizer.io.pages.svg_subset import rewritten

    try:
        data = rewritten(data)
    except UndrawableError as error:
        return {"undrawable": str(error)}, b""

    # resvg leaves out text that lacks both its font and the serif one, whose default many a Linux does not have.
    fonts: dict[str, Any] = {"serif_family": "DejaVu Serif", "sans_serif_family": "DejaVu Sans"}
    fonts["monospace_family"] = "DejaVu Sans Mono"
    return {}, bytes(resvg_py.svg_to_bytes(data.decode(), dpi=96, **(fonts if sys.platform == "linux" else {})))


if __name__ == "__main__":
    contents = sys.stdin.buffer.read()
    facts, picture = _pdf(contents, *sys.argv[2:]) if sys.argv[1] == "pdf" else _svg(contents)
    sys.stdout.buffer.writelines([json.dumps(facts).encode(), b"\n", picture])
