"""The body model: it labels depth frames, learns from labelled ones, and lives in a .forest file."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import numpy as np
from numpy.typing import ArrayLike

from recognizer.arrays import Bytes, Floats, Longs, Singles
from recognizer.camera import Camera
from recognizer.container import read_container, write_container
from recognizer.depth.anatomy import JOINTS, MIRRORED_PARTS, PARTS, UNLABELLED
from recognizer.depth.cutout import PIXEL_M, Cutout, cut_out, draw_offsets, samples_of
from recognizer.depth.foreground import Thinned, find_things
from recognizer.depth.joints import JointModel, find_modes
from recognizer.depth.readings import checked_labels, fitted_camera, to_metres
from recognizer.depth.scenes import RenderedFrame
from recognizer.errors import InputError
from recognizer.files import PathLike
from recognizer.forest import ForestOptions, OnlineForest
from recognizer.forest.forest import FORMAT_VERSION

DEFAULT_OPTIONS = ForestOptions(
    trees=5,
    candidates=80,
    thresholds=7,
    min_points=8,
    min_points_growth=1.01,
    min_gain=0.05,
    patience=400,
    split_every=60,
    fringe=1500,
)
PIXELS_A_PART = 50
_OFFSET_PAIRS = 4096
_CLUTTER_PIXELS = 400  # From a thing that is nobody: it has one class, where a person has nineteen.
_SCREENING_PIXELS = 200  # Enough to tell a person from furniture.
_MIN_LIKENESS = 0.28  # The mean probability of each pixel's likeliest part.
_YOUNG_FRAMES = 500
_ADULT_M2 = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class Body:
    """The most prominent person in a depth frame. With nobody there, all labels are 0 and there are no joints."""

    labels: Bytes  # (H, W) indices into PARTS
    confidence: Singles  # (H, W): the probability of each pixel's part; 0 off the person
    joints: dict[str, Floats]  # xyz in metres, in the camera's axes
    joint_confidence: dict[str, float]  # 0 to 1. Near 0, a joint was not seen but inferred from the others.


class BodyModel:
    """Labels the parts of a person in depth frames. A new one knows nothing; `load` returns a trained one.

    Threads may share a model: one can teach it while another labels.
    """

    def __init__(self, options: ForestOptions = DEFAULT_OPTIONS) -> None:
        self.forest = OnlineForest(_OFFSET_PAIRS, len(PARTS), options)
        self.frames_seen = 0
        self._offsets = draw_offsets(_OFFSET_PAIRS, np.random.default_rng(options.seed))
        self._joints = JointModel()
        self._lock = threading.Lock()  # Keeps a lesson whole in a saved file.

    def label(self, depth: ArrayLike, camera: Camera | None = None) -> Body:
        """Find the person in a frame of millimetres or metres. Without a camera, a Kinect's field of view is assumed."""
        metres = to_metres(depth)
        thinned = Thinned.of(metres, fitted_camera(camera, metres))
        person = self._most_prominent(find_things(thinned.depth, thinned.camera))
        if person is None:
            return Body(np.zeros(metres.shape, np.uint8), np.zeros(metres.shape, np.float32), {}, {})
        probabilities = self._probabilities(person)
        joints, seen = self._joints.locate(find_modes(person.points, probabilities))
        parts = probabilities.argmax(axis=1)
        nearest = person.nearest_pixels(metres, thinned.stride)  # Its -1 picks the 0 that is appended.
        labels = np.append(parts, 0).astype(np.uint8).take(nearest)
        confidence = np.append(probabilities.max(axis=1) * (parts > 0), 0).astype(np.float32).take(nearest)
        named = dict(zip(JOINTS, joints, strict=True)), dict(zip(JOINTS, seen.tolist(), strict=True))
        return Body(labels, confidence, *named)

    def learn(self, depth: ArrayLike, labels: ArrayLike, camera: Camera | None = None) -> None:
        """Learn from one frame. `labels` holds indices into PARTS, and UNLABELLED where nothing is known."""
        self._learn(*self._labelled_cutout(depth, labels, camera))

    def correct(self, depth: ArrayLike, labels: ArrayLike, camera: Camera | None = None) -> None:
        """Learn labels as `learn` takes them, but let them outvote all that was learned for pixels like these."""
        cutouts, picked = self._labelled_cutout(depth, labels, camera)
        known = np.flatnonzero(picked[0] != UNLABELLED)
        with self._lock:
            self.forest.overrule(samples_of(cutouts, [known], self._offsets), picked[0][known])
            self.forest.overrule(samples_of(cutouts, [known], self._offsets, True), MIRRORED_PARTS[picked[0][known]])

    def save(self, path: PathLike, *, statistics: bool = False) -> None:
        """Write the model. With `statistics`, the file is far larger, and training resumes as if never stopped."""
        with self._lock:
            fields, arrays = self.forest.to_contents(statistics=statistics)
            fields["body_frames"] = self.frames_seen
            arrays["body_offsets"] = self._offsets
            arrays["body_joint_offsets"] = self._joints.offset_sums.copy()
            arrays["body_joint_moments"] = self._joints.moments.copy()
        write_container(path, "forest", FORMAT_VERSION, fields, arrays)

    def learn_rendered(self, frames: Sequence[RenderedFrame]) -> None:
        """Learn the parts and the joints from frames that show one thing and no room."""
        found = [(f, cutout) for f in frames if (cutout := cut_out(f.depth, f.depth > 0, f.camera))]
        with self._lock:
            for frame, cutout in found[::8]:  # Before the forest has seen them. Joints need few examples.
                if frame.joints:
                    modes = find_modes(cutout.points, self._probabilities(cutout))
                    self._joints.learn(modes, np.array([frame.joints[name] for name in JOINTS]))
            self.frames_seen += len(frames) - len(found)
        if found:
            self._learn([cutout for _, cutout in found], [cutout.pick(frame.labels) for frame, cutout in found])

    def _learn(self, cutouts: list[Cutout], labels: list[Bytes]) -> None:
        """Show the forest some pixels of each cutout in random order, then some of each mirror image."""
        with self._lock:
            rng = np.random.default_rng([self.forest.options.seed, self.frames_seen, 1])
            for mirror in (False, True):
                chosen = [_balanced_choice(picked, rng) for picked in labels]
                classes = np.concatenate([picked[indices] for picked, indices in zip(labels, chosen, strict=True)])
                samples = samples_of(cutouts, chosen, self._offsets, mirror)
                # While leaves are few, one pose could decide a split, so frames are mixed. Later they stay apart,
                # which keeps each in the processor's cache and halves the time.
                order = np.argsort(rng.random(len(classes)) + samples.sites[:, 0] * (self.frames_seen >= _YOUNG_FRAMES))
                samples = samples._replace(sites=samples.sites[order], scales=samples.scales[order])
                self.forest.learn(samples, (MIRRORED_PARTS[classes] if mirror else classes)[order])
            self.frames_seen += len(cutouts)

    def _probabilities(self, cutout: Cutout, every: int = 1) -> Singles:
        """Ask about the mirror image too, which makes each tree count as two."""
        chosen = [np.arange(0, len(cutout.sites), every)]
        plain, mirrored = (
            self.forest.probabilities(samples_of([cutout], chosen, self._offsets, m)) for m in (False, True)
        )
        return (plain + mirrored[:, MIRRORED_PARTS]) / np.float32(2)

    def _most_prominent(self, things: list[Cutout]) -> Cutout | None:
        """Return the nearest and clearest person. A young forest is sure of nothing, so less is asked of it."""
        best, best_score = None, 0.0
        needed = _MIN_LIKENESS * min(self.frames_seen / _YOUNG_FRAMES, 1)
        for thing in things if self.frames_seen else ():
            probabilities = self._probabilities(thing, 1 + len(thing.sites) // _SCREENING_PIXELS)
            likeness = float(probabilities[:, 1:].max(axis=1).mean())
            score = (likeness - needed) * min(len(thing.sites) * PIXEL_M**2, _ADULT_M2) / thing.distance_m
            if score > best_score:
                best, best_score = thing, score
        return best

    def _labelled_cutout(
        self, depth: ArrayLike, labels: ArrayLike, camera: Camera | None
    ) -> tuple[list[Cutout], list[Bytes]]:
        """Return the thing that the labels are about, cut out just as `label` would, and its pixels' labels."""
        metres = to_metres(depth)
        thinned = Thinned.of(metres, fitted_camera(camera, metres))
        known = checked_labels(labels, metres)[:: thinned.stride, :: thinned.stride]
        things = find_things(thinned.depth, thinned.camera)
        for wanted in ((known > 0) & (known != UNLABELLED), known == 0):
            thing = max(things, key=lambda thing: np.count_nonzero(thing.pick(wanted)), default=None)
            if thing is None or not thing.pick(wanted).any():
                thing = cut_out(thinned.depth, wanted, thinned.camera)
            if thing is not None:
                return [thing], [thing.pick(known)]
        raise InputError("no labelled pixel has a depth reading")


def load(path: PathLike | None = None) -> BodyModel:
    """Return the body model in a .forest file, or the bundled one."""
    if path is None:
        with resources.as_file(resources.files("recognizer.models") / "body.forest") as bundled:
            return load(bundled)
    contents = read_container(path, "forest", FORMAT_VERSION)
    if "body_frames" not in contents.fields:
        raise InputError(f"{path}: this forest was not trained on depth frames")
    model = BodyModel()
    model.forest, model.frames_seen = OnlineForest.from_contents(contents), contents.field("body_frames", int)
    model._offsets = contents.array("body_offsets", np.float32, model.forest.dimensions, 4)
    model._joints = JointModel(
        contents.array("body_joint_offsets", np.float64, *model._joints.offset_sums.shape),
        contents.array("body_joint_moments", np.float64, *model._joints.moments.shape),
    )
    if model.forest.classes != len(PARTS) or model.frames_seen < 0 or not (np.abs(model._offsets) < 10).all():
        raise contents.damaged("its parts or probe offsets are impossible")
    if not model._joints.is_sound():
        raise contents.damaged("its joint statistics are impossible")
    return model


def part_accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """Return the mean, over the parts that occur in `truth`, of the share of their pixels that `labels` gets right."""
    true, found = np.ravel(truth), np.ravel(labels)
    on_body = (true > 0) & (true < len(PARTS))
    totals = np.bincount(true[on_body], minlength=len(PARTS))
    right = np.bincount(true[on_body & (true == found)], minlength=len(PARTS))
    return float(np.mean(right[totals > 0] / totals[totals > 0])) if totals.any() else float("nan")


def _balanced_choice(labels: Bytes, rng: np.random.Generator) -> Longs:
    """Return up to PIXELS_A_PART random pixels of each part, so that a hand counts about as much as the torso."""
    shuffled = rng.permutation(np.flatnonzero(labels != UNLABELLED))
    grouped = shuffled[np.argsort(labels[shuffled], kind="stable")]
    classes = labels[grouped]
    rank = np.arange(len(grouped)) - np.searchsorted(classes, classes)
    chosen: Longs = grouped[rank < (PIXELS_A_PART if classes.any() else _CLUTTER_PIXELS)]
    return chosen
