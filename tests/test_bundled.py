import runpy
import shutil
import tomllib
from pathlib import Path

import pytest

from recognizer import bundled


@pytest.mark.parametrize("home", ["recognizer", "."], ids=["wheel", "clone"])
def test_the_files_are_found_in_either_layout_without_an_installation(tmp_path, home):
    for folder in "recognizer", f"{home}/models", f"{home}/assets":
        (tmp_path / folder).mkdir()

    found = runpy.run_path(shutil.copy(bundled.__file__, tmp_path / "recognizer"))

    assert (found["MODELS"], found["ASSETS"]) == (tmp_path / home / "models", tmp_path / home / "assets")


def test_the_wheel_lists_every_package():
    root = Path(__file__).parents[1]
    listed = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    files = [*root.glob("recognizer/**/__init__.py"), *root.glob("app/**/__init__.py")]
    found = {".".join(file.parent.relative_to(root).parts).removeprefix("app.") for file in files}

    assert found == set(listed) - {"recognizer.assets", "recognizer.docs", "recognizer.models"}
