"""The user's choices, which last from one run to the next."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from recognizer import Camera, TrainingOptions
from recognizer_app.aliases import PAPERS, SMOOTHING_PRESETS
from recognizer_app.streams import DEFAULT_PORT

THEMES = ("system", "light", "dark")
RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080))
MAX_COPIES = 16
_RANGES = {"port": (0, 65535)}
_TEXTS = "overlays", "recent_videos", "recent_projects"
_CHOICES: dict[str, tuple[object, ...]] = {
    "theme": THEMES,
    "smoothing": SMOOTHING_PRESETS,
    "paper": PAPERS,
    "resolution": RESOLUTIONS,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    theme: str = "system"
    camera: str = ""  # The name of the last one that was chosen.
    resolution: tuple[int, int] = (1280, 720)  # To ask of a camera.
    overlays: tuple[str, ...] = ("outline", "cube")  # The marks that the Live page draws.
    mirror: bool = False
    smoothing: str = "responsive"
    loop: bool = True
    recent_videos: tuple[str, ...] = ()  # The newest first.
    recent_projects: tuple[str, ...] = ()
    calibrations: dict[str, Camera] = field(default_factory=dict)  # By the source's name.
    osc_address: str = "127.0.0.1:9000"
    port: int = DEFAULT_PORT
    paper: str = "a4"
    training: TrainingOptions = field(default_factory=TrainingOptions)
    folder: str = ""  # Where file dialogs start.
    window: str = ""  # Qt's record of the window's place, in hexadecimal.

    def to_json(self) -> dict[str, Any]:
        """Of the training options, only the changes are kept, so that the rest follow a new release's defaults."""
        usual = asdict(TrainingOptions())
        changes = {name: value for name, value in asdict(self.training).items() if value != usual[name]}
        stored = asdict(self) | {"training": changes}
        for camera in stored["calibrations"].values():
            del camera["unsized"]  # The app keeps only cameras that have a size, and version 1 has no such field.
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Raises ValueError or TypeError. Missing settings take their defaults, and unknown ones are ignored."""
        usual = cls().to_json()
        values: dict[str, Any] = {}
        for name in (entry.name for entry in fields(cls) if entry.name in stored):
            value = tuple(stored[name]) if isinstance(stored[name], list) else stored[name]
            if type(value) is not type(usual[name]) or value not in _CHOICES.get(name, (value,)):
                raise ValueError(f"the setting {name} has an impossible value")
            values[name] = value
        for name, (low, high) in _RANGES.items():
            if not low <= values.get(name, low) <= high:
                raise ValueError(f"the setting {name} is not from {low} to {high}")
        if not all(type(text) is str for name in _TEXTS for text in values.get(name, ())):
            raise ValueError("an overlay or a recent file is impossible")
        values["calibrations"] = {
            name: Camera(**camera, unsized=False) for name, camera in values.get("calibrations", {}).items()
        }
        values["training"] = TrainingOptions(**values.get("training", {}))
        return cls(**values)
