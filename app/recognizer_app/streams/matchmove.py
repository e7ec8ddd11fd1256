"""From poses relative to the camera to a world in which the camera moves. All axes are OpenGL's."""

from collections import Counter, defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from recognizer import Camera, Pose
from recognizer_app.aliases import Floats
from recognizer_app.streams.record import CameraRecord, PoseRecord, Record, SightingRecord, camera_record

Key = tuple[str, int]  # A print: its name, and its id where it has copies to be told from.
Motion = dict[float, Floats]  # World-from-thing matrices, by time.

_OFF_CENTRE_PX = 0.1
_CLOSE_PX = 0.05  # A guessed focal length that fits the corners this well is as good as any.
_CLEARLY_BETTER = 0.7  # Another must leave less than this share of the error. Face on, all fit alike.
_MAX_ZOOM = 3.0  # How far off a guess can be, either way: from 22 to 120 degrees, around the usual 60.
_SAMPLES = 60  # Sightings, spread over the run, from which the focal length is fitted.


class _View(NamedTuple):
    """A print in one frame, as a centred pinhole camera would have it. Axes are OpenCV's."""

    pose: Pose
    focal: tuple[float, float]  # Under which the pose was found.
    exact: bool  # Whether that camera was such a one.
    size: list[float]
    corners: Floats  # (4, 2), from the frame's centre. A bent print's are those of its closest plane,
    bent: bool  # which come from the pose, and so tell nothing of the focal length.


class Matchmove:
    """Collects a run's poses. The print that was seen most stands still at the origin.

    With `fit_fov`, a guessed field of view gives way to one that fits the run clearly better.
    """

    def __init__(self, *, fit_fov: bool = False) -> None:
        self._fit_fov = fit_fov
        self.camera: CameraRecord | None = None  # The first frame's; after `solve`, the one that the poses are for.
        self.sizes: dict[str, list[float]] = {}
        self._frames: list[tuple[float, dict[Key, _View]]] = []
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

    def solve(self) -> tuple[Motion, dict[Key, Motion]]:
        """Return how the camera and each print move. While the origin's print is away, another is taken to be still."""
        if self.camera is None or not self._frames:
            return {}, {}
        if self._fit_fov and self.camera["guessed"]:
            flat = [view for _, views in self._frames for view in views.values() if not view.bent]
            self.camera = _refocused(self.camera, flat) if flat else self.camera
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
    view = _View(
        Pose(np.array(pose["rotation"]), np.array(pose["translation"])),
        (camera["fx"], camera["fy"]),
        not camera["distortion"] and np.abs(centre - (camera["cx"], camera["cy"])).max() < _OFF_CENTRE_PX,
        seen["size"],
        (np.array(seen["corners"]) - centre) * (-1 if camera["mirrored"] else 1, 1),
        seen["mesh"] is not None,
    )
    if not view.bent:
        return view
    xyz = view.pose.apply(_outline(view))
    return view._replace(corners=xyz[:, :2] / xyz[:, 2:] * view.focal + (camera["cx"], camera["cy"]) - centre)


def _pose_for(focal: tuple[float, float], view: _View) -> Pose:
    """Return camera-from-target. glTF has only centred pinholes, so for another lens, fit one to the same corners."""
    if view.exact and focal == view.focal:
        return view.pose
    shift = view.pose.translation * (1, 1, focal[0] / view.focal[0])
    start = cv2.Rodrigues(np.array(view.pose.rotation))[0], shift.reshape(3, 1)
    turn, moved = cv2.solvePnPRefineLM(_outline(view), view.corners, np.diag([*focal, 1.0]), np.zeros(4), *start)
    return Pose(np.asarray(cv2.Rodrigues(turn)[0], float), np.asarray(moved, float).ravel())


def _outline(view: _View) -> Floats:
    return np.asarray(np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (*view.size, 0) / 2)


def _refocused(camera: CameraRecord, views: list[_View]) -> CameraRecord:
    """Return the camera with the focal length under which prints lie on their corners, if the run tells it.

    Under a wrong one no pose fits a tilted print, which then slides on the footage by several pixels.
    """
    sample = views[:: 1 + len(views) // _SAMPLES]

    def error_px(zoom: float) -> float:
        focal = zoom * camera["fx"], zoom * camera["fy"]
        xyz = np.array([_pose_for(focal, view).apply(_outline(view)) for view in sample])
        return float(np.linalg.norm(xyz[..., :2] / xyz[..., 2:] * focal - [v.corners for v in sample], axis=2).mean())

    if (guessed_px := error_px(1.0)) < _CLOSE_PX:
        return camera
    zoom = 1.0
    for step in range(4):
        reach = _MAX_ZOOM ** (1 / 5**step)  # Each search spans a step to either side of the last one's best.
        zoom = float(min(zoom * np.geomspace(1 / reach, reach, 11), key=error_px))
    if not error_px(zoom) < _CLEARLY_BETTER * guessed_px:
        return camera
    fx, fy = zoom * camera["fx"], zoom * camera["fy"]
    lens = Camera(fx, fy, camera["cx"], camera["cy"], camera["width"], camera["height"], guessed=True)
    return camera_record(lens, camera["mirrored"])
