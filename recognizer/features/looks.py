"""Looks at a frame: the frame reduced, and squeezed so as to undo a steep tilt."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Ints
from recognizer.features.buffers import Buffers
from recognizer.io.frames import to_grey
from recognizer.jit import allocating_kernel


class Pyramid:
    """A frame in grey, halved as often as is asked. Pixel (x, y) of level k lies at (x, y) * 2**k in level 0.

    Level -1 is the frame doubled. A pyramid is valid until the next one is made in the same `buffers`.
    """

    def __init__(self, frame: Bytes, buffers: Buffers | None = None) -> None:
        height, width = frame.shape[:2]
        self.frame, self.size, self.buffers = frame, (width, height), buffers or Buffers()
        self._levels: list[Bytes] = []

    def __getitem__(self, level: int) -> Bytes:
        if not self._levels:
            self._levels.append(to_grey(self.frame, self.buffers.picture(0, self.size[1], self.size[0], np.uint8)))
        if level == -1:
            doubled = self.buffers.picture(-1, 2 * self.size[1], 2 * self.size[0], np.uint8)
            return cast(Bytes, cv2.pyrUp(self._levels[0], doubled))
        while level >= len(self._levels):
            height, width = self._levels[-1].shape
            halved = self.buffers.picture(len(self._levels), (height + 1) // 2, (width + 1) // 2, np.uint8)
            _halve(self._levels[-1], halved)
            self._levels.append(halved)
        return self._levels[level]

    @property
    def raw(self) -> Bytes:
        """Level 0 for those who read little of it: a BGR frame itself, unless it has been made grey already."""
        return self.frame if not self._levels and self.frame.shape[2:] == (3,) and self.frame.flags.carray else self[0]


@dataclass(frozen=True)
class Look:
    """A pyramid level, squeezed along one direction.

    A tilted target is short one way. Squeezing the frame the other way makes it small but square again, as in Morel
    and Yu, "ASIFT: a new framework for fully affine invariant image comparison". Turned ferns do not see roll, so
    the squeeze is applied as a scale and a shear, and what the shear pushes out of a row comes back in at its start.
    A look thus has no empty corners.
    """

    level: int
    squeeze: float = 1.0
    direction: float = 0.0  # In radians.

    @cached_property
    def level_from_look(self) -> Floats:
        """The (2, 2) upper triangular map of directions, from the look to its pyramid level."""
        along = np.array([math.cos(self.direction), math.sin(self.direction)])
        metric = np.eye(2) + (self.squeeze**-2 - 1) * np.outer(along, along)
        return np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(metric).T))

    @cached_property
    def frame_from_look(self) -> Floats:
        return self.level_from_look * 2.0**self.level

    @cached_property
    def _taps(self) -> Ints:
        """The (x, y) offsets of the pixels that are averaged into one, which lie along the squeeze."""
        count = round(self.squeeze)
        steps = (np.arange(count) - (count - 1) / 2) * self.squeeze / count
        return np.floor(np.outer(steps, [math.cos(self.direction), math.sin(self.direction)]) + 0.501).astype(np.int32)

    def render(self, pyramid: Pyramid) -> Bytes:
        """Return the look as a grey picture, which the pyramid's next look may overwrite."""
        source = pyramid[self.level]
        if self.squeeze == 1:
            return source
        (step_x, shear), (_, step_y) = self.level_from_look.tolist()
        height, width = max(int(len(source) / step_y), 1), max(int(source.shape[1] / step_x), 1)
        out = pyramid.buffers.picture("squeezed", height, width, np.uint8)
        _squeeze(source, step_x, shear, step_y, self._taps, out)
        return out

    def to_frame(self, xy: Ints, pyramid: Pyramid) -> Floats:
        """Return (N, 2) pixels of the look in pixels of the frame."""
        if xy.shape[1:] != (2,):
            raise ValueError(f"expected (N, 2) pixels, got {xy.shape}")
        frame_xy = np.empty(xy.shape)
        _unsqueeze(xy, self.level_from_look, self._taps, pyramid[self.level].shape[1], 2.0**self.level, frame_xy)
        return frame_xy


@allocating_kernel
def _halve(grey: Bytes, out: Bytes) -> None:
    """Do what OpenCV's `pyrDown` does, in a third of its time."""
    bottom, right, four, six = len(grey) - 1, grey.shape[1] - 1, np.uint16(4), np.uint16(6)
    padded = np.empty(2 * out.shape[1] + 4, np.uint16)
    line, pairs = padded[2:], padded.view(np.uint32)  # Whole pairs spare the vectors a shuffle.
    for y in range(len(out)):
        a, b, c = grey[_reflected(2 * y - 2, bottom)], grey[_reflected(2 * y - 1, bottom)], grey[2 * y]
        d, e = grey[_reflected(2 * y + 1, bottom)], grey[_reflected(2 * y + 2, bottom)]
        for x in range(right + 1):
            line[x] = a[x] + e[x] + four * (b[x] + d[x]) + six * c[x]
        for x in range(1, 3):
            padded[2 - x], line[right + x] = line[_reflected(-x, right)], line[_reflected(right + x, right)]
        row = out[y]
        for x in range(len(row)):
            p, q, r = pairs[x], pairs[x + 1], pairs[x + 2]
            row[x] = np.uint32((p & 65535) + (r & 65535) + 4 * ((p >> 16) + (q >> 16)) + 6 * (q & 65535) + 128) >> 8


@allocating_kernel
def _reflected(index: int, last: int) -> int:
    return last - abs(last - index % max(2 * last, 1))


@allocating_kernel
def _unsqueeze(xy: Ints, linear: Floats, taps: Ints, width: int, step: float, frame_xy: Floats) -> None:
    centre_x = centre_y = 0.0
    for tap in range(len(taps)):
        centre_x, centre_y = centre_x + taps[tap, 0] / len(taps), centre_y + taps[tap, 1] / len(taps)
    for i in range(len(xy)):
        x = linear[0, 0] * xy[i, 0] + linear[0, 1] * xy[i, 1]
        frame_xy[i, 0] = (x - math.floor((x + 0.5) / width) * width + centre_x) * step
        frame_xy[i, 1] = (linear[1, 1] * xy[i, 1] + centre_y) * step


@allocating_kernel
def _squeeze(source: Bytes, step_x: float, shear: float, step_y: float, taps: Ints, out: Bytes) -> None:
    height, width = source.shape
    pad, share = 0, np.uint16(256 // len(taps))
    for tap in range(len(taps)):
        pad = max(pad, abs(taps[tap, 0]))
    sums, twice = np.empty(width + 2 * pad, np.uint16), np.empty(2 * width + 1, np.uint8)
    columns = np.empty(out.shape[1], np.uint16)
    for x in range(len(columns)):
        columns[x] = int(x * step_x + 0.5)
    for y in range(len(out)):
        sums[:] = 0
        for tap in range(len(taps)):
            row = source[min(max(int(y * step_y + 0.5) + taps[tap, 1], 0), height - 1)]
            shifted = sums[pad - taps[tap, 0] :]
            for x in range(width):
                shifted[x] += share * row[x]
        line, again = sums[pad:], twice[width:]
        for x in range(width):
            twice[x] = line[x] >> 8
        for x in range(width):
            again[x] = line[x] >> 8
        sheared, pixels = twice[math.floor(y * shear + 0.5) % width :], out[y]
        for x in range(len(pixels)):
            pixels[x] = sheared[columns[x]]
