"""Finding the pictures or the models under a folder."""

import os
from collections.abc import Container
from pathlib import Path
from typing import NoReturn

from natsort import natsorted, ns

from recognizer.errors import InputError, cause_of
from recognizer.targets.collectionfile import MAX_TARGETS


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
