"""Videos, pictures and folders."""

import os
import struct
import sys

import cv2
import numpy as np
import pytest

from recognizer import InputError, RecognizerError, SourceError
from recognizer.io.pictures import write_picture
from recognizer.sources import Recorder, State, open_source


def numbered(index):
    """A frame that tells its number by its shade, with a white top-left corner."""
    image = np.full((48, 64, 3), 20 + 5 * index, np.uint8)
    image[:16, :16] = 255
    return image


def number_of(image):
    return round((np.median(image) - 18) / 5)


@pytest.fixture
def video(tmp_path):
    with Recorder(tmp_path / "clip.mp4", 20) as recorder:
        for index in range(40):
            recorder.write(numbered(index))
    return recorder.path


def test_a_video_gives_every_frame_with_its_time(video):
    with open_source(video) as source:
        assert (source.length, source.fps, source.live, source.continuous) == (40, 20, False, True)
        frames = list(source)
        assert (source.status.state, source.status.message, source.read()) == (State.ENDED, "", None)

    assert [number_of(frame.image) for frame in frames] == [frame.index for frame in frames] == list(range(40))
    np.testing.assert_allclose([frame.time_s for frame in frames], np.arange(40) / 20)


def test_a_video_seeks_exactly_in_both_directions_and_after_its_end(video):
    with open_source(video) as source:
        for index in (31, 7, 39, 0, 13):
            source.seek(index)
            frame = source.read()
            assert (frame.index, number_of(frame.image)) == (index, index)
            assert frame.time_s == pytest.approx(index / 20)
        source.seek(500)
        assert (source.read(), source.length) == (None, 40)
        source.seek(0)
        assert len(list(source)) == 40


@pytest.mark.parametrize(("name", "codec"), [("camcorder.ts", "mpg2"), ("raw.m4v", "mp4v"), ("raw.mjpeg", "MJPG")])
def test_a_stream_without_an_index_seeks_too(tmp_path, name, codec):
    writer = cv2.VideoWriter(str(tmp_path / name), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), 25, (64, 48))
    for index in range(40):
        writer.write(numbered(index))
    writer.release()

    with open_source(tmp_path / name) as source:
        assert (np.diff([frame.time_s for frame in source]) > 0).all()
        for index in (0, 25, 3):
            source.seek(index)
            frame = source.read()
            assert (frame.index, number_of(frame.image)) == (index, index)


@pytest.mark.parametrize(("cos", "sin", "quarter_turns_clockwise"), [(0, 1, 1), (-1, 0, 2), (0, -1, 3)])
def test_a_phones_rotation_is_honoured(video, cos, sin, quarter_turns_clockwise):
    data = bytearray(video.read_bytes())
    matrix = data.index(b"tkhd") + 44  # ISO/IEC 14496-12, 8.3.2, in 16.16 fixed point.
    struct.pack_into(">5i", data, matrix, cos << 16, sin << 16, 0, -sin << 16, cos << 16)
    video.write_bytes(data)

    with open_source(video) as source:
        image = source.read().image

    assert np.abs(image.astype(int) - np.rot90(numbered(0), -quarter_turns_clockwise)).mean() < 5


@pytest.mark.parametrize("name", ["Überraschung 猫 🎥.MP4", "100%d.mp4", "no extension", "take:2.mp4"])
def test_a_videos_name_does_not_matter(video, monkeypatch, name):
    if ":" in name and sys.platform == "win32":
        pytest.skip("Windows has no such names")
    monkeypatch.chdir(video.parent)
    video.rename(name)

    with open_source(name) as source:
        assert len(list(source)) == 40


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such names")
def test_a_name_that_is_not_unicode_is_refused_rather_than_crashing_opencv(video):
    with pytest.raises(SourceError, match="valid Unicode"):
        open_source(video.rename(video.with_name(os.fsdecode(b"caf\xe9.mp4"))))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", lambda _: b"", "empty"),
        ("cut.mp4", lambda data: data[: len(data) // 2], "not a video"),
        ("noise.avi", lambda _: np.random.default_rng(0).bytes(5000), "not a video"),
        ("notes.txt", lambda _: b"Shopping list\n" * 500, "not a video"),
    ],
)
def test_a_bad_video_is_one_error_and_no_noise(video, capfd, name, content, cause):
    path = video.with_name(name)
    path.write_bytes(content(video.read_bytes()))

    with pytest.raises(RecognizerError, match=f"{name}: .*{cause}"):
        open_source(path)

    assert capfd.readouterr() == ("", "")


def test_a_video_that_breaks_off_gives_what_it_has_and_says_so(tmp_path, capfd):
    path = tmp_path / "cut.avi"
    with Recorder(path, 20) as recorder:
        for index in range(60):
            recorder.write(np.random.default_rng(index).integers(0, 255, (96, 128, 3), np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    with open_source(path) as source:
        count = len(list(source))
        assert 5 < count == source.length < 40
        assert "may be damaged" in source.status.message
    assert capfd.readouterr() == ("", "")


def test_a_folder_is_read_in_natural_order_without_its_clutter(tmp_path):
    names = ["a.png", "shot1.png", "Shot2.PNG", "shot10.bmp", "shot11.png"]
    for index, name in enumerate(names):
        write_picture(tmp_path / name, numbered(index))
    (tmp_path / "._shot1.png").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "more.png").mkdir()

    with open_source(tmp_path) as source:
        assert (source.length, source.continuous) == (5, False)
        assert [(frame.path.name, number_of(frame.image)) for frame in source] == list(
            zip(names, range(5), strict=True)
        )
        source.seek(3)
        assert source.read().path.name == "shot10.bmp"


def test_reading_can_go_on_past_a_damaged_picture(tmp_path):
    (tmp_path / "1.png").write_bytes(b"damaged")
    write_picture(tmp_path / "2.png", numbered(2))

    with open_source(tmp_path) as source:
        with pytest.raises(InputError, match=r"1\.png"):
            source.read()
        assert source.read().index == 1


def test_a_picture_is_a_source_of_one_frame(tmp_path):
    cv2.imwrite(str(tmp_path / "one.png"), numbered(3))

    with open_source(str(tmp_path / "one.png")) as source:
        (frame,) = source

    assert (source.length, frame.index, frame.time_s) == (1, 0, 0)
    np.testing.assert_array_equal(frame.image, numbered(3))


@pytest.mark.parametrize(
    ("spec", "cause"),
    [("gone.mp4", "gone.mp4: no such file"), (".", "no pictures"), ("", "empty"), ("x" * 5000, "xxx: ")],
    ids=["missing", "empty folder", "empty name", "long name"],
)
def test_a_source_that_is_not_there_is_named(tmp_path, monkeypatch, spec, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SourceError, match=cause):
        open_source(spec)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(SourceError, match="pipe or a device"):
        open_source(tmp_path / "pipe.mp4")
