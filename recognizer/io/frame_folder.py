"""A folder that holds the pictures of one run."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from recognizer.arrays import Bytes
from recognizer.errors import OutputError, cause_of
from recognizer.io.files import PathLike, free_name
from recognizer.io.folders import Suffixes
from recognizer.io.marks import role_of, seal_picture
from recognizer.io.outputs import check_replaceable, refuse_clashes
from recognizer.io.pictures import write_picture

_NUMBERED = re.compile(r"\d{6}\.(jpg|png)")  # A video's frame.


class FrameFolder:
    """Writes a run's frames into a folder, in place of those of an earlier run. Other files there stay.

    The earlier frames stay too until this run is finished. Meanwhile the new ones go into a folder `unfinished` among
    them, where they remain, with a warning, if it never is. Leaving a `with` block by an exception does not finish it.

    A `single` picture is no run: it joins what the folder holds. None of the `inputs` is ever replaced, and another
    program's file only with `force`.
    """

    def __init__(
        self, path: PathLike, inputs: Iterable[PathLike] = (), *, single: bool = False, force: bool = False
    ) -> None:
        self.path = Path(path)
        self._inputs, self._single, self._force = list(inputs), single, force
        self._names: dict[str, None] = {}  # Written so far, in order.
        with self._writing():
            self._earlier = [] if single or not self.path.is_dir() else list(filter(_is_frame, self.path.iterdir()))
        for output in self.path, *self._earlier:
            refuse_clashes([output], self._inputs)
        if numbered := [file for file in self._earlier if _NUMBERED.fullmatch(file.name)]:
            last, ours = max(numbered), set(numbered)
            for file in self.path.glob(f"*{last.suffix}"):  # A retouched frame is refused now, not after all the work.
                if file < last and file not in ours and _NUMBERED.fullmatch(file.name):
                    check_replaceable(file, "picture", force=force)
        self._place = free_name(self.path / "unfinished") if self._earlier else self.path

    def write(self, name: str, picture: Bytes, source: PathLike | None = None) -> None:
        """Add a grey or BGR picture, in the format that its file's `name` says. Its `source` file is an input too."""
        if os.path.lexists(final := self.path / name):
            refuse_clashes([final], [*self._inputs, *([source] if source else [])])
            check_replaceable(final, "picture", force=self._force)
        with self._writing():
            self._place.mkdir(parents=True, exist_ok=True)
            write_picture(self._place / name, picture)
            seal_picture(self._place / name, "still" if self._single else "frame")
        self._names[name] = None

    def close(self, *, finished: bool = True) -> None:
        """End the run. One without any frame changes nothing, and closing twice is harmless."""
        names, self._names = self._names, {}
        if not names or self._place == self.path:
            return
        if not finished:
            warnings.warn(f"{self.path} keeps its earlier frames; the new ones are in {self._place}", stacklevel=2)
            return
        with self._writing():
            for file in filter(_is_frame, self._earlier):  # One may have been edited meanwhile.
                file.unlink()
            for name in names:
                (self._place / name).replace(self.path / name)
        with suppress(OSError):  # A file manager has left something in it.
            self._place.rmdir()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.close(finished=failure is None)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OutputError(f"{self.path}: cannot write to the folder: {cause_of(error)}") from error


def _is_frame(file: Path) -> bool:
    with suppress(OSError):
        return file.suffix.lower() in Suffixes.PICTURES and file.is_file() and role_of(file) == "frame"
    return False
