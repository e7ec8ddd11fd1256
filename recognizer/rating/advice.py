"""What a picture's own pixels say of it as a target."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes
from recognizer.io.frames import to_bgr, to_grey
from recognizer.rating.trials import SIDE, at_side
from recognizer.targets.model import Model
from recognizer.tracking.detector import Detector


@dataclass(frozen=True, slots=True)
class Advice:
    kind: Literal["plain", "repetitive", "uneven", "look-alike"]
    text: str


def look_alikes(model: Model, others: Iterable[Model]) -> list[Advice]:
    """Return a warning for each of `others` that is found in this model's picture, or in whose picture it is found."""

    def found_in(sought: Model, shown: Model) -> bool:
        framed = cv2.copyMakeBorder(at_side(shown.picture, SIDE), 20, 20, 20, 20, cv2.BORDER_REPLICATE)
        return bool(Detector([sought]).detect(cast(Bytes, framed)))

    text = "It is too like the target '{}'. Either may be taken for the other when partly covered or loaded alone."
    alike = [other for other in others if other is not model and (found_in(model, other) or found_in(other, model))]
    return [Advice("look-alike", text.format(other.name)) for other in alike]


def detail_of(grey: Bytes) -> Bools:
    """Return where a patch would hold detail in two directions, well above a webcam's noise."""
    texture = cv2.cornerMinEigenVal(cv2.GaussianBlur(grey, (0, 0), 0.8), 7)
    return cv2.dilate(texture, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))) > 3e-4


def advice_on(grey: Bytes, detailed: Bools) -> list[Advice]:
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


def tinted(picture: Bytes, detailed: Bools) -> Bytes:
    tint = cv2.GaussianBlur(np.where(detailed[..., None], (90, 190, 40), (60, 60, 230)).astype(np.uint8), (0, 0), 2)
    return cast(Bytes, cv2.addWeighted(to_bgr(to_grey(picture)), 0.6, tint, 0.4, 0))
