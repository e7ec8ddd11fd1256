"""Giving a project's text new values, so that each comment stays with the entry that it stands above or in."""

import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import tomlkit

Table = dict[str, Any]

_HEADER = re.compile(r"[ \t]*\[\[?[ \t]*([\w. \"'-]+?)[ \t]*\]\]?[ \t]*(#.*)?\n")
_CHILDREN = {"": "target", "target": "target.layer"}
_IDENTITIES = {"target": ("model", "name"), "target.layer": ("file",)}  # The keys by which an entry is known again.


@dataclass
class _Section:
    head: str = ""  # The comments above its header, and the header.
    body: str = ""
    children: list["_Section"] = field(default_factory=list)


def rewritten(text: str, table: Table, defaults: Table) -> str:
    """Return valid TOML with the values of `table`. Keys that it lacks go, unless they are written at `defaults`."""
    top, words, foot = _sections_of(text if text.endswith("\n") or not text else f"{text}\n")
    new_words = table.get("words")
    if words and new_words:
        words.body, table = _updated(words.body, new_words, {}), {key: table[key] for key in table if key != "words"}
    first, *rest = _written(top, table, "", defaults)
    return "".join([first, words.head + words.body if words and new_words else "", *rest, foot])


def _sections_of(text: str) -> tuple[_Section, _Section | None, str]:
    """Return the top with its targets and their layers, the table of words if it has a header, and closing comments."""
    top, words = _Section(), None
    section, lines = top, list[str]()
    for line in re.findall(r".*\n", text):
        header = _HEADER.fullmatch(line)
        if not header or _values_of("".join(lines)) is None:  # The second is a line of a long text.
            lines.append(line)
            continue
        start = _start_of_comments(lines)
        section.body, section = "".join(lines[:start]), _Section("".join([*lines[start:], line]))
        lines, name = [], re.sub(r"[ \"']", "", header[1])
        if name == "words":
            words = section
        elif name == "target":
            top.children.append(section)
        elif name == "target.layer" and top.children:
            top.children[-1].children.append(section)
    start = _start_of_comments([*lines, "\n"])
    section.body = "".join(lines[:start])
    return top, words, "".join(lines[start:])


def _start_of_comments(lines: list[str]) -> int:
    """Return where the lines begin that belong to the next header: at the first blank one after the last value."""
    start = len(lines)
    while start and lines[start - 1].strip()[:1] in ("", "#"):
        start -= 1
    ends = [at + 1 for at in range(start, len(lines)) if '"""' in lines[at] or "'''" in lines[at]]
    if ends and _values_of("".join(lines[:start])) is None:  # Some of those lines are the end of a long text.
        start = next((end for end in ends if _values_of("".join(lines[:end])) is not None), len(lines))
    return next((at for at in range(start, len(lines)) if not lines[at].strip()), start)


def _written(section: _Section, table: Table, kind: str, defaults: Table) -> Iterator[str]:
    child = _CHILDREN.get(kind, "")
    key = child.rpartition(".")[2]
    yield section.head + _updated(section.body, {each: table[each] for each in table if each != key}, defaults)
    if entries := table.get(key):
        for old, new in zip(_counterparts(section.children, entries, child), entries, strict=True):
            yield from _written(old, new, child, defaults)


def _updated(body: str, new: Table, defaults: Table) -> str:
    old = _values_of(body) or {}
    gone = [key for key in old if key not in new and old[key] != defaults.get(key)]
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    if not (gone or changed):
        return body
    document = tomlkit.parse(body)
    for key in gone:
        del document[key]
    for key, value in changed.items():
        if isinstance(value, dict):  # With a header, it would take in the keys that follow it.
            value, plain = tomlkit.inline_table(), value
            value.update(plain)
            document.pop(key, None)
        document[key] = value
    return tomlkit.dumps(document)


def _counterparts(old: list[_Section], new: list[Table], kind: str) -> list[_Section]:
    """Return for each new entry the old one of its identity, or else a leftover at its place, or else an empty one."""

    def identity(table: Table) -> str:
        return repr([posixpath.normpath(str(table.get(key)).replace("\\", "/")) for key in _IDENTITIES[kind]])

    left, places = dict(enumerate(old)), defaultdict(list)
    for place, section in left.items():
        places[identity(_values_of(section.body) or {})].append(place)
    found = [left.pop(same.pop(0)) if (same := places[identity(table)]) else None for table in new]
    return [section or left.get(place) or _Section(f"\n[[{kind}]]\n") for place, section in enumerate(found)]


def _values_of(body: str) -> Table | None:
    try:
        return tomllib.loads(body)
    except tomllib.TOMLDecodeError:
        return None
