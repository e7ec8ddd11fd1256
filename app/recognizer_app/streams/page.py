"""The files that the WebSocket's port also serves: the three.js page."""

from importlib import resources
from pathlib import Path
from typing import NamedTuple

from recognizer import InputError
from recognizer_app.aliases import PathLike
from recognizer_app.errors import cause_of

THREE_VERSION = "0.188.0"

_THREE_URL = f"https://cdn.jsdelivr.net/npm/three@{THREE_VERSION}/build/three.module.js"
_THREE_FILES = ("three.module.js", "three.core.js")
_HTML, _SCRIPT = "text/html; charset=utf-8", "text/javascript; charset=utf-8"


class File(NamedTuple):
    content_type: str
    text: str


def page_files(three_js: PathLike | None) -> dict[str, File]:
    """Return every file by its route. A request only looks one up, so that it cannot reach the disk.

    `three_js` is a copy of three.js's `build` folder, for use without the internet.
    """
    package = resources.files("recognizer_app.streams")
    page = (package / "page.html").read_text("utf-8")
    files = {
        "/": File(_HTML, page.replace("THREE_URL", _THREE_URL if three_js is None else f"/{_THREE_FILES[0]}")),
        "/page.js": File(_SCRIPT, (package / "page.js").read_text("utf-8")),
    }
    if three_js is not None:
        for path in (Path(three_js, name) for name in _THREE_FILES):
            try:
                files[f"/{path.name}"] = File(_SCRIPT, path.read_text("utf-8"))
            except (OSError, UnicodeError) as error:
                raise InputError(f"{path}: {cause_of(error)}; expected the build folder of three.js") from error
    return files
