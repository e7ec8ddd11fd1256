import pytest

from tests.chromium import require_chromium
from tools.browser import open_browser


@pytest.fixture(scope="module")
def browser():
    """A page with the runtime in it."""
    require_chromium()
    with open_browser() as opened:
        yield opened
