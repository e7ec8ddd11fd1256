"""recognizer-export: a static site that tracks the models in a phone's browser."""

from contextlib import ExitStack
from pathlib import Path
from time import sleep
from typing import Annotated, Literal

import typer

from recognizer import OutputError
from recognizer_app.cli.common import Force, long_progress, new_app, printable, run, say
from recognizer_app.cli.models import MODEL_HELP, project_of
from recognizer_app.web import InTheWayError, export_site, served

app = new_app()


@app.command()
def export(
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="Where the site goes.")],
    overlay: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]FILE", help="Lay a picture, animation, video or .glb on one target, or on all."),
    ] = None,
    fit: Annotated[
        Literal["cover", "contain", "stretch"], typer.Option(help="For an overlay of other proportions than the print.")
    ] = "cover",
    matte: Annotated[
        bool | None, typer.Option(help="Keep fingers in front of the overlay, if the phone is fast enough.")
    ] = None,
    copies: Annotated[
        int | None, typer.Option(metavar="N", help="How many prints of one target may have an overlay.")
    ] = None,
    three_js: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A copy of three.js to put in the site, for a .glb.")
    ] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then serve the site to this computer, until Ctrl-C.")] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port for --serve, instead of a free one.")
    ] = None,
    force: Force = False,
) -> None:
    """Make a web page that tracks the targets on a phone. To try it: recognizer-export coffee -o site --serve"""
    if port is not None and not serve:
        raise typer.BadParameter("--port needs --serve")
    project = project_of(models, overlays=overlay or [], fit=fit, matte=matte, copies=copies)
    with ExitStack() as stack:
        address = stack.enter_context(served(out, port or 0)) if serve else None  # A busy port fails before the work.
        with long_progress(str(out)) as progress:
            try:
                export_site(project, out, three_js=three_js, force=force, progress=progress)
            except InTheWayError as error:
                raise OutputError(f"{error}, or replace it with --force") from error
        print(printable(f"Wrote {out}. Put it on any HTTPS host, and open it on a phone."), flush=True)
        if address:
            say(f"Open {address} on this computer. Ctrl-C ends it.")
        while address:
            sleep(1)


def main() -> None:
    run(app)
