"""Triangle meshes with a label on each vertex: simple solids, and drawing into a depth picture."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats, Ints, Singles
from recognizer.geometry.camera import Camera
from recognizer.jit import allocating_kernel

_NEAR_M = 0.2
_RINGS, _SECTORS = 9, 17


class Mesh(NamedTuple):
    """A surface in metres."""

    vertices: Floats  # (V, 3)
    faces: Ints  # (F, 3)
    labels: Bytes  # (V,)

    def moved(self, rotation: Floats, translation: ArrayLike) -> "Mesh":
        return self._replace(vertices=self.vertices @ rotation.T + np.asarray(translation, np.float64))


def solid(size: ArrayLike, centre: ArrayLike, roundness: tuple[float, float] = (0.1, 0.1)) -> Mesh:
    """Return a superellipsoid labelled as background. Roundness (1, 1) is a ball, (0.1, 1) a cylinder, else a box."""
    latitude, longitude = np.linspace(-np.pi / 2, np.pi / 2, _RINGS)[:, None], np.linspace(0, 2 * np.pi, _SECTORS)

    def bent(values: Floats, power: float) -> Floats:
        result: Floats = np.sign(values) * np.abs(values.round(9)) ** power
        return result

    radius, y = bent(np.cos(latitude), roundness[0]), bent(np.sin(latitude), roundness[0])
    x, z = radius * bent(np.cos(longitude), roundness[1]), radius * bent(np.sin(longitude), roundness[1])
    vertices = np.stack(np.broadcast_arrays(x, y, z), axis=-1).reshape(-1, 3) * np.asarray(size) / 2
    return Mesh(vertices + np.asarray(centre), _solid_faces(), np.zeros(len(vertices), np.uint8))


@functools.cache
def _solid_faces() -> Ints:
    corners = np.arange(_RINGS * _SECTORS, dtype=np.int32).reshape(_RINGS, _SECTORS)[:-1, :-1].reshape(-1, 1, 1)
    return (corners + np.array([[0, 1, _SECTORS], [1, _SECTORS + 1, _SECTORS]], np.int32)).reshape(-1, 3)


def rasterise(meshes: Sequence[Mesh], camera: Camera) -> tuple[Singles, Bytes]:
    """Return the depth in metres (0 where nothing is) and the labels of meshes in the camera's axes."""
    depth = np.zeros((camera.height, camera.width), np.float32)
    labels = np.zeros(depth.shape, np.uint8)
    for vertices, faces, vertex_labels in meshes:
        if len(vertex_labels) != len(vertices) or faces.min() < 0 or faces.max() >= len(vertices):
            raise ValueError("a face or a label refers to a vertex that does not exist")
        z = vertices[:, 2].copy()
        x = vertices[:, 0] / np.maximum(z, _NEAR_M) * camera.fx + camera.cx
        y = vertices[:, 1] / np.maximum(z, _NEAR_M) * camera.fy + camera.cy
        _draw(x, y, z, faces, vertex_labels, depth, labels)
    return depth, labels


@allocating_kernel
def _draw(x: Floats, y: Floats, z: Floats, faces: Ints, vertex_labels: Bytes, depth: Singles, labels: Bytes) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        area = (x[b] - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (y[b] - y[a])
        if area == 0 or min(z[a], z[b], z[c]) < _NEAR_M:
            continue
        left, right = math.ceil(min(x[a], x[b], x[c])), math.floor(max(x[a], x[b], x[c]))
        top, bottom = math.ceil(min(y[a], y[b], y[c])), math.floor(max(y[a], y[b], y[c]))
        for row in range(max(top, 0), min(bottom + 1, depth.shape[0])):
            for column in range(max(left, 0), min(right + 1, depth.shape[1])):
                wa = ((x[b] - column) * (y[c] - row) - (x[c] - column) * (y[b] - row)) / area
                wb = ((x[c] - column) * (y[a] - row) - (x[a] - column) * (y[c] - row)) / area
                wc = 1 - wa - wb
                if min(wa, wb, wc) < -1e-9:
                    continue
                distance = 1 / (wa / z[a] + wb / z[b] + wc / z[c])  # What is linear in the picture is 1 / z.
                if depth[row, column] == 0 or distance < depth[row, column]:
                    depth[row, column] = distance
                    labels[row, column] = vertex_labels[a if wa >= max(wb, wc) else b if wb >= wc else c]
