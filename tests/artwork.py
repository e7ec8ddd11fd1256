"""Artwork for cans, cups and boxes, drawn without the library's geometry."""

from functools import cache

import cv2
import numpy as np

from tests.staging import asset

BOX_M = 0.12, 0.16, 0.08


@cache
def label():
    """Return three photographs in a row, 1200 x 500 px."""
    return np.hstack([cv2.resize(asset(name), (400, 500)) for name in ("coffee", "astronaut", "tissue")])


@cache
def faces():
    """Return pictures of the six faces of a box of BOX_M."""
    width, height, depth = (round(2500 * side) for side in BOX_M)
    drawn = {
        "front": (asset("astronaut"), (width, height)),
        "right": (asset("tissue")[:, :256], (depth, height)),
        "back": (np.rot90(asset("coffee")), (width, height)),
        "left": (np.rot90(asset("chelsea")), (depth, height)),
        "top": (asset("tissue")[::-1, 256:], (width, depth)),
        "bottom": (asset("astronaut")[::-1], (width, depth)),
    }
    return {face: cv2.resize(*each, interpolation=cv2.INTER_AREA) for face, each in drawn.items()}


def fan(picture, diameters, height, *, degrees=360, margin=0, clear=False, px_per_m=4000):
    """Return a page with a cup's label rolled flat, and the function from (N, 2) pixels of the picture to the page."""
    radii, size = np.divide(diameters, 2), np.array(picture.shape[1::-1])
    sine = abs(radii[0] - radii[1]) / np.hypot(height, radii[0] - radii[1])  # Of half the angle at the apex.
    (top, bottom), sector, down = radii / sine * px_per_m, np.radians(degrees) * sine, np.sign(radii[1] - radii[0])

    def from_apex(uv):
        angle, reach = (uv[..., 0] - 0.5) * sector, top + uv[..., 1] * (bottom - top)
        return np.stack([reach * np.sin(angle), down * reach * np.cos(angle)], axis=-1)

    rim = from_apex(np.dstack(np.meshgrid(np.linspace(0, 1, 201), [0, 1]))).reshape(-1, 2)
    apex, page_size = margin - 0.5 - rim.min(axis=0), np.rint(np.ptp(rim, axis=0) + 2 * margin)
    x, y = np.meshgrid(*(np.arange(side) - at for side, at in zip(page_size, apex, strict=True)))
    u, v = np.arctan2(x, down * y) / sector + 0.5, (np.hypot(x, y) - top) / (bottom - top)
    page = cv2.remap(picture, np.float32(np.dstack([u, v]) * size - 0.5), None, cv2.INTER_LINEAR, None, 1)
    inside = (np.abs(u - 0.5) <= 0.5) & (np.abs(v - 0.5) <= 0.5)
    page[~inside] = 0 if clear else 255
    page = np.dstack([page, inside * np.uint8(255)]) if clear else page
    return page, lambda xy: from_apex((xy + 0.5) / size) + apex
