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
from typing import Any, Literal

import numpy as np
from anyascii import anyascii
from PIL import Image

from recognizer import Box, Cancelled, Collection, InputError, Model, OutputError, Progress, Tracker
from recognizer.drawing import triangles_of
from recognizer.io import open_input
from recognizer_app.aliases import PathLike, ProgressCallback
from recognizer_app.errors import cause_of
from recognizer_app.streams.page import THREE_VERSION
from recognizer_app.web.content import Content, prepared
from recognizer_app.web.folder import Folder

# The runtime's limits.
MAX_TARGETS = 64
_MAX_MODEL_BYTES = 50_000_000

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

Fit = Literal["cover", "contain", "stretch"]


def export_site(
    models: Iterable[Model | Collection],
    folder: PathLike,
    overlays: Mapping[str | None, PathLike] | None = None,
    *,
    fit: Fit = "cover",
    matte: bool = True,
    copies: int = 1,
    three_js: PathLike | None = None,
    inputs: Iterable[PathLike] = (),
    force: bool = False,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> None:
    """Write a site that tracks `models`. Bad input and cancelling leave the folder as it was.

    `overlays` has a picture, video or .glb for each target's name, and under None for all the others. `three_js` is a
    copy of three.js's package, or the `build` folder in it, which a .glb would otherwise fetch from a CDN.

    Edits to an earlier export are kept. One that clashes with this export, or another's file in the way, is refused
    unless `force` is given. The overlays, and the `inputs` from which the models were read, are never touched.
    """

    def report(stage: str, fraction: float) -> None:
        if progress is not None:
            progress(Progress(stage, fraction))
        if cancel is not None and cancel.is_set():
            raise Cancelled("cancelled")

    targets, overlays = Collection(models), overlays or {}
    _check(targets, overlays, copies)
    sources = list(dict.fromkeys(map(Path, overlays.values())))
    steps = len(sources) + len(targets) + 1
    try:
        with tempfile.TemporaryDirectory() as scratch:
            place = Folder(Path(folder), [*sources, *_model_files(inputs), *_three_files(three_js)], force=force)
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
                overlay = overlays.get(model.name, overlays.get(None))
                site.add_target(model, None if overlay is None else contents[Path(overlay)])
            needs_three = three_js is not None or any(content.kind == "solid" for content in contents.values())
            site.add_page(site.three_address(three_js) if needs_three else None, fit=fit, matte=matte, copies=copies)
            report("Writing the site", 1 - 1 / steps)
            place.install(Path(scratch))
    except OSError as error:
        raise OutputError(f"{error.filename or folder}: cannot write: {cause_of(error)}") from error
    for source in sources:
        if source.resolve().is_relative_to(Path(folder).resolve()):
            warnings.warn(f"{source} lies in the site, and would be published with all that it holds", stacklevel=2)


def _check(targets: Collection, overlays: Mapping[str | None, PathLike], copies: int) -> None:
    if not 1 <= len(targets) <= MAX_TARGETS:
        raise InputError(f"a site has 1 to {MAX_TARGETS} targets, got {len(targets):,}")
    for name, count in Counter(targets.names).most_common(1):
        if count > 1:
            raise InputError(f"{count} targets are named {name!r}, so a page could not tell them apart")
    if unknown := overlays.keys() - {None, *targets.names}:
        raise InputError(f"there is an overlay for {unknown.pop()!r}, but no target of that name")
    Tracker([], copies=copies)  # It has the same limits as the browser's.


def _model_files(inputs: Iterable[PathLike]) -> list[Path]:
    return [file for path in map(Path, inputs) for file in (path, *path.glob("*.ferns"))]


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

    def add_target(self, model: Model, overlay: Content | None) -> None:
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
                "overlay": overlay and self._entry(overlay),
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
        for path in (_SOURCES / "recognizer.js", *_SOURCES.glob("runtime/**/*.*"), *_SOURCES.glob("page/*.*")):
            self._copy(path, path.relative_to(_SOURCES).as_posix())
        imports = {"three": f"{three_address}build/three.module.js", "three/addons/": f"{three_address}examples/jsm/"}
        import_map = f'<script type="importmap">{json.dumps({"imports": imports})}</script>' if three_address else ""
        page = (_SOURCES / "index.html").read_text("utf-8").replace("<!-- IMPORT_MAP -->", import_map)
        (self._root / "index.html").write_text(page, "utf-8")
        site = {"version": _VERSION, **options, "targets": self._targets}
        (self._root / "site.json").write_text(json.dumps(site, indent=1), "utf-8")

    def _entry(self, overlay: Content) -> dict[str, str]:
        alpha = {"alpha": "stacked"} if overlay.stacked else {}
        return {"kind": overlay.kind, "file": self._address(overlay.file), **alpha}

    def _copy(self, source: Path, name: str) -> None:
        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self._root / name)

    def _address(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()
