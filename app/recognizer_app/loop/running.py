"""The loop over a source's frames."""

from collections.abc import Callable, Iterable, Iterator

from recognizer import Camera, Tracker
from recognizer.sources import Frame, Source
from recognizer_app.aliases import Bytes
from recognizer_app.loop.following import Follower, Result
from recognizer_app.loop.outlets import Outlets
from recognizer_app.streams import Record

Optics = Callable[[int, int], Camera | None]  # The camera for a frame size. None leaves the guess to the tracker.


def run_frames(
    frames: Iterable[Frame[Bytes]],
    source: Source[Bytes],
    tracker: Tracker,
    optics: Optics,
    outlets: Outlets,
    *,
    each_frame: bool | None = None,
) -> Iterator[tuple[Result, Record]]:
    """Track a source's frames, and yield what each held once the outlets have it.

    With `each_frame`, which is the default for unrelated pictures, each is searched on its own.
    """
    follower, alone = Follower(tracker), not source.continuous if each_frame is None else each_frame
    for frame in frames:
        height, width = frame.image.shape[:2]
        if alone:
            follower.forget_lens()
        result = follower.update(frame, optics(width, height), cut=alone or frame.index == 0)  # A loop starts again.
        yield result, outlets.send(result, source)
