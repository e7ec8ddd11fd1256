"""Opening inputs and writing outputs, so that a failure is one clear line and loses nothing."""

import itertools
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from recognizer.errors import InputError, OutputError, cause_of

PathLike = str | os.PathLike[str]


def open_input(path: PathLike, max_bytes: int) -> BinaryIO:
    """Open a regular file that is neither empty nor longer than `max_bytes`, or raise InputError."""
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would block.
            raise InputError(f"{path}: is a folder or a device, not a file")
        if status.st_size == 0:
            raise InputError(f"{path}: the file is empty")
        if status.st_size > max_bytes:
            raise InputError(f"{path}: the file is larger than the limit of {max_bytes / 1e6:g} MB")
        return Path(path).open("rb")
    except InputError:
        raise
    except (OSError, ValueError) as error:  # The second is a name with a NUL in it.
        raise InputError(f"{path}: {cause_of(error)}") from error


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield a scratch file that replaces `path` once the block has ended without an error.

    The scratch file lies beside `path` and has its extension, by which encoders choose a format.
    An OSError, here or in the block, becomes an OutputError. If the finished file cannot take the place of the old
    one, as on Windows while a player has that open, it is kept under another name, which the error gives.
    """
    final = Path(os.path.realpath(path))  # Write through a symbolic link, not over it.
    scratch = final.parent / f".partial-{secrets.token_hex(4)}{final.suffix}"
    finished = False
    try:
        if final.exists() and not final.is_file():
            raise OutputError(f"{path}: cannot write: it is a folder or a device, not a file")
        if final.exists() and not os.access(final, os.W_OK):  # Windows would refuse, but only after all the work.
            raise OutputError(f"{path}: cannot write: the file is read-only")
        scratch.touch(exist_ok=False)
        with suppress(OSError):  # A private file stays private.
            shutil.copymode(final, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        finished = True
        scratch.replace(final)
    except OSError as error:
        kept = f"; the new file was kept as {_keep_beside(scratch, final)}" if finished and scratch.exists() else ""
        raise OutputError(f"{path}: cannot write: {cause_of(error)}{kept}") from error
    finally:
        if not finished:
            with suppress(OSError):
                scratch.unlink()


def keep_unfinished(file: Path, path: PathLike) -> Path:
    """Give a part of what was meant for `path` a free name such as `take.unfinished.mp4`. It may raise OSError."""
    final = Path(os.path.realpath(path) if Path(path).is_symlink() else path)
    return file.rename(free_name(final.with_name(f"{final.stem}.unfinished{final.suffix}")))


def free_name(wanted: Path) -> Path:
    """Return `wanted` or, if that exists, the first free name such as `take-2.mp4`."""
    numbered = (wanted.with_name(f"{wanted.stem}-{number}{wanted.suffix}") for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if not os.path.lexists(name))


def _keep_beside(scratch: Path, final: Path) -> Path:
    """Give a finished file a free name, and return where it is."""
    try:
        return scratch.rename(free_name(final))
    except OSError:
        return scratch
