"""What a picture's own pixels say of it as a target."""

from dataclasses import dataclass
from typing import Literal, cast

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.io.frames import to_bgr, to_grey
from recognizer.rating.kinship import duplicates_of, symmetry_of
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model

_MIN_VOTES = 60  # A keypoint. With 45 the bundled pictures lose about 5 points of their score, and with 4 about 20.


@dataclass(frozen=True, slots=True)
class Advice:
    kind: Literal["plain", "repetitive", "uneven", "symmetrical", "look-alike", "size"]
    text: str


def advice_on_size(model: Model) -> list[Advice]:
    """For a target that is not good: say so if compression has taken much of what was learned."""
    if len(model.store.values) >= _MIN_VOTES * len(model.keypoints) or model.summary.lambda_ <= model.summary.lambda_0:
        return []
    return [Advice("size", "Its file is too small to hold what was learned of the picture. Choose a larger size.")]


def advice_on_kin(model: Model, others: Collection) -> list[Advice]:
    """Warn of what the search cannot tell from the picture: itself when it is turned, and any of `others`."""
    advice = []
    if degrees := symmetry_of(model):
        turned = "upside down" if degrees == 180 else f"turned by {degrees} degrees"
        text = f"It looks the same {turned}, so it may be found either way round. Add a mark if the way matters."
        advice.append(Advice("symmetrical", text))
    text = "It hardly differs from the target '{}', so either may get the other's name. Keep one, or add a clear mark."
    return advice + [Advice("look-alike", text.format(name)) for name in duplicates_of(model, others)]


def detail_of(grey: Bytes, counts: Bools) -> Bools:
    """Return where a patch would hold detail in two directions, well above a webcam's noise, within the mask."""
    texture = cv2.cornerMinEigenVal(cv2.GaussianBlur(grey, (0, 0), 0.8), 7) * counts
    return counts & (cv2.dilate(texture, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))) > 3e-4)


def advice_on(grey: Bytes, counts: Bools, detailed: Bools) -> list[Advice]:
    advice = []
    if (share := detailed[counts].mean()) < 0.4:
        text = f"It is too plain: only {share:.0%} of it has detail. Add texture or raise the contrast."
        advice.append(Advice("plain", text))
    if detailed.any() and (lean := (_centre_of(detailed) - _centre_of(counts))) @ lean > 0.17**2:
        sides = zip(lean, (("top", "bottom"), ("left", "right")), strict=True)
        where = " ".join(names[int(offset > 0)] for offset, names in sides if abs(offset) > 0.1)
        text = f"Its detail is mostly at the {where}. Crop to that part, or add detail elsewhere, for a steady pose."
        advice.append(Advice("uneven", text))
    if _repeated_share(grey, counts) > 0.5:
        text = "It is repetitive, so its parts are taken for each other. Choose a picture without a regular pattern."
        advice.append(Advice("repetitive", text))
    return advice


def _centre_of(region: Bools) -> Floats:
    return cast(Floats, np.argwhere(region).mean(axis=0) / region.shape)


def _repeated_share(grey: Bytes, counts: Bools) -> float:
    """Return the share of strong patches that have a near twin elsewhere in the picture."""
    half = min(12, min(grey.shape) // 4)
    inner = np.s_[half:-half, half:-half]
    corners = cv2.goodFeaturesToTrack(grey[inner], 24, 0.02, 2 * half, mask=counts[inner].view(np.uint8))
    twins = []
    for x, y in [] if corners is None else corners.reshape(-1, 2).astype(int).tolist():
        likeness = cv2.matchTemplate(grey, grey[y : y + 2 * half, x : x + 2 * half], cv2.TM_CCOEFF_NORMED)
        cv2.circle(likeness, (x, y), half, (0,), cv2.FILLED)
        twins.append(likeness[:-1, :-1][counts[inner]].max() > 0.9)
    return float(np.mean(twins)) if twins else 0.0


def tinted(picture: Bytes, counts: Bools, detailed: Bools) -> Bytes:
    colours = np.array([(128, 128, 128), (60, 60, 230), (90, 190, 40)], np.uint8)  # Masked out, plain, detailed.
    tint = cv2.GaussianBlur(colours[counts.astype(np.uint8) + detailed], (0, 0), 2)
    return cast(Bytes, cv2.addWeighted(to_bgr(to_grey(picture)), 0.6, tint, 0.4, 0))
