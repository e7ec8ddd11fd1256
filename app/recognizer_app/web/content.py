"""Overlays, in forms that phones show."""

import json
import shutil
import struct
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import av
from PIL import Image, ImageOps

from recognizer import InputError, SourceError, read_picture
from recognizer.io import Suffixes, open_input
from recognizer.sources import Recorder, open_source

_MAX_BYTES = 1_000_000_000
_MAX_SIDE = 2048  # Of a still. No phone's screen shows more.
_ANIMATIONS = {"GIF": ".gif", "PNG": ".png", "WEBP": ".webp", "AVIF": ".avif"}
# What plays as it is: the codecs of the picture, and of the sound.
_PLAYABLE = {".mp4": ({"h264"}, {"aac", "mp3"}), ".webm": ({"vp8", "vp9"}, {"opus", "vorbis"})}
_GLB_HEADER = struct.Struct("<4sIII4s")  # The file's mark, version and length; its first chunk's length and kind.
_NEED_DECODERS = {
    "KHR_draco_mesh_compression",
    "KHR_texture_basisu",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
}


class Content(NamedTuple):
    kind: Literal["picture", "video", "solid"]
    file: Path


def prepared(source: Path, stem: Path, report: Callable[[float], object]) -> Content:
    """Write an overlay to `stem` plus a suffix, or raise InputError. `report` is told how far a conversion has come."""
    open_input(source, _MAX_BYTES).close()
    suffix = source.suffix.lower()
    if suffix == ".gltf":
        raise InputError(f"{source}: export the model as a .glb, which holds all its parts")
    if suffix == ".glb":
        _check_solid(source)
        return Content("solid", _copied(source, stem, suffix))
    if suffix in (*Suffixes.ARTWORK, ".apng"):
        return Content("picture", _picture(source, stem))
    try:
        return Content("video", _video(source, stem, report))
    except SourceError as error:
        raise InputError(str(error)) from error


def _copied(source: Path, stem: Path, suffix: str) -> Path:
    return Path(shutil.copyfile(source, stem.with_suffix(suffix)))


def _picture(source: Path, stem: Path) -> Path:
    """A still is encoded afresh, which also leaves out where a photograph was taken."""
    still = Image.fromarray(read_picture(source)[..., ::-1])
    if source.suffix.lower() in (*Suffixes.PICTURES, ".apng"):
        with Image.open(source) as image:
            if image.format in _ANIMATIONS and getattr(image, "is_animated", False):
                return _copied(source, stem, _ANIMATIONS[image.format])
            if image.has_transparency_data:
                still = ImageOps.exif_transpose(image).convert("RGBA")
    still.thumbnail((_MAX_SIDE, _MAX_SIDE))
    still.save(path := stem.with_suffix(".webp"), quality=90)
    return path


def _video(source: Path, stem: Path, report: Callable[[float], object]) -> Path:
    with open_source(source) as video:
        if (suffix := source.suffix.lower()) in _PLAYABLE and _has_codecs(source, *_PLAYABLE[suffix]):
            if suffix == ".webm":
                warnings.warn(f"{source}: iPhones show no transparency in WebM, and older ones no WebM", stacklevel=2)
            return _copied(source, stem, suffix)
        with Recorder(path := stem.with_suffix(".mp4"), video.fps, source=video) as recorder:
            for frame in video:
                report(min(frame.index / video.length, 1.0) if video.length else 0.0)
                recorder.write(frame.image, frame.time_s)
    return path


def _has_codecs(source: Path, pictures: set[str], sounds: set[str]) -> bool:
    with source.open("rb") as stream, av.open(stream, "r", metadata_errors="ignore") as container:
        picture = container.streams.video[0].codec_context
        plain = picture.pix_fmt in ("yuv420p", "yuvj420p")  # Phones decode neither 10 bits nor full chroma.
        heard = {sound.codec_context and sound.codec_context.codec.canonical_name for sound in container.streams.audio}
        return plain and picture.codec.canonical_name in pictures and heard <= sounds


def _check_solid(source: Path) -> None:
    try:
        with source.open("rb") as stream:
            mark, version, length, json_length, kind = _GLB_HEADER.unpack(stream.read(_GLB_HEADER.size))
            if (mark, version, kind) != (b"glTF", 2, b"JSON") or not json_length < length <= source.stat().st_size:
                raise ValueError
            scene = json.loads(stream.read(json_length))
        packed = _NEED_DECODERS.intersection(scene.get("extensionsRequired", []))
        addresses = [str(part.get("uri", "data:")) for part in (*scene.get("buffers", []), *scene.get("images", []))]
    except (struct.error, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{source}: not a glTF 2 model, or it is truncated") from error
    if packed:
        raise InputError(f"{source}: it is compressed with {min(packed)}; export it without that")
    if outside := [address for address in addresses if not address.startswith("data:")]:
        raise InputError(f"{source}: it needs the file {outside[0][:80]!r}; export it with everything embedded")
