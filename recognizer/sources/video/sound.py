"""Reading the sound of a file, by its own clock."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from recognizer.arrays import Singles
from recognizer.errors import InputError, SourceError
from recognizer.io.files import PathLike, open_input
from recognizer.sources.video.decoding import open_file
from recognizer.sources.video.reader import MAX_BYTES, Video

SLACK_S = 0.02  # Timestamps are rounded, so sound that is within this of its place is left unbroken.
_RUN_UP_S = 0.5  # A decoder needs some sound from before the place that it is sent to.
_MAX_OUTRO_S = 3600  # Of sound after a film's pictures. A damaged clock could ask for days.


class Cue(NamedTuple):
    """A soundtrack at one moment."""

    file: Path
    time_s: float  # From a film's first frame, or from a sound's start.
    period_s: float = math.inf  # After how long it starts again.


def sound_of(path: PathLike) -> tuple[int, int] | None:
    """Return the rate and the number of channels of a file's sound, or None if it has none that can be decoded."""
    with suppress(av.FFmpegError), open_file(path) as container:
        if (stream := _main_sound(container)) is not None:
            return stream.rate, stream.channels
    return None


def check_sound(path: PathLike) -> int:
    """Return the number of channels of a file's sound, or raise InputError if it has none to play."""
    open_input(path, MAX_BYTES).close()  # For its clearer messages.
    if (sound := sound_of(path)) and next(_decode(path, None, 0.0, 48_000, 1), None):
        return sound[1]
    with suppress(av.FFmpegError), open_file(path) as container:
        if not container.streams.audio and origin_of(path) is not None:
            raise InputError(f"{path}: has no sound track")
    raise InputError(f"{path}: is not a sound that can be decoded, or is damaged")


def sound_end_s(video: Video) -> float:
    """Return how long after a film's first frame its sound ends, or 0 if it has none.

    The packets are asked, since the header of a file that was cut short promises too much.
    """
    end_s = 0.0
    with suppress(av.FFmpegError), open_file(video.path) as container:
        if (stream := _main_sound(container)) is None or stream.time_base is None:
            return 0.0
        with suppress(av.FFmpegError):
            container.seek(round((video.origin_s + max(video.stated_s - _RUN_UP_S, 0)) * av.time_base))
        most_s = _edited_end_s(stream) - video.origin_s
        for packet in container.demux(stream):
            if packet.pts is not None:
                time_s = min(float((packet.pts + (packet.duration or 0)) * stream.time_base) - video.origin_s, most_s)
                end_s = time_s if time_s < video.stated_s + _MAX_OUTRO_S else end_s
    return max(end_s, 0.0)


def origin_of(path: PathLike) -> float | None:
    """Return the time of a film's first frame on its sound's clock, or None if it is no film."""
    with suppress(InputError, SourceError), Video(path) as video:
        return video.origin_s
    return None


def read_sound(
    path: PathLike, rate: int, channels: int, *, position: int = 0, origin_s: float | None = None
) -> Iterator[Singles]:
    """Yield unbroken (channels, N) mono or stereo sound from a sample on: gaps are filled, and overlaps dropped.

    Samples are counted from `origin_s` on the file's clock, or else from the sound's start.
    """
    slack, silence = 0.0, np.zeros((channels, rate), np.float32)  # The start is exact.
    blocks = chain(_decode(path, origin_s, position / rate, rate, channels), [(sys.maxsize, silence[:, :0])])
    for (start, block), (following, _) in pairwise(blocks):
        if following < start:  # Its time is damaged. Waiting for it would silence all the rest.
            continue
        if abs(start - position) > slack:
            for gap in range(start - position, 0, -rate):
                yield silence[:, :gap]
            block, position = block[:, max(position - start, 0) :], max(position, start)
        if block.size:
            yield block
            position, slack = position + block.shape[1], SLACK_S * rate


def _decode(
    path: PathLike, origin_s: float | None, from_s: float, rate: int, channels: int
) -> Iterator[tuple[int, Singles]]:
    """Yield blocks and their positions, from a little before a time. Damage is skipped."""
    with suppress(av.FFmpegError), open_file(path) as container:
        if (stream := _main_sound(container)) is None:
            return
        if origin_s is None:
            origin_s = float((stream.start_time or 0) * (stream.time_base or 0))
        if from_s > _RUN_UP_S:
            container.seek(round((origin_s + from_s - _RUN_UP_S) * av.time_base))
        kind, resampler = None, av.AudioResampler()
        end_s = _edited_end_s(stream)
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                for frame in stream.decode(packet):
                    if kind != (kind := (frame.format.name, frame.layout.name, frame.rate)):  # As on television.
                        is_mono = 1 in (channels, frame.layout.nb_channels)  # FFmpeg would spread it 3 dB softer.
                        resampler = av.AudioResampler("fltp", "mono" if is_mono else "stereo", rate)
                    for block in resampler.resample(frame):
                        if block.time is not None:
                            samples = np.nan_to_num(np.asarray(block.to_ndarray(), np.float32), posinf=0, neginf=0)
                            if block.time < end_s < block.time + block.samples / rate:
                                samples = samples[:, : round((end_s - block.time) * rate)]
                            position = round((block.time - origin_s) * rate)
                            yield position, np.broadcast_to(samples, (channels, samples.shape[1]))


def _edited_end_s(stream: av.AudioStream) -> float:
    """Return where an edit list ends a track. FFmpeg leaves out the later blocks, but not the rest of that one."""
    if stream.container.format.name.startswith("mov") and stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    return math.inf


def _main_sound(container: InputContainer) -> av.AudioStream | None:
    """A phone may add a track of spatial sound, for which FFmpeg has no decoder."""
    return next((stream for stream in container.streams.audio if stream.codec_context and stream.rate), None)
