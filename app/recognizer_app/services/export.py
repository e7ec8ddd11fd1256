"""The service that makes a collection, a web page or a finished video of the listed targets."""

import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from textwrap import shorten

from recognizer import Cancelled, Collection, InputError, Progress, Tracker
from recognizer.drawing import Overlay
from recognizer.io import atomic_output, refuse_clashes
from recognizer.sources import Recorder, open_source
from recognizer_app.loop.artist import Artist, usual_shapes
from recognizer_app.loop.outlets import Outlets
from recognizer_app.loop.running import run_frames
from recognizer_app.services.host import Emit, Service
from recognizer_app.services.inputs import FLAT, overlay_files
from recognizer_app.services.live.rehearsal import Rehearsal
from recognizer_app.services.messages import Exported
from recognizer_app.services.shelf import Listed, Shelf
from recognizer_app.settings import Settings
from recognizer_app.web.serving import served
from recognizer_app.web.site import export_site

_REPORT_EVERY_S = 0.1
_MAX_REMARK = 120  # Characters: two lines of the dialog.
_MAX_DOUBTS = 2
_HOW_TO_LINK = "For a link that opens on a phone, upload this folder to an https host."
_PAGE_FOLDER = "web page"

Outcome = Future[Exported | None]  # None if it was cancelled.


class Exporter(Service):
    """Does one job at a time, and emits its Progress. One that fails or is cancelled leaves an older file as it was."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._thread, self._cancel = ThreadPoolExecutor(1), threading.Event()
        self._server = ExitStack()
        self._reported = "", 0.0  # The stage, and when.

    def collection(self, path: str, targets: list[Listed]) -> Outcome:
        def write(models: Collection) -> Exported:
            refuse_clashes([path], (target.path for target in targets))
            with atomic_output(path) as scratch:
                self._report(Progress("Writing the collection", 0.0))
                models.save(scratch)
                self._report(Progress("Writing the collection", 1.0))
            return Exported(path)

        return self._start(write, targets)

    def page(self, folder: str, targets: list[Listed], settings: Settings) -> Outcome:
        """A folder that holds other things than a page gets a new one inside it, and is not littered."""

        def write(models: Collection) -> Exported:
            place = Path(folder)
            if any(place.glob("[!.]*")) and not (place / "site.json").exists():
                place /= _PAGE_FOLDER
            files: dict[str | None, str] = dict(overlay_files(targets, settings).items())
            matte, inputs = FLAT not in settings.overlays, [target.path for target in targets]
            with warnings.catch_warnings(record=True) as doubts:
                export_site(
                    models, place, files, matte=matte, copies=settings.copies, inputs=inputs, progress=self._report
                )
            remarks = [shorten(str(doubt.message), 2 * _MAX_REMARK) for doubt in doubts[:_MAX_DOUBTS]]
            return Exported(str(place), "\n".join([_HOW_TO_LINK, *remarks]))

        return self._start(write, targets)

    def video(self, path: str, clip: str | Listed, targets: list[Listed], settings: Settings) -> Outcome:
        return self._start(lambda models: self._film(path, clip, models, targets, settings), targets)

    def serve(self, folder: str) -> str:
        """Serve a page to this computer, in place of the last one, and return its address."""
        self._server.close()
        return self._server.enter_context(served(folder))

    def cancel(self) -> None:
        self._cancel.set()

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown()  # The job removes what it has begun.

    def _start(self, write: Callable[[Collection], Exported], targets: Sequence[Listed]) -> Outcome:
        def job() -> Exported | None:
            try:
                self._report(Progress("Opening the targets", 0.0))
                return write(Shelf().collection(targets))
            except Cancelled:
                return None

        self._cancel.clear()
        return self._thread.submit(job)

    def _report(self, progress: Progress) -> None:
        if self._cancel.is_set():
            raise Cancelled("cancelled")
        stage, reported_at = self._reported
        if progress.stage != stage or time.monotonic() - reported_at > _REPORT_EVERY_S:
            self._reported = progress.stage, time.monotonic()
            self.emit(progress)

    def _film(
        self, path: str, clip: str | Listed, models: Collection, targets: Sequence[Listed], settings: Settings
    ) -> Exported:
        """Write what `recognizer-track --overlay ... --out` writes."""
        files, blended = overlay_files(targets, settings), FLAT not in settings.overlays
        with ExitStack() as stack:
            source = stack.enter_context(
                Rehearsal(Shelf().model(clip))
                if isinstance(clip, Listed)
                else open_source(clip, resolution=settings.resolution)
            )
            refuse_clashes([path], [source.name, *files.values()])
            if source.live:
                raise InputError(f"{source.name}: is a camera; record it, or choose a video")
            camera = settings.calibrations.get(source.name, source.camera)
            tracker = Tracker(models, smoothing=settings.smoothing, copies=settings.copies)

            @cache
            def overlay_of(name: str) -> Overlay | None:
                if name not in files:
                    return None
                return stack.enter_context(Overlay(files[name], [models[name]], matte=blended, light=blended))

            video = stack.enter_context(Recorder(path, source.fps, source=source))
            stack.push(lambda kind, *_: video.discard() if kind is Cancelled else None)  # A failure keeps its part.
            artist, found, seen = Artist(overlay_of, usual_shapes(with_overlay=bool(files))), 0, set[str]()
            with Outlets() as outlets:
                outlets.pictures = [(artist.picture_of, lambda frame, picture: video.write(picture, frame.time_s))]
                self._report(Progress("Making the video", 0.0))
                for result, _ in run_frames(source, source, tracker, lambda *_: camera, outlets):
                    done = (result.frame.index + 1) / (source.length or float("inf"))
                    self._report(Progress("Making the video", min(done, 1.0)))
                    seen.update(sighting.name for sighting in result.sightings)
                    found += bool(result.sightings)
            self._report(Progress("Finishing the video", 1.0))
            remarks = [f"A target was found in {found:,} of its {video.frames:,} frames.", source.status.message]
        if files and (bare := seen - files.keys()):
            remarks.append(shorten(f"These are in it, but have no overlay: {', '.join(sorted(bare))}.", _MAX_REMARK))
        return Exported(path, " ".join(filter(None, remarks)))
