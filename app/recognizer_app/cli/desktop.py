"""recognizer: the desktop app."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from recognizer_app.gui.requirements import import_failure


def desktop(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL]...", help="A .toml project, a model or collection, a picture or a folder."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="S", help="A camera's index or name; a video, picture or folder; demo or demo:NAME."),
    ] = None,
) -> int:
    """Open the app: drop in a picture, watch it train, and hold it up to the camera.

    A project is opened, and each other MODEL joins it. To try it with no camera: recognizer --source demo
    """
    from recognizer.io import hide_passwords
    from recognizer_app.gui.launch import run

    if any(hide_passwords(model) != model and not os.path.lexists(model) for model in models or []):
        raise typer.BadParameter("a camera's address goes after --source")  # The list would show it as a name.
    return run(models or [], source)


def main() -> None:
    gc.disable()  # Until the window is built: collecting during the imports only delays it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Likewise: until then there is nothing to put away.
    try:  # Both Qt and OpenCV need libraries of the system's, so neither is imported before this point.
        from recognizer_app.cli.common import new_app, run

        app = new_app()
        app.command()(desktop)
        run(app)
    except ImportError as error:
        sys.exit(f"error: {import_failure(error)}")
