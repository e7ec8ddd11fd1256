"""What is known of one frame, as plain values. docs/reference/streams.md describes each field."""

import json
from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from recognizer import Camera, Event, Sighting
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
    id: int
    corners: list[list[float]]
    homography: list[list[float]]
    outline: list[list[float]]
    shape: dict[str, Any] | None
    face: str | None
    mesh: list[list[list[float] | None]] | None
    confidence: float
    tracked: bool
    size: list[float]
    units: str
    pose: PoseRecord | None
    smoothed_pose: PoseRecord | None


class EventRecord(TypedDict):
    kind: str
    name: str
    id: int
    time: float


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
    mirrored: bool


class Record(TypedDict):
    version: int
    frame: int
    time: float
    sightings: list[SightingRecord]
    camera: CameraRecord
    events: list[EventRecord]
    file: NotRequired[str]


def frame_record(
    frame: Frame[Bytes],
    sightings: Iterable[Sighting],
    camera: Camera,
    events: Iterable[Event] = (),
    *,
    mirrored: bool = False,
) -> Record:
    """Return the record of a frame, given a tracker's sightings, camera and events. All numbers are finite."""
    record = Record(
        version=VERSION,
        frame=frame.index,
        time=round(frame.time_s, 6),
        sightings=[
            cast(SightingRecord, s.to_dict()) for s in sightings if _finite(s.corners, s.homography, s.confidence)
        ],
        camera=camera_record(camera, mirrored),
        events=[EventRecord(kind=e.kind, name=e.name, id=e.id, time=round(e.time_s, 6)) for e in events],
    )
    if frame.path is not None:
        record["file"] = frame.path.name
    return record


def to_json(record: Record) -> str:
    """Return a record as one line of strict JSON. It is ASCII, so that no terminal or pipe can garble a name."""
    return json.dumps(record, allow_nan=False, separators=(",", ":"))


def camera_record(camera: Camera, mirrored: bool) -> CameraRecord:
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
        mirrored=mirrored,
    )


def _finite(*values: np.ndarray | float) -> bool:
    return all(np.isfinite(value).all() for value in values)
