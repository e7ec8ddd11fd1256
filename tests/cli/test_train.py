import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer.io.frames import to_grey
from recognizer.io.pictures import write_picture
from recognizer_app.cli.train import main
from tests.staging import ASSETS, asset, run_main


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ASSETS / "chelsea.jpg", "poster.jpg")
    return lambda *arguments: run_main(main, ["--views", 40, *arguments], capsys)


def test_the_model_goes_beside_the_picture_with_a_summary(train):
    code, out, err = train("poster.jpg", "--width", "21,5cm", "--training", "discriminative", "--ferns", 10)
    model = recognizer.load("poster.ferns")
    assert (code, err) == (0, "")
    assert (model.name, model.width_m, model.summary.training, model.summary.ferns) == (
        "poster",
        pytest.approx(0.215),
        "discriminative",
        10,
    )
    assert all(
        label in out for label in ("Keypoints", "Dense size", "Sparse size", "Sparsity", "Recognition", "Rating")
    )


def test_a_bad_picture_keeps_its_old_model_and_the_others_are_trained(train, tmp_path):
    write_picture("blank.png", np.zeros((200, 200), np.uint8))
    (tmp_path / "out").mkdir()
    recognizer.load("coffee").save("out/blank.ferns")
    code, _, err = train("blank.png", "poster.jpg", "-o", "out")
    assert (code, err.count("\n"), err.startswith("error: blank.png: the picture is blank")) == (1, 1, True)
    assert recognizer.load("out/blank.ferns").name == "coffee"
    assert recognizer.load("out/poster.ferns").name == "poster"


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["absent.png"], 1, "absent.png: No such file"),
        (["."], 1, "give -o NAME.targets"),
        ([".", "-o", "poster.ferns"], 1, "give -o NAME.targets"),
        ([".", "-o", "absent/a.targets"], 1, "a.targets: cannot write"),
        ([".", "-o", "a.targets", "--background", "plaid"], 1, "must be a colour"),
        ([".", "-o", "a.targets", "--mask", "absent.png"], 1, "absent.png: No such file"),
        ([".", "-o", "a.targets", "--name", "a"], 2, "--name is for one picture"),
        (["poster.jpg", "--mask", ASSETS / "astronaut.jpg"], 1, "another shape"),
        (["poster.jpg", "--height", "tall"], 1, "--height"),
        (["poster.jpg", "-o", "absent/a.ferns"], 1, "a.ferns: cannot write"),
        (["poster.jpg", "-o", "poster.jpg"], 1, "would replace the input poster.jpg"),
        (["poster.jpg", "poster.png"], 1, "poster.ferns: cannot write: another output has the same name"),
        (["poster.jpg", "--width", "21"], 1, "unit"),
        (["poster.jpg", "--tests", "40"], 2, "tests must be"),
        (["poster.jpg", "--lambda", "1", "--size-kb", "100"], 2, "not both"),
        ([], 2, "IMAGE"),
    ],
)
def test_a_mistake_gets_one_line(train, arguments, code, cause):
    ended, out, err = train(*arguments)
    assert (ended, out, err.count("\n"), cause in err) == (code, "", 1, True)


def test_a_mask_and_a_height_reach_the_model(train):
    write_picture("mask.png", np.tile(np.repeat(np.uint8([255, 255, 255, 0]), 113), (300, 1)))
    code, out, _ = train("poster.jpg", "--mask", "mask.png", "--width", "20cm", "--height", "20cm")
    assert (code, "20 cm wide and 20 cm high, 75% of it within the mask" in out) == (0, True)
    assert recognizer.load("poster.ferns").print_size == pytest.approx((0.2, 0.2))


def test_white_ink_on_nothing_is_refused_with_the_flag_that_helps(train):
    ink = np.where(to_grey(asset("astronaut")) > 128, 255, 0).astype(np.uint8)
    Image.fromarray(np.dstack([np.full_like(ink, 255), ink])).save("logo.png")
    code, _, err = train("logo.png")
    assert (code, err.count("\n"), "--background none" in err) == (1, 1, True)
    assert train("logo.png", "--background", "none")[0] == 0


def test_a_folder_gives_a_collection_and_a_short_table(train, tmp_path):
    (tmp_path / "shop" / "inner").mkdir(parents=True)
    for name in "cat.jpg", "inner/cat.jpg":
        shutil.copy("poster.jpg", tmp_path / "shop" / name)
    (tmp_path / "shop" / "torn.png").write_text("no picture")
    code, out, err = train("shop", "--jobs", 1)
    assert (code, recognizer.Collection.load("shop.targets").names) == (1, ("cat", "inner/cat"))
    assert err.endswith("torn.png: not a picture in a known format\n")
    assert all(text in out for text in ("2 trained now", "Skipped      1: torn", "Weakest", "cat, inner/cat"))

    (tmp_path / "shop" / "torn.png").unlink()
    code, out, _ = train("shop", "-o", "shop.targets")
    assert (code, "0 trained now, and 2 before" in out) == (0, True)


def test_a_name_cannot_steer_the_terminal(train):
    assert "\\x1b[2J[red]" in train("poster.jpg", "--name", "\x1b[2J[red]")[1]


def test_the_picture_commands_load_neither_qt_nor_the_depth_mode():
    code = (
        "import sys, recognizer_app.cli.train, recognizer_app.cli.track, recognizer_app.cli.info; print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert modules & {"recognizer.rating", "PyQt6", "recognizer.depth", "recognizer.forest", "sklearn"} == {
        "recognizer.rating"
    }
