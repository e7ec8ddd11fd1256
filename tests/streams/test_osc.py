import errno
import math
import socket
from dataclasses import replace

import pytest
from pythonosc.osc_bundle import OscBundle
from pythonosc.udp_client import UDPClient

from recognizer import Event, InputError, OutputError
from recognizer_app.streams import OscStream, frame_record


@pytest.fixture
def listener():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        yield listener


def received(listener):
    return [(message.address, *message.params) for message in OscBundle(listener.recv(65536))]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_each_frame_is_one_bundle_and_a_loss_is_told_once(scene, listener, host):
    frame, sighting, camera = scene
    name = "my café / 1*"
    pose, smoothed = sighting.pose, sighting.smoothed_pose

    with OscStream(f"{host}:{listener.getsockname()[1]}") as stream:
        for sightings in [replace(sighting, name=name)], [], []:
            stream.send(frame_record(frame, sightings, camera))

    expected = [
        ("/recognizer/frame", 40, 4 / 3, 640, 480, 1),
        ("/recognizer/camera", camera.fx, camera.fy, camera.cx, camera.cy, 0),
        ("/recognizer/sighting", name, 0.9, *sighting.size, "m"),
        ("/recognizer/corners", name, *sighting.corners.flat),
        ("/recognizer/pose", name, *pose.translation, *pose.quaternion),
        ("/recognizer/smoothed_pose", name, *smoothed.translation, *smoothed.quaternion),
        ("/recognizer/outline", name, *sighting.outline.flat),
        ("/recognizer/id", name, 0),
    ]
    assert received(listener) == [pytest.approx(message, abs=1e-3) for message in expected]
    assert received(listener)[1:] == [("/recognizer/lost", name)]
    assert received(listener) == [pytest.approx(("/recognizer/frame", 40, 4 / 3, 640, 480, 0))]


@pytest.mark.parametrize("address", ["", "9000", "127.0.0.1", ":9000", "127.0.0.1:0", "127.0.0.1:99999", "[::1:9000"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        OscStream(address)


def test_an_unknown_host_is_named(monkeypatch):
    def fail(*_, **__):
        raise socket.gaierror(-2, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    with pytest.raises(OutputError, match="studio:9000: Name or service not known"):
        OscStream("studio:9000")


def test_a_network_that_is_down_is_an_error_only_from_the_start(scene, listener, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENETUNREACH, "Network is unreachable")

    record, address = frame_record(scene[0], [], scene[2]), f"127.0.0.1:{listener.getsockname()[1]}"
    with OscStream(address) as working, OscStream(address) as new:
        working.send(record)
        monkeypatch.setattr(UDPClient, "send", fail)
        working.send(record)
        with pytest.raises(OutputError, match="unreachable"):
            new.send(record)


def test_copies_are_told_apart_by_ids_and_events(scene, listener):
    frame, sighting, camera = scene
    with OscStream(f"127.0.0.1:{listener.getsockname()[1]}") as stream:
        stream.send(frame_record(frame, [replace(sighting, id=4), replace(sighting, id=7)], camera))
        stream.send(frame_record(frame, [], camera, [Event("lost", "coffee", 7, 1.0)]))

    assert [message[2] for message in received(listener) if message[0] == "/recognizer/id"] == [4, 7]
    assert received(listener)[1:] == [("/recognizer/lost", "coffee"), ("/recognizer/event", "lost", "coffee", 7)]


def test_with_numbers_only_each_print_keeps_an_address_of_its_own(scene, listener):
    frame, sighting, camera = scene
    names = ["my café/*", "my_cafe_"]

    def channels(ids, events=()):
        stream.send(frame_record(frame, [replace(sighting, name=names[0], id=each) for each in ids], camera, events))
        return {address.removeprefix("/recognizer/"): values for address, *values in received(listener)}

    with OscStream(f"127.0.0.1:{listener.getsockname()[1]}", numbers_for=names) as stream:
        both, second, held = channels([1, 2]), channels([2]), channels([2, 3])
        later = channels([2, 4], [Event("lost", names[0], 1, 1.0)])

    assert not any(isinstance(value, str) for values in both.values() for value in values)
    assert both["my_cafe__2/corners"] == pytest.approx(sighting.corners.ravel(), abs=1e-3)
    assert (both["my_cafe__2/id"], both["my_cafe__2/2/id"], both["my_cafe_/visible"]) == ([1], [2], [0])
    assert (second["my_cafe__2/visible"], second["my_cafe__2/2/visible"]) == ([0], [1])
    assert (held["my_cafe__2/3/id"], later["my_cafe__2/id"], later["my_cafe__2/2/id"]) == ([3], [4], [2])


def test_a_crowd_is_split_into_datagrams_that_every_system_sends(scene, listener):
    frame, sighting, camera = scene
    with OscStream(f"127.0.0.1:{listener.getsockname()[1]}") as stream:
        stream.send(frame_record(frame, [replace(sighting, id=number) for number in range(60)], camera))

    ids = []
    while len(ids) < 60:
        datagram = listener.recv(65536)
        assert len(datagram) <= 9216
        ids += [message.params[1] for message in OscBundle(datagram) if message.address == "/recognizer/id"]
    assert ids == list(range(60))


def test_a_shape_a_face_and_a_mesh_have_addresses_of_their_own(scene, listener):
    record = frame_record(scene[0], [scene[1]], scene[2])
    shape = {"kind": "box", "width_m": 0.5, "height_m": 0.25, "depth_m": 1.0}
    record["sightings"][0] |= {"shape": shape, "face": "back", "mesh": [[[1.0, 2.0], None]]}

    def sent(**options):
        with OscStream(f"127.0.0.1:{listener.getsockname()[1]}", **options) as stream:
            stream.send(record)
        return {address.removeprefix("/recognizer/"): values for address, *values in received(listener)}

    named, numbers = sent(), sent(numbers_for=["coffee"])

    assert (named["shape"], named["face"]) == (["coffee", "box", 0.5, 0.25, 1], ["coffee", "back"])
    assert (numbers["coffee/shape"], numbers["coffee/face"]) == ([0.5, 0.25, 1], [2])
    assert numbers["coffee/mesh"] == pytest.approx([1, 2, math.nan, math.nan], nan_ok=True)
