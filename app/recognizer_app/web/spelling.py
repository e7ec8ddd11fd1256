"""Answering a name that is not among the known ones."""

from collections.abc import Collection
from difflib import get_close_matches

_MAX_LISTED = 8
_MAX_SHOWN = 60  # Characters of a name.


def unknown(what: str, name: str, known: Collection[str]) -> str:
    """Return a message such as "a.glb has no animation 'wlak'; did you mean 'Walk'?", given its start."""
    by_folded = {each.casefold(): each for each in known}
    if near := get_close_matches(name.casefold(), by_folded, 1):
        hint = f"; did you mean {by_folded[near[0]][:_MAX_SHOWN]!r}?"
    else:
        listed = [repr(each[:_MAX_SHOWN]) for each in known][:_MAX_LISTED] + ["..."] * (len(known) > _MAX_LISTED)
        hint = f"; it has {', '.join(listed)}" if known else ""
    return f"{what} {name[:_MAX_SHOWN]!r}{hint}"
