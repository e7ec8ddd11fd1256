"""Guides, in the one form that all phones play: AAC in an .m4a file, with none of the original's tags or cover."""

from collections.abc import Callable
from pathlib import Path

import av

from recognizer import InputError
from recognizer.sources import check_sound, read_sound

_RATE = 44_100
_BITS_PER_CHANNEL = 64_000  # Each second: plenty for speech, and enough for music from a phone.
_MAX_LENGTH_S = 3600  # A damaged clock could ask for days of silence.
_MP4 = {"movflags": "faststart", "write_btrt": "0"}  # It plays while it downloads. WebKit stalls on a wrong bit rate.


def write_sound(source: Path, path: Path, on_block: Callable[[], object]) -> None:
    """Write a file's sound to an .m4a, or raise InputError."""
    layout, channels = ("mono", 1) if check_sound(source) == 1 else ("stereo", 2)
    written = 0
    with av.open(path.absolute(), "w", "mp4", container_options=_MP4) as container:
        stream = container.add_stream("aac", _RATE, layout=layout, bit_rate=_BITS_PER_CHANNEL * channels)
        for block in read_sound(source, _RATE, channels):
            on_block()
            if written > _MAX_LENGTH_S * _RATE:
                raise InputError(f"{source}: it is longer than the limit of {_MAX_LENGTH_S // 60} minutes")
            frame = av.AudioFrame.from_ndarray(block.clip(-1, 1).copy("C"), "fltp", layout)
            frame.sample_rate, frame.pts = _RATE, written
            container.mux(stream.encode(frame))
            written += frame.samples
        container.mux(stream.encode())
