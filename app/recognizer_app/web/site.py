"""Exporting models and their overlays as a static site. docs/reference/web.md describes its files."""

import json
import re
import shutil
import tempfile
import threading
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from anyascii import anyascii
from PIL import Image

from recognizer import Box, Cancelled, Collection, InputError, Layer, Model, OutputError, Progress, Project, Target
from recognizer.drawing import triangles_of
from recognizer.io import open_input
from recognizer_app.aliases import PathLike, ProgressCallback
from recognizer_app.errors import cause_of
from recognizer_app.streams.page import THREE_VERSION
from recognizer_app.web.content import Content, prepared
from recognizer_app.web.folder import Folder

MAX_TARGETS = 10_000  # As many as a collection holds.
_MAX_MODEL_BYTES = 50_000_000  # The runtime's limit.

_VERSION = 2
_SOURCES = Path(__file__).parent
_HINT_SIDE = 360
_MAX_STEM = 40
_THREE_URL = f"https://cdn.jsdelivr.net/npm/three@{THREE_VERSION}/"
_THREE_FILES = (
    *("LICENSE", "build/three.module.js", "build/three.core.js", "examples/jsm/loaders/GLTFLoader.js"),
    *("examples/jsm/utils/BufferGeometryUtils.js", "examples/jsm/utils/SkeletonUtils.js"),
    "examples/jsm/environments/RoomEnvironment.js",
)


