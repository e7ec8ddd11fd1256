import subprocess
import sys
import tracemalloc
import warnings

import cv2
import numpy as np
import pytest
from PIL import Image

from recognizer import InputError, OutputError, read_picture
from recognizer.io.pictures import write_picture
from recognizer.sources import read_depth
from tests.staging import asset


@pytest.fixture(scope="module")
def bgr():
    return cv2.resize(asset("coffee"), (90, 60), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("RGB", "PNG"),
        ("P", "GIF"),
        ("CMYK", "JPEG"),
        ("RGBA", "WEBP"),
        ("RGB", "AVIF"),
        ("RGB", "HEIF"),
        ("RGB", "TIFF"),
    ],
)
def test_any_encoding_under_any_name_has_the_same_tones(tmp_path, bgr, mode, kind):
    Image.fromarray(bgr[..., ::-1]).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        tmp_path / "\u732b \xe9.png", kind, quality=95
    )
    assert cv2.absdiff(read_picture(tmp_path / "\u732b \xe9.png"), bgr).mean() < 5


def test_exif_orientation_is_applied(tmp_path, bgr):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(bgr[..., ::-1])).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read_picture(tmp_path / "a.png"), bgr)


@pytest.mark.parametrize(("white", "dtype"), [(65_535, np.uint16), (4095, np.uint16), (1, np.float32)])
def test_deep_grey_is_scaled_not_clipped(tmp_path, white, dtype):
    Image.fromarray((np.array([[0, 0.2, 0.8]]) * white).astype(dtype)).save(tmp_path / "a.tif")
    assert read_picture(tmp_path / "a.tif")[0, :, 0].tolist() == [0, 51, 204]


def test_transparency_is_white_paper(tmp_path):
    Image.fromarray(np.array([[[0, 0, 0, 0], [255, 0, 0, 255], [0, 0, 0, 128]]], np.uint8)).save(tmp_path / "a.png")
    assert read_picture(tmp_path / "a.png")[0].tolist() == [[255, 255, 255], [0, 0, 255], [127, 127, 127]]


def test_bad_files_are_named_with_their_cause(tmp_path, bgr):
    write_picture(tmp_path / "cut.png", bgr)
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:2000])
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.png").write_text("hello")
    (tmp_path / "huge.png").write_bytes(b"P5 12000 12000 255 ")
    (tmp_path / "vast.png").write_bytes(b"P5 90000 90000 255 ")
    causes = {
        "cut": "truncated",
        "empty": "empty",
        "text": "not a picture",
        "huge": "120 mega",
        "vast": "120 mega",
        "absent": "No such",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=rf"{name}\.png: .*{cause}"):
            read_picture(tmp_path / f"{name}.png")
    with pytest.raises(OutputError, match="extension"):
        write_picture(tmp_path / "a.xyz", bgr)


def test_without_the_extra_heic_names_it(tmp_path, bgr):
    Image.fromarray(bgr).save(tmp_path / "a.heic")
    code = "import sys; sys.modules['pillow_heif'] = None; import recognizer; recognizer.read_picture(sys.argv[1])"
    assert (
        ".[heic]"
        in subprocess.run([sys.executable, "-c", code, tmp_path / "a.heic"], capture_output=True, text=True).stderr
    )


def test_real_files_load_upright_and_with_their_tones(data):
    pictures = {path.name: read_picture(path) for path in (data / "planar" / "formats").iterdir()}
    assert all(picture.std() > 5 for picture in pictures.values())
    twins = [
        ("cmyk.jpg", "cmyk_rgb_twin.jpg"),
        ("palette.gif", "rgb.png"),
        ("rgb.avif", "rgb.png"),
        ("palette_alpha.png", "rgba.png"),
    ]
    for one, other in [*twins, *((f"exif_orientation_{n}.jpg", "exif_orientation_1.jpg") for n in range(2, 9))]:
        assert cv2.absdiff(pictures[one], pictures[other]).mean() < 12, one


def test_a_tall_deep_picture_has_one_white_and_takes_little_more_memory_than_its_result(tmp_path):
    values = np.repeat(np.linspace(0, 4095, 6001).astype(np.uint16)[:, None], 200, axis=1)
    Image.fromarray(values).save(tmp_path / "tall.png")
    tracemalloc.start()
    picture = read_picture(tmp_path / "tall.png")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(picture[..., 0], values * (255 / 4095), atol=0.51)
    assert peak < 2 * picture.nbytes


def test_reading_leaves_the_warning_filters_alone(tmp_path, monkeypatch):
    """They belong to the whole process, and readers run on threads."""
    Image.new("I;16", (8, 8)).save(tmp_path / "a.png")
    filters, opened, seen = warnings.filters, Image.open, []
    monkeypatch.setattr(Image, "open", lambda *a, **k: seen.append(warnings.filters is filters) or opened(*a, **k))
    read_picture(tmp_path / "a.png"), read_depth(tmp_path / "a.png")
    assert seen == [True, True]
