"""PDF and SVG, as designers' programs write them."""

import base64
import gzip
import io

import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer import InputError
from recognizer.io.artwork import read_artwork
from recognizer.io.pages import process
from recognizer.io.pages import svg as svg_module
from tests.staging import ASSETS, QUICK, asset, corner_error, stage

RED, CLEAR = [0, 0, 255, 255], 0
POINT_M = 0.0254 / 72
LEFT_HALF = '<rect width="50%" height="100%" fill="red"/>'


def pdf(page="", *, box="0 0 400 100", pages=1, trailer="", more="", ink="1 0 0 rg 0 0 200 100 re f"):
    """The pages inherit their size, and are red left of x = 200."""
    kids = [f"{4 + i} 0 obj <</Type/Page/Parent 2 0 R/Contents 3 0 R {page}>> endobj\n" for i in range(pages)]
    links = " ".join(f"{4 + i} 0 R" for i in range(pages))
    return (
        "%PDF-1.6\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n"
        f"2 0 obj <</Type/Pages/Kids[{links}]/Count {pages}/MediaBox[{box}]>> endobj\n"
        f"3 0 obj <</Length {len(ink)}>> stream\n{ink}\nendstream endobj\n{''.join(kids)}{more}\n"
        f"trailer <</Root 1 0 R {trailer}>>\n%%EOF"
    ).encode()


def svg(size='width="40mm" height="10mm"', body=LEFT_HALF):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {size}>{body}</svg>".encode()


def red_share(artwork):
    return (artwork.pixels == RED).all(axis=2).mean()


@pytest.mark.parametrize(
    ("data", "shape", "points", "red"),
    [
        (pdf(), (600, 2400), 400, 0.5),
        (pdf("/CropBox[100 0 400 100]"), (800, 2400), 300, 1 / 3),
        (pdf("/CropBox[0 0 390 100]/TrimBox[50 25 250 75]"), (600, 2400), 200, 0.75),
        (pdf("/CropBox[100 0 400 100]/TrimBox[500 100 0 0]"), (800, 2400), 300, 1 / 3),
        (pdf("/TrimBox[0 0 0 0]"), (600, 2400), 400, 0.5),
        (pdf("/Rotate 90/TrimBox[0 0 300 100]"), (2400, 800), 100, 2 / 3),
        (pdf("/UserUnit 72.5"), (600, 2400), 29_000, 0.5),
        (pdf("/UserUnit 9 0 R", more="9 0 obj 10 endobj"), (600, 2400), 4000, 0.5),
        (pdf(box="0 0 4000000 1000000"), (600, 2400), 4e6, 0),
    ],
    ids=["plain", "cropped", "trimmed", "trim past crop", "empty trim", "turned", "banner", "unit apart", "huge"],
)
def test_a_pdf_is_its_page_as_printed_and_cut(data, shape, points, red):
    artwork = read_artwork(data, "a")
    assert artwork.pixels.shape == (*shape, 4)
    assert artwork.width_m == pytest.approx(points * POINT_M)
    assert red_share(artwork) == pytest.approx(red, abs=0.002)


def test_a_comment_on_a_pdf_is_not_printed():
    note = "/Annots[<</Subtype/Square/Rect[200 0 400 100]/IC[1 0 0]/F {}>>]"
    shares = [red_share(read_artwork(pdf(note.format(flags)), "a")) for flags in (0, 4)]
    assert shares == pytest.approx([0.5, 1], abs=0.03)


