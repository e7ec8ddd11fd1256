"""What is known of one frame, as plain values. docs/streams.md describes each field."""

import json
from collections.abc import Iterable
from typing import NotRequired, TypedDict

import numpy as np

from recognizer import Camera, Pose, Sighting
from recognizer.sources import Frame
from recognizer_app.aliases import Bytes

VERSION = 1  # Fields may be added within a version. None is removed or changes its meaning.


class PoseRecord(TypedDict):
    rotation: list[list[float]]
    translation: list[float]
    quaternion: list[float]
    opengl_matrix: list[float]


class SightingRecord(TypedDict):
    name: str
    corners: list[list[float]]
    homography: list[list[float]]
    confidence: float
    tracked: bool
    size: list[float]
    units: str
    pose: PoseRecord | None
    smoothed_pose: PoseRecord | None


class CameraRecord(TypedDict):
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: list[float]
    guessed: bool
    opengl_projection: list[float]


class Record(TypedDict):
    version: int
    frame: int
    time: float
    sightings: list[SightingRecord]
    camera: CameraRecord
    file: NotRequired[str]


def frame_record(frame: Frame[Bytes], sightings: Iterable[Sighting], camera: Camera) -> Record:
    """Return the record of a frame, given what a tracker found in it and `Tracker.camera`. All numbers are finite."""
    record = Record(
        version=VERSION,
        frame=frame.index,
        time=round(frame.time_s, 6),
        sightings=[_sighting(s) for s in sightings if _finite(s.corners, s.homography, s.confidence)],
        camera=_camera(camera),
    )
    if frame.path is not None:
        record["file"] = frame.path.name
    return record


def to_json(record: Record) -> str:
    """Return a record as one line of strict JSON. It is ASCII, so that no terminal or pipe can garble a name."""
    return json.dumps(record, allow_nan=False, separators=(",", ":"))


def _sighting(sighting: Sighting) -> SightingRecord:
    return SightingRecord(
        name=sighting.name,
        corners=sighting.corners.round(3).tolist(),
        homography=sighting.homography.tolist(),  # Not rounded: its entries span ten orders of magnitude.
        confidence=round(float(sighting.confidence), 3),
        tracked=bool(sighting.tracked),
        size=[round(float(side), 7) for side in sighting.size],
        units=sighting.units,
        pose=_pose(sighting.pose),
        smoothed_pose=_pose(sighting.smoothed_pose),
    )


def _pose(pose: Pose | None) -> PoseRecord | None:
    if pose is None or not _finite(pose.rotation, pose.translation):
        return None
    return PoseRecord(
        rotation=pose.rotation.round(9).tolist(),
        translation=pose.translation.round(7).tolist(),
        quaternion=pose.quaternion.round(9).tolist(),
        opengl_matrix=pose.to_opengl().matrix.T.ravel().round(7).tolist(),
    )


def _camera(camera: Camera) -> CameraRecord:
    return CameraRecord(
        width=camera.width,
        height=camera.height,
        fx=camera.fx,
        fy=camera.fy,
        cx=camera.cx,
        cy=camera.cy,
        distortion=list(camera.distortion),
        guessed=camera.guessed,
        opengl_projection=camera.opengl_projection(near=0.01, far=1000).T.ravel().round(7).tolist(),
    )


def _finite(*values: np.ndarray | float) -> bool:
    return all(np.isfinite(value).all() for value in values)
