"""Poses, and a sampler that makes them up.

A pose is a (17, 3) array of unit vectors, one for each of DIRECTIONS, with x to the person's left, y up and z ahead.
Directions carry no lengths and no rest pose, so any skeleton's motion fits any build.
"""

import math

import numpy as np

from recognizer.arrays import Floats
from recognizer.depth.anatomy import other_side

LIMB_BONES = ("upper_arm", "forearm", "hand", "thigh", "shin", "foot")
# The first two run across the body, from right to left; the next three run up it.
DIRECTIONS = (
    "hips",
    "shoulders",
    "pelvis",
    "chest",
    "head",
    *(f"{s}_{b}" for s in ("left", "right") for b in LIMB_BONES),
)
_MIRRORED = [DIRECTIONS.index(other_side(name)) for name in DIRECTIONS]
_LEFT_ARM, _LEFT_LEG, _RIGHT_ARM, _RIGHT_LEG = slice(5, 8), slice(8, 11), slice(11, 14), slice(14, 17)
_FLIP = np.array([-1.0, 1.0, 1.0])
_IDENTITY = np.eye(3)
_DOWN = np.array([0.0, -1.0, 0.0])


def unit(vectors: Floats) -> Floats:
    """Return (..., 3) vectors scaled to length 1. A zero vector stays zero."""
    lengths: Floats = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return vectors / np.maximum(lengths, 1e-12)


def rotation(axis: int, degrees: float) -> Floats:
    """Return the (3, 3) right-handed rotation about x, y or z (0, 1 or 2)."""
    matrix, i, j = _IDENTITY.copy(), (axis + 1) % 3, (axis + 2) % 3
    matrix[i, i] = matrix[j, j] = math.cos(math.radians(degrees))
    matrix[j, i] = math.sin(math.radians(degrees))
    matrix[i, j] = -matrix[j, i]
    return matrix


def swing(start: Floats, end: Floats) -> Floats:
    """Return the smallest rotation that takes one unit vector to another, as the product of two reflections."""
    half = start + end + 1e-9
    return (_IDENTITY - half[:, None] * (half * (2 / (half @ half)))) @ (_IDENTITY - start[:, None] * (2 * start))


def trunk_frame(across: Floats, up: Floats) -> Floats:
    """Return the rotation that takes y to `up`, and x as near as possible to `across`."""
    (a, b, c), (d, e, f) = unit(across - (across @ up) * up), up
    return np.array([[a, d, b * f - c * e], [b, e, c * d - a * f], [c, f, a * e - b * d]])


def mirrored(pose: Floats) -> Floats:
    """Return the pose with left and right exchanged."""
    result: Floats = pose[_MIRRORED] * _FLIP
    result[:2] *= -1
    return result


def standing_pose() -> Floats:
    """Return someone who stands upright with the arms a little spread."""
    arm, leg = [(0.6, -0.8, 0), (0.6, -0.7, 0.3), (0.6, -0.7, 0.3)], [(0.1, -1, 0), (0.1, -1, 0), (0.1, -0.45, 0.9)]
    left = np.array(arm + leg)
    return unit(np.vstack([[(1, 0, 0)] * 2, [(0, 1, 0)] * 3, left, left * _FLIP]))


def sample_pose(rng: np.random.Generator, *, seated: bool = False) -> Floats:
    """Return a pose of someone who stands, steps, kicks, squats or sits, and gestures."""
    pose = np.empty((len(DIRECTIONS), 3))
    pose[_LEFT_LEG], right_leg, lean = _sample_legs(rng, seated)
    pose[_RIGHT_LEG] = right_leg * _FLIP
    spread = 3.0 if rng.random() < 0.2 else 1.0
    pelvis = rotation(2, rng.normal(0, 2 * spread)) @ rotation(0, lean + rng.normal(0, 3))
    chest = pelvis @ rotation(1, rng.normal(0, 9 * spread)) @ rotation(2, rng.normal(0, 3 * spread))
    chest = chest @ rotation(0, rng.normal(spread - 1, 4 * spread))
    head = unit(chest[:, 1] + rng.normal(0, 0.12, 3) - 0.3 * _DOWN)
    pose[:5] = pelvis[:, 0], chest[:, 0], pelvis[:, 1], chest[:, 1], head
    pose = with_sampled_arms(pose, rng)
    return mirrored(pose) if rng.random() < 0.5 else pose


def with_sampled_arms(pose: Floats, rng: np.random.Generator) -> Floats:
    """Return the pose with other arms. Recorded motion is rich in steps and poor in gestures."""
    left = _sample_arm(rng)
    right = unit(left + rng.normal(0, 0.08, (3, 3))) if rng.random() < 0.3 else _sample_arm(rng)
    chest, result = trunk_frame(pose[1], pose[3]), pose.copy()
    result[_LEFT_ARM], result[_RIGHT_ARM] = left @ chest.T, (right * _FLIP) @ chest.T
    return result


