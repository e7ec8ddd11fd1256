"""The two checks before anything is written, so that a slip in an output's name destroys nothing."""

import os
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from recognizer.errors import OutputError, cause_of
from recognizer.io.files import PathLike
from recognizer.io.marks import Kind, is_ours

_NOUNS: dict[Kind, str] = {
    "ferns": "a .ferns model",
    "targets": "a collection",
    "forest": "a .forest model",
    "picture": "a picture",
    "video": "a video",
    "pdf": "a PDF",
    "calibration": "a calibration",
    "scene": "a glTF scene",
    "script": "a script for Blender",
    "table": "a table",
}


def check_replaceable(path: PathLike, kind: Kind, *, force: bool = False) -> None:
    """Raise OutputError if `path` is a file that this product did not write as this kind, unless `force` is given.

    An empty file may be replaced by anything.
    """
    file = Path(path)
    try:  # Whoever writes will say what is wrong with a folder or a device.
        if force or not file.is_file() or file.stat().st_size == 0 or is_ours(file, kind):
            return
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {cause_of(error)}") from error
    raise OutputError(
        f"{path}: cannot write: recognizer did not write this file as {_NOUNS[kind]}, or it has been edited since;"
        " choose another name, or add --force"
    )


def refuse_clashes(outputs: Iterable[PathLike], inputs: Iterable[PathLike] = ()) -> None:
    """Raise OutputError if an output, be it a file or a folder, is an input or another output under any name.

    Two outputs whose names differ only in letter case clash everywhere, as they would on macOS, Windows or a stick.
    """
    read = {_identity(path): path for path in inputs if os.path.exists(path)}  # noqa: PTH110 - Path's may raise.
    written: dict[Hashable, PathLike] = {}
    for output in outputs:
        identity = _identity(output)
        if identity in read:
            raise OutputError(
                f"{output}: cannot write: that would replace the input {read[identity]}; choose another name"
            )
        for key in {identity, _place(output).casefold()}:
            if key in written:
                raise OutputError(f"{output}: cannot write: another output has the same name")
            written[key] = output


def _identity(path: PathLike) -> Hashable:
    """Return what is equal for all names of one file, which need not exist."""
    with suppress(OSError, ValueError):
        if (status := Path(path).stat()).st_ino:  # Some network drives number no files.
            return status.st_dev, status.st_ino
    return _place(path).casefold()


def _place(path: PathLike) -> str:
    try:
        return os.path.realpath(path)
    except ValueError:  # A name with a NUL in it.
        return os.fspath(path)
