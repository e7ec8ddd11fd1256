"""A tracker whose targets and settings change while it runs."""

from collections.abc import Sequence

from recognizer import Camera, Event, Model, Sighting, Tracker
from recognizer.sources import Frame
from recognizer_app.aliases import Bytes


class Following:
    """Adding or removing a target leaves the other tracks alone, and every print that was found is once lost."""

    def __init__(self) -> None:
        self.events: list[Event] = []  # Of the last update.
        self.timings: dict[str, float] = {}
        self._models: Sequence[Model] = []
        self._tracker: Tracker | None = None
        self._camera: Camera | None = None
        self._smoothing: str | None = None
        self._names: dict[int, str] = {}  # Of the prints that have been found and not lost, by id.

    def set_models(self, models: Sequence[Model]) -> None:
        before, after, self._models = _marks(self._models), _marks(models), models
        if self._tracker is not None:
            for name in before:
                if before[name] != after.get(name):
                    self._tracker.remove(name)
            for model in models:
                if before.get(model.name) != after[model.name]:
                    self._tracker.add(model)

    def update(self, frame: Frame[Bytes], camera: Camera, smoothing: str, *, cut: bool) -> list[Sighting]:
        self.events, self.timings = [], {}
        if self._tracker is None or smoothing != self._smoothing or not self._models:
            self.events = [Event("lost", name, number, frame.time_s) for number, name in self._names.items()]
            self._names = {}
            self._tracker = Tracker(self._models, camera, smoothing) if self._models else None
        elif camera != self._camera:
            self._tracker.camera = camera
        elif cut:
            self._tracker.reset()
        self._camera, self._smoothing = camera, smoothing
        if self._tracker is None:
            return []
        sightings = self._tracker.update(frame.image, frame.time_s)
        for event in self._tracker.events:
            if event.kind == "found":
                self._names[event.id] = event.name
            else:
                del self._names[event.id]
        self.events, self.timings = self.events + self._tracker.events, self._tracker.timings
        return sightings


def _marks(models: Sequence[Model]) -> dict[str, list[object]]:
    """Return, by name, what tells a model from another. Each arrives from the window as a new object."""
    marks: dict[str, list[object]] = {}
    for model in models:
        mark = model.size, model.width_m, model.height_m, model.summary, model.keypoints.xy.tobytes()
        marks.setdefault(model.name, []).append(mark)
    return marks
