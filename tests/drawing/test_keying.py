"""Films with a green screen, or with their alpha beside their colours."""

import cv2
import numpy as np
import pytest
from PIL import Image

from recognizer import InputError
from recognizer.drawing import Film
from tests.sources.clips import write_clip

Y, X = np.indices((240, 320))
RADII = np.hypot(X - 160, Y - 120)
GREEN, BLUE, MAGENTA = (75, 170, 55), (190, 80, 40), (255, 0, 255)


def disc(edge_px=1.0):
    return np.clip((60 - RADII) / edge_px + 0.5, 0, 1)[..., None]


def filmed(path, image):
    return write_clip(path, [np.uint8(image.clip(0, 255).round())] * 2, options={"qp": "18"})


def before(screen, subject, alpha):
    """A subject in front of a screen that is lit unevenly, with a shadow and a sheen."""
    light = (1.15 - 0.6 * X / 320) * (1 - 0.3 * np.exp(-(((Y - 215) / 20) ** 2)))
    lit = screen * light[..., None] + 30 * np.exp(-((X - 30) ** 2 + (Y - 30) ** 2) / 40**2)[..., None]
    return alpha * subject + (1 - alpha) * lit + np.random.default_rng(0).normal(0, 2, lit.shape)


@pytest.mark.parametrize("edge_px", [1, 14])
@pytest.mark.parametrize("subject", [MAGENTA, (25, 20, 20), (245, 245, 245), (120, 150, 210), (0, 230, 250)])
@pytest.mark.parametrize(("screen", "key"), [(GREEN, "#00b140"), (GREEN, "#00ff00"), (BLUE, "#0047bb")])
def test_a_screen_is_taken_out_with_soft_edges_and_no_fringe(tmp_path, screen, key, subject, edge_px):
    alpha = disc(edge_px)

    keyed = Film(filmed(tmp_path / "a.mp4", before(screen, subject, alpha)), key=key).picture_at(0).astype(int)

    assert keyed[64 + edge_px / 2 < RADII].max() <= 8
    solid = 55 - edge_px / 2 > RADII
    assert keyed[solid, 3].min() == 255
    np.testing.assert_allclose(keyed[solid, :3].mean(axis=0), subject, atol=4)
    edge = np.abs(RADII - 60) < edge_px / 2 + 2
    assert np.abs(keyed[edge, 3] / 255 - alpha[edge, 0]).mean() < 0.17
    assert (keyed[..., :3].max(axis=2) <= keyed[..., 3]).all()
    channel = np.argmax(screen)
    excess = keyed[..., channel] - np.delete(keyed[..., :3], channel, axis=2).max(axis=2)
    assert np.percentile(excess[edge], 99) < 12


@pytest.mark.parametrize("hair", [(110, 180, 215), (50, 90, 190)], ids=["blond", "ginger"])
@pytest.mark.parametrize(("screen", "key"), [(GREEN, "#00b140"), (BLUE, "#0047bb")])
def test_hair_through_which_the_screen_shows_keeps_its_own_colour(tmp_path, screen, key, hair):
    strands, rng = np.zeros((480, 640), np.uint8), np.random.default_rng(1)
    for angle, length in rng.uniform((np.pi, 120), (2 * np.pi, 220), (260, 2)):
        cv2.line(strands, (320, 240), (int(320 + length * np.cos(angle)), int(240 + length * np.sin(angle))), 255, 1)
    alpha = np.maximum(cv2.resize(strands, (320, 240), interpolation=cv2.INTER_AREA) / 255, RADII < 55)
    subject, patches = np.full((240, 320, 3), hair), [(30, 220, 240), (135, 165, 220), (200, 200, 20)]
    alpha[180:, 70:250], subject[180:, 70:250] = 1, np.repeat(patches, 60, axis=0)

    keyed = Film(filmed(tmp_path / "a.mp4", before(screen, subject, alpha[..., None])), key=key).picture_at(0)

    roots = (Y < 115) & (RADII > 57) & (RADII < 80)
    assert np.abs(cv2.blur(keyed[..., 3] / 255 - alpha, (5, 5))[roots]).mean() < 0.08
    errors = cv2.blur(keyed[..., :3] - keyed[..., 3:] / 255 * subject, (5, 5))[roots]
    assert np.percentile(np.ptp(errors, axis=1), 99) < 15
    for left, colour in zip((70, 130, 190), patches, strict=True):
        np.testing.assert_allclose(keyed[186:, left + 6 : left + 54].mean(axis=(0, 1)), (*colour, 255), atol=4)


