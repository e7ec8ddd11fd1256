import io
import zipfile
from dataclasses import replace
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
ROS, KALIBR = SAMPLES["ros.yaml"], SAMPLES["kalibr.yaml"]
K, D = CAMERA.matrix, np.array(CAMERA.distortion)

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


def npz(*unnamed, save=np.savez, **arrays):
    save(stream := io.BytesIO(), *unnamed, **arrays)
    return stream.getvalue()


def npz_that_claims(shape):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mtx.npy", header.getvalue())
    return stream.getvalue()


def load(folder, content):
    path = folder / "Kamera é.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Camera.load(path)


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("how", AS_SAVED)
def test_every_format_gives_the_same_camera_however_it_was_saved(tmp_path, sample, how):
    expected = replace(CAMERA, distortion=CAMERA.distortion[:4]) if sample == "kalibr.yaml" else CAMERA  # It has no k3.
    assert load(tmp_path, AS_SAVED[how](SAMPLES[sample])) == expected


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "arrays",
    [
        {"mtx": K, "dist": [D], "image_size": (640, 480), "ret": 0.2, "rvecs": np.array([None, [1]], object)},
        {"cameraMatrix": np.asfortranarray(K), "distCoeffs": D[:, None], "imageSize": (480, 640)},
        {"Camera_matrix": K.astype(">f8"), "dist_coeffs": D, "img_shape": (480, 640, 3), "map_x": np.ones((480, 640))},
        {"K": K, "D": D, "width": 640, "height": np.uint16(480), "distortion_model": "plumb_bob"},
    ],
)
def test_an_npz_is_read_under_the_usual_names(tmp_path, save, arrays):
    assert load(tmp_path, npz(save=save, **arrays)) == CAMERA


def test_a_calibration_without_a_size_takes_the_frame_s_if_its_principal_point_fits(tmp_path):
    camera = load(tmp_path, npz(K, D))
    camera.save(tmp_path / "again.yaml")

    assert Camera.load(tmp_path / "again.yaml") == camera
    with pytest.warns(UserWarning, match="taken to be for 640 x 480"):
        assert camera.scaled_to(640, 480) == CAMERA
    for size in (1280, 960), (320, 240), (640, 360), (480, 640):
        with pytest.raises(InputError, match="principal point"):
            camera.scaled_to(*size)


def test_matlab_s_older_transposed_matrix_is_read(tmp_path):
    old = '"IntrinsicMatrix": [[612.5, 0, 0], [0, 611.25, 0], [319.75, 242.5, 1]]}'
    assert load(tmp_path, SAMPLES["matlab.json"].partition('"K"')[0] + old) == CAMERA


def test_an_upright_camera_s_size_is_not_turned(tmp_path):
    camera = load(tmp_path, "image_size: [480, 640]\nK: [600, 0, 240, 0, 600, 320, 0, 0, 1]")
    assert (camera.width, camera.height) == (480, 640)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        (KALIBR + KALIBR.replace("cam0", "cam1").replace("612.5", "700"), "cam0 is used"),
        (npz(K=K, D=D[:4, None], DIM=(640, 480)), "wrong for a fisheye"),
    ],
    ids=["rig", "no model"],
)
def test_what_has_to_be_assumed_is_said(tmp_path, content, doubt):
    with pytest.warns(UserWarning, match=f"Kamera é.txt: .*{doubt}"):
        assert load(tmp_path, content).fx == CAMERA.fx


def test_the_make_of_a_camera_is_no_lens_model(tmp_path):
    assert load(tmp_path, ROS + "model: C920\n") == CAMERA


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
    (ROS.replace("distortion_model: plumb_bob", "camera_model: equidistant"), "'equidistant' is not"),
    (ROS + "Camera_Model: Novel\n", "'novel' is not"),
    (ROS + "model_type: KANNALA_BRANDT\n", "'kannala_brandt' is not"),
    (ROS + "model: OPENCV_FISHEYE\n", "'opencv_fisheye' is not"),
    (KALIBR.replace("radtan", "fov"), "'fov' is not"),
    (KALIBR.replace("pinhole", "omni").replace("[612.5", "[0.8, 612.5"), "'omni' is not"),
    ('{"MappingCoefficients": [800, -0.0003, 0, 0], "ImageSize": [480, 640]}', "'fisheye' is not"),
    (npz(K=K, D=D[:4], fisheye=True), "'fisheye' is"),
    (npz(mtx=K.astype(object)), "pickled"),
    (npz(mtx=K, lens_dist=D), "no distortion_coeff"),
    (npz(mtx=np.zeros((1000, 1000)), save=np.savez_compressed), "short list"),
    (npz(mtx=K)[:-30], "damaged"),
    (npz_that_claims((10**6, 10**6)), "in .npz"),
    (b"\x80\x04N.", "pickle and"),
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


@st.composite
def damaged_archives(draw):
    content = npz(mtx=K, dist=D, save=draw(st.sampled_from([np.savez, np.savez_compressed])))
    at = draw(st.integers(2, len(content)))
    return content[:at] + draw(st.binary(min_size=1, max_size=1)) + content[at + 1 :]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(damaged_samples() | damaged_archives() | st.binary())
def test_any_file_gives_a_usable_camera_or_one_line_of_error(tmp_path_factory, content):
    try:
        outcome = load(tmp_path_factory.getbasetemp(), content).project([[0.1, 0.2, 1.0]])
    except InputError as error:
        outcome = str(error)
    assert "\n" not in outcome if isinstance(outcome, str) else np.isfinite(outcome).all()
