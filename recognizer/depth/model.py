"""The body model: it labels depth frames, learns from labelled ones, and lives in a .forest file.

To a forest's file it adds the fields `body_frames` (frames learned), `body_reviewed_frames` (how many it had learned
when the regression and the joints last learned) and `body_screen_fitted_on` (examples), and these arrays:

body_offsets          float32 (D, 4)     Each dimension's two probes, as x and y in metres.
body_screen_weights   float64 (147)      The logistic regression that tells a person from furniture.
body_screen_hidden    float64 (148, 64)  Rectified units that add to its log odds: their weights on the measures, then
                                         a row of output weights.
body_screen_examples  float64 (N, 148)   Its examples so far; empty except in a checkpoint.
body_joint_offsets    float64 (15, 4)    For each joint, the sum of (joint - surface mode, 1).
body_joint_moments    float64 (46, 46)   The sum of the outer products of (joints - the body's centre, 1).

Version 1 lacks `body_reviewed_frames` and `body_screen_hidden`, and has only the first 117 measures. It opens with
fixed weights for the others, which doubt anything shorter than a standing person, and it is saved as version 2.
"""

import itertools
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.arrays import Bytes, Floats, Longs, Singles
from recognizer.bundled import MODELS
from recognizer.depth.anatomy import JOINTS, MIRRORED_PARTS, PARTS, UNLABELLED
from recognizer.depth.cutout import Cutout, cut_out, draw_offsets, samples_of
from recognizer.depth.foreground import Thinned, find_things
from recognizer.depth.joints import JointModel, confidence_of
from recognizer.depth.parts import glance, study
from recognizer.depth.people import Suspect, find_people, judged_suspects
from recognizer.depth.readings import checked_labels, fitted_camera, to_metres
from recognizer.depth.screening import HIDDEN_UNITS, LATER_WEIGHTS, MEASURES, Screen, measure
from recognizer.depth.synthetic.scenes import RenderedFrame
from recognizer.errors import InputError
from recognizer.forest import ForestOptions, OnlineForest
from recognizer.forest.forest import NEWEST_VERSION
from recognizer.geometry.camera import Camera
from recognizer.io.container import Contents, Scalar, read_container, write_container
from recognizer.io.files import PathLike

DEFAULT_OPTIONS = ForestOptions(
    trees=6,
    candidates=150,
    thresholds=4,
    min_points=8,
    min_points_growth=1.01,
    min_gain=0.05,
    patience=400,
    split_every=110,
    fringe=1900,
)
_PIXELS_A_PART = 50
_CLUTTER_PIXELS = 300  # From a thing that is nobody: it has one class, where a person has nineteen.
_OFFSET_PAIRS = 4096
_YOUNG_FRAMES = 500


@dataclass(frozen=True, slots=True, eq=False)
class Body:
    """One person in a depth frame."""

    labels: Bytes  # (H, W) indices into PARTS
    confidence: Singles  # (H, W): the probability of each pixel's part; 0 off the person
    joints: dict[str, Floats]  # xyz in metres, in the camera's axes
    joint_confidence: dict[str, float]  # 0 to 1. Near 0, a joint was not seen but inferred from the others.
    id: int | None = None  # From a PeopleTracker: the same for one person while they are in view.
    smoothed_joints: dict[str, Floats] | None = None  # From a PeopleTracker.


