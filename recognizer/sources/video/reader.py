"""Video files."""

import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice

import av

from recognizer.arrays import Bytes
from recognizer.errors import SourceError, cause_of
from recognizer.io.files import PathLike, open_input
from recognizer.io.kinds import other_kind
from recognizer.sources.source import Frame, Source, State, Status
from recognizer.sources.video.colours import Colours
from recognizer.sources.video.decoding import Decoder, Margins, ffmpeg_name, margins_of, open_file

MAX_BYTES = 10**13
_INDEXED = ("mov", "matroska", "avi")  # In others, such as a transport stream, a seek may land on the wrong frame.
_MAX_REORDERING = 32  # A frame is shown at most this many places from where it is stored.
_MAX_PAUSE_S = 600  # A recorded screen may stand still for minutes. A longer leap of the clock is damage.
_MAX_MPEG_PAUSE_S = 10  # MPEG's streams allow for a new clock at any point. FFmpeg's own command draws this line.


class Video(Source[Bytes]):
    """Every frame of a video, as a player shows it, with the file's own timestamps. See `Decoder` for `overlay`."""

    def __init__(self, path: PathLike, *, overlay: bool = False) -> None:
        self.name, self.path = str(path), ffmpeg_name(path)
        open_input(path, MAX_BYTES).close()  # For its clearer messages.
        self._overlay = overlay
        self._warning = ""
        self._index = _Index(self.path)
        self._container: av.container.InputContainer | None = None
        self._margins: Margins | None = None
        self.final_time_s: float | None = None  # Of the last frame, once the end has been read.
        try:
            self._rewind()
            self._ahead: av.VideoFrame | None = next(self._frames)  # So that a file with no frames fails here.
        except (av.FFmpegError, ValueError, StopIteration) as error:
            self.close()
            cause = other_kind(path, "video", "picture") or "is not a video that can be decoded, or is damaged"
            raise SourceError(f"{path}: {cause}") from error
        self.fps = self._decoder.fps
        self.colours = Colours.of(self._ahead, self._decoder.stream.codec_context)
        self._first_s = self._clock_s(self._ahead) or 0.0
        # The first frame's time on the sound's clock. An AVI's is 0, however long the decoder holds that frame back.
        self.origin_s = 0.0 if self._kind == "avi" else self._first_s
        self.stated_s = self._stated_duration_s()
        self.length = min(round(self.stated_s * self.fps), self._decoder.stream.frames or 2**31 - 1) or None

    def read(self, timeout_s: float | None = None) -> Frame[Bytes] | None:
        frame = self.read_lazily()
        return None if frame is None else Frame(frame.image(), frame.index, frame.time_s)

    def read_lazily(self) -> Frame[Callable[[], Bytes]] | None:
        """Decode the next frame, and leave its conversion to a call of its `image`."""
        if self._status.state is State.ENDED:
            return None
        with self._decoding():
            if (frame := self._advance()) is None:
                self._reach_end()
                return None
        assert self._time_s is not None
        if self._decoder.damaged and not self._warning:
            self._warning = f"{self.name}: is damaged at about {self._time_s:.1f} s; what cannot be decoded is skipped"
            self._status = Status(State.RUNNING, self._warning)
        return Frame(partial(self._picture, frame), self._next - 1, self._time_s)

    def seek(self, index: int) -> None:
        self._status, self._ahead = Status(State.RUNNING, self._warning), None
        try:
            self._rewind()
            if index > 0 and not self._jump(index):
                while self._next < index and self._advance() is not None:
                    pass
        except (av.FFmpegError, ValueError) as error:
            self.close()
            raise SourceError(f"{self.name}: cannot be read again: {cause_of(error)}") from error

    def close(self) -> None:
        self._ahead = None
        self._index.close()
        if self._container is not None:
            self._container.close()
        super().close()

    def _picture(self, frame: av.VideoFrame) -> Bytes:
        with self._decoding():
            return self._decoder.picture(frame)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise SourceError(f"{self.name}: cannot be decoded: {cause_of(error)}") from error

    def _rewind(self) -> None:
        if self._container is not None:
            self._container.close()
        self._container = open_file(self.path)
        self._kind = self._container.format.name.partition(",")[0]
        if self._margins is None:
            self._margins = margins_of(self._container)
        self._decoder = Decoder(self._container, overlay=self._overlay, margins=self._margins)
        self._frames = self._decoder.frames()
        self._next = 0
        self._time_s: float | None = None  # Of the last frame that was decoded.
        self._shift_s = 0.0

    def _jump(self, index: int) -> bool:
        """Go to a frame by way of the keyframe before it, or stay at the start and return False."""
        assert self._container is not None
        stream = self._decoder.stream
        untimed = self._kind == "avi" and stream.codec_context.has_b_frames
        if self._kind not in _INDEXED or untimed or self._warning:  # The index counts damaged frames too.
            return False
        if (wanted := self._index.pts_of(index, stream.index)) is None:
            self._next, self._frames = index, iter(())
            return True
        with suppress(av.FFmpegError):
            self._container.seek(wanted, stream=stream)
            frame = next((frame for frame in self._frames if frame.pts is None or frame.pts >= wanted), None)
            if frame is not None and frame.pts == wanted:
                self._next, self._ahead = index, frame
                return True
        self._rewind()
        return False

    def _advance(self) -> av.VideoFrame | None:
        """Decode the next frame, and give it a time that is later than the last one's."""
        frame, self._ahead = self._ahead or next(self._frames, None), None
        if frame is None:
            return None
        clock_s = self._clock_s(frame)
        steady_s = self._next / self.fps if self._time_s is None else self._time_s + 1 / self.fps
        time_s = steady_s if clock_s is None else clock_s - self._first_s + self._shift_s
        pause_s = _MAX_MPEG_PAUSE_S if self._kind in ("mpeg", "mpegts") else _MAX_PAUSE_S
        if self._time_s is not None and not self._time_s < time_s < steady_s + pause_s:
            if abs(time_s - self._time_s) > 2 / self.fps:  # Two streams were joined, and the second has its own clock.
                self._shift_s += steady_s - time_s
            time_s = steady_s
        self._time_s = time_s
        self._next += 1
        return frame

    def _clock_s(self, frame: av.VideoFrame) -> float | None:
        ticks = frame.dts if self._kind == "avi" else frame.pts  # An AVI stores only the order of decoding.
        tick_s = self._decoder.stream.time_base
        return None if ticks is None or tick_s is None else float(ticks * tick_s)

    def _stated_duration_s(self) -> float:
        """Return how long the header says that the video plays, or 0. A trimmed clip holds frames that do not play."""
        assert self._container is not None
        stream = self._decoder.stream
        if self._kind == "avi":
            return stream.frames / self.fps
        if stream.duration and stream.time_base:
            return max(float(stream.duration * stream.time_base), 0.0)
        return max((self._container.duration or 0) / av.time_base, 0.0)

    def _reach_end(self) -> None:
        """Note the true length. Falling well short is only a warning, as a sound track can outlast the pictures."""
        if self._time_s is not None:  # Otherwise a seek went past the end, which proves nothing.
            if self._time_s + 1 / self.fps < 0.9 * self.stated_s - 0.2:
                reached = f"{self._time_s:.1f} s of {self.stated_s:.1f} s"
                self._warning = f"{self.name}: ends at {reached}; it may be damaged"
            self.length, self.final_time_s = self._next, self._time_s
        self._status = Status(State.ENDED, self._warning)


class _Index:
    """The timestamp of each frame, from a pass over the packets that goes only as far as it has to."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._stamps: list[int] = []
        self._unread: Iterator[int] | None = None

    def pts_of(self, index: int, stream: int) -> int | None:
        """Return None past the end."""
        self._unread = self._unread or self._scan(stream)
        for pts in islice(self._unread, max(index + _MAX_REORDERING - len(self._stamps), 0)):
            bisect.insort(self._stamps, pts)
        return self._stamps[index] if index < len(self._stamps) else None

    def close(self) -> None:
        self._stamps, self._unread = [], None

    def _scan(self, stream: int) -> Iterator[int]:
        with suppress(av.FFmpegError), open_file(self._path) as container:
            packets = container.demux(container.streams[stream])
            yield from (p.pts for p in packets if p.pts is not None and p.size and not p.is_discard)
