"""Following one keypoint through its ferns: from synthetic views, by tests and leaves, to votes."""

from dataclasses import dataclass
from numbers import Integral
from typing import cast
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Ints, Longs, Singles, Words
from recognizer.errors import InputError
from recognizer.features.corners import find_corners, smooth
from recognizer.features.describe import describe
from recognizer.features.pattern import Pattern
from recognizer.ferns.compression import quantise
from recognizer.ferns.counts import count_leaves
from recognizer.ferns.store import SparseFerns
from recognizer.ferns.values import LeafValues
from recognizer.io.frames import to_grey
from recognizer.targets.model import Model
from recognizer.targets.parts import MAX_STORED_PIXELS
from recognizer.targets.training.learning import as_learned, leaf_values
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.sampler import CATCH_PX, SCALES, SLACK_PX, Sampler, Stream
from recognizer.targets.training.views import BLUR_STEPS, Layer, Windows

_VIEWS = 12
_TRIES = 128  # The detector finds a keypoint in at least a quarter of its views.
_SMOOTHING_REACH = 2
_UNSEEN = len(Stream)  # A sequence of views that no training has used.


@dataclass(frozen=True, slots=True, eq=False)
class Explanation:
    """A keypoint in V synthetic views, and what F ferns of T tests make of each, among K keypoints."""

    keypoint: int
    patch: Bytes  # (S, S), face on, at the scale at which it was learned.
    views: Bytes  # (V, S, S), each centred on the corner that the detector found. Training has seen none of them.
    smoothed: Singles  # (V, S, S), the grey levels that the tests read.
    tests: Ints  # (V, F, T, 2, 2), the (x, y) of each test's two pixels. It gives 1 where the first is the darker.
    leaves: Words  # (V, F), a fern's bits as one number, the first test's the highest.
    votes: Bytes  # (V, F, K), what the model holds in those leaves. The keypoint with the highest sum wins.
    dense_votes: Bytes  # (V, F, K), the same before compression. No model holds these, so they are counted again.


@dataclass(frozen=True, slots=True, eq=False)
class _Recount:
    """A model's training, done again from what its file holds."""

    grey: Bytes
    options: TrainingOptions
    layers: list[Layer]
    layer_of: Longs  # (K,) each keypoint's
    xy: Floats  # (K, 2), in pixels of that layer
    values: LeafValues


_recounts: WeakKeyDictionary[Model, _Recount] = WeakKeyDictionary()


def explain(model: Model, keypoint: int) -> Explanation:
    """Return what the ferns make of a dozen new views of one of `model.keypoints`. Raises InputError.

    The first call for a model counts all its keypoints again, in views of its stored picture, which takes about half
    as long as training. A file does not say how its views were tilted, blurred and seeded, so that is done as in the
    default preset or, for upright ferns, the paper's.

    >>> import recognizer
    >>> recognizer.explain(recognizer.load("coffee"), 0).votes.shape
    (12, 16, 400)
    """
    if not isinstance(model, Model):
        raise InputError("expected a model, as recognizer.train and recognizer.load return it")
    if not (isinstance(keypoint, int | Integral) and 0 <= keypoint < len(model.keypoints)):
        raise InputError(f"{model.name}: its keypoints are 0 to {len(model.keypoints) - 1}, got {keypoint!r}")
    if (recount := _recounts.get(model)) is None:
        recount = _recounts[model] = _count_again(model)
    pattern, keypoint = model.pattern, int(keypoint)
    layer, xy = recount.layers[recount.layer_of[keypoint]], recount.xy[keypoint]
    reach = pattern.prepared.margin + _SMOOTHING_REACH
    views = _views_of(layer, xy, reach, pattern, recount.options, np.random.default_rng([keypoint, _UNSEEN]))

    smoothed = np.empty(views.shape, np.uint16)
    angles, leaves = np.empty(len(views), np.uint8), np.empty((len(views), pattern.ferns), np.uint16)
    for i, view in enumerate(views):
        found = describe(smooth(view, smoothed[i], box=pattern.upright), np.full((1, 2), reach), pattern)
        angles[i], leaves[i] = found.angles[0], found.leaves[:, 0]
    rows = leaves + (np.arange(pattern.ferns) << pattern.tests)
    face_on = cv2.resize(recount.grey, layer.size, interpolation=cv2.INTER_AREA)
    return Explanation(
        keypoint=keypoint,
        patch=cast(Bytes, cv2.getRectSubPix(face_on, (2 * reach + 1,) * 2, xy.tolist())),
        views=views,
        smoothed=(smoothed / (225 if pattern.upright else 256)).astype(np.float32),
        tests=pattern.prepared.points[angles][:, pattern.pairs] + reach,
        leaves=leaves,
        votes=_stored_votes(model.store, rows),
        dense_votes=_dense_votes(recount.values, rows, recount.options.bits),
    )


