"""Working out each element's style as a browser does, because resvg knows only a little of CSS."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from recognizer.io.pages.css_values import Tokens, UndrawableError, is_variable, substituted, translated

Style = dict[str, str]

_GEOMETRY = {"x", "y", "width", "height", "cx", "cy", "r", "rx", "ry"}
_KNOWN = re.compile(  # The properties that resvg reads.
    r"(fill|stroke|stop|flood|font|marker|color|clip|mask)(-[-a-z]+)?|(lighting|background)-color|opacity|filter"
    r"|display|visibility|overflow|isolation|mix-blend-mode|paint-order|transform(-origin)?|(shape|text|image)-rendering"
    r"|text-(anchor|decoration)|(letter|word)-spacing|(dominant|alignment)-baseline|baseline-shift|writing-mode"
    r"|white-space"
)
_UNKNOWN = {  # Those that it does not, and that change a drawing.
    *("animation", "animation-name", "backdrop-filter", "background-image", "mask-image", "offset-path", "d"),
    "direction",
    *("rotate", "scale", "translate", "text-shadow", "text-transform", "transform-box", "vector-effect"),
}
# Browsers ignore these as attributes, but for the last, which has another grammar there.
_ONLY_AS_STYLE = {"background-color", "font", "isolation", "marker", "mix-blend-mode", "white-space", "transform"}
_NEUTRAL = {"none", "view-box", "ltr", "initial", "inherit", "unset"}
_OUR_MEDIA = re.compile(r"((only )?(all|screen)( and )?)?(\(prefers-color-scheme: ?light\))?")
_OTHER_MEDIA = re.compile(r"(only )?print.*|.*\((prefers-color-scheme: ?dark|forced-colors: ?active)\)")


@dataclass(frozen=True, slots=True)
class _Declaration:
    name: str
    value: str
    important: bool


@dataclass(frozen=True, slots=True)
class _Scope:
    """What an element inherits that its values depend on."""

    variables: Mapping[str, str]
    dark: bool


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def link_of(element: Element) -> str:
    return (element.get("href") or element.get("{http://www.w3.org/1999/xlink}href") or "").strip()


def styles_of(root: Element) -> dict[Element, Style]:
    """Return each element's properties, from its attributes, the style sheets and its own style, in resvg's words.

    One that resvg does not know is among them if it changes the drawing: see `check_style`.
    """
    matcher = cssselect2.Matcher()
    for sheet in root.iterfind(".//{*}style"):
        if _applies(sheet.get("media", "")):
            _add_rules(matcher, tinycss2.parse_stylesheet("".join(sheet.itertext()), True, True))
    styles: dict[Element, Style] = {}
    scopes: dict[Element, _Scope] = {}
    needs: dict[Element, set[str]] = {}  # The variables that it takes from around it.

    def visit(node: cssselect2.ElementWrapper, around: _Scope) -> None:
        element, declared = node.etree_element, _cascade(node, matcher)
        scopes[element] = scope = _scope(declared, around)
        styles[element] = _computed(declared, scope)
        needs[element] = {name for each in declared for name in re.findall(r"var\(\s*(--[^\s,)]+)", each.value)}
        for child in node.iter_children() if local_name(element) != "foreignObject" else ():
            visit(child, scope)
            needs[element] |= needs[child.etree_element]
        needs[element] -= {each.name for each in declared}

    visit(cssselect2.ElementWrapper.from_xml_root(root), _Scope({}, dark=False))
    by_link = {f"#{element.get('id')}": element for element in scopes}
    for use, scope in scopes.items():
        used = by_link.get(link_of(use), use) if local_name(use) == "use" else use
        if any(scope.variables.get(name) != scopes[used].variables.get(name) for name in needs[used]):
            raise UndrawableError("CSS variables that are set on a <use>")
    return styles


def check_style(style: Style) -> None:
    """Raise UndrawableError if resvg would leave out a property's effect."""
    for name in sorted(_UNKNOWN.intersection(style)):
        if style[name] not in _NEUTRAL and (name != "transform-box" or "transform" in style):
            raise UndrawableError(f"the style {name}: {style[name][:80]!r}")
    if style.get("mix-blend-mode", "").startswith("plus-"):
        raise UndrawableError(f"the blend mode {style['mix-blend-mode'][:80]!r}")


def set_style(element: Element, style: Style) -> None:
    """Give an element these properties in place of those that it had."""
    for name in list(filter(_is_property, element.keys())):
        del element.attrib[name]
    own = {name: value for name, value in style.items() if name in _GEOMETRY or name == "transform"}
    element.attrib |= own
    if style.get("white-space") in ("pre", "pre-wrap", "break-spaces"):
        element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    element.set("style", ";".join(f"{name}:{value}" for name, value in style.items() if name not in own))


