"""Guides, in the one form that all phones play: AAC in an .m4a file, with none of the original's tags or cover."""

from collections.abc import Callable, Generator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np

from recognizer import InputError

_RATE = 44_100
_BITS_PER_CHANNEL = 64_000  # Each second: plenty for speech, and enough for music from a phone.
_MAX_LENGTH_S = 4 * 3600  # A few kilobytes can claim to be days of silence.
_MP4 = {"movflags": "faststart", "write_btrt": "0"}  # It plays while it downloads. WebKit stalls on a wrong bit rate.


def check_sound(source: Path) -> None:
    """Raise InputError unless a file has sound."""
    with closing(_blocks(source)) as blocks:
        next(blocks)


def write_sound(source: Path, path: Path, report: Callable[[float], object]) -> None:
    """Write a file's sound to an .m4a, or raise InputError. `report` is told how far it has come."""
    with closing(_blocks(source)) as blocks, av.open(path.absolute(), "w", "mp4", container_options=_MP4) as container:
        first, written = next(blocks), 0
        layout = first[0].layout
        stream = container.add_stream("aac", _RATE, layout=layout.name, bit_rate=_BITS_PER_CHANNEL * layout.nb_channels)
        for block, share in chain([first], blocks):
            report(share)
            if written > _MAX_LENGTH_S * _RATE:
                raise InputError(f"{source}: it is longer than the limit of {_MAX_LENGTH_S // 3600} hours")
            samples = np.nan_to_num(np.asarray(block.to_ndarray(), np.float32)).clip(-1, 1)
            plain = av.AudioFrame.from_ndarray(samples, "fltp", layout.name)
            plain.sample_rate, plain.pts = _RATE, written
            container.mux(stream.encode(plain))
            written += plain.samples
        container.mux(stream.encode())


def _blocks(source: Path) -> Generator[tuple[av.AudioFrame, float]]:
    """Yield at least one block of mono or stereo, each with the share of the file that is read. Damage is skipped."""
    is_empty, size = True, source.stat().st_size
    options = {"protocol_whitelist": "file"}  # A playlist cannot lead to the network.
    with (
        suppress(av.FFmpegError),
        av.open(source.absolute(), container_options=options, metadata_errors="replace") as container,
    ):
        for stream in [each for each in container.streams.audio if each.codec_context][:1]:
            layout, kind = "mono" if stream.channels == 1 else "stereo", None
            for packet in container.demux(stream):
                with suppress(av.FFmpegError):
                    for frame in stream.decode(packet):
                        if kind != (kind := (frame.format.name, frame.layout.name, frame.rate)):
                            resampler = av.AudioResampler("fltp", layout, _RATE)
                        for block in resampler.resample(frame):
                            is_empty = False
                            yield block, min((packet.pos or size) / size, 1.0)
    if is_empty:
        raise InputError(f"{source}: it has no sound that can be decoded, or is damaged")
