"""How long jobs report progress and are cancelled."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from recognizer.arrays import Bytes
from recognizer.errors import Cancelled


@dataclass(frozen=True, slots=True, eq=False)
class Progress:
    """One report from a long job."""

    stage: str  # For people to read, such as "Choosing keypoints".
    fraction: float  # Of the whole job, 0 to 1.
    preview: Bytes | None = None  # A picture of what is being worked on, such as a synthetic view.


ProgressCallback = Callable[[Progress], object]


@dataclass(frozen=True, slots=True)
class Reporter:
    """A job's side of its `progress` and `cancel` arguments."""

    callback: ProgressCallback | None = None
    cancel: threading.Event | None = None

    def __call__(self, stage: str, fraction: float, preview: Bytes | None = None) -> None:
        """Report, and raise Cancelled if the caller has asked for that."""
        if self.callback is not None:
            self.callback(Progress(stage, fraction, preview))
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("cancelled")
