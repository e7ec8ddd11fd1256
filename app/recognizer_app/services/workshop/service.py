"""The service that trains, rates, compares and prints."""

import os
import re
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2

import recognizer
from recognizer import InputError, Model, Progress, Rating, Survey, TrainingOptions, read_picture
from recognizer.calibration import write_board
from recognizer.drawing import write_pdf
from recognizer.io import open_input
from recognizer_app.aliases import Bytes
from recognizer_app.services.explaining import Explaining
from recognizer_app.services.host import Emit, Service
from recognizer_app.services.messages import KEPT_TRAININGS, Size, Trained, Training
from recognizer_app.services.overlays import reduced
from recognizer_app.services.shelf import Listed, Shelf
from recognizer_app.services.workshop.cut import WHOLE, Cut

Picture = str | Bytes  # A file's path, or what was pasted or captured.

_REPORT_EVERY_S = 0.08
_MAX_PICTURE_BYTES = 1_000_000_000
_PREVIEW_SIDE = 1000


class Workshop(Service):
    """Each kind of job has its own thread, so that a long one holds up nothing else."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        if hasattr(os, "nice"):
            os.nice(5)  # The live picture comes first.
        self._training, self._rating, self._comparing, self._chores = (ThreadPoolExecutor(1) for _ in range(4))
        self._cancel, self._outdated = threading.Event(), threading.Event()
        self._kept: dict[str, recognizer.Training] = {}
        self._shelf = Shelf()
        self._explaining = Explaining()

    def train(self, job: str, picture: Picture, cut: Cut, options: TrainingOptions, name: str) -> Future[Trained]:
        self._cancel = threading.Event()
        return self._training.submit(self._train, job, picture, cut, options, name, self._cancel)

    def cancel(self) -> None:
        """Stop the newest training."""
        self._cancel.set()

    def sizes(self, job: str) -> Future[list[Size]]:
        """Return the files that a finished job can give, the largest first."""
        training = self._counts_of(job)

        def measure() -> list[Size]:
            curve = training.trade_offs()
            return [Size(p.lambda_, training.model(lambda_=p.lambda_).file_bytes(), p.error) for p in curve]

        return self._chores.submit(measure)

    def resize(self, job: str, lambda_: float) -> Future[Model]:
        """Return the model of a finished job for another lambda."""
        return self._chores.submit(self._counts_of(job).model, lambda_=lambda_)

    def rate(self, target: Listed, others: list[Listed]) -> Future[Rating]:
        model = self._shelf.model
        return self._rating.submit(lambda: recognizer.rate(model(target), [model(other) for other in others]))

    def explain(self, target: Listed, keypoint: int) -> Future[recognizer.Explanation]:
        return self._explaining.submit(target, keypoint)

    def compare(self, targets: list[Listed]) -> Future[Survey]:
        """Find the look-alikes, and give up any comparison that is under way. Unreadable targets are left out."""
        self._outdated.set()
        self._outdated = outdated = threading.Event()
        survey = partial(recognizer.survey, weakest=0, cancel=outdated)
        return self._comparing.submit(self._shelf.make, survey, targets, lambda _: None)

    def preview(self, picture: Picture) -> Future[Bytes]:
        """Return a picture at a size for editing, with its transparency."""
        return self._chores.submit(lambda: reduced(_pixels_of(picture), _PREVIEW_SIDE))

    def print_target(self, path: str, target: Listed, picture: str | None, cut: Cut, paper: str) -> Future[float]:
        """Write a PDF of the full-size picture or, without one, of the model's copy. Return the printed width."""

        def write() -> float:
            if (model := self._shelf.model(target)).shape or picture is None:
                return write_pdf(path, model, paper=paper, artwork=picture)
            image = cut.printed(_pixels_of(picture))
            return write_pdf(path, image, target.width_m, paper=paper, title=target.name)

        return self._chores.submit(write)

    def print_board(self, path: str, paper: str) -> Future[None]:
        return self._chores.submit(write_board, path, paper)

    def close(self) -> None:
        self._chores.shutdown()

    def _counts_of(self, job: str) -> recognizer.Training:
        if (training := self._kept.get(job)) is None:
            raise InputError("Train this target again to choose another size.")
        return training

    def _train(
        self, job: str, picture: Picture, cut: Cut, options: TrainingOptions, name: str, cancel: threading.Event
    ) -> Trained:
        reported_at, stage = 0.0, ""

        def report(progress: Progress) -> None:
            nonlocal reported_at, stage
            if progress.stage != stage or time.monotonic() - reported_at > _REPORT_EVERY_S:
                reported_at, stage = time.monotonic(), progress.stage
                self.emit(Training(job, progress))

        try:
            used, mask = picture, None  # A file that is used whole also tells the width of its page.
            if cut.crop != WHOLE or cut.strokes:
                used, mask = cut.cropped(pixels := _pixels_of(picture)), cut.mask_for(pixels)
            training = recognizer.Training(
                used, options, name=name, progress=report, cancel=cancel, mask=mask, background=cut.background
            )
            trained = Trained(training.model(), _as_file(picture))
        except InputError as error:
            raise InputError(_in_the_apps_words(str(error), picture, name)) from error
        if not cancel.is_set():
            self._kept = dict([*self._kept.items(), (job, training)][-KEPT_TRAININGS:])
        return trained


def _in_the_apps_words(refusal: str, picture: Picture, name: str) -> str:
    """Take out the picture's name, which the window gives, and the commands' flags, which it does not have."""
    for origin in picture if isinstance(picture, str) else name, name, "target", "mask":
        refusal = refusal.removeprefix(f"{origin}: ")
    if "give --background" in refusal:
        return "too little of it shows on its background. Edit the picture, and choose another background"
    refusal = re.sub(r": it has \d+ stable keypoints", ". It needs sharp, varied detail", refusal)
    return re.sub(r"the mask is empty.*", "all of it is left out", refusal)


def _pixels_of(picture: Picture) -> Bytes:
    return read_picture(picture, alpha=True) if isinstance(picture, str) else picture


def _as_file(picture: Picture) -> bytes:
    if not isinstance(picture, str):
        return cv2.imencode(".png", picture)[1].tobytes()
    with open_input(Path(picture), _MAX_PICTURE_BYTES) as file:
        return file.read()
