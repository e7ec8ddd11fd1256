"""The service that trains, rates, compares and prints."""

import os
import re
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import cv2

import recognizer
from recognizer import InputError, Layer, Model, Progress, Project, Rating, Survey, TrainingOptions
from recognizer.calibration import write_board
from recognizer.drawing import write_pdf
from recognizer_app.aliases import Bytes
from recognizer_app.services.content import BARE, Content
from recognizer_app.services.explaining import Explaining
from recognizer_app.services.host import Emit, Service
from recognizer_app.services.messages import TRAININGS_IN_A_PROCESS, Prints, Size, Still, Trained, Training
from recognizer_app.services.overlays import reduced
from recognizer_app.services.shelf import Listed, Shelf, project_of
from recognizer_app.services.workshop import artwork
from recognizer_app.services.workshop.artwork import Picture
from recognizer_app.services.workshop.cut import Cut
from recognizer_app.services.workshop.doubts import doubts, listen_for_doubts
from recognizer_app.services.workshop.stills import prints_of, still_of

_REPORT_EVERY_S = 0.08
_PREVIEW_SIDE = 1000


class Workshop(Service):
    """Each kind of job has its own thread, so that a long one holds up nothing else."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        if hasattr(os, "nice"):
            os.nice(5)  # The live picture comes first.
        listen_for_doubts()
        self._training = ThreadPoolExecutor(TRAININGS_IN_A_PROCESS)
        self._rating, self._comparing, self._chores, self._showing = (ThreadPoolExecutor(1) for _ in range(4))
        self._outdated = threading.Event()
        self._cancels: dict[str, threading.Event] = {}
        self._kept: dict[str, recognizer.Training] = {}
        self._shelf = Shelf()
        self._explaining = Explaining()

    def train(self, job: str, picture: Picture, cut: Cut, options: TrainingOptions, name: str) -> Future[Trained]:
        """Its counts are kept, for other sizes, until `forget`."""
        self._cancels[job] = cancel = threading.Event()
        return self._training.submit(self._train, job, picture, cut, options, name, cancel)

    def forget(self, job: str) -> None:
        """Stop a training, or let go of its counts."""
        self._cancels.pop(job).set()
        self._kept.pop(job, None)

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

    def preview(self, picture: Picture, page: int) -> Future[Bytes]:
        """Return a picture, or a box's front, at a size for editing and with its transparency."""
        return self._showing.submit(lambda: reduced(artwork.pixels_of(artwork.front_of(picture), page), _PREVIEW_SIDE))

    def faces(self, picture: Picture, cut: Cut) -> Future[dict[str, tuple[artwork.Single, Bytes]]]:
        """Return each face's picture, and a small copy of it as it is printed."""

        def read() -> dict[str, tuple[artwork.Single, Bytes]]:
            faces, printed = artwork.faces_of(picture), artwork.printed_faces(picture, cut)
            return {face: (faces[face], reduced(printed[face], _PREVIEW_SIDE)) for face in faces}

        return self._showing.submit(read)

    def still(self, layer: Layer) -> Future[Still]:
        return self._showing.submit(still_of, layer)

    def prints(self, target: Listed) -> Future[Prints]:
        return self._showing.submit(lambda: prints_of(self._shelf.model(target)))

    def pair(self, folder: str, targets: list[Listed]) -> Future[tuple[dict[str, Content], str]]:
        """Give targets the folder's files of their names. Return what they then show, and a word on any other file."""

        def pair() -> tuple[dict[str, Content], str]:
            bare = [replace(target, content=BARE) for target in targets]
            with doubts() as strays:
                project = project_of(Project(), bare, self._shelf.collection(bare)).with_overlays([folder])
            files = {target: Content.of(project.target(target.name)).files for target in targets}
            contents = {each.name: each.content.with_overlays(map(str, its)) for each, its in files.items() if its}
            return contents, "".join(strays[-1:])

        return self._chores.submit(pair)

    def print_target(self, path: str, target: Listed, picture: str | None, cut: Cut, paper: str) -> Future[float]:
        """Write a PDF of the full-size picture or, without one, of the model's copy. Return the printed width."""

        def write() -> float:
            model = self._shelf.model(target)
            if picture is None or (model.shape and cut.is_whole and cut.page == 1):
                return write_pdf(path, model, paper=paper, artwork=picture)
            if model.shape:
                with TemporaryDirectory() as folder:
                    return write_pdf(
                        path, model, paper=paper, artwork=artwork.write_printed(picture, cut, Path(folder))
                    )
            image = artwork.printed_faces(picture, cut)["front"]
            if model.print_aspect:
                size = image.shape[1], max(round(image.shape[1] * model.print_aspect), 1)
                image = cast(Bytes, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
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
            with doubts() as heard:
                arguments = artwork.training_arguments(picture, cut)
                training = recognizer.Training(options=options, name=name, progress=report, cancel=cancel, **arguments)
            doubt = _in_the_apps_words(heard[0], picture, name) if heard else ""
            trained = Trained(training.model(), artwork.as_stored(picture, cut), doubt)
        except InputError as error:
            raise InputError(_in_the_apps_words(str(error), picture, name)) from error
        self._kept[job] = training
        if cancel.is_set():
            self._kept.pop(job, None)
        return trained


def _in_the_apps_words(refusal: str, picture: Picture, name: str) -> str:
    """Take out the picture's name, which the window gives, and the commands' flags, which it does not have."""
    for origin in picture if isinstance(picture, str) else name, name, "target", "mask":
        refusal = re.sub(f"^{re.escape(origin)} is ", "it is ", refusal.removeprefix(f"{origin}: "))
    for face, file in picture.items() if isinstance(picture, dict) else ():
        refusal = refusal.replace(f"{file}: ", f"the {face}: ") if isinstance(file, str) else refusal
    refusal = re.sub(r";[^;]*`recognizer-train.*", "", refusal)
    if "give --background" in refusal:
        return "too little of it shows on its background. Edit the picture, and choose another background"
    refusal = re.sub(r": it has \d+ stable keypoints", ". It needs sharp, varied detail", refusal)
    return re.sub(r"the mask is empty.*", "all of it is left out", refusal)
