"""Following prints through a stream of frames."""

import itertools
import math
import threading
from collections.abc import Iterable
from numbers import Real
from typing import Literal

from recognizer.arrays import Bytes
from recognizer.errors import InputError
from recognizer.features.pyramid import Pyramid, pyramid_of
from recognizer.geometry.camera import Camera
from recognizer.io.frames import checked_frame
from recognizer.targets.collection import Collection
from recognizer.targets.model import Model
from recognizer.tracking.events import Event
from recognizer.tracking.focal import next_focal
from recognizer.tracking.naming.instance import Instance
from recognizer.tracking.optics import Optics, checked_camera
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.rounds import FOLLOWING, WAITING, WHOLE
from recognizer.tracking.search.scene import Scene, checked_copies
from recognizer.tracking.search.search import Search
from recognizer.tracking.sighting import Sighting
from recognizer.tracking.smoothing import PoseSmoother
from recognizer.tracking.timing import Stopwatch
from recognizer.tracking.track import Track

DEFAULT_INTERVAL_S = 1 / 30
SUSPECT_DROP = 0.1  # A match that gets this much worse at once may be a look-alike that was swapped in.
RECHECK_FRAMES = 15  # Otherwise, the name of a print without look-alikes is checked this often.
# Among more targets than the first number, a search costs ten times what following a print does. So beside a print, it
# rests in the odd frames of every so many.
RESTING = 64, 5
MAX_JUMP = 2.0  # In sides of the print. A copy that turns up further from a missing one is another.


