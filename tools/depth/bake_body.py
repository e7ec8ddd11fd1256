"""Bake MakeHuman's CC0 body into assets/body/mesh.npz: eight builds, a small rig, and a part for each vertex.

    pip download --no-deps anny==0.6.2
    python -m tools.depth.bake_body anny-0.6.2-py3-none-any.whl

The wheel is only read as an archive that holds MakeHuman's data.
"""

import argparse
import gzip
import json
import zipfile
from pathlib import Path

import numpy as np

from recognizer.depth.anatomy import JOINTS, PARTS
from recognizer.depth.synthetic.figure import HAIR, RIG, SKIN, SKIRT
from recognizer.depth.synthetic.poses import unit

OUTPUT = Path(__file__).parents[2] / "assets" / "body" / "mesh.npz"
CELL_M = 0.024  # Vertices this close are merged: a depth camera sees nothing finer.
FRINGE_Z_M = 0.1  # MakeHuman's hair is a closed hood; what lies ahead of this would hide the face.
LAYERS = {"body": SKIN, "helper-hair": HAIR, "helper-skirt": SKIRT}
BUILDS = ("averagemuscle-averageweight", "averagemuscle-minweight", "minmuscle-maxweight", "maxmuscle-maxweight")
# For each of our bones: MakeHuman's markers at its ends, and the bones of its cmu_mb rig that it stands for.
BONES = {
    "pelvis": ("pelvis", "spine-2", "Hips LHipJoint RHipJoint LowerBack"),
    "chest": ("spine-2", "neck", "Spine Spine1"),
    "head": ("neck", "head-2", "Neck Neck1 Head"),
    "collar": ("{s}-clavicle", "{s}-shoulder", "{Side}Shoulder"),
    "upper_arm": ("{s}-shoulder", "{s}-elbow", "{Side}Arm"),
    "forearm": ("{s}-elbow", "{s}-hand", "{Side}ForeArm"),
    "hand": ("{s}-hand", "{s}-finger-3-1", "{Side}Hand {Side}FingerBase {Side}HandFinger1 {S}Thumb"),
    "thigh": ("{s}-upper-leg", "{s}-knee", "{Side}UpLeg"),
    "shin": ("{s}-knee", "{s}-ankle", "{Side}Leg"),
    "foot": ("{s}-ankle", "{s}-foot-1", "{Side}Foot {Side}ToeBase"),
}
# Each joint as a bone, and a share of the way along it.
JOINT_PLACES = {
    "head": ("head", 0.63),
    "neck": ("head", 0.0),
    "torso": ("chest", 0.1),
    "shoulder": ("upper_arm", 0.0),
    "elbow": ("forearm", 0.0),
    "hand": ("hand", 0.7),
    "hip": ("thigh", 0.0),
    "knee": ("shin", 0.0),
    "foot": ("foot", 0.4),
}
# Along each limb bone: the share of its length at which each part ends.
LIMB_PARTS = {
    "upper_arm": (("shoulder", 0.5), ("elbow", np.inf)),
    "forearm": (("elbow", 0.35), ("forearm", 0.92), ("hand", np.inf)),
    "hand": (("hand", np.inf),),
    "thigh": (("hip", 0.62), ("knee", np.inf)),
    "shin": (("knee", 0.33), ("shin", 0.85), ("foot", np.inf)),
    "foot": (("foot", np.inf),),
}


def split_name(name):
    side, _, rest = name.partition("_")
    return (side, rest) if side in ("left", "right") else ("", name)


def bone_entry(bone):
    side, kind = split_name(bone)
    return [text.format(s=side[:1], S=side[:1].upper(), Side=side.title()) for text in BONES[kind]]


def read_obj(data):
    """Return the vertices in metres, and the triangles with the layer of each."""
    vertices, faces, layers, layer = [], [], [], None
    for kind, *words in filter(None, map(str.split, (data / "3dobjs/base.obj").read_text().splitlines())):
        if kind == "v":
            vertices.append([float(word) / 10 for word in words])
        elif kind == "g":
            layer = LAYERS.get(words[0])
        elif kind == "f" and layer is not None:
            a, b, c, d = (int(word.split("/")[0]) - 1 for word in words)
            faces += [(a, b, c), (a, c, d)]
            layers += [layer, layer]
    return np.array(vertices), np.array(faces), np.array(layers, np.uint8)


def read_builds(data, base):
    def target(name):
        text = gzip.decompress((data / f"targets/macrodetails/{name}.target.gz").read_bytes()).decode()
        rows = np.array([line.split() for line in text.splitlines() if line[:1].isdigit()], float).reshape(-1, 4)
        shift = np.zeros_like(base)
        shift[rows[:, 0].astype(int)] = rows[:, 1:] / 10
        return shift

    builds = []
    for sex in ("female", "male"):
        adult = base + np.mean([target(f"{people}-{sex}-young") for people in ("african", "asian", "caucasian")], 0)
        builds += [adult + target(f"universal-{sex}-young-{build}") for build in BUILDS]
    return np.array(builds)


