"""Training a body model on rendered frames."""

import math
import threading

import numpy as np

from recognizer.arrays import Floats
from recognizer.depth.model import BodyModel
from recognizer.depth.synthetic.everyday import render_everyday, render_everyday_room, render_furniture
from recognizer.depth.synthetic.poses import DIRECTIONS
from recognizer.depth.synthetic.scenes import RenderedFrame, choose_pose, render_clutter, render_person
from recognizer.errors import InputError
from recognizer.io.files import PathLike
from recognizer.progress import ProgressCallback, Reporter

BATCH_FRAMES = 50
CHECKPOINT_FRAMES = 2_000
_LESSON_SHARES = 0.46, 0.4, 0.08, 0.06
_FRAMES_A_REVIEW, _MAX_REVIEWS = 8, 7_000  # The screen and the joints need far fewer examples than the forest.
_FOREST_SHARE = 0.9  # Of the time.


def train(
    model: BodyModel,
    frames: int,
    poses: Floats | None = None,
    *,
    checkpoint: PathLike | None = None,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> None:
    """Teach a model `frames` more rendered frames. `poses`, from `read_poses`, join those of the built-in sampler.

    A model loaded from `checkpoint` and trained on the remaining frames is the same as if nothing had stopped it.
    """
    if poses is not None and (
        poses.shape[1:] != (len(DIRECTIONS), 3) or not poses.size or not np.isfinite(poses).all()
    ):
        raise InputError(f"poses must be finite and of shape (N, {len(DIRECTIONS)}, 3), got {poses.shape}")
    report = Reporter(progress, cancel)
    for done in range(0, frames, BATCH_FRAMES):
        if checkpoint is not None and done and done % CHECKPOINT_FRAMES == 0:
            model.save(checkpoint, statistics=True)
        report(f"{done:,} of {frames:,} frames", _FOREST_SHARE * done / frames)
        rng = np.random.default_rng([model.forest.options.seed, model.frames_seen, 0])
        model._learn_rendered(_lessons(min(BATCH_FRAMES, frames - done), poses, rng))
    reviews = (
        min(math.ceil((model.frames_seen - model._reviewed_frames) / _FRAMES_A_REVIEW), _MAX_REVIEWS) if frames else 0
    )
    rng = np.random.default_rng([model.forest.options.seed, model.frames_seen, 2])
    for done in range(reviews):
        report("Telling people from furniture", _FOREST_SHARE + (1 - _FOREST_SHARE) * done / reviews)
        model._review(_review_frame(poses, rng))
    model._screen.fit()
    model._reviewed_frames = model.frames_seen
    report("Done", 1.0)


def _lessons(count: int, poses: Floats | None, rng: np.random.Generator) -> list[RenderedFrame]:
    """Return frames without a room, for the forest: whole people, everyday ones, furniture and heaps."""
    makers = (
        lambda: render_person(choose_pose(poses, rng), rng),
        lambda: render_everyday(poses, rng),
        lambda: render_furniture(rng),
        lambda: render_clutter(rng),
    )
    return [makers[kind]() for kind in np.searchsorted(np.cumsum(_LESSON_SHARES), rng.random(count))]


def _review_frame(poses: Floats | None, rng: np.random.Generator) -> RenderedFrame:
    """Return a frame for the screen, which needs more furniture, and the scraps that taking away a room leaves."""
    kind = rng.random()
    if kind < 0.45:
        return render_everyday_room(poses, rng, empty=kind < 0.2)
    return render_clutter(rng) if kind < 0.65 else _lessons(1, poses, rng)[0]
