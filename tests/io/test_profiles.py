"""Colour profiles. The right colours come from CSS's definitions of the same spaces."""

import numpy as np
import pytest
from coloraide import Color
from PIL import Image, ImageSequence, PngImagePlugin

from recognizer import read_picture
from recognizer.io.artwork import read_artwork
from recognizer.io.pictures import pixels_of
from tests.io.icc import DISPLAY_P3, LINEAR_GREY, PRESS, SRGB

GREEN = 90, 160, 100


def bgr(space, levels):
    return [255 * level for level in Color(space, list(levels)).convert("srgb").coords()][::-1]


SHOWN = bgr("display-p3", np.divide(GREEN, 255))


def read(tmp_path, image, kind, profile, **how):
    image.save(tmp_path / "a", kind, icc_profile=profile, quality=100)
    return read_picture(tmp_path / "a", **how)[-1, -1].tolist()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_a_wide_gamut_picture_is_converted(tmp_path, kind):
    assert read(tmp_path, Image.new("RGB", (16, 300), GREEN), kind, DISPLAY_P3) == pytest.approx(SHOWN, abs=5)


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_transparency_stays_and_its_paper_is_white(tmp_path, mode):
    image = Image.new("RGBA", (8, 8), (*GREEN, 51))
    image = image.quantize() if mode == "P" else image
    assert read(tmp_path, image, "PNG", DISPLAY_P3, alpha=True) == pytest.approx([*SHOWN, 51], abs=1)
    assert read(tmp_path, image, "PNG", DISPLAY_P3) == pytest.approx(np.divide(SHOWN, 5) + 204, abs=1)


@pytest.mark.parametrize(("mode", "level", "share"), [("L", 3, 3 / 255), ("LA", (51, 255), 0.2), ("I;16", 39321, 0.6)])
def test_greys_are_converted(tmp_path, mode, level, share):
    shown = read(tmp_path, Image.new(mode, (8, 8), level), "PNG", LINEAR_GREY)
    assert shown == pytest.approx(bgr("srgb-linear", [share] * 3), abs=1)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_inks_have_the_colours_of_their_press(tmp_path, kind):
    shown = read(tmp_path, Image.new("CMYK", (8, 8), (255, 0, 0, 0)), kind, PRESS)
    assert shown == pytest.approx(bgr("lab", [55, -20, -30]), abs=3)


@pytest.mark.parametrize("profile", [SRGB, PRESS, LINEAR_GREY, DISPLAY_P3[:150], b"no profile"], ids=range(5))
def test_a_profile_that_is_srgb_or_of_no_use_changes_nothing(tmp_path, profile):
    assert read(tmp_path, Image.new("RGB", (8, 8), GREEN), "PNG", profile) == list(GREEN[::-1])


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF"])
def test_each_frame_of_an_animation_is_converted(tmp_path, kind):
    black, green = (Image.new("RGB", (16, 16), colour) for colour in ("black", GREEN))
    green.save(tmp_path / "a", kind, append_images=[black, green], save_all=True, icc_profile=DISPLAY_P3, quality=100)
    with Image.open(tmp_path / "a") as image:
        for _ in range(2):
            shown = [pixels_of(frame, "a")[0, 0, :3] for frame in ImageSequence.Iterator(image)]
            np.testing.assert_allclose(shown, [SHOWN, [0, 0, 0], SHOWN], atol=5)


def with_code_points(path, kind, image, primaries, transfer):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
    stated = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
    image.save(path, kind, quality=100, **{"PNG": {"pnginfo": chunks}, "HEIF": stated, "AVIF": {}}[kind])
    if kind == "AVIF":  # Pillow writes those of sRGB.
        path.write_bytes(path.read_bytes().replace(b"nclx\0\1\0\x0d", b"nclx" + bytes([0, primaries, 0, transfer])))
    return path


@pytest.mark.parametrize("kind", ["PNG", "AVIF", "HEIF"])
@pytest.mark.parametrize(("primaries", "shown"), [(12, SHOWN), (1, GREEN[::-1])])
def test_colours_that_are_stated_without_a_profile_are_converted(tmp_path, kind, primaries, shown):
    path = with_code_points(tmp_path / "a", kind, Image.new("RGBA", (16, 300), (*GREEN, 51)), primaries, 13)
    assert read_picture(path, alpha=True)[-1, -1].tolist() == pytest.approx([*shown, 51], abs=5)


def test_an_hdr_picture_is_as_bright_as_on_an_hdr_screen(tmp_path):
    level = round(255 * Color("srgb-linear", [0.2] * 3).convert("rec2100-pq")[0])
    path = with_code_points(tmp_path / "a", "PNG", Image.new("RGB", (8, 8), (level,) * 3), 9, 16)
    assert read_picture(path)[0, 0].tolist() == pytest.approx([255 * 0.2 ** (1 / 2.4)] * 3, abs=2)


def test_a_pillow_image_is_converted_and_stays_as_it_is():
    image = Image.new("RGB", (8, 8), GREEN)
    image.info["icc_profile"] = DISPLAY_P3
    assert read_artwork(image, "a").pixels[0, 0].tolist() == pytest.approx(SHOWN, abs=1)
    assert (image.getpixel((0, 0)), image.info["icc_profile"]) == (GREEN, DISPLAY_P3)
