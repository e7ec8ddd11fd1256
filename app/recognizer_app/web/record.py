"""What an export notes in its folder, so that the next can tell its own files from the user's edits."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from recognizer import OutputError
from recognizer.io import atomic_output
from recognizer_app.web.merging import MERGES

RECORD_NAME = ".recognizer-export.json"
_VERSION = 2
_FIRST_RELEASE = Path(__file__).with_name("first-release.json")  # The page that came with a record of version 1.
_FIRST_DEFAULTS = {"fit": "cover", "matte": True, "copies": 1}
_MAX_NAME_BYTES = 255  # Any disk takes such a name.
_TEXT_SUFFIXES = (".html", ".css", ".js", ".json", "")


@dataclass(frozen=True)
class Record:
    files: dict[str, str | None] = field(default_factory=dict)  # The digest of each as it was made, if that is known.
    texts: dict[str, str] = field(default_factory=dict)  # Likewise the whole of those whose edits can be merged.
    pending: dict[str, str] = field(default_factory=dict)  # The digests of an export that has not finished.
    made: dict[str, dict[str, Any]] = field(default_factory=dict)  # What was converted: see `Contents.made`.
    is_first_release: bool = False

    @classmethod
    def of(cls, files: dict[str, Path], made: dict[str, dict[str, Any]]) -> "Record":
        """Return the record of a site's files, given by name, as they are now."""
        texts = {name: text_of(path) for name, path in files.items() if name in MERGES}
        return cls({name: digest_of(path) for name, path in files.items()}, texts, made=made)

    @classmethod
    def read(cls, folder: Path) -> "Record":
        path = folder / RECORD_NAME
        if not path.exists():
            return cls()
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] not in (1, _VERSION):
                raise OutputError(f"{path}: it is of a newer version of recognizer; choose another folder")
            if stored["version"] == 1:
                return _upgraded(folder, [name for name in stored["files"] if is_inside(folder, name)])
            files, texts, pending = (
                {name: value and str(value) for name, value in stored[key].items() if is_inside(folder, name)}
                for key in ("files", "texts", "pending")
            )
            made = {key: {**facts} for key, facts in stored.get("made", {}).items() if facts["file"] in files}
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise OutputError(
                f"{path}: it is damaged, so the last export's files are not known; use another folder"
            ) from error
        return cls(files, texts, pending, made)

    def write(self, folder: Path) -> None:
        stored = {key: getattr(self, key) for key in ("files", "texts", "pending", "made")}
        with atomic_output(folder / RECORD_NAME) as scratch:
            scratch.write_text(json.dumps({"version": _VERSION, **stored}, indent=1), "utf-8")

    @cached_property
    def names(self) -> set[str]:
        return {*self.files, *self.pending}


def digest_of(path: Path) -> str:
    """Git and editors change the ends of lines, which is no edit."""
    if path.suffix in _TEXT_SUFFIXES:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def text_of(path: Path) -> str:
    """Return a file in any encoding that extends ASCII, such that `write_text` can give the same bytes back."""
    return path.read_text("utf-8", "surrogateescape")


def is_inside(folder: Path, name: str) -> bool:
    """Return whether a name leads straight down from the folder, and through no link."""
    if not name.isprintable() or len(name.encode()) > _MAX_NAME_BYTES:
        return False
    root, parts = folder.resolve(), PurePosixPath(name).parts
    return root in (path := root.joinpath(*parts)).parents and path.resolve() == path


def _upgraded(folder: Path, names: list[str]) -> Record:
    """Version 1 holds only names. The page that it came with is known, and so is the shape of its site.json."""
    released = json.loads(_FIRST_RELEASE.read_bytes())
    files, texts = {name: released["files"].get(name) for name in names}, released["texts"]
    with suppress(OSError):
        found = re.search(r'<script type="importmap">.*?</script>', text_of(folder / "index.html"))
        texts["index.html"] = texts["index.html"].replace("<!-- IMPORT_MAP -->", found[0] if found else "")
        files["index.html"] = hashlib.sha256(texts["index.html"].encode(errors="surrogateescape")).hexdigest()
    with suppress(OSError, ValueError, TypeError, KeyError):
        texts["site.json"] = _first_site(folder, names)
    return Record({name: files[name] for name in names}, texts, is_first_release=True)


def _first_site(folder: Path, names: list[str]) -> str:
    """Return a site.json of version 1 without what may be an edit."""
    site = json.loads((path := folder / "site.json").read_bytes())
    saved_since = path.stat().st_mtime > (folder / RECORD_NAME).stat().st_mtime  # The record was written last.
    options = _FIRST_DEFAULTS if saved_since else {key: site[key] for key in _FIRST_DEFAULTS}
    targets = [
        {key: target[key] for key in ("name", "size", "model", "mask")}
        | {"hint": str(PurePosixPath(target["model"]).with_suffix(".jpg"))}
        | {"overlay": target["overlay"] if target["overlay"] and target["overlay"]["file"] in names else None}
        for target in site["targets"]
        if target["model"] in names
    ]
    return json.dumps({"version": 1, **options, "targets": targets})
