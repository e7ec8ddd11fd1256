"""The service that trains, rates and prints."""

import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2

import recognizer
from recognizer import InputError, Model, Progress, Rating, TrainingOptions
from recognizer.calibration import write_board
from recognizer.drawing import write_pdf
from recognizer.io import open_input
from recognizer_app.aliases import Bytes
from recognizer_app.services.host import Emit, Service
from recognizer_app.services.messages import KEPT_TRAININGS, Trained, Training

_REPORT_EVERY_S = 0.08
_MAX_PICTURE_BYTES = 1_000_000_000


class Workshop(Service):
    """Each kind of job has its own thread, so that a long training holds up nothing else."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        if hasattr(os, "nice"):
            os.nice(5)  # The live picture comes first.
        self._training, self._rating, self._chores = (ThreadPoolExecutor(1) for _ in range(3))
        self._cancel = threading.Event()
        self._kept: dict[int, recognizer.Training] = {}

    def train(self, job: int, picture: str | Bytes, options: TrainingOptions, name: str) -> Future[Trained]:
        self._cancel = threading.Event()
        return self._training.submit(self._train, job, picture, options, name, self._cancel)

    def cancel(self) -> None:
        self._cancel.set()

    def resize(self, job: int, lambda_: float) -> Future[Model]:
        """Return the model of a finished job for another lambda."""
        if (training := self._kept.get(job)) is None:
            raise InputError("Train this target again to choose another size.")
        return self._chores.submit(training.model, lambda_=lambda_)

    def rate(self, model: Model, others: list[Model]) -> Future[Rating]:
        return self._rating.submit(recognizer.rate, model, others)

    def print_target(self, path: str, model: Model, picture: str | None, paper: str) -> Future[float]:
        """Write a PDF of the full-size picture or, without one, of the model's copy. Return the printed width."""

        def write() -> float:
            image = model.picture if picture is None else recognizer.read_picture(picture)
            return write_pdf(path, image, model.width_m, paper=paper, title=model.name)

        return self._chores.submit(write)

    def print_board(self, path: str, paper: str) -> Future[None]:
        return self._chores.submit(write_board, path, paper)

    def close(self) -> None:
        self._chores.shutdown()

    def _train(
        self, job: int, picture: str | Bytes, options: TrainingOptions, name: str, cancel: threading.Event
    ) -> Trained:
        reported_at, stage = 0.0, ""

        def report(progress: Progress) -> None:
            nonlocal reported_at, stage
            if progress.stage != stage or time.monotonic() - reported_at > _REPORT_EVERY_S:
                reported_at, stage = time.monotonic(), progress.stage
                self.emit(Training(job, replace(progress, fraction=0.9 * progress.fraction)))

        training = recognizer.Training(picture, options, name=name, progress=report, cancel=cancel)
        model = training.model()
        self.emit(Training(job, Progress("Measuring size against error", 0.95)))
        trained = Trained(model, training.trade_offs(), _as_file(picture))
        if not cancel.is_set():
            self._kept = dict([*self._kept.items(), (job, training)][-KEPT_TRAININGS:])
        return trained


def _as_file(picture: str | Bytes) -> bytes:
    if not isinstance(picture, str):
        return cv2.imencode(".png", picture)[1].tobytes()
    with open_input(Path(picture), _MAX_PICTURE_BYTES) as file:
        return file.read()
