"""Things that are nobody. Each stands on y = 0 at the origin and faces z, as a figure does."""

import math

import numpy as np

from recognizer.depth.synthetic.meshes import Mesh, solid
from recognizer.depth.synthetic.poses import rotation

_BALL, _CYLINDER = (1.0, 1.0), (0.1, 1.0)


def any_piece(rng: np.random.Generator) -> list[Mesh]:
    """Return a chair, table, shelf, sofa, door, lamp, plant or heap."""
    makers = _chair, _chair, _laid_table, _shelf, _sofa, _door, _lamp, _plant, _any_heap, _any_heap
    return makers[rng.integers(len(makers))](rng)


def placed(pieces: list[Mesh], x: float, z: float, heading: float = 0) -> list[Mesh]:
    """Return the pieces turned by `heading` degrees, and then moved across the floor."""
    return [piece.moved(rotation(1, heading), (x, 0, z)) for piece in pieces]


def seat(height_m: float, rng: np.random.Generator) -> list[Mesh]:
    """Return what shows of a seat that someone sits on."""
    width, thickness, back = rng.uniform((0.35, 0.05, 0.2), (0.7, max(height_m, 0.06), 0.6))
    seat = solid((width, thickness, 0.45), (0, height_m - thickness / 2, 0), (0.2, rng.uniform(0.1, 1)))
    return [seat, solid((width, back, 0.07), (0, height_m + back / 2, -0.24))][: rng.integers(1, 3)]


def heap(rng: np.random.Generator, scale: float) -> list[Mesh]:
    """Return a heap of boxes, panels, poles and cushions."""
    pieces = []
    for index in range(rng.integers(1, 7)):
        size = np.exp(rng.uniform(np.log((0.05, 0.05, 0.05) if index else (0.2, 0.6, 0.05)), np.log((1.2, 2.3, 0.9))))
        size *= (scale, math.sqrt(scale), scale)
        centre = rng.normal(0, 0.2 * scale, 3)
        centre[1] = size[1] / 2 + (rng.random() < 0.5) * rng.uniform(0, max(1.7 * scale - size[1], 0))
        piece = solid(size, 0, (rng.choice((0.1, 0.1, 0.5, 1)), rng.choice((0.1, 0.1, 0.5, 1))))
        piece.vertices[:] += rng.normal(0, rng.choice((0, 0, 0.015, 0.04)), piece.vertices.shape)
        tilt = rotation(2, rng.normal(0, 30) * (rng.random() < 0.25)) @ rotation(1, rng.normal(0, 25))
        pieces.append(piece.moved(tilt, centre))
    return pieces


def table(height_m: float, length_m: float, rng: np.random.Generator) -> list[Mesh]:
    """Return a table that measures `length_m` along z, with a few things on it."""
    width, thickness = rng.uniform((0.7, 0.02), (1.8, 0.1))
    pieces = [solid((width, thickness, length_m), (0, height_m - thickness / 2, 0)), *_legs(width, height_m, length_m)]
    for _ in range(rng.integers(4)):
        size = np.exp(rng.uniform(np.log((0.06, 0.03, 0.03)), np.log((0.5, 0.4, 0.25))))
        centre = rng.uniform(-0.45, 0.45) * width, height_m + size[1] / 2, rng.uniform(-0.3, 0.4) * length_m
        pieces.append(solid(size, centre, (rng.choice((0.1, 0.1, 1)), rng.choice((0.1, 1)))))
    return pieces


def _any_heap(rng: np.random.Generator) -> list[Mesh]:
    return heap(rng, rng.uniform(0.4, 1.1))


def _laid_table(rng: np.random.Generator) -> list[Mesh]:
    return table(rng.uniform(0.45, 1), rng.uniform(0.5, 1), rng)


def _legs(width: float, height: float, length: float) -> list[Mesh]:
    return [
        solid((0.04, height, 0.04), (x * width, height / 2, z * length)) for x in (-0.45, 0.45) for z in (-0.45, 0.45)
    ]


