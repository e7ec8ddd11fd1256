import errno
import subprocess
import sys
from types import SimpleNamespace

import pytest

from recognizer import Progress
from recognizer_app.cli import common

PROGRAM = """
import sys
from recognizer_app.cli.common import new_app
from recognizer_app.cli.common import run
app = new_app()
@app.command()
def command():
    {}
{}
run(app)
"""


@pytest.mark.parametrize(
    ("body", "before", "code", "said"),
    [
        ("raise MemoryError", "", 1, "error: there is not enough memory"),
        ("print('result')", "sys.stdout = None", 0, ""),
        (f"sys.platform = 'win32'; raise OSError({errno.EINVAL}, 'A closed pipe on Windows')", "", 0, ""),
    ],
)
def test_a_fault_of_the_machine_gets_no_traceback(body, before, code, said):
    program = PROGRAM.format(body, before)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n"), said in done.stderr) == (code, bool(said), True)


def test_ctrl_c_during_the_imports_is_quiet_and_other_errors_are_not():
    programs = (f"import recognizer_app.cli; raise {kind}" for kind in ("KeyboardInterrupt", "ImportError"))
    said = [subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).stderr for code in programs]
    assert [b"Traceback" in text for text in said] == [False, True]


def test_a_slow_first_step_does_not_count_towards_the_time_left(monkeypatch):
    clock, said = iter([0, 0, 40, 50]), []
    monkeypatch.setattr(common, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(common, "say", said.append)

    with common.long_progress("museum") as show:
        for fraction in (0, 0.001, 0.334):
            show(Progress("Comparing", fraction))

    assert said == ["museum: Comparing, about 20 s left"]
