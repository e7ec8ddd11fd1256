"""A project at work: which films are open, how far each has come, and which soundtrack plays."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from recognizer.arrays import Bytes
from recognizer.drawing.film import Film
from recognizer.drawing.layers import Painter, Placed
from recognizer.drawing.view import View
from recognizer.errors import InputError, RecognizerError
from recognizer.projects.entries import Layer, Target
from recognizer.projects.project import Project
from recognizer.sources.video.sound import Cue, check_sound
from recognizer.tracking.sighting import Sighting

_KEPT_FILMS = 8  # Stay open after their targets have left the view. Each may hold a decoder with its threads.
_HOLD_S = 0.3  # A target that is missing for no longer keeps its sound, as a tracker's print keeps its id.


class _Content(NamedTuple):
    """What a layer shows, as its file is now."""

    file: Path
    key: str | None
    alpha: str | None
    saved_ns: int | None

    @classmethod
    def of(cls, layer: Layer) -> Self:
        with suppress(OSError, ValueError):  # Opening it will say what is wrong.
            return cls(layer.file, layer.key, layer.alpha, layer.file.stat().st_mtime_ns)
        return cls(layer.file, layer.key, layer.alpha, None)


@dataclass(slots=True)
class _Visit:
    """A target that has been seen. Times are on the stage's clock."""

    first_s: float
    last_s: float
    guide_s: float = 0.0  # How much of its guide has played.


