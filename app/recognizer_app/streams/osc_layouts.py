"""The two ways to tell OSC's receivers which print a message is about."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from anyascii import anyascii

from recognizer_app.streams.record import Record, SightingRecord

Message = tuple[str, Sequence[str | float]]  # The address after /recognizer/, and the arguments.

_FACES = "front", "right", "back", "left", "top", "bottom"  # Their numbers count from 0.
_MAX_ABSENT = 64  # So many prints that are out of view are still said to be so in each frame: the last that were seen.


class ByName:
    """The name is each message's first argument, where spaces and slashes do no harm."""

    def __init__(self) -> None:
        self._in_view: dict[str, None] = {}

    def messages(self, record: Record) -> Iterator[Message]:
        before, self._in_view = self._in_view, dict.fromkeys(sighting["name"] for sighting in record["sightings"])
        for sighting in record["sightings"]:
            name = sighting["name"]
            yield "sighting", [name, sighting["confidence"], *sighting["size"], sighting["units"]]
            for field, numbers in _geometry(sighting):
                yield field, [name, *numbers]
            if sighting["shape"]:
                yield "shape", [name, sighting["shape"]["kind"], *_lengths(sighting["shape"])]
            if sighting["face"]:
                yield "face", [name, sighting["face"]]
            yield "id", [name, sighting["id"]]
        yield from (("lost", [name]) for name in before if name not in self._in_view)
        for event in record["events"]:
            yield "event", [event["kind"], event["name"], event["id"]]


class ByAddress:
    """Each print has its own address, for programs that turn addresses into channels of numbers.

    A print keeps its address until it is lost. Then the next copy to arrive takes it, so that the channels are few.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._words: dict[str, str] = {}  # By name: what stands for it in an address.
        self._taken: set[str] = set()
        for name in sorted(names, key=lambda name: _plain(name) != name):  # A name that is fit to use keeps itself.
            self._word_for(name)
        self._addresses: dict[int, str] = {}  # By id.
        self._known = dict.fromkeys(self._words[name] for name in names[:_MAX_ABSENT])

    def messages(self, record: Record) -> Iterator[Message]:
        for event in record["events"]:
            if event["kind"] == "lost":
                self._addresses.pop(event["id"], None)
        in_view = {self._address_of(sighting): sighting for sighting in record["sightings"]}
        absent = [address for address in self._known if address not in in_view][-_MAX_ABSENT:]
        self._known = dict.fromkeys([*absent, *in_view])
        for address, sighting in in_view.items():
            yield f"{address}/visible", [1]
            yield f"{address}/id", [sighting["id"]]
            yield f"{address}/confidence", [sighting["confidence"]]
            yield f"{address}/size", sighting["size"]
            yield from ((f"{address}/{field}", numbers) for field, numbers in _geometry(sighting))
            if sighting["shape"]:
                yield f"{address}/shape", _lengths(sighting["shape"])
            if sighting["face"]:
                yield f"{address}/face", [_FACES.index(sighting["face"])]
        yield from ((f"{address}/visible", [0]) for address in absent)

    def _address_of(self, sighting: SightingRecord) -> str:
        if sighting["id"] not in self._addresses:
            free = (a for a in _numbered(self._word_for(sighting["name"]), "/") if a not in self._addresses.values())
            self._addresses[sighting["id"]] = next(free)
        return self._addresses[sighting["id"]]

    def _word_for(self, name: str) -> str:
        if name not in self._words:
            self._words[name] = next(word for word in _numbered(_plain(name), "_") if word not in self._taken)
            self._taken.add(self._words[name])
        return self._words[name]


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", anyascii(name)) or "_"


def _numbered(word: str, separator: str) -> Iterator[str]:
    yield word
    yield from (f"{word}{separator}{number}" for number in itertools.count(2))


def _geometry(sighting: SightingRecord) -> Iterator[tuple[str, list[float]]]:
    yield "corners", [value for corner in sighting["corners"] for value in corner]
    for field, pose in ("pose", sighting["pose"]), ("smoothed_pose", sighting["smoothed_pose"]):
        if pose is not None:
            yield field, [*pose["translation"], *pose["quaternion"]]
    yield "outline", [value for point in sighting["outline"] for value in point]
    if sighting["mesh"]:
        yield "mesh", [value for row in sighting["mesh"] for point in row for value in point or (math.nan, math.nan)]


def _lengths(shape: dict[str, Any]) -> list[float]:
    return [length for field, length in shape.items() if field != "kind"]
