"""Where `--out` goes: a video, a picture or a folder of pictures, as its name says."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recognizer import OutputError
from recognizer.io import Suffixes, check_replaceable, write_picture
from recognizer.sources import Frame, Recorder, Source
from recognizer_app.aliases import Bytes, PathLike
from recognizer_app.cli.outputs import refuse_clashes
from recognizer_app.errors import cause_of

Writer = Callable[[Frame[Any], Bytes], None]  # Takes a frame, and the picture that was drawn for it.


@contextmanager
def annotated_output(out: str, source: Source[Any], inputs: Sequence[PathLike] = ()) -> Iterator[Writer]:
    """Yield the function that writes each of a source's frames to `out`. It spares the source and other `inputs`."""
    path = Path(out)
    if not out:
        raise OutputError("an output's name is empty")
    _refuse_to_replace(path, Path(source.name))
    if os.path.isdir(out) or out.endswith(("/", os.sep)) or not path.suffix:  # noqa: PTH112  # Path.is_dir can raise.
        yield lambda frame, picture: _write_into(path, frame, picture, inputs)
    elif path.suffix.lower() in Suffixes.RECORDINGS:
        check_replaceable(path, "video")
        with Recorder(path, source.fps, source=source) as recorder:
            yield _filming(recorder)
    elif path.suffix.lower() not in Suffixes.PICTURES:
        kinds = f"a video ({', '.join(Suffixes.RECORDINGS)}), a picture (.png, .jpg) or a folder"
        raise OutputError(f"{out}: cannot write: unknown extension; name {kinds}")
    elif source.length == 1:
        yield lambda frame, picture: _write(path, frame, picture)
    else:
        raise OutputError(f"{out}: cannot write many frames to one picture; name a video (.mp4) or a folder")


def _filming(recorder: Recorder) -> Writer:
    lap_s = 0.0

    def film(frame: Frame[Any], picture: Bytes) -> None:
        nonlocal lap_s
        if frame.index == 0:  # Through a loop, time runs on. The sound is found by the source's own.
            lap_s = frame.time_s
        recorder.write(picture, frame.time_s - lap_s)

    return film


def _write_into(folder: Path, frame: Frame[Any], picture: Bytes, inputs: Sequence[PathLike]) -> None:
    if frame.path is None:
        name = f"{frame.index:06d}.jpg"
    else:  # The old extension stays, or a.gif and a.bmp would become one file.
        name = frame.path.name + ("" if frame.path.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{folder}: cannot make the folder: {cause_of(error)}") from error
    refuse_clashes([folder / name], inputs)
    _write(folder / name, frame, picture)


def _write(path: Path, frame: Frame[Any], picture: Bytes) -> None:
    if frame.path is not None:
        _refuse_to_replace(path, frame.path)
    check_replaceable(path, "picture")
    write_picture(path, picture)


def _refuse_to_replace(out: Path, source: Path) -> None:
    try:
        same = out.samefile(source)
    except OSError:  # One of them does not exist.
        return
    if same:
        raise OutputError(f"{out}: cannot write: that would replace the source")