def export_site(
    project: Project,
    out: PathLike,
    *,
    three_js: PathLike | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> None:
    """Write a site that shows a project. Bad input and cancelling leave the folder as it was.

    `three_js` is a copy of three.js's package, or the `build` folder in it, which a .glb would otherwise fetch from a
    CDN.

    Edits to an earlier export are kept. One that clashes with this export, or another's file in the way, is refused
    unless `force` is given. The project's own files are never touched.
    """

    def report(stage: str, fraction: float) -> None:
        if progress is not None:
            progress(Progress(stage, fraction))
        if cancel is not None and cancel.is_set():
            raise Cancelled("cancelled")

    targets = project.models
    _check(targets)
    sources = list(dict.fromkeys(layer.file for name in targets.names for layer in project.target(name).layers))
    steps = len(sources) + len(targets) + 1
    try:
        with tempfile.TemporaryDirectory() as scratch:
            place = Folder(Path(out), [*project.files, *_three_files(three_js)], force=force)
            site = _Site(Path(scratch))
            site.reserve("overlays", place.users_files("overlays"))
            contents: dict[Path, Content] = {}
            for source in sources:
                contents[source] = prepared(
                    source,
                    site.stem("overlays", source.stem),
                    lambda share: report("Converting a video", (len(contents) + share) / steps),
                )
            for done, model in enumerate(targets, len(sources)):
                report("Packing the targets", done / steps)
                site.add_target(model, project.target(model.name), contents)
            needs_three = three_js is not None or any(content.kind == "solid" for content in contents.values())
            keys = "title", "text", "language", "colour", "words", "matte", "light", "copies"
            options = {key: getattr(project, key) for key in keys}
            site.add_page(site.three_address(three_js) if needs_three else None, **options)
            report("Writing the site", 1 - 1 / steps)
            place.install(Path(scratch))
    except OSError as error:
        raise OutputError(f"{error.filename or out}: cannot write: {cause_of(error)}") from error
    for source in sources:
        if source.resolve().is_relative_to(Path(out).resolve()):
            warnings.warn(f"{source} lies in the site, and would be published with all that it holds", stacklevel=2)


def _check(targets: Collection) -> None:
    if not targets:
        raise InputError("a site needs a target")
    for name, count in Counter(targets.names).most_common(1):
        if count > 1:
            raise InputError(f"{count} targets are named {name!r}, so a page could not tell them apart")


def _three_files(copy: PathLike | None) -> dict[Path, str]:
    """Return the files that a site needs of a copy of three.js, each with its name in the package."""
    if copy is None:
        return {}
    package = Path(copy).resolve().parent if Path(copy).resolve().name == "build" else Path(copy)
    return {package / name: name for name in _THREE_FILES}


def _hint(model: Model) -> Image.Image:
    """Return a small picture to know a target by: the whole of it, or the first printed face of a box."""
    picture = Image.fromarray(model.picture[..., ::-1])
    if isinstance(model.shape, Box):
        face = next(places for places in triangles_of(model)[1] if np.isfinite(places).all()) * picture.size
        (left, top), (right, bottom) = np.floor(face.min(axis=0)), np.ceil(face.max(axis=0))
        picture = picture.crop((left, top, right, bottom))
    picture.thumbnail((_HINT_SIDE, _HINT_SIDE))
    return picture


class _Site:
    """A site that is being put together in a scratch folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._stems: set[Path] = set()
        self._targets: list[dict[str, Any]] = []

    def reserve(self, folder: str, files: Iterable[Path]) -> None:
        """Keep `stem` from giving the names of these files."""
        self._stems.update(self._root / folder / file.stem.lower() for file in files)

    def stem(self, folder: str, name: str) -> Path:
        """Return a new path without a suffix, whose name is like `name` and safe in any address and on any disk."""
        plain = re.sub(r"[^a-z0-9]+", "-", anyascii(name).lower())[:_MAX_STEM].strip("-") or "unnamed"
        reserved = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", plain)  # Windows' devices.
        path, number = self._root / folder / (f"{plain}-1" if reserved else plain), 1
        while path in self._stems:
            path = path.with_name(f"{plain}-{(number := number + 1)}")
        self._stems.add(path)
        path.parent.mkdir(exist_ok=True)
        return path

    def add_target(self, model: Model, entry: Target, contents: Mapping[Path, Content]) -> None:
        stem = self.stem("targets", model.name)
        file, hint, mask = (stem.with_suffix(suffix) for suffix in (".ferns", ".jpg", ".png"))
        model.save(file)
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_MODEL_BYTES:
                raise InputError(
                    f"{model.name}: the model is larger than a browser's limit of {_MAX_MODEL_BYTES / 1e6:g} MB"
                )
        if (counts := model.mask) is not None:
            Image.merge("LA", [Image.fromarray(counts)] * 2).save(mask)
        _hint(model).save(hint, quality=85)
        self._targets.append(
            {
                "name": model.name,
                "size": model.size,
                "model": self._address(file),
                "hint": self._address(hint),
                "mask": None if counts is None else self._address(mask),
                "title": entry.title,
                "link": entry.link,
                "layers": [self._entry(layer, contents[layer.file]) for layer in entry.layers],
            }
        )

    def three_address(self, copy: PathLike | None) -> str:
        """Return where the page finds three.js, having copied it in if there is a copy."""
        if copy is None:
            return _THREE_URL
        for file, name in _three_files(copy).items():
            try:
                open_input(file, _MAX_MODEL_BYTES).close()
            except InputError as error:
                raise InputError(f"{error}; expected the folder that `npm install three` makes") from error
            self._copy(file, f"three/{name}")
        return "./three/"

    def add_page(self, three_address: str | None, **options: object) -> None:
        for path in (*_SOURCES.glob("*.js"), *_SOURCES.glob("runtime/**/*.*"), *_SOURCES.glob("page/**/*.*")):
            self._copy(path, path.relative_to(_SOURCES).as_posix())
        imports = {"three": f"{three_address}build/three.module.js", "three/addons/": f"{three_address}examples/jsm/"}
        import_map = f'<script type="importmap">{json.dumps({"imports": imports})}</script>' if three_address else ""
        page = (_SOURCES / "index.html").read_text("utf-8").replace("<!-- IMPORT_MAP -->", import_map)
        (self._root / "index.html").write_text(page, "utf-8")
        site = {"version": _VERSION, **options, "targets": self._targets}
        (self._root / "site.json").write_text(json.dumps(site, indent=1), "utf-8")

    def _entry(self, layer: Layer, overlay: Content) -> dict[str, Any]:
        own = {key: getattr(layer, key) for key in layer.changed_keys() if key not in ("file", "key", "alpha", "mute")}
        alpha = {"alpha": "stacked"} if overlay.stacked else {}
        return {"kind": overlay.kind, "file": self._address(overlay.file), **alpha, **own}

    def _copy(self, source: Path, name: str) -> None:
        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self._root / name)

    def _address(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()
