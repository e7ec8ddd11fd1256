"""Training a body model on rendered frames."""

import threading
from collections.abc import Iterator

import numpy as np

from recognizer.arrays import Floats
from recognizer.depth.model import BodyModel
from recognizer.depth.synthetic.poses import DIRECTIONS
from recognizer.depth.synthetic.scenes import RenderedFrame, choose_pose, render_clutter, render_person
from recognizer.errors import InputError
from recognizer.io.files import PathLike
from recognizer.progress import ProgressCallback, Reporter

BATCH_FRAMES = 50
CHECKPOINT_FRAMES = 2_000
_SCREENING_FRAMES = 18_000  # The screen judges the finished forest's answers, so it learns from the last frames.
_CLUTTER_SHARE = 0.15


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
        report(f"{done:,} of {frames:,} frames", done / frames)
        rng = np.random.default_rng([model.forest.options.seed, model.frames_seen, 0])
        batch = list(_rendered(min(BATCH_FRAMES, frames - done), poses, rng))
        model._learn_rendered(batch, screening=frames - done <= _SCREENING_FRAMES)
    model._screen.fit()
    report("Done", 1.0)


def _rendered(count: int, poses: Floats | None, rng: np.random.Generator) -> Iterator[RenderedFrame]:
    for _ in range(count):
        yield render_clutter(rng) if rng.random() < _CLUTTER_SHARE else render_person(choose_pose(poses, rng), rng)
