"""People as cameras meet them: near, cut by the frame, at desks, in profile, and touching furniture or each other."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats, Singles
from recognizer.depth.anatomy import JOINTS, MIRRORED_JOINTS, MIRRORED_PARTS
from recognizer.depth.synthetic import furniture
from recognizer.depth.synthetic.figure import sample_figure
from recognizer.depth.synthetic.meshes import Mesh, rasterise
from recognizer.depth.synthetic.poses import rotation, sample_pose, with_resting_arms
from recognizer.depth.synthetic.scenes import RenderedFrame, choose_pose
from recognizer.depth.synthetic.sensor import degrade
from recognizer.depth.synthetic.view import View
from recognizer.geometry.camera import Camera

_DISTANCES_M = 0.5, 4.5
_HALF_HEIGHTS = 0.4, 0.6  # The tangent of half the vertical field of view, from a Kinect's to a RealSense's.
_ROOM_FOCAL_PX = 200  # Finer frames would be thinned to this.
_HEAD, _HIP = JOINTS.index("head"), JOINTS.index("left_hip")


@dataclass(slots=True, eq=False)
class _Stage:
    """People and furniture, in the floor's axes. The first person stands at the origin."""

    meshes: list[Mesh] = field(default_factory=list)
    skeletons: list[Floats] = field(default_factory=list)

    def add_person(self, pose: Floats, x: float, z: float, heading: float, rng: np.random.Generator) -> Floats:
        """Add someone, on a seat if they need one, and return their joints."""
        body, joints = sample_figure(rng).posed(pose, glance=rng.normal(0, 25))
        if abs(heading) > 125:  # Depth hardly tells a back from a front, so sides are named as if it were a front.
            body, joints = body._replace(labels=MIRRORED_PARTS[body.labels]), joints[MIRRORED_JOINTS]
        seat_m = joints[_HIP, 1] - 0.1
        seat = furniture.seat(seat_m, rng) if seat_m < 0.55 and rng.random() < 0.7 else []
        self.meshes += furniture.placed([body, *seat], x, z, heading)
        self.skeletons.append(joints @ rotation(1, heading).T + (x, 0, z))
        return self.skeletons[-1]

    def frame(self, depth: Singles, labels: Bytes, view: View, camera: Camera) -> RenderedFrame:
        first, *others = [view.named(joints) for joints in self.skeletons] or [{}]
        return RenderedFrame(depth, labels, camera, first, tuple(others))


def render_everyday(poses: Floats | None, rng: np.random.Generator) -> RenderedFrame:
    """Render one or two people and what they touch, as taking away the room leaves them."""
    distance_m = _distance(rng)
    stage = _people(poses, distance_m, rng)
    return _render_close(stage, stage.skeletons[0][_HEAD], distance_m, rng)


def render_furniture(rng: np.random.Generator) -> RenderedFrame:
    """Render a piece or two of furniture, as taking away the room leaves them."""
    stage = _Stage(furniture.placed(furniture.any_piece(rng), 0, 0, rng.uniform(0, 360)))
    if rng.random() < 0.4:
        piece, (x, z) = furniture.any_piece(rng), rng.normal(0, (0.5, 0.2))
        stage.meshes += furniture.placed(piece, x, z, rng.uniform(0, 360))
    top_m = max(mesh.vertices[:, 1].max() for mesh in stage.meshes)
    return _render_close(stage, np.array([0, top_m * rng.uniform(0.6, 1), 0]), max(_distance(rng), 1), rng)


def render_everyday_room(poses: Floats | None, rng: np.random.Generator, *, empty: bool = False) -> RenderedFrame:
    """Render a whole furnished room, with one or two people unless it is `empty`."""
    distance_m, behind_m = max(_distance(rng), 1.2 * empty), rng.uniform(0.45, 2.5)
    stage = _Stage() if empty else _people(poses, distance_m, rng)
    for _ in range(rng.integers(2, 7) if empty else rng.integers(4)):
        x, z = rng.uniform((-2, -behind_m), (2, 0.3))
        if empty or math.hypot(x, z) > 1:
            stage.meshes += furniture.placed(furniture.any_piece(rng), x, z, rng.uniform(0, 360))
    aim = np.array([0, rng.uniform(0.5, 1.6), 0]) if empty else stage.skeletons[0][_HEAD]
    view, camera = _look_at(aim, distance_m, _ROOM_FOCAL_PX, rng)
    depth, labels = rasterise([mesh.moved(view.rotation, view.translation) for mesh in stage.meshes], camera)
    room = view.room(camera, behind_m, rng.uniform(1.4, 3.5))
    hidden = (depth == 0) | (depth > room)
    depth[hidden], labels[hidden] = room[hidden], 0
    return stage.frame(*degrade(depth, labels, max(distance_m, 1.5) / camera.fx, rng), view, camera)


def _distance(rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(*np.log(_DISTANCES_M))) if rng.random() < 0.6 else rng.uniform(1.2, _DISTANCES_M[1])


