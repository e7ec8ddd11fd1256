"""From a video's packets to pictures as a player shows them: whole, cropped, upright, with square pixels, in BGR."""

import re
import threading
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.plane import VideoPlane
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from recognizer.arrays import Bytes, Words
from recognizer.io.colours import UNSTATED, in_bt709, tone_mapped
from recognizer.io.files import PathLike
from recognizer.io.frames import MAX_FRAME_PIXELS
from recognizer.sources.source import DEFAULT_FPS
from recognizer.sources.video.colours import (
    EXACT,
    EXACT_UNSCALED,
    is_hdr,
    plain_matrix,
    profile_of,
    unstated_matrix,
    ycbcr_from_bgr,
)
from recognizer.sources.video.ycbcr import image_of

_MAX_FAILED_READS = 100  # In a row. After that many, the rest of a file is given up.
_MAX_PIXEL_ASPECT = 4  # Anamorphic lenses reach 2. Far more is a mistake in the file.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders drop a WebM's transparency.
_LOG_LEVEL = threading.Lock()  # There is one for the whole process.

Margins = tuple[int, ...]  # Left, right, top and bottom, in stored pixels.


def ffmpeg_name(path: PathLike) -> str:
    """Return a path as FFmpeg needs it: absolute, or it would take the start of `take:2.mp4` for a protocol."""
    return str(Path(path).absolute())


def plane_array(plane: VideoPlane) -> Bytes:
    """Return a view of a plane of bytes, without the padding of its rows."""
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


def open_file(path: PathLike) -> InputContainer:
    """Open a file to read. If it is a playlist, it cannot lead to the network."""
    # Not `options`, with which PyAV 15 crashes on a file whose streams are found only by reading on, as in MPEG.
    return av.open(ffmpeg_name(path), container_options={"protocol_whitelist": "file"}, metadata_errors="replace")


def margins_of(container: InputContainer) -> Margins:
    """Return what a file says to crop from its main video: QuickTime's clean aperture, or Matroska's crop.

    PyAV gives this only in FFmpeg's description of the file, which it takes from the log.
    """
    with _LOG_LEVEL:
        level = av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        try:
            description = container.dumps_format()  # type: ignore[attr-defined]
        finally:
            av.logging.set_level(level)
    stream = container.streams.best("video")
    crop = stream and re.search(
        rf"^  Stream #0:{stream.index}\b.*\n(?:    .*\n)*? +Frame [Cc]ropping: (\d+)/(\d+)/(\d+)/(\d+)$",
        description,
        re.MULTILINE,
    )
    return tuple(map(int, crop.groups())) if crop else ()


