"""From what a user typed to a source."""

import os
from pathlib import Path

from recognizer.arrays import Bytes
from recognizer.errors import SourceError, cause_of
from recognizer.io.files import PathLike
from recognizer.io.folders import Suffixes, files_in
from recognizer.sources import devices
from recognizer.sources.demo import DemoClip
from recognizer.sources.devices import CameraDevice
from recognizer.sources.source import Source
from recognizer.sources.stills import Stills
from recognizer.sources.video.network import NetworkCamera, is_address, is_mistyped_address
from recognizer.sources.video.reader import Video
from recognizer.sources.webcam import Webcam


def open_source(
    spec: int | PathLike | CameraDevice, *, resolution: tuple[int, int] | None = None, wait: bool = False
) -> Source[Bytes]:
    """Open a source of BGR frames.

    `spec` is a camera (its index, part of its name, or an entry of `list_cameras`), a camera's `rtsp://` or `http://`
    address, the path of a video, picture or folder, or `demo` or `demo:NAME`. `resolution` is the (width, height) to
    ask of a camera or the demo clip; files and streams keep their own. With `wait`, a camera that is absent, busy or
    denied at the start is waited for, and is no error.

    >>> with open_source("demo") as source:
    ...     next(iter(source)).image.shape
    (480, 640, 3)
    """
    if isinstance(spec, str):
        if spec == "demo":
            return DemoClip(resolution=resolution)
        if spec.startswith("demo:"):
            return DemoClip(spec.removeprefix("demo:"), resolution)
        if is_address(spec):
            return NetworkCamera(spec, wait=wait)
        if spec.isdecimal() and len(spec) <= 4:  # A longer number is more likely a folder named by its date.
            spec = int(spec)
    if isinstance(spec, int | CameraDevice):
        return Webcam(spec, resolution, wait=wait)
    if not os.fspath(spec):
        raise SourceError("the name of the source is empty")
    try:
        return _open_named(spec, resolution, wait)
    except OSError as error:
        raise SourceError(f"{spec}: {cause_of(error)}") from error


def _open_named(spec: PathLike, resolution: tuple[int, int] | None, wait: bool) -> Source[Bytes]:
    path = Path(spec)
    if path.is_dir():
        return Stills(str(spec), files_in(path, Suffixes.PICTURES))
    if path.is_file():
        return Stills(str(spec), [path]) if path.suffix.lower() in Suffixes.ARTWORK else Video(spec)
    if isinstance(spec, str) and (camera := devices.choose_camera(spec, devices.list_cameras())):
        return Webcam(camera, resolution, wait=wait)
    if path.exists():
        raise SourceError(f"{spec}: is a pipe or a device, and not a camera")
    if is_mistyped_address(str(spec)):  # It is not quoted, because any part of it may be the password.
        raise SourceError("the source is no file, nor a valid address such as rtsp://HOST/PATH or http://HOST/PATH")
    raise SourceError(f"{spec}: no such file, folder or camera")
