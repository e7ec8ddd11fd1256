"""recognizer-depth: label body parts in depth frames, and train the model that does it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from numpy.typing import NDArray

from recognizer import Camera, InputError, OutputError, Progress, depth
from recognizer.io import Suffixes, files_in, write_picture
from recognizer.sources import Frame, open_depth_source, read_depth, read_labels
from recognizer_app.aliases import ProgressCallback
from recognizer_app.cli.common import new_app, printable, progress_bar, run, say
from recognizer_app.cli.outputs import place_of
from recognizer_app.cli.playback import Interruption, frames_of
from recognizer_app.errors import cause_of

_DEFAULT_FRAMES = 10_000
_Calibration = Annotated[Path | None, typer.Option(metavar="FILE", help="An OpenCV or ROS calibration.")]
_Intrinsics = Annotated[str | None, typer.Option(metavar="FX,FY,CX,CY", help="The depth camera's, in pixels.")]
_Fov = Annotated[float | None, typer.Option(metavar="DEGREES", help="Field of view across the longer side.")]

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
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FOLDER", help="Write coloured parts and skeletons here.")
    ] = None,
    labels: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write pictures of part numbers here.")] = None,
    calibration: _Calibration = None,
    intrinsics: _Intrinsics = None,
    fov: _Fov = None,
) -> int:
    """Label the person in each frame. Depth is in millimetres or metres."""
    optics, body_model = _Optics(calibration, intrinsics, fov), depth.load(model)
    with Interruption() as interruption, suppress(BrokenPipeError), open_depth_source(source) as frames:
        _make_folders([folder for folder in (out, labels) if folder is not None], Path(source))
        names: set[str] = set()
        for frame in frames_of(frames, interruption):
            with _blaming(frame.path or source):
                camera = optics.camera(frame.image, frames.camera)
                body = body_model.label(frame.image, camera)
            interruption.defer()
            name = _picture_name(frame, names)
            if out is not None:
                picture = depth.colour_labels(body.labels)
                depth.draw_skeleton(picture, body.joints, camera)
                write_picture(out / name, picture)
            if labels is not None:
                write_picture(labels / name, body.labels)
            print(json.dumps(_record(frame, body)) if as_json else _summary(frame, body), flush=True)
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
    calibration: _Calibration = None,
    intrinsics: _Intrinsics = None,
    fov: _Fov = None,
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
    optics, checkpoint = _Optics(calibration, intrinsics, fov), Path(f"{out}.checkpoint")
    _check_output(out, checkpoint, resume)
    pairs = _pairs(own_depth, labels) if own_depth and labels else []
    poses = depth.read_poses(_bvh_files(bvh)) if bvh else None
    if start is None:
        model = depth.BodyModel(replace(depth.DEFAULT_OPTIONS, **changes))
    else:
        model = depth.load(None if start == "bundled" else start)
    last_frame = model.frames_seen + frames
    model = _resumed(checkpoint, model, last_frame) if resume else model
    with progress_bar("Training") as progress:
        depth.train(model, last_frame - model.frames_seen, poses, checkpoint=checkpoint, progress=progress)
        _learn_pairs(model, pairs, optics, progress)
    model.save(out)
    checkpoint.unlink(missing_ok=True)
    print(printable(f"{out}: {model.frames_seen:,} frames, {model.forest.leaf_count:,} leaves"))


class _Optics:
    """The camera that the options describe."""

    def __init__(self, calibration: Path | None, intrinsics: str | None, fov: float | None) -> None:
        if sum(option is not None for option in (calibration, intrinsics, fov)) > 1:
            raise typer.BadParameter("give only one of --calibration, --intrinsics and --fov")
        self._calibrated = None if calibration is None else Camera.load(calibration)
        self._fov, self._intrinsics, self._warned = fov, None, False
        if intrinsics is not None:
            try:
                fx, fy, cx, cy = map(float, intrinsics.split(","))
            except ValueError as error:
                raise typer.BadParameter("--intrinsics takes four numbers, such as 571,571,319.5,239.5") from error
            self._intrinsics = Camera(fx, fy, cx, cy, width=1, height=1)

    def camera(self, image: NDArray[Any], own: Camera | None = None) -> Camera:
        height, width = image.shape
        if self._intrinsics is not None:
            return replace(self._intrinsics, width=width, height=height)
        if self._fov is not None:
            return Camera.guess(width, height, self._fov)
        if not (self._calibrated or own or self._warned):
            self._warned = True
            say("Assuming a Kinect's field of view. For another camera, give --intrinsics, --calibration or --fov.")
        return depth.fitted_camera(self._calibrated or own, image)


@contextmanager
def _blaming(name: object) -> Iterator[None]:
    """Put a file's name before an error about the array that came from it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _make_folders(folders: list[Path], source: Path) -> None:
    taken = {place_of(source.parent if source.is_file() else source)}
    for folder in folders:
        if place_of(folder) in taken:
            raise OutputError(f"{folder}: pictures would replace others of the same name; choose a folder of their own")
        taken.add(place_of(folder))
    for folder in folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{folder}: cannot make the folder: {cause_of(error)}") from error


def _picture_name(frame: Frame[Any], taken: set[str]) -> str:
    if frame.path is None:
        return f"{frame.index:06}.png"
    stem = frame.path.name if frame.path.stem.casefold() in taken else frame.path.stem  # As for a.npy beside a.png.
    taken.add(stem.casefold())
    return f"{stem}.png"


def _record(frame: Frame[Any], body: depth.Body) -> dict[str, Any]:
    return {
        "frame": frame.index,
        "time": round(frame.time_s, 6),
        "file": None if frame.path is None else frame.path.name,
        "joints": {name: np.round(xyz, 4).tolist() for name, xyz in body.joints.items()},
        "confidence": {name: round(value, 3) for name, value in body.joint_confidence.items()},
    }


def _summary(frame: Frame[Any], body: depth.Body) -> str:
    name = printable(frame.path.name) if frame.path else f"frame {frame.index}"
    if not body.joints:
        return f"{name}: nobody"
    seen = sum(value >= 0.5 for value in body.joint_confidence.values())
    return f"{name}: a person at {body.joints['torso'][2]:.2f} m; {seen} of {len(body.joints)} joints clearly seen"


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
    model: depth.BodyModel, pairs: list[tuple[Path, Path]], optics: _Optics, progress: ProgressCallback
) -> None:
    for done, index in enumerate(np.random.default_rng(0).permutation(len(pairs))):  # A video's frames are too alike.
        progress(Progress("your frames", done / len(pairs)))
        depth_path, labels_path = pairs[index]
        frame, labels = read_depth(depth_path), read_labels(labels_path)
        with _blaming(depth_path):
            camera = optics.camera(frame)
        with _blaming(labels_path):
            model.learn(frame, labels, camera)


def main() -> None:
    run(app)
