"""A project's pictures, films, 3D models and sounds, in forms that phones show.

No file is copied, because it may say where it was made, and by whom.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from recognizer import InputError, Layer, Project, SourceError, Target
from recognizer.drawing import Film
from recognizer.io import open_input
from recognizer.sources import check_sound
from recognizer_app.errors import cause_of
from recognizer_app.web.films import write_film
from recognizer_app.web.scratch import Scratch
from recognizer_app.web.solids import Solid
from recognizer_app.web.sounds import write_sound
from recognizer_app.web.spelling import unknown

FOLDER = "overlays"

Facts = dict[str, Any]  # What site.json says of a file itself: kind, file, and perhaps alpha, audible or decoders.

_MAX_BYTES = 10_000_000_000  # Three minutes of ProRes 4444 in HD.
_STILL_SIDE = 2048  # On a whole print. No phone's screen shows more.
_LOGO_SHARE = 0.25  # Of that. No still gets less.
_CLOSER = 1.5  # A visitor may come so much nearer to a small layer than to where the whole print is in view.
_SUFFIXES = {"solid": ".glb", "sound": ".m4a", "picture": ".webp", "video": ".mp4"}  # The quickest to make come first.


class _Reading(NamedTuple):
    """A file and the way that it is read. Each gives one file in the site."""

    real_path: str
    is_sound: bool = False
    key: str | None = None
    alpha: str | None = None


@dataclass
class _Job:
    """What all the uses of a reading need between them."""

    source: Path
    reading: _Reading
    entry: Project | Target | Layer  # The first to name it,
    entry_key: str  # and where.
    share: float = 0.0  # Of the size that a whole print needs.
    heard: bool = False
    animations: dict[str, Layer] = field(default_factory=dict)
    kind: str = ""
    decoders: list[str] = field(default_factory=list)
    fingerprint: str = ""
    facts: Facts = field(default_factory=dict)
    earlier: Path | None = None  # What the last export made of it, if that still serves.

    def film(self) -> Film:
        return Film(self.source, key=self.reading.key, alpha=self.reading.alpha)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (InputError, SourceError) as error:
            raise self.entry.mistake(self.entry_key if self.entry.origin else "", error) from error


class Contents:
    """The files that a project shows. Call `check`, then `write`, and then ask what became of each."""

    def __init__(self, project: Project) -> None:
        self._jobs: dict[_Reading, _Job] = {}
        self._real_paths: dict[Path, str] = {}
        self._logo = self._job(project.logo, project, "logo") if project.logo else None
        if self._logo:
            self._logo.share = _LOGO_SHARE
        for entry in {id(entry): entry for entry in map(project.target, project.models.names)}.values():
            for layer in entry.layers:
                job = self._job(layer.file, layer, "file")
                job.share = max(job.share, min(_CLOSER * max(layer.box[2:]), 1.0))
                job.heard |= not layer.mute
                if layer.animation is not None:
                    job.animations.setdefault(layer.animation, layer)
            if entry.sound:
                self._job(entry.sound, entry, "sound")

    @property
    def sources(self) -> list[Path]:
        return list(dict.fromkeys(job.source for job in self._jobs.values()))

    @property
    def has_solids(self) -> bool:
        return any(job.kind == "solid" for job in self._jobs.values())

    @property
    def decoders(self) -> set[str]:
        """Those that the 3D models need."""
        return {decoder for job in self._jobs.values() for decoder in job.decoders}

    @property
    def made(self) -> dict[str, Facts]:
        """What was written, by a fingerprint of all that it depends on. The next export may use it again."""
        return {job.fingerprint: job.facts for job in self._jobs.values()}

    def check(self, earlier: Callable[[str], tuple[Path, Facts] | None], report: Callable[[float], object]) -> None:
        """Raise the first mistake that shows without converting. `earlier` looks up the last export's `made`."""
        version = metadata.version("recognizer")
        for done, job in enumerate(self._jobs.values()):
            report(done / len(self._jobs))
            with job.blamed():
                job.fingerprint = _fingerprint(job, version)
            if (found := earlier(job.fingerprint)) and found[0].suffix == _SUFFIXES.get(str(found[1].get("kind"))):
                job.earlier, job.facts = found
                job.kind, job.decoders = job.facts["kind"], job.facts.get("decoders", [])
            else:
                _examine(job)
        if self._logo and self._logo.kind != "picture":
            with self._logo.blamed():
                raise InputError(f"{self._logo.source}: expected a still picture")

    def write(self, site: Scratch, report: Callable[[float], object]) -> None:
        """Put each file in the site, or raise InputError. `report` is told how far that has come."""
        named = [(job, site.stem(FOLDER, job.source.stem) + _SUFFIXES[job.kind]) for job in self._jobs.values()]
        named.sort(key=lambda each: list(_SUFFIXES).index(each[0].kind))  # So that a mistake shows early.
        costs = [1 if job.earlier or job.kind != "video" else 20 for job, _ in named]
        done, whole = 0, sum(costs)
        for (job, address), cost in zip(named, costs, strict=True):

            def advance(share: float, done: int = done, cost: int = cost) -> None:
                report((done + cost * share) / whole)

            advance(0)
            if job.earlier:
                site.copy(job.earlier, address)
            else:
                with job.blamed():
                    job.facts = _converted(job, site.path(address), advance)
            job.facts = {"kind": job.kind, "file": address} | job.facts | {"file": address}
            done += cost

    def facts_of(self, layer: Layer) -> Facts:
        facts = self._job(layer.file, layer, "file").facts
        return {key: value for key, value in facts.items() if not (key == "audible" and layer.mute)}

    def sound_of(self, entry: Target) -> str | None:
        return self._job(entry.sound, entry, "sound").facts["file"] if entry.sound else None

    @property
    def logo(self) -> str | None:
        return self._logo.facts["file"] if self._logo else None

    def source_of(self, address: str) -> Path | None:
        return next((job.source for job in self._jobs.values() if job.facts["file"] == address), None)

    def _job(self, source: Path, entry: Project | Target | Layer, entry_key: str) -> _Job:
        if source not in self._real_paths:
            self._real_paths[source] = os.path.realpath(source)
        cutting = (entry.key, entry.alpha) if isinstance(entry, Layer) else ()
        reading = _Reading(self._real_paths[source], isinstance(entry, Target), *cutting)
        return self._jobs.setdefault(reading, _Job(source, reading, entry, entry_key))


