"""Rewriting an SVG in the part of the language that resvg draws as a browser does, or naming what lies outside it."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from functools import cache
from typing import cast
from xml.etree.ElementTree import Element, fromstring, tostring

from recognizer.io.pages.css import Style, check_style, link_of, local_name, set_style, styles_of
from recognizer.io.pages.css_values import UndrawableError

LINKING = "image", "feImage", "use"  # The elements that draw another file.

_EMBEDDED_SVG = "data:image/svg+xml;base64,"
_XHTML = "http://www.w3.org/1999/xhtml"
_NOT_DRAWN = {"style", "script", "metadata", "title", "desc"}
_ONLY_BY_LINK = {"defs", "symbol"}
_UNDRAWABLE = {
    **dict.fromkeys(("animate", "animateColor", "animateMotion", "animateTransform", "set"), "an animation"),
    **dict.fromkeys(("meshgradient", "meshGradient", "mesh"), "a mesh gradient"),
    **dict.fromkeys(("solidcolor", "solidColor"), "a named swatch"),
    "hatch": "a hatch",
}
_HTML = "HTML in a <foreignObject> (in draw.io, choose Text Settings: Convert Labels to SVG)"
_FLOWED = "flowed text in a <flowRoot> (in Inkscape, choose Path: Object to Path)"


@cache  # An icon may be embedded many times.
def rewritten(drawing: bytes) -> bytes:
    """Return a drawing, and those that are embedded in it, ready for resvg. Raises UndrawableError."""
    _restyle(root := fromstring(drawing))
    for element in root.iter():
        for key, link in element.items():
            if local_name(element) in LINKING and key.rpartition("}")[2] == "href" and link.startswith(_EMBEDDED_SVG):
                inner = rewritten(b64decode(link.removeprefix(_EMBEDDED_SVG)))
                element.set(key, _EMBEDDED_SVG + b64encode(inner).decode())
    return cast(bytes, tostring(root, "utf-8"))


def _restyle(root: Element) -> None:
    """Give each element its own style. One selector can take hours to match."""
    styles = styles_of(root)
    for element in _shown(root, styles):
        _check(element, styles[element])
    for element, style in styles.items():
        if local_name(element) == "feDropShadow":  # In sRGB, resvg makes the shadow's colour too light.
            style["color-interpolation-filters"] = "linearRGB"
        set_style(element, style)
        if local_name(element) == "style":
            element.clear()


def keep_what_applies(parent: Element) -> None:
    """Keep one branch of a <switch>, and no child that a browser would leave out."""
    parent.attrib.pop("requiredFeatures", None)  # Browsers claim them all. resvg would show draw.io's apology.
    # Illustrator's own data, which only Illustrator reads, requires an extension.
    children = [child for child in parent if child.get("requiredExtensions", _XHTML) == _XHTML]
    if local_name(parent) == "switch" and children and local_name(children[0]) == "foreignObject":
        html, *others = children
        children = others[:1] if others and _stands_in_for(others[0], html) else [html]
    elif local_name(parent) == "switch" and children and "systemLanguage" not in children[0].attrib:
        children = [child for child in children if local_name(child) not in _NOT_DRAWN][:1]
    if len(children) < len(parent):
        parent[:] = children


def _stands_in_for(fallback: Element, html: Element) -> bool:
    """Tell whether a fallback shows what the HTML does. draw.io's is a picture of it, or one line, often cut short."""
    if local_name(fallback) == "image":
        return True
    lines = [text.split() for text in html.itertext() if text.strip()]
    plain = all(local_name(part) in ("foreignObject", "div") for part in html.iter())
    return plain and lines == ["".join(fallback.itertext()).split()]


def _shown(root: Element, styles: dict[Element, Style]) -> Iterator[Element]:
    """Yield the elements that take part in the drawing. Editors leave hidden layers and unused definitions behind."""
    by_link = {f"#{element.get('id')}": element for element in styles}
    waiting, seen = [root], set()
    while waiting:
        element = waiting.pop()
        if element in seen or element not in styles or styles[element].get("display") == "none":
            continue
        seen.add(element)
        yield element
        links = [link_of(element), *re.findall(r"url\((#[^)]*)\)", " ".join(styles[element].values()))]
        waiting += [by_link[link] for link in links if link in by_link]
        waiting += [child for child in element if local_name(child) not in _NOT_DRAWN | _ONLY_BY_LINK]


def _check(element: Element, style: Style) -> None:
    kind = local_name(element)
    if kind in _UNDRAWABLE:
        raise UndrawableError(f"{_UNDRAWABLE[kind]}, <{kind}>")
    if kind == "foreignObject" and (len(element) or (element.text or "").strip()):
        raise UndrawableError(_HTML)
    if kind == "flowRoot" and "".join(element.itertext()).strip():
        raise UndrawableError(_FLOWED)
    if "pathLength" in element.attrib and style.get("stroke-dasharray", "none") != "none":
        raise UndrawableError("dashes that are measured by a pathLength")
    check_style(style)
