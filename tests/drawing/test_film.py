import numpy as np
import pytest
from PIL import Image

from recognizer import InputError
from recognizer.drawing.film import Film
from tests.io.test_pages import pdf, svg
from tests.sources.clips import beeps, number_of, numbered, write_clip


@pytest.mark.parametrize("name", ["film.mp4", "film.gif", "film.png", "film.webp"])
def test_a_film_plays_at_its_own_speed_repeats_and_goes_back(tmp_path, name):
    path, images = tmp_path / name, [numbered(index) for index in range(5)]
    if name == "film.mp4":
        write_clip(path, images, fps=10)
    else:
        first, *rest = map(Image.fromarray, images)
        first.save(path, save_all=True, append_images=rest, duration=100, lossless=True)
    film = Film(path)

    assert [number_of(film.picture_at(index / 30)) for index in range(40)] == [i // 3 % 5 for i in range(40)]
    assert [number_of(film.picture_at(time_s)) for time_s in (0.05, 3600.25, 0.15)] == [0, 2, 1]
    film.close()


def test_a_leap_past_the_end_may_land_on_the_last_frame(tmp_path):
    film = Film(write_clip(tmp_path / "film.mp4", [numbered(index) for index in range(5)], fps=10))
    assert [number_of(film.picture_at(time_s)) for time_s in (0.95, 0.96, 1.05)] == [4, 4, 0]
    film.close()


def test_each_frame_of_an_animation_has_its_own_time_as_in_a_browser(tmp_path):
    first, *rest = (Image.fromarray(numbered(index)) for index in range(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[500, 0, 200])
    film = Film(tmp_path / "a.gif")

    assert [number_of(film.picture_at(time_s)) for time_s in (0.45, 0.55, 0.65, 0.85)] == [0, 1, 2, 0]
    film.close()


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "aac"), ("a.mov", "pcm_s16le")])
@pytest.mark.parametrize(("frames", "sound_s", "length_s"), [(1, 5, 5), (10, 6, 6), (10, 1.1, 1), (10, 0.4, 1)])
def test_the_last_frame_waits_for_the_sound(tmp_path, name, codec, frames, sound_s, length_s):
    images = [numbered(index) for index in range(frames)]
    film = Film(write_clip(tmp_path / name, images, fps=10, sound=(codec, beeps(sound_s, [0]))))

    assert film.cue_at(0).period_s > length_s - 0.05  # Before any picture is asked for, too.
    assert [number_of(film.picture_at(length_s + each)) for each in (-0.06, 0.06)] == [frames - 1, 0]
    assert film.cue_at(0).period_s == pytest.approx(length_s, abs=0.05)
    film.close()


@pytest.mark.parametrize(
    ("name", "codec", "pixels"), [("a.webm", "libvpx-vp9", "yuva420p"), ("a.mov", "qtrle", "argb")]
)
def test_a_videos_transparency_is_kept(tmp_path, name, codec, pixels):
    image = np.full((48, 64, 4), 200, np.uint8)
    image[..., 3] = np.where(np.arange(64) < 32, 255, 0)
    film = Film(write_clip(tmp_path / name, [image] * 2, codec=codec, pixels=pixels))

    np.testing.assert_allclose(film.picture_at(0)[20, [10, 50]], [(200, 200, 200, 255), (0, 0, 0, 0)], atol=4)
    film.close()


@pytest.mark.parametrize(("name", "data"), [("a.pdf", pdf()), ("a.svg", svg())], ids=["pdf", "svg"])
def test_a_page_is_a_still_with_its_transparency(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)

    assert Film(tmp_path / name).picture_at(9)[300, [600, 1800]].tolist() == [[0, 0, 255, 255], [0, 0, 0, 0]]


@pytest.mark.parametrize("name", ["bad.png", "bad.mp4", "absent.pdf", "absent.gif", "absent.mov"])
def test_a_bad_file_is_refused_at_once(tmp_path, name):
    for each in "bad.png", "bad.mp4":
        (tmp_path / each).write_text("nothing")

    with pytest.raises(InputError, match=name):
        Film(tmp_path / name)
