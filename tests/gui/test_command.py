"""The `recognizer` command, in a process of its own."""

import ctypes
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

from recognizer_app.gui import requirements

MAIN = "from recognizer_app.cli.desktop import main; main()"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's libraries and signals")


def run(*arguments, code=MAIN, env=None):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, env=env, timeout=60)


def test_help_needs_no_qt():
    result = run("--help", code=f"import sys; sys.modules['PyQt6'] = None; {MAIN}")

    assert (result.returncode, result.stderr) == (0, "")
    assert "--source" in result.stdout


def test_an_address_in_the_place_of_a_model_is_refused_without_its_password():
    result = run("rtsp://me:secret@127.0.0.1/live")

    assert result.returncode == 2
    assert "goes after --source" in result.stderr
    assert "secret" not in result.stdout + result.stderr


@linux_only
def test_no_display_is_one_line():
    hidden = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE", "XDG_RUNTIME_DIR"
    result = run("--source", "demo", env={name: value for name, value in os.environ.items() if name not in hidden})

    assert result.returncode == 1
    assert result.stderr.startswith("error: there is no display")
    assert result.stderr.count("\n") == 1


@linux_only
def test_a_library_that_will_not_load_is_one_line_that_names_its_package(tmp_path):
    (tmp_path / "libEGL.so.1").touch()  # Found before the system's, and no library.
    result = run("--source", "demo", env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})

    assert result.returncode == 1
    assert "sudo apt install libegl1" in result.stderr
    assert result.stderr.count("\n") == 1


@linux_only
def test_a_missing_x11_library_is_named(monkeypatch):
    def load(name):
        if "cursor" in name:
            raise OSError(name)

    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(ctypes, "CDLL", load)

    assert "sudo apt install libxcb-cursor0 (" in requirements.platform_failure()


@linux_only
@pytest.mark.parametrize("ending", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_no_process_outlives_the_app(ending, seeded, home, until):
    arguments = [sys.executable, "-X", "importtime", "-c", MAIN, "hubble", "--source", "demo"]
    with (home / "log").open("w") as log, psutil.Popen(arguments, stderr=log) as app:
        until(lambda: app.poll() is not None or "hubble" in (home / "app.json").read_text())
        children = app.children(recursive=True)
        app.send_signal(ending)
    until(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))

    assert children
    assert [target["name"] for target in json.loads((home / "app.json").read_text())["targets"]] == ["coffee", "hubble"]
    imported = (home / "log").read_text()
    assert "Traceback" not in imported
    assert "recognizer.tracking" in imported
    assert "recognizer.depth" not in imported
    assert "recognizer.forest" not in imported