@lru_cache(1024)
def _is_property(attribute: str) -> bool:
    """Tell whether an attribute's value is CSS."""
    return attribute in ("direction", "vector-effect") or (
        attribute not in _ONLY_AS_STYLE and bool(_KNOWN.fullmatch(attribute))
    )


def _add_rules(matcher: cssselect2.Matcher, rules: Tokens) -> None:
    for rule in rules:
        if rule.type == "qualified-rule":
            declared = _declarations(tinycss2.serialize(rule.content))
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except (cssselect2.SelectorError, AttributeError, SyntaxError):  # A browser, too, skips a broken rule.
                continue
            for selector in selectors:
                if selector.pseudo_element is None:
                    matcher.add_selector(selector, declared)
        elif rule.type == "at-rule":
            kind, condition = rule.lower_at_keyword, tinycss2.serialize(rule.prelude).strip()
            if kind in ("layer", "container", "scope") or (kind == "import" and "font" not in condition.lower()):
                raise UndrawableError(f"the CSS rule @{kind}")
            if (kind == "media" and _applies(condition)) or (kind == "supports" and not condition.startswith("not")):
                _add_rules(matcher, tinycss2.parse_rule_list(rule.content or [], True, True))


def _applies(media: str) -> bool:
    """Tell whether a media query holds on a light screen."""
    queries = [" ".join(query.lower().split()) for query in media.split(",")]
    if any(map(_OUR_MEDIA.fullmatch, queries)):
        return True
    if all(map(_OTHER_MEDIA.fullmatch, queries)):
        return False
    raise UndrawableError(f"styles that depend on the screen, by {media[:80]!r}")


@lru_cache(1024)
def _declarations(text: str) -> list[_Declaration]:
    found = []
    for each in tinycss2.parse_blocks_contents(text, True, True):
        if each.type in ("qualified-rule", "at-rule"):
            raise UndrawableError("nested CSS rules")
        if each.type == "declaration" and not any(token.type == "error" for token in each.value):
            name = each.name if is_variable(each.name) else each.lower_name
            name = "background-color" if name == "background" else name
            found.append(_Declaration(name, tinycss2.serialize(each.value).strip(), each.important))
    return found


def _cascade(node: cssselect2.ElementWrapper, matcher: cssselect2.Matcher) -> list[_Declaration]:
    """Return what is declared of an element, the weakest first."""
    element = node.etree_element
    declared = [
        _Declaration(name, value.strip(), False)
        for name, value in element.items()
        if _is_property(name) or (name in _GEOMETRY and re.search(r"\(|rem|v[wh]", value))
    ]
    declared += [each for *_, matched in matcher.match(node) for each in matched]
    declared += _declarations(element.get("style", ""))
    if local_name(element) == "svg":  # Its size on a web page is not the drawing's.
        declared = [each for each in declared if each.name not in _GEOMETRY]
    return sorted(declared, key=lambda each: each.important)


def _scope(declared: list[_Declaration], around: _Scope) -> _Scope:
    own = {each.name: each.value for each in declared if is_variable(each.name)}
    variables = around.variables
    if own:
        given = {**variables, **own}
        filled = given | {name: substituted(value, given) for name, value in own.items()}
        variables = {name: value for name, value in filled.items() if value is not None}
    schemes = [each.value.split() for each in declared if each.name == "color-scheme"]
    return _Scope(variables, "dark" in schemes[-1] and "light" not in schemes[-1] if schemes else around.dark)


def _computed(declared: list[_Declaration], scope: _Scope) -> Style:
    style: Style = {}
    for name, value in _values(declared, scope):
        style.pop(name, None)  # The order counts, between `font` and `font-size`.
        if value is not None:
            style[name] = value
    return style


def _values(declared: list[_Declaration], scope: _Scope) -> Iterator[tuple[str, str | None]]:
    """Yield each valid declaration, with None where it takes back those before it."""
    for each in declared:
        if each.name in _UNKNOWN:
            yield each.name, each.value.lower()
        elif each.name in _GEOMETRY or _KNOWN.fullmatch(each.name):
            value = substituted(each.value, scope.variables)
            if value is None or value.lower() in ("unset", "revert"):
                yield each.name, None
            elif value.lower() == "initial":
                yield each.name, {"fill": "black", "color": "black", "stroke": "none"}.get(each.name)
            elif valid := translated(each.name, value, scope.dark):
                yield each.name, valid
