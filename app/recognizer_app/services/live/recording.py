"""Recording what the Live page shows."""

from collections.abc import Callable
from contextlib import ExitStack

from recognizer.sources import Cue, Recorder, Source
from recognizer_app.aliases import Bytes
from recognizer_app.loop.outlets import Outlets


class Recording:
    """Can be started and stopped at any time. Any failure ends it, unfinished."""

    def __init__(self, outlets: Outlets) -> None:
        self.recorder: Recorder | None = None
        self._outlets = outlets

    def start(self, path: str | None, fps: float = 30.0) -> str | None:
        """Start a recording, or none. Return the file of the one that this ends, if it had any frames."""
        ended, self.recorder = self.recorder, None
        if ended is not None:
            with ended:
                self._outlets.flush()
        if path is not None:
            self.recorder = Recorder(path, fps, durable=True, mixing=True)
        return str(ended.path) if ended is not None and ended.frames else None

    def add(self, draw: Callable[[], Bytes], source: Source[Bytes], time_s: float, cut: bool, cue: Cue | None) -> None:
        """Record a frame, with its source's sound and the soundtrack that plays."""
        recorder, self.recorder = self.recorder, None
        if recorder is None:
            return

        def write(picture: Bytes) -> None:
            recorder.source = source
            recorder.write(picture, time_s, cut=cut, cue=cue)

        with ExitStack() as failing:
            failing.push(recorder)
            self._outlets.film(draw, write, source)
            failing.pop_all()
        self.recorder = recorder
