"""A tracker whose targets and settings change while it runs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from recognizer import Camera, Collection, Event, Model, Tracker
from recognizer.sources import Frame
from recognizer_app.aliases import Bytes
from recognizer_app.loop.following import Follower, Result
from recognizer_app.services.shelf import Listed, Shelf

# Each edit of a tracker holds up a frame, and each added target slows its search. Past these, a new one is made.
_MAX_EDITS_AT_ONCE, _MAX_ADDED = 4, 16
# A new tracker's first frame. Searching it loads a collection's kernels, and holds up no real one.
_NOISE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class _Wish:
    targets: frozenset[Listed] = frozenset()
    smoothing: str = "responsive"
    copies: int = 1


@dataclass(frozen=True, slots=True, eq=False)
class _Prepared:
    wish: _Wish
    models: Collection
    tracker: Tracker | None  # None: the present one is to be edited,
    added: Sequence[Model] = ()  # and these join it.


class Following:
    """A few targets come and go while the other tracks go on, and every print that was found is once lost.

    Opening and indexing a thousand targets takes seconds. That is done on a thread, while the old ones are followed.
    """

    def __init__(self, complain: Callable[[str], object]) -> None:
        self.models = Collection([])  # Those that are looked for now.
        self._complain = complain
        self._shelf, self._thread = Shelf(), ThreadPoolExecutor(1)
        self._targets: Sequence[Listed] = []
        self._wish = self._granted = _Wish()
        self._preparing: Future[_Prepared] | None = None
        self._follower = Follower(Tracker([]))
        self._added: set[str] = set()  # To this tracker, since it was made.
        self._names: dict[int, str] = {}  # Of the prints that have been found and not lost, by id.
        self._orphans: dict[int, str] = {}  # The same, of a tracker that has been replaced.

    @property
    def busy(self) -> bool:
        """Whether a change has yet to take effect."""
        return self._preparing is not None

    @property
    def timings(self) -> dict[str, float]:
        return self._follower.tracker.timings

    def set_targets(self, targets: Sequence[Listed]) -> None:
        self._targets, self._wish = targets, replace(self._wish, targets=frozenset(targets))
        self._prepare()

    def configure(self, smoothing: str, copies: int) -> None:
        self._wish = replace(self._wish, smoothing=smoothing, copies=copies)
        self._prepare()

    def model_of(self, target: Listed) -> Model:
        return self._thread.submit(self._shelf.model, target).result()

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def catch_up(self) -> bool:
        """Let a change take effect if it is ready, and return whether one did."""
        if self._preparing is None or not self._preparing.done():
            return False
        done, self._preparing = self._preparing, None
        prepared = done.result()
        if prepared.tracker is None:
            self._edit(prepared)
        else:
            self._follower, self._added = Follower(prepared.tracker), set()
            self._orphans, self._names = self._orphans | self._names, {}
        self._granted, self.models = prepared.wish, prepared.models
        self._prepare()
        return True

    def forget_lens(self) -> None:
        self._follower.forget_lens()

    def update(self, frame: Frame[Bytes], camera: Camera | None, *, cut: bool) -> Result:
        result = self._follower.update(frame, camera, cut=cut)
        for event in result.events:
            if event.kind == "found":
                self._names[event.id] = event.name
            else:
                del self._names[event.id]
        lost = [Event("lost", name, number, frame.time_s) for number, name in self._orphans.items()]
        self._orphans = {}
        return replace(result, events=lost + result.events)

    def _prepare(self) -> None:
        wish, targets, granted = self._wish, self._targets, self._granted
        if self.busy or wish == granted:
            return
        editable = (
            replace(wish, targets=granted.targets) == granted
            and len(wish.targets ^ granted.targets) <= _MAX_EDITS_AT_ONCE
            and len(self._added) < _MAX_ADDED
            and bool(granted.targets)
        )

        def prepare(models: Collection) -> _Prepared:
            if editable:
                new = (target.name for target in wish.targets - granted.targets)
                return _Prepared(wish, models, None, [models[name] for name in new if name in models.names])
            tracker = Tracker(models, smoothing=wish.smoothing, copies=wish.copies)
            tracker.update(_NOISE)
            return _Prepared(wish, models, tracker)

        self._preparing = self._thread.submit(self._shelf.make, prepare, targets, self._complain)

    def _edit(self, prepared: _Prepared) -> None:
        """A target that could not be opened is in a wish, but not among the models."""
        for target in self._granted.targets - prepared.wish.targets:
            if target.name in self.models.names:
                self._follower.tracker.remove(target.name)
                self._added.discard(target.name)
        for model in prepared.added:
            self._follower.tracker.add(model)
            self._added.add(model.name)
