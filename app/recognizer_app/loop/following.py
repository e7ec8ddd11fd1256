"""From a source's frames to what is in them."""

from dataclasses import dataclass

from recognizer import Camera, Event, Sighting, Tracker
from recognizer.sources import Frame
from recognizer_app.aliases import Bytes


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    frame: Frame[Bytes]
    sightings: list[Sighting]
    events: list[Event]
    camera: Camera  # The one that these poses are for. Without a calibration, it changes from frame to frame.


class Follower:
    """Feeds a tracker with frames of any size, since a folder's pictures differ and a webcam can change."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self._optics: tuple[Camera | None, object] | None = None  # The last frame's given camera, and its size.

    def forget_lens(self) -> None:
        """Take the next frame for another camera's, so that a focal length that was learned does not apply to it."""
        if self._optics and self._optics[0] is None:
            self._optics = None

    def update(self, frame: Frame[Bytes], camera: Camera | None, *, cut: bool) -> Result:
        """A `camera` of None leaves the tracker to learn the focal length."""
        if (optics := (camera, frame.image.shape[:2])) != self._optics:
            self.tracker.camera, self._optics = camera, optics
        elif cut:
            self.tracker.reset()
        sightings = self.tracker.update(frame.image, frame.time_s)
        assert self.tracker.camera is not None
        return Result(frame, sightings, self.tracker.events, self.tracker.camera)
