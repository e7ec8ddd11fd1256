"""Where tracked frames go besides the window: a recording, OSC and the WebSocket."""

from collections.abc import Callable
from contextlib import ExitStack

from recognizer import Camera, Event, RecognizerError, Sighting
from recognizer.sources import Frame, Recorder, Source
from recognizer_app.aliases import Bytes
from recognizer_app.errors import message_for
from recognizer_app.services.messages import Outputs
from recognizer_app.streams import OscStream, WebSocketStream, frame_record


class Outlets:
    """Each can be opened and closed at any time. One that fails is closed, and the others carry on."""

    def __init__(self) -> None:
        self._recorder: Recorder | None = None
        self._osc: OscStream | None = None
        self._web: WebSocketStream | None = None

    @property
    def state(self) -> Outputs:
        recorder, url = self._recorder, self._web.url if self._web else None
        recording = ("", 0) if recorder is None else (str(recorder.path), int(recorder.duration_s))
        return Outputs(*recording, self._osc is not None, url)

    def record(self, path: str | None, fps: float = 30.0) -> str | None:
        """Start a recording, or none. Return the file of the one that this ends, if it had any frames."""
        ended, self._recorder = self._recorder, None
        if ended is not None:
            ended.close()
        if path is not None:
            self._recorder = Recorder(path, fps, durable=True)
        return str(ended.path) if ended is not None and ended.frames else None

    def send_osc(self, address: str | None) -> None:
        if self._osc is not None:
            self._osc.close()
        self._osc = None
        if address is not None:
            self._osc = OscStream(address)

    def serve(self, port: int | None) -> None:
        if self._web is not None:
            self._web.close()
        self._web = None
        if port is not None:
            self._web = WebSocketStream(port)

    def stream(self, frame: Frame[Bytes], sightings: list[Sighting], camera: Camera, events: list[Event]) -> list[str]:
        """Send a frame's results, and return the messages of what failed."""
        if self._osc is None and self._web is None:
            return []
        record = frame_record(frame, sightings, camera, events)
        if self._web is not None:
            self._web.send(record, frame.image)
        try:
            if self._osc is not None:
                self._osc.send(record)
        except RecognizerError as error:
            self.send_osc(None)
            return [str(error)]
        return []

    def film(self, shown: Callable[[], Bytes], source: Source[Bytes], time_s: float, *, cut: bool) -> list[str]:
        """Record a frame as it is shown, with its source's sound, and return the messages of what failed."""
        recorder, self._recorder = self._recorder, None
        if recorder is None:
            return []
        try:
            with ExitStack() as failing:
                failing.push(recorder)  # Any failure ends it, unfinished.
                recorder.source = source
                recorder.write(shown(), time_s, cut=cut)
                failing.pop_all()
        except (RecognizerError, MemoryError) as error:
            return [message_for(error)]
        self._recorder = recorder
        return []

    def close(self) -> None:
        try:
            self.record(None)
        finally:
            self.send_osc(None)
            self.serve(None)
