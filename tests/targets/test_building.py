import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

import recognizer
from recognizer import Cancelled, InputError, TrainingOptions
from recognizer.targets import building, collectionfile
from recognizer.targets.folders import named_pictures
from recognizer.targets.packed import Packed
from tests.staging import ASSETS, FIXTURES

HASTY = TrainingOptions(views=20, keypoints=40)


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop").mkdir()
    for name in "chelsea", "coffee":
        shutil.copy(ASSETS / f"{name}.jpg", "shop")


def update(options=HASTY, **how):
    return recognizer.train_collection("shop", "shop.targets", options, processes=1, **how)


def test_names_are_paths_within_the_folder_and_stay_unique():
    for name in "a/x.jpg", "a/x.PDF", "a/in/x.jpg", "a/v1.2.png", "a/.hidden/y.jpg", "a/notes.txt", "b/in/x.jpg":
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert set(named_pictures(["a"])) == {"x.jpg", "x.PDF", "in/x", "v1.2"}
    assert set(named_pictures(["a", "b", "b"], but="a/x.PDF")) == {"x", "a/in/x.jpg", "b/in/x.jpg", "v1.2"}


def test_only_what_is_new_or_changed_is_trained_again():
    assert update().trained == ("chelsea", "coffee")
    written = Path("shop.targets").stat().st_mtime_ns
    assert (update().trained, Path("shop.targets").stat().st_mtime_ns) == ((), written)

    Path("shop/chelsea.jpg").rename("shop/cat.jpg")
    shutil.copy(ASSETS / "astronaut.jpg", "shop/coffee.jpg")
    done = update()
    assert (done.trained, done.removed) == (("coffee",), ("chelsea",))
    assert [(model.name, model.size) for model in done.collection] == [("cat", (451, 300)), ("coffee", (512, 512))]
    assert update(replace(HASTY, seed=1)).trained == ("cat", "coffee")
    assert sorted(path.name for path in Path().iterdir()) == ["shop", "shop.targets"]


@pytest.mark.parametrize("labelled", [True, False])
def test_a_run_without_the_mask_and_the_width_takes_neither_from_a_target(monkeypatch, labelled):
    monkeypatch.setattr(building, "TrainingOptions", lambda: HASTY)  # The defaults.
    Path("shop/coffee.jpg").rename("coffee.jpg")
    Image.fromarray(np.tile(np.arange(451) > 100, (300, 1))).save("mask.png")
    with monkeypatch.context() as first_release:
        if not labelled:
            first_release.setattr(Packed, "with_origin", lambda self, **_: self)
        update(mask="mask.png", width_m=0.2)
    Path("coffee.jpg").rename("shop/coffee.jpg")

    for options in HASTY, replace(HASTY, seed=1):
        done = update(options)
        assert (done.collection["chelsea"].width_m, done.collection["chelsea"].mask.all()) == (0.2, False)
        assert (done.trained, bool(done.skipped)) == (("coffee",), options != HASTY or not labelled)
    assert "has a mask and a size; give that again" in done.skipped["chelsea"]
    forced = update(force=True).collection["chelsea"]
    assert (forced.width_m, forced.mask) == (None, None)


def add(*pictures, **how):
    return recognizer.train_collection(pictures, "shop.targets", HASTY, processes=1, **how)


def test_a_run_adds_and_a_target_leaves_only_with_its_picture_from_a_given_folder():
    Path("shop/back").mkdir()
    Path("shop/coffee.jpg").rename("shop/back/coffee.jpg")
    update()
    shutil.copy(ASSETS / "astronaut.jpg", "new.jpg")
    Path("shop/chelsea.jpg").unlink()
    assert add("new.jpg").collection.names == ("back/coffee", "chelsea", "new")

    Path("new.jpg").unlink()
    for given in "shop/back", Path("shop/back/coffee.jpg").absolute():
        done = add(given)
        assert (done.collection.names, done.trained, done.removed) == (("back/coffee", "chelsea", "new"), (), ())
    done = update()
    assert (done.collection.names, done.removed) == (("back/coffee", "new"), ("chelsea",))


