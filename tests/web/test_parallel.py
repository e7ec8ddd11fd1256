"""The runtime's search has the files and the thresholds of Python's. Change the two together."""

import importlib
import re
from pathlib import Path

import pytest

import recognizer
import recognizer_app.web

LIBRARY, RUNTIME = Path(recognizer.__file__).parent, Path(recognizer_app.web.__file__).parent / "runtime"
ONLY_IN_PYTHON = {"__init__", "events", "optics", "shortlist", "stock", "timing"}
MODULES = [
    path.relative_to(LIBRARY).with_suffix("").as_posix()
    for folder in ("features", "tracking")
    for path in sorted((LIBRARY / folder).rglob("*.py"))
    if path.stem not in ONLY_IN_PYTHON
]
NUMBER = re.compile(r"^(?:export )?const ([A-Z_]+) = ([\d_.e-]+);", re.MULTILINE)


@pytest.mark.parametrize("module", MODULES)
def test_a_module_has_its_twin_and_their_numbers_agree(module):
    python = vars(importlib.import_module(f"recognizer.{module.replace('/', '.')}"))
    web = {name: float(value) for name, value in NUMBER.findall((RUNTIME / f"{module}.js").read_text("utf-8"))}
    assert web == {name: python.get(f"_{name}", python.get(name, value)) for name, value in web.items()}
