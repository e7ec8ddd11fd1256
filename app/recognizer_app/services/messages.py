"""What passes between the window and its services. None of it is ever stored."""

from dataclasses import dataclass
from typing import Any

from recognizer import Camera, Model, Progress, Sighting
from recognizer.calibration import Calibration
from recognizer.sources import CameraDevice
from recognizer_app.aliases import Bytes
from recognizer_app.services.workshop.cut import Shape

FIGURE = "figure"  # The depth source that needs no file and no camera.
TRAININGS_IN_A_PROCESS = 2  # One holds the GIL for about a fifth of its time, so more would wait for each other.


@dataclass(frozen=True, slots=True)
class Call:
    number: int
    method: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Reply:
    number: int
    result: Any = None
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    """Something failed that no call had asked for."""

    text: str
    until: tuple[str, ...] = ("open",)  # It is out of date once a later call of one of these methods has succeeded.


@dataclass(frozen=True, slots=True)
class Compiling:
    """A kernel was not in the cache."""


@dataclass(frozen=True, slots=True)
class Cameras:
    devices: list[CameraDevice]


@dataclass(frozen=True, slots=True)
class Playback:
    """The state of a source. The default is that there is none."""

    name: str | None = None
    live: bool = False
    length: int | None = None
    fps: float = 30.0
    paused: bool = False
    trouble: str = ""  # Why a camera sends no frames.


@dataclass(frozen=True, slots=True)
class Outputs:
    recording: str = ""  # The file.
    recorded_s: int = 0
    osc: bool = False
    url: str | None = None  # Of the WebSocket server's page.


@dataclass(frozen=True, slots=True)
class Exported:
    path: str
    remark: str = ""  # What the user should know of it.


@dataclass(frozen=True, slots=True)
class OnPhones:
    """A site that is being served to the local network."""

    urls: tuple[str, ...]
    code_png: bytes  # The QR code of the first, at one pixel to a module.
    steps: tuple[str, ...]
    remark: str


@dataclass(frozen=True, slots=True)
class Guidance:
    """How far a calibration has come."""

    advice: str
    progress: float
    views: int


@dataclass(frozen=True, slots=True)
class Calibrated:
    calibration: Calibration


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """A frame with its overlays, at the size at which it is seen, and what was found in it."""

    image: Bytes
    index: int
    camera: Camera
    sightings: list[Sighting] | None  # None while nothing is being searched for.
    timings: dict[str, float]
    guidance: Guidance | None = None


def label_of(sighting: Sighting, copies: int) -> str:
    """Return what the window calls a print. Its id matters only where there can be copies."""
    return f"#{sighting.id} {sighting.name}" if copies > 1 else sighting.name


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    """A report from the training job of that key."""

    job: str
    progress: Progress


@dataclass(frozen=True, slots=True, eq=False)
class Trained:
    model: Model
    picture_file: bytes | dict[str, bytes]  # The picture or a box's faces, for printing and for training again.
    doubt: str = ""  # Why the model may not be like the print.


@dataclass(frozen=True, slots=True, eq=False)
class Still:
    """A moment of a layer, as BGR or premultiplied BGRA. A 3D model has only its animations' names."""

    picture: Bytes | None = None
    unkeyed: Bytes | None = None
    has_sound: bool = False
    animations: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Prints:
    """A model's pictures: by face if it is a box, and otherwise one under None."""

    pictures: dict[str | None, Bytes]
    shape: Shape | None


@dataclass(frozen=True, slots=True)
class Size:
    """A model that a training can give."""

    lambda_: float
    file_bytes: int
    error: float  # The share of held-out patches that get the wrong keypoint.


@dataclass(frozen=True, slots=True)
class StickFigure:
    """One person. Points are in shares of the frame's width and height, so they can be drawn at any size."""

    id: int | None
    beside_head: tuple[float, float]
    bones: list[tuple[tuple[float, float], tuple[float, float]]]


@dataclass(frozen=True, slots=True, eq=False)
class DepthView:
    depth: Bytes  # In colours.
    parts: Bytes
    index: int
    people: list[StickFigure]
    milliseconds: float
    accuracy: float | None  # Where the truth is known.


@dataclass(frozen=True, slots=True)
class Forest:
    """The state of the body model."""

    name: str
    frames: int
    learning: bool
    unsaved: bool
    curve: list[tuple[int, float]]  # Frames learned, and the accuracy on held-out ones.
