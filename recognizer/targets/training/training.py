"""Training: from one picture to a model of any size."""

import math
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bools, Bytes
from recognizer.errors import InputError
from recognizer.ferns.compression import QuantisedFerns
from recognizer.geometry.shapes import Box, Cone, Cylinder, Shape
from recognizer.geometry.solids import share_in_view
from recognizer.io.artwork import PictureLike, origin_of, read_artwork
from recognizer.io.frames import to_grey
from recognizer.io.pictures import encode_jpeg
from recognizer.progress import ProgressCallback, Reporter
from recognizer.targets.model import Model
from recognizer.targets.parts import Keypoints, TrainingSummary
from recognizer.targets.training.learning import leaf_values, learn
from recognizer.targets.training.options import TrainingOptions
from recognizer.targets.training.subject import Colour, Subject, photographed, resized, subject_of
from recognizer.targets.training.unrolling import Faces, box_of, label_of, named_after_faces

_PICTURE_SHARE = 0.2  # Of the size budget, at most.


@dataclass(frozen=True, slots=True)
class TradeOff:
    """One point on the curve of size against error."""

    lambda_: float
    sparse_bytes: int
    error: float  # The share of held-out patches that get the wrong keypoint.


@dataclass(frozen=True, slots=True, eq=False)
class _Stored:
    """The picture and its mask, as a model holds them."""

    jpeg: bytes
    mask_bits: Bytes | None


class Training:
    """The counts learned from one picture. Models of any size follow from them without training again.

    The arguments are those of `train`.
    """

    def __init__(
        self,
        picture: PictureLike | Faces,
        options: TrainingOptions | None = None,
        *,
        name: str | None = None,
        width_m: float | None = None,
        progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
        mask: PictureLike | Bools | Faces | None = None,
        background: Colour | None = "white",
        height_m: float | None = None,
        shape: Shape | None = None,
        page: int | None = None,
        corners: ArrayLike | None = None,
    ) -> None:
        report = Reporter(progress, cancel)
        origin = (None if isinstance(picture, Mapping) else origin_of(picture)) or "target"
        usual_name = (Path(origin).stem or "target") + ("" if page in (None, 1) else f"-{page}")
        self._name = usual_name if name is None else name
        Model.check_labels(self._name, width_m)

        report("Reading the picture", 0.0)
        if page is not None or corners is not None:
            if isinstance(shape, Box) or isinstance(picture, Mapping) or isinstance(mask, Mapping):
                raise InputError(f"{origin}: a box takes no page and no corners; give a picture of each face")
            picture = read_artwork(picture, origin, page)
            if corners is not None:
                picture, mask = photographed(picture, mask, corners, origin)
        self._subject = subject = _subject_of(picture, origin, shape, mask, background, width_m, height_m)
        self.options = options = _options_for(subject, options or TrainingOptions())
        try:
            self._learned = learn(to_grey(subject.picture), options, report, mask=subject.mask, layout=subject.layout)
        except InputError as error:
            raise InputError(f"{origin}: {error}{subject.advice_if_plain}") from error
        values, self._held_out = leaf_values(self._learned.counts, options), self._learned.held_out
        self._ferns = QuantisedFerns(values, options.bits, thin_crowded=not options.upright)
        report("Compressing", 1.0)

    @property
    def lambda_0(self) -> float:
        """The lambda that drops only the entries which no view ever reached."""
        return float(self._ferns.lambda_0)

    def model(self, *, lambda_: float | None = None, size_kb: float | None = None) -> Model:
        """Return the model for a lambda, or the best whose file fits a size. With neither, the options decide."""
        if lambda_ is None and size_kb is None:
            lambda_, size_kb = self.options.lambda_, self.options.size_kb
        TrainingOptions(lambda_=lambda_, size_kb=size_kb)  # Refuses values that are out of range.
        stored = _stored(self._subject, 1000 * _PICTURE_SHARE * (size_kb or math.inf))
        if lambda_ is not None or size_kb is None:
            return self._model(max(lambda_ or 0, self.lambda_0), stored)
        return self._model_within(int(1000 * size_kb), stored)

    def trade_offs(self, points: int = 12) -> list[TradeOff]:
        """Return size and held-out error for rising lambdas, from lambda_0 down to about a thousand entries."""
        entries = np.geomspace(max(len(self._ferns.levels), 1000), 1000, points)
        curve = []
        for lambda_ in sorted({self._ferns.lambda_for(round(count)) for count in entries}):
            store = self._ferns.sparsify(lambda_)
            error = np.mean(store.predict(self._held_out.leaves) != self._held_out.labels)
            curve.append(TradeOff(float(lambda_), store.nbytes, float(error)))
        return curve

    def _model_within(self, budget: int, stored: _Stored) -> Model:
        bare = self._model(math.inf, stored).file_bytes()
        if bare > 0.9 * budget:
            needed = f"with these options, the picture and the keypoints alone take {bare / 1000:.0f} KB"
            raise InputError(f"{self._name}: {budget / 1000:g} KB is too small: {needed}")
        entries, best = (budget - bare) // 2, None
        for attempt in range(100):  # A file grows nearly in step with its entries, so a few guesses are enough.
            model = self._model(self._ferns.lambda_for(entries), stored)
            size = model.file_bytes()
            if size <= budget and (best is None or model.summary.lambda_ < best.summary.lambda_):
                best = model
            if best is not None and (attempt >= 3 or 0.98 * budget <= size <= budget):
                break
            entries = int(entries * min((0.99 * budget - bare) / max(size - bare, 1), 4))
        return cast(Model, best)

    def _model(self, lambda_: float, stored: _Stored) -> Model:
        store, labels = self._ferns.sparsify(lambda_), self._held_out.labels
        right = store.predict(self._held_out.leaves) == labels
        tried = np.bincount(labels, minlength=store.class_count)
        rates = np.bincount(labels, right, store.class_count) / np.maximum(tried, 1)

        shrink = np.array(self._subject.picture.shape[1::-1]) / self._subject.size
        xy, scales = (self._learned.xy + 0.5) / shrink - 0.5, self._learned.scales / shrink.mean()
        angles = self._learned.angles
        summary = TrainingSummary(
            training=self.options.training,
            views=int(self.options.views),
            ferns=store.ferns,
            tests=store.tests,
            bits=int(self.options.bits),
            lambda_=float(min(lambda_, 1e12)),
            lambda_0=self.lambda_0,
            dense_bytes=4 * store.dense_entries,
            quantised_bytes=store.dense_entries * int(self.options.bits) // 8,
            sparse_bytes=store.nbytes,
            sparsity=store.sparsity,
            recognition_rate=float(right.sum() / max(len(right), 1)),
        )
        return Model(
            name=self._name,
            size=self._subject.size,
            width_m=self._subject.width_m,
            keypoints=Keypoints(*(array.astype(np.float32) for array in (xy, scales, angles, rates))),
            summary=summary,
            jpeg=stored.jpeg,
            pattern=self._learned.pattern,
            store=store,
            print_aspect=self._subject.print_aspect,
            mask_bits=stored.mask_bits,
            layout=self._subject.layout,
        )


