"""A drawn finger that crosses a print, and how well a matte leaves it alone."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

import recognizer
from recognizer.drawing import Matte
from tools.planar import Picture, Shot

SKINS = {"pale": (165, 185, 228), "tan": (105, 140, 195), "dark": (55, 75, 115)}  # BGR
MARGIN_PX = 6  # Along the edges of the print and of the finger, nothing is scored.


class Score(NamedTuple):
    print_overlaid: float
    finger_overlaid: float
    flicker: float  # The share of the print that changes from one frame to the next, though its truth does not.
    found: float  # The share of frames in which the tracker found the print. The rest is of those alone.


def with_finger(
    shot: Shot, size: tuple[int, int], skin: tuple[float, ...], phase: float, rng: np.random.Generator, angle: float = 0
) -> tuple[Picture, np.ndarray]:
    """Return a frame with a rounded, shaded finger and its shadow, and the finger's mask. `phase` runs from 0 to 1."""
    ahead, aside = np.array([np.sin(angle), -np.cos(angle)]), np.array([np.cos(angle), np.sin(angle)])
    tip = 0.5 + 0.15 * ahead + 0.6 * (phase - 0.5) * aside
    points = np.array([tip, tip - 0.3 * ahead, (0, 0), (1, 0), (1, 1), (0, 1)]) * size
    tip, joint, *corners = cv2.perspectiveTransform(points[None], shot.truth)[0]
    radius = 0.075 * np.sqrt(cv2.contourArea(np.float32(corners)))
    line = np.full(shot.frame.shape[:2], 255, np.uint8)
    cv2.line(line, np.int32(tip), np.int32(tip + 20 * (joint - tip)), 0)
    distance = cv2.distanceTransform(line, cv2.DIST_L2, 5)
    alpha = cv2.GaussianBlur(np.float32(distance < radius), (0, 0), 1.0)
    shadow = 1 - 0.3 * np.roll(np.clip(1.5 - distance / radius, 0, 1), round(0.6 * radius), axis=1)
    roundness = 0.7 + 0.3 * np.sqrt(np.maximum(1 - (distance / radius) ** 2, 0))
    mottle = cv2.resize(rng.standard_normal((60, 80), np.float32), distance.shape[::-1], interpolation=cv2.INTER_CUBIC)
    shade = roundness * (1 + 0.025 * mottle)
    finger = np.float32(skin) * shade[..., None] + 3 * rng.standard_normal((*shade.shape, 1), np.float32)
    frame = shot.frame * (shadow * (1 - alpha))[..., None] + finger * alpha[..., None]
    return np.rint(frame).clip(0, 255).astype(np.uint8), alpha > 0.5


def mattes(model: recognizer.Model, frames: Iterable[Picture]) -> Iterator[np.ndarray | None]:
    """Yield the matte of each frame, or None where the print is not found."""
    tracker, matte = recognizer.Tracker([model]), Matte([model])
    for frame in frames:
        yield next((matte.update(frame, sighting) for sighting in tracker.update(frame)), None)


def score(model: recognizer.Model, shots: list[Shot], skin: tuple[float, ...], angle: float = 0) -> Score:
    """Let a finger cross the print during these shots."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    exposure = cv2.warpPerspective(shots[0].frame, shots[0].truth, model.size, None, flags, cv2.BORDER_REPLICATE).mean()
    skin = np.multiply(skin, min(exposure / model.picture.mean(), 1))  # It is in the print's light.
    rng, phases = np.random.default_rng(0), np.linspace(0, 1, len(shots))
    crossed = [
        with_finger(shot, model.size, skin, phase, rng, angle) for shot, phase in zip(shots, phases, strict=True)
    ]
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * MARGIN_PX + 1,) * 2)
    rows, before = [], None
    for shot, (_, finger), matte in zip(shots, crossed, mattes(model, (frame for frame, _ in crossed)), strict=True):
        if matte is None:
            continue
        whole = cv2.warpPerspective(np.ones(model.size[::-1], np.uint8), shot.truth, matte.shape[::-1])
        bare, hidden = (cv2.erode(whole & part, brush) for part in (~finger, finger))
        truth, shown = (
            cv2.warpPerspective(each, shot.truth, model.size, flags=flags) for each in (bare + 2 * hidden, matte)
        )
        steady = (truth > 0) & (truth == (truth if before is None else before[0]))
        change = np.nan if before is None else cv2.absdiff(shown, before[1])[steady].mean()
        rows.append([matte[bare > 0].mean(), matte[hidden > 0].mean() if hidden.any() else np.nan, change])
        before = truth, shown
    return Score(*np.nanmean(rows or [[np.nan] * 3], axis=0) / 255, len(rows) / len(shots))
