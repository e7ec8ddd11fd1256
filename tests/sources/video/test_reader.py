import os
import struct
import subprocess
import sys
import wave
from fractions import Fraction

import cv2
import numpy as np
import pytest

from recognizer import RecognizerError, SourceError
from recognizer.sources import Recorder, State, open_source
from tests.sources.clips import number_of, numbered, remux, write_clip

NUMBERED = [numbered(index) for index in range(40)]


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


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("camcorder.ts", "mpeg2video", "yuv420p"),
        ("raw.m4v", "mpeg4", "yuv420p"),
        ("raw.h264", "libx264", "yuv420p"),
        ("raw.mjpeg", "mjpeg", "yuvj420p"),
        ("reordered.avi", "libx264", "yuv420p"),
        ("old.avi", "mpeg4", "yuv420p"),
        ("reordered.mkv", "libx264", "yuv420p"),
        ("av1.mp4", "libsvtav1", "yuv420p"),
        ("edit.mov", "prores", "yuv422p10le"),
    ],
)
def test_every_kind_of_video_plays_and_seeks(tmp_path, name, codec, pixels):
    images = [cv2.resize(image, (64, 64)) for image in NUMBERED]
    with open_source(write_clip(tmp_path / name, images, fps=25, codec=codec, pixels=pixels, gop_size=12)) as source:
        np.testing.assert_allclose([frame.time_s for frame in source], np.arange(40) / 25, atol=1e-3)
        for index in (0, 25, 3, 39):
            source.seek(index)
            frame = source.read()
            assert (frame.index, number_of(frame.image), frame.time_s) == (index, index, pytest.approx(index / 25))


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
def test_a_name_that_is_not_unicode_opens(video):
    with open_source(video.rename(video.with_name(os.fsdecode(b"caf\xe9.mp4")))) as source:
        assert len(list(source)) == 40


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", lambda _: b"", "empty"),
        ("cut.mp4", lambda data: data[: data.index(b"mdat") + 20], "not a video"),  # Within the first frame.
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


def test_a_flip_is_honoured(video):
    data = bytearray(video.read_bytes())
    struct.pack_into(">i", data, data.index(b"tkhd") + 44, -1 << 16)
    video.write_bytes(data)

    with open_source(video) as source:
        assert np.abs(source.read().image.astype(int) - numbered(0)[:, ::-1]).mean() < 5


def test_uneven_frames_keep_their_times_and_numbers_through_a_seek(tmp_path):
    times = np.cumsum([0, *np.random.default_rng(0).choice([0.02, 0.05, 0.3], 39)]).tolist()

    with open_source(write_clip(tmp_path / "phone.mp4", NUMBERED, times=times, gop_size=8)) as source:
        for index in (30, 9, 17):
            source.seek(index)
            frame = source.read()
            assert (number_of(frame.image), frame.time_s) == (index, pytest.approx(times[index]))
        source.seek(0)
        np.testing.assert_allclose([frame.time_s for frame in source], times, atol=1e-6)


@pytest.mark.parametrize("name", ["dvd.mpg", "hdv.mp4"])
def test_pixels_are_made_square(tmp_path, name):
    squeezed = cv2.ellipse(np.zeros((96, 96, 3), np.uint8), (48, 48), (27, 36), 0, 0, 360, (255, 255, 255), -1)
    write_clip(tmp_path / name, [squeezed] * 9, fps=25, codec="mpeg2video", sample_aspect_ratio=Fraction(4, 3))

    with open_source(tmp_path / name) as source:
        disc = source.read().image[..., 1] > 127

    assert disc.shape == (96, 128)
    assert disc.any(axis=0).sum() == pytest.approx(disc.any(axis=1).sum(), abs=1)


