"""Where a frame's results go."""

from dataclasses import dataclass

from recognizer.drawing import Canvas
from recognizer_app.cli.annotated import Writer
from recognizer_app.cli.tracking.follower import Result
from recognizer_app.streams import OscStream, Record, WebSocketStream, frame_record


@dataclass(kw_only=True)
class Outlets:
    mirrored: bool
    osc: OscStream | None = None
    web: WebSocketStream | None = None
    frames: Writer | None = None

    def send(self, result: Result) -> Record:
        """Give a frame's results to each outlet, the live ones first, and return its record."""
        record = frame_record(result.frame, result.sightings, result.camera, result.events, mirrored=self.mirrored)
        if self.osc is not None:
            self.osc.send(record)
        if self.web is not None:
            self.web.send(record, result.frame.image)
        if self.frames is not None:
            canvas = Canvas(result.frame.image, result.camera, mirrored=self.mirrored)
            for sighting in result.sightings:
                canvas.cube(sighting)
                canvas.outline(sighting)
            self.frames(result.frame, canvas.image)
        return record
