"""The Live page with a solid, before a camera that has no calibration."""

import cv2
import numpy as np
import pytest

from recognizer.sources import Recorder
from tests.drawing.solids import CAMERA, model_of, shot_of


def test_a_can_is_outlined_and_leaves_the_lens_as_it_was_guessed(seeded, launch, until, tmp_path):
    model_of("can").save(tmp_path / "can.ferns")
    with Recorder(tmp_path / "can.mp4", 30) as video:
        for spin in range(20, 80, 3):
            video.write(shot_of("can", spin).frame)

    live = launch(str(tmp_path / "can.ferns"), source=tmp_path / "can.mp4").live
    until(lambda: live.view and live.view.index > 12 and any(each.name == "can" for each in live.view.sightings or []))

    view = live.view
    (sighting,) = (each for each in view.sightings if each.name == "can")
    assert view.camera.guessed
    assert view.camera.fx == pytest.approx(CAMERA.guess(view.camera.width, view.camera.height).fx)
    x, y = ((sighting.outline + 0.5) * view.image.shape[1] / view.camera.width).astype(int).T
    green = cv2.inRange(view.image, (60, 170, 20), (150, 255, 110))
    assert cv2.dilate(green, np.ones((3, 3)))[y, x].all()
