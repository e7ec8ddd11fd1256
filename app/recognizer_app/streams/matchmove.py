"""From poses relative to the camera to a world in which the camera moves. All axes are OpenGL's."""

from collections import Counter, defaultdict

import cv2
import numpy as np

from recognizer import Pose
from recognizer_app.aliases import Floats
from recognizer_app.streams.record import CameraRecord, PoseRecord, Record, SightingRecord

Key = tuple[str, int]  # A print: its name, and its id where it has copies to be told from.
Motion = dict[float, Floats]  # World-from-thing matrices, by time.

_OFF_CENTRE_PX = 0.1


class Matchmove:
    """Collects a run's poses. The print that was seen most stands still at the origin."""

    def __init__(self) -> None:
        self.camera: CameraRecord | None = None  # The first frame's.
        self.sizes: dict[str, list[float]] = {}
        self._frames: list[tuple[float, dict[Key, Floats]]] = []
        self._with_copies: set[str] = set()

    def add(self, record: Record) -> None:
        self.camera = self.camera or record["camera"]
        poses = {}
        for seen in record["sightings"]:
            if seen["pose"] is not None:
                poses[seen["name"], seen["id"]] = _for_plain_camera(seen["pose"], seen, record["camera"])
                self.sizes[seen["name"]] = seen["size"]
        self._with_copies |= {name for name, count in Counter(name for name, _ in poses).items() if count > 1}
        if poses:
            self._frames.append((record["time"], poses))

    def solve(self) -> tuple[Motion, dict[Key, Motion]]:
        """Return how the camera and each print move. While the origin's print is away, another is taken to be still."""
        frames = [(time_s, {self._key(*key): pose for key, pose in poses.items()}) for time_s, poses in self._frames]
        seen = Counter(key for _, poses in frames for key in poses)
        camera, prints = Motion(), defaultdict[Key, Motion](dict)
        if not frames:
            return camera, {}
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


def _for_plain_camera(pose: PoseRecord, seen: SightingRecord, camera: CameraRecord) -> Floats:
    """Return camera-from-target. glTF has only centred pinholes, so for another lens, fit one to the same corners."""
    centre = (np.array([camera["width"], camera["height"]]) - 1) / 2
    if not camera["distortion"] and np.abs(centre - (camera["cx"], camera["cy"])).max() < _OFF_CENTRE_PX:
        return np.reshape(pose["opengl_matrix"], (4, 4)).T
    corners = (np.array(seen["corners"]) - centre) * (-1 if camera["mirrored"] else 1, 1)
    outline = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (*seen["size"], 0) / 2
    start = cv2.Rodrigues(np.array(pose["rotation"]))[0], np.reshape(pose["translation"], (3, 1))
    turn, shift = cv2.solvePnPRefineLM(
        outline, corners, np.diag([camera["fx"], camera["fy"], 1.0]), np.zeros(4), *start
    )
    return Pose(np.asarray(cv2.Rodrigues(turn)[0], float), np.asarray(shift, float).ravel()).to_opengl().matrix