def _chair(rng: np.random.Generator) -> list[Mesh]:
    width, height, back, soft = rng.uniform((0.38, 0.4, 0.3, 0.1), (0.6, 0.6, 0.7, 0.8))
    pieces = [solid((width, 0.03 + soft / 10, 0.45), (0, height, 0), (soft, soft))]
    pieces += _legs(width, height, 0.45) if rng.random() < 0.6 else [solid((0.07, height, 0.07), (0, height / 2, 0))]
    if rng.random() < 0.35:  # Slats between two posts.
        pieces += [solid((0.04, back, 0.04), (x * width, height + back / 2, -0.22)) for x in (-0.47, 0.47)]
        levels = np.linspace(height + back, height + 0.1, rng.integers(2, 6))
        return pieces + [solid((width, 0.06, 0.03), (0, y, -0.22)) for y in levels]
    pieces.append(solid((width, back, 0.04 + soft / 8), (0, height + back / 2 + 0.05, -0.24), (soft, soft)))
    if rng.random() < 0.5:  # Armrests.
        pieces += [solid((0.06, rng.choice((0.04, 0.2)), 0.4), (x * width, height + 0.18, 0)) for x in (-0.55, 0.55)]
    if rng.random() < 0.25:  # A headrest.
        pieces.append(solid((0.27, 0.18, 0.08), (0, height + back + 0.12, -0.24), (0.5, 0.5)))
    return pieces


def _shelf(rng: np.random.Generator) -> list[Mesh]:
    width, height, length = rng.uniform((0.4, 0.8, 0.25), (1.2, 2.1, 0.45))
    pieces = [solid((0.03, height, length), (x * width, height / 2, 0)) for x in (-0.5, 0.5)]
    for y in np.linspace(0.1, height, rng.integers(3, 6)):
        size = rng.uniform(0.08, (width * 0.7, 0.3, length))
        pieces.append(solid((width, 0.03, length), (0, y, 0)))
        pieces.append(solid(size, (rng.uniform(-0.5, 0.5) * (width - size[0]), y + size[1] / 2, 0)))
    return pieces


def _sofa(rng: np.random.Generator) -> list[Mesh]:
    width, back, soft = rng.uniform((0.7, 0.7, 0.2), (2, 1.05, 0.6))
    blocks = [((width, 0.42, 0.8), 0, 0), ((width, back, 0.25), 0, -0.35)]
    blocks += [((0.2, 0.6, 0.8), x * width, 0) for x in (-0.5, 0.5)]
    cushion = solid((0.4, 0.4, 0.18), (rng.uniform(-0.4, 0.4) * width, 0.6, -0.15), (0.6, 1))
    return [cushion, *(solid(size, (x, size[1] / 2, z), (soft, soft)) for size, x, z in blocks)]


def _door(rng: np.random.Generator) -> list[Mesh]:
    """Or a cupboard, a pillar, or the end of a wall."""
    size = rng.uniform((0.25, 1.2, 0.04), (1, 2.3, rng.choice((0.06, 0.6))))
    return [solid(size, (0, size[1] / 2, 0))]


def _lamp(rng: np.random.Generator) -> list[Mesh]:
    """Or a fan, or a camera on its stand: something at the height of a head."""
    height, pole = rng.uniform((0.8, 0.03), (1.8, 0.1))
    top = solid(rng.uniform(0.14, 0.42, 3), (0, height, 0), _BALL if rng.random() < 0.5 else _CYLINDER)
    return [top, solid((pole, height, pole), (0, height / 2, 0), _CYLINDER)]


def _plant(rng: np.random.Generator) -> list[Mesh]:
    height, spread = rng.uniform((0.6, 0.08), (1.8, 0.22))
    pieces = [solid((0.3, 0.35, 0.3), (0, 0.17, 0), _CYLINDER), solid((0.04, height, 0.04), (0, height / 2, 0))]
    for _ in range(rng.integers(6, 16)):
        leaf = solid(rng.uniform((0.05, 0.15, 0.02), (0.22, 0.5, 0.15)), 0, _BALL)
        centre = rng.normal(0, spread), rng.uniform(0.45, 1) * height, rng.normal(0, spread)
        pieces.append(leaf.moved(rotation(1, rng.uniform(0, 360)) @ rotation(2, rng.normal(0, 40)), centre))
    return pieces
