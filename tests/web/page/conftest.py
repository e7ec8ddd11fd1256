"""Each browser is started once. A test takes `visitor` for Chromium alone, and `anyone` for all three engines."""

import os
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest

from tests.chromium import new_tab
from tests.web.page.visitor import Host, Visitor
from tools.web.engines import ENGINES, Chromium, missing_programs, open_engine


@pytest.fixture(scope="session")
def camera_file(tmp_path_factory):
    """What Chromium's own fake camera plays."""
    return tmp_path_factory.mktemp("camera") / "clip.y4m"


@pytest.fixture(scope="session")
def engines(camera_file):
    with ExitStack() as stack:

        @cache
        def opened(name):
            if name != "chromium":
                return stack.enter_context(open_engine(name))
            camera = "--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera_file}"
            sound = "--mute-audio", "--autoplay-policy=user-gesture-required"  # As on iOS, each element needs a tap.
            return Chromium(stack.enter_context(new_tab(*camera, *sound)))

        yield opened


@contextmanager
def _visiting(engine, folder):
    host = Host(folder / "site")
    with host.server:
        try:
            yield Visitor(engine, folder, host)
            uncaught = engine.evaluate("window.uncaught")
        finally:
            host.release()
            engine.open("about:blank")
    assert not uncaught


@pytest.fixture
def visitor(engines, tmp_path):
    with _visiting(engines("chromium"), tmp_path) as visiting:
        visiting.tab = visiting.engine.tab
        yield visiting
    uncaught, visiting.tab.exceptions = visiting.tab.exceptions, []
    assert not uncaught


@pytest.fixture(params=ENGINES)
def anyone(request, engines, tmp_path):
    if missing := missing_programs(request.param):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs {' and '.join(missing)}; .ci/run names Debian's packages")
    with _visiting(engines(request.param), tmp_path) as visiting:
        yield visiting
