import io
import re
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, PdfParser

from recognizer import InputError, OutputError
from recognizer.drawing.printing import largest_width_m, write_pdf

RED = np.full((300, 400, 3), (0, 0, 255), np.uint8)


def read_page(path):
    """Return a PDF's page size in millimetres, and the RGB picture that fills it."""
    content = path.read_bytes()
    points = re.search(rb"/MediaBox \[ ?0 0 (\S+) ([^\s\]]+)", content).groups()
    picture = Image.open(io.BytesIO(content[content.index(b"\xff\xd8\xff") :]))
    return np.array([float(side) for side in points]) * 25.4 / 72, np.asarray(picture)


@pytest.mark.parametrize(
    ("width_m", "paper", "page_mm"),
    [(0.1, "a4", (210, 297)), (0.21, "A4", (297, 210)), (0.19, "letter", (215.9, 279.4))],
)
def test_the_picture_and_the_bar_measure_what_they_should(tmp_path, width_m, paper, page_mm):
    write_pdf(tmp_path / "page.pdf", RED, width_m, paper=paper, title="Плакат")

    size_mm, page = read_page(tmp_path / "page.pdf")
    mm = size_mm[0] / page.shape[1]
    red = (page[..., 0] > 128) & (page[..., 1] < 100)
    bar = np.flatnonzero(page[-round(10.2 / mm), : round(111 / mm), 0] < 128)
    np.testing.assert_allclose(size_mm, page_mm, atol=0.05)
    assert red.sum(axis=1).max() * mm == pytest.approx(width_m * 1000, abs=0.2)
    assert red.sum(axis=0).max() * mm == pytest.approx(width_m * 750, abs=0.2)
    assert len(bar) * mm == pytest.approx(100, abs=0.1)


def test_a_viewer_shows_the_page_and_is_asked_not_to_scale_it(tmp_path):
    write_pdf(tmp_path / "page.pdf", RED, 0.1)

    with closing(pdfium.PdfDocument(tmp_path / "page.pdf")) as document:
        assert not pdfium.raw.FPDF_VIEWERREF_GetPrintScaling(document)
        shown = np.asarray(document[0].render(25.4 / 72).to_pil())
    assert ((shown[..., 0] > 200) & (shown[..., 1] < 50)).sum() == pytest.approx(100 * 75, rel=0.03)
    with PdfParser.PdfParser(str(tmp_path / "page.pdf"), mode="rb") as strict:  # PDFium would mend wrong offsets.
        assert len(strict.pages) == 1


def test_with_no_width_it_is_as_large_as_fits(tmp_path):
    assert write_pdf(tmp_path / "page.pdf", RED) == largest_width_m((400, 300)) == 0.233


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"width_m": 0.3}, r"30 cm wide does not fit on A4.*23\.3 cm"),
        ({"width_m": np.nan}, "1 mm"),
        ({"paper": "b9"}, "a4"),
    ],
)
def test_what_cannot_be_printed_is_refused(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        write_pdf(tmp_path / "page.pdf", RED, **options)
    assert not list(tmp_path.iterdir())


def test_an_unwritable_path_is_named(tmp_path):
    with pytest.raises(OutputError, match="absent"):
        write_pdf(tmp_path / "absent" / "page.pdf", RED)
