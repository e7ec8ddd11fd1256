"""A model holds nothing of what its mask leaves out."""

import io
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer.targets.blanking import blanked_afterwards
from tests.staging import QUICK, asset, corner_error, stage

UNBLANKED = Path(__file__).parents[1] / "fixtures" / "ferns" / "version-2.ferns"


def stored_picture(file):
    with zipfile.ZipFile(file) as archive:
        return np.asarray(Image.open(io.BytesIO(archive.read("picture.bin"))))[..., ::-1]


def far_outside(mask):
    """Beyond the fade at the mask's edge, and the blocks of JPEG that it runs through."""
    return cv2.dilate(mask, np.ones((49, 49), np.uint8)) == 0


@pytest.mark.parametrize(
    ("scale", "channels", "background"), [(1, 3, "white"), (2.7, 3, "white"), (1, 4, "black"), (1, 4, None)]
)
def test_the_file_is_the_same_whatever_was_left_out(tmp_path, scale, channels, background):
    picture = cv2.resize(cv2.cvtColor(asset("astronaut"), cv2.COLOR_BGR2BGRA), None, fx=scale, fy=scale)
    picture[..., 3] = np.where(picture[..., 1] > 110, 255, 0)
    mask = cv2.circle(np.full(picture.shape[:2], 255, np.uint8), (203, 217), 101, 0, -1)
    other = np.where(mask[..., None], picture, np.random.default_rng(0).integers(0, 256, picture.shape, np.uint8))
    if channels == 4:
        other[picture[..., 3] + other[..., 3].astype(int) == 0, :3] = 77  # Colours that transparency hides.
    for name, pixels in (("a", picture), ("b", other)):
        model = recognizer.train(pixels[..., :channels], QUICK, mask=mask, background=background)
        model.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_blanked_model_finds_the_whole_print():
    mask = np.ones(asset("coffee").shape[:2], bool)
    mask[100:300, 150:450] = False
    model, scene = recognizer.train(asset("coffee"), QUICK, mask=mask), stage("coffee")
    assert np.ptp(model.picture[far_outside(model.mask)], axis=0).max() <= 2
    assert corner_error(*recognizer.Detector([model]).detect(scene.frame), scene, model) < 1


def test_an_older_model_is_blank_wherever_it_goes(tmp_path):
    before, model = stored_picture(UNBLANKED), recognizer.load(UNBLANKED)
    outside = far_outside(model.mask)
    model.save(tmp_path / "a.ferns")
    recognizer.Collection.load([UNBLANKED]).save(tmp_path / "a.targets")
    with zipfile.ZipFile(tmp_path / "a.targets") as archive:
        member = stored_picture(io.BytesIO(archive.read("models/0.ferns")))

    assert before[outside].std(axis=0).min() > 10
    for picture in model.picture, stored_picture(tmp_path / "a.ferns"), member:
        assert np.ptp(picture[outside], axis=0).max() <= 2
        assert cv2.absdiff(picture, before)[model.mask > 0].mean() < 2
    assert recognizer.load(tmp_path / "a.ferns").jpeg == model.jpeg  # It is not encoded again and again.


def test_an_older_cut_out_stays_on_its_ground():
    picture, counts = np.full((99, 99, 3), 253, np.uint8), np.zeros((99, 99), np.bool_)
    picture[30:60, 30:60], counts[30:60, 30:60], picture[5:9, 5:50] = 90, True, 0
    assert (blanked_afterwards(picture, counts) == np.where(counts, 90, 255)[..., None]).all()
