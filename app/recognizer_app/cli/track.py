"""recognizer-track: find and follow targets in a camera, video, picture or folder."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from recognizer import Project, Tracker, bundled_models
from recognizer.drawing import Matte, Stage
from recognizer.io import refuse_clashes
from recognizer.sources import DemoClip, Source, list_cameras, open_source
from recognizer_app.aliases import Bytes, Smoothing
from recognizer_app.cli.common import Force, new_app, parse_pair, printable, run, say
from recognizer_app.cli.models import MODEL_HELP, project_of
from recognizer_app.cli.playback import Interruption, Outputs, frames_of
from recognizer_app.cli.tracking.annotated import annotated_output
from recognizer_app.cli.tracking.artist import shapes_of, skipped_models
from recognizer_app.cli.tracking.optics import Calibrated, MirrorCheck, uncalibrated
from recognizer_app.cli.tracking.report import Report
from recognizer_app.loop.artist import Artist
from recognizer_app.loop.outlets import Outlets
from recognizer_app.loop.running import run_frames
from recognizer_app.streams import DEFAULT_PORT, exported, to_json
from recognizer_app.streams.three import THREE_JS_HELP

app = new_app()


def _show_cameras(asked: bool) -> None:
    if asked:
        cameras = list_cameras()
        for camera in cameras:
            print(printable(f"{camera.index}: {camera.name}"))
        if not cameras:
            say("No camera is connected. Try --source demo.")
        raise typer.Exit


@app.command()
def track(
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    source: Annotated[
        str,
        typer.Option(
            metavar="S", help="A camera's index, name or address; a video, picture or folder; demo or demo:NAME."
        ),
    ],
    json: Annotated[bool, typer.Option("--json", help="Print one line of JSON a frame, and nothing else.")] = False,
    out: Annotated[
        str | None,
        typer.Option("--out", "-o", metavar="PATH", help="Write annotated frames to a video, picture or folder."),
    ] = None,
    overlay: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE", help="A picture, film or sound for one target or all; or a folder of them."
        ),
    ] = None,
    fit: Annotated[
        Literal["cover", "contain", "stretch"], typer.Option(help="For an overlay of other proportions than the print.")
    ] = "cover",
    matte: Annotated[
        bool | None, typer.Option(help="Keep what is in front of a print in front of its overlay.")
    ] = None,
    light: Annotated[bool | None, typer.Option(help="Let the print's light fall on its overlay.")] = None,
    draw: Annotated[
        str | None,
        typer.Option(metavar="SHAPES", help="none, or some of outline,cube,axes. Without an overlay: outline,cube."),
    ] = None,
    matte_out: Annotated[
        str | None, typer.Option(metavar="PATH", help="As --out, but white where a print is seen and black elsewhere.")
    ] = None,
    export: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Write a .glb or .gltf scene, a .py script for Blender, or a .csv table."),
    ] = None,
    osc: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Send each frame's results as OSC.")] = None,
    osc_numbers: Annotated[
        bool, typer.Option("--osc-numbers", help="Send only numbers, under an OSC address for each target.")
    ] = False,
    serve: Annotated[bool, typer.Option("--serve", help="Serve a WebSocket and a 3D page to this computer.")] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", help=f"The port for --serve, instead of {DEFAULT_PORT}.")
    ] = None,
    three_js: Annotated[Path | None, typer.Option(metavar="FOLDER", help=THREE_JS_HELP)] = None,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A calibration from OpenCV, ROS or Kalibr, or an .npz.")
    ] = None,
    fov: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="Field of view across the longer side, if known.")
    ] = None,
    width: Annotated[
        list[str] | None,
        typer.Option(metavar="LENGTH", help="Printed width, such as 21cm: for all models, or for each."),
    ] = None,
    smoothing: Annotated[Smoothing, typer.Option(help="How the pose is smoothed.")] = "responsive",
    copies: Annotated[
        int | None, typer.Option(metavar="N", help="How many prints of one target may be reported.")
    ] = None,
    hold: Annotated[float, typer.Option(metavar="SECONDS", help="How long a missing print keeps its id.")] = 0.3,
    mirrored: Annotated[bool, typer.Option("--mirrored", help="The frames are a selfie camera's.")] = False,
    resolution: Annotated[str | None, typer.Option(metavar="WxH", help="The camera's or demo's frame size.")] = None,
    each_frame: Annotated[
        bool | None,
        typer.Option("--each-frame/--follow", help="Search each frame on its own. That is the default for folders."),
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Start a file or the demo again at its end.")] = False,
    force: Force = False,
    _cameras: Annotated[
        bool, typer.Option("--list-cameras", callback=_show_cameras, is_eager=True, help="List the cameras and exit.")
    ] = False,
) -> int:
    """Find and follow pictures. To try it with no camera: recognizer-track coffee --source demo --out demo.mp4"""
    if calibration is not None and fov is not None:
        raise typer.BadParameter("give --calibration or --fov, not both")
    if not serve and (port is not None or three_js is not None):
        raise typer.BadParameter("--port and --three-js need --serve")
    if osc_numbers and osc is None:
        raise typer.BadParameter("--osc-numbers needs --osc")
    if (overlay or draw) and out is None:
        raise typer.BadParameter("--overlay and --draw need --out")
    written = [path for path in (out, matte_out, *(export or [])) if path is not None]
    # A reader that leaves, such as `head`, is a normal end. typer would make it exit code 1.
    with _warnings_as_lines(), Interruption() as interruption, suppress(BrokenPipeError), ExitStack() as stack:
        project = project_of(
            models, widths=width or [], overlays=overlay or [], fit=fit, matte=matte, light=light, copies=copies
        )
        targets, inputs = project.models, [*project.files, *([calibration] if calibration else [])]
        refuse_clashes(written, inputs)
        stage = stack.enter_context(Stage(project))
        if out is not None:
            stage.check()
            if skipped := skipped_models(project):
                say(skipped)
        artist = Artist(stage, shapes_of(draw, with_overlay=any(map(stage.covers, targets.names))), mirrored)
        tracker = Tracker(targets, smoothing=smoothing, copies=project.copies, hold_s=hold, mirrored=mirrored)
        calibrated = None if calibration is None else Calibrated(calibration)
        size = parse_pair(resolution, "--resolution", "1280x720")
        if size is None and calibrated and source.partition(":")[0] != "demo":
            size = calibrated.resolution
        frames = stack.enter_context(_opened(source, project, size))
        refuse_clashes(written, [frames.name])
        outputs = stack.enter_context(Outputs(frames, interruption, loop=loop))
        outlets = Outlets(mirrored=mirrored)
        outlets.exports = [
            outputs.enter_context(exported(path, targets, source=frames, force=force)) for path in export or []
        ]
        if out is not None:
            writer = outputs.enter_context(annotated_output(out, frames, inputs, force=force, mixing=stage.has_sound))
            outlets.pictures.append((artist.take_of, writer))
        if matte_out is not None:
            writer = outputs.enter_context(annotated_output(matte_out, frames, inputs, force=force))
            outlets.pictures.append((partial(artist.matte_of, Matte(targets)), writer))
        outputs.enter_context(outlets)  # Last, so that its pictures are written before their files are closed.
        outlets.send_osc(osc, targets.names if osc_numbers else None)
        outlets.serve((DEFAULT_PORT if port is None else port) if serve else None, three_js)
        if outlets.web is not None:
            say(f"Serving on {outlets.web.url}")
        report = None if json else stack.enter_context(Report(frames, targets.names))
        mirror_check = MirrorCheck(targets, frames, wanted=not mirrored)
        played = frames_of(frames, interruption, loop=loop, real_time=serve or osc is not None)
        optics = calibrated or uncalibrated(fov, frames.camera)
        for result, record in run_frames(played, frames, tracker, optics, outlets, each_frame=each_frame):
            interruption.defer()
            if report is None:
                print(to_json(record), flush=True)
            else:
                report.add(result)
            mirror_check.add(result)
        stack.close()  # The video must be complete before the summary says so.
        if report is not None:
            report.summarise(written if outputs.finished else [])
        mirror_check.conclude()
    return interruption.exit_code


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    say_once = cache(say)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say_once(f"warning: {message}")
        yield


def _opened(source: str, project: Project, size: tuple[int, int] | None) -> Source[Bytes]:
    """Let a plain `demo` show the first bundled model that was asked for, or else the first target."""
    if source != "demo":
        return open_source(source, resolution=size)
    bundled = (entry.model for entry in project.targets if entry.enabled and entry.model in bundled_models())
    return DemoClip(next(bundled, None) or project.models[0], size)


def main() -> None:
    run(app)
