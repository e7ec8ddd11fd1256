"""The settings of an online forest."""

import math
from dataclasses import dataclass

from recognizer.errors import InputError

_WHOLE_RANGES = {
    "trees": (1, 10_000),
    "thresholds": (1, 255),
    "split_every": (1, 10_000),
    "fringe": (1, 10_000_000),
    "max_depth": (0, 10_000),
    "seed": (0, 2**63 - 1),
}
_REAL_RANGES = {
    "candidates": (0, 100_000),
    "min_gain": (0, 100),
    "min_points": (1, 10_000),
    "min_points_growth": (1, 10),
    "patience": (1, 1e12),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ForestOptions:
    """The symbols are those of Denil, Matheson and de Freitas, Consistency of Online Random Forests."""

    trees: int = 100
    # lambda: a leaf tries 1 + Poisson(lambda) dimensions. More makes trees stronger but alike.
    candidates: float = 10.0
    thresholds: int = 10  # m: the first m structure points of a leaf give its candidate thresholds.
    min_points: float = 2.0  # alpha(0): the estimation points that each child of a split needs.
    min_points_growth: float = 1.01  # alpha(d) = alpha(0) * growth ** d. The proof needs it above 1.
    min_gain: float = 0.1  # tau, in nats.
    patience: float = 1000.0  # beta(d) = patience * alpha(d): a leaf with more points splits whatever the gain.
    split_every: int = 10  # Structure points between tries. Longer chooses better splits but grows more slowly.
    fringe: int = 200  # Leaves of each tree that gather split statistics. It bounds their memory.
    max_depth: int = 10_000  # The poster has no limit; Saffari et al. fix one.
    separate_streams: bool = True  # If False, structure points vote in the leaves too, which the proof does not cover.
    seed: int = 0  # The same seed and stream give the same forest, however the stream is cut into batches.

    def __post_init__(self) -> None:
        for ranges, kinds, noun in ((_WHOLE_RANGES, (int,), "whole number"), (_REAL_RANGES, (int, float), "number")):
            for name, (low, high) in ranges.items():
                value = getattr(self, name)
                if not (isinstance(value, kinds) and low <= value <= high):
                    raise InputError(f"{name} must be a {noun} from {low} to {high}, got {value!r:.40}")
        if not isinstance(self.separate_streams, bool):
            raise InputError(f"separate_streams must be True or False, got {self.separate_streams!r:.40}")

    def most_candidates(self, dimensions: int) -> int:
        """Return the room for dimensions that each active leaf has. About one Poisson draw in 1,000 is cut to it."""
        return min(dimensions, 4 + math.ceil(self.candidates + 3 * math.sqrt(self.candidates)))
