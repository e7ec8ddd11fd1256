"""Training: from one picture to a model of any size."""

import math
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes
from recognizer.errors import InputError
from recognizer.ferns.compression import QuantisedFerns
from recognizer.ferns.values import discriminative, generative
from recognizer.io.files import PathLike
from recognizer.io.frames import MAX_FRAME_SIDE, checked_frame, to_bgr, to_grey
from recognizer.io.pictures import encode_jpeg, on_white, read_picture
from recognizer.progress import ProgressCallback, Reporter
from recognizer.targets.model import Model
from recognizer.targets.parts import MAX_ASPECT, Keypoints, TrainingSummary
from recognizer.targets.training.learning import learn
from recognizer.targets.training.options import TrainingOptions

MIN_SIDE = 48
_STORED_SIDE = 560  # Of a square of the stored picture's area. Finer detail would add little to alignment.
_DELTA = 0.05  # The paper's prior of 1 would outweigh the few hundred samples that a keypoint has here.
_C = 0.15  # Of discriminative training: an entry is full at seven samples.
_PICTURE_SHARE = 0.2  # Of the size budget, at most.


@dataclass(frozen=True, slots=True)
class TradeOff:
    """One point on the curve of size against error."""

    lambda_: float
    sparse_bytes: int
    error: float  # The share of held-out patches that get the wrong keypoint.


class Training:
    """The counts learned from one picture. Models of any size follow from them without training again.

    The arguments are those of `train`.
    """

    def __init__(
        self,
        picture: PathLike | Bytes,
        options: TrainingOptions | None = None,
        *,
        name: str | None = None,
        width_m: float | None = None,
        progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
    ) -> None:
        self.options = options = options or TrainingOptions()
        report = Reporter(progress, cancel)
        origin = str(picture) if isinstance(picture, str | os.PathLike) else "target"
        self._name, self._width_m = (Path(origin).stem or "target") if name is None else name, width_m
        Model.check_labels(self._name, width_m)

        report("Reading the picture", 0.0)
        self._size, self._picture = _reduced(picture, origin)
        try:
            self._learned = learn(to_grey(self._picture), options, report)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from error
        counts, self._held_out = self._learned.counts, self._learned.held_out
        delta = 1.0 if options.upright else _DELTA
        values = generative(counts, delta) if options.training == "generative" else discriminative(counts, _C)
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
        jpeg = _stored_jpeg(self._picture, 1000 * _PICTURE_SHARE * (size_kb or math.inf))
        if lambda_ is not None or size_kb is None:
            return self._model(max(lambda_ or 0, self.lambda_0), jpeg)
        return self._model_within(int(1000 * size_kb), jpeg)

    def trade_offs(self, points: int = 12) -> list[TradeOff]:
        """Return size and held-out error for rising lambdas, from lambda_0 down to about a thousand entries."""
        entries = np.geomspace(max(len(self._ferns.levels), 1000), 1000, points)
        curve = []
        for lambda_ in sorted({self._ferns.lambda_for(round(count)) for count in entries}):
            store = self._ferns.sparsify(lambda_)
            error = np.mean(store.predict(self._held_out.leaves) != self._held_out.labels)
            curve.append(TradeOff(float(lambda_), store.nbytes, float(error)))
        return curve

    def _model_within(self, budget: int, jpeg: bytes) -> Model:
        bare = self._model(math.inf, jpeg).file_bytes()
        if bare > 0.9 * budget:
            needed = f"with these options, the picture and the keypoints alone take {bare / 1000:.0f} KB"
            raise InputError(f"{self._name}: {budget / 1000:g} KB is too small: {needed}")
        entries, best = (budget - bare) // 2, None
        for attempt in range(100):  # A file grows nearly in step with its entries, so a few guesses are enough.
            model = self._model(self._ferns.lambda_for(entries), jpeg)
            size = model.file_bytes()
            if size <= budget and (best is None or model.summary.lambda_ < best.summary.lambda_):
                best = model
            if best is not None and (attempt >= 3 or 0.98 * budget <= size <= budget):
                break
            entries = int(entries * min((0.99 * budget - bare) / max(size - bare, 1), 4))
        return cast(Model, best)

    def _model(self, lambda_: float, jpeg: bytes) -> Model:
        store, labels = self._ferns.sparsify(lambda_), self._held_out.labels
        right = store.predict(self._held_out.leaves) == labels
        tried = np.bincount(labels, minlength=store.class_count)
        rates = np.bincount(labels, right, store.class_count) / np.maximum(tried, 1)

        enlarge = np.array(self._size) / self._picture.shape[1::-1]
        xy, scales = (self._learned.xy + 0.5) * enlarge - 0.5, self._learned.scales * enlarge.mean()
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
            size=self._size,
            width_m=self._width_m,
            keypoints=Keypoints(*(array.astype(np.float32) for array in (xy, scales, angles, rates))),
            summary=summary,
            jpeg=jpeg,
            pattern=self._learned.pattern,
            store=store,
        )


def train(
    picture: PathLike | Bytes,
    options: TrainingOptions | None = None,
    *,
    name: str | None = None,
    width_m: float | None = None,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> Model:
    """Return a model of a picture: a file, or a grey, BGR or BGRA array.

    `name` defaults to the file's stem, and `width_m` is the printed width in metres. `progress` is called on this
    thread with a Progress. Setting `cancel` raises Cancelled, and a picture that cannot be used raises InputError.
    """
    return Training(picture, options, name=name, width_m=width_m, progress=progress, cancel=cancel).model()


def _reduced(picture: PathLike | Bytes, origin: str) -> tuple[tuple[int, int], Bytes]:
    """Return the picture's full size, and a BGR copy that is no larger than a model stores."""
    full = read_picture(picture) if isinstance(picture, str | os.PathLike) else on_white(checked_frame(picture))
    height, width = full.shape[:2]
    if min(width, height) < MIN_SIDE or width * height < 64 * 64:
        raise InputError(f"{origin}: the picture is too small, at {width} x {height} px; use 200 x 200 or more")
    if max(width, height) > min(MAX_ASPECT * min(width, height), MAX_FRAME_SIDE):
        raise InputError(f"{origin}: the picture is too long and narrow, at {width} x {height} px; use a part of it")
    return (width, height), to_bgr(_shrunk(full, _STORED_SIDE / math.sqrt(width * height)))


def _shrunk(picture: Bytes, factor: float) -> Bytes:
    size = [round(side * min(factor, 1)) for side in picture.shape[1::-1]]
    return cast(Bytes, cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def _stored_jpeg(picture: Bytes, max_bytes: float) -> bytes:
    """Encode the picture within a size, giving up quality first and resolution after."""
    for factor, quality in ((1, 85), (1, 70), (1, 55), (0.8, 55), (0.64, 55), (0.5, 55), (0.4, 50)):
        jpeg = encode_jpeg(_shrunk(picture, factor), quality)
        if len(jpeg) <= max_bytes:
            break
    return jpeg