class BodyModel:
    """Labels the parts of people in depth frames. A new one knows nothing; `load` returns a trained one.

    Depth is in millimetres or metres. Without a camera, a Kinect's field of view is assumed.
    Threads may share a model: one can teach it while another labels.
    """

    def __init__(self, options: ForestOptions = DEFAULT_OPTIONS) -> None:
        self.forest = OnlineForest(_OFFSET_PAIRS, len(PARTS), options)
        self.frames_seen = 0
        self._offsets = draw_offsets(_OFFSET_PAIRS, np.random.default_rng(options.seed))
        self._reviewed_frames = 0  # Frames seen when the screen and the joints last learned.
        self._screen = Screen()
        self._joints = JointModel()
        self._lock = threading.Lock()  # Keeps a lesson whole in a saved file.

    def people(self, depth: ArrayLike, camera: Camera | None = None, *, limit: int | None = None) -> list[Body]:
        """Find everyone, the most prominent first: large, near and clearly a person. A `limit` saves time."""
        if limit is not None and limit < 1:
            raise InputError(f"limit must be at least 1, got {limit}")
        metres = to_metres(depth)
        thinned = Thinned.of(metres, fitted_camera(camera, metres))
        if self._screen.fitted_on:
            found = find_people(self._glances(thinned), lambda suspect: self._screen.margin(self._measure(suspect)))
        else:  # A young model cannot yet tell people from furniture, and sees heads anywhere.
            found = find_things(thinned.depth, thinned.camera) if self.frames_seen else iter(())
        return [self._body(person, metres, thinned.stride) for person in itertools.islice(found, limit)]

    def label(self, depth: ArrayLike, camera: Camera | None = None) -> Body:
        """Find the most prominent person in a frame. With nobody there, all labels are 0 and there are no joints."""
        if people := self.people(depth, camera, limit=1):
            return people[0]
        shape = np.shape(depth)[:2]
        return Body(np.zeros(shape, np.uint8), np.zeros(shape, np.float32), {}, {})

    def learn(self, depth: ArrayLike, labels: ArrayLike, camera: Camera | None = None) -> None:
        """Learn from one frame. `labels` holds indices into PARTS, and UNLABELLED where nothing is known."""
        thing, picked = _labelled_thing(depth, labels, camera)
        with self._lock:
            self._teach_forest([thing], [picked])
            self.frames_seen += 1

    def correct(self, depth: ArrayLike, labels: ArrayLike, camera: Camera | None = None) -> None:
        """Learn labels as `learn` takes them, but let them outvote all that was learned for pixels like these."""
        thing, picked = _labelled_thing(depth, labels, camera)
        known = np.flatnonzero(picked != UNLABELLED)
        with self._lock:
            for mirror, classes in ((True, MIRRORED_PARTS[picked[known]]), (False, picked[known])):
                self.forest.overrule(samples_of([thing], [known], self._offsets, mirror), classes)

    def save(self, path: PathLike, *, statistics: bool = False) -> None:
        """Write the model. With `statistics`, the file is far larger, and training resumes as if never stopped."""
        with self._lock:
            fields, arrays = self.forest.to_contents(statistics=statistics)
            fields["body_frames"], fields["body_reviewed_frames"] = self.frames_seen, self._reviewed_frames
            arrays["body_offsets"] = self._offsets
            fields["body_screen_fitted_on"] = self._screen.fitted_on
            arrays["body_screen_weights"], arrays["body_screen_hidden"] = self._screen.weights, self._screen.hidden
            arrays["body_screen_examples"] = np.reshape(self._screen.examples if statistics else [], (-1, MEASURES + 1))
            arrays["body_joint_offsets"] = self._joints.offset_sums.copy()
            arrays["body_joint_moments"] = self._joints.moments.copy()
        write_container(path, "forest", NEWEST_VERSION, fields, arrays)

    def _glances(self, thinned: Thinned) -> Iterator[Suspect]:
        for thing in find_things(thinned.depth, thinned.camera):
            yield Suspect(thing, glance(self.forest, self._offsets, thing))

    def _measure(self, suspect: Suspect) -> Floats:
        return measure(*suspect, *self._joints.locate(suspect.answers))

    def _body(self, person: Cutout, metres: Singles, stride: int) -> Body:
        answers, parts, shares = study(self.forest, self._offsets, person)
        joints, areas_m2 = self._joints.locate(answers)
        named = dict(zip(JOINTS, joints, strict=True)), dict(zip(JOINTS, confidence_of(areas_m2).tolist(), strict=True))
        return Body(*person.painted(parts, shares, metres, stride), *named)

    def _learn_rendered(self, frames: Sequence[RenderedFrame]) -> None:
        """Teach the forest frames that show one thing and no room. `train` calls this."""
        found = [(frame, thing) for frame in frames if (thing := cut_out(frame.depth, frame.depth > 0, frame.camera))]
        with self._lock:
            if found:
                self._teach_forest([thing for _, thing in found], [thing.pick(frame.labels) for frame, thing in found])
            self.frames_seen += len(frames)

    def _review(self, frame: RenderedFrame) -> None:
        """Teach the screen and the joints what the forest makes of a frame that it has not learned."""
        thinned = Thinned.of(frame.depth, frame.camera)
        truth = frame.labels[:: thinned.stride, :: thinned.stride]
        with self._lock:
            for suspect, is_person in judged_suspects(self._glances(thinned), truth):
                self._screen.add(self._measure(suspect), is_person)
                if is_person and not frame.others:
                    answers = study(self.forest, self._offsets, suspect.cutout)[0]
                    self._joints.learn(answers, np.array([frame.joints[name] for name in JOINTS]))

    def _teach_forest(self, things: list[Cutout], labels: list[Bytes]) -> None:
        """Show the forest some pixels of each thing in random order, then some of each mirror image."""
        rng = np.random.default_rng([self.forest.options.seed, self.frames_seen, 1])
        for mirror in (False, True):
            chosen = [_balanced_choice(picked, rng) for picked in labels]
            classes = np.concatenate([picked[indices] for picked, indices in zip(labels, chosen, strict=True)])
            samples = samples_of(things, chosen, self._offsets, mirror)
            # While leaves are few, one pose could decide a split, so frames are mixed. Later they stay apart, which
            # keeps each in the processor's cache.
            order = np.argsort(rng.random(len(classes)) + samples.sites[:, 0] * (self.frames_seen >= _YOUNG_FRAMES))
            self.forest.learn(samples.reordered(order), (MIRRORED_PARTS[classes] if mirror else classes)[order])


