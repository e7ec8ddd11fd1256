"""recognizer-depth: label body parts in depth frames, and train the model that does it."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from numpy.typing import NDArray

from recognizer import Camera, InputError, OutputError, Progress, depth
from recognizer.io import FrameFolder, Suffixes, check_replaceable, files_in, refuse_clashes
from recognizer.sources import Frame, Recorder, Source, open_depth_source, read_depth, read_labels
from recognizer_app.aliases import ProgressCallback
from recognizer_app.cli.common import Force, new_app, printable, progress_bar, run, say
from recognizer_app.cli.depth_input import (
    Calibration,
    DepthInput,
    DepthScale,
    Fov,
    Intrinsics,
    Mirrored,
    Rotate,
    depth_format,
)
from recognizer_app.cli.playback import Interruption, Outputs, frames_of
from recognizer_app.streams import OscStream
from recognizer_app.streams.people import PeopleMessages, people_record

_DEFAULT_FRAMES = 10_000
_VIDEO_ENDINGS = (
    *Suffixes.RECORDINGS,
    ".webm",
    ".gif",
    ".m4v",
    ".mpg",
)  # The last are refused by name, not made folders.

app = new_app()


@app.callback()
def _about() -> None:
    """Label body parts and find 3D joints in depth frames, and train the model that does it."""


@app.command()
def label(
    source: Annotated[
        str, typer.Argument(help="A 16-bit PNG, TIFF or .npy file; a folder; a RealSense recording; or realsense.")
    ],
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A .forest file, instead of the bundled.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON a frame, and nothing else.")] = False,
    people: Annotated[int, typer.Option(min=1, metavar="N", help="Report up to N people, the most prominent.")] = 1,
    osc: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Send the joints as OSC.")] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="PATH", help="Draw the people: into a video, such as x.mp4, or a folder."),
    ] = None,
    labels: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write pictures of part numbers here.")] = None,
    calibration: Calibration = None,
    intrinsics: Intrinsics = None,
    fov: Fov = None,
    depth_scale: DepthScale = None,
    mirrored: Mirrored = False,
    rotate: Rotate = 0,
    force: Force = False,
) -> int:
    """Label the people in each frame. Depth is in millimetres or metres, unless --depth-scale says otherwise."""
    given = DepthInput(calibration, intrinsics, fov, depth_format(depth_scale, mirrored, rotate))
    body_model, tracker, anybody = depth.load(model), depth.PeopleTracker(), False
    with Interruption() as interruption, suppress(BrokenPipeError), ExitStack() as stack:
        frames, sample = stack.enter_context(open_depth_source(source)), None
        stream, messages = None if osc is None else stack.enter_context(OscStream(osc)), PeopleMessages()
        inputs = [Path(frames.name), *filter(None, (model, calibration))]
        refuse_clashes(filter(None, (out, labels)), inputs)
        outputs = stack.enter_context(Outputs(frames, interruption))
        pictures = _Pictures(out, labels, given.stored, frames, inputs, outputs, force)
        for count, frame in enumerate(frames_of(frames, interruption, real_time=osc is not None), 1):
            with _blaming(frame.path or source):
                metres, camera = given.read(frame.image, frames.camera)
                found = tracker.update(body_model.people(metres, camera, limit=people), frame.time_s)
            interruption.defer()
            pictures.write(frame, metres, found, camera)
            record, anybody = people_record(frame, found), anybody or bool(found)
            if stream is not None:
                stream.send_messages(messages.of(record))
            print(json.dumps(record) if as_json else _summary(frame, found), flush=True)
            sample = frame if count.bit_count() == 1 else sample  # One from the later half, however long the run.
        if sample is not None and not anybody:
            say(given.advice(body_model, sample.image, frames.camera))
    return interruption.exit_code


@app.command()
def train(
    bvh: Annotated[list[Path] | None, typer.Argument(help="BVH files, or folders of them. None are needed.")] = None,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The model to write.")] = Path("body.forest"),
    frames: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help=f"Frames to render: {_DEFAULT_FRAMES:,}, or none with --depth."),
    ] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Continue this .forest file, or 'bundled'.")
    ] = None,
    own_depth: Annotated[Path | None, typer.Option("--depth", metavar="FOLDER", help="Your own depth frames.")] = None,
    labels: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Their label pictures, named alike.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on where the same command was stopped.")] = False,
    trees: Annotated[
        int | None, typer.Option(min=1, max=100, metavar="N", help="In a new model; 6 by default.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Of a new model; 0 by default.")] = None,
    calibration: Calibration = None,
    intrinsics: Intrinsics = None,
    fov: Fov = None,
    depth_scale: DepthScale = None,
    mirrored: Mirrored = False,
    rotate: Rotate = 0,
    force: Force = False,
) -> None:
    """Train a model on rendered people, then on your own labelled frames if there are any."""
    changes: dict[str, Any] = {name: value for name, value in (("trees", trees), ("seed", seed)) if value is not None}
    frames = frames if frames is not None else 0 if own_depth else _DEFAULT_FRAMES
    if start is not None and changes:
        raise typer.BadParameter("--trees and --seed are for a new model, and do not go with --from")
    if (own_depth is None) != (labels is None):
        raise typer.BadParameter("--depth and --labels go together")
    if frames == 0 and (bvh or own_depth is None):
        raise typer.BadParameter("give --frames a number above 0" + (", or leave out the BVH files" if bvh else ""))
    if trees is not None and trees > depth.DEFAULT_OPTIONS.trees:  # More trees share the same memory.
        changes["fringe"] = depth.DEFAULT_OPTIONS.fringe * depth.DEFAULT_OPTIONS.trees // trees
    given = DepthInput(calibration, intrinsics, fov, depth_format(depth_scale, mirrored, rotate))
    checkpoint = Path(f"{out}.checkpoint")
    _check_output(out, checkpoint, resume)
    pairs = _pairs(own_depth, labels) if own_depth and labels else []
    motions = _bvh_files(bvh or [])
    refuse_clashes([out], [*motions, *chain.from_iterable(pairs), *([calibration] if calibration else [])])
    check_replaceable(out, "forest", force=force)
    poses = depth.read_poses(motions) if motions else None
    if start is None:
        model = depth.BodyModel(replace(depth.DEFAULT_OPTIONS, **changes))
    else:
        model = depth.load(None if start == "bundled" else start)
    last_frame = model.frames_seen + frames
    model = _resumed(checkpoint, model, last_frame) if resume else model
    with progress_bar("Training") as progress:
        depth.train(model, last_frame - model.frames_seen, poses, checkpoint=checkpoint, progress=progress)
        _learn_pairs(model, pairs, given, progress)
    model.save(out)
    checkpoint.unlink(missing_ok=True)
    print(printable(f"{out}: {model.frames_seen:,} frames, {model.forest.leaf_count:,} leaves"))


class _Pictures:
    """What --out and --labels write."""

    def __init__(
        self, out: Path | None, labels: Path | None, stored: depth.DepthFormat, source: Source[Any],
        inputs: list[Path], outputs: ExitStack, force: bool,
    ) -> None:  # fmt: skip
        def opened(folder: Path | None) -> FrameFolder | None:
            if folder is None:
                return None
            return outputs.enter_context(FrameFolder(folder, inputs, single=source.length == 1, force=force))

        self._video: Recorder | None = None
        if out is not None and out.suffix.lower() in _VIDEO_ENDINGS and not out.is_dir():
            check_replaceable(out, "video", force=force)
            self._video = outputs.enter_context(Recorder(out, source.fps, durable=source.live))
        self._folder, self._labels = opened(None if self._video else out), opened(labels)
        self._stored, self._names = stored, set[str]()

    def write(self, frame: Frame[Any], metres: NDArray[Any], people: list[depth.Body], camera: Camera) -> None:
        name = _picture_name(frame, self._names)
        if self._video is not None:
            self._video.write(depth.draw_people(metres, people, camera), frame.time_s)
        if self._folder is not None:
            self._folder.write(name, depth.draw_people(metres, people, camera), frame.path)
        if self._labels is not None:
            self._labels.write(name, self._stored.as_stored(depth.merged_labels(people, metres.shape)), frame.path)


@contextmanager
def _blaming(name: object) -> Iterator[None]:
    """Put a file's name before an error about the array that came from it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _picture_name(frame: Frame[Any], taken: set[str]) -> str:
    if frame.path is None:
        return f"{frame.index:06}.png"
    stem = frame.path.name if frame.path.stem.casefold() in taken else frame.path.stem  # As for a.npy beside a.png.
    taken.add(stem.casefold())
    return f"{stem}.png"


