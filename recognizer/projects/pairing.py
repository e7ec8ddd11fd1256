"""Pairing the files of a folder with the targets of their names."""

import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path

from recognizer.errors import InputError
from recognizer.io.folders import Suffixes
from recognizer.projects.values import nearest
from recognizer.targets.folders import files_under

_BACK_TO_FRONT = (*Suffixes.ARTWORK, ".apng", *Suffixes.FILMS, ".glb", *Suffixes.SOUNDS)


def paired(folder: Path, names: Sequence[str]) -> dict[str, list[Path]]:
    """Return the files of each target that has any, from back to front. It warns of those that fit no target.

    A file goes with the target that has its path within the folder for a name, or else just its stem.
    """
    known = _spellings(names)
    found: dict[str, list[Path]] = {}
    strays = []
    for file in sorted(files_under(folder, _BACK_TO_FRONT, "pictures, films or sounds"), key=_depth):
        inner = file.relative_to(folder).with_suffix("").as_posix()
        spellings = (each for text in (inner, file.stem) for each in (text, _folded(text)))
        if name := next(filter(None, map(known.get, spellings)), None):
            found.setdefault(name, []).append(file)
        else:
            strays.append(file)
    if strays:
        others = f" and {len(strays) - 1:,} more files have" if len(strays) > 1 else " has"
        message = f"{strays[0]}{others} no target's name{nearest(strays[0].stem, names)}"
        if not found:
            raise InputError(message)
        warnings.warn(message, stacklevel=3)
    return found


def _spellings(names: Sequence[str]) -> dict[str, str | None]:
    """Return the target that each spelling means: its name, that in any case, or the last part of it. None: several."""
    known: dict[str, str | None] = {}
    for spell in (lambda name: _folded(name.rpartition("/")[2]), _folded, str):  # The surest last.
        meant: dict[str, str | None] = {}
        for name in names:
            meant[spell(name)] = name if meant.get(spell(name), name) == name else None
        known |= meant
    return known


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _depth(file: Path) -> int:
    return _BACK_TO_FRONT.index(file.suffix.lower())