def load(path: PathLike | None = None) -> BodyModel:
    """Return the body model in a .forest file, or the bundled one."""
    if path is None:
        path = MODELS / "body.forest"
    contents = read_container(path, "forest", NEWEST_VERSION)
    if "body_frames" not in contents.fields:
        raise InputError(f"{path}: this forest was not trained on depth frames")
    model = BodyModel()
    model.forest, model.frames_seen = OnlineForest.from_contents(contents), contents.field("body_frames", int)
    model._offsets = _bounded(contents, "body_offsets", np.float32, 10, model.forest.dimensions, 4).copy()
    if model.forest.classes != len(PARTS) or model.frames_seen < 0:
        raise contents.damaged("its number of parts or frames is impossible")
    model._screen = _read_screen(contents)
    model._reviewed_frames = contents.field("body_reviewed_frames", int) if contents.version > 1 else model.frames_seen
    model._joints = JointModel(
        _bounded(contents, "body_joint_offsets", np.float64, 1e12, *model._joints.offset_sums.shape),
        _bounded(contents, "body_joint_moments", np.float64, 1e12, *model._joints.moments.shape),
    )
    if not model._joints.is_sound():
        raise contents.damaged("its joint statistics are impossible")
    return model


def merged_labels(people: Sequence[Body], shape: tuple[int, ...]) -> Bytes:
    """Return everyone's labels in one picture of a frame's shape."""
    labels = np.zeros(shape[:2], np.uint8)
    for person in reversed(people):
        np.copyto(labels, person.labels, where=person.labels > 0)
    return labels


def part_accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """Return the mean, over the parts that occur in `truth`, of the share of their pixels that `labels` gets right."""
    true, found = np.ravel(truth), np.ravel(labels)
    on_body = (true > 0) & (true < len(PARTS))
    totals = np.bincount(true[on_body], minlength=len(PARTS))
    right = np.bincount(true[on_body & (true == found)], minlength=len(PARTS))
    return float(np.mean(right[totals > 0] / totals[totals > 0])) if totals.any() else float("nan")


def _read_screen(contents: Contents) -> Screen:
    fitted_on, is_old = contents.field("body_screen_fitted_on", int), contents.version == 1
    weights = _bounded(contents, "body_screen_weights", np.float64, 1e4, MEASURES - is_old * len(LATER_WEIGHTS))
    examples = _bounded(contents, "body_screen_examples", np.float64, 1e4, None, len(weights) + 1)
    if is_old:  # Its examples lack the later measures, and so are of no use.
        return Screen(np.append(weights, LATER_WEIGHTS), fitted_on=fitted_on)
    hidden = _bounded(contents, "body_screen_hidden", np.float64, 1e4, MEASURES + 1, HIDDEN_UNITS)
    return Screen(weights, hidden, fitted_on, list(examples))


def _bounded(contents: Contents, name: str, dtype: type[Scalar], limit: float, *shape: int | None) -> NDArray[Scalar]:
    array = contents.array(name, dtype, *shape)
    if not (np.abs(array) < limit).all():
        raise contents.damaged(f"array '{name}' holds an impossible value")
    return array


def _labelled_thing(depth: ArrayLike, labels: ArrayLike, camera: Camera | None) -> tuple[Cutout, Bytes]:
    """Return the thing that the labels are about, cut out just as `label` would, and its pixels' labels."""
    metres = to_metres(depth)
    thinned = Thinned.of(metres, fitted_camera(camera, metres))
    known = checked_labels(labels, metres)[:: thinned.stride, :: thinned.stride]
    things = list(find_things(thinned.depth, thinned.camera))
    for wanted in ((known > 0) & (known != UNLABELLED), known == 0):
        overlaps = [np.count_nonzero(thing.pick(wanted)) for thing in things]
        thing = things[np.argmax(overlaps)] if any(overlaps) else cut_out(thinned.depth, wanted, thinned.camera)
        if thing is not None:
            return thing, thing.pick(known)
    raise InputError("no labelled pixel has a depth reading")


def _balanced_choice(labels: Bytes, rng: np.random.Generator) -> Longs:
    """Return up to 50 random pixels of each part, so that a hand counts about as much as the torso."""
    shuffled = rng.permutation(np.flatnonzero(labels != UNLABELLED))
    grouped = shuffled[np.argsort(labels[shuffled], kind="stable")]
    classes = labels[grouped]
    rank = np.arange(len(grouped)) - np.searchsorted(classes, classes)
    chosen: Longs = grouped[rank < (_PIXELS_A_PART if classes.any() else _CLUTTER_PIXELS)]
    return chosen
