"""recognizer-export: a static site that tracks the models in a phone's browser."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from time import sleep
from typing import Annotated, Literal

import typer

from recognizer import OutputError
from recognizer_app.cli.common import Force, long_progress, new_app, printable, run, say
from recognizer_app.cli.models import MODEL_HELP, project_of
from recognizer_app.streams.three import THREE_JS_HELP
from recognizer_app.web import QR_FILES, InTheWayError, export_site, is_archive, served, served_to_phones

app = new_app()


@app.command()
def export(
    models: Annotated[list[str], typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="FOLDER", help="Where the site goes: a folder, or a .zip file."),
    ] = None,
    overlay: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="A picture, film, .glb or sound for one target, or for all. A folder's files go to their namesakes.",
        ),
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
    three_js: Annotated[Path | None, typer.Option(metavar="FOLDER", help=THREE_JS_HELP)] = None,
    phone: Annotated[
        bool, typer.Option("--phone", help="Then serve the site to phones on your network, until Ctrl-C.")
    ] = False,
    serve: Annotated[bool, typer.Option("--serve", help="Then serve the site to this computer, until Ctrl-C.")] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="The port to serve on, instead of a free one.")
    ] = None,
    force: Force = False,
) -> None:
    """Make a web page that tracks the targets on a phone. To try it on yours: recognizer-export coffee --phone"""
    _check_usage(out, port, serve=serve, phone=phone)
    project = project_of(models, overlays=overlay or [], fit=fit, matte=matte, copies=copies)
    with ExitStack() as stack:
        place = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="recognizer-site-")))
        address = stack.enter_context(served(place, port or 0)) if serve else None  # A busy port fails before the work.
        invitation = stack.enter_context(served_to_phones(place, port or 0)) if phone else None
        with long_progress(str(out or "The site")) as progress:
            try:
                export_site(project, place, three_js=three_js, force=force, progress=progress)
            except InTheWayError as error:
                raise OutputError(f"{error}, or replace it with --force") from error
        if out:
            print(printable(f"Wrote {out}. Put it on any HTTPS host, and open it on a phone."), flush=True)
        if out and project.url:
            print(printable(f"Its {' and '.join(QR_FILES)} lead to {project.url}: print one."), flush=True)
        if address:
            say(f"Open {address} on this computer. Ctrl-C ends it.")
        if invitation:
            print(invitation.for_terminal(colour=sys.stdout.isatty()), flush=True)
        while serve or phone:
            sleep(1)


def _check_usage(out: Path | None, port: int | None, *, serve: bool, phone: bool) -> None:
    if serve and phone:
        raise typer.BadParameter("give --serve or --phone, not both")
    if not (serve or phone):
        if out is None:
            raise typer.BadParameter("say where the site goes with -o, or try it with --phone or --serve")
        if port is not None:
            raise typer.BadParameter("--port needs --serve or --phone")
    elif out is not None and is_archive(out):
        raise typer.BadParameter("a .zip file cannot be served: give -o a folder, or leave it out")


def main() -> None:
    run(app)
