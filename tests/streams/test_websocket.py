import json
import shutil
import socket
import threading
from contextlib import closing
from http.client import HTTPConnection

import cv2
import numpy as np
import psutil
import pytest
from websockets.client import ClientProtocol
from websockets.exceptions import ConnectionClosedOK, InvalidStatus
from websockets.frames import Opcode
from websockets.sync.client import connect
from websockets.uri import parse_uri

from recognizer import Event, InputError, OutputError
from recognizer_app.streams import WebSocketStream, frame_record
from recognizer_app.streams.page import page_files
from recognizer_app.streams.three import three_files
from tests.sources.stand_in import wait_until


@pytest.fixture
def stream(capfd, caplog):
    with WebSocketStream(0) as stream:
        yield stream
    assert not any(thread.name == "recognizer-websocket" for thread in threading.enumerate())
    assert (capfd.readouterr().err, caplog.get_records("call"), caplog.records) == ("", [], [])


@pytest.fixture
def record(scene):
    frame, sighting, camera = scene
    return frame_record(frame, [sighting], camera)


def client(stream, route="/", **options):
    return connect(f"ws://127.0.0.1:{stream.port}{route}", proxy=None, max_size=None, **options)


def deaf_client(stream):
    """Return a socket that has asked for frames and never reads."""
    protocol = ClientProtocol(parse_uri(f"ws://127.0.0.1:{stream.port}/frames"))
    deaf = socket.create_connection(("127.0.0.1", stream.port))
    deaf.sendall(protocol.connect().serialize())
    return deaf


def get(stream, route):
    with closing(HTTPConnection("127.0.0.1", stream.port, timeout=5)) as connection:
        connection.request("GET", route)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read().decode()


def test_records_go_to_all_and_frames_to_those_who_ask(stream, record, scene):
    image = scene[0].image.copy()
    with client(stream) as plain, client(stream, "/frames") as viewer:
        wait_until(lambda: stream.clients == 2)
        stream.send(record, image)
        image[:] = 0

        assert json.loads(plain.recv(5)) == json.loads(viewer.recv(5)) == record
        decoded = cv2.imdecode(np.frombuffer(viewer.recv(5), np.uint8), cv2.IMREAD_COLOR)
        assert cv2.PSNR(decoded, scene[0].image) > 30
        stream.send({**record, "frame": 41}, image)
        stream.close()
        assert json.loads(plain.recv(5))["frame"] == 41
        with pytest.raises(ConnectionClosedOK):
            plain.recv(5)


@pytest.mark.parametrize("origin", [None, "http://localhost:5173", "https://127.0.0.1", "http://[::1]:8000"])
def test_programs_and_local_pages_may_connect(stream, origin):
    with client(stream, origin=origin):
        wait_until(lambda: stream.clients == 1)


@pytest.mark.parametrize("origin", ["https://example.com", "http://localhost.example.com", "null"])
def test_other_sites_may_not(stream, origin):
    with pytest.raises(InvalidStatus, match="403"), client(stream, origin=origin):
        pass


def test_the_server_listens_on_loopback_alone(stream):
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN]
    assert [address.ip for address in listening if address.port == stream.port] == ["127.0.0.1"]


def test_a_client_that_never_reads_holds_up_nobody_and_costs_no_memory(stream, record):
    noise = np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8)
    with deaf_client(stream), client(stream, "/frames") as viewer:
        wait_until(lambda: stream.clients == 2)
        for index in range(150):  # Some 30 MB, far more than the sockets hold.
            stream.send({**record, "frame": index}, noise)
            assert json.loads(viewer.recv(5))["frame"] == index
            jpeg = viewer.recv(5)

        waiting = max(connection.transport.get_write_buffer_size() for connection in stream._clients)
        assert 0 < waiting < 2 * len(jpeg)
        stream.close()


