"""Three-way merges: from what the last export wrote, what the user made of it, and what this export would write."""

import json
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from recognizer_app.web.description import Json, text_of_site, upgraded

_ABSENT = object()


class ConflictError(Exception):
    """The edits and the new export cannot both be kept."""


class _Change(NamedTuple):
    """The lines that take the place of the base's from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]

    @property
    def gist(self) -> tuple[int, int, list[str]]:
        return self.start, self.end, [line.strip() for line in self.lines]


def _merged_lines(base: str, edited: str, new: str) -> str:
    """Indentation and blank lines are the user's to choose, and never clash."""
    base_lines, lines = _lines(base), _lines(edited)
    edits = list(_changes(base_lines, lines))
    for change in reversed(list(_changes(base_lines, _lines(new)))):
        if any(edit.gist == change.gist for edit in edits):
            continue
        if any(edit.start < change.end and change.start < edit.end for edit in edits):
            raise ConflictError
        # What the user added at the end stays there, where it overrides a style sheet's other rules.
        above = [edit for edit in edits if edit.end <= change.start and edit.start < len(base_lines)]
        shift = sum(len(edit.lines) - (edit.end - edit.start) for edit in above)
        lines[change.start + shift : change.end + shift] = change.lines
    return "".join(lines) + edited[len(edited.rstrip()) :]


def _lines(text: str) -> list[str]:
    """Each has the white space before it."""
    return re.findall(r"\s*\S.*", text.rstrip())


def _changes(old: list[str], new: list[str]) -> Iterator[_Change]:
    matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new], autojunk=False)
    return (_Change(a, b, new[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal")


def _merged_site(base: str, edited: str, new: str) -> str:
    """A value that both have changed is the export's, which is the later wish."""
    try:
        sites = [upgraded(json.loads(text.removeprefix("\ufeff"))) for text in (base, edited, new)]
        # The user may have changed a target's name, and a large site has no models.
        names = {each["model"]: each["name"] for site in sites[::2] for each in site["targets"] if "model" in each}
        targets = [{names.get(each.get("model"), each["name"]): each for each in site["targets"]} for site in sites]
        merged = _merged_keys(*targets)
        for name in set(targets[0]).intersection(*targets[1:]):
            merged[name] = _merged_target(*(each[name] for each in targets))
        return text_of_site(_merged_keys(*sites) | {"targets": list(merged.values())})
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ConflictError from error


def _merged_target(base: Json, edited: Json, new: Json) -> Json:
    """Edits to a layer follow its file, wherever the export now has that among the layers."""
    merged, before, after = _merged_keys(base, edited, new), base.get("layers", []), edited.get("layers", [])
    if "layers" in new and len(before) == len(after):
        edits, merged["layers"] = list(zip(before, after, strict=True)), []
        for layer in new["layers"]:
            stem = PurePosixPath(layer["file"]).stem
            found = [at for at, (old, _) in enumerate(edits) if PurePosixPath(old["file"]).stem == stem]
            merged["layers"].append(_merged_keys(*edits.pop(found[0]), layer) if found else layer)
    return merged


def _merged_keys(base: Json, edited: Json, new: Json) -> Json:
    reordered = [key for key in edited if key in base] != [key for key in base if key in edited]
    chosen = {
        key: (edited if new.get(key, _ABSENT) == base.get(key, _ABSENT) else new).get(key, _ABSENT)
        for key in ([*edited, *new] if reordered else [*new, *edited])
    }
    return {key: value for key, value in chosen.items() if value is not _ABSENT}


# The files that are there to be edited.
MERGES: dict[str, Callable[[str, str, str], str]] = {
    "index.html": _merged_lines,
    "page/page.css": _merged_lines,
    "site.json": _merged_site,
}
