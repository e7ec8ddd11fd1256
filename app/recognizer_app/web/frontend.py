"""The page itself: its scripts, the head of index.html, and three.js."""

import html
import json
import re
from collections.abc import Iterable
from pathlib import Path

from recognizer import Project
from recognizer_app.aliases import PathLike
from recognizer_app.streams.three import THREE_URL, three_files
from recognizer_app.web.scratch import Scratch
from recognizer_app.web.spelling import unknown

_SOURCES = Path(__file__).parent
_COPIED = ("*.js", "anchors/**/*.*", "page/**/*.*", "runtime/**/*.*")
_MARKER = "<!-- IMPORT_MAP -->"
_MAX_SUMMARY = 300  # Characters of the text. The preview of a link shows fewer.
_ADDONS = (
    *("loaders/GLTFLoader.js", "utils/BufferGeometryUtils.js", "utils/SkeletonUtils.js"),
    "environments/RoomEnvironment.js",
)
_DECODERS = {
    "draco": ("loaders/DRACOLoader.js", "libs/draco/gltf/draco_wasm_wrapper.js", "libs/draco/gltf/draco_decoder.wasm"),
    "meshopt": ("libs/meshopt_decoder.module.js",),
}


def check_words(project: Project) -> None:
    """Raise InputError if the project replaces a word that the page does not have."""
    known = json.loads((_SOURCES / "page" / "words" / "en.json").read_bytes())
    for key in project.words:
        if key not in known:
            raise project.mistake("words", unknown("the page has no word", key, known))


def page_files() -> dict[str, Path]:
    """Return the files that every site has as they are, by their addresses. index.html is not among them."""
    paths = (path for pattern in _COPIED for path in _SOURCES.glob(pattern) if path.is_file())
    return {path.relative_to(_SOURCES).as_posix(): path for path in paths}


def three_copy(copy: PathLike | None, decoders: Iterable[str] = ()) -> dict[str, Path]:
    """Return the files that a site needs of a copy of three.js, by their addresses. Raises InputError."""
    addons = [*_ADDONS, *(name for decoder in decoders for name in _DECODERS.get(decoder, ()))]
    files = {} if copy is None else three_files(copy, ["LICENSE", *(f"examples/jsm/{name}" for name in addons)])
    return {f"three/{name}": file for name, file in files.items()}


def write_page(project: Project, site: Scratch, three: dict[str, Path], *, has_solids: bool) -> None:
    """`three` is what `three_copy` returned. Without that, a page with 3D models gets three.js from the CDN."""
    for address, path in (page_files() | three).items():
        site.copy(path, address)
    page = _with_head(
        (_SOURCES / "index.html").read_text("utf-8"), project, "./three/" if three else THREE_URL * has_solids
    )
    site.path("index.html").write_text(page, "utf-8", "replace")


def _with_head(page: str, project: Project, three_address: str) -> str:
    """A messenger runs no script, so the title of a shared link has to be here. Each value keeps to one line."""
    title, text = (html.escape(" ".join(each.split())[:_MAX_SUMMARY]) for each in (project.title, project.text))
    tags = [f'<meta property="og:title" content="{title}" />'] if title else []
    if text:
        tags.append(f'<meta name="description" property="og:description" content="{text}" />')
    if three_address:
        imports = {"three": f"{three_address}build/three.module.js", "three/addons/": f"{three_address}examples/jsm/"}
        tags.append(f'<script type="importmap">{json.dumps({"imports": imports})}</script>')
    places = {
        r'(?<=<html lang=")[^"]*': project.language,
        r'(?<=<meta name="theme-color" content=")[^"]*': project.colour,
        r"(?<=<title>)[^<]*": title,
    }
    for place, value in places.items():
        if value and (found := re.search(place, page)):
            page = page[: found.start()] + value + page[found.end() :]
    return page.replace(_MARKER, "\n    ".join(tags))
