"""No command destroys what it should not, or gives up a folder for one bad file."""

import importlib
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

import recognizer
from recognizer.drawing import lettering
from recognizer.io import check_replaceable, write_picture
from recognizer.sources import Recorder
from tests.commands import PROGRAMS
from tests.staging import ASSETS, FIXTURES, run_main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in "a.jpg", "b.jpg":
        shutil.copy(ASSETS / "coffee.jpg", name)

    def run(line):
        program, *arguments = line.split()
        return run_main(importlib.import_module(PROGRAMS[f"recognizer-{program}"]).main, arguments, capsys)

    return run


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "train b.jpg -o a.jpg",  # What a shell makes of -o *.jpg.
        "train b.jpg -o x.ferns",
        "train b.jpg -o x.targets",
        "info coffee --extract x.ferns",
        "info coffee --coverage x.png",
        "info coffee --print x.pdf",
        "track coffee --source b.jpg -o x.mp4",
        "track coffee --source b.jpg -o x.png",
        "track coffee --source b.jpg --export x.csv",
        "track coffee --source b.jpg --export x.gltf",
        "calibrate --board x.pdf",
        "calibrate --source b.jpg -o x.json",
    ],
)
def test_a_file_of_another_kind_is_not_replaced(run, line):
    if not (out := Path(line.split()[-1])).exists():
        out.write_text('{"name": "my notes"}')
    before = contents()

    code, _, errors = run(line)

    assert (code, errors.count("\n"), contents()) == (1, 1, before)
    assert f"{out}: cannot write: that would replace a file that is not" in errors


@pytest.mark.parametrize("model", ["models/a.ferns", "models"])
def test_a_model_that_is_read_is_not_replaced(run, model):
    Path("models").mkdir()
    recognizer.load("coffee").save("models/a.ferns")

    code, _, errors = run(f"info {model} --extract ./models/a.ferns")

    assert (code, "would replace an input" in errors) == (1, True)


@pytest.mark.parametrize(
    "line",
    [
        "info coffee --extract x.ferns --coverage x.png --print x.pdf",
        "track coffee --source b.jpg -o x.mp4 --export x.csv --export x.glb --export x.gltf",
    ],
)
def test_an_empty_file_and_then_an_earlier_result_are_replaced(run, line):
    outputs = [Path(word) for word in line.split() if word.startswith("x.")]
    for path in outputs:
        path.touch()

    assert [run(line)[0], run(line)[0]] == [0, 0]
    assert all(path.stat().st_size for path in outputs)


def test_each_kind_may_replace_only_itself(tmp_path):
    files = {
        FIXTURES / "ferns/version-1.ferns": "ferns",
        FIXTURES / "targets/version-1.targets": "targets",
        FIXTURES / "forest/rings-v1.forest": "forest",
        FIXTURES / "pictures/card.pdf": "pdf",
        FIXTURES / "calibration/version-1.yaml": "calibration",
        ASSETS / "coffee.jpg": "picture",
        tmp_path / "cut.ferns": "ferns",
        tmp_path / "a.avif": "picture",
        tmp_path / "excel.csv": "table",
    }
    (tmp_path / "cut.ferns").write_bytes((FIXTURES / "ferns/version-1.ferns").read_bytes()[:500])
    (tmp_path / "excel.csv").write_text('"frame";"time";"file"\r\n', "utf-16")
    write_picture(tmp_path / "a.avif", np.zeros((16, 16, 3), np.uint8))
    for name in "a.mov", "a.mkv", "a.avi":
        with Recorder(tmp_path / name) as recorder:
            recorder.write(np.zeros((16, 16, 3), np.uint8))
        files[tmp_path / name] = "video"

    for path, own in files.items():
        check_replaceable(path, own)
        for other in {*files.values(), "scene"} - {own}:
            with pytest.raises(recognizer.OutputError, match="not a"):
                check_replaceable(path, other)


def test_a_folder_is_read_past_a_bad_picture(run):
    Path("a2.jpg").write_bytes(Path("a.jpg").read_bytes()[:900])
    Path("c.jpg").touch()

    code, out, errors = run("track coffee --source . --json")

    assert [json.loads(line)["file"] for line in out.splitlines()] == ["a.jpg", "b.jpg"]
    assert (code, [line.split(": ")[1] for line in errors.splitlines()]) == (1, ["a2.jpg", "c.jpg"])


def test_a_folder_of_depth_frames_is_read_past_a_bad_one(run):
    Path("1.npy").write_text("not an array")
    np.save("2.npy", np.full((48, 64), 3000, np.uint16))

    code, out, errors = run("depth label . --json --fov 60")

    assert (code, json.loads(out)["file"], "1.npy: cannot be read" in errors) == (1, "2.npy", True)


def test_an_older_opencv_in_the_place_of_ours_is_named(run, monkeypatch):
    monkeypatch.setattr(cv2, "__version__", "4.12.0")
    monkeypatch.delattr(cv2, "FontFace")
    lettering.label.cache_clear()

    code, _, errors = run("track coffee --source a.jpg -o x.mp4")

    assert (code, errors.count("\n"), Path("x.mp4").exists()) == (1, 1, False)
    assert "needs OpenCV 5, but another package has put 4.12.0" in errors
