import numpy as np
import pytest

from recognizer.features.pyramid import pyramid_of
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.hypotheses import Hypothesis
from recognizer.tracking.search.verification import coarse_correlation
from tests.staging import stage


@pytest.mark.parametrize(("shown", "low", "high"), [("astronaut", 0.8, 1), ("tissue", -0.3, 0.3)])
def test_a_coarse_correlation_tells_the_picture_from_another(astronaut, shown, low, high):
    scene, box = stage(shown, tilt=0), np.array([0.2, 0.2, 0.8, 0.8]) * 512
    hypothesis = Hypothesis(4, scene.homography[:2].ravel(), box, np.empty((9, 0), np.float32), 0)
    assert low < coarse_correlation(hypothesis, Reference(astronaut).picture.pyramid, pyramid_of(scene.frame)) <= high
