import numpy as np
import pytest

from recognizer.features.pyramid import pyramid_of
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.hypotheses import Hypothesis
from recognizer.tracking.search.verification import is_plausible
from tests.staging import stage


@pytest.mark.parametrize("shown", ["astronaut", "tissue"])
def test_one_window_tells_the_picture_from_another(astronaut, shown):
    scene, box = stage(shown, tilt=0), np.array([0.2, 0.2, 0.8, 0.8]) * 512
    hypothesis = Hypothesis(4, scene.homography[:2].ravel(), box, np.empty((9, 0), np.float32), 0)
    picture, frame = Reference(astronaut).picture.pyramid, pyramid_of(scene.frame)
    for support in 1, 4:
        assert is_plausible(hypothesis._replace(support=support), picture, frame) == (shown == "astronaut")
