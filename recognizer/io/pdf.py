"""PDF files."""

from PIL import Image

from recognizer.arrays import Bytes
from recognizer.io.files import PathLike, atomic_output


def write_page(path: PathLike, page: Bytes, px_per_mm: float) -> None:
    """Write a BGR picture atomically, as a page of its true size."""
    with atomic_output(path) as scratch:
        image = Image.fromarray(page[..., ::-1])
        image.save(scratch, "PDF", resolution=px_per_mm * 25.4, quality=95, title="recognizer")
