"""Drawing and writing PDF files."""

import io
import re
import threading
import warnings
from contextlib import closing
from typing import Any, BinaryIO

from PIL import Image

from recognizer.arrays import Bytes
from recognizer.errors import InputError
from recognizer.io.files import PathLike, atomic_output

_METRES_PER_POINT = 0.0254 / 72
_PDFIUM = threading.Lock()  # It serves one thread at a time, even for different documents.


def is_pdf(head: bytes) -> bool:
    """Tell by its first bytes whether a file is PDF."""
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-")


def draw_pdf(stream: BinaryIO, name: str, side: int) -> tuple[Image.Image, float]:
    """Return the first page as printed and trimmed, `side` px on its longer side, and its width in metres."""
    import pypdfium2 as pdfium  # Here, so that only those who bring a PDF wait for it to load.

    with _PDFIUM:
        try:
            with closing(pdfium.PdfDocument(stream.read())) as document, closing(pdfium.PdfDocument.new()) as copy:
                pages, page = len(document), document[0]
                _trim(page)
                # A hair less, because pixels are rounded up.
                scale = (side - 0.01) / max(page.get_size())
                bitmap = page.render(scale, fill_color=(255, 255, 255, 0), optimize_mode="print")
                with closing(bitmap):
                    image = bitmap.to_pil().copy()
                copy.import_pages(document, [0])
                width_m = page.get_width() * _user_unit(copy) * _METRES_PER_POINT
        except (pdfium.PdfiumError, ValueError, ArithmeticError) as error:
            if getattr(error, "err_code", None) in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise InputError(f"{name}: the PDF is locked; save a copy without a password") from error
            raise InputError(f"{name}: the PDF is truncated or damaged, or has no page") from error
    if pages > 1:
        warnings.warn(f"{name}: only the first of its {pages} pages is used", UserWarning, stacklevel=2)
    return image, width_m


def write_page(path: PathLike, page: Bytes, px_per_mm: float) -> None:
    """Write a BGR picture atomically, as a page of its true size.

    Viewers are asked not to shrink it to the printer's margins. Neither Pillow nor PDFium can write that request.
    """
    height, width = page.shape[:2]
    Image.fromarray(page[..., ::-1]).save(jpeg := io.BytesIO(), "JPEG", quality=95)
    size = tuple(side / px_per_mm / 1000 / _METRES_PER_POINT for side in (width, height))
    picture = b"/Subtype /Image /Width %d /Height %d /ColorSpace /DeviceRGB /BitsPerComponent 8" % (width, height)
    document = _document(
        b"<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        b"<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 %.4f %.4f]" % size
        + b" /Resources << /XObject << /Picture 4 0 R >> >> /Contents 5 0 R >>",
        _stream(jpeg.getvalue(), picture + b" /Filter /DCTDecode"),
        _stream(b"%.4f 0 0 %.4f 0 0 cm /Picture Do" % size),
    )
    with atomic_output(path) as scratch:
        scratch.write_bytes(document)


def _stream(data: bytes, entries: bytes = b"") -> bytes:
    return b"<< %s /Length %d >>\nstream\n%s\nendstream" % (entries, len(data), data)


def _document(*objects: bytes) -> bytes:
    """Return a file of objects, numbered from 1, of which the first is the catalogue (ISO 32000-1, section 7.5)."""
    body, table = b"%PDF-1.6\n%\xff\xff\xff\xff\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return (
        body + table + b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(body))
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

    PDFium does not tell, but it writes the page's dictionary unpacked.
    """
    single_page.save(written := io.BytesIO())
    found = re.search(rb"/UserUnit\s+(\d*\.?\d+)", written.getbuffer())
    return float(found[1]) if found else 1.0