def _count_again(model: Model) -> _Recount:
    summary, pattern, layout = model.summary, model.pattern, model.layout
    grey, mask = to_grey(model.picture), None if model.mask is None else model.mask > 0
    grey, mask, _, overlap = as_learned(grey, mask, layout)

    keypoints = model.reference_keypoints().astype(np.float64)
    scales, layer_of = np.unique(keypoints[:, 2], return_inverse=True)
    try:
        if len(scales) > len(SCALES) or grey.size / scales[0] ** 2 > 2 * MAX_STORED_PIXELS:
            raise InputError("its keypoints have scales that no training gives")
        recorded = {name: getattr(summary, name) for name in ("training", "views", "bits")}
        preset = "paper" if pattern.upright else "default"
        options = TrainingOptions.preset(preset, keypoints=max(len(keypoints), 20), ferns=pattern.ferns, **recorded)
    except InputError as error:
        raise InputError(f"{model.name}: its votes cannot be counted again: {error}") from error

    sampler = Sampler(grey, pattern, options, mask)  # Its own scales would be wrong for a picture that was reduced.
    sampler.layers = [Layer(grey, 1 / scale, pattern.prepared.margin + 1, options, mask, overlap) for scale in scales]
    xy = (keypoints[:, :2] + (overlap + 0.5, 0.5)) / np.array([each.stride for each in sampler.layers])[layer_of] - 0.5
    by_layer = [xy[layer_of == number] for number in range(len(scales))]
    samples = sampler.samples(by_layer, Stream.TRAINING, options.views, lambda _: None)
    labels = np.argsort(layer_of, kind="stable")[samples.labels]
    counts = count_leaves(samples.leaves, labels, pattern.tests, len(keypoints))
    return _Recount(grey, options, sampler.layers, layer_of, xy, leaf_values(counts, options))


def _views_of(
    layer: Layer, xy: Floats, reach: int, pattern: Pattern, options: TrainingOptions, rng: np.random.Generator
) -> Bytes:
    """Return the first views in which a point of a layer is found, as a sampler finds it, cut out round the corner."""
    middle, views = reach + SLACK_PX, []
    for attempt in range(_TRIES):
        window = Windows.tiles(1, 2 * middle + 1, attempt % BLUR_STEPS, options, rng)
        tile, corners = layer.render(window, xy[None], rng), [[middle, middle]]
        if not pattern.upright:
            found, distances = find_corners(smooth(tile, np.empty(tile.shape, np.uint16)), reach), window.distances()
            corners = found[distances[found[:, 1], found[:, 0]] <= CATCH_PX].tolist()
        views += [tile[y - reach : y + reach + 1, x - reach : x + reach + 1] for x, y in corners[:1]]
        if len(views) == _VIEWS:
            break
    return np.array(views, np.uint8).reshape(-1, 2 * reach + 1, 2 * reach + 1)


def _stored_votes(store: SparseFerns, rows: Longs) -> Bytes:
    votes = np.zeros((*rows.shape, store.class_count), np.uint8)
    for place, row in np.ndenumerate(rows):
        entries = slice(*store.starts[row : row + 2])
        votes[place][store.classes[entries]] = store.values[entries]
    return votes


def _dense_votes(values: LeafValues, rows: Longs, bits: int) -> Bytes:
    """Return some rows of the whole table, on the scale of the stored votes."""
    table, counts = values.row_terms[rows, None] + values.class_terms, values.counts
    for place, row in np.ndenumerate(rows):
        entries = slice(*counts.starts[row : row + 2])
        table[place][counts.classes[entries]] = values.counted[entries]
    return quantise(table, *values.extremes(), bits)
