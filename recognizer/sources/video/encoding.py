"""From pictures to a file of H.264 that browsers and phones play."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange

from recognizer.arrays import Bytes
from recognizer.io.marks import seal
from recognizer.sources.video.colours import Colours, ycbcr_from_bgr
from recognizer.sources.video.decoding import ffmpeg_name
from recognizer.sources.video.mixing import Soundtrack, Track
from recognizer.sources.video.ycbcr import frame_of

_TICK_S = Fraction(1, 90_000)  # MPEG's clock, on which the frames of all usual rates fall.
# Without B-frames, frames are stored in the order that they are shown, and every container keeps their times.
# Searching less for motion saves a quarter of the time. Filmed footage grows by 5%, and generated pictures by 15%.
# Refining that motion less, and looking for no fades, saves a fifth more at the same PSNR. Footage grows by 7%.
_X264 = {"preset": "veryfast", "crf": "18", "bf": "0", "x264-params": "partitions=i8x8:me=dia:subme=1:weightp=0"}
_COMPACT_X264 = {"preset": "veryfast", "crf": "23", "bf": "0"}  # For a download.
_KEYFRAME_EVERY_S = 2  # Less makes seeking quicker, and the file larger.
_PIECE_MS = 400  # A durable file is written in pieces this long, each of which plays without what follows.
# These have no edit list to hide the sound's run-up. `delay_moov` gives one, but with it PyAV 15 writes a broken file.
# Without `empty_moov`, Firefox takes the first piece for the whole. They cannot have `faststart`, which moves all data.
_DURABLE_MP4 = {"movflags": "hybrid_fragmented+empty_moov", "frag_duration": f"{1000 * _PIECE_MS}"}
_DURABLE = {".mp4": _DURABLE_MP4, ".mov": _DURABLE_MP4, ".mkv": {"cluster_time_limit": f"{_PIECE_MS}"}, ".avi": {}}
_NO_BIT_RATE = {"write_btrt": "0"}  # That box is optional. FFmpeg would state 0 bit/s, on which WebKit stalls.


class Encoder:
    """A file that is being written. Failures are FFmpeg's errors.

    A `durable` one holds no frame back, and plays even if it is never finished.
    """

    def __init__(
        self,
        path: Path,
        size: tuple[int, int],
        fps: float,
        colours: Colours,
        sound: Track | None,
        *,
        durable: bool = False,
        compact: bool = False,
    ) -> None:
        kind, rate = path.suffix.lower(), Fraction(fps).limit_denominator(1001)
        options = {"movflags": "faststart"} if kind in (".mp4", ".mov") else {}  # It then plays while it downloads.
        x264 = _COMPACT_X264 if compact else _X264
        if durable:
            options, x264 = _DURABLE[kind] | {"flush_packets": "1"}, x264 | {"tune": "zerolatency"}
        if kind == ".mp4":
            options |= _NO_BIT_RATE
        self._path = path
        self._container = av.open(ffmpeg_name(path), "w", container_options=options)
        self._tick_s = 1 / rate if kind == ".avi" else _TICK_S  # An AVI has a place for every tick.
        self._stream = self._container.add_stream("libx264", rate, x264, time_base=self._tick_s)
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = *size, "yuv420p", self._tick_s
        codec.colorspace, codec.color_primaries, codec.color_trc = colours
        codec.color_range, codec.thread_type = ColorRange.MPEG, "SLICE" if durable else "AUTO"
        codec.gop_size = max(round(_KEYFRAME_EVERY_S * fps), 1)
        self._ycbcr_from_bgr = ycbcr_from_bgr(colours.matrix)
        self._frame_ticks = round(1 / rate / self._tick_s)
        self._least_ticks = max(round(Fraction(1, 1000) / self._tick_s), 1)  # Matroska counts milliseconds.
        self._pts = -self._least_ticks
        run_up = not durable and kind != ".avi"  # Nor can an AVI start before time 0.
        self.sound = None if sound is None else Soundtrack(self._container, sound, run_up=run_up)

    def add(self, image: Bytes, time_s: float) -> None:
        frame = frame_of(image, self._ycbcr_from_bgr)
        self._pts = max(round(time_s / self._tick_s), self._pts + self._least_ticks)
        frame.pts, frame.time_base = self._pts, self._tick_s
        self._write(frame)

    def finish(self) -> None:
        self._write(None)
        self._container.close()
        seal(self._path, "video")

    def abandon(self) -> None:
        """Let go of the file after a failure, which closing would only repeat."""
        with suppress(av.FFmpegError):
            self._container.close()

    def _write(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._frame_ticks  # It counts for the last frame; the others end at the next.
            self._container.mux(packet)
