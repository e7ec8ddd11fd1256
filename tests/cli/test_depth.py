import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from recognizer import depth
from recognizer.depth import training
from recognizer.io.container import write_container
from recognizer.sources.depth_files import read_depth, read_labels
from recognizer_app.cli.depth import main

FIXTURES = Path(__file__).parents[1] / "fixtures" / "forest"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run recognizer-depth in a folder that holds frames/person.png."""
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    shutil.copy(FIXTURES / "person.png", "frames")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["recognizer-depth", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_label_prints_the_librarys_answer_as_json_lines_and_writes_pictures(command):
    np.save("frames/empty.npy", np.full((120, 160), 3.0))
    expected = depth.load().label(read_depth("frames/person.png"))

    code, out, _ = command("label", "frames", "--json", "--out", "coloured", "--labels", "parts")

    empty, person = map(json.loads, out.splitlines())
    assert (code, empty) == (0, {"frame": 0, "time": 0, "file": "empty.npy", "joints": {}, "confidence": {}})
    assert person["joints"]["head"] == pytest.approx(expected.joints["head"], abs=1e-4)
    np.testing.assert_array_equal(read_labels("parts/person.png"), expected.labels)
    assert (np.array(Image.open("coloured/person.png")) == depth.PART_COLOURS[1]).all(axis=2).any()


def test_intrinsics_reach_the_joints(command):
    heads = []
    for cx in (79.5, 69.5):
        _, out, _ = command("label", "frames/person.png", "--json", "--intrinsics", f"143,143,{cx},59.5")
        heads.append(json.loads(out)["joints"]["head"])
    assert heads[1][0] - heads[0][0] == pytest.approx(10 / 143 * heads[0][2], abs=0.02)


def test_a_stopped_training_resumes_to_the_same_model(command, monkeypatch):
    arguments = "train", FIXTURES / "wave.bvh", "--frames", 60, "--trees", 1
    monkeypatch.setattr(training, "CHECKPOINT_FRAMES", 50)
    assert command(*arguments, "-o", "whole.forest")[0] == 0

    def save_then_stop(model, path, save=depth.BodyModel.save, **options):
        save(model, path, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(depth.BodyModel, "save", save_then_stop)
        assert command(*arguments)[0] == 130
    assert "--resume" in command(*arguments)[2]
    assert "other options" in command(*arguments, "--resume", "--seed", 5)[2]
    assert command(*arguments, "--resume")[0] == 0
    assert Path("body.forest").read_bytes() == Path("whole.forest").read_bytes()
    assert not list(Path().glob("*.checkpoint"))


def test_train_continues_a_model_on_the_users_own_pictures(command):
    start = FIXTURES / "body-v1.forest"
    command("label", "frames", "--labels", "parts")

    code, _, _ = command("train", "--from", start, "--depth", "frames", "--labels", "parts", "-o", "mine.forest")

    before, after = depth.load(start), depth.load("mine.forest")
    assert (code, after.frames_seen) == (0, before.frames_seen + 1)
    assert after.forest.points_seen > before.forest.points_seen + 500


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("label grey.png", 1, "grey.png: this is an 8-bit picture"),
        ("label colour.png", 1, "colour.png: this is a colour picture"),
        ("label missing.png", 1, "missing.png: no such file"),
        ("label frames --model poster.ferns", 1, "poster.ferns: not a forest model: it is a ferns model"),
        ("label frames --out frames", 1, "frames: pictures would replace"),
        ("label frames --intrinsics 1,2", 2, "four numbers"),
        ("train grey.png", 1, "grey.png: not a valid BVH file"),
        ("train frames", 1, "frames: the folder holds no BVH files"),
        ("train -o nowhere/body.forest", 1, "its folder does not exist"),
        ("train --resume", 1, "body.forest.checkpoint: No such file"),
        ("train --depth frames", 2, "go together"),
        ("train --depth frames --labels .", 1, "no label picture"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, code, message):
    Image.new("L", (8, 8)).save("grey.png")
    Image.new("RGB", (8, 8)).save("colour.png")
    write_container("poster.ferns", "ferns", 1, {}, {})
    found, out, error = command(*arguments.split())
    assert (found, out, len(error.splitlines())) == (code, "", 1)
    assert message in error