def train(
    picture: PictureLike | Faces,
    options: TrainingOptions | None = None,
    *,
    name: str | None = None,
    width_m: float | None = None,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    mask: PictureLike | Bools | Faces | None = None,
    background: Colour | None = "white",
    height_m: float | None = None,
    shape: Shape | None = None,
    page: int | None = None,
    corners: ArrayLike | None = None,
) -> Model:
    """Return a model of a picture: a path, a grey, BGR or BGRA array, a Pillow image, a file's bytes or an open file.

    `name` defaults to the file's stem. `width_m` and `height_m` are the print's, in metres. Either follows from the
    other, so give both only if the print has other proportions than the picture. With neither, the page of a PDF or
    an SVG gives them. `page` is a PDF's, from 1. `corners` are those of the print in a photograph of it: four (x, y),
    from its top-left round either way. The model is then of the print alone, face on.

    With a `shape`, the picture is the label of a Cylinder or a Cone, which goes all the way round unless it has a
    width. For a Box it is a mapping from the names of faces to their pictures, or a folder of such.
    A box's masks are such a mapping too.

    `mask` is a picture of the same shape: white, true or, if it has transparency, opaque where the picture counts.
    The model holds nothing of the rest.
    `background` is what shows through the picture's transparency: a CSS colour such as "black" or "#203040", a tuple
    (blue, green, red), or None to ignore what is transparent.

    `progress` is called on this thread with a Progress. Setting `cancel` raises Cancelled, and a picture that cannot
    be used raises InputError.
    """
    return Training(
        picture, options, name=name, width_m=width_m, progress=progress, cancel=cancel,
        mask=mask, background=background, height_m=height_m, shape=shape, page=page, corners=corners,
    ).model()  # fmt: skip


def _subject_of(
    picture: PictureLike | Faces,
    origin: str,
    shape: Shape | None,
    mask: PictureLike | Bools | Faces | None,
    background: Colour | None,
    width_m: float | None,
    height_m: float | None,
) -> Subject:
    if isinstance(shape, Box):
        if width_m is not None or height_m is not None:
            raise InputError(f"{origin}: a box has its own sizes, so it takes no width or height")
        if isinstance(picture, str | os.PathLike) and Path(picture).is_dir():
            picture = named_after_faces(Path(picture))
        if not (isinstance(picture, Mapping) and isinstance(mask, Mapping | None)):
            raise InputError(f"{origin}: a box needs a folder or a mapping of its faces, and a mapping of any masks")
        return box_of(picture, origin, shape, mask, background)
    if isinstance(picture, Mapping) or isinstance(mask, Mapping):
        raise InputError(f"{origin}: pictures by face need a box and its sizes, as shape=recognizer.Box(...)")
    if shape is None:
        return subject_of(picture, origin, mask, background, width_m, height_m)
    if not isinstance(shape, Cylinder | Cone):
        raise InputError(f"shape must be a recognizer.Cylinder, Cone or Box, got {type(shape).__name__}")
    return label_of(picture, origin, shape, mask, background, width_m, height_m)


def _options_for(subject: Subject, options: TrainingOptions) -> TrainingOptions:
    """A solid that shows less than half of itself at once gets twice the default keypoints and size."""
    printed = 1 if subject.mask is None else subject.mask.mean()
    return options.doubled() if subject.layout and 2 * share_in_view(subject.layout.solid) < printed else options


def _stored(subject: Subject, max_bytes: float) -> _Stored:
    """Encode the picture within a size, giving up quality first and resolution after."""
    height, width = subject.picture.shape[:2]
    for factor, quality in ((1, 85), (1, 70), (1, 55), (0.8, 55), (0.64, 55), (0.5, 55), (0.4, 50)):
        size = round(width * factor), round(height * factor)
        jpeg = encode_jpeg(resized(subject.picture, size), quality)
        if len(jpeg) <= max_bytes:
            break
    if subject.mask is None:
        return _Stored(jpeg, None)
    return _Stored(jpeg, np.packbits(resized(subject.mask * np.uint8(255), size) >= 128, axis=1))
