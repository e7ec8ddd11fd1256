import os

import numpy as np
import pytest
from PIL import Image

from recognizer import Camera, Collection, Detector
from recognizer.io import write_picture
from recognizer.sources import Frame
from recognizer_app.services.live.overlays import Overlays
from recognizer_app.services.shelf import Listed
from recognizer_app.settings import Settings

RED, GREEN, BLUE = [0, 0, 255], [0, 255, 0], [255, 0, 0]


@pytest.fixture
def complaints():
    return []


@pytest.fixture
def show(coffee, complaints):
    """Lays a file on a print with a blue finger across it. Gives the colours on the print and on the finger."""
    image, overlays = coffee.picture, Overlays(complaints.append)
    image[:150, 200:260] = BLUE
    camera, sightings = Camera.guess(*image.shape[1::-1]), Detector([coffee]).detect(image)
    overlays.set_models(Collection([coffee]))

    def show(file, time_s=0.0, switches=("flat",)):
        overlays.choose([Listed("key", coffee.name, None, "", overlay=str(file))], Settings(overlays=switches))
        laid = overlays.laid_on(Frame(image, 0, time_s), camera, sightings)
        return laid[70, 100].tolist(), laid[70, 230].tolist()

    yield show
    overlays.set_models(Collection([]))


def test_a_finger_stays_in_front_unless_that_is_switched_off(show, tmp_path):
    write_picture(file := tmp_path / "red.png", np.full((4, 6, 3), RED, np.uint8))

    assert show(file) == (RED, RED)
    np.testing.assert_allclose(show(file, switches=()), [RED, BLUE], atol=25)


def test_a_film_runs_with_the_frames_and_waits_through_a_gap(show, tmp_path):
    first, *others = (Image.new("RGB", (6, 4), tuple(colour[::-1])) for colour in (RED, GREEN, BLUE))
    first.save(file := tmp_path / "film.gif", append_images=others, duration=500)

    assert [show(file, time_s)[0] for time_s in (7.0, 7.6, 99.0, 0.0, 0.5)] == [RED, GREEN, GREEN, GREEN, BLUE]


def test_a_bad_file_is_complained_of_once_and_shown_when_it_is_mended(show, complaints, tmp_path):
    (file := tmp_path / "art.png").write_bytes(b"half a picture")
    os.utime(file, (1, 1))

    assert show(file)[1] == show(file)[1] == BLUE
    assert ["art.png" in text for text in complaints] == [True]
    write_picture(file, np.full((4, 6, 3), GREEN, np.uint8))
    assert show(file)[0] == GREEN
