import io
import os

import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer import InputError
from recognizer.io.artwork import read_artwork
from tests.staging import ASSETS, QUICK

RGBA = np.random.default_rng(0).integers(256, size=(6, 9, 4), dtype=np.uint8)


def png(image, **how):
    image.save(stream := io.BytesIO(), "PNG", **how)
    return stream.getvalue()


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_every_form_of_a_picture_gives_the_same_pixels(mode):
    image = Image.fromarray(RGBA).convert(mode)
    data, channels = png(image), [2, 1, 0, 3] if image.has_transparency_data else [2, 1, 0]
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)

    with os.fdopen(reading, "rb") as pipe:
        for form in (image, Image.open(io.BytesIO(data)), data, bytearray(data), memoryview(data), pipe):
            pixels = read_artwork(form, "a").pixels
            np.testing.assert_array_equal(pixels, np.asarray(image.convert("RGBA"))[..., channels])


def test_a_pillow_image_is_turned_upright_and_left_as_it_was():
    (exif := Image.Exif())[0x0112] = 6
    image = Image.open(io.BytesIO(png(Image.fromarray(RGBA), exif=exif)))

    np.testing.assert_array_equal(read_artwork(image, "a").pixels, np.rot90(RGBA, -1)[..., [2, 1, 0, 3]])
    np.testing.assert_array_equal(image, RGBA)


def test_a_model_is_named_after_the_file_behind_its_picture_which_stays_open():
    path = ASSETS / "chelsea.jpg"
    with path.open("rb") as file, Image.open(path) as image:
        models = [recognizer.train(form, QUICK) for form in (file, image, path.read_bytes())]
        assert not file.closed

    assert [model.name for model in models] == ["chelsea", "chelsea", "target"]
    assert len({model.store.values.tobytes() for model in models}) == 1


def test_what_holds_no_picture_is_one_line():
    data = png(Image.fromarray(RGBA))
    (closed := io.BytesIO(data)).close()
    (used := io.BytesIO(data)).read()
    (closed_image := Image.open(io.BytesIO(data))).close()
    cases = [
        (io.StringIO("words"), 'open it with "rb"'),
        (closed, "cannot be read.*closed file"),
        (used, "no bytes to read"),
        (closed_image, "closed image"),
        (data[:60], "truncated"),
        (b"poster.png", "not a picture"),
        (Image.new("RGB", (0, 0)), "no pixels"),
        ([[1, 2]], "must be a path.*got list"),
    ]
    for picture, line in cases:
        with pytest.raises(InputError, match=f"^target: .*{line}"):
            recognizer.train(picture)
