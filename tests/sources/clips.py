"""Videos as cameras and editors make them, written and probed with PyAV alone."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np

RATE = 48_000
ROUNDED = 0x42002  # SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT
FINE = {"libx264": {"qp": "4"}, "mpeg4": {"qmax": "2"}}  # So that shades keep their numbers.


def numbered(index):
    """A frame that tells its number by its shade, with a white top-left corner."""
    image = np.full((48, 64, 3), 20 + 5 * index, np.uint8)
    image[:16, :16] = 255
    return image


def number_of(image):
    return round((np.median(image) - 20) / 5)


def write_clip(*arguments, **how):
    """Encode on a thread of its own: as root, SVT-AV1 makes the calling thread real-time, which starves all others."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(_write_clip, *arguments, **how).result()


def _write_clip(
    path, images, *, fps=20, times=None, codec="libx264", pixels="yuv420p", options=None, sound=None, **tags
):
    """`sound` is a codec's name and mono samples. `tags` are attributes of the video's encoder."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, fps, FINE.get(codec, {}) | (options or {}))
        video.height, video.width = images[0].shape[:2]
        video.pix_fmt, tick = pixels, Fraction(1, 1000 if times else fps)
        for name, value in {"time_base": tick, **tags}.items():
            setattr(video.codec_context, name, value)
        if sound is not None:
            audio = container.add_stream(sound[0], RATE, layout="mono")
            block = av.AudioFrame.from_ndarray(sound[1][None].astype(np.float32), "fltp", "mono")
            block.sample_rate, block.pts = RATE, 0
            container.mux([*audio.encode(block), *audio.encode(None)])
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24" if image.shape[2] == 3 else "bgra")
            if tags.get("colorspace") == 1:
                matrix = {"dst_colorspace": "itu709", "dst_color_range": tags.get("color_range")}
                frame = frame.reformat(format=pixels, interpolation=ROUNDED, **matrix)
            frame = frame.reformat(format=pixels, interpolation=ROUNDED)
            frame.pts, frame.time_base = round(times[index] / tick) if times else index, tick
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return path


def remux(source, path, edit):
    """Copy a file without encoding it again. `edit` takes each packet and its number, and returns what to write."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        streams = [new.add_stream_from_template(stream) for stream in old.streams]
        for number, packet in enumerate(p for p in old.demux() if p.size):
            stream, packet = streams[packet.stream.index], edit(packet, number)
            packet.stream = stream
            new.mux(packet)
    return path


def beeps(seconds, at):
    """Silence, with 50 ms of a tone from each of the times."""
    time_s = np.arange(round(seconds * RATE)) / RATE
    return 0.5 * np.sin(2 * np.pi * 1000 * time_s) * sum((time_s >= start) & (time_s < start + 0.05) for start in at)


def heard(path):
    """Return when each beep of a file starts, and when its sound ends."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    time_s = np.concatenate([frame.time + np.arange(frame.samples) / frame.rate for frame in frames])
    loud = time_s[np.abs(np.concatenate([frame.to_ndarray()[0] for frame in frames])) > 0.2]
    return loud[np.diff(loud, prepend=-1) > 0.02], time_s[-1]


def times_of(path):
    with av.open(str(path)) as container:
        return [frame.time for frame in container.decode(video=0)]


def write_sound(path, samples, *, rate=RATE, layout="mono", codec="pcm_s16le"):
    """`samples` are (N,) or (channels, N), at `rate`."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, layout=layout)
        block = av.AudioFrame.from_ndarray(np.ascontiguousarray(np.atleast_2d(samples), np.float32), "fltp", layout)
        block.sample_rate, block.pts = rate, 0
        container.mux([*stream.encode(block), *stream.encode(None)])
    return path


def samples_of(path):
    """Return a file's sound as (channels, N)."""
    with av.open(str(path)) as container:
        return np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])
