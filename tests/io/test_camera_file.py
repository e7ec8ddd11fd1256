from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer import Camera, InputError, OutputError

FIXTURES = Path(__file__).parents[1] / "fixtures" / "calibration"
SAMPLES = {path.name: path.read_text() for path in sorted(FIXTURES.iterdir())}
CAMERA = Camera(612.5, 611.25, 318.75, 241.5, 640, 480, (-0.25, 0.125, 0.001, -0.002, 0.03))
ROS = SAMPLES["ros.yaml"]

AS_SAVED = {
    "clean": str.encode,
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "upper case": lambda text: text.upper().encode(),
    "tabs": lambda text: text.replace("\n  ", "\n\t").replace(": ", ":\t").encode(),
    "loose": lambda text: ("\n\n" + text.replace("\n", "  \n\n").replace(", ", " ,  ")).encode(),
    "tight": lambda text: text.replace(": ", ":").replace(", ", ",").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
}


def load(folder, content):
    path = folder / "Kamera é.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Camera.load(path)


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("how", AS_SAVED)
def test_every_format_gives_the_same_camera_however_it_was_saved(tmp_path, sample, how):
    assert load(tmp_path, AS_SAVED[how](SAMPLES[sample])) == CAMERA


@pytest.mark.parametrize("suffix", [".yaml", ".XML", ".json"])
def test_a_saved_camera_is_read_back_exactly_and_by_opencv(tmp_path, suffix):
    path = tmp_path / f"camera{suffix}"
    for camera in Camera.guess(1280, 720), Camera(500, 500, 1, 1, 2, 2, np.arange(8) / 7), CAMERA:
        camera.save(path)
        assert Camera.load(path) == camera

    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
    np.testing.assert_array_equal(storage.getNode("camera_matrix").mat(), CAMERA.matrix)
    np.testing.assert_array_equal(storage.getNode("distortion_coefficients").mat(), [CAMERA.distortion])


def test_an_unwritable_path_is_named(tmp_path):
    with pytest.raises(OutputError, match="absent"):
        CAMERA.save(tmp_path / "absent" / "camera.yaml")


REFUSALS = [
    (ROS.replace("plumb_bob", "equidistant"), "'equidistant' is not supported"),
    (SAMPLES["opencv-4.yml"].replace("fisheye_model: 0", "fisheye_model: 1"), "'fisheye' is not supported"),
    (SAMPLES["version-1.yaml"].replace("version: 1", "version: 2"), "newer version"),
    (ROS.replace("image_width: 640", ""), "add image_width"),
    (ROS.replace("640", "160"), "principal point"),
    (ROS.replace("640", "640.5"), "whole numbers"),
    (ROS.replace("612.5, 0,", "612.5, 9,"), "skew"),
    (ROS.replace("612.5", "0"), "focal"),
    (ROS.replace("612.5", ".nan"), "'.nan'"),
    (ROS.replace("0.125", "0,125"), "1 x 5, but has 6"),
    (ROS.replace("distortion_coefficients", "lens"), "no distortion_coefficients"),
    (ROS + "image_width: 1280\n", "'image_width' twice"),
    ("width: 640\nheight: 480\nK: [600, 0, 0, 0, 600, 0, 320, 240, 1]", "transposed"),
    ("name: something else", "no camera_matrix"),
    (ROS.replace("  rows", "\trows", 1), "line 6"),
    ("just words", "not a calibration"),
    (ROS[:130], "not a calibration"),
    (SAMPLES["opencv-interactive.xml"][:200], "not a calibration"),
    ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "not a calibration"),
    ("k: !!python/object/apply:os.getpid []", "9 numbers"),
    ("[" * 1_000_000, "nest"),
    ("k: [" + "1," * 900_000 + "]", "values"),
    ("#" * 2_000_001, "limit"),
    (b"\x89PNG\r\n\x1a\n\x00\x00", "not a calibration"),
    ("", "empty"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_a_file_that_cannot_be_used_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"Kamera é.txt: .*{cause}"):
        load(tmp_path, content)


@st.composite
def damaged_samples(draw):
    text = draw(st.sampled_from(list(SAMPLES.values())))
    scraps = st.text(max_size=3) | st.sampled_from([*'[]{}<>:,-\n"', "e999", "&a ", "*a", "? ", "---\n", "!!"])
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(scraps) + text[at + draw(st.integers(0, 12)) :]
    return text.encode()


@given(damaged_samples() | st.binary())
def test_any_file_gives_a_usable_camera_or_one_line_of_error(tmp_path_factory, content):
    try:
        outcome = load(tmp_path_factory.getbasetemp(), content).project([[0.1, 0.2, 1.0]])
    except InputError as error:
        outcome = str(error)
    assert "\n" not in outcome if isinstance(outcome, str) else np.isfinite(outcome).all()
