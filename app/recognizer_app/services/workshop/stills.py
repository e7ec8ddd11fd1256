"""What the Design page shows of a layer and of a print."""

from contextlib import closing

import numpy as np

from recognizer import Box, Layer, Model
from recognizer.drawing import Film
from recognizer_app.aliases import Bytes
from recognizer_app.services.messages import Prints, Still
from recognizer_app.services.overlays import reduced
from recognizer_app.web.solids import Solid

_SIDE = 800
_MOMENT_S = 1.0  # Many films fade in from black.


def still_of(layer: Layer) -> Still:
    """Raises InputError if its file cannot be shown."""
    if layer.is_3d:
        return Still(animations=tuple(Solid(layer.file).animations))
    with closing(Film(layer.file, key=layer.key, alpha=layer.alpha)) as film:
        picture, has_sound = reduced(film.picture_at(_MOMENT_S), _SIDE), film.has_sound
    if not layer.key:
        return Still(picture, picture, has_sound)
    with closing(Film(layer.file)) as film:
        return Still(picture, reduced(film.picture_at(_MOMENT_S), _SIDE), has_sound)


def prints_of(model: Model) -> Prints:
    picture, layout = model.picture, model.layout
    if model.mask is not None:  # What does not count fades to grey.
        picture = np.where(model.mask[..., None], picture, picture // 5 + 102)
    if layout is None or not isinstance(layout.shape, Box):
        return Prints({None: picture}, model.shape)
    return Prints({face: _part(picture, layout.region(face)) for face in layout.faces}, layout.shape)


def _part(atlas: Bytes, region: tuple[float, float, float, float]) -> Bytes:
    corner, extent = np.reshape(region, (2, 2)) * atlas.shape[1::-1]
    (left, top), (width, height) = np.rint(corner).astype(int), np.maximum(np.rint(extent), 1).astype(int)
    return np.ascontiguousarray(atlas[top : top + height, left : left + width])