class Tracker:
    """Finds prints and follows them, with poses. Threads that share one take turns.

    Without a `camera` the field of view is guessed, and then learned from the prints. `smoothing` is "off",
    "responsive" or "steady". `copies` is how many prints of one target may be reported, and `hold_s` how long a
    missing print keeps its id before it is lost.
    With `mirrored`, frames are a selfie camera's: sightings are in their pixels, and poses are the true camera's.
    """

    def __init__(
        self,
        models: Iterable[Model | Collection],
        camera: Camera | None = None,
        smoothing: str = "responsive",
        *,
        copies: int = 1,
        hold_s: float = 0.3,
        mirrored: bool = False,
    ) -> None:
        PoseSmoother(smoothing)  # Refuse an unknown preset now, not at the first sighting.
        if not (isinstance(hold_s, int | float | Real) and 0 <= hold_s < math.inf):
            raise InputError(f"the hold must be a number of seconds from 0 up, got {hold_s!r}")
        self._lock = threading.Lock()
        self._optics: Optics | None = None
        self._calibration = checked_camera(camera)
        self._smoothing, self._mirrored = smoothing, mirrored
        self._copies, self._hold_s = checked_copies(copies), hold_s
        self._catalogue = Catalogue(models)
        self._search = Search(self._catalogue, self._copies)
        self._frame: Pyramid | None = None  # The last one, whose memory serves again.
        self._tracks: list[Track] = []
        self._ended: list[Track] = []  # Since the last update, which is when they are said to be lost.
        self._ids, self._frames = itertools.count(1), 0
        self._time_s = -DEFAULT_INTERVAL_S
        self.events: list[Event] = []  # Of the last update: the lost, then the found.
        self.timings: dict[str, float] = {}  # Milliseconds by stage, for the last frame.

    @property
    def camera(self) -> Camera | None:
        """The last frame's camera: the given one at that frame's size, or an estimate. Setting it ends the tracks."""
        return self._calibration if self._optics is None else self._optics.camera

    @camera.setter
    def camera(self, camera: Camera | None) -> None:
        with self._lock:
            self._calibration, self._optics = checked_camera(camera), None

    def add(self, model: Model) -> None:
        """Look for one more target, after the others. The tracks go on."""
        with self._lock:
            self._catalogue.add(model)
            for track in self._tracks:
                track.excused = None  # The newcomer may be a better name for it.

    def remove(self, name: str) -> None:
        """Stop looking for a target. Its prints are lost at the next update, and the other tracks go on."""
        with self._lock:
            self._catalogue.remove(name)
            self._end([track for track in self._tracks if track.reference.model.name == name])

    def reset(self) -> None:
        """Forget the frames so far, as after a cut or a seek. The prints are lost at the next update."""
        with self._lock:
            self._end(self._tracks)
            self._frames = 0

    def update(self, frame: Bytes, time_s: float | None = None) -> list[Sighting]:
        """Return the prints in the next frame, in the order of the models, and of copies the oldest first.

        `time_s` is when the frame was taken, on any clock. Without it, frames count as a thirtieth of a second apart.
        """
        if time_s is not None and not math.isfinite(time_s):
            raise InputError(f"a frame's time must be finite, got {time_s}")
        with self._lock:
            stopwatch = Stopwatch()
            frame = checked_frame(frame)
            optics = self._optics_for(frame.shape[1], frame.shape[0])
            before_s, self._time_s = (
                self._time_s,
                self._time_s + DEFAULT_INTERVAL_S if time_s is None else float(time_s),
            )
            self._end([track for track in self._tracks if track.missing and self._has_run_out(track.time_s)])

            straight = optics.straighten(frame, in_colour=len(self._catalogue) > 1)
            self._frame = pyramid_of(straight, self._frame)
            scene = Scene(self._frame, optics.straight, self._catalogue, self._copies)
            tracks = self._renew(scene, self._locate(scene, stopwatch))
            shown = [tracks[instance] for instance in scene.reported(lambda instance: tracks[instance].rank)]
            self._announce(shown)
            if shown and self._calibration is None:
                self._refocus(optics, shown, self._time_s - before_s)
            sightings = [optics.restore(track.sighting(optics.straight)) for track in shown]
            stopwatch.lap("pose")
            self.timings, self._frames = stopwatch.milliseconds, self._frames + 1
            return sightings

    def _optics_for(self, width: int, height: int) -> Optics:
        if self._optics is None or self._optics.size != (width, height):
            self._optics, self._frames = Optics(self._calibration, width, height, self._mirrored), 0
            self._end(self._tracks)
        return self._optics

    @staticmethod
    def _refocus(optics: Optics, shown: list[Track], elapsed_s: float) -> None:
        information = weighted = 0.0
        for track in shown:
            own = track.weigh_focal(optics.camera, elapsed_s)
            information, weighted = information + own[0], weighted + own[1]
        optics.refocus(next_focal(optics.camera.fx, information, weighted, elapsed_s, max(optics.size)))

    def _locate(self, scene: Scene, stopwatch: Stopwatch) -> dict[Instance, Track]:
        """Follow the tracks into the scene, and search it for other prints. Return the instances that were followed."""
        followed: dict[Instance, Track] = {}
        disturbed = False
        for track in sorted(self._tracks, key=lambda track: track.missing):
            instance = None if scene.complete else track.follow(scene.frame, self._time_s)
            if instance is None:
                disturbed |= not track.missing
                continue
            suspect = instance.alignment.correlation < track.alignment.correlation - SUSPECT_DROP
            instance.excused = None if track.missing else track.excused
            trusted = not (suspect or track.missing) and self._frames % RECHECK_FRAMES > 0
            if scene.admit(instance, tracked=not track.missing, trusted=trusted) is instance:
                followed[instance] = track
                if suspect and len(self._catalogue) > 1:
                    scene.suspects.add(instance)
            disturbed |= not track.missing and (suspect or instance not in followed)
        stopwatch.lap("alignment")

        pace = WHOLE if disturbed or self._frames == 0 else FOLLOWING if followed else WAITING
        rests = pace is FOLLOWING and len(self._catalogue) > RESTING[0] and self._frames % RESTING[1] % 2
        if not (scene.complete or rests):
            self._search.run(scene, stopwatch, pace)
        return followed

    def _renew(self, scene: Scene, followed: dict[Instance, Track]) -> dict[Instance, Track]:
        """Return each instance's track: its own, that of the nearest missing print of its target, or a new one."""
        tracks = {instance: followed[instance] for instance in scene.instances if instance in followed}
        for instance, track in tracks.items():
            track.advance(instance, self._time_s, followed=not track.missing)
        missing = [track for track in self._tracks if track not in tracks.values()]
        new = [instance for instance in scene.instances if instance not in tracks]
        pairs = [(t.distance_to(p), p, t) for p in new for t in missing if t.reference is p.reference]
        for distance, instance, track in sorted(pairs, key=lambda pair: pair[0]):
            if instance not in tracks and track in missing and (self._copies == 1 or distance < MAX_JUMP):
                track.advance(track.same_way_up(instance), self._time_s, followed=False)
                tracks[instance] = track
                missing.remove(track)
        for instance in new:
            if instance not in tracks:
                tracks[instance] = Track(instance, self._time_s, self._smoothing)
                self._tracks.append(tracks[instance])
        for instance, track in tracks.items():
            track.excused = instance.excused
        for track in missing:
            track.missing = True
        return tracks

    def _announce(self, shown: list[Track]) -> None:
        """Give ids to the prints that are shown for the first time, and take them from those that are gone."""
        self._end([track for track in self._tracks if track.missing and self._has_run_out(track.time_s)])
        for track in shown:
            track.reported_s = self._time_s
        gone = [*self._ended, *(track for track in self._tracks if self._has_run_out(track.reported_s))]
        self.events, self._ended = [self._event("lost", track) for track in gone if track.id is not None], []
        for track in gone:
            track.id = None
        for track in self._tracks:
            track.shown = track in shown
        for track in shown:
            if track.id is None:
                track.id = next(self._ids)
                self.events.append(self._event("found", track))

    def _event(self, kind: Literal["found", "lost"], track: Track) -> Event:
        return Event(kind, track.reference.model.name, track.id or 0, self._time_s)

    def _has_run_out(self, since_s: float) -> bool:
        return abs(self._time_s - since_s) > self._hold_s + 1e-9  # A clock may also jump back.

    def _end(self, tracks: list[Track]) -> None:
        self._ended += tracks
        self._tracks = [track for track in self._tracks if track not in tracks]
