import numpy as np
import pytest

from recognizer import depth
from recognizer.depth.synthetic.poses import sample_pose
from recognizer.depth.synthetic.scenes import render_room


@pytest.fixture(scope="session")
def bundled():
    """Shared: a test that teaches a model loads its own."""
    return depth.load()


@pytest.fixture(scope="session")
def rooms():
    rng = np.random.default_rng(11)
    return [render_room(sample_pose(rng), rng) for _ in range(12)]
