"""How good a target is, and why: it is searched for in views that training never saw, and its picture is examined."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal, cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.frames import to_bgr, to_grey
from recognizer.target.model import Model
from recognizer.tracking.detector import Detector
from recognizer.tracking.homography import transform

_VIEW = (360, 280)
_FOCAL_PX = 600
_VIEWS_PER_TRIAL = 6
_HIT_PX = 5
_HOLDS = 0.8  # A target holds to a tilt or a size if it is found in this share of the views.
_SIDE = 210  # Sizes are the side, in pixels, of a square of the target's face-on area.
_TILTS = (30, 50, 60, 70, 76)
_SIDES = (150, 110, 80, 64, 50)
_COVERS = (0.4, 0.6)
_GAINS = (0.4, 0.2)
_STUDY_SIDE = 240  # The picture is examined at about the size at which a webcam sees it.


@dataclass(frozen=True, slots=True)
class Advice:
    kind: Literal["plain", "repetitive", "uneven", "look-alike"]
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class Rating:
    score: int  # 0 to 100: the share of hard held-out views in which the target is found.
    max_tilt_degrees: int | None  # The steepest tilt that it holds to. None if it fails even at the mildest.
    min_width_px: int | None  # The smallest width in the frame that it holds to, likewise.
    advice: tuple[Advice, ...]
    coverage: Bytes = field(repr=False)  # BGR: the picture, tinted green where it has detail and red where not.

    @property
    def verdict(self) -> str:
        """The score in a word."""
        return "good" if self.score >= 75 else "fair" if self.score >= 50 else "poor"


def rate(model: Model, others: Iterable[Model] = ()) -> Rating:
    """Rate a target, and warn of any among `others` that could be taken for it. The same model rates the same."""
    picture = _at_side(model.picture, _STUDY_SIDE)
    grey, trials = to_grey(picture), _Trials(model)
    by_tilt = _ladder(_TILTS, lambda tilt: trials.hit_rate(tilt_degrees=tilt))
    by_side = _ladder(_SIDES, lambda side: trials.hit_rate(side=side))
    rest = [trials.hit_rate(covered=share) for share in _COVERS] + [trials.hit_rate(gain=gain) for gain in _GAINS]
    least_side = _last_held(_SIDES, by_side)
    detailed = _detailed(grey)
    return Rating(
        score=round(100 * float(np.mean(by_tilt + by_side + rest))),
        max_tilt_degrees=_last_held(_TILTS, by_tilt),
        min_width_px=None if least_side is None else round(least_side * math.sqrt(model.size[0] / model.size[1])),
        advice=(*_advice_on(grey, detailed), *look_alikes(model, others)),
        coverage=_tinted(picture, detailed),
    )


def look_alikes(model: Model, others: Iterable[Model]) -> list[Advice]:
    """Return a warning for each of `others` that is found in this model's picture, or in whose picture it is found."""

    def found_in(sought: Model, shown: Model) -> bool:
        framed = cv2.copyMakeBorder(_at_side(shown.picture, _SIDE), 20, 20, 20, 20, cv2.BORDER_REPLICATE)
        return bool(Detector([sought]).detect(cast(Bytes, framed)))

    text = "It is too like the target '{}'. Either may be taken for the other when partly covered or loaded alone."
    alike = [other for other in others if other is not model and (found_in(model, other) or found_in(other, model))]
    return [Advice("look-alike", text.format(other.name)) for other in alike]