def test_a_clip_trimmed_without_encoding_starts_at_its_cut_and_is_whole(tmp_path):
    def earlier(packet, _):
        packet.pts, packet.dts = (ticks - round(1.25 / packet.time_base) for ticks in (packet.pts, packet.dts))
        return packet

    with open_source(remux(write_clip(tmp_path / "all.mp4", NUMBERED), tmp_path / "cut.mp4", earlier)) as source:
        assert source.length == 15
        frames = list(source)
        assert source.status.message == ""
        source.seek(4)
        assert number_of(source.read().image) == 29

    assert [number_of(frame.image) for frame in frames] == list(range(25, 40))
    np.testing.assert_allclose([frame.time_s for frame in frames], np.arange(15) / 20)


def test_a_bad_packet_is_skipped_with_one_warning(video, capfd):
    def spoil(packet, number):
        if number in (12, 20):
            packet.update(b"\xff" * packet.size)
        return packet

    with open_source(remux(video, video.with_name("bad.mp4"), spoil)) as source:
        times, messages = zip(*[(frame.time_s, source.status.message) for frame in source], strict=True)
        (warning,) = {*messages, source.status.message} - {""}

    np.testing.assert_allclose(times, np.delete(np.arange(40), [12, 20]) / 20)
    assert "bad.mp4: is damaged at about" in warning
    assert capfd.readouterr() == ("", "")


def test_two_streams_that_were_joined_run_on(tmp_path):
    part = write_clip(tmp_path / "part.ts", NUMBERED, fps=25, codec="mpeg2video").read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)

    with open_source(tmp_path / "joined.ts") as source:
        np.testing.assert_allclose([frame.time_s for frame in source], np.arange(80) / 25, atol=1e-3)


def test_interlaced_frames_have_no_combs(tmp_path):
    woven = np.zeros((10, 64, 160, 3), np.uint8)
    for field in range(20):
        woven[field // 2, field % 2 :: 2, 6 * field : 6 * field + 20] = 255
    write_clip(tmp_path / "tape.mp4", list(woven), options={"x264-params": "tff=1", "crf": "5"})

    with open_source(tmp_path / "tape.mp4") as source:
        frames = list(source)
        source.seek(6)
        assert source.read().time_s == pytest.approx(0.3)

    np.testing.assert_allclose([frame.time_s for frame in frames], np.arange(10) / 20)
    assert np.abs(np.diff(woven.astype(int), axis=1)).mean() > 15
    assert max(np.abs(np.diff(frame.image.astype(int), axis=0)).mean() for frame in frames[1:-1]) < 1


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)], ids=["PQ", "HLG"])
def test_hdr_looks_as_on_an_ordinary_screen(tmp_path, transfer, grey, white):
    """The signals are those of an 18% grey card and of white paper in ITU-R BT.2408, table 1."""
    bars = np.repeat(np.rint(255 * np.array([0, grey, white, 0.9])), 16).astype(np.uint8)
    image = np.broadcast_to(bars[None, :, None], (48, 64, 3)).copy()
    write_clip(tmp_path / "hdr.mp4", [image], pixels="yuv420p10le", color_trc=transfer, color_primaries=9, colorspace=9)

    with open_source(tmp_path / "hdr.mp4") as source:
        shown = source.read().image[24, 8::16].astype(int)

    np.testing.assert_allclose(shown[:3, 1], [0, 255 * (26 / 203) ** (1 / 2.4), 232], atol=6)
    assert shown[3, 1] > shown[2, 1] + 8
    assert np.ptp(shown, axis=1).max() <= 3


def test_sound_alone_is_no_video(tmp_path):
    with wave.open(str(tmp_path / "song.wav"), "wb") as song:
        song.setparams((1, 2, 8000, 0, "NONE", ""))
        song.writeframes(bytes(8000))

    with pytest.raises(SourceError, match="not a video"):
        open_source(tmp_path / "song.wav")


def test_opencv_is_loaded_before_pyav_or_its_windows_would_hang():
    script = "import sys, recognizer.sources; names = list(sys.modules); print(names.index('cv2') < names.index('av'))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "True\n"