def _summary(frame: Frame[Any], people: list[depth.Body]) -> str:
    name = printable(frame.path.name) if frame.path else f"frame {frame.index}"
    return f"{name}: {'. And '.join(map(_described, people)) or 'nobody'}"


def _described(person: depth.Body) -> str:
    seen = sum(value >= 0.5 for value in person.joint_confidence.values())
    return f"a person at {person.joints['torso'][2]:.2f} m; {seen} of {len(person.joints)} joints clearly seen"


def _check_output(out: Path, checkpoint: Path, resume: bool) -> None:
    """Fail now rather than after minutes of training."""
    if out.is_dir() or not out.parent.is_dir():
        raise OutputError(
            f"{out}: cannot write: " + ("it is a folder" if out.is_dir() else "its folder does not exist")
        )
    if checkpoint.exists() and not resume:
        raise OutputError(f"{checkpoint}: an earlier run was stopped; add --resume to carry on, or delete this file")


def _resumed(checkpoint: Path, start: depth.BodyModel, last_frame: int) -> depth.BodyModel:
    model = depth.load(checkpoint)
    if model.forest.options != start.forest.options or not start.frames_seen <= model.frames_seen <= last_frame:
        raise InputError(f"{checkpoint}: it is from a run with other options; repeat those, or delete this file")
    return model


def _bvh_files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = sorted(path.rglob("[!.]*.[bB][vV][hH]")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: the folder holds no BVH files")
        files += found
    return files


def _pairs(depth_folder: Path, labels_folder: Path) -> list[tuple[Path, Path]]:
    labels = {path.stem: path for path in files_in(labels_folder, Suffixes.DEPTH)}
    frames = files_in(depth_folder, Suffixes.DEPTH)
    if missing := [path for path in frames if path.stem not in labels]:
        raise InputError(f"{missing[0]}: {labels_folder} holds no label picture of that name")
    return [(path, labels[path.stem]) for path in frames]


def _learn_pairs(
    model: depth.BodyModel, pairs: list[tuple[Path, Path]], given: DepthInput, progress: ProgressCallback
) -> None:
    for done, index in enumerate(np.random.default_rng(0).permutation(len(pairs))):  # A video's frames are too alike.
        progress(Progress("your frames", done / len(pairs)))
        depth_path, labels_path = pairs[index]
        frame, labels = read_depth(depth_path), read_labels(labels_path)
        with _blaming(depth_path):
            metres, camera = given.read(frame)
        with _blaming(labels_path):
            model.learn(metres, given.stored.upright(labels), camera)


def main() -> None:
    run(app)
