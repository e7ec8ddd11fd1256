"""The depth mode's record of a frame, and the same as OSC messages."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.depth import Body
from recognizer.sources import Frame
from recognizer_app.streams.osc_layouts import Message


def people_record(frame: Frame[Any], people: Sequence[Body]) -> dict[str, Any]:
    """Return a frame's tracked people as JSON values. The most prominent one's joints also stand at the top."""
    everyone = [
        {
            "id": person.id,
            "joints": _rounded(person.joints),
            "smoothed_joints": _rounded(person.smoothed_joints or person.joints),
            "confidence": {name: round(value, 3) for name, value in person.joint_confidence.items()},
        }
        for person in people
    ]
    return {
        "frame": frame.index,
        "time": round(frame.time_s, 6),
        "file": None if frame.path is None else frame.path.name,
        **{field: everyone[0][field] if everyone else {} for field in ("joints", "confidence")},
        "people": everyone,
    }


class PeopleMessages:
    """Turns each record into OSC messages, and tells once of each id that is no longer in view."""

    def __init__(self) -> None:
        self._in_view: list[int] = []

    def of(self, record: Mapping[str, Any]) -> Iterator[Message]:
        before, self._in_view = self._in_view, [person["id"] for person in record["people"]]
        yield "people", [record["frame"], float(record["time"]), len(self._in_view), *self._in_view]
        for person in record["people"]:
            for name, xyz in person["smoothed_joints"].items():
                yield f"joint/{name}", [person["id"], *xyz, person["confidence"][name]]
        yield from (("person_lost", [key]) for key in before if key not in self._in_view)


def _rounded(joints: Mapping[str, NDArray[np.float64]]) -> dict[str, list[float]]:
    return {name: np.round(xyz, 4).tolist() for name, xyz in joints.items()}
