"""Pairing the files of a folder with the targets of their names."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from recognizer.errors import InputError
from recognizer.io.folders import Suffixes
from recognizer.projects.values import folded, nearest
from recognizer.targets.folders import files_under

_MAX_NAMED = 5
_BACK_TO_FRONT = (*Suffixes.ARTWORK, ".apng", *Suffixes.FILMS, ".glb", ".gltf", *Suffixes.SOUNDS)


def paired(folder: Path, names: Sequence[str]) -> dict[str, list[Path]]:
    """Return the files of each target that has any, from back to front. It warns of those that fit no target.

    A file goes with the target that has its path within the folder for a name, or else with the target of its stem,
    unless that has a file of the kind already.
    """
    known = _spellings(names)
    by_path: dict[str, list[Path]] = {}
    by_stem: dict[str, list[Path]] = {}
    for file in (files := sorted(files_under(folder, _BACK_TO_FRONT, "pictures, films or sounds"), key=_depth)):
        for matches, text in (by_path, file.relative_to(folder).with_suffix("").as_posix()), (by_stem, file.stem):
            if name := known.get(text) or known.get(folded(text)):
                matches.setdefault(name, []).append(file)
                break
    found = {name: by_path.get(name, []) for name in by_path | by_stem}
    for name, candidates in by_stem.items():  # `guides/irises.mp3` counts, but not `old/irises.mp4` beside a newer one.
        for is_sound in False, True:
            own, others = ([each for each in some if _is_sound(each) == is_sound] for some in (found[name], candidates))
            found[name] += [] if own else others
    strays = sorted(set(files).difference(*found.values()))
    if strays:
        listed = ", ".join(map(str, strays[:_MAX_NAMED])) + f" and {len(strays) - _MAX_NAMED:,} more" * (
            len(strays) > _MAX_NAMED
        )
        message = f"no target goes with {listed}{'' if strays[0].stem in names else nearest(strays[0].stem, names)}"
        if not found:
            raise InputError(message)
        warnings.warn(message, stacklevel=3)
    return found


def _spellings(names: Sequence[str]) -> dict[str, str | None]:
    """Return the target that each spelling means: its name, that in any case, or the last part of it. None: several."""
    first_pages = set(names).intersection(name.removesuffix("-2") for name in names if name.endswith("-2"))
    known: dict[str, str | None] = {folded(f"{name}-1"): name for name in first_pages}
    for spell in (lambda name: folded(name.rpartition("/")[2]), folded, str):  # The surest last.
        meant: dict[str, str | None] = {}
        for name in names:
            meant[spell(name)] = name if meant.get(spell(name), name) == name else None
        known |= meant
    return known


def _is_sound(file: Path) -> bool:
    return file.suffix.lower() in Suffixes.SOUNDS


def _depth(file: Path) -> int:
    return _BACK_TO_FRONT.index(file.suffix.lower())
