"""Rendered depth frames with true labels: people and furniture for training, and a figure that moves in a room."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats, Singles
from recognizer.depth.anatomy import JOINTS
from recognizer.depth.cutout import back_project
from recognizer.depth.synthetic import furniture
from recognizer.depth.synthetic.figure import sample_figure
from recognizer.depth.synthetic.meshes import Mesh, rasterise
from recognizer.depth.synthetic.poses import mirrored, rotation, sample_pose, standing_pose, unit, with_sampled_arms
from recognizer.depth.synthetic.sensor import degrade, smooth_noise
from recognizer.depth.synthetic.view import View
from recognizer.geometry.camera import Camera

KINECT = Camera(fx=571.0, fy=571.0, cx=319.5, cy=239.5, width=640, height=480)
_FRAMES_A_MOVE = 24
_HIPS = [JOINTS.index("left_hip"), JOINTS.index("right_hip")]
_FEET = [JOINTS.index("left_foot"), JOINTS.index("right_foot")]


@dataclass(frozen=True, slots=True, eq=False)
class RenderedFrame:
    """A depth frame and the truth about it."""

    depth: Singles  # (H, W) in metres; 0 is no reading
    labels: Bytes  # (H, W) indices into PARTS
    camera: Camera
    joints: dict[str, Floats]  # xyz in metres, in the camera's axes; empty if nobody is there
    others: tuple[dict[str, Floats], ...] = ()  # The joints of any further people.


def choose_pose(recorded: Floats | None, rng: np.random.Generator) -> Floats:
    """Return one of (N, 17, 3) recorded poses, perhaps with other arms, or else a sampled pose."""
    if recorded is None or rng.random() < 0.5:
        return sample_pose(rng)
    pose = recorded[rng.integers(len(recorded))]
    pose = mirrored(pose) if rng.random() < 0.5 else pose
    return with_sampled_arms(pose, rng) if rng.random() < 0.25 else pose


def render_person(pose: Floats, rng: np.random.Generator) -> RenderedFrame:
    """Render a person as taking away the room leaves them: at times with a seat, furniture or scraps of floor."""
    heading = rng.normal(0, 22) if rng.random() < 0.7 else rng.uniform(-100, 100)
    body, joints = sample_figure(rng).posed(pose)
    things = []
    if (seat_m := joints[_HIPS, 1].mean() - 0.1) < 0.6 and rng.random() < 0.5:
        things += furniture.seat(seat_m, rng)
    if rng.random() < 0.08:
        things += [piece.moved(np.eye(3), (rng.choice((-0.65, 0.65)), 0, -0.1)) for piece in furniture.heap(rng, 0.5)]
    turn = rotation(1, heading)
    return _render_close([mesh.moved(turn, 0) for mesh in (body, *things)], joints @ turn.T, rng)


def render_clutter(rng: np.random.Generator) -> RenderedFrame:
    """Render something that is about as large as a person, and is none."""
    turn = rotation(1, rng.uniform(0, 360))
    pieces = furniture.heap(rng, rng.uniform(0.5, 1.1))
    if rng.random() < 0.3:  # Bags and boxes that lie about on the floor.
        pieces = [piece.moved(np.diag([1, 0.55, 1]), rng.normal(0, (0.15, 0, 0.25))) for piece in pieces]
    frame = _render_close([piece.moved(turn, 0) for piece in pieces], None, rng)
    if rng.random() < 0.3:  # Furniture stands at the frame's edge, or behind other furniture.
        frame.depth[:, :: rng.choice((-1, 1))][:, : int(frame.camera.width * rng.uniform(0.2, 0.65))] = 0
    if rng.random() < 0.4:  # What is left of a wall or a plant has any outline.
        frame.depth[smooth_noise(frame.depth.shape, rng.uniform(6, 40), rng) > rng.uniform(-0.3, 1)] = 0
    return frame


def moving_figure(camera: Camera = KINECT, *, seed: int = 0) -> Iterator[RenderedFrame]:
    """Yield, without end, a person who moves about a room. It looks natural at 15 to 30 frames a second."""
    rng = np.random.default_rng(seed)
    figure, view = sample_figure(rng), View.of(distance_m=3.0, height_m=1.2, pitch=4)
    room = view.room(camera, behind_m=1.3, beside_m=2.0)
    stops = ((sample_pose(rng), rng.normal(0, (0.35, 0.2, 22))) for _ in itertools.count())
    for (pose, place), (next_pose, next_place) in itertools.pairwise(
        itertools.chain([(standing_pose(), np.zeros(3))], stops)
    ):
        for eased in (1 - np.cos(np.linspace(0, np.pi, _FRAMES_A_MOVE, endpoint=False))) / 2:
            x, z, heading = place + eased * (next_place - place)
            body, joints = figure.posed(unit(pose + eased * (next_pose - pose)))
            turn = rotation(1, heading)
            meshes, joints = [body.moved(turn, (x, 0, z))], joints @ turn.T + (x, 0, z)
            yield _render_in_room(meshes, joints, view, camera, room, np.random.default_rng(seed))


def render_room(pose: Floats | None, rng: np.random.Generator, camera: Camera = KINECT) -> RenderedFrame:
    """Render a whole room with a piece of furniture and, given a pose, a person."""
    distance_m, height_m = rng.uniform(2.5, 3.6), rng.uniform(0.7, 1.8)
    view = View.of(distance_m, height_m, math.degrees(math.atan2(height_m - 0.9, distance_m)), rng.normal(0, 4))
    room = view.room(camera, behind_m=rng.uniform(0.7, 2), beside_m=rng.uniform(1.8, 3))
    meshes, joints = [piece.moved(np.eye(3), (-1.4, 0, -0.3)) for piece in furniture.heap(rng, 0.6)], None
    if pose is not None:
        turn = rotation(1, rng.normal(0, 30))
        body, joints = sample_figure(rng).posed(pose)
        meshes, joints = [*meshes, body.moved(turn, 0)], joints @ turn.T
    return _render_in_room(meshes, joints, view, camera, room, rng)


def _render_in_room(
    meshes: list[Mesh], joints: Floats | None, view: View, camera: Camera, room: Singles, rng: np.random.Generator
) -> RenderedFrame:
    depth, labels = rasterise([mesh.moved(view.rotation, view.translation) for mesh in meshes], camera)
    hidden = (depth == 0) | (depth > room)
    depth[hidden], labels[hidden] = room[hidden], 0
    depth, labels = degrade(depth, labels, float(view.translation[2]) / camera.fx, rng)
    return RenderedFrame(depth, labels, camera, view.named(joints))


def _render_close(meshes: list[Mesh], joints: Floats | None, rng: np.random.Generator) -> RenderedFrame:
    """Render only the window that holds the meshes, from a random place and at a random resolution."""
    distance_m, height_m = rng.uniform(1.6, 4.2), rng.uniform(0.5, 1.6 if rng.random() < 0.8 else 2.3)
    pitch = math.degrees(math.atan2(height_m - 1, distance_m)) + rng.normal(0, 5)
    view = View.of(distance_m, height_m, pitch, pan=rng.normal(0, 9), roll=rng.normal(0, 2))
    meshes, pixel_m = [mesh.moved(view.rotation, view.translation) for mesh in meshes], rng.uniform(0.011, 0.026)
    camera = _window(meshes, distance_m / pixel_m, joints is not None and rng.random() < 0.15, rng)
    depth, labels = rasterise(meshes, camera)
    floor = view.depth_of_plane(camera, 1, 0.0)
    if joints is not None and rng.random() < 0.25:
        scraps = (depth == 0) & _near_feet(floor, camera, view.seen(joints[_FEET]), rng.uniform(0.1, 0.22))
        depth[scraps] = floor[scraps]
    else:  # The soles go with the floor.
        depth[depth > floor * (1 - rng.uniform(0, 0.07) / height_m)] = 0
    depth, labels = degrade(depth, labels, pixel_m, rng)
    return RenderedFrame(depth, labels, camera, view.named(joints))


def _window(meshes: list[Mesh], focal: float, upper_half: bool, rng: np.random.Generator) -> Camera:
    """Return a camera whose frame just holds the meshes or, as real frames do, cuts some of them off."""
    x, y, z = np.concatenate([mesh.vertices[::3] for mesh in meshes]).T
    x, y = (np.clip(along / np.maximum(z, 0.5), -1, 1) * focal for along in (x, y))
    edges = np.array([x.min() - 8, y.min() - 4, x.max() + 8, y.max() + 8])
    cuts = (rng.random(4) < (0.02, 0.04, 0.02, 0.15)) * rng.random(4) ** 2 * (0.4, 0.2, -0.4, -0.4)
    if upper_half:  # As someone near the camera is seen.
        cuts[3] = -rng.uniform(0.3, 0.65)
    left, top, right, bottom = edges + cuts * np.tile(edges[2:] - edges[:2], 2)
    return Camera(focal, focal, -left, -top, math.ceil(right - left), math.ceil(bottom - top))


def _near_feet(floor: Singles, camera: Camera, feet: Floats, radius_m: float) -> Bools:
    x, y = back_project(camera, np.arange(camera.width), np.arange(camera.height)[:, None])
    z = np.minimum(floor, 100)
    squared = [(x * z - foot[0]) ** 2 + (y * z - foot[1]) ** 2 + (z - foot[2]) ** 2 for foot in feet]
    return np.asarray(np.minimum(*squared) < radius_m**2)
