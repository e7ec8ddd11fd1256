"""From any exporter's skeleton to poses. Only the joints' positions are used, so its rest pose does not matter."""

import re
from collections.abc import Iterable

import numpy as np

from recognizer.arrays import Floats
from recognizer.depth.synthetic.bvh import Motion, read_bvh
from recognizer.depth.synthetic.poses import unit
from recognizer.errors import InputError
from recognizer.io.files import PathLike

# What exporters call the joint at which each bone starts, best first: a "shoulder" is the collarbone where an "arm"
# exists, and a "hip" is a part of the pelvis where a "thigh" does.
_ALIASES = {
    "shoulder": ("upperarm", "uparm", "arm", "shldr", "shldrbend", "humerus", "shoulder"),
    "elbow": ("forearm", "lowerarm", "lowarm", "forearmbend", "elbow", "radius"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "thighbend", "femur", "hip"),
    "knee": ("lowerleg", "lowleg", "shin", "calf", "knee", "tibia", "leg"),
    "ankle": ("ankle", "foot"),
}
_SIDES = ("left", "right")
_MIN_CHANGE = 0.3  # A pose is kept once one of its directions has moved this far: about 17 degrees.


def read_poses(paths: Iterable[PathLike]) -> Floats:
    """Return the (N, 17, 3) poses in BVH files, without those that hardly differ from the one before."""
    clips = [_distinct(retarget(read_bvh(path), str(path))) for path in paths]
    if not clips:
        raise InputError("no BVH files were given")
    return np.concatenate(clips)


def retarget(motion: Motion, name: str) -> Floats:
    """Return a pose for each frame, turned so that the hips face ahead. Errors start with `name`."""
    found = _find_joints(motion, name)
    at = {joint: motion.positions[:, index] for joint, index in found.items()}
    hips, shoulders = ((at[f"left {joint}"] + at[f"right {joint}"]) / 2 for joint in ("hip", "shoulder"))
    waist = _waist(motion, found["head"], (hips + shoulders) / 2)
    directions = [at["left hip"] - at["right hip"], at["left shoulder"] - at["right shoulder"]]
    directions += [waist - hips, shoulders - waist, _beyond(motion, found["head"]) - shoulders]
    for side in _SIDES:
        for joints in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")):
            first, second, third = (at[f"{side} {joint}"] for joint in joints)
            tip = _beyond(motion, found[f"{side} {joints[2]}"]) - third
            directions += [second - first, third - second, tip if tip.any() else third - second]
    poses = unit(np.stack(directions, axis=1))
    upright = np.abs((poses[:, :2] * poses[:, 2:4]).sum(axis=2)).max(axis=1) < 0.99
    poses = poses[upright & (np.abs(poses).sum(axis=2) > 0.5).all(axis=1)]
    if len(poses) == 0:
        raise InputError(f"{name}: the skeleton has bones of no length")
    return _facing_ahead(_with_y_up(poses))


def _find_joints(motion: Motion, name: str) -> dict[str, int]:
    plain: dict[str, int] = {}
    for index, joint in enumerate(_without_prefix(motion.names)):
        plain.setdefault(joint, index)
    spellings = {"head": ["head"]}
    for side in _SIDES:
        for joint, aliases in _ALIASES.items():
            spellings[f"{side} {joint}"] = [s for a in aliases for s in (side + a, side[0] + a, a + side[0], a + side)]
    found = {joint: next((plain[s] for s in options if s in plain), -1) for joint, options in spellings.items()}
    if missing := [joint for joint, index in found.items() if index < 0]:
        raise InputError(f"{name}: unknown skeleton: found no joint for {', '.join(missing)}")
    return found


def _without_prefix(names: tuple[str, ...]) -> list[str]:
    """Return the names in plain letters, without the character's name that exporters put before each.

    That is whatever stands before "head" and also starts most other names. A root above the hips often lacks it.
    """
    plain = [re.sub(r"^(.*[:|]|mixamorig\d*|bip\d+)|[\W_]", "", name.lower()) for name in names]
    prefixes = sorted((name.removesuffix("head") for name in plain if name.endswith("head")), key=len, reverse=True)
    named = [name for name in plain if name]
    prefix = next((p for p in prefixes if 2 * sum(name.startswith(p) for name in named) > len(named)), "")
    return [name.removeprefix(prefix) for name in plain]


def _waist(motion: Motion, head: int, middle: Floats) -> Floats:
    """Return a point between the middle of the trunk and the spine's nearest joint, which lies towards the back."""
    spine = [head]
    while motion.parents[spine[-1]] >= 0:
        spine.append(motion.parents[spine[-1]])
    nearest = min(spine, key=lambda joint: float(np.linalg.norm(motion.positions[:, joint] - middle, axis=1).mean()))
    waist: Floats = (motion.positions[:, nearest] + middle) / 2
    return waist


def _beyond(motion: Motion, joint: int) -> Floats:
    """Return the mean position of a joint's descendants, which shows where a hand, foot or head points."""
    family = {joint}
    for index, parent in enumerate(motion.parents):
        if parent in family and "eye" not in motion.names[index].lower():
            family.add(index)
    mean: Floats = motion.positions[:, sorted(family - {joint}) or [joint]].mean(axis=1)
    return mean


def _with_y_up(poses: Floats) -> Floats:
    """BVH does not say whether y or z is up, but people are mostly upright."""
    _, y, z = poses[:, 2].mean(axis=0)
    return poses[..., [0, 2, 1]] * (1, 1, -1) if z > max(y, 0.7) else poses


def _facing_ahead(poses: Floats) -> Floats:
    angles = np.arctan2(poses[:, :1, 2], poses[:, :1, 0])
    x, y, z = np.moveaxis(poses, 2, 0)
    return np.stack([x * np.cos(angles) + z * np.sin(angles), y, z * np.cos(angles) - x * np.sin(angles)], axis=2)


def _distinct(poses: Floats) -> Floats:
    kept = [0]
    for index in range(1, len(poses)):
        if ((poses[index] - poses[kept[-1]]) ** 2).sum(axis=1).max() > _MIN_CHANGE**2:
            kept.append(index)
    return poses[kept]
