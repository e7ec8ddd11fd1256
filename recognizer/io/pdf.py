"""Telling and writing PDF files."""

import io

from PIL import Image

from recognizer.arrays import Bytes
from recognizer.io.files import PathLike, atomic_output
from recognizer.io.marks import seal_line

METRES_PER_POINT = 0.0254 / 72


def is_pdf(head: bytes) -> bool:
    """Tell by its first bytes whether a file is PDF."""
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-")


def write_page(path: PathLike, page: Bytes, px_per_mm: float) -> None:
    """Write a BGR picture atomically, as a page of its true size.

    Viewers are asked not to shrink it to the printer's margins. Neither Pillow nor PDFium can write that request.
    """
    height, width = page.shape[:2]
    Image.fromarray(page[..., ::-1]).save(jpeg := io.BytesIO(), "JPEG", quality=95)
    size = tuple(side / px_per_mm / 1000 / METRES_PER_POINT for side in (width, height))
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
    table_at = len(body) + len(seal_line("print", b""))  # To PDF, the seal is a comment after the last object.
    end = table + b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, table_at)
    return body + seal_line("print", body + end) + end
