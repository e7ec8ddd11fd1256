import functools
import http.server
import socket
import threading
import traceback

import pytest

from recognizer import SourceError
from recognizer.sources import State, open_source
from recognizer.sources.video import network
from tests.sources.clips import number_of, numbered, write_clip
from tests.sources.phone import Phone
from tests.sources.stand_in import wait_until

both = pytest.mark.parametrize("scheme", ["http", "rtsp"])


@pytest.fixture(autouse=True)
def direct_and_quiet(monkeypatch, capfd):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("recognizer.sources.live._RETRY_S", 0.05)
    yield
    assert capfd.readouterr() == ("", "")


@both
@pytest.mark.parametrize("trouble", ["away", "silent"])
def test_a_phone_is_a_camera_that_is_waited_for(monkeypatch, scheme, trouble):
    with Phone(scheme, numbered(3)) as phone, open_source(phone.address) as source:
        first = source.read(30)
        assert (source.live, source.name, number_of(first.image)) == (True, phone.shown, 3)

        monkeypatch.setattr(network, "_TIME_OUT_S", 1.0)
        phone.mood = "away"
        wait_until(lambda: source.status.state is State.UNPLUGGED, 30)
        assert source.status.message.startswith(f"{phone.shown}: the connection was lost")
        if trouble == "silent":
            phone.mood = "filming"
            wait_until(lambda: source.status.state is State.RUNNING, 30)
            phone.mood = "silent"
            wait_until(lambda: source.status.state is State.UNPLUGGED, 30)

        source.read(0)
        phone.image, phone.mood = numbered(9), "filming"
        later = source.read(30)
        assert (number_of(later.image), later.time_s > first.time_s, later.index > first.index) == (9, True, True)


def failure_of(address):
    with pytest.raises(SourceError) as failure, open_source(address) as source:
        source.read(30)
    assert "s3cret" not in "".join(traceback.format_exception(failure.value))
    return str(failure.value)


@both
def test_a_wrong_password_is_named_but_not_shown(scheme):
    with Phone(scheme, numbered(3), password="other") as phone:
        message = failure_of(phone.address.replace("other", "s3cret"))

    assert message == f"{phone.shown}: the camera refuses the user name or the password"


@both
def test_a_camera_that_is_off_or_never_answers_is_one_error(monkeypatch, scheme):
    monkeypatch.setattr(network, "_TIME_OUT_S", 0.3)
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        address = f"{scheme}://me:s3cret@127.0.0.1:{mute.getsockname()[1]}/video"
        assert "refused" in failure_of(address)
        mute.listen()
        assert "has not answered for 0.3 s" in failure_of(address)


def test_a_page_or_a_file_is_no_camera(tmp_path):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    write_clip(tmp_path / "clip.mkv", [numbered(0)] * 9)
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            assert "not a video stream" in failure_of(f"http://127.0.0.1:{server.server_port}/")
            assert "download it first" in failure_of(f"http://127.0.0.1:{server.server_port}/clip.mkv")
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("address", "cause"), [("ftp://me:s3cret@127.0.0.1/", "must start with"), ("rtsp://me:s3cret/x@127.0.0.1/", "%2F")]
)
def test_an_address_that_cannot_work_is_refused_at_once(address, cause):
    assert cause in failure_of(address)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://me:p@s&s@phone:554/live", "rtsp://phone:554/live"),
        ("http://phone/video?user=me&pwd=pass", "http://phone/video"),
        ("rtsp://phone/user=me_password=pass", "rtsp://phone/user"),
        ("http://phone/video?pwd=p@ss", "http://..."),
        ("rtsp://me:pass.phone/live", "rtsp://..."),
    ],
)
def test_a_password_is_hidden_wherever_it_stands(address, shown):
    assert network.without_secrets(address) == shown