def test_clients_may_vanish_or_talk_nonsense(stream, record, scene):
    for _ in range(5):
        with deaf_client(stream):
            wait_until(lambda: stream.clients == 1)
            stream.send(record, scene[0].image)
        wait_until(lambda: stream.clients == 0)
    with socket.create_connection(("127.0.0.1", stream.port)) as stranger:
        stranger.sendall(b"hello\r\n\r\n")

    with client(stream) as talker:
        talker.send("hello")
        wait_until(lambda: stream.clients == 1)
        stream.send(record)
        assert json.loads(talker.recv(5)) == record


def test_a_port_in_use_is_a_clear_error_and_is_free_again_after_closing(stream):
    with pytest.raises(OutputError, match=f"port {stream.port}: it is in use"):
        WebSocketStream(stream.port)
    with socket.create_connection(("127.0.0.1", stream.port)), client(stream):  # Browsers keep a silent spare.
        stream.close()

    with WebSocketStream(stream.port) as again:
        assert again.url == stream.url


def test_only_the_pages_own_files_are_served(stream):
    status, content_type, page = get(stream, "/?reload=1")

    assert (status, content_type) == (200, "text/html; charset=utf-8")
    assert "three@0.188.0/build/three.module.js" in page
    assert get(stream, "/page.js")[:2] == (200, "text/javascript; charset=utf-8")
    assert [get(stream, route)[0] for route in ("/record.py", "/three.module.js", "/frames")] == [404] * 3


def test_bad_options_are_refused(tmp_path):
    with pytest.raises(InputError, match="port 70000"):
        WebSocketStream(70000)
    with pytest.raises(InputError, match=r"three\.module\.js: .*build folder"):
        WebSocketStream(0, three_js=tmp_path)


def test_three_js_is_the_package_or_its_build_folder_under_any_name(tmp_path):
    (tmp_path / "build").mkdir()
    names = "build/three.module.js", "build/three.core.js", "LICENSE"
    for name in names:
        (tmp_path / name).write_text(name)
    for copy in tmp_path, tmp_path / "build":
        assert three_files(copy, ["LICENSE"]) == {name: tmp_path / name for name in names}
    for copy in tmp_path, tmp_path / "build", shutil.copytree(tmp_path / "build", tmp_path / "copied"):
        assert page_files(copy)["/three.core.js"].text == "build/three.core.js"


def offer_many(stream, scene, watcher):
    """Send frames 1 to 50, each with an event. The watcher reads them all, which shows that they have gone out."""
    for index in range(1, 51):
        stream.send({**frame_record(scene[0], [], scene[2], [Event("found", "a", index, 0)]), "frame": index})
        assert json.loads(watcher.recv(5))["frame"] == index


def test_a_slow_client_gets_the_newest_record_and_misses_no_event(stream, scene):
    protocol = ClientProtocol(parse_uri(f"ws://127.0.0.1:{stream.port}/"))

    def read(opcode):
        frames = []
        while not frames:
            protocol.receive_data(slow.recv(1))
            frames = [event for event in protocol.events_received() if getattr(event, "opcode", None) is opcode]
            slow.sendall(b"".join(protocol.data_to_send()))
        return frames[0].data

    with socket.create_connection(("127.0.0.1", stream.port), 5) as slow:
        protocol.send_request(protocol.connect())
        slow.sendall(b"".join(protocol.data_to_send()))
        read(Opcode.PING)
        with client(stream) as watcher:
            wait_until(lambda: stream.clients == 2)
            offer_many(stream, scene, watcher)
        first, second = (json.loads(read(Opcode.TEXT)) for _ in range(2))

    assert (first["frame"], second["frame"]) == (1, 50)
    assert [event["id"] for event in second["events"]] == list(range(2, 51))


def test_a_client_that_pulls_gets_one_record_for_each_request(stream, scene):
    with client(stream, "/?pull") as puller, client(stream) as watcher:
        wait_until(lambda: stream.clients == 2)
        offer_many(stream, scene, watcher)
        puller.send("next")

        assert [json.loads(puller.recv(5))["frame"] for _ in range(2)] == [1, 50]
