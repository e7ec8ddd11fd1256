"""Artwork for cans, cups and boxes."""

import cv2
import numpy as np

import recognizer

CUP, CUP_HEIGHT_M = recognizer.Cone(0.09, 0.06), 0.09


def label():
    return recognizer.read_picture(recognizer.bundled_files("can").picture)


def fan_of(picture, px_per_m=3000):
    """Return a picture as the artwork of CUP, on a white page."""
    slant = np.hypot(CUP_HEIGHT_M, 0.015)
    outer = slant * 0.045 / 0.015
    half = np.pi * 0.045 / outer
    x = np.arange(-outer * np.sin(half) - 0.005, outer * np.sin(half) + 0.005, 1 / px_per_m)
    x, y = np.meshgrid(x, np.arange(outer + 0.005, (outer - slant) * np.cos(half) - 0.005, -1 / px_per_m))
    uv = np.dstack([np.arctan2(x, y) / (2 * half) + 0.5, (outer - np.hypot(x, y)) / slant])
    picture = cv2.resize(picture, (720, 300), interpolation=cv2.INTER_AREA)
    return cv2.remap(picture, np.float32(uv * (720, 300) - 0.5), None, cv2.INTER_LINEAR, borderValue=(255,) * 3)
