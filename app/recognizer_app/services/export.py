"""The service that makes a collection, a web page or a finished video of the listed targets."""

import re
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import shorten
from typing import TypeVar

from recognizer import Cancelled, Collection, InputError, OutputError, Progress, Project, Tracker
from recognizer.drawing import Stage
from recognizer.io import atomic_output, refuse_clashes
from recognizer.sources import Recorder, open_source
from recognizer_app.errors import sentence
from recognizer_app.loop.artist import Artist, usual_shapes
from recognizer_app.loop.outlets import Outlets, filming
from recognizer_app.loop.running import run_frames
from recognizer_app.services.host import Emit, Service
from recognizer_app.services.live.rehearsal import Rehearsal
from recognizer_app.services.messages import Exported, OnPhones
from recognizer_app.services.shelf import Listed, Shelf, project_of
from recognizer_app.settings import Settings
from recognizer_app.web import QR_FILES, InTheWayError, export_site, is_archive, served, served_to_phones
from recognizer_app.web.phone import STEPS, qr_png

_REPORT_EVERY_S = 0.1
_MAX_REMARK = 120  # Characters: two lines of the dialog.
_MAX_DOUBTS = 2
_HOW_TO_LINK = "For a link that opens on a phone, upload it to an https host."
_PAGE_FOLDER = "web page"

Made = TypeVar("Made")
Outcome = Future[Exported | None]  # None if it was cancelled.


class Exporter(Service):
    """Does one job at a time, and emits its Progress. One that fails or is cancelled leaves an older file as it was."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._thread, self._cancel = ThreadPoolExecutor(1), threading.Event()
        self._server, self._phones = ExitStack(), ExitStack()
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

    def page(self, path: str, targets: list[Listed], project: Project) -> Outcome:
        """Write a .zip file or a folder. A folder that holds other things than a page gets a new one inside it."""

        def write(models: Collection) -> Exported:
            place = Path(path)
            if not is_archive(place) and any(place.glob("[!.]*")) and not (place / "site.json").exists():
                place /= _PAGE_FOLDER
            remarks = self._site(project_of(project, targets, models), place)
            hint = f"Upload it to {project.url}: its {QR_FILES[-1]} leads there." if project.url else _HOW_TO_LINK
            return Exported(str(place), "\n".join([hint, *remarks]))

        return self._start(write, targets)

    def video(
        self, path: str, clip: str | Listed, targets: list[Listed], project: Project, settings: Settings
    ) -> Outcome:
        return self._start(
            lambda models: self._film(path, clip, project_of(project, targets, models), settings), targets
        )

    def to_phones(
        self, targets: list[Listed], project: Project, addresses: list[str] | None
    ) -> Future[OnPhones | None]:
        """Make a site, and serve it to the local network until `leave_phones`."""

        def write(models: Collection) -> OnPhones:
            with ExitStack() as stack:
                folder = Path(stack.enter_context(TemporaryDirectory(prefix="recognizer-site-")))
                remarks = self._site(project_of(project, targets, models), folder)
                invitation = stack.enter_context(served_to_phones(folder, addresses=addresses))
                self._phones.push(stack.pop_all())
            return OnPhones(invitation.urls, qr_png(invitation.url, 1), STEPS, "\n".join(remarks))

        return self._start(write, targets)

    def leave_phones(self) -> Future[None]:
        self.cancel()
        return self._thread.submit(self._phones.close)

    def serve(self, folder: str) -> str:
        """Serve a page to this computer, in place of the last one, and return its address."""
        self._server.close()
        return self._server.enter_context(served(folder))

    def cancel(self) -> None:
        self._cancel.set()

    def close(self) -> None:
        self.cancel()
        self._thread.shutdown()  # The job removes what it has begun.
        self._phones.close()

    def _start(self, write: Callable[[Collection], Made], targets: Sequence[Listed]) -> Future[Made | None]:
        def job() -> Made | None:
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

    def _site(self, project: Project, place: Path) -> list[str]:
        """Return what the user should know of it."""
        with warnings.catch_warnings(record=True) as doubts:
            try:
                export_site(project, place, progress=self._report)
            except InTheWayError as error:
                raise OutputError(f"{error}, or choose another folder") from error
        texts = (re.sub(r";[^;]* --\w.*", "", str(doubt.message)) for doubt in doubts[:_MAX_DOUBTS])  # It has no flags.
        return [shorten(sentence(text), 2 * _MAX_REMARK) for text in texts]

    def _film(self, path: str, clip: str | Listed, project: Project, settings: Settings) -> Exported:
        """Write what `recognizer-track PROJECT --out` writes."""
        layers = {name: project.target(name).layers for name in project.models.names}
        drawn = {name for name in layers if not all(layer.is_3d for layer in layers[name])}
        with ExitStack() as stack:
            source = stack.enter_context(
                Rehearsal(Shelf().model(clip))
                if isinstance(clip, Listed)
                else open_source(clip, resolution=settings.resolution)
            )
            refuse_clashes([path], [source.name, *project.files])
            if source.live:
                raise InputError(f"{source.name}: is a camera; record it, or choose a video")
            camera = settings.calibrations.get(source.name, source.camera)
            tracker = Tracker(project.models, smoothing=settings.smoothing, copies=project.copies)
            stage = stack.enter_context(Stage(project))
            stage.check()
            video = stack.enter_context(Recorder(path, source.fps, source=source, mixing=stage.has_sound))
            stack.push(lambda kind, *_: video.discard() if kind is Cancelled else None)  # A failure keeps its part.
            artist, found, seen = Artist(stage, usual_shapes(with_overlay=bool(drawn))), 0, set[str]()
            with Outlets() as outlets:
                outlets.pictures = [(artist.take_of, filming(video))]
                self._report(Progress("Making the video", 0.0))
                for result, _ in run_frames(source, source, tracker, lambda *_: camera, outlets):
                    done = (result.frame.index + 1) / (source.length or float("inf"))
                    self._report(Progress("Making the video", min(done, 1.0)))
                    seen.update(sighting.name for sighting in result.sightings)
                    found += bool(result.sightings)
            self._report(Progress("Finishing the video", 1.0))
            remarks = [f"A target was found in {found:,} of its {video.frames:,} frames.", source.status.message]
        if any(layer.is_3d for name in seen for layer in layers[name]):
            remarks.append("3D models show only on the web page.")
        if drawn and (bare := {name for name in seen if not layers[name]}):
            remarks.append(shorten(f"These are in it, but have no overlay: {', '.join(sorted(bare))}.", _MAX_REMARK))
        return Exported(path, " ".join(filter(None, remarks)))
