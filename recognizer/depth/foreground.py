"""From a whole room to the things in it that could be people. The forest then says which are."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from recognizer.arrays import Bools, Floats, Ints, Longs, Singles
from recognizer.depth.cutout import Cutout, cut_out
from recognizer.depth.planes import find_room
from recognizer.geometry.camera import Camera
from recognizer.jit import allocating_kernel

_WORKING_FOCAL_PX = 200  # A pixel is then 1.5 cm at 3 m, as in a cutout. Finer frames are thinned.
_MAX_WORKING_PIXELS = 250_000
_MIN_AREA_M2, _MAX_AREA_M2 = 0.05, 6.0  # From a head and one shoulder to a row of people on a sofa.
_MAX_THINGS = 16
_FEWEST_PIXELS = 20  # Fewer show no shape, however large an area they stand for.
_MIN_FREE_OUTLINE = 0.5
_MAX_LIMB_M2 = 0.22
_LIMB_AHEAD_M, _LIMB_BEHIND_M = 1.1, 0.45
_HALVES_APART_M = 0.35
_LIMB_GAP_M = 0.07  # Shadows and dark cloth leave gaps this wide between a limb and its body.


@dataclass(frozen=True, slots=True, eq=False)
class Thinned:
    """Every `stride`-th row and column of a frame."""

    depth: Singles
    camera: Camera
    stride: int

    @classmethod
    def of(cls, depth: Singles, camera: Camera) -> "Thinned":
        by_size = math.ceil(math.sqrt(depth.size / _MAX_WORKING_PIXELS))
        n = max(round(min(camera.fx, camera.fy) / _WORKING_FOCAL_PX), by_size)
        thinned = np.ascontiguousarray(depth[::n, ::n])
        (height, width), fx, fy = thinned.shape, max(camera.fx / n, 1), max(camera.fy / n, 1)
        return cls(thinned, Camera(fx, fy, camera.cx / n, camera.cy / n, width, height, camera.distortion), n)


def find_things(depth: Singles, camera: Camera) -> Iterator[Cutout]:
    """Yield things of a person's size that stand clear of the room, large and near ones first. Depth is in metres."""
    room, floor = find_room(depth, camera)
    pieces = _Pieces.of(np.where(room, np.float32(0), depth), camera)
    waiting = (pieces.areas > _MIN_AREA_M2) & (pieces.areas < _MAX_AREA_M2)
    waiting &= (pieces.counts >= _FEWEST_PIXELS) & _stands_out(depth, pieces.ids, len(waiting))
    prominence = np.minimum(pieces.areas, 0.6) / np.maximum(pieces.distances, 1)
    for _ in range(_MAX_THINGS):
        if not waiting.any():
            return
        joined, mask = pieces.with_limbs(int(np.argmax(prominence * waiting)), camera)
        waiting &= ~joined
        if thing := cut_out(depth, mask, camera):
            yield replace(thing, floor=floor)


@dataclass(frozen=True, slots=True, eq=False)
class _Pieces:
    """The regions within which depth has no jump. Piece 0 is everything without a reading."""

    ids: Ints  # (H, W)
    counts: Longs  # Of pixels.
    areas: Floats  # Square metres, as seen from the camera.
    distances: Floats
    sideways: Floats  # The mean x, in metres.

    @classmethod
    def of(cls, depth: Singles, camera: Camera) -> "_Pieces":
        ids = _connected_pieces(depth)
        at = np.flatnonzero(depth)
        piece, z = ids.ravel()[at], depth.ravel()[at].astype(np.float64)
        x = (at % camera.width - camera.cx) / camera.fx * z
        counts, squares, distances, sideways = (np.bincount(piece, v, minlength=1) for v in (None, z * z, z, x))
        counts = np.maximum(counts, 1)
        return cls(ids, counts, squares / (camera.fx * camera.fy), distances / counts, sideways / counts)

    def with_limbs(self, piece: int, camera: Camera) -> tuple[Bools, Bools]:
        """Return which pieces, and which pixels, belong with this one.

        A jump in depth cuts off an arm that points at the camera, and an arm across the waist cuts a body in two.
        """
        behind, aside = self.distances - self.distances[piece], np.abs(self.sideways - self.sideways[piece])
        limb = (self.areas < _MAX_LIMB_M2) & (behind > -_LIMB_AHEAD_M) & (behind < _LIMB_BEHIND_M)
        other_half = (np.abs(behind) < _HALVES_APART_M) & (aside < _HALVES_APART_M)
        could_join = (limb | other_half) & (self.areas > 0) & (self.areas < self.areas[piece])
        reach = min(math.ceil(_LIMB_GAP_M * camera.fx / self.distances[piece]), 20)
        joined: Bools = np.arange(len(self.areas)) == piece
        mask: Bools = self.ids == piece
        for _ in range(2):  # A forearm, then its hand.
            around = cv2.dilate(mask.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)).view(np.bool_)
            touched = self.ids[around & ~mask]
            if len(touched := touched[could_join[touched]]) == 0:
                break
            joined[touched] = True
            mask = joined.take(self.ids)
        return joined, mask


@allocating_kernel
def _stands_out(depth: Singles, pieces: Ints, count: int) -> Bools:
    """Return which pieces have most of their outline in front of something. A scrap of wall runs on into the rest."""
    height, width = depth.shape
    outline, free = np.zeros(count), np.zeros(count)
    for y in range(height):
        for x in range(width):
            piece = pieces[y, x]
            for dy, dx in ((0, 2), (0, -2), (-2, 0)):  # Not downwards: everything stands on something.
                v, u = y + dy, x + dx
                if piece and v >= 0 and 0 <= u < width and pieces[v, u] != piece:
                    behind = depth[v, u] - depth[y, x]
                    outline[piece] += 1
                    free[piece] += depth[v, u] == 0 or behind > 0.03 + 0.004 * depth[y, x] ** 2
    return free >= _MIN_FREE_OUTLINE * outline


@allocating_kernel
def _connected_pieces(depth: Singles) -> Ints:
    """Number the regions within which depth has no jump, from 1. No reading is 0."""
    height, width = depth.shape
    pieces, stack, count = np.zeros((height, width), np.int32), np.empty((height * width, 2), np.int32), 0
    for row in range(height):
        for column in range(width):
            if depth[row, column] == 0 or pieces[row, column]:
                continue
            count += 1
            pieces[row, column], stack[0, 0], stack[0, 1], size = count, row, column, 1
            while size:
                size -= 1
                y, x = stack[size, 0], stack[size, 1]
                jump = 0.04 + 0.005 * depth[y, x] ** 2  # A sensor's steps grow with the square of the distance.
                for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                    v, u = y + dy, x + dx
                    unvisited = 0 <= v < height and 0 <= u < width and depth[v, u] > 0 and pieces[v, u] == 0
                    if unvisited and abs(depth[v, u] - depth[y, x]) < jump:
                        pieces[v, u], stack[size, 0], stack[size, 1] = count, v, u
                        size += 1
    return pieces
