"""Where a page gets three.js: from a CDN, or from the copy that `--three-js` names."""

from collections.abc import Iterable
from pathlib import Path

from recognizer import InputError
from recognizer.io import open_input
from recognizer_app.aliases import PathLike

THREE_VERSION = "0.188.0"
THREE_URL = f"https://cdn.jsdelivr.net/npm/three@{THREE_VERSION}/"
THREE_JS_HELP = "A copy of three.js, in place of the CDN's: node_modules/three, or its build folder."

_BUILD = ("three.module.js", "three.core.js")
_MAX_BYTES = 20_000_000  # Ten times the largest of its files.


def three_files(copy: PathLike, more: Iterable[str] = ()) -> dict[str, Path]:
    """Return the library's files and `more`, each by its name in npm's package. Raises InputError if one is missing.

    `copy` is the package's folder or its build folder. That may have any name, and stand alone if `more` is empty.
    """
    folder = Path(copy)
    is_build = (folder / _BUILD[0]).exists()
    package, build = (folder.resolve().parent, folder) if is_build else (folder, folder / "build")
    files = {f"build/{name}": build / name for name in _BUILD} | {name: package / name for name in more}
    for file in files.values():
        try:
            open_input(file, _MAX_BYTES).close()
        except InputError as error:
            wanted = f"the folder that `npm install three@{THREE_VERSION}` makes, or the build folder in it"
            raise InputError(f"{error}; expected {wanted}") from error
    return files
