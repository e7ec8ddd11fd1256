"""How good a target is, and why: it is searched for in views that training never saw, and its picture is examined."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from recognizer.arrays import Bytes
from recognizer.io.frames import to_grey
from recognizer.rating.advice import Advice, advice_on, advice_on_kin, advice_on_size, detail_of, tinted
from recognizer.rating.trials import FlatTrials, SolidTrials, at_side
from recognizer.targets.collection import as_collection
from recognizer.targets.model import Model

_GOOD, _FAIR = 75, 50
_HOLDS = 0.8  # A target holds to a tilt or a size if it is found in this share of the views.
_TILTS = (30, 50, 60, 70, 76)
_SIDES = (150, 110, 80, 64, 50)
_COVERS = (0.4, 0.6)
_GAINS = (0.4, 0.2)
_STUDY_SIDE = 240  # The picture is examined at about the size at which a webcam sees it.


@dataclass(frozen=True, slots=True, eq=False)
class Rating:
    score: int  # 0 to 100: the share of hard held-out views in which the target is found.
    max_tilt_degrees: int | None  # The steepest tilt that it holds to. None if it fails even at the mildest.
    min_width_px: int | None  # The smallest width in the frame that it holds to, likewise. A can's is its diameter.
    advice: tuple[Advice, ...]
    coverage: Bytes = field(
        repr=False
    )  # BGR: the picture, tinted green where it has detail, and red where it lacks it.

    @property
    def verdict(self) -> str:
        """The score in a word. A plain or repetitive picture is at best fair, whatever its score."""
        flawed = any(advice.kind in ("plain", "repetitive") for advice in self.advice)
        return "good" if self.score >= _GOOD and not flawed else "fair" if self.score >= _FAIR else "poor"


def rate(model: Model, others: Iterable[Model] = ()) -> Rating:
    """Rate a target, and warn of any among `others` that cannot be told from it. The same model rates the same."""
    picture = at_side(model.picture, _STUDY_SIDE)
    grey, trials = to_grey(picture), SolidTrials(model, model.layout) if model.layout else FlatTrials(model)
    by_tilt = _ladder(_TILTS, lambda tilt: trials.hit_rate(tilt_degrees=tilt))
    by_side = _ladder(_SIDES, lambda side: trials.hit_rate(side=side))
    rest = [trials.hit_rate(covered=share) for share in _COVERS] + [trials.hit_rate(gain=gain) for gain in _GAINS]
    least_side = _last_held(_SIDES, by_side)
    counts = np.ones(grey.shape, np.bool_) if (mask := model.mask) is None else at_side(mask, _STUDY_SIDE) > 0
    detailed = detail_of(grey, counts)
    score = round(100 * float(np.mean(by_tilt + by_side + rest)))
    on_size = advice_on_size(model) if score < _GOOD else []
    return Rating(
        score=score,
        max_tilt_degrees=_last_held(_TILTS, by_tilt),
        min_width_px=None if least_side is None else round(least_side * trials.width_per_side),
        advice=(*on_size, *advice_on(grey, counts, detailed), *advice_on_kin(model, as_collection(others))),
        coverage=tinted(picture, counts, detailed),
    )


def _ladder(steps: Sequence[int], hit_rate: Callable[[int], float]) -> list[float]:
    """Return the hit rates at harder and harder steps. After one without a hit, the rest count as none."""
    rates = list(takewhile(bool, map(hit_rate, steps)))
    return rates + [0.0] * (len(steps) - len(rates))


def _last_held(steps: Sequence[int], hit_rates: Sequence[float]) -> int | None:
    held = next((i for i, hit_rate in enumerate(hit_rates) if hit_rate < _HOLDS), len(steps))
    return steps[held - 1] if held else None
