"""An SVG is drawn as a browser draws it, or refused by the name of what cannot be drawn."""

import base64
import io
from urllib.parse import quote

import cv2
import numpy as np
import pytest
from PIL import Image

from recognizer import InputError
from recognizer.io import pages
from recognizer.io.artwork import read_artwork
from tests.chromium import new_tab
from tests.io.icc import DISPLAY_P3, PRESS

SIDE = 100
EXTENSIBILITY = 'requiredFeatures="http://www.w3.org/TR/SVG11/feature#Extensibility"'


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIDE", SIDE)


def svg(body, root=""):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f'<svg {spaces} width="{SIDE}" height="{SIDE}" {root}>{body}</svg>'


def box(attributes="", css=""):
    return f'<style>{css}</style><rect width="50" height="100" {attributes}/>'


def image(link):
    return f'<image width="100" height="100" preserveAspectRatio="none" xlink:href="{link}"/>'


def picture(kind, mode="RGB", colour="red", **how):
    """Return a picture whose left half has a colour, and whose right half is white."""
    halves = Image.new("RGB", (SIDE, SIDE), "white").convert(mode)
    halves.paste(colour, (0, 0, SIDE // 2, SIDE))
    halves.save(stream := io.BytesIO(), kind, quality=100, **how)
    return image(f"data:image/{kind.lower()};base64,{base64.encodebytes(stream.getvalue()).decode()}")


def upside_down():
    exif = Image.Exif()
    exif[0x0112] = 3
    return exif


def html(contents, attributes=""):
    division = f'<div xmlns="http://www.w3.org/1999/xhtml">{contents}</div>'
    return f'<foreignObject width="100%" height="100%" {attributes}>{division}</foreignObject>'


def label(contents, fallback):
    """As draw.io writes one."""
    apology = f'<switch><g {EXTENSIBILITY}/><a><text y="95">Text is not SVG - cannot display</text></a></switch>'
    return f"<switch>{html(contents, EXTENSIBILITY)}{fallback}</switch>{apology}"


def gradient(stop):
    return f'<linearGradient id="g"><stop {stop}/></linearGradient>' + box("fill=\"url('#g') blue\"")


RED, WHITE = (255, 0, 0), (255, 255, 255)
MESH = '<defs><meshgradient id="m"/></defs>'
DRAWN = {  # With the colour of the left half.
    "Figma's P3": (svg(box('fill="#00f" style="fill:#00f;fill:color(display-p3 0.9176 0.2003 0.1386);"')), RED),
    "a stop in P3": (svg(gradient('style="stop-color:color(display-p3 0.9176 0.2003 0.1386)"')), RED),
    "oklch": (svg(box('fill="oklch(62.8% 0.2577 29.23)"')), RED),
    "alpha after a slash": (svg(box('fill="rgb(255 0 0 / 20%)"')), (255, 204, 204)),
    "a newer name": (svg(box('fill="RebeccaPurple"')), (102, 51, 153)),
    "the current colour": (svg(box('color="hwb(0 0% 0%)" fill="currentcolor"')), RED),
    "an invalid colour": (svg(box('fill="red" style="fill:undefined"')), RED),
    "a variable": (svg(box(css=":root{--c:red} rect{fill:var(--c,blue)}")), RED),
    "a variable's fallback": (svg(box('fill="var(--a, var(--b, #f00))"')), RED),
    "the nearest variable": (svg(box('style="--r:255;fill:rgb(var(--r),0,0)"'), 'style="--r:9"'), RED),
    "a missing variable": (svg(box('fill="blue" style="fill:var(--none)"'), 'fill="red"'), RED),
    "light first": (svg(box('style="fill:light-dark(red,var(--d,#111))"'), 'style="color-scheme:light dark"'), RED),
    "draw.io's dark": (svg(box('style="fill:light-dark(blue,red)"'), 'style="color-scheme:dark"'), RED),
    "draw.io's ground": (svg("", 'style="background:#f00;background-color:light-dark(#f00,#000)"'), RED),
    "draw.io's no ground": (svg("", 'style="background:transparent;background-color:transparent"'), WHITE),
    "draw.io's apology": (svg(box('fill="red"') + label("", "<g/>").split("</switch>", 1)[1]), RED),
    "selectors": (svg(box('class="a"', "rect:not(.b){fill:red!important} svg .a.a{fill:blue}")), RED),
    "media": (svg(box(css="@media screen{rect{fill:red}} @media (prefers-color-scheme:dark){rect{fill:blue}}")), RED),
    "geometry": (svg('<circle style="cx:25px;cy:50px;r:1.5rem" fill="red"/>'), RED),
    "lengths in attributes": (svg('<rect width="var(--w,50px)" height="9rem" fill="red"/>'), RED),
    "capitals": (svg(box('fill="red"') + box('style="FILL:BLUE;Display:None"')), RED),
    "a broken rule": (svg(box(css="|{fill:blue} :has(, ){fill:blue} rect{fill:red}")), RED),
    "a transform": (svg(box('x="50" fill="red" style="transform:translateX(-50px) rotate(0deg)"')), RED),
    "a filter": (svg(box('fill="cyan" style="filter:invert(100%)"')), RED),
    "a shadow": (
        svg('<filter id="f" x="-1" width="2" color-interpolation-filters="sRGB">'
            '<feDropShadow dx="-50" dy="0" stdDeviation="0" flood-color="#48c"/></filter>'
            + box('x="50" filter="url(#f)"')),
        (68, 136, 204),
    ),
    "a blend": (svg(box('fill="#f0f"') + box('fill="#ff0" style="mix-blend-mode:multiply"')), RED),
    "Illustrator's own data": (
        svg("<switch>" + html("", 'requiredExtensions="urn:adobe"')
            + "<g>" + box('class="a"', ".a{fill:red}") + "</g></switch>"),
        RED,
    ),
    "Inkscape's leftovers": (
        svg(f"""{MESH}<flowRoot><flowPara/></flowRoot><g style="display:none">{html("a")}</g>"""
            + box("style=\"-inkscape-font-specification:'a, b';vector-effect:none;fill:red\"")),
        RED,
    ),
    "CMYK": (svg(picture("JPEG", "CMYK", (0, 255, 255, 0))), RED),
    "CMYK with a profile": (svg(picture("JPEG", "CMYK", (255, 0, 0, 0), icc_profile=PRESS)), (33, 143, 183)),
    "AVIF": (svg(picture("AVIF")), RED),
    "BMP": (svg(picture("BMP")), RED),
    "turned": (svg(picture("JPEG", exif=upside_down())), WHITE),
    "a profile": (svg(picture("PNG", colour=(234, 51, 35), icc_profile=DISPLAY_P3)), RED),
    "an SVG within": (svg(image("data:image/svg+xml," + quote(svg(box('fill="var(--c,red)"'))))), RED),
}  # fmt: skip


def drawn(text):
    """Return RGB on white."""
    pixels = read_artwork(text.encode(), "a").pixels
    return (255 - (255 - pixels[..., 2::-1]) * (pixels[..., 3:] / 255)).round()


@pytest.fixture(scope="module")
def tab():
    with new_tab("--force-color-profile=srgb") as tab:
        tab.resize(SIDE, SIDE)
        yield tab


@pytest.mark.parametrize("case", DRAWN)
def test_an_svg_has_its_colours(case):
    text, colour = DRAWN[case]
    assert drawn(text)[50, 25].tolist() == pytest.approx(colour, abs=4)


@pytest.mark.parametrize("case", DRAWN)
def test_an_svg_looks_as_it_does_in_chromium(tab, case):
    link = f"data:image/svg+xml,{quote(DRAWN[case][0])}"
    tab.evaluate(f"""document.body.innerHTML = '<img style="position:fixed;inset:0" src="{link}">';
        document.images[0].decode()""")
    assert np.abs(drawn(DRAWN[case][0]) - tab.screenshot()[..., ::-1]).mean() < 2


def test_a_label_from_draw_io_is_drawn_by_its_fallback():
    text = '<text y="30" font-size="30">A box</text>'
    with pytest.warns(UserWarning, match="into outlines"):
        shown, alone = drawn(svg(label("<div>A box</div>", text))), drawn(svg(text))
    assert alone.min() == 0
    assert not cv2.absdiff(shown, alone).any()
    assert drawn(svg(label("A <b>bold</b> box", picture("PNG"))))[50, 25].tolist() == list(RED)


DOUBLING = "".join(f"--v{i + 1}:var(--v{i}) var(--v{i});" for i in range(30))
REFUSED = {
    "HTML": (svg(html("Hello")), "foreignObject"),
    "Figma's cone": (svg(html("").replace("<div", '<div style="background:conic-gradient(red,blue)"')), "HTML"),
    "a label cut short": (svg(label("A long label", "<text>A lo...</text>")), "Convert Labels to SVG"),
    "a label of two lines": (svg(label("A<br/>B", "<text>A B</text>")), "Convert Labels to SVG"),
    "flowed text": (svg("<flowRoot><flowPara>Hello</flowPara></flowRoot>"), "flowRoot.*Object to Path"),
    "a mesh": (svg(MESH + box('style="fill:url(#m)"')), "mesh gradient"),
    "an animation": (svg('<rect><set attributeName="width" to="9"/></rect>'), "an animation"),
    "a CSS animation": (svg(box(css="rect{animation:a 1s}")), "animation"),
    "a hairline": (svg(box('vector-effect="non-scaling-stroke"')), "non-scaling-stroke"),
    "a path's own length": (svg(box('pathLength="4" stroke-dasharray="1"')), "pathLength"),
    "a sum": (svg('<rect width="calc(100% - 9px)"/>'), r"calc\(\) in its width"),
    "a CSS shadow": (svg(box('style="filter:drop-shadow(2px 3px red)"')), r"drop-shadow\(\) in its filter"),
    "a mixed colour": (svg(box('fill="color-mix(in srgb,red,blue)"')), "color-mix"),
    "a clipping shape": (svg(box('style="clip-path:circle(40%)"')), r"circle\(\) in its clip-path"),
    "a turn in depth": (svg(box('style="transform:rotateY(60deg)"')), "rotateY"),
    "Figma's plus lighter": (svg(box('style="mix-blend-mode:plus-lighter"')), "plus-lighter"),
    "a screen's width": (svg(box(css="@media (min-width:9px){rect{fill:red}}")), "min-width"),
    "a sheet elsewhere": (svg(box(css="@import 'a.css';")), "@import"),
    "a paint elsewhere": (svg(box('fill="url(a.svg#g)"')), "links to 'a.svg#g'"),
    "a variable on a use": (svg(box('id="a" fill="var(--c)"') + '<use href="#a" style="--c:red"/>'), "<use>"),
    "a circle of variables": (svg(box('style="--a:var(--b);--b:var(--a)"')), "without end"),
    "growing variables": (svg(box(f'style="--v0:{"a" * 9999};{DOUBLING}"')), "without end"),
}  # fmt: skip


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_drawn_is_named(case):
    text, named = REFUSED[case]
    with pytest.raises(InputError, match=f"^a: the SVG has .*{named}.*export a PDF or a PNG$"):
        drawn(text)


@pytest.mark.parametrize("link", ["data:image/png;base64,iVBORw0KGgoA", "data:image/png;base64,A", "data:,"])
def test_a_damaged_picture_leaves_no_hole(link):
    with pytest.raises(InputError, match=r"^a: an embedded picture: "):
        drawn(svg(image(link)))
