"""The Depth page's service. No other process of the app imports the depth mode."""

import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizer import Camera, depth
from recognizer.sources import Frame, Source, open_depth_source
from recognizer_app.aliases import Bytes
from recognizer_app.errors import message_for
from recognizer_app.services.host import Emit
from recognizer_app.services.messages import FIGURE, DepthView, Forest, Notice, StickFigure
from recognizer_app.services.overlays import reduced
from recognizer_app.services.playing import Playing

Depth = NDArray[Any]

_HELD_OUT_SEEDS = range(1, 9)  # Each is another person. The figure on show has seed 0.
_LONGEST_LESSON = 50  # Frames between two points of the learning curve.
_MAX_SHOWN_SIDE = 1280
_BESIDE_HEAD_M = 0.15, -0.05, 0


class _Figure(Source[Depth]):
    """A rendered person who moves about, as a camera would deliver them."""

    name, live, fps = FIGURE, True, 20.0

    def __init__(self) -> None:
        self.truth: Bytes | None = None  # The labels of the last frame.
        self._frames = enumerate(depth.moving_figure())
        self._due = 0.0

    def read(self, timeout_s: float | None = None) -> Frame[Depth]:
        time.sleep(max(self._due - time.perf_counter(), 0))
        self._due = time.perf_counter() + 1 / self.fps
        index, rendered = next(self._frames)
        self.camera, self.truth = rendered.camera, rendered.labels
        return Frame(rendered.depth, index, index / self.fps)


@dataclass(eq=False)
class _Pupil:
    """A model, and what has happened to it since it was loaded."""

    name: str
    model: depth.BodyModel
    lessons: int = 0
    saved_lessons: int = 0
    curve: list[tuple[int, float]] = field(default_factory=list)


class DepthMode(Playing[Depth]):
    """Labels a source's frames, while another thread may be teaching the same forest."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._pupil = _Pupil("New", depth.BodyModel())
        self._tracker = depth.PeopleTracker()
        self._learning = threading.Event()
        threading.Thread(target=self._teach, daemon=True).start()

    def legend(self) -> list[tuple[str, tuple[int, ...]]]:
        """Return each part's name and (red, green, blue), in the order of the labels."""
        return list(zip(depth.PARTS, depth.PART_COLOURS, strict=True))

    def open(self, spec: str) -> None:
        if self.player is not None and self.player.source.live:
            self.stop()
        self.play(_Figure() if spec == FIGURE else open_depth_source(spec))
        self._tracker = depth.PeopleTracker()

    def load(self, path: str | None) -> None:
        """Use the model in a file, or the bundled one."""
        self._adopt(_Pupil("Bundled" if path is None else Path(path).name, depth.load(path)))

    def start_afresh(self) -> None:
        self._adopt(_Pupil("New", depth.BodyModel()))
        self.learn(True)

    def learn(self, learning: bool) -> None:
        (self._learning.set if learning else self._learning.clear)()
        self._report_forest()

    def save(self, path: str) -> None:
        pupil, lessons = self._pupil, self._pupil.lessons
        pupil.model.save(path)
        pupil.name, pupil.saved_lessons = Path(path).name, lessons
        self._report_forest()

    def correct(self, part: int, stroke: list[tuple[float, float]], width: float) -> None:
        """Learn that a stroke over the frame on show is one part. Its points and width are in shares of the frame."""
        assert self.player is not None
        image = self.current_frame().image
        labels = np.full(image.shape, depth.UNLABELLED, np.uint8)
        points = (np.clip([stroke[0], *stroke], -1, 2) * image.shape[::-1]).astype(np.int32)
        cv2.polylines(labels, [points], False, (part,), max(round(width * image.shape[1]), 1))
        self._pupil.model.correct(image, labels, self.player.source.camera)
        self._pupil.lessons += 1
        self.stale = True
        self._report_forest()

    def tick(self) -> float | None:
        wait_s = super().tick()
        return 0.2 if wait_s is None and self._learning.is_set() else wait_s  # A paused frame shows the learning too.

    def present(self, frame: Frame[Depth], *, fresh: bool) -> None:
        assert self.player is not None
        source, started = self.player.source, time.perf_counter()
        people = self._pupil.model.people(frame.image, source.camera)
        milliseconds = 1000 * (time.perf_counter() - started)
        people = self._tracker.update(people, frame.time_s)
        parts = depth.draw_people(frame.image, people, source.camera, skeletons=False)
        truth = source.truth if isinstance(source, _Figure) else None
        accuracy = None if truth is None else depth.part_accuracy(truth, depth.merged_labels(people, truth.shape))
        figures = [_stick_figure(person, depth.fitted_camera(source.camera, frame.image)) for person in people]
        pictures = reduced(depth.colour_depth(frame.image), _MAX_SHOWN_SIDE), reduced(parts, _MAX_SHOWN_SIDE)
        self.views.offer(DepthView(*pictures, frame.index, figures, milliseconds, accuracy))

    def _adopt(self, pupil: _Pupil) -> None:
        self._pupil, self.stale = pupil, True
        self.learn(False)

    def _report_forest(self) -> None:
        pupil = self._pupil
        unsaved = pupil.lessons != pupil.saved_lessons
        self.emit(Forest(pupil.name, pupil.model.frames_seen, self._learning.is_set(), unsaved, list(pupil.curve)))

    def _teach(self) -> None:
        held_out: list[depth.RenderedFrame] = []
        while self._learning.wait():
            pupil = self._pupil
            try:
                held_out = held_out or [next(depth.moving_figure(seed=seed)) for seed in _HELD_OUT_SEEDS]
                if pupil.curve:  # The first point is where the model stood before.
                    # Short lessons at first, when each makes a visible difference.
                    depth.train(pupil.model, min(max(pupil.model.frames_seen // 2, 5), _LONGEST_LESSON))
                    pupil.lessons += 1
                labels = [pupil.model.label(frame.depth, frame.camera).labels for frame in held_out]
                accuracy = depth.part_accuracy([frame.labels for frame in held_out], labels)
                pupil.curve.append((pupil.model.frames_seen, accuracy))
            except Exception as error:
                self._learning.clear()
                self.emit(Notice(message_for(error)))
            self.stale = True
            self._report_forest()


def _stick_figure(person: depth.Body, camera: Camera) -> StickFigure:
    def shares(xyz: NDArray[np.float64]) -> tuple[float, float]:
        x, y = np.clip((camera.project(xyz) + 0.5) / (camera.width, camera.height), -10, 10).tolist()
        return x, y

    joints = person.smoothed_joints or person.joints
    bones = [(shares(joints[start]), shares(joints[end])) for start, end in depth.BONES]
    return StickFigure(person.id, shares(joints["head"] + _BESIDE_HEAD_M), bones)
