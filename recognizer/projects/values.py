"""What each key of a project may hold. A rule returns the value in its one form, or raises InputError."""

import difflib
import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from PIL import ImageColor

from recognizer.errors import InputError
from recognizer.geometry.lengths import LONGEST_M, SHORTEST_M
from recognizer.geometry.solids import FACES
from recognizer.targets.parts import MAX_NAME_LENGTH
from recognizer.tracking.search.scene import MAX_COPIES

MAX_LAYERS = 32  # Of one target.
MAX_LINE, MAX_TEXT = 255, 4_000  # Characters of a title, and of a text or a link.
MAX_REACH = 10  # How far a layer may lie from its print, and how large it may be, in the print's widths or heights.
_MIN_SIDE = 0.001  # Of a layer, likewise: a pixel of a print that fills the screen.
_MAX_WORDS = 200  # The page has a few dozen.
_SCHEMES = "http", "https", "mailto", "tel"  # Others, such as javascript: and data:, can run code in the page.


def shown(value: object) -> str:
    """Return a value as a message quotes it: short, and on one line."""
    text = repr(value) if not isinstance(value, int) or abs(value) < 1e18 else "a very large number"
    return text if len(text) <= 80 else f"{text[:76]}..."


def folded(name: str) -> str:
    """Return a name as Windows and macOS compare it, where neither case nor the coding of accents counts."""
    return unicodedata.normalize("NFC", name).casefold()


def nearest(word: object, known: Iterable[str]) -> str:
    """Return "; did you mean ...?" with the nearest spelling, or nothing if none is near."""
    by_folded = {each.casefold(): each for each in known}
    near = difflib.get_close_matches(str(word)[:MAX_LINE].casefold(), by_folded, 1)
    return f"; did you mean {by_folded[near[0]]!r}?" if near else ""


def _refuse(expected: str, value: object, hint: str = "") -> InputError:
    return InputError(f"expected {expected}, got {shown(value)}{hint}")


def _text(limit: int, value: Any) -> str:
    if not isinstance(value, str):
        raise _refuse("text in quotes", value)
    if len(value) > limit:
        raise InputError(f"it is longer than the limit of {limit:,} characters")
    return value


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _refuse("true or false, without quotes", value)
    return value


def _number(low: float, high: float, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise _refuse(f"a number from {low:g} to {high:g}", value)
    return float(value)


def _copies(value: Any) -> int:
    if type(value) is not int or not 1 <= value <= MAX_COPIES:
        raise _refuse(f"a whole number from 1 to {MAX_COPIES}", value)
    return value


def _choice(choices: tuple[str, ...], value: Any) -> str:
    if not isinstance(value, str) or value not in choices:
        raise _refuse(f"one of {', '.join(choices)}", value, nearest(shown(value).strip("'"), choices))
    return value


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in os.fspath(value):
        raise _refuse("a file's name", value)
    return Path(_text(MAX_TEXT, os.fspath(value)))


def _model(value: Any) -> str:
    """It stays text, since a bundled model's name is no path: `./coffee` is a folder, and `coffee` is not."""
    _path(value)
    return str(os.fspath(value))


def _colour(value: Any) -> str:
    with suppress(ValueError, TypeError):
        rgb = ImageColor.getrgb(f"#{value}" if re.fullmatch(r"[0-9a-fA-F]{6}", value) else value)
        if len(rgb) == 3:
            return f"#{bytes(rgb).hex()}"
    raise _refuse('a colour such as "#00b140"', value)


def _link(schemes: tuple[str, ...], value: Any) -> str:
    link = _text(MAX_TEXT, value).strip()
    scheme, _, rest = link.partition(":")
    try:
        is_whole = bool(urlsplit(link).hostname if scheme.lower().startswith("http") else rest)
    except ValueError:
        is_whole = False
    if scheme.lower() not in schemes or not is_whole or not link.isprintable():
        hint = f"; did you mean 'https://{link}'?" if re.fullmatch(r"[\w-]+(\.[\w-]+)+(/\S{0,40})?", link) else ""
        starts = [f"{each}://" if each.startswith("http") else f"{each}:" for each in schemes]
        raise _refuse(f"a link that starts with {' or '.join(starts)}", value, hint)
    return f"{scheme.lower()}:{rest.replace(' ', '' if scheme.lower() == 'tel' else '%20')}"


def _language(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]{2,8}){0,3}", value):
        raise _refuse('a language\'s tag, such as "en" or "pt-BR"', value)
    return value.replace("_", "-")


def _box(value: Any) -> tuple[float, ...]:
    is_numbers = isinstance(value, list | tuple) and all(
        isinstance(each, int | float) and not isinstance(each, bool) and abs(each) < math.inf for each in value
    )
    if not is_numbers or len(value) != 4:
        raise _refuse("[left, top, width, height], such as [0, 0, 1, 0.5]", value)
    if max(map(abs, value)) > MAX_REACH or min(value[2:]) < _MIN_SIDE:
        raise _refuse(f"shares of the print, not pixels: sides from {_MIN_SIDE:g}, and none past {MAX_REACH}", value)
    return tuple(map(float, value))


def _words(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping) or len(value) > _MAX_WORDS:
        raise _refuse('a table of the page\'s words, such as { start = "Go" }', value)
    return {_text(MAX_LINE, key): _text(MAX_TEXT, text) for key, text in value.items()}


RULES: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("file", "sound", "logo", "picture", "edits"), _path),
    **dict.fromkeys(("matte", "light", "mute", "enabled"), _switch),
    **dict.fromkeys(("title", "animation"), partial(_text, MAX_LINE)),
    **dict.fromkeys(("name", "alias"), partial(_text, MAX_NAME_LENGTH)),
    **dict.fromkeys(("colour", "key"), _colour),
    "alpha": partial(_choice, ("stacked", "side-by-side")),
    "box": _box,
    "copies": _copies,
    "face": partial(_choice, tuple(FACES)),
    "fit": partial(_choice, ("cover", "contain", "stretch")),
    "language": _language,
    "link": partial(_link, _SCHEMES),
    "model": _model,
    "scale": partial(_number, 0.01, 100),
    "stand": partial(_choice, ("table", "wall")),
    "text": partial(_text, MAX_TEXT),
    "turn": partial(_number, -360, 360),
    "url": partial(_link, _SCHEMES[:2]),
    "width_m": partial(_number, SHORTEST_M, LONGEST_M),
    "words": _words,
}
