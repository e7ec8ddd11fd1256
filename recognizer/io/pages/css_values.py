"""Today's CSS values, as a browser reads them, in the older words that resvg knows.

resvg takes what it does not know for black, or leaves it out. So whatever cannot be put in its words is refused.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import tinycss2

Tokens = list[Any]

_MAX_VALUE_LENGTH = 10_000  # Variables that use each other can double a value with each line.
_MAX_VARIABLE_DEPTH = 32
_COLOURS = {"fill", "stroke", "color", "stop-color", "flood-color", "lighting-color", "background-color"}
_COLOUR_WORDS = {"none", "currentcolor", "inherit", "context-fill", "context-stroke"}
_PRINT_COLOURS = {"icc-color", "device-cmyk", "cielab"}  # They follow the sRGB colour that the editor showed.
_TRANSFORMS = {"matrix", "translate", "scale", "rotate", "skewx", "skewy", "translatex", "translatey"}
# Not blur() and drop-shadow(), with which resvg cuts off what is thin.
_FILTERS = {"brightness", "contrast", "grayscale", "hue-rotate", "invert", "opacity", "saturate", "sepia"}
_UNITS = {"px", "pt", "pc", "mm", "cm", "in", "em", "ex", "deg", "grad", "rad", "turn"}
_PX_PER_REM = 16
_HEX = re.compile(r"#[0-9a-fA-F]{6}")  # Most colours are these, which resvg reads itself, and far faster.
_MIXED_CASE = re.compile(r"font.*|.*-rendering|color-interpolation.*")  # resvg wants other keywords in lower case.


class UndrawableError(Exception):
    """Its text names something that a browser would show, and resvg cannot."""


def is_variable(name: str) -> bool:
    return name.startswith("--")


def substituted(value: str, variables: Mapping[str, str], depth: int = 0) -> str | None:
    """Return a value with each var() filled in, or None if one has neither a value nor a fallback."""
    if "var(" not in value.lower():
        return value
    if depth > _MAX_VARIABLE_DEPTH:
        raise UndrawableError("CSS variables that refer to each other without end")
    parts = []
    for token in tinycss2.parse_component_value_list(value):
        part: str | None = token.serialize()
        if token.type == "function" and token.lower_name == "var":
            name, *fallback = (each.strip() for each in tinycss2.serialize(token.arguments).split(",", 1))
            part = variables.get(name, fallback[0] if fallback else None)
            part = part and substituted(part, variables, depth + 1)
        elif token.type == "function":
            inner = substituted(tinycss2.serialize(token.arguments), variables, depth + 1)
            part = inner and f"{token.name}({inner})"
        if part is None:
            return None
        parts.append(part or " ")
        if sum(map(len, parts)) > _MAX_VALUE_LENGTH:
            raise UndrawableError("CSS variables that grow without end")
    return "".join(parts)


@lru_cache(1024)  # A drawing has few different values, in many places.
def translated(name: str, value: str, dark: bool) -> str | None:
    """Return a property's value for resvg, or None if a browser would ignore it. `dark` is for light-dark()."""
    if _HEX.fullmatch(value):
        return value
    tokens = tinycss2.parse_component_value_list(value, skip_comments=True)
    if name == "transform":
        return " ".join(map(_transform, _words(tokens)))
    if name not in _COLOURS:
        return "".join(_plain(name, tokens))
    words = [word for word in _words(tokens) if getattr(word, "lower_name", "") not in _PRINT_COLOURS]
    paints = [_link(word) or _colour(word, dark) for word in words]
    return " ".join(filter(None, paints)) if paints and all(paints) else None


def _words(tokens: Tokens) -> Tokens:
    return [token for token in tokens if token.type not in ("whitespace", "comment") and token != ","]


def _link(token: Any) -> str | None:
    if token.type == "url":
        address = token.value
    elif token.type == "function" and token.lower_name == "url":
        address = "".join(word.value for word in token.arguments if word.type == "string")
    else:
        return None
    if not address.startswith("#"):
        raise UndrawableError(f"a style that links to {address[:80]!r}")
    return f"url({address})"


def _colour(token: Any, dark: bool) -> str | None:
    from coloraide import Color  # It takes a tenth of a second to import.

    if token.type == "ident" and token.lower_value in _COLOUR_WORDS:
        return "currentColor" if token.lower_value == "currentcolor" else str(token.lower_value)
    if token.type == "function" and token.lower_name == "light-dark" and len(both := _words(token.arguments)) == 2:
        return _colour(both[dark], dark)
    try:
        srgb = Color(token.serialize()).convert("srgb").clip()
    except (ValueError, OverflowError):
        if token.type == "function":
            raise UndrawableError(f"the colour {token.serialize()[:80]!r}") from None
        return None
    return srgb.to_string(hex=True, fit=False)


def _plain(name: str, tokens: Tokens) -> Iterator[str]:
    for token in tokens:
        if link := _link(token):
            yield link
        elif token.type == "function" and name == "filter" and token.lower_name in _FILTERS:
            yield f"{token.lower_name}({''.join(_plain(name, token.arguments))})"
        elif token.type == "function":
            raise UndrawableError(f"{token.lower_name[:80]}() in its {name}")
        elif token.type == "dimension" and token.lower_unit == "rem":
            yield f"{token.value * _PX_PER_REM}px"
        elif token.type == "dimension" and token.lower_unit not in _UNITS and name != "font-family":
            raise UndrawableError(f"the unit {token.unit[:80]!r} in its {name}")
        else:
            yield token.serialize() if _MIXED_CASE.fullmatch(name) else token.serialize().lower()


def _transform(token: Any) -> str:
    """Return a step of a CSS transform as the attribute has it: without units."""
    if token.type == "ident" and token.lower_value == "none":
        return "scale(1)"
    if token.type == "function" and token.lower_name in _TRANSFORMS:
        numbers = [re.sub(r"(px|deg)$", "", word.serialize().lower()) for word in _words(token.arguments)]
        if all(re.fullmatch(r"[-+.e\d]+", number) for number in numbers):
            step = {"translatex": "translate", "translatey": "translate", "skewx": "skewX", "skewy": "skewY"}
            first = ["0"] if token.lower_name == "translatey" else []
            return f"{step.get(token.lower_name, token.lower_name)}({' '.join(first + numbers)})"
    raise UndrawableError(f"the CSS transform {token.serialize()[:80]!r}")