def with_resting_arms(pose: Floats, bend: float, rng: np.random.Generator) -> Floats:
    """Return the pose with arms near the sides, and elbows bent by about `bend` degrees: 0 hangs, 80 lies on a desk."""
    result, chest = pose.copy(), trunk_frame(pose[1], pose[3])
    for arm, side in ((_LEFT_ARM, 1), (_RIGHT_ARM, _FLIP)):
        outward, forward, inward = rng.uniform((2, -8, 0), (12 + bend / 5, 8 + bend / 3, 55))
        shoulder = rotation(0, -forward) @ rotation(2, outward) @ rotation(1, -inward)
        fore = shoulder @ rotation(0, -abs(bend + rng.normal(0, 13))) @ _DOWN
        result[arm] = (np.array([shoulder @ _DOWN, fore, unit(fore + rng.normal(0, 0.12, 3))]) * side) @ chest.T
    return result


def _sample_arm(rng: np.random.Generator) -> Floats:
    """Return a left arm, in the chest's axes, that stays outside the trunk and head."""
    hangs = rng.random() < 0.3
    while True:
        if hangs:
            lift, azimuth, twist, bend = rng.uniform((3, -50, -50, 3), (17, 50, 10, 35))
        else:
            lift, azimuth = 8 + 165 * rng.beta(1.05, 1.7), rng.uniform(-45, 125)
            azimuth = azimuth if lift < 60 else max(azimuth, -azimuth / 4)
            outwards = math.sin(math.radians(min(lift, 90))) * max(math.cos(math.radians(azimuth)), 0)
            twist, bend = rng.uniform(-95, 25 + 75 * outwards), rng.uniform(0, 25 if rng.random() < 0.2 else 145)
        shoulder = rotation(1, -azimuth) @ rotation(2, lift) @ rotation(1, azimuth + twist)
        upper, fore = shoulder @ _DOWN, shoulder @ rotation(0, -bend) @ _DOWN
        along = np.array([0.18, 0, 0]) + 0.29 * upper + np.array([[0.0], [0.16], [0.33]]) * fore  # From the breastbone.
        in_trunk = (((along - (0, -0.3, 0.02)) / (0.18, 0.42, 0.15)) ** 4).sum(axis=1) < 1
        in_head = (((along - (0, 0.22, 0.03)) / (0.11, 0.15, 0.13)) ** 2).sum(axis=1) < 1
        if not (in_trunk | in_head).any():
            return np.array([upper, fore, unit(fore + rng.normal(0, 0.1 if hangs else 0.25, 3))])


def _sample_legs(rng: np.random.Generator, seated: bool) -> tuple[Floats, Floats, float]:
    """Return two left legs, and the trunk's forward lean in degrees."""

    def leg(forward: float, outward: float, bend: float, planted: bool = True) -> Floats:
        hip = rotation(1, rng.normal(6, 7)) @ rotation(2, outward + rng.normal(0, 1.5))
        hip = hip @ rotation(0, rng.normal(0, 2.5) - forward)
        knee = hip @ rotation(0, bend + abs(rng.normal(0, 5)))
        toes = (rotation(1, rng.normal(10, 10)) if planted else knee) @ (0, -0.45, 0.9)
        return np.array([hip @ _DOWN, knee @ _DOWN, unit(toes)])

    kind, amount, apart = 1 if seated else rng.random(), rng.random(), rng.uniform(-2, 6)
    if kind < 0.5:  # Standing.
        apart += 14 * amount**4
        return leg(0, apart, 0), leg(0, apart, 0), 0
    if kind < 0.65:  # From a short step to a lunge.
        stride = 10 + 60 * amount**2
        return leg(stride, apart, stride * rng.random()), leg(-stride / 2, apart, 40 * rng.random(), False), 4
    if kind < 0.77:  # One leg lifted.
        forward, outward, bend = rng.uniform((-25, -5, 0), (85, 40, 100))
        return leg(0, 0, 0), leg(forward, outward, bend, planted=False), 0
    if kind < 0.88:  # Squatting, or getting up.
        hip = 15 + 85 * amount
        return leg(hip, apart, 1.35 * hip), leg(hip, apart, 1.35 * hip), hip * rng.uniform(0.1, 0.6)
    hip, bend = 65 + 25 * amount, rng.uniform(60, 105)  # Sitting.
    return leg(hip, apart, bend), leg(hip, apart, bend), rng.uniform(-12, 25)
