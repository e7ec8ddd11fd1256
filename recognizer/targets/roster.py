"""Which targets of a collection a run of training renews, which it leaves alone, and which leave."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from recognizer.io.files import PathLike
from recognizer.io.pages.pdf import page_names
from recognizer.targets.folders import PAGE_MARK, Sheet
from recognizer.targets.packed import Label


class Roster:
    """The targets that the file at `path` holds, seen from a run that was `given` some folders and pictures.

    A label's `picture` is relative to the file, so that the two can move together.
    """

    def __init__(self, path: PathLike, labels: Iterable[Label], given: Iterable[PathLike]) -> None:
        self._base = Path(os.path.realpath(path)).parent
        self._labels = {label.name: label for label in labels}
        self._folders = {Path(each): Path(os.path.realpath(each)) for each in given if os.path.isdir(each)}  # noqa: PTH112

    def record_of(self, sheet: Sheet) -> str:
        """Return what a label says of where its picture is."""
        picture = sheet.file
        folder = self._folder_of(picture) or picture.parent
        place = Path(os.path.realpath(folder), picture.relative_to(folder))
        with suppress(ValueError):  # On Windows, it may be on another drive.
            place = Path(os.path.relpath(place, self._base))
        return place.as_posix() + (f"{PAGE_MARK}{sheet.page}" if sheet.page > 1 else "")

    def with_known_names(self, named: Mapping[str, Sheet]) -> dict[str, Sheet]:
        """Return the pictures by name, where one that has a target keeps that one's name however it was reached."""
        records = set(map(self.record_of, named.values()))
        paged = {
            name for name, each in self._labels.items() if each.picture in records and _file_of(each) != each.picture
        }
        named = {  # A picture that arrives with the name of a PDF's page gives way.
            f"{name}{each.file.suffix}" if name in paged and each.page == 1 else name: each
            for name, each in named.items()
        }
        known = {label.picture: name for name, label in self._labels.items() if name not in named}
        return {known.pop(self.record_of(picture), name): picture for name, picture in named.items()}

    def is_anothers(self, name: str, picture: Sheet, source: str) -> bool:
        """Tell whether the file holds a target of this name that is of another picture, and is to stay."""
        label = self._labels.get(name)
        if label is None or label.source == source or label.picture == self.record_of(picture):
            return False
        return not self._is_gone(label) if label.picture else self._folder_of(picture.file) is None

    def leaving(self, named: Mapping[str, Sheet], sources: Mapping[str, str]) -> list[str]:
        """Return the names of the targets whose pictures are gone from a given folder, or now go by another name."""
        records = set(map(self.record_of, named.values()))
        in_folders = {source for name, source in sources.items() if self._folder_of(named[name].file)}

        def leaves(label: Label) -> bool:
            if not label.picture:  # Of one that does not say where its picture was, only a renaming shows.
                return label.source in in_folders
            if (file := _file_of(label)) in records:  # Its page is gone, unless the PDF merely fails to open.
                return label.picture in records or page_names(self._base / file, "") is not None
            return self._is_gone(label)

        return [name for name, label in self._labels.items() if name not in named and leaves(label)]

    def _folder_of(self, picture: Path) -> Path | None:
        return next(filter(picture.is_relative_to, self._folders), None)

    def _is_gone(self, label: Label) -> bool:
        place = Path(os.path.normpath(self._base / _file_of(label)))
        return any(map(place.is_relative_to, self._folders.values())) and not os.path.lexists(place)


def _file_of(label: Label) -> str:
    file, mark, page = label.picture.rpartition(PAGE_MARK)
    return file if mark and page.isdigit() else label.picture
