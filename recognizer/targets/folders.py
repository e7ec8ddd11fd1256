"""Finding the pictures or the models under a folder."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, NoReturn

from natsort import natsorted, ns

from recognizer.errors import InputError, cause_of
from recognizer.io.files import PathLike
from recognizer.io.folders import Suffixes
from recognizer.io.pages.pdf import page_names
from recognizer.targets.collectionfile import MAX_TARGETS

PAGE_MARK = "#page="  # As in an address of a PDF.


class Sheet(NamedTuple):
    """A picture's file, or one page of a PDF."""

    file: Path
    page: int = 1

    def __str__(self) -> str:
        return f"{self.file}{PAGE_MARK}{self.page}" if self.page > 1 else str(self.file)


def named_sheets(pictures: Mapping[str, Path]) -> dict[str, Sheet]:
    """Return the pictures, with the further pages of each PDF after its first."""
    sheets = {}
    for name, file in pictures.items():
        names = page_names(file, name) if file.suffix.lower() == ".pdf" else None
        for page, each in enumerate(names or [name], 1):
            is_taken = page > 1 and (each in pictures or each in sheets)
            sheets[f"{name}{PAGE_MARK}{page}" if is_taken else each] = Sheet(file, page)
    return sheets


def named_pictures(paths: Iterable[PathLike], but: PathLike | None = None) -> dict[str, Path]:
    """Return the pictures that are among these paths or under them, by name.

    A name is the path within the folder, without the extension. Where two would be the same, they get their
    extensions, and if that is not enough their whole paths.
    """
    choices: dict[Path, list[str]] = {}  # The best last.
    for given in map(Path, paths):
        is_folder = os.path.isdir(given)  # noqa: PTH112 - Path.is_dir raises where it may not look.
        for path in files_under(given, Suffixes.ARTWORK, "pictures") if is_folder else [given]:
            inner = path.relative_to(given if is_folder else given.parent)
            if but is None or os.path.realpath(path) != os.path.realpath(but):
                choices.setdefault(path, [path.as_posix(), inner.as_posix(), (inner.parent / inner.stem).as_posix()])
    if not choices:
        raise InputError("there are no pictures to train")
    while len(counts := Counter(names[-1] for names in choices.values())) < len(choices):
        for names in choices.values():
            if counts[names[-1]] > 1 and len(names) > 1:
                names.pop()
    return {names[-1]: path for path, names in choices.items()}


def files_under(folder: Path, suffixes: Container[str], what: str) -> list[Path]:
    """Return the files with one of the lower-case `suffixes` in a folder and its subfolders, in natural order.

    Hidden files and folders are left out, and a folder that links lead to more than once counts once.
    """

    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"{error.filename}: {cause_of(error)}") from error

    paths: list[Path] = []
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (place := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths += (Path(parent, name) for name in files if name[0] != "." and Path(name).suffix.lower() in suffixes)
        if len(paths) > MAX_TARGETS:
            raise InputError(f"{folder}: the folder holds more {what} than the limit of {MAX_TARGETS:,}")
    if not paths:
        raise InputError(f"{folder}: the folder holds no {what}")
    return natsorted(sorted(paths), alg=ns.PATH | ns.IGNORECASE)
