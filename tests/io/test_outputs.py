import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from recognizer import Camera, OutputError
from recognizer.drawing import write_pdf
from recognizer.io import FrameFolder, Suffixes, check_replaceable, hide_passwords, refuse_clashes, write_picture
from recognizer.io.pictures import read_picture
from recognizer.sources import Recorder, open_source

GREY = np.full((16, 16, 3), 100, np.uint8)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing():
    return sorted(path.relative_to("out").as_posix() for path in Path("out").rglob("*.*"))


def film(names, **how):
    with FrameFolder("out", **how) as folder:
        for name in names:
            folder.write(f"{name}.png", GREY)


@pytest.mark.parametrize("suffix", Suffixes.PICTURES)
def test_a_picture_of_ours_reads_and_is_ours_until_it_is_edited(suffix):
    write_picture(path := Path(f"a{suffix}"), GREY)
    check_replaceable(path, "picture")
    np.testing.assert_allclose(read_picture(path), GREY, atol=3)

    data = bytearray(path.read_bytes())
    data[20] ^= 1  # An edit in place, which leaves the seal where it is.
    path.write_bytes(data)
    with pytest.raises(OutputError, match="--force"):
        check_replaceable(path, "picture")


def test_a_pdf_of_ours_is_ours_until_something_is_added():
    write_pdf("a.pdf", GREY)
    check_replaceable("a.pdf", "pdf")
    Path("a.pdf").write_bytes(Path("a.pdf").read_bytes() + b"%%EOF\n")
    with pytest.raises(OutputError, match="--force"):
        check_replaceable("a.pdf", "pdf")


@pytest.mark.parametrize("name", ["a.yaml", "a.xml", "a.json"])
def test_a_calibration_of_ours_is_ours_until_a_number_is_changed(name):
    (camera := Camera(500, 500, 320, 240, 640, 480)).save(name)
    check_replaceable(name, "calibration")
    assert Camera.load(name) == camera

    Path(name).write_bytes(Path(name).read_bytes().replace(b"500.", b"510."))
    with pytest.raises(OutputError, match="--force"):
        check_replaceable(name, "calibration")
    assert Camera.load(name).fx == 510


@pytest.mark.parametrize("durable", [False, True])
@pytest.mark.parametrize("suffix", Suffixes.RECORDINGS)
def test_a_video_of_ours_plays_and_is_ours_until_it_is_cut_or_tagged(suffix, durable):
    with Recorder(path := Path(f"a{suffix}"), durable=durable) as recorder:
        for _ in range(9):
            recorder.write(GREY)
    check_replaceable(path, "video")
    with open_source(path) as video:
        assert (len(list(video)), video.status.message) == (9, "")

    data = path.read_bytes()
    for edited in data[:-100], data.replace(b"x264", b"mine"):
        path.write_bytes(edited)
        with pytest.raises(OutputError, match="--force"):
            check_replaceable(path, "video")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_clashes_under_any_of_its_names(link):
    Path("a").write_text("input")
    link("a", "b")
    with pytest.raises(OutputError, match=r"b: .* replace the input a"):
        refuse_clashes(["b"], ["a"])
    for outputs in ["a", "b"], ["new.png", "./New.PNG"]:
        with pytest.raises(OutputError, match="another output"):
            refuse_clashes(outputs)
    refuse_clashes(["c", "d"], ["a", "b"])


def test_a_run_replaces_our_frames_and_nothing_else():
    film("0123")
    Image.new("RGB", (8, 8)).save("out/3.png")  # A frame that was retouched.
    write_picture("out/snapshot.png", GREY)
    film("s", single=True)
    assert len(listing()) == 6

    film("0")

    assert listing() == ["0.png", "3.png", "s.png", "snapshot.png"]


def test_a_retouched_frame_of_a_video_is_refused_before_the_run():
    film(["000000", "000001", "000002"])
    Image.new("RGB", (8, 8)).save("out/000001.png")
    with pytest.raises(OutputError, match=r"000001\.png.*--force"):
        FrameFolder("out")
    for force in True, False:
        film(["000000"], force=force)
    assert listing() == ["000000.png", "000001.png"]


def test_an_unfinished_run_is_kept_apart_from_a_finished_one():
    film("012")
    with pytest.warns(UserWarning, match="new ones are in out.unfinished"), pytest.raises(ZeroDivisionError):
        film(1 // number for number in (1, 0))
    assert listing() == ["0.png", "1.png", "2.png", "unfinished/1.png"]


def test_a_frame_that_is_an_input_is_not_cleared_away():
    film("01")
    with pytest.raises(OutputError, match="the input"):
        film("0", inputs=["out/1.png"], force=True)


@pytest.mark.parametrize(
    "text",
    [
        r"C:\art\logo@2x.png: the file is empty",
        "art/logo@2x.png: no such file",
        "rtsp://phone:554/live: the camera refuses the user name or the password",
        "http://[::1]:8080/video: the stream has ended",
        "http://phone: the stream has ended",
        "a camera's address must start with rtsp://, http:// or https://",
        "Serving on http://127.0.0.1:8765/",
        "12:30@home.png: the file is empty",
    ],
)
def test_a_message_without_a_password_stays_whole(text):
    if os.name != "nt":
        Path("12:30@home.png").touch()
    elif text.startswith("12:"):
        pytest.skip("Windows has no such names")
    assert hide_passwords(text) == text


def test_a_password_with_spaces_is_hidden():
    assert hide_passwords("rtsp:/me:my s3cret@cam: no such file") == "rtsp:/...@cam: no such file"