class _Trials:
    """Searches for a target in true perspective views, which training with its affine views has not seen."""

    def __init__(self, model: Model) -> None:
        self._detector = Detector([model])
        self._model, self._grey = model, to_grey(model.picture)
        self._rng = np.random.default_rng(0)
        blotches = self._rng.integers(30, 220, (24, 32), np.uint8)
        self._clutter = cv2.resize(blotches, _VIEW, interpolation=cv2.INTER_CUBIC)
        self._noise = self._rng.normal(128, 3, _VIEW[::-1]).round().astype(np.uint8)

    def hit_rate(self, tilt_degrees: float = 20, side: float = _SIDE, covered: float = 0, gain: float = 0.75) -> float:
        # Reduced beforehand, to between the sizes of its long and its short way in the view.
        source = _at_side(self._grey, side * math.sqrt(math.cos(math.radians(tilt_degrees))) * 1.2)
        height, width = source.shape
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5
        hits = 0
        for view in range(_VIEWS_PER_TRIAL):
            shown = source.copy()
            hidden = np.rot90(shown, view)
            hidden[: round(covered * len(hidden))] = 128
            truth = self._homography(width, height, tilt_degrees, side)
            frame = cv2.warpPerspective(shown, truth, _VIEW, self._clutter.copy(), borderMode=cv2.BORDER_TRANSPARENT)
            frame = cv2.GaussianBlur(frame, (0, 0), self._rng.uniform(0.5, 1.2))
            for sighting in self._detector.detect(cast(Bytes, cv2.addWeighted(frame, gain, self._noise, 1, -128))):
                hits += math.sqrt(((sighting.corners - transform(truth, corners)) ** 2).sum() / 4) <= _HIT_PX
        return hits / _VIEWS_PER_TRIAL

    def _homography(self, width: int, height: int, tilt_degrees: float, side: float) -> Floats:
        axis, roll = self._rng.uniform(0, 2 * math.pi, 2)
        tilt = cv2.Rodrigues(math.radians(tilt_degrees) * np.array([math.cos(axis), math.sin(axis), 0]))[0]
        rotation = tilt @ cv2.Rodrigues(np.array([0, 0, roll]))[0]
        place = np.array([0, 0, _FOCAL_PX * math.sqrt(width * height) / side]) - rotation @ [width / 2, height / 2, 0]
        camera = np.array([[_FOCAL_PX, 0, _VIEW[0] / 2], [0, _FOCAL_PX, _VIEW[1] / 2], [0, 0, 1]])
        return cast(Floats, camera @ np.column_stack([rotation[:, :2], place]))


def _ladder(steps: Sequence[int], hit_rate: Callable[[int], float]) -> list[float]:
    """Return the hit rates at harder and harder steps. After one without a hit, the rest count as none."""
    rates = list(takewhile(bool, map(hit_rate, steps)))
    return rates + [0.0] * (len(steps) - len(rates))


def _last_held(steps: Sequence[int], hit_rates: Sequence[float]) -> int | None:
    held = next((i for i, hit_rate in enumerate(hit_rates) if hit_rate < _HOLDS), len(steps))
    return steps[held - 1] if held else None


def _at_side(picture: Bytes, side: float) -> Bytes:
    factor = side / math.sqrt(picture.shape[0] * picture.shape[1])
    return cast(Bytes, cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))


def _detailed(grey: Bytes) -> Bools:
    """Return where a patch would hold detail in two directions, well above a webcam's noise."""
    texture = cv2.cornerMinEigenVal(cv2.GaussianBlur(grey, (0, 0), 0.8), 7)
    return cv2.dilate(texture, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))) > 3e-4


def _advice_on(grey: Bytes, detailed: Bools) -> list[Advice]:
    advice = []
    if detailed.mean() < 0.4:
        text = f"It is too plain: only {detailed.mean():.0%} of it has detail. Add texture or raise the contrast."
        advice.append(Advice("plain", text))
    if detailed.any() and (lean := np.argwhere(detailed).mean(axis=0) / detailed.shape - 0.5) @ lean > 0.17**2:
        sides = zip(lean, (("top", "bottom"), ("left", "right")), strict=True)
        where = " ".join(names[int(offset > 0)] for offset, names in sides if abs(offset) > 0.1)
        text = f"Its detail is mostly at the {where}. Crop to that part, or add detail elsewhere, for a steady pose."
        advice.append(Advice("uneven", text))
    if _repeated_share(grey) > 0.5:
        text = "It is repetitive, so its parts are taken for each other. Choose a picture without a regular pattern."
        advice.append(Advice("repetitive", text))
    return advice


def _repeated_share(grey: Bytes) -> float:
    """Return the share of strong patches that have a near twin elsewhere in the picture."""
    half = min(12, min(grey.shape) // 4)
    corners = cv2.goodFeaturesToTrack(grey[half:-half, half:-half], 24, 0.02, 2 * half)
    twins = []
    for x, y in [] if corners is None else corners.reshape(-1, 2).astype(int).tolist():
        likeness = cv2.matchTemplate(grey, grey[y : y + 2 * half, x : x + 2 * half], cv2.TM_CCOEFF_NORMED)
        cv2.circle(likeness, (x, y), half, (0,), cv2.FILLED)
        twins.append(likeness.max() > 0.9)
    return float(np.mean(twins)) if twins else 0.0


def _tinted(picture: Bytes, detailed: Bools) -> Bytes:
    tint = cv2.GaussianBlur(np.where(detailed[..., None], (90, 190, 40), (60, 60, 230)).astype(np.uint8), (0, 0), 2)
    return cast(Bytes, cv2.addWeighted(to_bgr(to_grey(picture)), 0.6, tint, 0.4, 0))
