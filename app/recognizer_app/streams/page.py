"""The files that the WebSocket's port also serves: the three.js page."""

from importlib import resources
from typing import NamedTuple

from recognizer import InputError
from recognizer_app.aliases import PathLike
from recognizer_app.errors import cause_of
from recognizer_app.streams.three import THREE_URL, three_files

_HTML, _SCRIPT = "text/html; charset=utf-8", "text/javascript; charset=utf-8"


class File(NamedTuple):
    content_type: str
    text: str


def page_files(three_js: PathLike | None) -> dict[str, File]:
    """Return every file by its route. A request only looks one up, so that it cannot reach the disk.

    `three_js` is a copy of three.js, as `three_files` takes it, for use without the internet.
    """
    package = resources.files("recognizer_app.streams")
    page = (package / "page.html").read_text("utf-8")
    build = f"{THREE_URL}build" if three_js is None else ""
    files = {
        "/": File(_HTML, page.replace("THREE_URL", f"{build}/three.module.js")),
        "/page.js": File(_SCRIPT, (package / "page.js").read_text("utf-8")),
    }
    if three_js is not None:
        for path in three_files(three_js).values():
            try:
                files[f"/{path.name}"] = File(_SCRIPT, path.read_text("utf-8"))
            except (OSError, UnicodeError) as error:
                raise InputError(f"{path}: {cause_of(error)}") from error
    return files
