"""What the tests in headless Chromium need, and are skipped without."""

from pathlib import Path

import pytest

from tools.web.chromium import CHROMIUM, open_tab

THREE = Path(__file__).parents[1] / "node_modules" / "three"

needs_three = pytest.mark.skipif(not THREE.is_dir(), reason="needs `npm install`")


def require_chromium():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")


def new_tab(*flags):
    require_chromium()
    return open_tab(*flags)
