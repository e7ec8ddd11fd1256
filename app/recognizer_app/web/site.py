"""Exporting a project as a static site. docs/reference/web.md describes its files."""

import os
import string
import tempfile
import threading
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import segno

from recognizer import Cancelled, Collection, InputError, OutputError, Progress, Project, bundled_models
from recognizer_app.aliases import PathLike, ProgressCallback
from recognizer_app.errors import cause_of
from recognizer_app.streams.three import THREE_VERSION
from recognizer_app.web import content, description
from recognizer_app.web.archive import Archive
from recognizer_app.web.folder import Folder
from recognizer_app.web.frontend import check_words, three_copy, write_page
from recognizer_app.web.index import MAX_TARGETS
from recognizer_app.web.scratch import Scratch
from recognizer_app.web.targets import write_targets

QR_FILES = ("qr.svg", "qr.png")

_QR_SCALE = 24  # Pixels to a module: a short address prints 7 cm wide at 300 dpi.
_LARGE_BYTES = 25_000_000  # Some hosts refuse a larger file.
_MAX_NAMED = 3  # Files in one message.


def export_site(
    project: Project,
    out: PathLike,
    *,
    three_js: PathLike | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> None:
    """Write a site that shows a project, to a folder or a .zip file. Bad input and cancelling leave that as it was.

    `three_js` is a copy of three.js's package, or the `build` folder in it, which a .glb would otherwise fetch from a
    CDN.

    Edits to an earlier export's folder are kept. One that clashes with this export, or another's file in the way, is
    refused unless `force` is given. The project's own files are never touched.
    """

    def stage(name: str, start: float, end: float) -> Callable[[float], None]:
        def report(share: float) -> None:
            if progress is not None:
                progress(Progress(name, start + share * (end - start)))
            if cancel is not None and cancel.is_set():
                raise Cancelled("cancelled")

        return report

    _check_targets(project)
    _check_apart(project, Path(out))
    check_words(project)
    contents = content.Contents(project)
    converted = 0.05 + 0.9 * len(contents.sources) / (len(contents.sources) + len(project.models) / 20)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            site, inputs = Scratch(Path(scratch)), [*project.files, *three_copy(three_js).values()]
            place = (Archive if is_archive(out) else Folder)(Path(out), inputs, force=force)
            _write_qr_code(project, site)
            contents.check(place.earlier, stage("Reading the files", 0, 0.05))
            write_page(project, site, three_copy(three_js, contents.decoders), has_solids=contents.has_solids)
            place.check(site)  # What is in the page's way shows before hours of films are converted.
            site.reserve(content.FOLDER, place.users_files(content.FOLDER))
            contents.write(site, stage("Converting the files", 0.05, converted))
            targets, index = write_targets(project.models, site, stage("Packing the targets", converted, 0.95))
            described = description.described(project, contents, targets, index)
            site.path(description.NAME).write_text(description.text_of_site(described), "utf-8")
            stage("Writing the site", 0.95, 1)(0)
            remarks = _remarks(site, contents, Path(out), has_three=three_js is not None)
            place.install(site, contents.made)
    except OSError as error:
        raise OutputError(f"{error.filename or out}: cannot write: {cause_of(error)}") from error
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)


def is_archive(out: PathLike) -> bool:
    """Return whether `export_site` takes a name for a .zip file, and not for a folder."""
    return Path(out).suffix.lower() == ".zip" and not os.path.isdir(out)  # noqa: PTH112 - Path.is_dir may raise.


def _check_targets(project: Project) -> None:
    if not 1 <= len(project.models) <= MAX_TARGETS:
        raise InputError(f"a site has 1 to {MAX_TARGETS:,} targets, got {len(project.models):,}")
    name, count = Counter(project.models.names).most_common(1)[0]
    if count > 1:
        renamed = [entry.model for entry in project.targets if entry.alias == name and entry.enabled]
        models = [entry.model for entry in project.targets if entry.model in bundled_models()]
        models += [str(file) for file in project.files if file.suffix.lower() in (".ferns", ".targets")]
        holders = renamed + [model for model in models if name in Collection.load(model).names]
        raise InputError(
            f"{count} targets are named {name!r}, in {_listed(holders)}; a page could not tell them apart, so leave"
            " one out, or give it an `alias` in a project"
        )


def _check_apart(project: Project, out: Path) -> None:
    """A project's own folder holds its notes and its original artwork, which would be published with the site."""
    private = [project.origin, *(file for entry in project.targets for file in (entry.picture, entry.edits))]
    for file in map(Path, filter(None, private)):
        if file.resolve().is_relative_to(out.resolve()):
            raise OutputError(f"{out}: {file} would be published with the site; export into a folder of its own")


def _write_qr_code(project: Project, site: Scratch) -> None:
    if project.url is None:
        return
    try:  # Scanners guess at the encoding of anything but ASCII.
        code = segno.make_qr(quote(project.url, string.punctuation, errors="replace"), error="M")
    except segno.DataOverflowError as error:
        raise project.mistake("url", "it is too long for a QR code") from error
    for name in QR_FILES:
        code.save(str(site.path(name)), scale=_QR_SCALE, light="white")


def _remarks(site: Scratch, contents: content.Contents, out: Path, *, has_three: bool) -> list[str]:
    """Return what whoever publishes the site should know."""
    remarks, sizes = [], {address: path.stat().st_size for address, path in site.files().items()}
    for address, size in sizes.items():
        if size > _LARGE_BYTES:
            origin = f", made from {source}," if (source := contents.source_of(address)) else ""
            remarks.append(
                f"{address}{origin} has {size / 1e6:.1f} MB: it loads slowly on a phone, and some hosts refuse a file"
                f" of over {_LARGE_BYTES / 1e6:g} MB"
            )
    if contents.has_solids and not has_three:
        remarks.append(
            "visitors' phones will load three.js from the jsDelivr CDN, for the 3D models; to put it in the site,"
            f" run `npm install three@{THREE_VERSION}` and export with --three-js node_modules/three"
        )
    inside = [source for source in contents.sources if source.resolve().is_relative_to(out.resolve())]
    return remarks + [f"{source} lies in the site, and would be published with all that it holds" for source in inside]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
