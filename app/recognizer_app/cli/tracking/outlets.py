"""Where a frame's results go."""

from collections.abc import Callable
from dataclasses import dataclass, field

from recognizer_app.aliases import Bytes
from recognizer_app.cli.tracking.annotated import Writer
from recognizer_app.cli.tracking.follower import Result
from recognizer_app.streams import Exporter, OscStream, Record, WebSocketStream, frame_record


@dataclass(kw_only=True)
class Outlets:
    mirrored: bool
    osc: OscStream | None = None
    web: WebSocketStream | None = None
    exports: list[Exporter] = field(default_factory=list)
    pictures: list[tuple[Callable[[Result], Bytes], Writer]] = field(default_factory=list)  # What draws, and where to.

    def send(self, result: Result) -> Record:
        """Give a frame's results to each outlet, the live ones first, and return its record."""
        record = frame_record(result.frame, result.sightings, result.camera, result.events, mirrored=self.mirrored)
        if self.osc is not None:
            self.osc.send(record)
        if self.web is not None:
            self.web.send(record, result.frame.image)
        for draw, write in self.pictures:
            write(result.frame, draw(result))
        for export in self.exports:
            export(record)
        return record
