"""What is shown and played on one target, and the library's values as app.json holds them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from recognizer import Box, Layer, Project, Target
from recognizer.io import Suffixes

WHOLE_PRINT = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, slots=True)
class Content:
    """The part of a project's `Target` that does not depend on its model. A wrong value raises InputError."""

    layers: tuple[Layer, ...] = ()
    title: str = ""
    link: str | None = None
    sound: Path | None = None

    def __post_init__(self) -> None:
        checked = self.target(".")
        for name in self.__slots__:
            object.__setattr__(self, name, getattr(checked, name))

    @classmethod
    def of(cls, target: Target) -> Self:
        layers = tuple(replace(layer, origin="") for layer in target.layers)  # The file may change, and they may move.
        return cls(layers, target.title, target.link, target.sound)

    def target(self, model: str, **keys: Any) -> Target:
        return Target(model=model, layers=self.layers, title=self.title, link=self.link, sound=self.sound, **keys)

    @property
    def files(self) -> list[Path]:
        return [*(layer.file for layer in self.layers), *filter(None, [self.sound])]

    @property
    def summary(self) -> str:
        """A few words for a row or a button, or none if nothing is shown or played."""
        if len(self.layers) > 1:
            return f"{len(self.layers)} layers"
        return next((file.name for file in self.files), "")

    def with_overlays(self, files: Iterable[str]) -> "Content":
        """Return it with files that fill the print, each in place of the one of its kind. The other layers stay."""
        layers, sound, front = list(self.layers), self.sound, -1  # The last is the place of the newest so far.
        for new in map(_overlay_of, files):
            if isinstance(new, Path):
                sound = new
                continue
            whole = (i for i, old in enumerate(layers) if i > front and old.box == WHOLE_PRINT and not old.face)
            if (place := next((i for i in whole if layers[i].is_3d == new.is_3d), None)) is None:
                layers.insert(front := front + 1, new)
            else:
                old, front = layers[place], place
                layers[place] = replace(new, title=old.title, link=old.link) if old.title or old.link else new
        return Content(tuple(layers), self.title, self.link, sound)

    def with_paths(self, moved: Callable[[Path], Path]) -> Self:
        if not self.files:
            return self
        layers = tuple(replace(layer, file=moved(layer.file)) for layer in self.layers)
        return replace(self, layers=layers, sound=self.sound and moved(self.sound))

    def on(self, shape: object) -> Self:
        """Return it for a target of this shape. One that is no longer a box shows all its layers."""
        if isinstance(shape, Box) or not any(layer.face for layer in self.layers):
            return self
        return replace(self, layers=tuple(replace(layer, face=None) for layer in self.layers))

    def to_json(self) -> dict[str, Any]:
        layers = {"layers": [values_of(layer) for layer in self.layers]} if self.layers else {}
        return {key: value for key, value in values_of(self.target(".")).items() if key != "model"} | layers

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Raises ValueError or TypeError."""
        layers = tuple(Layer(**values, origin="") for values in dict(stored).get("layers", ()))
        return cls(**{**stored, "layers": layers})


BARE = Content()


@lru_cache(maxsize=64)  # A thousand targets may get the same file at once, on the interface thread.
def _overlay_of(file: str) -> Layer | Path:
    return Path(file) if Path(file).suffix.lower() in Suffixes.SOUNDS else Layer(file=Path(file))


def values_of(entry: Project | Target | Layer) -> dict[str, Any]:
    """Return the values that are not the defaults, with paths as text."""
    values = {key: getattr(entry, key) for key in entry.changed_keys()}
    return {key: os.fspath(value) if isinstance(value, Path) else value for key, value in values.items() if value != {}}
