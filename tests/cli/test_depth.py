import json
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pythonosc.osc_bundle import OscBundle

from recognizer import depth
from recognizer.depth import training
from recognizer.depth.synthetic.poses import standing_pose
from recognizer.io.container import write_container
from recognizer.sources import open_source
from recognizer.sources.depth_files import read_depth, read_labels
from recognizer_app.cli.depth import main
from tests.depth.scenes import staged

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
    assert (code, empty) == (
        0,
        {"frame": 0, "time": 0, "file": "empty.npy", "joints": {}, "confidence": {}, "people": []},
    )
    assert person["joints"]["head"] == pytest.approx(expected.joints["head"], abs=1e-4)
    np.testing.assert_array_equal(read_labels("parts/person.png"), expected.labels)
    assert (np.array(Image.open("coloured/person.png")) == depth.PART_COLOURS[1]).all(axis=2).any()


def test_intrinsics_reach_the_joints(command):
    heads = []
    for cx in (79.5, 69.5):
        _, out, _ = command("label", "frames/person.png", "--json", "--intrinsics", f"143,143,{cx},59.5")
        heads.append(json.loads(out)["joints"]["head"])
    assert heads[1][0] - heads[0][0] == pytest.approx(10 / 143 * heads[0][2], abs=0.02)


def test_several_people_keep_their_ids_in_json_osc_and_video(command):
    Path("two").mkdir()
    frame = staged([(standing_pose(), 0.7, 0, 0), (standing_pose(), -0.7, 0, 0)], 3).depth
    np.save("two/0.npy", frame)
    np.save("two/1.npy", frame[:, ::-1])  # The larger of the two, who comes first, is now on the other side.
    np.save("two/2.npy", np.zeros((240, 320)))

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        code, out, error = command("label", "two", "--people", 3, "--json", "--osc", address, "--out", "x.mp4")
        bundles = [[(m.address, *m.params) for m in OscBundle(listener.recv(65536))] for _ in range(3)]

    records = [json.loads(line) for line in out.splitlines()]
    assert (code, "Nobody" in error) == (0, False)
    assert [[(one["id"], one["joints"]["head"][0] < 0) for one in record["people"]] for record in records] == [
        [(1, True), (2, False)],
        [(2, False), (1, True)],
        [],
    ]
    first = records[1]["people"][0]
    assert records[1]["joints"] == first["joints"]
    assert bundles[1][0] == pytest.approx(("/recognizer/people", 1, 0.033333, 2, 2, 1))
    head = "/recognizer/joint/head", 2, *first["smoothed_joints"]["head"], first["confidence"]["head"]
    assert (bundles[1][1], len(bundles[1])) == (pytest.approx(head), 31)
    assert bundles[2][1:] == [("/recognizer/person_lost", 2), ("/recognizer/person_lost", 1)]
    with open_source("x.mp4") as video:
        assert [frame.image.shape for frame in video] == 3 * [(240, 320, 3)]
    assert len(json.loads(command("label", "two/0.npy", "--json")[1])["people"]) == 1


@pytest.mark.parametrize(
    ("store", "flags"),
    [
        (lambda mm: np.where(mm > 0, mm * 5, 65535), "--depth-scale 1/5000"),
        (lambda mm: mm * 5, "--depth-scale 5000"),
        (lambda mm: mm * 4, "--depth-scale 0.25mm"),
        (np.fliplr, "--mirrored"),
        (np.rot90, "--rotate 90"),
        (lambda mm: np.rot90(np.fliplr(mm), -1), "--rotate -90 --mirrored"),
    ],
)
def test_frames_as_they_come_give_the_same_joints(command, store, flags):
    stored = store(read_depth("frames/person.png"))
    Image.fromarray(stored.astype(np.uint16)).save("stored.png")

    _, out, _ = command("label", "stored.png", "--json", "--labels", "parts", *flags.split())

    assert json.loads(out)["people"] == json.loads(command("label", "frames", "--json")[1])["people"] != []
    assert stored[read_labels("parts/stored.png") > 0].min() > 0  # Labels line up with the file.


@pytest.mark.parametrize(
    ("store", "advice"),
    [
        (lambda mm: mm * 5, "Somebody is found with --depth-scale 1/5000"),
        (np.rot90, "Somebody is found with --rotate 90"),
        (lambda mm: mm * 0 + 2500, "Depths were from 2.5 to 2.5 m. If that is wrong"),
        (lambda mm: mm * 0 + 25000, "suggests another unit"),
        (lambda mm: mm * 0, "There was no reading"),
    ],
)
def test_a_run_without_anybody_says_what_may_help(command, store, advice):
    np.save("stored.npy", store(read_depth("frames/person.png")))
    code, out, error = command("label", "stored.npy")
    assert (code, out) == (0, "stored.npy: nobody\n")
    assert advice in " ".join(error.split())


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
        ("label frames --out frames", 1, "would replace the input frames"),
        ("label frames --intrinsics 1,2", 2, "four numbers"),
        ("label frames --depth-scale 0.25", 2, "needs a unit, as in 0.25mm"),
        ("label frames --depth-scale 1/0", 2, "a length above 0"),
        ("label frames --depth-scale 3m", 1, "to a metre"),
        ("label frames --rotate 45", 2, "90, 180 or 270"),
        ("label frames --osc 9000", 1, "expected HOST:PORT"),
        ("label frames --out x.webm", 1, "a video's name must end in"),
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