def test_a_white_border_round_a_red_sign_is_no_soft_edge():
    picture = np.full((240, 320, 3), GREEN, np.uint8)
    picture[60:180, 80:240], picture[66:174, 86:234] = 255, (20, 20, 230)

    keyed = Film(picture, key="#00b140").picture_at(0)

    assert (keyed[62:178, 82:238, 3] == 255).all()
    assert (keyed[70:170, 90:230, :3] == (20, 20, 230)).all()


@pytest.mark.parametrize("size", [(1, 1), (3, 50), (64, 64)])
@pytest.mark.parametrize(("colour", "alpha"), [(GREEN, 0), (MAGENTA, 255), ((0, 0, 0), 255)])
def test_a_picture_may_be_all_screen_or_have_none(size, colour, alpha):
    assert (Film(np.full((*size, 3), colour, np.uint8), key="#00b140").picture_at(0)[..., 3] == alpha).all()


@pytest.mark.parametrize(("name", "key", "screen"), [("a.png", "#ffffff", (255,) * 3), ("a.gif", "#00b140", GREEN)])
def test_stills_and_animations_are_keyed_and_keep_their_own_transparency(tmp_path, name, key, screen):
    picture = np.full((240, 320, 4), (*screen[::-1], 255), np.uint8)
    picture[RADII < 60], picture[:20, :20] = (*MAGENTA, 255), 0
    frames = [Image.fromarray(each) for each in (picture, picture[::-1])]
    frames[0].save(tmp_path / name, save_all=name == "a.gif", append_images=frames[1:], disposal=2)

    for shot, _ in Film(tmp_path / name, key=key).shots():
        assert (shot[RADII < 56] == (*MAGENTA, 255)).all()
        assert not shot[RADII > 64].any()


@pytest.mark.parametrize("premultiplied", [False, True])
@pytest.mark.parametrize(("layout", "join"), [("stacked", np.vstack), ("side-by-side", np.hstack)])
def test_alpha_is_taken_from_the_other_half(tmp_path, layout, join, premultiplied):
    alpha, colour = disc(30), np.array([200, 60, 240])
    halves = colour * (alpha if premultiplied else np.ones_like(alpha)), np.repeat(255 * alpha, 3, axis=2)

    picture = Film(filmed(tmp_path / "a.mp4", join(halves)), alpha=layout).picture_at(0)

    assert np.abs(cv2.blur(picture, (3, 3)) - alpha * (*colour, 255)).max() < 12
    assert picture[RADII > 80].max() <= 3
    assert (picture[RADII < 40, 3] == 255).all()


@pytest.mark.parametrize("how", [{"key": "green"}, {"alpha": "top"}, {"key": "#00ff00", "alpha": "stacked"}])
def test_wrong_options_are_refused(how):
    with pytest.raises(InputError, match=r"key|alpha"):
        Film(np.zeros((8, 8, 3), np.uint8), **how)


def test_prores_4444_keeps_a_soft_alpha(tmp_path):
    alpha, colour = disc(30), (200, 60, 240)
    straight = np.uint8(np.dstack([np.broadcast_to(colour, (240, 320, 3)), 255 * alpha]).round())
    path = write_clip(tmp_path / "a.mov", [straight] * 2, codec="prores_ks", pixels="yuva444p10le")

    np.testing.assert_allclose(Film(path).picture_at(0), alpha * (*colour, 255), atol=4)
