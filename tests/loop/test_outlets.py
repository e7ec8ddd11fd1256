import threading
from types import SimpleNamespace

import pytest

from recognizer import OutputError
from recognizer_app.loop.outlets import Outlets

VIDEO, CAMERA = (SimpleNamespace(continuous=True, live=live) for live in (False, True))
FOLDER = SimpleNamespace(continuous=False, live=False)


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


def test_the_caller_the_drawing_and_the_writing_run_at_once():
    meeting, written = threading.Barrier(3, timeout=60), []

    with Outlets() as outlets:
        outlets.film(lambda: "first", lambda picture: (meeting.wait(), written.append(picture)), VIDEO)
        outlets.film(lambda: (meeting.wait(), "second")[1], written.append, VIDEO)
        meeting.wait()

    assert written == ["first", "second"]


@pytest.mark.parametrize(("source", "most"), [(VIDEO, 4), (CAMERA, 1), (FOLDER, 0)])
def test_pictures_are_written_in_order_and_few_wait(source, most):
    written = []

    with Outlets() as outlets:
        for index in range(200):
            outlets.film(lambda index=index: index, written.append, source)
            assert index + 1 - len(written) <= most

    assert written == list(range(200))


@pytest.mark.parametrize("stage", ["drawing", "writing"])
@pytest.mark.parametrize("frames", [4, 100], ids=["on the last frame", "in the middle"])
def test_a_failure_in_any_stage_reaches_the_caller_and_nothing_is_written_after_it(stage, frames):
    written = []

    def passed(where, index):
        if (where, index) == (stage, 3):
            raise OutputError("the disk is full")
        return index

    def run():
        with Outlets() as outlets:
            for index in range(frames):
                outlets.film(
                    lambda index=index: passed("drawing", index), lambda i: written.append(passed("writing", i)), VIDEO
                )

    with pytest.raises(OutputError, match="full"):
        run()
    assert written == [0, 1, 2]
