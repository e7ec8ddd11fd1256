"""One target, as app.json lists it."""

import hashlib
import itertools
import os
import random
import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any, Self

import recognizer
from recognizer import Model
from recognizer_app.services.content import BARE, Content
from recognizer_app.services.workshop.cut import UNCUT, Cut

KEY = re.compile(r"[0-9a-z_]{1,64}")  # It becomes a file's name.
_BUNDLED_WIDTH_M = 0.16  # As their files say, which are read only after the list is on show.
_BUNDLED_SOLIDS = {"box": 0.08, "can": 0.207}  # Their widths, likewise.
_NONE = type(None)
_RANDOM = random.Random()  # The system's would give up the GIL for each of a thousand keys.
_TYPES: dict[str, tuple[type, ...]] = {
    "key": (str,),
    "name": (str,),
    "bundled": (bool,),
    "enabled": (bool,),
    "width_m": (float, int, _NONE),
    "score": (int, _NONE),
    "verdict": (str,),
}
_LATER_TYPES: dict[str, tuple[type, ...]] = {  # Of the fields that are left out where they have their defaults.
    "source": (str,),
    "artwork": (str,),
    "member": (str,),
    "origin": (str,),
    "picture": (str,),
    "mark": (str,),
    "family": (int, _NONE),
    "duplicate": (bool,),
    "solid": (bool,),
}


def new_key() -> str:
    return _RANDOM.randbytes(6).hex()


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """Its name and width count, not those in its model's file. A file is never changed: a new model has a new key."""

    key: str = field(default_factory=new_key)  # Names its model's file, or is a bundled model's name.
    name: str
    bundled: bool = False
    enabled: bool = True
    width_m: float | None = None
    score: int | None = None  # The last rating,
    verdict: str = ""  # and its word.
    content: Content = BARE
    source: str = ""  # Its model as a project's file named it. That is read where it lies, and is not in the store.
    artwork: str = ""  # Its picture, likewise.
    member: str = ""  # Its name in its file, if that is a collection.
    origin: str = ""  # The path of the picture, model or collection that it came from.
    picture: str = ""  # The key of its picture's file, if not its own.
    cut: Cut = UNCUT
    mark: str = ""  # Equal for copies of one model, whatever their names.
    family: int | None = None  # Look-alikes share a number. 0: it has none. None: it is yet to be compared.
    duplicate: bool = False  # It cannot be told from one of them.
    solid: bool = False  # A can, a cup or a box. Its width is its model's.

    @property
    def is_demo(self) -> bool:
        """Whether it is a bundled target that the user has made no part of the project."""
        return self.bundled and not self.source and self.content == BARE

    @property
    def picture_key(self) -> str:
        return self.picture or self.key

    @property
    def files(self) -> tuple[str, str]:
        """The names of its model's file and its picture's, unless it is bundled."""
        return f"{self.key}.{'targets' if self.member else 'ferns'}", f"{self.picture_key}.picture"

    def to_json(self) -> dict[str, Any]:
        stored = {name: getattr(self, name) for name in _TYPES}
        stored |= {name: value for name in _LATER_TYPES if (value := getattr(self, name)) != getattr(_USUAL, name)}
        stored |= {} if self.content == BARE else {"content": self.content.to_json()}
        return stored if self.cut == UNCUT else stored | {"cut": self.cut.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Raises ValueError, TypeError or KeyError."""
        types = _TYPES | {name: kinds for name, kinds in _LATER_TYPES.items() if name in stored}
        cut = Cut.from_json(stored["cut"]) if "cut" in stored else UNCUT
        content = Content.from_json(stored["content"]) if "content" in stored else BARE
        entry = cls(**{name: stored[name] for name in types}, cut=cut, content=content)
        well_typed = all(type(stored[name]) in kinds for name, kinds in types.items())
        if not (well_typed and KEY.fullmatch(entry.key) and KEY.fullmatch(entry.picture_key)):
            raise ValueError("a target has an impossible value")
        Model.check_labels(entry.name, entry.width_m)
        return entry


_USUAL = Entry(name="")


def bundled_entries() -> list[Entry]:
    widths_m = {name: _BUNDLED_SOLIDS.get(name, _BUNDLED_WIDTH_M) for name in recognizer.bundled_models()}
    return [
        Entry(key=name, name=name, bundled=True, width_m=width_m, family=0, solid=name in _BUNDLED_SOLIDS)
        for name, width_m in widths_m.items()
    ]


def entry_of(model: Model) -> Entry:
    return Entry(name=model.name, width_m=model.width_m, solid=model.shape is not None)


def mark_of(model: Model) -> str:
    return hashlib.sha256(model.jpeg + repr(model.summary).encode()).hexdigest()[:16]


def origin_of(path: str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 - Path.resolve asks the disk, which the window's thread must not.


def unused(name: str, taken: Container[str]) -> str:
    """Return the name, with a number if it is taken. Sightings and streams tell targets apart by name alone."""
    candidates = itertools.chain([name], (f"{name[:240]} {number}" for number in itertools.count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)