class Decoder:
    """Decodes a container's main video, or raises ValueError.

    An `overlay` keeps its transparency, as BGRA. Unusual formats are then converted faster, and a level darker.
    """

    def __init__(
        self, container: InputContainer, *, overlay: bool = False, live: bool = False, margins: Margins = ()
    ) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise ValueError("it holds no video that can be decoded")
        if container.format.name == "tty" or stream.disposition & av.stream.Disposition.attached_pic:
            raise ValueError("it is text or sound")  # FFmpeg would play a scrolling terminal, or an album's cover.
        self.stream = stream
        self.damaged = False  # Whether something had to be skipped.
        rate = stream.average_rate or stream.guessed_rate or 0
        self.fps = float(rate) if 0.01 <= rate <= 1000 else DEFAULT_FPS
        self._container, self._overlay, self._live, self._margins = container, overlay, live, margins
        self._codec = stream.codec_context
        self._stated = self._codec.color_primaries, self._codec.color_trc
        tags = {key.lower(): value for key, value in stream.metadata.items()}
        if overlay and tags.get("alpha_mode") == "1" and self._codec.name in _ALPHA_DECODERS:
            self._codec = cast(av.VideoCodecContext, av.CodecContext.create(_ALPHA_DECODERS[self._codec.name], "r"))
        self._codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        self._codec.thread_type = "SLICE" if live else "AUTO"  # A thread for each frame delays them all.
        self._reformatter = VideoReformatter()

    def frames(self) -> Iterator[av.VideoFrame]:
        """Yield the frames from where the container stands. What cannot be decoded is skipped."""
        frames = self._decoded()
        for frame in frames:
            if frame.interlaced_frame:
                yield from _deinterlaced(frame, frames)
            else:
                yield frame

    def picture(self, frame: av.VideoFrame) -> Bytes:
        tags, image = self.stream.codec_context, self._converted(frame)
        if self._margins:
            image = image[_aperture(self._margins, frame, image.shape[1] / frame.width)]
        if is_hdr(tags):
            image = tone_mapped(cast(Words, image), tags.color_trc, tags.color_primaries)
        else:
            image = in_bt709(cast(Bytes, image), tags.color_primaries, profile_of(frame))
        if not frame.format.is_planar:  # Then it may be the decoder's own memory, from which later frames are made.
            image = image.copy()
        return np.ascontiguousarray(_upright(image, frame))

    def _converted(self, frame: av.VideoFrame) -> Bytes | Words:
        """Return a frame as BGR or BGRA, with square pixels."""
        aspect, tags = self.stream.sample_aspect_ratio or 1, self.stream.codec_context
        if aspect == 1 and not is_hdr(tags) and (matrix := plain_matrix(frame)) is not None:
            return image_of(frame, ycbcr_from_bgr(matrix))
        width = max(round(frame.width * aspect), 1) if 1 / _MAX_PIXEL_ASPECT <= aspect <= _MAX_PIXEL_ASPECT else None
        transparent = self._overlay and (frame.format.has_palette or any(c.is_alpha for c in frame.format.components))
        packed = "bgr48le" if is_hdr(tags) else "bgra" if transparent else "bgr24" if self._overlay else None
        converted = self._reformatter.reformat(
            frame,
            width,
            format=packed or "gbrp",  # FFmpeg is exact in under half the time if it need not interleave the colours.
            interpolation=Interpolation.BILINEAR if self._overlay else EXACT_UNSCALED if aspect == 1 else EXACT,
            src_colorspace=unstated_matrix(frame),
            src_color_range=frame.color_range,
            dst_colorspace=Colorspace.FCC,  # BGR has no matrix. But PyAV 15 heeds the frame's only if this is another.
        )
        return cast(Bytes | Words, converted.to_ndarray()) if packed else _interleaved(converted)

    def _decoded(self) -> Iterator[av.VideoFrame]:
        started = False  # A stream that was joined between two keyframes starts with packets that mean nothing.
        for packet in self._packets():
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                self.damaged |= started
                continue
            tags = self.stream.codec_context
            if tags.color_primaries == tags.color_trc == UNSTATED:  # ProRes's decoder wipes out the container's tags.
                tags.color_primaries, tags.color_trc = self._stated
            for frame in frames:
                self.damaged |= started and frame.is_corrupt
                started = True
                yield frame

    def _packets(self) -> Iterator["av.Packet[av.VideoStream] | None"]:
        """Yield the packets, and then None, which makes a decoder give up the frames that it holds."""
        failures = 0
        while failures < _MAX_FAILED_READS:
            try:
                for packet in self._container.demux(self.stream):
                    if packet.size:
                        failures = 0
                        yield packet
                break
            except av.FFmpegError:
                if self._live:
                    raise
                self.damaged, failures = True, failures + 1
        yield None


def _interleaved(gbrp: av.VideoFrame) -> Bytes:
    green, blue, red = map(plane_array, gbrp.planes)
    return cast(Bytes, cv2.merge([blue, green, red]))


def _deinterlaced(first: av.VideoFrame, rest: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Yield one whole frame for each pair of fields, at the time of the first."""
    graph, shape = None, None
    for frame in chain([first], rest, [None]):
        new_shape = frame and (frame.width, frame.height, frame.format.name)
        if graph is not None and new_shape != shape:  # A filter takes one size only.
            yield from _filtered(graph, None)
        if frame is None:
            return
        if graph is None or new_shape != shape:
            graph, shape = _deinterlacer(frame), new_shape
        yield from _filtered(graph, frame)


def _deinterlacer(frame: av.VideoFrame) -> av.filter.Graph:
    graph = av.filter.Graph()
    tags = f"colorspace={frame.colorspace}:range={frame.color_range}:time_base={frame.time_base or Fraction(1, 1000)}"
    graph.link_nodes(
        graph.add("buffer", f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:{tags}"),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("settb", str(frame.time_base or Fraction(1, 1000))),  # bwdif halves the clock's tick.
        graph.add("buffersink"),
    ).configure()
    return graph


def _filtered(graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.vpush(frame)
    while True:
        try:
            yield graph.vpull()
        except (BlockingIOError, EOFError):
            return


def _aperture(margins: Margins, frame: av.VideoFrame, stretch: float) -> tuple[slice, slice]:
    """Return the rows and columns that are shown of a frame that has been widened by `stretch`."""
    left, right, top, bottom = margins
    first, end = round(left * stretch), round((frame.width - right) * stretch)
    if first >= end or top + bottom >= frame.height:  # A mistake in the file, which players ignore.
        return np.s_[:, :]
    return np.s_[top : frame.height - bottom, first:end]


def _upright(image: Bytes, frame: av.VideoFrame) -> Bytes:
    """Apply the display matrix, by which a phone turns its video and some editors flip it."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return image
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()  # x' = a x + c y.
    if abs(b) > abs(a):
        image, a, d = cast(Bytes, cv2.transpose(image)), c, b
    return image if a >= 0 and d >= 0 else cast(Bytes, cv2.flip(image, -1 if a < 0 and d < 0 else int(a < 0)))
