"""The folder in which a site is put together, before any of it reaches the user's."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from anyascii import anyascii

_MAX_STEM = 40


class Scratch:
    """Files are known by their addresses in the site, such as "targets/coffee.jpg"."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._stems: set[str] = set()
        self._numbers: dict[str, int] = {}  # The last that each name was given.

    def reserve(self, folder: str, files: Iterable[Path]) -> None:
        """Keep `stem` from giving the names of these files."""
        self._stems.update(f"{folder}/{file.stem.lower()}" for file in files)

    def stem(self, folder: str, name: str) -> str:
        """Return a new address without a suffix, which is like `name` and safe in any address and on any disk."""
        plain = re.sub(r"[^a-z0-9]+", "-", anyascii(name).lower())[:_MAX_STEM].strip("-") or "unnamed"
        wanted = f"{folder}/{plain}"
        stem = f"{wanted}-1" if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", plain) else wanted  # Windows' devices.
        while stem in self._stems:
            self._numbers[wanted] = self._numbers.get(wanted, 1) + 1
            stem = f"{wanted}-{self._numbers[wanted]}"
        self._stems.add(stem)
        return stem

    def path(self, address: str) -> Path:
        """Return where to write a file. Its folder exists."""
        (path := self.root / address).parent.mkdir(parents=True, exist_ok=True)
        return path

    def copy(self, source: Path, address: str) -> None:
        shutil.copyfile(source, self.path(address))

    def files(self) -> dict[str, Path]:
        """Return all that has been written, by address."""
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return dict(sorted((path.relative_to(self.root).as_posix(), path) for path in paths))