def _fingerprint(job: _Job, version: str) -> str:
    """It is published with the record, so it has to tell nothing: not even a path."""
    open_input(job.source, _MAX_BYTES).close()  # For its clearer messages.
    try:
        with job.source.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256")
    except OSError as error:
        raise InputError(f"{job.source}: {cause_of(error)}") from error
    recipe = version, job.source.suffix.lower(), job.reading[1:], job.share, job.heard, sorted(job.animations)
    digest.update(json.dumps(recipe).encode())
    return digest.hexdigest()


def _examine(job: _Job) -> None:
    """Find out what kind of file it is, and whether it has all that is asked of it."""
    with job.blamed():
        if job.reading.is_sound:
            check_sound(job.source)
            job.kind = "sound"
            return
        if not (isinstance(job.entry, Layer) and job.entry.is_3d):
            with closing(job.film()) as film:
                job.kind = "picture" if film.is_still else "video"
            return
        solid = Solid(job.source)
    job.kind, job.decoders = "solid", solid.decoders
    for name, layer in job.animations.items():
        if name not in solid.animations:
            raise layer.mistake("animation", unknown(f"{job.source.name} has no animation", name, solid.animations))


def _converted(job: _Job, path: Path, report: Callable[[float], object]) -> Facts:
    """Write a file, and return the facts of it that are not the usual ones."""
    if job.kind == "solid":
        Solid(job.source).write(path, job.animations)
        return {"decoders": job.decoders} if job.decoders else {}
    if job.kind == "sound":
        write_sound(job.source, path, lambda: report(0))
        return {}
    with closing(job.film()) as film:
        if job.kind == "picture":
            _write_still(film, path, round(_STILL_SIDE * max(job.share, _LOGO_SHARE)))
            return {}
        audible = job.heard and film.has_sound
        stacked = write_film(film, job.source, path, report, share=job.share, audible=audible)
    return ({"alpha": "stacked"} if stacked else {}) | ({"audible": True} if audible else {})


def _write_still(film: Film, path: Path, side: int) -> None:
    pixels = film.picture_at(0)
    mode = "RGBa" if pixels.shape[2] == 4 else "RGB"  # The first is premultiplied.
    still = Image.frombytes(mode, pixels.shape[1::-1], pixels[..., [2, 1, 0, 3][: len(mode)]].tobytes())
    still.thumbnail((side, side))
    still.convert(mode.upper()).save(path, quality=90)
