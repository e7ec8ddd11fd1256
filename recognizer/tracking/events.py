"""Ids, and the events of prints that come and go."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Event:
    """A print was first reported, or has been missing for longer than the tracker's `hold_s`."""

    kind: Literal["found", "lost"]
    name: str
    id: int
    time_s: float  # Of the frame in which the tracker said so.
