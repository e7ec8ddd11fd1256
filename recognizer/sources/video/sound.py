"""Carrying a video's sound over into a recording."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise, takewhile

import av
import numpy as np
from av.container import OutputContainer

from recognizer.arrays import Singles
from recognizer.sources.video.decoding import open_file
from recognizer.sources.video.reader import Video

_RATES = (44_100, 48_000)  # Every player takes these. Others become the last.
_BITS_PER_CHANNEL = 96_000  # Each second: enough that encoding a second time is not heard.
_SLACK_S = 0.02  # Timestamps are rounded, so sound that is within this of its place is left unbroken.
_RUN_UP_S = 0.5  # A decoder needs some sound from before the place that it is sent to.
_MAX_TAIL_S = 10  # Of sound after the last frame. A damaged clock could ask for days of silence.


def sound_of(video: Video) -> tuple[int, str] | None:
    """Return the rate and layout at which to record a video's sound, or None if it has none that can be decoded."""
    with suppress(av.FFmpegError), open_file(video.path) as container:
        if (stream := _main_sound(container)) is not None:
            return stream.rate if stream.rate in _RATES else _RATES[-1], "mono" if stream.channels == 1 else "stereo"
    return None


class Soundtrack:
    """An AAC track, put together from stretches of videos' sound, so that it follows a loop or a seek.

    Without `run_up`, the encoder's packet from before time 0 is left out, which softens the first 20 ms.
    """

    def __init__(self, container: OutputContainer, rate: int, layout: str, *, run_up: bool) -> None:
        self._container, self._rate, self._layout, self._run_up = container, rate, layout, run_up
        self._channels = av.AudioLayout(layout).nb_channels
        self._stream = container.add_stream("aac", rate, layout=layout, bit_rate=_BITS_PER_CHANNEL * self._channels)
        self._written = 0  # In samples, as are the positions below.
        self._video: Video | None = None
        self._position = 0  # Of `_ahead`, from the video's first frame.
        self._ahead = self._silence(0)
        self._blocks: Iterator[Singles] = iter(())

    def extend(self, until_s: float, video: Video | None, from_s: float) -> None:
        """Fill the track up to `until_s` with a video's sound from `from_s` on, or with silence where it has none."""
        start = round(from_s * self._rate)
        if video is not self._video or abs(start - self._position) > _SLACK_S * self._rate:
            self._video, self._position, self._ahead = video, start, self._silence(0)
            self._blocks = iter(()) if video is None else self._read(video, start)
        while (wanted := round(until_s * self._rate) - self._written) > 0:
            if not self._ahead.size:
                self._ahead = next(self._blocks, self._silence(min(wanted, self._rate)))
            block, self._ahead = self._ahead[:, :wanted], self._ahead[:, wanted:]
            self._encode(block)

    def finish(self, *, play_out: bool) -> None:
        """End the track: here, or with `play_out` where the video's own sound does."""
        if play_out:
            end = self._written + _MAX_TAIL_S * self._rate
            for block in takewhile(lambda _: self._written < end, chain([self._ahead], self._blocks)):
                self._encode(block)
        self._blocks = iter(())
        self._write(None)

    def _write(self, frame: av.AudioFrame | None) -> None:
        self._container.mux([each for each in self._stream.encode(frame) if self._run_up or (each.pts or 0) >= 0])

    def _encode(self, block: Singles) -> None:
        if block.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "fltp", self._layout)
            frame.sample_rate, frame.pts = self._rate, self._written
            self._write(frame)
            self._written += frame.samples
            self._position += frame.samples

    def _read(self, video: Video, position: int) -> Iterator[Singles]:
        """Yield unbroken (channels, N) sound from a position on: gaps are filled, and overlaps dropped."""
        slack = 0.0  # The start is exact.
        blocks = chain(self._decode(video, video.origin_s + position / self._rate), [(sys.maxsize, self._silence(0))])
        for (start, block), (following, _) in pairwise(blocks):
            if following < start:  # Its time is damaged. Waiting for it would silence all the rest.
                continue
            if abs(start - position) > slack:
                for gap in range(start - position, 0, -self._rate):
                    yield self._silence(min(gap, self._rate))
                block, position = block[:, max(position - start, 0) :], max(position, start)
            if block.size:
                yield block
                position, slack = position + block.shape[1], _SLACK_S * self._rate

    def _decode(self, video: Video, clock_s: float) -> Iterator[tuple[int, Singles]]:
        """Yield blocks and their positions, from a little before a time on the file's clock. Damage is skipped."""
        with suppress(av.FFmpegError), open_file(video.path) as container:
            if (stream := _main_sound(container)) is None:
                return
            if clock_s - _RUN_UP_S > video.origin_s:
                container.seek(round((clock_s - _RUN_UP_S) * av.time_base))
            kind, resampler = None, av.AudioResampler()
            end_s = _edited_end_s(stream)
            for packet in container.demux(stream):
                with suppress(av.FFmpegError):
                    for frame in stream.decode(packet):
                        if kind != (kind := (frame.format.name, frame.layout.name, frame.rate)):  # As on television.
                            resampler = av.AudioResampler("fltp", self._layout, self._rate)
                        for block in resampler.resample(frame):
                            if block.time is not None:
                                samples = np.nan_to_num(np.asarray(block.to_ndarray(), np.float32), posinf=0, neginf=0)
                                if block.time < end_s < block.time + block.samples / self._rate:
                                    samples = samples[:, : round((end_s - block.time) * self._rate)]
                                yield round((block.time - video.origin_s) * self._rate), samples

    def _silence(self, samples: int) -> Singles:
        return np.zeros((self._channels, samples), np.float32)


def _edited_end_s(stream: av.AudioStream) -> float:
    """Return where an edit list ends a track. FFmpeg leaves out the later blocks, but not the rest of that one."""
    if stream.container.format.name.startswith("mov") and stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    return math.inf


def _main_sound(container: av.container.InputContainer) -> av.AudioStream | None:
    """A phone may add a track of spatial sound, for which FFmpeg has no decoder."""
    return next((stream for stream in container.streams.audio if stream.codec_context and stream.rate), None)
