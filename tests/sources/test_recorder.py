import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from recognizer import InputError, OutputError
from recognizer.sources import Recorder, open_source


def flat(shade, shape=(48, 64, 3)):
    return np.full(shape, shade, np.uint8)


def images_of(path):
    with open_source(path) as source:
        return [frame.image for frame in source]


def shades_of(path):
    return [round(image.mean() / 20) * 20 for image in images_of(path)]


@pytest.mark.parametrize("name", ["out.mp4", "Grüße 100%.MOV", "out.mkv", "out.avi"])
def test_the_video_replaces_the_old_file_only_when_it_is_complete(tmp_path, capfd, name):
    path = tmp_path / name
    path.write_bytes(b"old")

    with Recorder(path, 29.97002997) as recorder:
        for shade in (40, 80, 120):
            recorder.write(flat(shade))
        assert path.read_bytes() == b"old"

    assert shades_of(path) == [40, 80, 120]
    assert list(tmp_path.iterdir()) == [path]
    assert capfd.readouterr() == ("", "")


def test_frames_of_other_sizes_and_kinds_are_fitted_without_stretching(tmp_path):
    with Recorder(tmp_path / "out.mp4") as recorder:
        recorder.write(flat(200, (97, 129, 3)))
        recorder.write(flat(200, (400, 200)))
        recorder.write(flat(200, (24, 32, 4)))

    odd, tall, small = images_of(recorder.path)
    assert odd.shape == tall.shape == small.shape == (96, 128, 3)
    assert np.flatnonzero(tall[48, :, 1] > 100).tolist() == list(range(40, 88))
    assert min(odd.min(), small.min()) > 180


@pytest.mark.parametrize(
    ("times", "shades"),
    [
        ([5.0, 5.11, 5.19, 5.31], [20, 40, 60, 80]),
        ([0, 0.3, 0.4], [20, 20, 20, 40, 60]),
        ([0, 0.01, 0.02, 0.1], [20, 80]),
        ([0, 3600, 3600.1], [20] * 11 + [40, 60]),
        ([9, 9.1, 0, 0.1], [20, 40, 60, 80]),
    ],
    ids=["jitter", "dropped frames", "fast camera", "long pause", "loop"],
)
def test_timed_frames_play_at_their_true_speed(tmp_path, times, shades):
    with Recorder(tmp_path / "out.mp4", 10) as recorder:
        for index, time_s in enumerate(times):
            recorder.write(flat(20 + 20 * index), time_s)

    assert shades_of(recorder.path) == shades


def test_an_interrupted_recording_is_kept(tmp_path):
    def record():
        with Recorder(tmp_path / "out.mp4") as recorder:
            recorder.write(flat(100))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record()

    assert shades_of(tmp_path / "out.mp4") == [100]


def test_no_frames_make_no_file(tmp_path):
    with Recorder(tmp_path / "out.mp4") as recorder, pytest.raises(InputError, match="uint8"):
        recorder.write(np.zeros((48, 64)))

    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "cause"), [("out.gif", r"\.mp4"), ("absent/out.mp4", "No such file")])
def test_a_bad_path_fails_before_the_first_frame(tmp_path, name, cause):
    with pytest.raises(OutputError, match=cause):
        Recorder(tmp_path / name)


def test_a_disk_that_fills_up_ends_the_recording_and_keeps_it(tmp_path, monkeypatch):
    with Recorder(tmp_path / "out.mp4") as recorder:
        recorder.write(flat(40))
        recorder.write(flat(80))
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=500_000))
        with pytest.raises(OutputError, match="the disk is full; the first 2 frames were saved"):
            recorder.write(flat(120))
        with pytest.raises(OutputError, match="has ended"):
            recorder.write(flat(120))

    assert shades_of(recorder.path) == [40, 80]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_writes_that_the_system_refuses_are_reported_and_leave_the_old_file(tmp_path):
    script = """if True:
        import resource, numpy, recognizer.sources
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        for name in "out.mp4", "out.mkv", "out.avi":
            for frames in 5, 200:  # The first fails only as FFmpeg's buffer is flushed, on closing.
                try:
                    with recognizer.sources.Recorder(name) as recorder:
                        for seed in range(frames):
                            recorder.write(numpy.random.default_rng(seed).integers(0, 255, (120, 160, 3), "uint8"))
                except recognizer.OutputError as error:
                    print(error)
    """
    (tmp_path / "out.mp4").write_bytes(b"old")

    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120)

    expected = [f"out.{kind}: cannot write: File too large" for kind in ("mp4", "mkv", "avi") for _ in range(2)]
    assert (done.stdout.splitlines(), done.stderr) == (expected, "")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out.mp4", b"old")]
