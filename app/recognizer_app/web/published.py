"""Which of the files in a site's folder are the site, and not something else that its owner keeps there."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recognizer import OutputError
from recognizer_app.web.frontend import page_files
from recognizer_app.web.record import RECORD_NAME, Record, is_inside

_ADDRESSES = ("index", "logo", "model", "hint", "mask", "sound", "file")  # The keys of site.json that name a file.


class Published:
    """The record alone does not tell: it leaves out a file that was there already, as the export would write it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._names: set[str] = set()
        self._stamps: list[tuple[int, int]] = []

    def file_of(self, name: str) -> Path | None:
        """Return a file of the latest export, unless a link leads to it. Raises OSError if there is no export."""
        statuses = [(self._folder / each).stat() for each in (RECORD_NAME, "site.json")]
        stamps = [(status.st_mtime_ns, status.st_ino) for status in statuses]
        with self._lock:
            if stamps != self._stamps:
                self._names, self._stamps = set(self._read()) - {RECORD_NAME}, stamps
            return self._folder / name if name in self._names and is_inside(self._folder, name) else None

    def _read(self) -> Iterator[str]:
        yield from ("index.html", "site.json", *page_files())
        with suppress(OutputError):  # The next export says what is wrong with it.
            yield from Record.read(self._folder).names
        with suppress(ValueError, RecursionError):  # And the page does for this.
            yield from _addresses_in(json.loads((self._folder / "site.json").read_bytes()))


def _addresses_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[key] for key in _ADDRESSES if isinstance(value.get(key), str))
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _addresses_in(each)
