"""From poses relative to the camera to a world in which the camera moves. All axes are OpenGL's."""

import itertools
from collections import Counter, defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from recognizer import Camera, Pose
from recognizer_app.aliases import Floats
from recognizer_app.streams.record import CameraRecord, PoseRecord, Record, SightingRecord

Key = tuple[str, int]  # A print: its name, and its id where it has copies to be told from.
Motion = dict[float, Floats]  # World-from-thing matrices, by time.

_CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
_OFF_CENTRE_PX = 0.1
_RIM_POINTS = 12  # Round a can.


class _View(NamedTuple):
    """A print in one frame, as a centred pinhole camera would have it. Axes are OpenCV's."""

    pose: Pose
    focal: tuple[float, float]  # Under which the pose was found.
    exact: bool  # Whether that camera was such a one.
    points: Floats  # (N, 3), of the print,
    pixels: Floats  # and (N, 2), where they are seen, from the frame's centre.


class Matchmove:
    """Collects a run's poses. The print that was seen most stands still at the origin.

    A scene has one camera. Where the tracker's changed as it learned, each pose is fitted again for the typical one.
    """

    def __init__(self) -> None:
        self.camera: CameraRecord | None = None  # The first frame's; after `solve`, the one that the poses are for.
        self.sizes: dict[str, list[float]] = {}
        self._frames: list[tuple[float, dict[Key, _View]]] = []
        self._cameras: list[CameraRecord] = []  # Of those frames.
        self._with_copies: set[str] = set()

    def add(self, record: Record) -> None:
        self.camera = self.camera or record["camera"]
        poses = {}
        for seen in record["sightings"]:
            if seen["pose"] is not None:
                poses[seen["name"], seen["id"]] = _view(seen["pose"], seen, record["camera"])
                self.sizes[seen["name"]] = seen["size"]
        self._with_copies |= {name for name, count in Counter(name for name, _ in poses).items() if count > 1}
        if poses:
            self._frames.append((record["time"], poses))
            self._cameras.append(record["camera"])

    def solve(self) -> tuple[Motion, dict[Key, Motion]]:
        """Return how the camera and each print move. While the origin's print is away, another is taken to be still."""
        if self.camera is None or not self._frames:
            return {}, {}
        self.camera = _typical(self.camera, self._cameras)
        focal = self.camera["fx"], self.camera["fy"]
        frames = [
            (time_s, {self._key(*key): _pose_for(focal, view).to_opengl().matrix for key, view in views.items()})
            for time_s, views in self._frames
        ]
        seen = Counter(key for _, poses in frames for key in poses)
        camera, prints = Motion(), defaultdict[Key, Motion](dict)
        origin = seen.most_common(1)[0][0]
        start = next(index for index, (_, poses) in enumerate(frames) if origin in poses)
        for run in frames[start::-1], frames[start:]:  # Outwards from the first frame that shows it.
            places, world_from_camera = {origin: np.eye(4)}, np.eye(4)
            for time_s, poses in run:
                if known := [key for key in poses if key in places]:  # Otherwise the camera is taken to be still.
                    anchor = origin if origin in poses else max(known, key=seen.__getitem__)
                    world_from_camera = places[anchor] @ np.linalg.inv(poses[anchor])
                camera[time_s] = world_from_camera
                for key in poses.keys() - {origin}:
                    prints[key][time_s] = places[key] = world_from_camera @ poses[key]
        return camera, {origin: {0.0: np.eye(4)}, **dict(sorted(prints.items()))}

    def _key(self, name: str, number: int) -> Key:
        return name, number if name in self._with_copies else 0


def _view(pose: PoseRecord, seen: SightingRecord, camera: CameraRecord) -> _View:
    centre = (np.array([camera["width"], camera["height"]]) - 1) / 2
    placed, focal = Pose(np.array(pose["rotation"]), np.array(pose["translation"])), (camera["fx"], camera["fy"])
    points = _near_side(seen, placed) if seen["shape"] else _CORNERS * (*seen["size"], 0)
    if seen["shape"] or seen["mesh"]:  # Its corners are not those of a rectangle at its pose.
        lens = Camera(
            *focal, camera["cx"], camera["cy"], camera["width"], camera["height"], tuple(camera["distortion"])
        )
        pixels = lens.project(placed.apply(points)) - centre
    else:
        pixels = (np.array(seen["corners"]) - centre) * (-1 if camera["mirrored"] else 1, 1)
    exact = not camera["distortion"] and np.abs(centre - (camera["cx"], camera["cy"])).max() < _OFF_CENTRE_PX
    return _View(placed, focal, exact, points, pixels)


def _near_side(seen: SightingRecord, pose: Pose) -> Floats:
    """Return the nearer half of a box's corners, or of points on a label's rims. They stand for what is seen."""
    shape, height = seen["shape"] or {}, seen["size"][1]
    if shape["kind"] == "box":
        points = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * (*seen["size"], shape["depth_m"])
    else:
        top, bottom = (shape.get(f"{end}_diameter_m") or shape["diameter_m"] for end in ("top", "bottom"))
        angles = np.linspace(0, 2 * np.pi, _RIM_POINTS, endpoint=False)
        ring = np.column_stack([np.cos(angles), np.ones(_RIM_POINTS), np.sin(angles)]) / 2
        points = np.vstack([ring * (top, -height, top), ring * (bottom, height, bottom)])
    return np.asarray(points[np.linalg.norm(pose.apply(points), axis=1).argsort()[: len(points) // 2]])


def _pose_for(focal: tuple[float, float], view: _View) -> Pose:
    """Return camera-from-target. glTF has only centred pinholes, so for another lens, fit one to the same pixels."""
    if view.exact and focal == view.focal:
        return view.pose
    if not np.isfinite(view.pixels).all():  # Part of it is behind the camera.
        return view.pose
    shift = view.pose.translation * (1, 1, focal[0] / view.focal[0])
    start = cv2.Rodrigues(np.array(view.pose.rotation))[0], shift.reshape(3, 1)
    turn, moved = cv2.solvePnPRefineLM(view.points, view.pixels, np.diag([*focal, 1.0]), np.zeros(4), *start)
    return Pose(np.asarray(cv2.Rodrigues(turn)[0], float), np.asarray(moved, float).ravel())


def _typical(first: CameraRecord, cameras: list[CameraRecord]) -> CameraRecord:
    """Return the camera with the median focal length, of the first one's size. The first guess has no say."""
    alike = [each for each in cameras if (each["width"], each["height"]) == (first["width"], first["height"])]
    learned = sorted((each for each in alike if each["fx"] != first["fx"]), key=lambda each: each["fx"])
    return learned[len(learned) // 2] if learned else first
