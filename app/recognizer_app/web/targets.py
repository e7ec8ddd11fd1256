"""The files by which a page knows its targets: models or an index, masks, and the pictures of its first screen."""

import zipfile
from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from recognizer import Box, Collection, InputError, Model
from recognizer.drawing import triangles_of
from recognizer_app.web.description import Json
from recognizer_app.web.index import INDEX_NAME, MIN_INDEXED, SUFFIX, write_index
from recognizer_app.web.scratch import Scratch

FOLDER = "targets"

_MAX_MODEL_BYTES = 50_000_000  # The runtime's limit.
_MAX_WHOLE = 64  # A page with an index needs no .ferns file, but a program of the user's may `load` up to so many.
_MAX_HINTS = 4  # Of a site with an index. The first screen shows no more.
_HINT_SIDE, _SMALL_HINT_SIDE = 360, 240  # The second is beside an index, which takes most of the first download.


def write_targets(models: Collection, site: Scratch, report: Callable[[float], None]) -> tuple[list[Json], str | None]:
    """Write the files. Return what site.json says of each target's, and the address of the index, if there is one."""
    is_indexed, is_whole = len(models) >= MIN_INDEXED, len(models) <= _MAX_WHOLE
    steps = len(models) * (2 if is_indexed else 1)
    stems = [site.stem(FOLDER, name) for name in models.names]
    targets = []
    for place, stem in enumerate(stems):
        report(place / steps)
        model = models[place] if is_whole else models.appearance(place)
        target: Json = {"name": model.name, "size": model.size}
        if is_whole:
            target["model"] = _write_model(model, site, f"{stem}.ferns")
        if not is_indexed or place < _MAX_HINTS:
            target["hint"] = f"{stem}.jpg"
            _hint(model, _SMALL_HINT_SIDE if is_indexed else _HINT_SIDE).save(site.path(target["hint"]), quality=85)
        if (counts := model.mask) is not None:
            target["mask"] = f"{stem}.png"
            Image.merge("LA", [Image.fromarray(counts)] * 2).save(site.path(target["mask"]))
        targets.append(target)
    if not is_indexed:
        return targets, None
    index, names = f"{FOLDER}/{INDEX_NAME}", [PurePosixPath(stem).name + SUFFIX for stem in stems]
    write_index(models, names, site.path(index), lambda done: report((len(models) + done) / steps))
    return targets, index


def _write_model(model: Model, site: Scratch, address: str) -> str:
    model.save(site.path(address))
    with zipfile.ZipFile(site.path(address)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_MODEL_BYTES:
            raise InputError(
                f"{model.name}: the model is larger than a browser's limit of {_MAX_MODEL_BYTES / 1e6:g} MB"
            )
    return address


def _hint(model: Model, side: int) -> Image.Image:
    """Return a small picture to know a target by: the whole of it, or the first printed face of a box."""
    picture = Image.fromarray(model.picture[..., ::-1])
    if isinstance(model.shape, Box):
        face = next(places for places in triangles_of(model)[1] if np.isfinite(places).all()) * picture.size
        (left, top), (right, bottom) = np.floor(face.min(axis=0)), np.ceil(face.max(axis=0))
        picture = picture.crop((left, top, right, bottom))
    picture.thumbnail((side, side))
    return picture
