"""What a depth sensor does to a perfect picture: swollen and ragged edges, smoothing, noise, steps and holes."""

import cv2
import numpy as np

from recognizer.arrays import Bools, Bytes, Singles
from recognizer.depth.anatomy import PARTS

_FAR_M = 50.0  # Stands for "nothing here" while filters run.
_STEP_AT_1_M = 0.00285  # A Kinect's depth step. Steps and noise grow with the square of the distance.
_MAX_SWELL_M = 0.017
_HEAD = PARTS.index("head")


def degrade(depth: Singles, labels: Bytes, pixel_m: float, rng: np.random.Generator) -> tuple[Singles, Bytes]:
    """Return depth in metres, and its labels, as some sensor might see them. A pixel spans `pixel_m` of the person."""
    depth = np.where(depth > 0, depth, np.float32(_FAR_M))
    for _ in range(int(rng.uniform(0, _MAX_SWELL_M) / pixel_m + rng.random())):
        depth, labels = _swollen(depth, labels)
    depth, labels = _ragged(depth, labels, pixel_m, rng)
    if rng.random() < 0.75:
        smooth = cv2.bilateralFilter(depth, 7, rng.uniform(0.03, 0.1), rng.uniform(0.008, 0.03) / pixel_m)
        depth = np.asarray(smooth, np.float32)
    lost = (depth > _FAR_M / 2) | _holes(depth, labels, pixel_m, rng)
    noise = smooth_noise(depth.shape, rng.uniform(1, 3), rng) * rng.uniform(0.1, 0.5)
    step = _STEP_AT_1_M * rng.uniform(0.2, 1.2)
    disparity = np.maximum(np.rint(1 / (depth * step) + noise), 1)
    return np.where(lost, 0, 1 / (disparity * step)).astype(np.float32), np.where(lost, 0, labels).astype(np.uint8)


def smooth_noise(shape: tuple[int, ...], grain_px: float, rng: np.random.Generator) -> Singles:
    """Return noise of about unit size, whose blobs are `grain_px` across."""
    coarse = rng.standard_normal([int(side / max(grain_px, 1)) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_LINEAR), np.float32) * np.float32(1.5)


def _swollen(depth: Singles, labels: Bytes) -> tuple[Singles, Bytes]:
    """Matching windows make near things grow over far ones. The label rides in the low byte of the minimum."""
    coded = np.rint(depth * 1000) * 256 + labels
    nearest = cv2.erode(coded, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))).astype(np.int32)
    grown = (nearest >> 8).astype(np.float32) / 1000
    at_edge = depth - grown > 0.06
    return np.where(at_edge, grown, depth), np.where(at_edge, nearest & 255, labels).astype(np.uint8)


def _ragged(depth: Singles, labels: Bytes, pixel_m: float, rng: np.random.Generator) -> tuple[Singles, Bytes]:
    height, width = depth.shape
    shift_px, grain_px = rng.uniform(0.001, 0.007) / pixel_m, rng.uniform(0.015, 0.04) / pixel_m
    x = np.arange(width, dtype=np.float32) + smooth_noise(depth.shape, grain_px, rng) * shift_px
    y = np.arange(height, dtype=np.float32)[:, None] + smooth_noise(depth.shape, grain_px, rng) * shift_px
    warped = [
        cv2.remap(picture, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE) for picture in (depth, labels)
    ]
    return np.asarray(warped[0], np.float32), np.asarray(warped[1], np.uint8)


def _holes(depth: Singles, labels: Bytes, pixel_m: float, rng: np.random.Generator) -> Bools:
    holes = np.zeros(depth.shape, np.bool_)
    if rng.random() < 0.4:  # Dark or shiny patches.
        holes |= smooth_noise(depth.shape, rng.uniform(0.02, 0.07) / pixel_m, rng) > rng.uniform(2.0, 3.0)
    if rng.random() < 0.25:  # The projector's shadow, beside whatever stands in front.
        shift = rng.choice((-1, 1)) * max(1, round(0.015 / pixel_m))
        holes |= depth - np.roll(depth, shift, axis=1) > 0.15
    if rng.random() < 0.2 and len(rows := np.flatnonzero((labels == _HEAD).any(axis=1))):  # Hair returns little light.
        end = rows[0] + round(rng.uniform(0.01, 0.07) / pixel_m)
        holes[:end] |= labels[:end] == _HEAD
    return holes
