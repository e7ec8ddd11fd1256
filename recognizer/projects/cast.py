"""From a project's entries to the targets that are tracked, each with the entry that describes it."""

import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from recognizer.errors import InputError
from recognizer.geometry.shapes import Box
from recognizer.io.folders import Suffixes
from recognizer.projects.entries import Target
from recognizer.projects.values import nearest, shown
from recognizer.targets.collection import Collection


def cast_of(entries: Sequence[Target], load: Callable[[str], Collection]) -> tuple[Collection, list[Target]]:
    """Return the enabled targets, model by model, and the entry of each.

    An entry with a name takes that target out of the hands of its model's entry without one.
    """
    by_model: dict[str, list[Target]] = {}
    for entry in entries:
        by_model.setdefault(entry.model, []).append(entry)
    parts, described = [], []
    for model, its_entries in by_model.items():
        try:
            whole = load(model)
        except InputError as error:
            is_picture = Path(model).suffix.lower() in Suffixes.ARTWORK and "recognizer-train" not in str(error)
            cause = f"{error}; make its model with recognizer-train" if is_picture else error
            raise its_entries[0].mistake("model" if its_entries[0].origin else "", cause) from None
        part, entries_of_part = _part_of(whole, its_entries)
        parts.append(part)
        described += entries_of_part
    return Collection(parts), described


def _part_of(whole: Collection, entries: Sequence[Target]) -> tuple[Collection, list[Target]]:
    named = _by_name(whole, entries)
    usual = named.pop(None, None)
    if usual and usual.alias and len(whole) > 1:
        raise usual.mistake("alias", f"the model has {len(whole):,} targets: say which with `name`")
    kept = [(name, entry) for name in whole.names if (entry := named.get(name, usual)) and entry.enabled]
    if len(kept) < len(whole) or any(entry.alias for _, entry in kept):
        whole = whole.chosen({name: entry.alias or name for name, entry in kept})
    described = [entry for _, entry in kept]

    any_flat = any(shape is None and entry is usual for shape, entry in zip(whole.shapes, described, strict=True))
    widths_m = {}
    for name, shape, entry in zip(whole.names, whole.shapes, described, strict=True):
        if entry.width_m and not (shape and any_flat and entry is usual):  # Among flat ones, a solid keeps its sizes.
            widths_m[name] = entry.width_m
            if shape:
                _check_width(whole, name, entry)
        for layer in entry.layers:
            if layer.face and not isinstance(shape, Box):
                raise layer.mistake("face", f"{name} is not a box")
    return whole.with_widths(widths_m) if widths_m else whole, described


def _by_name(whole: Collection, entries: Sequence[Target]) -> dict[str | None, Target]:
    """macOS spells an accent in a file's name, and so in a target's, with other code points than an editor does."""
    spellings = {unicodedata.normalize("NFC", name): name for name in whole.names}
    named: dict[str | None, Target] = {}
    for entry in entries:
        name = None if entry.name is None else spellings.get(unicodedata.normalize("NFC", entry.name), "")
        if name == "":
            raise entry.mistake("name", f"the model has no target {shown(entry.name)}{nearest(entry.name, spellings)}")
        if name in named:
            raise entry.mistake("name" if name else "model", f"{name or entry.model} is listed twice")
        named[name] = entry
    return named


def _check_width(whole: Collection, name: str, entry: Target) -> None:
    try:
        whole.with_widths({name: entry.width_m})
    except InputError as error:
        raise entry.mistake("width" if entry.origin else "", error) from None