@pytest.mark.parametrize(
    ("data", "width_m"),
    [
        (svg(), 0.04),
        (svg('width="2in" height="36pt"'), 0.0508),
        (svg('width="0.2cm" height=".5mm" viewBox="0,0,8,2"'), 0.002),
        (svg('width="1e3mm" viewBox="0 0 8 2"'), 1),
        (svg('height="1cm" viewBox="0 0 8 2"'), 0.04),
        (svg('width="400px" height="100"'), None),
        (svg('width="100%" height="100%" viewBox="0 0 1.6 0.4"'), None),
        (gzip.compress(svg()), 0.04),
        (svg().decode().encode("utf-16"), 0.04),
        (b'\n<?xml version="1.0" encoding="ISO-8859-1"?><!-- caf\xe9 -->' + svg(), 0.04),
        (b'\xef\xbb\xbf<!DOCTYPE svg [<!ENTITY w "4cm">]>' + svg('width="&w;" height="1cm"'), 0.04),
        (f'<svg viewBox="0 0 4 1">{LEFT_HALF}</svg>'.encode(), None),
        (svg(body='<style>rect {fill: red}</style><a href="b.svg"><rect width="20mm" height="1cm"/></a>'), 0.04),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_an_svg_has_a_width_only_in_a_unit_of_paper(data, width_m):
    artwork = read_artwork(data, "a")
    assert (artwork.pixels.shape, artwork.width_m) == ((600, 2400, 4), pytest.approx(width_m))
    assert (artwork.pixels[:, :1199] == RED).all()
    assert (artwork.pixels[:, 1201:, 3] == CLEAR).all()


@pytest.mark.parametrize(
    ("data", "line"),
    [(pdf(pages=3), "only the first of its 3 pages"), (svg(body=f"{LEFT_HALF}<text>Hi</text>"), "into outlines")],
    ids=["pages", "text"],
)
def test_what_may_not_be_the_print_is_a_warning(data, line):
    with pytest.warns(UserWarning, match=f"^a: .*{line}"):
        assert red_share(read_artwork(data, "a")) == pytest.approx(0.5, abs=0.01)


def lettered(font, mode=0):
    glyph = "9 0 obj <</Length 28>> stream\n1 0 0 0 1 1 d1 0 0 1 1 re f \nendstream endobj"
    return pdf(f"/Resources<</Font<</F<</Type/Font{font}>>>>>>", ink=f"BT /F 40 Tf {mode} Tr (H) Tj ET", more=glyph)


def test_a_font_that_a_pdf_lacks_is_named():
    with pytest.warns(UserWarning, match="^a: the PDF lacks the font 'Lobster'.*embed its fonts"):
        read_artwork(lettered("/Subtype/TrueType/BaseFont/Lobster"), "a")


DRAWN_FONT = (
    "/Subtype/Type3/BaseFont/Own/FontBBox[0 0 1 1]/FontMatrix[1 0 0 1 0 0]/CharProcs<</H 9 0 R>>"
    "/Encoding<</Differences[72/H]>>/FirstChar 72/LastChar 72/Widths[1]"
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("font", "mode"),
    [("/Subtype/Type1/BaseFont/Helvetica-Bold", 0), (DRAWN_FONT, 0), ("/Subtype/TrueType/BaseFont/Lobster", 3)],
    ids=["standard", "drawn in the file", "invisible"],
)
def test_a_font_that_changes_nothing_is_no_warning(font, mode):
    assert read_artwork(lettered(font, mode), "a").pixels[..., 3].any() == (mode == 0)


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"
LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))
REFUSED = {
    "locked": (pdf(trailer=LOCK), "locked; save a copy"),
    "cut pdf": (pdf()[:90], "truncated or damaged"),
    "no page": (pdf(pages=0), "has no page"),
    "cut svg": (svg()[:-9], "truncated or damaged"),
    "cut svgz": (gzip.compress(svg(body=LEFT_HALF * 9))[:-6], "truncated or damaged"),
    "no size": (svg(""), "has no size"),
    "endless": (svg('width="1e999" height="1"'), "has no size"),
    "web page": (b"<html>" + svg() + b"</html>", "not a picture"),
    "link": (svg(body='<image xlink:href="photo.jpg"/>'), "links to 'photo.jpg'; embed"),
    "filter's link": (svg(body='<filter><feImage href="../photo.jpg"/></filter>'), "links to"),
    "part's link": (svg(body='<use href="parts.svg#logo"/>'), "links to"),
    "outside entity": (b'<!DOCTYPE svg [<!ENTITY e SYSTEM "words.txt">]>' + svg(body="&e;"), "damaged"),
    "growing entity": (f'<!DOCTYPE svg [<!ENTITY e0 "ha">{LAUGHS}]>'.encode() + svg(body="&e10;"), "damaged"),
    "nested": (svg(body="<g>" * 5000 + "</g>" * 5000), "too intricate"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_drawn_is_one_line(case):
    data, line = REFUSED[case]
    with pytest.raises(InputError, match=f"^a: .*{line}"):
        read_artwork(data, "a")


def test_an_svg_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(svg_module, "MAX_SVG_BYTES", 100)
    with pytest.raises(InputError, match="larger than the limit"):
        read_artwork(gzip.compress(svg()), "a")


SLOW = {
    "SVG's CSS": svg(body=f"<style>a {'g ' * 20} {{fill: red}}</style>{'<g>' * 60}{LEFT_HALF}{'</g>' * 60}"),
    "PDF": pdf(ink="0 0 m 400 100 l 0 100 l f " * 200_000),
    "SVG": svg(
        body=f'<filter id="f"><feTurbulence numOctaves="99"/></filter><g filter="url(#f)">{LEFT_HALF}</g>' * 999
    ),
}


@pytest.mark.parametrize("kind", SLOW)
def test_drawing_that_would_take_minutes_is_stopped(monkeypatch, kind):
    monkeypatch.setattr(process, "MAX_DRAWING_S", 1)
    with pytest.raises(InputError, match=f"^a: the {kind[:3]} takes longer to draw than the limit of 1 s"):
        read_artwork(SLOW[kind], "a")


def test_an_svg_within_an_svg_reads_no_file(tmp_path):
    Image.new("RGB", (4, 1), "red").save(tmp_path / "private.png")
    inner = svg(body=f'<image width="100%" height="100%" href="{tmp_path / "private.png"}"/>')
    link = f"data:image/svg+xml;base64,{base64.b64encode(inner).decode()}"
    with pytest.raises(InputError, match="links to"):
        read_artwork(svg(body=f'<image width="100%" height="100%" href="{link}"/>'), "a")


@pytest.mark.parametrize("data", [pdf(), svg()], ids=["pdf", "svg"])
def test_a_page_is_read_as_a_picture_on_white_whatever_its_name(tmp_path, data):
    (tmp_path / "a.picture").write_bytes(data)
    assert recognizer.read_picture(tmp_path / "a.picture")[300, [600, 1800]].tolist() == [RED[:3], [255] * 3]


def poster(kind):
    """Return coffee, 30 cm wide."""
    height, width = asset("coffee").shape[:2]
    if kind == "pdf":
        Image.fromarray(asset("coffee")[..., ::-1]).save(stream := io.BytesIO(), "PDF", resolution=width * 0.0254 / 0.3)
        return stream.getvalue()
    link = f"data:image/jpeg;base64,{base64.b64encode((ASSETS / 'coffee.jpg').read_bytes()).decode()}"
    return svg(f'width="30cm" viewBox="0 0 {width} {height}"', f'<image xlink:href="{link}"/>')


@pytest.mark.parametrize("kind", ["pdf", "svg"])
def test_a_page_trains_with_its_width(tmp_path, kind):
    (tmp_path / f"poster.{kind}").write_bytes(poster(kind))
    model = recognizer.train(tmp_path / f"poster.{kind}", QUICK)
    scene = stage(np.asarray(Image.fromarray(asset("coffee")).resize(model.size)))

    assert (model.name, model.width_m) == ("poster", pytest.approx(0.3))
    assert corner_error(*recognizer.Detector([model]).detect(scene.frame), scene, model) < 1


@pytest.mark.parametrize(("lengths", "width_m"), [({"width_m": 0.5}, 0.5), ({"height_m": 0.1}, 0.15)])
def test_a_given_length_goes_before_the_page(lengths, width_m):
    assert recognizer.train(poster("pdf"), QUICK, **lengths).width_m == pytest.approx(width_m, rel=0.002)
