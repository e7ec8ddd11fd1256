import errno
import socket
from dataclasses import replace

import pytest
from pythonosc.osc_bundle import OscBundle
from pythonosc.udp_client import UDPClient

from recognizer import InputError, OutputError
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
        ("/recognizer/sighting", name, 0.9, *sighting.size, "m"),
        ("/recognizer/corners", name, *sighting.corners.flat),
        ("/recognizer/pose", name, *pose.translation, *pose.quaternion),
        ("/recognizer/smoothed_pose", name, *smoothed.translation, *smoothed.quaternion),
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
