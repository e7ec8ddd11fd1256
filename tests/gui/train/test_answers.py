import numpy as np

from recognizer import Advice, Rating
from recognizer_app.gui.state.entry import Entry
from recognizer_app.gui.train.answers import how_far, what_to_change

HD = (1280, 720)  # At 60 degrees across, the focal length is 1,109 px.


def rating(score, *advice):
    return Rating(score, 60, 80, advice, np.zeros((1, 1, 3), np.uint8))


def test_the_reach_follows_from_the_width_and_the_camera():
    assert how_far(Entry(name="a", width_m=0.21), rating(90), HD)[0] == "Up to 2.9 m"
    assert how_far(Entry(name="a"), rating(90), (640, 480))[0] == "Up to 7 times its width"


def test_a_small_file_or_a_small_print_is_blamed_and_not_the_picture():
    assert "A picture with more" in what_to_change(Entry(name="a"), rating(60), HD)
    assert what_to_change(Entry(name="a"), rating(60, Advice("size", "Too small.")), HD) == "Too small."
    assert what_to_change(Entry(name="a", width_m=0.008), rating(90), HD).endswith("Print it larger.")
