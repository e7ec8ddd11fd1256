"""recognizer-track: find and follow targets in a camera, video, picture or folder."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

import recognizer
from recognizer import Camera, InputError, Model, Sighting, Tracker, parse_length
from recognizer.drawing import Canvas
from recognizer.sources import Frame, list_cameras, open_source
from recognizer_app.aliases import Bytes, Smoothing
from recognizer_app.cli.annotated import Writer, annotated_output
from recognizer_app.cli.common import new_app, parse_pair, printable, run, say
from recognizer_app.cli.playback import Interruption, frames_of
from recognizer_app.cli.track_report import Report
from recognizer_app.streams import DEFAULT_PORT, OscStream, Record, WebSocketStream, frame_record, to_json

_Optics = Callable[[int, int], Camera | None]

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
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help="A .ferns file, or a bundled model's name.")],
    source: Annotated[
        str, typer.Option(metavar="S", help="A camera's index or name; a video, picture or folder; demo or demo:NAME.")
    ],
    json: Annotated[bool, typer.Option("--json", help="Print one line of JSON a frame, and nothing else.")] = False,
    out: Annotated[
        str | None,
        typer.Option("--out", "-o", metavar="PATH", help="Write annotated frames to a video, picture or folder."),
    ] = None,
    osc: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Send each frame's results as OSC.")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Serve a WebSocket and a 3D page to this computer.")] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", help=f"The port for --serve, instead of {DEFAULT_PORT}.")
    ] = None,
    three_js: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="three.js's build folder, for the page without the internet.")
    ] = None,
    calibration: Annotated[Path | None, typer.Option(metavar="FILE", help="An OpenCV or ROS calibration.")] = None,
    fov: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="Field of view across the longer side; 60 by default.")
    ] = None,
    width: Annotated[
        list[str] | None,
        typer.Option(metavar="LENGTH", help="Printed width, such as 21cm: for all models, or for each."),
    ] = None,
    smoothing: Annotated[Smoothing, typer.Option(help="How the pose is smoothed.")] = "responsive",
    resolution: Annotated[str | None, typer.Option(metavar="WxH", help="The camera's or demo's frame size.")] = None,
    each_frame: Annotated[
        bool | None,
        typer.Option("--each-frame/--follow", help="Search each frame on its own. That is the default for folders."),
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Start a file or the demo again at its end.")] = False,
    _cameras: Annotated[
        bool, typer.Option("--list-cameras", callback=_show_cameras, is_eager=True, help="List the cameras and exit.")
    ] = False,
) -> int:
    """Find and follow pictures. To try it with no camera: recognizer-track coffee --source demo --out demo.mp4"""
    if calibration is not None and fov is not None:
        raise typer.BadParameter("give --calibration or --fov, not both")
    if not serve and (port is not None or three_js is not None):
        raise typer.BadParameter("--port and --three-js need --serve")
    targets = _load(models, width or [])
    # A reader that leaves, such as `head`, is a normal end. typer would make it exit code 1.
    with Interruption() as interruption, suppress(BrokenPipeError), ExitStack() as stack:
        frames = stack.enter_context(
            open_source(_with_demo(source, models), resolution=parse_pair(resolution, "--resolution", "1280x720"))
        )
        alone = not frames.continuous if each_frame is None else each_frame
        follower = _Follower(targets, _optics(calibration, fov, frames.camera), smoothing, alone)
        outputs = _Outputs(
            files=None if out is None else stack.enter_context(annotated_output(out, frames)),
            osc=None if osc is None else stack.enter_context(OscStream(osc)),
            web=stack.enter_context(WebSocketStream(DEFAULT_PORT if port is None else port, three_js))
            if serve
            else None,
        )
        if outputs.web is not None:
            say(f"Serving on {outputs.web.url}")
        report = None if json else stack.enter_context(Report(frames, [target.name for target in targets]))
        for frame in frames_of(frames, interruption, loop=loop, real_time=serve or osc is not None):
            sightings, camera = follower.update(frame)
            interruption.defer()
            record = outputs.send(frame, sightings, camera)
            if report is None:
                print(to_json(record), flush=True)
            else:
                report.add(frame, sightings, camera)
        stack.close()  # The video must be complete before the summary says so.
        if report is not None:
            report.summarise(out)
    return interruption.exit_code


@dataclass
class _Follower:
    """A tracker for each frame size in turn, since a folder's pictures differ and a webcam can change."""

    models: list[Model]
    optics: _Optics
    smoothing: Smoothing
    each_frame: bool
    _tracker: Tracker | None = None
    _size: tuple[int, ...] = ()

    def update(self, frame: Frame[Bytes]) -> tuple[list[Sighting], Camera]:
        height, width = frame.image.shape[:2]
        if self._tracker is None or self._size != (width, height):
            self._tracker = Tracker(self.models, camera=self.optics(width, height), smoothing=self.smoothing)
            self._size = width, height
        elif self.each_frame or frame.index == 0:  # The second is a loop's cut.
            self._tracker.reset()
        sightings = self._tracker.update(frame.image, frame.time_s)
        assert self._tracker.camera is not None
        return sightings, self._tracker.camera


@dataclass(frozen=True)
class _Outputs:
    files: Writer | None
    osc: OscStream | None
    web: WebSocketStream | None

    def send(self, frame: Frame[Bytes], sightings: list[Sighting], camera: Camera) -> Record:
        """Give a frame's results to each output, the live ones first, and return its record."""
        record = frame_record(frame, sightings, camera)
        if self.osc is not None:
            self.osc.send(record)
        if self.web is not None:
            self.web.send(record, frame.image)
        if self.files is not None:
            canvas = Canvas(frame.image, camera)
            for sighting in sightings:
                canvas.cube(sighting)
                canvas.outline(sighting)
            self.files(frame, canvas.image)
        return record


def _optics(calibration: Path | None, fov_degrees: float | None, known: Camera | None) -> _Optics:
    """Return what gives the camera for a frame size. None leaves the guess to the tracker."""
    if fov_degrees is not None:
        return lambda width, height: Camera.guess(width, height, fov_degrees)
    if calibration is None:
        return lambda *_: known
    camera = Camera.load(calibration)

    def scaled(width: int, height: int) -> Camera:
        try:
            return camera.scaled_to(width, height)
        except InputError as error:
            raise InputError(f"{calibration}: {error}") from error

    return scaled


def _load(names: list[str], widths: list[str]) -> list[Model]:
    if len(widths) not in (0, 1, len(names)):
        raise typer.BadParameter(f"give --width once, or once for each of the {len(names)} models")
    try:
        metres = [parse_length(text) for text in widths]
    except InputError as error:
        raise InputError(f"--width: {error}") from error
    models = [recognizer.load(name) for name in names]
    return [model.with_width(metres[i % len(metres)]) for i, model in enumerate(models)] if metres else models


def _with_demo(source: str, models: list[str]) -> str:
    """Let a plain `demo` show the first bundled model that was asked for."""
    shown = [name for name in models if name in recognizer.bundled_models()] if source == "demo" else []
    return f"demo:{shown[0]}" if shown else source


def main() -> None:
    run(app)
