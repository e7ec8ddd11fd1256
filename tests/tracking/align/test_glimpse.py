import numpy as np
import pytest

from recognizer.features.looks import Pyramid
from recognizer.tracking.align.glimpse import glimpse
from recognizer.tracking.align.reference import Reference
from tests.staging import stage


@pytest.mark.parametrize(("shown", "low", "high"), [("astronaut", 0.8, 1), ("tissue", -0.3, 0.3)])
def test_a_glimpse_tells_the_picture_from_another(astronaut, shown, low, high):
    reference, scene = Reference(astronaut), stage(shown, tilt=0)
    box = np.array([0.2, 0.2, 0.8, 0.8]) * reference.size[0]
    assert low < glimpse(reference, Pyramid(scene.frame), scene.homography @ reference.to_picture, box) <= high
