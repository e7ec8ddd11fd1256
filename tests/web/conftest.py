import pytest

from tests.chromium import require_chromium
from tools.web.browser import open_browser


@pytest.fixture(scope="module")
def browser():
    """A page with the runtime in it."""
    require_chromium()
    with open_browser() as opened:
        yield opened
