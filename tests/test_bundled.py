import runpy
import shutil

import pytest

from recognizer import bundled


@pytest.mark.parametrize("home", ["recognizer", "."], ids=["wheel", "clone"])
def test_the_files_are_found_in_either_layout_without_an_installation(tmp_path, home):
    for folder in "recognizer", f"{home}/models", f"{home}/assets":
        (tmp_path / folder).mkdir()

    found = runpy.run_path(shutil.copy(bundled.__file__, tmp_path / "recognizer"))

    assert (found["MODELS"], found["ASSETS"]) == (tmp_path / home / "models", tmp_path / home / "assets")
