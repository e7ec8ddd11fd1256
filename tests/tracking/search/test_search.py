import numpy as np

from recognizer.features.pyramid import pyramid_of
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.scene import Scene
from recognizer.tracking.search.search import Search
from recognizer.tracking.timing import Stopwatch
from tests.staging import CAMERA, stage


def searched(models, frame):
    catalogue = Catalogue(models)
    scene = Scene(pyramid_of(frame), CAMERA, catalogue, 1)
    Search(catalogue, 1).run(scene, Stopwatch())
    return scene.instances


def test_a_search_finds_the_target_that_is_there(coffee, astronaut):
    staged = stage("astronaut")
    (instance,) = searched([coffee, astronaut], staged.frame)
    assert instance.reference.model is astronaut
    np.testing.assert_allclose(instance.alignment.warp.project([0.5 / 512] * 2), staged.homography[:2, 2], atol=0.3)


def test_an_instance_claims_its_print_but_not_what_hides_it(astronaut):
    frame = stage("astronaut", tilt=0, roll=0).frame
    frame[:, 380:] = 120, 150, 205
    (instance,) = searched([astronaut], frame)
    assert [instance.claims(x, 200.0) for x in (250.0, 430.0, 100.0)] == [True, False, False]