def test_another_picture_of_the_same_name_replaces_a_target_only_by_force():
    update()
    shutil.copy(ASSETS / "astronaut.jpg", "coffee.jpg")
    done = add("coffee.jpg", "shop/chelsea.jpg")
    assert (done.collection["coffee"].size, "--force" in done.skipped["coffee"]) == ((600, 400), True)
    assert add("coffee.jpg", force=True).collection["coffee"].size == (512, 512)


def test_a_saved_or_released_collection_keeps_its_targets_and_tells_of_no_folder():
    update().collection.save("copy.targets")
    assert b"shop/" not in Path("copy.targets").read_bytes()

    shutil.copy(FIXTURES / "targets/version-1.targets", "shop.targets")
    before = recognizer.Collection.load("shop.targets").names
    assert set(update().collection.names) == {*before, "chelsea", "coffee"}


def test_pictures_that_swap_names_during_the_training_do_not_keep_each_others():
    def swap(report):
        if report.stage == "Training":
            for old, new in ("chelsea", "x"), ("coffee", "chelsea"), ("x", "coffee"):
                Path(f"shop/{old}.jpg").rename(f"shop/{new}.jpg")

    with pytest.raises(InputError, match="renamed during the training"):
        update(progress=swap)
    assert [(model.name, model.size) for model in update().collection] == [
        ("chelsea", (600, 400)),
        ("coffee", (451, 300)),
    ]


def test_a_picture_that_has_gone_bad_keeps_its_model():
    update()
    Path("shop/coffee.jpg").write_text("torn")
    Path("shop/empty.png").touch()
    done = update()
    assert (done.collection.names, list(done.skipped)) == (("chelsea", "coffee"), ["coffee", "empty"])
    assert done.skipped["empty"] == f"{Path('shop/empty.png')}: the file is empty"


def test_a_damaged_model_is_trained_again():
    update()
    whole = Path("shop.targets").read_bytes()
    with zipfile.ZipFile("shop.targets") as archive:
        at = archive.getinfo("models/1.ferns").header_offset + 500
    Path("shop.targets").write_bytes(whole[:at] + bytes(50) + whole[at + 50 :])
    assert (update().trained, Path("shop.targets").read_bytes()) == (("coffee",), whole)


def test_another_file_is_not_replaced():
    Path("shop.targets").write_text("my notes")
    with pytest.raises(InputError, match="not a collection of targets; to train afresh, remove it"):
        update()


def test_too_many_pictures_are_refused_before_any_is_read(monkeypatch):
    monkeypatch.setattr(collectionfile, "MAX_TARGETS", 1)
    with pytest.raises(InputError, match="limited to 1 targets"):
        update(progress=pytest.fail)


def test_what_was_trained_before_a_cancel_is_kept():
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        update(cancel=cancel, progress=lambda report: report.fraction > 0 and cancel.set())
    assert (Path("shop.targets").exists(), update().trained) == (False, ("coffee",))


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_the_command_leaves_no_process_behind_and_loses_no_finished_model(ending):
    for number in range(12):  # Other bytes, so that each is trained.
        Path(f"shop/{number}.jpg").write_bytes((ASSETS / "chelsea.jpg").read_bytes() + bytes(1 + number))
    program = [sys.executable, "-c", "from recognizer_app.cli.train import main; main()"]
    arguments = ["shop", "--views", "20", "--keypoints", "40", "--jobs", "2"]
    with subprocess.Popen(program + arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as command:
        while not (finished := list(Path().glob(".shop.targets.training/[!.]*"))) and command.poll() is None:
            time.sleep(0.01)
        children = psutil.Process(command.pid).children()
        os.killpg(command.pid, signal.SIGINT) if ending == "Ctrl-C" else command.kill()
        errors = command.communicate(timeout=60)[1]  # This ends when the children have closed stderr too.
    assert (len(children) >= 2, command.returncode) == (True, 130 if ending == "Ctrl-C" else -signal.SIGKILL)
    assert "Traceback" not in errors
    done = update()
    assert (len(done.collection), len(done.trained) <= 14 - len(finished)) == (14, True)
