import os
from pathlib import Path

import pytest
from hypothesis import settings

import recognizer

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real, third-party evaluation data, which is no part of the project."""
    folder = Path(os.environ.get("RECOGNIZER_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the evaluation data is absent; set RECOGNIZER_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def coffee():
    """The bundled model of that name."""
    return recognizer.load("coffee")


@pytest.fixture(scope="session")
def astronaut():
    return recognizer.load("astronaut")


@pytest.fixture(autouse=True)
def no_compile_notice(monkeypatch):
    """A command run in this process would otherwise speak up in whichever later test first compiles a kernel."""
    monkeypatch.setattr("recognizer_app.cli.common.on_first_compile", lambda notify: None)
    monkeypatch.setattr("recognizer_app.cli.common.compile_on_all_cores", lambda: None)
