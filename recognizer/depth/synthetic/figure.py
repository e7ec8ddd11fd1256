"""A skinned human mesh in varied builds and clothes."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizer.arrays import Floats, Ints
from recognizer.bundled import ASSETS
from recognizer.depth.anatomy import JOINTS, PARTS
from recognizer.depth.synthetic.meshes import Mesh
from recognizer.depth.synthetic.poses import DIRECTIONS, LIMB_BONES, rotation, swing, trunk_frame, unit

# Each bone of the rig and its parent, parents first.
RIG: dict[str, str | None] = {"pelvis": None, "chest": "pelvis", "head": "chest"}
for _side in ("left", "right"):
    for _bone, _parent in zip(("collar", *LIMB_BONES), ("chest", "", "", "", "pelvis", "", ""), strict=True):
        RIG[f"{_side}_{_bone}"] = _parent or list(RIG)[-1]
SKIN, HAIR, SKIRT = range(3)  # The layers of the mesh.

_BONE_INDEX = {bone: index for index, bone in enumerate(RIG)}
_UPPER_ARM_STRETCH = 1.16  # The mesh's upper arm is as long as its forearm; people's is longer.
_COLLAR_SHARE = 0.3  # How far a collarbone follows an arm that is raised above the shoulder.
# How far the loosest clothes, or the fullest hair, stand off each part, in metres.
_SLACK_M = {"head": 0.02, "neck": 0.02, "torso": 0.04, "shoulder": 0.025, "elbow": 0.025, "forearm": 0.018}
_SLACK_M |= {"hand": 0.012, "hip": 0.03, "knee": 0.03, "shin": 0.035, "foot": 0.018, "background": 0.0}


@dataclass(frozen=True, slots=True, eq=False)
class Figure:
    """One person at rest, in metres and in a pose's axes."""

    points: Floats  # (V + 15, 3): the mesh's vertices, then the joints
    faces: Ints  # (F, 3)
    bone_ends: Floats  # (bones, 2, 3)
    stretch: Floats  # (bones,): each bone's length, as a multiple of its length at rest

    def posed(self, pose: Floats, glance: float = 0) -> tuple[Mesh, Floats]:
        """Return the mesh and the (15, 3) joints, with the pelvis above the origin and the lowest point at y = 0.

        `glance` turns the face to the left, in degrees.
        """
        baked = _baked()
        transforms = self._transforms(pose, glance).reshape(-1, 12).astype(np.float32)
        blended = (baked["weights"] @ transforms).reshape(-1, 3, 4)
        points = np.einsum("vij,vj->vi", blended[..., :3], self.points.astype(np.float32)) + blended[..., 3]
        points = points.astype(np.float64)
        points[:, 1] -= points[: baked["skin_vertices"], 1].min()
        return Mesh(points[: -len(JOINTS)], self.faces, baked["labels"]), points[-len(JOINTS) :]

    def _transforms(self, pose: Floats, glance: float) -> Floats:
        """Return each bone's (3, 4) map from rest to pose."""
        starts, along = self.bone_ends[:, 0], unit(self.bone_ends[:, 1] - self.bone_ends[:, 0])
        stretches = np.eye(3) + (self.stretch - 1)[:, None, None] * along[:, :, None] * along[:, None, :]
        maps = np.empty((len(RIG), 3, 4))
        maps[..., :3] = _bone_rotations(pose, along, glance) @ stretches
        for bone, parent in enumerate(RIG.values()):
            above = np.zeros((3, 4)) if parent is None else maps[_BONE_INDEX[parent]]
            maps[bone, :, 3] = (above[:, :3] - maps[bone, :, :3]) @ starts[bone] + above[:, 3]
        return maps


def sample_figure(rng: np.random.Generator) -> Figure:
    """Return a person of random sex, weight, height, proportions and clothes."""
    baked = _baked()
    mix = rng.dirichlet(np.full(len(baked["points"]), 0.35))
    points, bone_ends = np.tensordot(mix, baked["points"], 1), np.tensordot(mix, baked["bone_ends"], 1)
    height = rng.uniform(1.15, 1.55) if rng.random() < 0.06 else rng.normal(1.72, 0.09)
    scale = height / np.ptp(points[: baked["skin_vertices"], 1]) * np.exp(rng.normal(0, (0.05, 0, 0.05)))
    points[: -len(JOINTS)] += baked["normals"] * _clothing(points[: -len(JOINTS)], rng)[:, None]
    worn = np.array([True, rng.random() < 0.2, rng.random() < 0.06])[baked["face_layers"]]
    arms, legs, fingers = (
        rng.normal(0.99, 0.04),
        rng.normal(0.99, 0.035),
        rng.uniform(0.6, 1),
    )  # A fist is a short hand.
    side = [rng.normal(1, 0.06), _UPPER_ARM_STRETCH * arms, arms, fingers, legs, legs, 1.0]
    stretch = np.array([1.0, rng.normal(1, 0.04), rng.normal(1, 0.04), *side, *side])
    return Figure(points * scale, baked["faces"][worn], bone_ends * scale, stretch)


def _clothing(vertices: Floats, rng: np.random.Generator) -> Floats:
    """Return how far each vertex stands off the skin: a top and trousers of their own fit, with folds."""
    baked = _baked()
    top, trousers = rng.random(2)
    fit = np.where(vertices[:, 1] > rng.uniform(-0.1, 0.12), top, trousers)
    phases = rng.normal(0, 18, (4, 3)) @ vertices.T + rng.uniform(0, 7, (4, 1))
    folds = np.sin(phases, dtype=np.float32).mean(axis=0)
    offsets: Floats = baked["slack"] * fit * (0.8 + 0.7 * folds)
    return offsets


def _bone_rotations(pose: Floats, at_rest: Floats, glance: float) -> Floats:
    """Turn each bone from where its parent leaves it by the shortest way, which twists the skin least."""
    wanted = dict(zip(DIRECTIONS, pose, strict=True))
    turned = {"pelvis": trunk_frame(wanted["hips"], wanted["pelvis"])}
    turned["chest"] = trunk_frame(wanted["shoulders"], wanted["chest"])
    turned["head"] = swing(wanted["chest"], wanted["head"]) @ turned["chest"] @ rotation(1, glance)
    for (bone, parent), direction in zip(RIG.items(), at_rest, strict=True):
        if bone in turned or parent is None:
            continue
        carried = turned[parent] @ direction
        if bone.endswith("collar"):
            arm = wanted[bone.replace("collar", "upper_arm")]
            wanted[bone] = unit(carried + _COLLAR_SHARE * arm * min(1 + arm @ wanted["chest"], 1.6))
        turned[bone] = swing(carried, wanted[bone]) @ turned[parent]
    return np.array([turned[bone] for bone in RIG])


@functools.cache
def _baked() -> dict[str, NDArray[Any]]:
    """Return the arrays that tools/depth/bake_body.py wrote."""
    with (ASSETS / "body" / "mesh.npz").open("rb") as stream, np.load(stream) as stored:
        baked = {name: stored[name] for name in stored.files}
    baked |= {name: baked[name].astype(np.float64) for name in ("points", "bone_ends", "normals")}
    baked["weights"] = (baked["weights"] / baked["weights"].sum(axis=1, keepdims=True)).astype(np.float32)
    baked["faces"] = baked["faces"].astype(np.int32)
    baked["slack"] = np.array([_SLACK_M[part.split("_")[-1]] for part in PARTS])[baked["labels"]]
    return baked
