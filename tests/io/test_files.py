import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from recognizer import InputError, OutputError
from recognizer.io.files import atomic_output, open_input


def write_then_fail(path, error):
    with atomic_output(path) as scratch:
        scratch.write_text("half")
        raise error


@pytest.mark.parametrize(
    ("error", "seen"), [(OSError(errno.ENOSPC, "No space left"), OutputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, error, seen):
    (tmp_path / "a").write_text("old")
    with pytest.raises(seen):
        write_then_fail(tmp_path / "a", error)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_a_process_killed_while_it_writes_a_model_leaves_the_old_one(tmp_path):
    (tmp_path / "a.ferns").write_text("old")
    die_after_one_member = "import zipfile, os; zipfile._ZipWriteFile.close = lambda self: os._exit(9)"
    code = f"import recognizer, sys; model = recognizer.load('coffee'); {die_after_one_member}; model.save(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "a.ferns"], check=False).returncode == 9
    assert (tmp_path / "a.ferns").read_text() == "old"


@pytest.mark.parametrize("can_rename", [True, False])
def test_a_finished_file_is_kept_and_named_if_the_old_one_is_held_open(tmp_path, monkeypatch, can_rename):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    (tmp_path / "take.mp4").write_text("old")
    (tmp_path / "take-2.mp4").write_text("other")
    for name in ["replace"] if can_rename else ["replace", "rename"]:
        monkeypatch.setattr(Path, name, refuse)

    with (
        pytest.raises(OutputError, match=r"denied.*kept as") as raised,
        atomic_output(tmp_path / "take.mp4") as scratch,
    ):
        scratch.write_text("new")

    kept = Path(str(raised.value).partition("kept as ")[2])
    assert kept.name == ("take-3.mp4" if can_rename else scratch.name)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {
        "take.mp4": "old",
        "take-2.mp4": "other",
        kept.name: "new",
    }


def test_a_folder_or_a_missing_folder_is_no_output(tmp_path):
    for path in (tmp_path, tmp_path / "absent" / "a"):
        with pytest.raises(OutputError, match="cannot write"):
            write_then_fail(path, AssertionError())


def test_an_input_past_its_limit_is_refused(tmp_path):
    (tmp_path / "a").write_text("12345")
    with pytest.raises(InputError, match="larger than the limit"):
        open_input(tmp_path / "a", 4)


def test_a_name_that_no_file_can_have_is_refused():
    with pytest.raises(InputError, match="null"):
        open_input("a\0b", 4)


def test_a_replaced_file_keeps_its_permissions_and_a_read_only_one_stays(tmp_path, monkeypatch):
    (path := tmp_path / "a").touch(0o600)
    before = path.stat().st_mode
    with atomic_output(path) as scratch:
        scratch.write_text("new")
    assert (path.stat().st_mode, path.read_text()) == (before, "new")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything.
    with pytest.raises(OutputError, match="read-only"):
        write_then_fail(path, AssertionError())