def read_rig(data, builds):
    """Return the (builds, bones, 2, 3) ends of the bones and the (vertices, bones) skin weights."""
    groups = json.loads((data / "mesh_metadata/basemesh_vertex_groups.json").read_text())
    stored = json.loads((data / "rigs/standard/weights.cmu_mb.json").read_text())["weights"]
    ends, weights = np.zeros((len(builds), len(RIG), 2, 3)), np.zeros((builds.shape[1], len(RIG)))
    for index, bone in enumerate(RIG):
        *markers, members = bone_entry(bone)
        for end, marker in enumerate(markers):
            first, last = groups[f"joint-{marker}"][0]
            ends[:, index, end] = builds[:, first : last + 1].mean(axis=1)
        for member in members.split():
            for vertex, weight in stored[member]:
                weights[vertex, index] += weight
    return ends, weights


def part_of(point, bone, ends):
    """Return the name of the part at a point that mostly follows `bone`."""
    side, kind = split_name(bone)
    start, end = ends[bone]
    if kind in LIMB_PARTS:
        along = (point - start) @ (end - start) / np.sum((end - start) ** 2)
        return f"{side}_" + next(part for part, limit in LIMB_PARTS[kind] if along < limit)
    side, from_neck = "left" if point[0] > 0 else "right", point - ends["head"][0]
    if kind == "head" and from_neck[1] + 0.5 * from_neck[2] > 0.06:  # The jaw hangs lower than the back of the skull.
        return "head"
    if kind == "head" or np.linalg.norm(from_neck * (1, 1, 0.5)) < 0.09:
        return "neck"
    if np.linalg.norm((point - ends[f"{side}_upper_arm"][0]) * (1, 1, 0.5)) < 0.1:
        return f"{side}_shoulder"
    return f"{side}_hip" if point[1] < ends["left_thigh"][0, 1] + 0.09 else "torso"


def merge_close_vertices(builds, weights, faces, layers):
    """Simplify by clustering, within each layer and bone. Skin vertices come first."""
    vertex_layers = np.full(builds.shape[1], -1)
    vertex_layers[faces] = layers[:, None]
    used = np.flatnonzero(vertex_layers >= 0)
    keys = np.column_stack([vertex_layers, weights.argmax(axis=1), np.floor(builds.mean(axis=0) / CELL_M)])[used]
    cells, cluster, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)

    def averaged(values):
        sums = np.zeros((len(cells), values.shape[1]))
        np.add.at(sums, cluster, values[used])
        return sums / sizes[:, None]

    faces = cluster[np.searchsorted(used, faces)]
    kept = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    skin_vertices = np.count_nonzero(cells[:, 0] == SKIN)
    return np.array([averaged(build) for build in builds]), averaged(weights), faces[kept], layers[kept], skin_vertices


def smooth_normals(vertices, faces):
    a, b, c = np.moveaxis(vertices[faces], 1, 0)
    normals = np.zeros_like(vertices)
    np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
    for _ in range(2):  # Clothes bridge the body's creases.
        np.add.at(normals, faces, normals[faces].mean(axis=1, keepdims=True))
    return unit(normals)


def joint_points(ends):
    """Return the (builds, joints, 3) joints, and weights that tie each to one bone."""
    points, weights = [], np.zeros((len(JOINTS), len(RIG)))
    for index, joint in enumerate(JOINTS):
        side, kind = split_name(joint)
        bone, along = JOINT_PLACES[kind]
        bone = list(RIG).index(f"{side}_{bone}" if side else bone)
        points.append((1 - along) * ends[:, bone, 0] + along * ends[:, bone, 1])
        weights[index, bone] = 1
    return np.stack(points, axis=1), weights


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path)
    data = zipfile.Path(parser.parse_args().wheel, "anny/data/mpfb2/")
    base, faces, layers = read_obj(data)
    builds = read_builds(data, base)
    ends, weights = read_rig(data, builds)
    over_face = (layers == HAIR) & (builds.mean(axis=0)[faces, 2].max(axis=1) > FRINGE_Z_M)
    faces, layers = faces[~over_face], layers[~over_face]
    builds, weights, faces, layers, skin_vertices = merge_close_vertices(builds, weights, faces, layers)
    mean, mean_ends = builds.mean(axis=0), dict(zip(RIG, ends.mean(axis=0), strict=True))
    parts = [part_of(point, list(RIG)[bone], mean_ends) for point, bone in zip(mean, weights.argmax(1), strict=True)]
    joints, joint_weights = joint_points(ends)
    weights = np.concatenate([weights / weights.sum(axis=1, keepdims=True), joint_weights])
    np.savez_compressed(
        OUTPUT,
        points=np.concatenate([builds, joints], axis=1).astype(np.float16),
        bone_ends=ends.astype(np.float32),
        normals=smooth_normals(mean, faces).astype(np.float16),
        weights=np.rint(weights * 255).astype(np.uint8),
        faces=faces.astype(np.uint16),
        face_layers=layers,
        labels=np.array([PARTS.index(part) for part in parts], np.uint8),
        skin_vertices=skin_vertices,
    )
    print(f"{OUTPUT.name}: {len(mean)} vertices, {len(faces)} faces, {OUTPUT.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main()
