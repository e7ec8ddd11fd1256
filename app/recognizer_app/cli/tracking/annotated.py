"""Where `--out` goes: a video, a picture or a folder of pictures, as its name says."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recognizer import OutputError
from recognizer.io import FrameFolder, Suffixes, check_replaceable, refuse_clashes, write_picture
from recognizer.sources import Frame, Recorder, Source
from recognizer_app.aliases import Bytes, PathLike
from recognizer_app.loop.outlets import Writer, filming


@contextmanager
def annotated_output(
    out: str, source: Source[Any], inputs: Sequence[PathLike] = (), *, force: bool = False, mixing: bool = False
) -> Iterator[Writer]:
    """Yield the function that writes each of a source's frames to `out`. It spares the source and other `inputs`."""
    path = Path(out)
    if not out:
        raise OutputError("an output's name is empty")
    inputs = [*inputs, source.name]
    refuse_clashes([path], inputs)
    if os.path.isdir(out) or out.endswith(("/", os.sep)) or not path.suffix:  # noqa: PTH112  # Path.is_dir can raise.
        with FrameFolder(path, inputs, single=source.length == 1, force=force) as folder:
            yield lambda frame, take: folder.write(_name_of(frame), take.picture, frame.path)
    elif path.suffix.lower() in Suffixes.RECORDINGS:
        check_replaceable(path, "video", force=force)
        with Recorder(path, source.fps, source=source, mixing=mixing) as recorder:
            yield filming(recorder)
    elif path.suffix.lower() not in Suffixes.PICTURES:
        kinds = f"a video ({', '.join(Suffixes.RECORDINGS)}), a picture (.png, .jpg) or a folder"
        raise OutputError(f"{out}: cannot write: unknown extension; name {kinds}")
    elif source.length == 1:
        check_replaceable(path, "picture", force=force)
        yield lambda frame, take: _write(path, frame, take.picture)
    else:
        raise OutputError(f"{out}: cannot write many frames to one picture; name a video (.mp4) or a folder")


def _name_of(frame: Frame[Any]) -> str:
    if frame.path is None:
        return f"{frame.index:06d}.jpg"
    # The old extension stays, or a.gif and a.bmp would become one file.
    return frame.path.name + ("" if frame.path.suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg")


def _write(path: Path, frame: Frame[Any], picture: Bytes) -> None:
    if frame.path is not None:  # The source may be a folder that holds one picture.
        refuse_clashes([path], [frame.path])
    write_picture(path, picture)
