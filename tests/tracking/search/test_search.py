import numpy as np

from recognizer.features.looks import Pyramid
from recognizer.tracking.search.search import Search
from recognizer.tracking.timing import Stopwatch
from tests.staging import stage


def test_a_sweep_finds_the_target_that_is_there(coffee, astronaut):
    search, scene, found = Search([coffee, astronaut]), stage("astronaut"), {}
    search.sweep(Pyramid(scene.frame), found, Stopwatch())
    ((reference, alignment),) = found.items()
    homography = alignment.frame_from_reference @ reference.from_picture
    assert reference.model is astronaut
    np.testing.assert_allclose(homography[:2, 2] / homography[2, 2], scene.homography[:2, 2], atol=0.3)
