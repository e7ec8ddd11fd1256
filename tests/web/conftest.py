import pytest

from tools.browser import open_browser
from tools.chromium import CHROMIUM


@pytest.fixture(scope="session")
def chromium():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")


@pytest.fixture(scope="module")
def browser(chromium):
    """A page with the runtime in it."""
    with open_browser() as opened:
        yield opened