def _heading(rng: np.random.Generator) -> float:
    """Return degrees from facing the camera: mostly few, often a profile, and at times a back."""
    mean, spread = ((0, 18), (45, 25), (88, 14), (165, 15))[rng.choice(4, p=(0.56, 0.15, 0.22, 0.07))]
    return float(rng.normal(mean, spread) * rng.choice((-1, 1)))


def _pose(poses: Floats | None, rng: np.random.Generator) -> Floats:
    pose = choose_pose(poses, rng)
    return with_resting_arms(pose, rng.choice((10, 10, 10, 80)), rng) if rng.random() < 0.25 else pose


def _people(poses: Floats | None, distance_m: float, rng: np.random.Generator) -> _Stage:
    """Return someone who is alone, at a desk, beside furniture, or with someone else."""
    stage, kind, heading, side = _Stage(), rng.random(), _heading(rng), rng.choice((-1, 1))
    if kind < 0.18:
        pose = sample_pose(rng, seated=True)
        stage.add_person(with_resting_arms(pose, 80, rng) if rng.random() < 0.6 else pose, 0, 0, heading, rng)
        length_m = min(rng.uniform(0.5, 0.9), max(distance_m - 0.4, 0.2))
        desk = furniture.table(stage.skeletons[0][_HIP, 1] + rng.uniform(0.12, 0.24), length_m, rng)
        desk = furniture.placed(desk, rng.normal(0, 0.2), rng.uniform(0.14, 0.3) + length_m / 2)
        stage.meshes += furniture.placed(desk, 0, 0, heading * (abs(heading) < 125))
        return stage
    stage.add_person(_pose(poses, rng), 0, 0, heading, rng)
    if kind < 0.32:
        x, z = side * rng.uniform(0.5, 0.95), rng.uniform(-0.45, 0.15)
        stage.meshes += furniture.placed(furniture.any_piece(rng), x, z, rng.normal(0, 50))
    elif kind < 0.48:
        stage.add_person(_pose(poses, rng), side * rng.uniform(0.42, 1.05), rng.normal(-0.05, 0.18), _heading(rng), rng)
    return stage


def _look_at(head: Floats, distance_m: float, focal: float, rng: np.random.Generator) -> tuple[View, Camera]:
    """Return a camera `distance_m` in front of a face, which it sees anywhere but in the lowest part of its frame."""
    half_height = rng.uniform(*_HALF_HEIGHTS)
    above_m = float(np.clip(rng.normal(-0.2, 0.3) * distance_m, -1, 0.8))
    above_m = max(above_m, 0.4 - head[1])
    margin = 0.12 / distance_m if rng.random() < 0.9 else 0  # Without it, the frame cuts the head.
    up = (half_height - margin) * (1 - 1.3 * rng.random() ** 1.5)
    aside = np.clip(rng.normal(0, 0.4), -1, 1) * (half_height * 4 / 3 - margin)
    pitch, pan = math.atan2(above_m, distance_m) + math.atan(up), math.atan(aside)
    view = View.of(distance_m + 0.1, head[1] + above_m, math.degrees(pitch), math.degrees(pan), rng.normal(0, 3))
    view = replace(view, translation=view.translation - view.rotation @ (head * (1, 0, 1)))
    width, height = round(focal * half_height * 8 / 3), round(focal * half_height * 2)
    return view, Camera(focal, focal, width / 2, height / 2, width, height)


def _render_close(stage: _Stage, head: Floats, distance_m: float, rng: np.random.Generator) -> RenderedFrame:
    """Render only the part of a frame that holds the stage."""
    pixel_m = rng.uniform(0.009, min(0.01 + 0.004 * distance_m, 0.024))
    view, camera = _look_at(head, distance_m, (distance_m + 0.1) / pixel_m, rng)
    meshes = [mesh.moved(view.rotation, view.translation) for mesh in stage.meshes]
    points = np.concatenate([mesh.vertices[::3] for mesh in meshes])
    xy = points[:, :2] / np.maximum(points[:, 2:], 0.2) * camera.fx + (camera.cx, camera.cy)
    size = np.array([camera.width, camera.height])
    first = np.clip(xy.min(axis=0) - 6, 0, size - 8)
    last = np.clip(xy.max(axis=0) + 6, first + 8, size)
    if distance_m > 1.3 and rng.random() < 0.5:  # The camera looks higher, or something hides the legs.
        _, y, z = view.seen(head - (0, rng.uniform(0.4, 1), 0))
        last[1] = np.clip(y / z * camera.fy + camera.cy, first[1] + 8, last[1])
    width, height = (last - first).astype(int).tolist()
    camera = replace(camera, cx=camera.cx - first[0], cy=camera.cy - first[1], width=width, height=height)
    depth, labels = rasterise(meshes, camera)
    depth[depth > view.depth_of_plane(camera, 1, rng.uniform(0, 0.07))] = 0  # The soles go with the floor.
    depth, labels = degrade(depth, labels, pixel_m, rng)
    if rng.random() < 0.2:  # A time-of-flight camera drops the pixels that straddle an edge.
        kept = cv2.erode((depth > 0).view(np.uint8), np.ones((2, 2), np.uint8)) > 0
        depth[~kept], labels[~kept] = 0, 0
    return stage.frame(depth, labels, view, camera)
