"""The options of training."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal

from recognizer.errors import InputError
from recognizer.features.pattern import MAX_FERNS

MAX_KEYPOINTS = 5000
_MAX_LOOKUPS = 50_000_000  # keypoints * views * ferns. The paper's set-up has 40 million, and this many fit in 2 GB.
_RANGES = {
    "keypoints": (20, MAX_KEYPOINTS),
    "views": (20, 50_000),
    "ferns": (1, MAX_FERNS),
    "tests": (1, 16),
    "bits": (1, 8),
    "seed": (0, 2**32 - 1),
    "max_tilt_degrees": (0.0, 80.0),
    "min_scale": (0.3, 1.0),
    "max_scale": (1.0, 2.5),
    "noise": (0.0, 50.0),
    "blur": (0.0, 5.0),
    "size_kb": (30.0, 1e6),
    "lambda_": (0.0, 1e12),
}


class Usual(int):
    """An option's default, as opposed to the same number given on purpose."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingOptions:
    """How to train. The defaults suit any picture; the same picture and options give the same model."""

    keypoints: int = Usual(400)  # More survive more cover, but share the same size budget.
    views: int = 320  # More give truer counts, and take longer.
    ferns: int = 16  # More are surer, but slower to ask.
    tests: int = 12  # Per fern. More tell keypoints apart better, but need more views and a larger model.
    bits: int = 8  # Per leaf value.
    training: Literal["generative", "discriminative"] = "generative"
    size_kb: float | None = Usual(360)  # The largest file, from which lambda follows. None keeps all that was counted.
    lambda_: float | None = None  # The paper's lambda. If given, it overrides `size_kb`.
    max_tilt_degrees: float = 66  # Of the views. Steeper views are harder to learn; detection reaches further anyway.
    min_scale: float = 0.83  # Of the views, around each of the picture's scales, which lie half an octave apart.
    max_scale: float = 1.2
    noise: float = 4  # The standard deviation added to the views, in grey levels.
    blur: float = 1.2  # The largest standard deviation of the views' blur, in pixels.
    # The paper's way: one scale of the picture, stretched along two axes by the scale range instead of tilted, and
    # unturned tests in 32 px patches under a 3 x 3 box, laid where each keypoint truly is.
    upright: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is None and name in ("size_kb", "lambda_"):
                continue
            is_number = isinstance(value, Integral if isinstance(low, int) else Real)
            if not (is_number and low <= value <= high):
                kind = "a whole number" if isinstance(low, int) else "a number"
                raise InputError(f"{name.rstrip('_')} must be {kind} from {low:g} to {high:g}, got {value!r}")
        if self.training not in ("generative", "discriminative"):
            raise InputError(f"training must be generative or discriminative, got {self.training!r}")
        if self.keypoints * self.views * self.ferns > _MAX_LOOKUPS:
            raise InputError(f"keypoints x views x ferns is past the limit of {_MAX_LOOKUPS:,}")

    def doubled(self) -> "TrainingOptions":
        """Return these with twice the keypoints and twice the size, wherever those were left as they are."""
        more = isinstance(self.keypoints, Usual) and 2 * self.keypoints * self.views * self.ferns <= _MAX_LOOKUPS
        size_kb = 2 * self.size_kb if isinstance(self.size_kb, Usual) else self.size_kb
        return replace(self, keypoints=self.keypoints * (1 + more), size_kb=size_kb)

    @staticmethod
    def preset(name: str, **changes: Any) -> "TrainingOptions":
        """Return the preset "default", "small" or "paper", with any options changed."""
        if name not in PRESETS:
            raise InputError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
        return replace(PRESETS[name], **changes)


PRESETS = {
    "default": TrainingOptions(),
    "small": TrainingOptions(keypoints=400, size_kb=98, training="discriminative"),  # Its votes pack tighter.
    "paper": TrainingOptions(
        keypoints=400,
        views=4000,
        ferns=25,
        tests=13,
        size_kb=None,
        noise=5,
        min_scale=0.6,
        max_scale=1.5,
        blur=0,
        upright=True,
    ),
}
