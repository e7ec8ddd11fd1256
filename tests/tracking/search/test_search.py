import numpy as np

from recognizer.features.looks import Pyramid
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.scene import Scene
from recognizer.tracking.search.search import Search
from recognizer.tracking.timing import Stopwatch
from tests.staging import stage


def swept(models, frame):
    catalogue = Catalogue(models)
    scene = Scene(Pyramid(frame), catalogue, 1)
    Search(catalogue, 1).sweep(scene, Stopwatch())
    return scene


def test_a_sweep_finds_the_target_that_is_there(coffee, astronaut):
    staged = stage("astronaut")
    (place,) = swept([coffee, astronaut], staged.frame).places
    homography = place.alignment.frame_from_reference @ place.reference.from_picture
    assert place.reference.model is astronaut
    np.testing.assert_allclose(homography[:2, 2] / homography[2, 2], staged.homography[:2, 2], atol=0.3)


def test_a_place_claims_its_print_but_not_what_covers_it(astronaut):
    frame = stage("astronaut", tilt=0, roll=0).frame
    frame[:, 380:] = 120, 150, 205
    open_, covered, beside = (250, 200), (430, 200), (100, 200)
    assert swept([astronaut], frame).claims(np.array([open_, covered, beside], float)).tolist() == [True, False, False]
