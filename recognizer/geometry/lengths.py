"""Lengths as people write them."""

import re
import unicodedata

from recognizer.errors import InputError

SHORTEST_M, LONGEST_M = 1e-4, 1e4
_UNITS = {
    r"mm|millimet(re|er)s?": 0.001,
    r"cm|centimet(re|er)s?": 0.01,
    r"m|met(re|er)s?": 1.0,
    r'in\.?|inch(es)?|["\u201d]|\u2032\u2032': 0.0254,  # With the curly quote and the double prime.
}
_LENGTH = re.compile(r"(?P<number>[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)) ?(?P<unit>[^0-9.,]+\.?)?")


def parse_length(text: str) -> float:
    """Return a length such as "21cm", "8.5 in" or "0,21 m" in metres, or raise InputError.

    >>> parse_length("210 mm")
    0.21
    """
    if len(text) > 60:
        raise InputError(f"{text[:20]!r}... is too long to be a length")
    match = _LENGTH.fullmatch(" ".join(unicodedata.normalize("NFKC", text).lower().split()))
    if match is None:
        raise InputError(f"{text!r} is not a length: write a number and a unit, such as 21cm or 8.5in")
    number, unit = match["number"], match["unit"]
    if unit is None:
        raise InputError(f"{text!r} has no unit: add mm, cm, m or in, as in {number}cm")
    unit_m = next((metres for pattern, metres in _UNITS.items() if re.fullmatch(pattern, unit)), None)
    if unit_m is None:
        raise InputError(f"{text!r} has an unknown unit: use mm, cm, m or in")
    _refuse_thousands(text, number, unit_m)
    metres = round(float(number.replace(",", ".")) * unit_m, 12)  # So that 21 cm and 210 mm are the same float.
    if not SHORTEST_M <= metres <= LONGEST_M:
        raise InputError(f"{text!r} is out of range: a length must be from 0.1 mm to 10,000 m")
    return metres


def format_length(metres: float) -> str:
    """Return a length to four figures, in the metric unit that suits it. `parse_length` reads it back.

    >>> format_length(0.297)
    '29.7 cm'
    """
    metres = float(f"{metres:.4g}")
    per_metre, unit = (1, "m") if abs(metres) >= 1 else (100, "cm") if abs(metres) >= 0.01 else (1000, "mm")
    return f"{round(metres * per_metre, 2 if unit == 'mm' else 3):g} {unit}"


def _refuse_thousands(text: str, number: str, unit_m: float) -> None:
    """Refuse "1,200 mm", which is 1200 mm to some and 1.2 mm to others. So is "1.200 mm", but hardly "1.200 m"."""
    separators = "[.,]" if unit_m == 0.001 else ","
    if re.fullmatch(rf"\+?[1-9][0-9]{{0,2}}{separators}[0-9]{{3}}", number):
        whole, fraction = re.split("[.,]", number)
        decimal = f"{whole}.{fraction}0" if fraction[-1] != "0" else f"{whole}.{fraction}".rstrip("0").rstrip(".")
        raise InputError(f"{text!r} is ambiguous: write the number as {whole}{fraction} or as {decimal}")
