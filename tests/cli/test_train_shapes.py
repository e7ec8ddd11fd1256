import json
import shutil
from pathlib import Path

import pytest

import recognizer
from recognizer import Box, Cone, Cylinder
from recognizer_app.cli import info, train
from tests.staging import run_main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("cans").mkdir()
    shutil.copy(recognizer.bundled_files("can").picture, "cans/label.jpg")
    shutil.copytree(recognizer.bundled_files("box").picture, "tea")
    return lambda line, command=train: run_main(
        command.main, ["--views=30"] * (command is train) + line.split(), capsys
    )


@pytest.mark.parametrize(
    ("line", "path", "shape", "words"),
    [
        ("cans/label.jpg --cylinder 6,6cm --width 10.37cm", "cans/label", Cylinder(0.066), "goes 180 degrees round"),
        ("cans/label.jpg --cone 8,5cm,60mm --height 9cm", "cans/label", Cone(0.085, 0.06), "goes all the way round"),
        ("tea/ --box 8x10x3.5cm", "tea", Box(0.08, 0.1, 0.035), "a box of 8 cm x 10 cm x 3.5 cm"),
    ],
)
def test_a_solid_is_trained_with_the_options_given_and_described(run, line, path, shape, words):
    code, out, err = run(f"{line} --keypoints 150 --size-kb 120")
    model = recognizer.load(f"{path}.ferns")
    assert (code, err, words in out) == (0, "", True)
    assert (model.shape, len(model.keypoints), model.file_bytes() <= 120_000) == (shape, 150, True)


@pytest.mark.parametrize(
    ("option", "keypoints", "most_kb"), [("--keypoints 400", 400, 720), ("--size-kb 360", 800, 360)]
)
def test_only_the_defaults_that_were_not_given_are_doubled(run, option, keypoints, most_kb):
    assert run(f"cans/label.jpg --cylinder 6.6cm --views 90 {option}")[0] == 0
    model = recognizer.load("cans/label.ferns")
    assert len(model.keypoints) == keypoints
    assert most_kb / 2 < model.file_bytes() / 1000 <= most_kb


def test_a_folder_of_labels_is_a_collection_of_cans(run):
    assert run("cans --cylinder 66mm -o shelf.targets --jobs 1")[0] == 0
    assert recognizer.Collection.load("shelf.targets").shapes == (Cylinder(0.066),)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("cans/label.jpg --cylinder 6.6", "--cylinder: '6.6' has no unit"),
        ("cans/label.jpg --cylinder 6.6cm --width 30cm", "wider than its cylinder"),
        ("cans --cylinder 6.6cm --width 30cm", "wider than its cylinder"),
        ("cans/label.jpg --cone 9cm,6cm", "--height"),
        ("cans/label.jpg --cone 9,6cm --height 9cm", "top and bottom diameters"),
        ("cans/label.jpg --cone 9cm,6 --height 9cm", "no unit"),
        ("cans/label.jpg --cone 9cm,6cm --cylinder 6cm", "only one of"),
        ("cans/label.jpg --box 8x10x3cm", "needs a folder"),
        ("cans --box 8x10x3cm", "named after its faces"),
        ("tea --box 8x10cm", "width, height and depth"),
        ("tea --box 8x10x3.5", "no unit"),
        ("tea --box 8x10x7cm", "right.jpg: its proportions do not fit"),
        ("tea --box 8x10x3.5cm --width 8cm", "takes no --width"),
        ("tea --box 8x10x3.5cm -o a.targets", "a model of its own"),
    ],
)
def test_a_bad_shape_is_one_line_and_writes_nothing(run, line, words):
    before = set(Path().rglob("*"))
    code, out, err = run(line)
    assert (code > 0, out, err.count("\n"), words in err) == (True, "", 1, True), err
    assert set(Path().rglob("*")) == before


def test_json_has_the_shape_and_a_bundled_solid_prints_from_its_artwork(run):
    record = json.loads(run("can --json --print bundled.pdf", info)[1])
    assert (record["shape"], record["wrap_degrees"]) == ({"kind": "cylinder", "diameter_m": 0.066}, 360)
    assert run("can --print given.pdf --artwork cans/label.jpg", info)[0] == 0
    assert Path("given.pdf").read_bytes() == Path("bundled.pdf").read_bytes()
