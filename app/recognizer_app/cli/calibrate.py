"""recognizer-calibrate: make a printable board, and calibrate a camera from views of it."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from recognizer import InputError, Progress
from recognizer.calibration import Calibration, Calibrator, write_board
from recognizer.io import atomic_output, check_replaceable, refuse_clashes
from recognizer.sources import Source, open_source
from recognizer_app.aliases import Bytes
from recognizer_app.cli.common import Force, new_app, parse_pair, printable, progress_bar, run, say
from recognizer_app.cli.playback import Interruption, frames_of

_MAX_VIDEO_FRAMES = 400  # A longer video is sampled evenly: neighbouring frames show the same view.

app = new_app()


@app.command()
def calibrate(
    board: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the board: a .pdf to print, or a .png for a screen.")
    ] = None,
    paper: Annotated[
        Literal["a4", "letter", "a3"], typer.Option(case_sensitive=False, help="For the board's PDF.")
    ] = "a4",
    source: Annotated[
        str | None, typer.Option(metavar="S", help="A camera's index or name, a video or a folder, showing the board.")
    ] = None,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="The calibration to write: .yaml, .xml or .json.")
    ] = Path("camera.yaml"),
    resolution: Annotated[str | None, typer.Option(metavar="WxH", help="To ask of a camera.")] = None,
    chessboard: Annotated[
        str | None, typer.Option(metavar="CxR", help="Look for a plain chessboard with so many inner corners, as 9x6.")
    ] = None,
    force: Force = False,
) -> int:
    """Measure a camera's focal length and lens distortion.

    First print the board (--board board.pdf). Then show it to the camera (--source 0), and follow the advice.
    """
    if (board is None) == (source is None):
        raise typer.BadParameter("give --board board.pdf to make the board, or --source to calibrate from it")
    if board is not None:
        check_replaceable(board, "pdf" if board.suffix.lower() == ".pdf" else "picture", force=force)
        write_board(board, paper)
        print(printable(f"Wrote {board}. Keep the board flat, and run: recognizer-calibrate --source 0"))
        return 0
    assert source is not None
    if out.suffix.lower() not in (".yaml", ".yml", ".xml", ".json"):  # Nor can a slip then overwrite the video.
        raise InputError(f"{out}: a calibration's name must end in .yaml, .yml, .xml or .json")
    refuse_clashes([out], [source])
    check_replaceable(out, "calibration", force=force)
    calibrator = Calibrator(parse_pair(chessboard, "--chessboard", "9x6"))
    size = parse_pair(resolution, "--resolution", "1280x720")
    # The output is opened first, so that nobody waves a board about only to hear that it cannot be written.
    with Interruption() as interruption, atomic_output(out) as scratch, open_source(source, resolution=size) as frames:
        found = _collect(frames, calibrator, interruption)
        calibration = _solve(calibrator, frames.name, interruption, plain=chessboard is not None)
        calibration.camera.save(scratch)
    _summarise(calibration, found, out)
    if not calibrator.ready:
        say(f"More views would make it better. {calibrator.advice}")
    return int(interruption.skipped)


def _collect(frames: Source[Bytes], calibrator: Calibrator, interruption: Interruption) -> list[bool]:
    """Read a file to its end, or a camera until there are enough views. Return which frames showed the board."""
    found: list[bool] = []
    every = (frames.length or 0) // _MAX_VIDEO_FRAMES + 1 if frames.continuous else 1
    if frames.live:
        say("Move and tilt the board slowly. Left and right are as the camera sees them. Ctrl-C finishes early.")
    with progress_bar(frames.name) as report:
        for frame in frames_of(frames, interruption):
            if frame.index % every:
                continue
            try:
                feedback = calibrator.add(frame.image)
            except InputError as error:
                if frames.continuous:
                    raise InputError(f"{frames.name}: {error}") from error
                interruption.skip(f"{frame.path}: {error}")
                continue
            found.append(len(feedback.corners) > 0)
            if not frames.live:
                report(Progress(f"{calibrator.views} views", frame.index / (frames.length or float("inf"))))
                continue
            interruption.defer()
            report(Progress(f"{calibrator.views} views. {feedback.advice}", calibrator.progress))
            if calibrator.ready:
                break
    return found


def _solve(calibrator: Calibrator, source: str, interruption: Interruption, *, plain: bool) -> Calibration:
    try:
        return calibrator.calibrate()
    except InputError as error:
        if interruption.stop_code:
            say(f"Nothing was written: {error}")
            raise typer.Exit(interruption.stop_code) from error
        hint = "" if calibrator.views or plain else " (for a plain chessboard, see --chessboard)"
        raise InputError(f"{source}: {error}{hint}") from error


def _summarise(calibration: Calibration, found: list[bool], out: Path) -> None:
    camera = calibration.camera
    rows = {
        "Board": f"found in {sum(found)} of {len(found)} frames",
        "Resolution": f"{camera.width} x {camera.height}",
        "Focal length": f"{camera.fx:.1f}, {camera.fy:.1f} px (to {calibration.focal_uncertainty:.2%})",
        "Field of view": "{:.1f} x {:.1f} degrees".format(*camera.fov_degrees),
        "Principal point": f"{camera.cx:.1f}, {camera.cy:.1f}",
        "Distortion": ", ".join(f"{value:.4f}" for value in camera.distortion),
        "Error": f"{calibration.error_px:.2f} px RMS over {calibration.views} views",
    }
    for title, value in rows.items():
        print(f"{title:<16} {value}")
    print(printable(f"Wrote {out}. Give it to recognizer-track with --calibration."))


def main() -> None:
    run(app)
