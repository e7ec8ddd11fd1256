"""The Live page's service. It owns the camera on a main thread, which is where macOS asks for permission."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

import recognizer
from recognizer import Camera, Collection, InputError, Project, RecognizerError, Sighting, Tracker
from recognizer.calibration import Calibrator
from recognizer.drawing import Canvas, Stage
from recognizer.io import refuse_clashes, write_picture
from recognizer.sources import CameraDevice, DemoClip, Frame, Source, list_cameras, open_source
from recognizer_app.aliases import Bytes
from recognizer_app.errors import message_for
from recognizer_app.loop.outlets import Outlets
from recognizer_app.services.host import Emit
from recognizer_app.services.live.following import Following
from recognizer_app.services.live.marks import Scene, with_coverage
from recognizer_app.services.live.recording import Recording
from recognizer_app.services.live.rehearsal import Rehearsal
from recognizer_app.services.messages import Calibrated, Cameras, Guidance, Notice, Outputs, View
from recognizer_app.services.playing import Playing
from recognizer_app.services.shelf import Listed, project_of
from recognizer_app.settings import Settings

_MAX_ROOM = (2560, 1600)  # A larger picture would take too long on its way to the window, which enlarges this one.
_LIST_EVERY_S = 2.0  # While nothing plays, so that a camera that is plugged in is offered.
_POLL_S = 0.05


class Live(Playing[Bytes]):
    """Tracks the targets in a source, and draws, records and streams the result."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._settings = Settings()
        self._targets: list[Listed] = []
        self._project = Project()  # Without its targets.
        self._following, self._stage, self._outlets = Following(self._blame), Stage(self._project), Outlets()
        self._recording = Recording(self._outlets)
        self._calibrator: Calibrator | None = None
        self._room: tuple[int, int] | None = None
        self._shown: Scene | None = None
        self._held: Bytes | None = None
        self._listed_at = 0.0
        self._warm = False
        self._warming = threading.Thread(target=_warm_up, daemon=True)  # Meanwhile, the camera's picture is shown.
        self._warming.start()

    def configure(self, settings: Settings) -> None:
        self._settings, self.stale = settings, True
        self.set_loop(settings.loop)
        self._following.configure(settings.smoothing, self._project.copies)

    def set_targets(self, targets: list[Listed], project: Project) -> None:
        self._targets, self._project = targets, project
        self._following.set_targets(targets)
        self._following.configure(self._settings.smoothing, project.copies)
        self._set_stage(self._following.models)

    def set_room(self, room: tuple[int, int]) -> None:
        """Draw for so many of the screen's pixels."""
        self._room, self.stale = (min(room[0], _MAX_ROOM[0]), min(room[1], _MAX_ROOM[1])), True

    def cameras(self) -> list[CameraDevice]:
        self._listed_at = time.monotonic()
        devices = list_cameras()
        self.report(Cameras(devices))
        return devices

    def open(self, spec: str | CameraDevice | Listed) -> str | None:
        """Play another source, or a clip of a target. If that fails, a file that was playing plays on.

        Return the full path of a source that is a file or a folder.
        """
        if self.player is not None and self.player.source.live:
            self.stop()  # It may be the same camera, which cannot be opened twice.
        if isinstance(spec, Listed):
            self.play(Rehearsal(self._following.model_of(spec)))
        else:
            self.play(open_source(spec, resolution=self._settings.resolution, wait=True))
        self._calibrator = None
        return str(Path(spec).absolute()) if isinstance(spec, str) and os.path.exists(spec) else None  # noqa: PTH110

    def play(self, source: Source[Bytes] | None) -> None:
        super().play(source)
        self._following.forget_lens()
        self._shown = None

    def still(self) -> tuple[Bytes, Camera]:
        """Return the frame on show, unmirrored and without overlays."""
        image = self.current_frame().image
        return image, self._shown.camera if self._shown else Camera.guess(image.shape[1], image.shape[0])

    def hold(self) -> None:
        """Keep what is on show now for `snapshot`, while the user thinks of a name."""
        self.current_frame()
        self._held = None if self._shown is None else self._shown.marked()

    def snapshot(self, path: str) -> None:
        if self._held is None:
            raise InputError("There is no frame to save.")
        refuse_clashes([path], self._inputs())
        write_picture(path, self._held)

    def record(self, path: str | None) -> str | None:
        fps = self.player.source.fps if self.player else 30.0
        if path is not None:
            refuse_clashes([path], self._inputs())
        return self._with_outlets(lambda: self._recording.start(path, fps))

    def send_osc(self, address: str | None) -> None:
        self._with_outlets(lambda: self._outlets.send_osc(address))

    def serve(self, port: int | None) -> None:
        self._with_outlets(lambda: self._outlets.serve(port))

    def collect_views(self, collecting: bool) -> None:
        """Start or abandon a calibration."""
        self._calibrator, self.stale = Calibrator() if collecting else None, True

    def calibrate(self) -> None:
        """End the calibration with the views so far. If they are too few, it goes on."""
        if self._calibrator is not None:
            self.emit(Calibrated(self._calibrator.calibrate()))
            self.collect_views(False)

    def tick(self) -> float | None:
        if not self._warm and not self._warming.is_alive():
            self._warm = self.stale = True
        if self._following.catch_up():
            self._set_stage(self._following.models)
        waiting = not self._warm or self._following.busy
        if self.player is None:
            if time.monotonic() - self._listed_at >= _LIST_EVERY_S:
                self.cameras()
            return _POLL_S if waiting else _LIST_EVERY_S
        if not self._ready and not self.player.source.live and self.player.frame is not None:
            return _POLL_S  # A file waits at its first frame, so that none goes by untracked.
        wait_s = super().tick()
        return _POLL_S if wait_s is None and waiting else wait_s

    def present(self, frame: Frame[Bytes], *, fresh: bool) -> None:
        assert self.player is not None
        known, image = self._known_camera(frame.image), frame.image
        camera = known or Camera.guess(image.shape[1], image.shape[0])
        timings: dict[str, float] = {}
        sightings, guidance = None, None
        if self._warm and self._calibrator is not None:
            image, guidance = self._guide(self._calibrator, image)
        elif self._ready:
            if fresh and not self.player.source.continuous:
                self._following.forget_lens()
            result = self._following.update(frame, known, cut=self.player.cut and fresh)
            camera, sightings, timings = result.camera, result.sightings, self._following.timings
            with self._carrying_on():
                self._outlets.send(result, self.player.source)

        started, models = time.perf_counter(), self._following.models
        if sightings is not None:
            image = self._with_layers(frame, camera, sightings)
        overlaid = {each.name for each in sightings or [] if self._stage.covers(each.name)}
        marks = overlaid.__contains__, self._settings
        self._shown = scene = Scene(image, camera, sightings or [], models, *marks, frame.image, self._project.copies)
        picture = scene.marked(self._room)
        timings = timings | {"drawing": 1000 * (time.perf_counter() - started)}
        self.views.offer(View(picture, frame.index, camera, sightings, timings, guidance))

        if fresh:
            cue = None if sightings is None else self._stage.cue
            with self._carrying_on():
                self._recording.add(scene.marked, self.player.source, frame.time_s, self.player.cut, cue)
        self.report(self._outputs)
        if self._calibrator is not None and self._calibrator.ready:
            self._finish_calibration()

    def close(self) -> None:
        try:
            with self._outlets:
                self._recording.start(None)
        finally:
            self._following.close()
            self._stage.close()
            super().close()

    @property
    def _ready(self) -> bool:
        """Whether the kernels are loaded, and the first targets opened."""
        return self._warm and (bool(self._following.models) or not self._following.busy)

    def _set_stage(self, models: Collection) -> None:
        self._stage.project, self.stale = project_of(self._project, self._targets, models), True

    def _with_layers(self, frame: Frame[Bytes], camera: Camera, sightings: list[Sighting]) -> Bytes:
        canvas = Canvas(frame.image, camera)
        try:
            canvas.stage(sightings, self._stage, frame.time_s)
        except RecognizerError as error:
            self._blame(str(error))
        return canvas.image

    def _blame(self, text: str) -> None:
        """Tell of a target or a layer that cannot be opened."""
        self.emit(Notice(text, until=("set_targets", "configure")))

    @property
    def _outputs(self) -> Outputs:
        recorder, web = self._recording.recorder, self._outlets.web
        recording = ("", 0) if recorder is None else (str(recorder.path), int(recorder.duration_s))
        return Outputs(*recording, self._outlets.osc is not None, web.url if web else None)

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        """An outlet that fails has closed, and the others carry on."""
        try:
            yield
        except (RecognizerError, MemoryError) as error:
            self.emit(Notice(message_for(error)))

    def _inputs(self) -> list[str]:
        files = (str(file) for target in self._targets for file in target.content.files)
        return [*([self.player.source.name] if self.player else []), *files]

    def _with_outlets(self, change: Callable[[], str | None]) -> str | None:
        try:
            return change()
        finally:
            self.emit(self._outputs)  # Even if it is the same: the user's switch has moved.

    def _known_camera(self, image: Bytes) -> Camera | None:
        """Without one, the tracker learns the focal length."""
        assert self.player is not None
        source, (height, width) = self.player.source, image.shape[:2]
        try:
            if (camera := self._settings.calibrations.get(source.name, source.camera)) is not None:
                return camera.scaled_to(width, height)
        except InputError as error:
            self.report(Notice(f"{source.name}: {error}"))
        return None

    def _guide(self, calibrator: Calibrator, image: Bytes) -> tuple[Bytes, Guidance]:
        calibrator.mirror = self._settings.mirror
        feedback = calibrator.add(image)
        marked = with_coverage(image, calibrator.coverage, feedback.corners)
        return marked, Guidance(feedback.advice, calibrator.progress, calibrator.views)

    def _finish_calibration(self) -> None:
        try:
            self.calibrate()
        except InputError as error:  # The views covered everything, and still disagree.
            self.emit(Notice(f"The calibration starts again: {error}"))
            self.collect_views(True)


def _warm_up() -> None:
    """Find, follow and miss a target, which compiles or loads the tracker's kernels."""
    with DemoClip("coffee") as clip:
        tracker = Tracker([recognizer.load("coffee")], replace(clip.camera, distortion=(0.01, 0, 0, 0)))
        for frame in islice(clip, 3):
            tracker.update(frame.image)
        tracker.update(frame.image[::-1].copy())
