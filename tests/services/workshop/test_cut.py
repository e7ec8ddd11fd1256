import numpy as np
import pytest

import recognizer
from recognizer_app.services.workshop.cut import Cut, Stroke

CUT = Cut(
    (0.5, 0, 1, 0.5), "#ff0000", (Stroke(False, 0.1, ((0.5, 0.25), (1, 0.25))), Stroke(True, 0.1, ((0.9, 0.25),)))
)


@pytest.mark.parametrize("width", [200, 5000])
def test_the_mask_fits_the_crop_at_any_resolution(width):
    picture = np.zeros((width // 2, width, 3), np.uint8)

    mask = CUT.mask_for(picture)

    assert mask.shape == CUT.cropped(picture).shape[:2] == (width // 4, width // 2)
    assert [mask[width // 8, round(share * width / 2)] for share in (0.1, 0.8, 0.98)] == [0, 255, 0]
    assert mask[0].all()


def test_transparency_is_printed_on_the_background():
    picture = np.tile(np.uint8([200, 0, 0, 102]), (4, 4, 1))

    assert CUT.printed(picture).tolist() == [[[80, 0, 153]] * 2] * 2
    assert Cut(background="none").printed(picture)[0, 0].tolist() == [233, 153, 153]


@pytest.mark.parametrize(("ink", "ground"), [(255, 0), (0, 255)])
def test_artwork_without_a_background_is_printed_on_the_one_that_it_was_trained_on(ink, ground):
    logo = np.full((200, 200, 4), ink, np.uint8)
    logo[..., 3] = np.pad(np.kron(np.random.default_rng(0).integers(0, 2, (16, 16)), np.full((10, 10), 255)), 20)
    trained = recognizer.train(logo, recognizer.TrainingOptions(keypoints=50, views=40), background=None)

    assert Cut(background="none").printed(logo)[0, 0, 0] == ground == pytest.approx(trained.picture[0, 0, 0], abs=5)


@pytest.mark.parametrize("change", [{"crop": (0.5, 0, 0.5, 1)}, {"crop": (0, 0, 2, 1)}, {"background": "mauve"}])
def test_an_impossible_cut_is_refused(change):
    assert Cut.from_json(CUT.to_json()) == CUT
    with pytest.raises(ValueError, match="crop"):
        Cut.from_json(CUT.to_json() | change)