class Stage:
    """Shows a project's pictures and films on its prints, through `Canvas.stage`. It leaves out 3D models.

    A file is opened when its target is seen. `cue` is the soundtrack that plays at the last frame, if any.

    >>> import recognizer
    >>> from recognizer.drawing import Canvas
    >>> project = recognizer.Project.load("coffee")
    >>> frame = project.models[0].picture
    >>> with Stage(project) as stage:
    ...     Canvas(frame).stage(recognizer.Detector(project.models).detect(frame), stage, 0.0)
    >>> stage.covers("coffee"), stage.cue
    (False, None)
    """

    def __init__(self, project: Project) -> None:
        self.cue: Cue | None = None
        self._project, self._painter = project, _painter_of(project)
        self._names = set(project.models.names)
        self._films: dict[tuple[str | None, _Content], Film] = {}  # By target, but for stills. The last used is last.
        self._used: set[tuple[str | None, _Content]] = set()  # In this frame.
        self._audible: dict[_Content, bool] = {}
        self._failed: set[_Content] = set()
        self._mistakes: list[InputError] = []
        self._visits: dict[str, _Visit] = {}
        self._in_view: dict[str, _Visit] = {}  # The last to be found is last.
        self._guided: _Visit | None = None
        self._now_s, self._frame_s = 0.0, math.inf

    @property
    def project(self) -> Project:
        """It may be replaced between two frames. The films that stay keep their places."""
        return self._project

    @project.setter
    def project(self, new: Project) -> None:
        self._project, self._painter, self._names = new, _painter_of(new), set(new.models.names)

    @property
    def has_sound(self) -> bool:
        """Whether any target has a soundtrack. Unless `check` has done so, this opens films to tell."""
        targets = list(self._targets())
        layers = (layer for target in targets for layer in _drawn(target) if not layer.mute)
        return any(target.sound for target in targets) or any(map(self._probe, layers))

    def check(self) -> None:
        """Open each file once, and raise InputError for the first that cannot be played."""
        sounds = set()
        for target in self._targets():
            for layer in _drawn(target):
                self._probe(layer)
            if target.sound is not None and target.sound not in sounds:
                sounds.add(target.sound)
                try:
                    check_sound(target.sound)
                except RecognizerError as error:
                    raise target.mistake("sound" if target.origin else "", error) from error

    def covers(self, name: str) -> bool:
        """Return whether a target has a picture or a film that has not failed."""
        layers = _drawn(self._project.target(name)) if name in self._names else []
        return any(_Content.of(layer) not in self._failed for layer in layers)

    def close(self) -> None:
        """Let go of the files."""
        while self._films:
            self._films.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def draw(self, view: View, image: Bytes, sightings: Sequence[Sighting], time_s: float) -> None:
        """Do the work of `Canvas.stage`."""
        sightings = [each for each in sightings if each.name in self._names]
        self._advance(time_s, [each.name for each in sightings])
        self._used, self._mistakes = set(), []
        for sighting in sightings:
            layers = [
                Placed(partial(self._picture, sighting.name, layer), layer.fit, layer.box, layer.face)
                for layer in _drawn(self._project.target(sighting.name))
            ]
            if layers:
                self._painter.paint(view, image, sighting, layers)
        self._guided = None
        self.cue = next(filter(None, map(self._cue_of, reversed(self._in_view))), None)
        for key in list(self._films)[: -_KEPT_FILMS - len(self._used)]:
            self._films.pop(key).close()
        if self._mistakes:
            raise self._mistakes[0]

    def _advance(self, time_s: float, names: Sequence[str]) -> None:
        """Move the clock on. It stands still when the frames' own goes back."""
        step_s, self._frame_s = max(time_s - self._frame_s, 0.0), time_s
        self._now_s += step_s
        if self._guided is not None:
            self._guided.guide_s += step_s
        for name in names:
            self._in_view[name] = self._visits.setdefault(name, _Visit(self._now_s, self._now_s))
            self._in_view[name].last_s = self._now_s
        held = ((name, visit) for name, visit in self._in_view.items() if self._now_s - visit.last_s <= _HOLD_S)
        self._in_view = {name: visit for name, visit in held if name in self._names}

    def _picture(self, name: str, layer: Layer) -> Bytes | None:
        try:
            film = self._film(name, layer)
            return film.picture_at(self._now_s - self._visits[name].first_s) if film else None
        except RecognizerError as error:
            self._fail(layer, error)
            return None

    def _cue_of(self, name: str) -> Cue | None:
        target, visit = self._project.target(name), self._visits[name]
        if target.sound is not None:
            self._guided = visit
            return Cue(target.sound, visit.guide_s)
        for layer in reversed(_drawn(target)):
            try:
                film = None if layer.mute else self._film(name, layer)
            except RecognizerError as error:
                self._fail(layer, error)
                continue
            if film and (cue := film.cue_at(self._now_s - visit.first_s)):
                return cue
        return None

    def _film(self, name: str, layer: Layer) -> Film | None:
        if (content := _Content.of(layer)) in self._failed:
            return None
        film = self._films.pop((name, content), None) or self._films.pop((None, content), None) or _opened(layer)
        key = None if film.is_still else name, content
        self._films[key] = film
        self._used.add(key)
        return film

    def _fail(self, layer: Layer, error: RecognizerError) -> None:
        self._failed.add(_Content.of(layer))
        self._mistakes.append(_mistake_of(layer, error))

    def _probe(self, layer: Layer) -> bool:
        """Return whether a layer's file has sound, or raise its mistake."""
        if (content := _Content.of(layer)) not in self._audible:
            try:
                with closing(_opened(layer)) as film:
                    self._audible[content] = film.has_sound
            except RecognizerError as error:
                raise _mistake_of(layer, error) from error
        return self._audible[content]

    def _targets(self) -> Iterator[Target]:
        """Yield the entries that are in use, once each."""
        yield from {id(target): target for target in map(self._project.target, self._project.models.names)}.values()


def _painter_of(project: Project) -> Painter:
    return Painter(project.models, matte=project.matte, light=project.light)


def _drawn(target: Target) -> list[Layer]:
    return [layer for layer in target.layers if not layer.is_3d]


def _opened(layer: Layer) -> Film:
    return Film(layer.file, key=layer.key, alpha=layer.alpha)


def _mistake_of(layer: Layer, error: RecognizerError) -> InputError:
    return layer.mistake("file" if layer.origin else "", error)
