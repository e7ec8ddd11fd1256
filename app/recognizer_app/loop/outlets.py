"""Where a frame's results go. Pictures are drawn and written on a thread each, while the next frames are tracked."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from recognizer import RecognizerError
from recognizer.sources import Cue, Frame, Recorder, Source
from recognizer_app.aliases import Bytes, PathLike
from recognizer_app.loop.following import Result
from recognizer_app.streams import Exporter, OscStream, Record, WebSocketStream, frame_record

_Drawn = TypeVar("_Drawn")

_VIDEO_BACKLOG = 4  # Pictures: enough that a slow frame in one stage does not idle the others.


class Take(NamedTuple):
    """What was drawn for a frame, and what plays from there on."""

    picture: Bytes
    cue: Cue | None = None


Writer = Callable[[Frame[Any], Take], None]


def filming(recorder: Recorder) -> Writer:
    """Return the writer that puts a source's frames in a video."""
    lap_s = 0.0

    def film(frame: Frame[Any], take: Take) -> None:
        nonlocal lap_s
        if frame.index == 0:  # Through a loop, time runs on. The sound is found by the source's own.
            lap_s = frame.time_s
        recorder.write(take.picture, frame.time_s - lap_s, cue=take.cue)

    return film


class Outlets:
    """Close it before the files that it writes to. The streams can be opened and closed at any time."""

    def __init__(self, *, mirrored: bool = False) -> None:
        self.osc: OscStream | None = None
        self.web: WebSocketStream | None = None
        self.exports: list[Exporter] = []
        self.pictures: list[tuple[Callable[[Result], Take], Writer]] = []  # What draws, and where to.
        self._mirrored = mirrored
        self._drawing, self._writing = ThreadPoolExecutor(1, "drawing"), ThreadPoolExecutor(1, "writing")
        self._unwritten: deque[Future[None]] = deque()

    def send_osc(self, address: str | None, numbers_for: Sequence[str] | None = None) -> None:
        if self.osc is not None:
            self.osc.close()
        self.osc = None
        if address is not None:
            self.osc = OscStream(address, numbers_for=numbers_for)

    def serve(self, port: int | None, three_js: PathLike | None = None) -> None:
        if self.web is not None:
            self.web.close()
        self.web = None
        if port is not None:
            self.web = WebSocketStream(port, three_js)

    def send(self, result: Result, source: Source[Bytes]) -> Record:
        """Give a frame's results to each outlet, the live ones first, and return its record. Failed OSC is closed."""
        record = frame_record(result.frame, result.sightings, result.camera, result.events, mirrored=self._mirrored)
        if self.web is not None:
            self.web.send(record, result.frame.image)
        try:
            if self.osc is not None:
                self.osc.send(record)
        except RecognizerError:
            self.send_osc(None)
            raise
        for draw, write in self.pictures:
            self.film(partial(draw, result), partial(write, result.frame), source)
        for export in self.exports:
            export(record)
        return record

    def film(self, draw: Callable[[], _Drawn], write: Callable[[_Drawn], None], source: Source[Bytes]) -> None:
        """Have a picture drawn and written, after those before it. This raises the failure of an earlier one.

        A camera's picture never queues behind another. A photograph, which may be huge, is written on return.
        """
        picture, before = self._drawing.submit(draw), self._unwritten[-1] if self._unwritten else None

        def finish() -> None:
            if before is not None:
                before.result()  # Nothing is written after a failure.
            write(picture.result())

        self._unwritten.append(self._writing.submit(finish))
        self.flush(0 if not source.continuous else 1 if source.live else _VIDEO_BACKLOG)

    def flush(self, backlog: int = 0) -> None:
        """Wait until no more than so many pictures are unwritten. A failure is raised once, and drops the rest."""
        while self._unwritten and (len(self._unwritten) > backlog or self._unwritten[0].done()):
            if (failure := self._unwritten[0].exception()) is not None:
                wait(self._unwritten)
                self._unwritten.clear()
                raise failure
            self._unwritten.popleft()

    def close(self) -> None:
        with ExitStack() as closing:
            closing.callback(self.serve, None)
            closing.callback(self.send_osc, None)
            for thread in self._drawing, self._writing:
                closing.callback(thread.shutdown, cancel_futures=True)  # There are some after a second Ctrl-C.
            self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
