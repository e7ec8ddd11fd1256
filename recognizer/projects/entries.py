"""The entries of a project: targets, and the layers on them."""

from dataclasses import dataclass, field, fields
from pathlib import Path

from recognizer.errors import InputError
from recognizer.io.folders import Suffixes
from recognizer.projects.values import MAX_LAYERS, RULES

_FOR_PICTURES, _FOR_MODELS = ("fit", "key", "alpha", "mute"), ("stand", "scale", "turn", "animation")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A table of a project. It checks its own values, so a program and a form get the messages that a file does."""

    origin: str = field(default="", compare=False, repr=False)  # Such as "card.toml: target 1, layer 2".

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name in RULES and not (value is None and each.default is None):
                try:
                    object.__setattr__(self, each.name, RULES[each.name](value))
                except InputError as error:
                    raise self.mistake(each.name, error) from None

    def mistake(self, key: str, cause: object) -> InputError:
        """Return the error for a wrong value, which says where that was written."""
        line = ": ".join(filter(None, (self.origin, key, str(cause))))
        return InputError("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line))

    def changed_keys(self) -> list[str]:
        """Return the keys whose values are not the defaults."""
        return [each.name for each in fields(self) if each.name in RULES and getattr(self, each.name) != each.default]


@dataclass(frozen=True, kw_only=True)
class Layer(Entry):
    """A picture, a film or a 3D model on a print.

    >>> Layer(file="trailer.mp4", box=[0, 0, 1, 0.5], key="#0B4").key
    '#00bb44'
    """

    file: Path
    box: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)  # Left, top, width, height, in shares of the print.
    face: str | None = None  # Of a box. With None, a picture is on each printed face, and a 3D model on the whole.
    fit: str = "cover"
    key: str | None = None  # The colour that is made transparent.
    alpha: str | None = None  # Where the file's own frames hold their alpha: "stacked" below, or "side-by-side".
    mute: bool = False
    stand: str = "table"  # Whether the print lies flat under a 3D model, or hangs behind it.
    scale: float = 1.0
    turn: float = 0.0  # Degrees about the model's upright axis, anticlockwise from above.
    animation: str | None = None  # The one that plays. With None, all do.
    title: str = ""
    link: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.file.suffix.lower() in Suffixes.SOUNDS:
            raise self.mistake("file", f"{self.file.name} is a sound: give it as the target's `sound`")
        for key in self.changed_keys():
            if key in (_FOR_PICTURES if self.is_3d else _FOR_MODELS):
                kind = "a picture or a film" if self.is_3d else "a .glb model"
                raise self.mistake(key, f"it is for {kind}, which {self.file.name} is not")
        if self.key and self.alpha:
            raise self.mistake("key", "a layer has `key` or `alpha`, not both")

    @property
    def is_3d(self) -> bool:
        """Whether it is a 3D model."""
        return self.file.suffix.lower() in (".glb", ".gltf")


@dataclass(frozen=True, kw_only=True)
class Target(Entry):
    """What goes with all the targets of a `model`, or with the one of them that has this `name`."""

    model: str  # A .ferns or .targets file, a folder of .ferns files, or a bundled model's name.
    name: str | None = None
    alias: str | None = None  # The name that it goes by, if not its own.
    width_m: float | None = None  # The printed width of flat targets, if not their own.
    enabled: bool = True
    picture: Path | None = None  # The artwork that it was trained on, with which the app can train it again.
    edits: Path | None = None  # The app's record of how it cropped, masked and shaped that artwork.
    title: str = ""
    link: str | None = None
    sound: Path | None = None  # A guide, which plays once while it is in view.
    layers: tuple[Layer, ...] = ()  # The later in front.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "layers", tuple(self.layers))
        if len(self.layers) > MAX_LAYERS:
            raise self.mistake("layer", f"a target has at most {MAX_LAYERS} layers, got {len(self.layers):,}")
