"""Putting an export into a .zip file, as hosts take it by drag and drop."""

import hashlib
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from recognizer import OutputError
from recognizer.io import atomic_output, refuse_clashes
from recognizer_app.web.content import Facts
from recognizer_app.web.folder import InTheWayError
from recognizer_app.web.record import Record
from recognizer_app.web.scratch import Scratch

_PACKED = (".mp4", ".m4a", ".webp", ".jpg", ".png", ".ferns")  # Deflating these would only take time.


class Archive:
    """The place of a site, like `Folder`. It is written afresh each time, and keeps no edits."""

    def __init__(self, path: Path, inputs: Iterable[Path], *, force: bool) -> None:
        refuse_clashes([path], inputs)
        self._path, self._force = path, force

    def users_files(self, subfolder: str) -> list[Path]:
        return []

    def earlier(self, fingerprint: str) -> None:
        return None

    def check(self, site: Scratch) -> None:
        """Refuse to replace anything but an export's own archive, as it was written."""
        if self._force or not self._path.exists() or (self._path.is_file() and not self._path.stat().st_size):
            return
        if not self._path.is_file():
            raise OutputError(f"{self._path}: cannot write: it is a device, not a file")
        with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(self._path) as archive:
            if archive.comment == _seal(archive):
                return
        raise InTheWayError(f"{self._path}: cannot write: no export wrote it, or it has been edited; move it away")

    def install(self, site: Scratch, made: dict[str, Facts]) -> None:
        self.check(site)
        Record.of(site.files(), made).write(site.root)  # Unpacked, it is a folder that can be exported to again.
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(self._path) as scratch, zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive:
            for address, path in site.files().items():
                path.chmod(0o644)  # A host may keep the mode, and its server is another user.
                archive.write(path, address, zipfile.ZIP_STORED if path.suffix in _PACKED else zipfile.ZIP_DEFLATED)
            archive.comment = _seal(archive)


def _seal(archive: zipfile.ZipFile) -> bytes:
    """It does not outlive a change to any member."""
    listing = repr([(member.filename, member.file_size, member.CRC) for member in archive.infolist()])
    return f"recognizer site {hashlib.sha256(listing.encode()).hexdigest()}".encode()
