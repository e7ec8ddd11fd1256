"""No command destroys what it should not, or gives up a folder for one bad file."""

import importlib
import json
import shutil
import struct
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer.drawing import lettering, write_pdf
from recognizer.io import check_replaceable, write_picture
from recognizer.sources import Recorder
from tests.commands import PROGRAMS
from tests.sources.clips import numbered, write_clip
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
    assert f"{out}: cannot write: recognizer did not write this file as" in errors


@pytest.mark.parametrize(
    "line",
    [
        "info coffee --print x.pdf",
        "info coffee --coverage x.png",
        "calibrate --board x.pdf",
        "calibrate --board x.png",
        "track coffee --source b.jpg -o x.jpg",
        "track coffee --source b.jpg --matte-out x.mkv",
        "track coffee --source b.jpg -o x.mp4",
        "track coffee --source b.jpg --export x.gltf",
        "track coffee --source b.jpg --export x.csv",
        "depth label d.npy --fov 60 -o x.mov",
        "depth train --frames 1 --trees 1 -o x.forest",
        "train b.jpg --views 20 --keypoints 40 -o x.ferns",
        "train b.jpg --views 20 --keypoints 40 -o x.targets",
    ],
)
def test_another_programs_file_is_replaced_only_by_force_and_then_is_ours(run, line):
    np.save("d.npy", np.full((48, 64), 3000, np.uint16))
    out = Path(line.split()[-1])
    if out.suffix in (".pdf", ".png", ".jpg"):
        Image.new("RGB", (40, 30), "red").save(out)
    elif out.suffix in (".mp4", ".mkv", ".mov"):
        write_clip(out, [numbered(0)] * 3)
    else:
        out.write_text("frame,time,note\r\n" if out.suffix == ".csv" else '{"asset": {"generator": "Blender"}}')
    before = contents()

    code, _, errors = run(line)
    assert (code, "--force" in errors, contents()) == (1, True, before)

    assert [run(f"{line} --force")[0], run(line)[0]] == [0, 0]
    assert out.read_bytes() != before[out]


def test_photographs_in_an_output_folder_stay(run):
    Path("out").mkdir()
    shutil.copy("a.jpg", "out/b.jpg")

    code, _, errors = run("track coffee --source b.jpg -o out")

    assert (code, "--force" in errors, Path("out/b.jpg").read_bytes()) == (1, True, Path("a.jpg").read_bytes())


@pytest.mark.parametrize(
    "line", ["track coffee --source b.jpg -o b.jpg", "track coffee --source b.jpg -o .", "train b.jpg -o b.jpg"]
)
def test_not_even_force_replaces_an_input(run, line):
    before = contents()
    code, _, errors = run(f"{line} --force")
    assert (code, "would replace the input b.jpg" in errors, contents()) == (1, True, before)


@pytest.mark.parametrize("line", ["track coffee --source {} -o out", "depth label {} --fov 60 --labels out"])
def test_a_shorter_run_leaves_no_older_frames(run, line):
    for folder, count in ("long", 3), ("short", 2):
        Path(folder).mkdir()
        for number in range(count):
            Image.fromarray(np.full((48, 64), 3000, np.uint16)).save(f"{folder}/{number}.png")

    assert [run(line.format(folder))[0] for folder in ("long", "short")] == [0, 0]
    assert sorted(path.name for path in Path("out").iterdir()) == ["0.png", "1.png"]


@pytest.mark.parametrize(
    "line",
    [
        "track coffee --source {}",
        "track {} --source a.jpg",
        "track coffee --source a.jpg --calibration {}",
        "calibrate {}",
        "train {}",
        "depth label {}",
    ],
)
@pytest.mark.parametrize(
    "address",
    [
        "rtsp:/me:s3cret@cam",
        "rtsp//me:s3cret@cam/live",
        "me:s3cret@cam:554",
        "rtsp:/me:s3cret.cam/live",
        "http:/cam/video?user=me&pwd=s3cret",
        "rstp:/me:s3cret@x@cam",
    ],
)
def test_a_mistyped_address_never_shows_its_password(run, line, address):
    code, out, errors = run(line.format(address))
    assert (code in (1, 2), "s3cret" in out + errors) == (True, False)


@pytest.mark.parametrize(
    "line",
    [
        "info {}",
        "train {}",
        "track coffee --source {}",
        "track coffee --source a.jpg --calibration {}",
        "depth label {}",
    ],
)
@pytest.mark.parametrize(("name", "kind"), [("tone.mp3", "sound file"), ("empty.glb", "3D model")])
def test_a_sound_file_in_the_wrong_place_is_named_for_what_it_is(run, line, name, kind):
    with av.open("tone.mp3", "w") as file:
        stream, frame = (
            file.add_stream("mp3", 44100),
            av.AudioFrame.from_ndarray(np.zeros((1, 9000), np.int16), layout="mono"),
        )
        frame.sample_rate = 44100
        file.mux([*stream.encode(frame), *stream.encode()])
    scene = b'{"asset":{"version":"2.0"}} '
    Path("empty.glb").write_bytes(struct.pack("<4sIII4s", b"glTF", 2, 20 + len(scene), len(scene), b"JSON") + scene)

    code, _, errors = run(line.format(name))

    assert (code, kind in errors, "damaged" in errors) == (1, True, False), errors


@pytest.mark.parametrize("model", ["models/a.ferns", "models"])
def test_a_model_that_is_read_is_not_replaced(run, model):
    Path("models").mkdir()
    recognizer.load("coffee").save("models/a.ferns")

    code, _, errors = run(f"info {model} --extract ./models/a.ferns")

    assert (code, "would replace the input" in errors) == (1, True)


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
        tmp_path / "a.pdf": "pdf",
        tmp_path / "a.yaml": "calibration",
        tmp_path / "cut.ferns": "ferns",
        tmp_path / "a.avif": "picture",
    }
    (tmp_path / "cut.ferns").write_bytes((FIXTURES / "ferns/version-1.ferns").read_bytes()[:500])
    recognizer.Camera.guess(640, 480).save(tmp_path / "a.yaml")
    write_pdf(tmp_path / "a.pdf", np.zeros((16, 16, 3), np.uint8))
    write_picture(tmp_path / "a.avif", np.zeros((16, 16, 3), np.uint8))
    for name in "a.mp4", "a.mov", "a.mkv", "a.avi":
        with Recorder(tmp_path / name) as recorder:
            recorder.write(np.zeros((16, 16, 3), np.uint8))
        files[tmp_path / name] = "video"

    for path, own in files.items():
        check_replaceable(path, own)
        for other in {*files.values(), "scene", "script", "table"} - {own}:
            with pytest.raises(recognizer.OutputError, match="did not write"):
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
