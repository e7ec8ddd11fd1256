"""A live RealSense, through a stand-in for its SDK."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from recognizer import SourceError
from recognizer.sources import State, open_depth_source, realsense
from tests.sources.stand_in import wait_until


class Device:
    """A camera, which is its own profile, stream and frame too. Its clock starts when it is plugged in."""

    def __init__(self, serial, millimetres):
        self.serial, self.millimetres = serial, millimetres
        self.connected = self.flowing = True
        self.streaming, self.clock_ms = False, 0.0

    def itself(self, *_):
        return self

    get_device = get_stream = as_video_stream_profile = get_depth_frame = itself

    def __getattr__(self, name):
        answers = {
            "is_connected": self.connected,
            "get_info": self.serial,
            "get_intrinsics": SimpleNamespace(fx=60, fy=60, ppx=31, ppy=23, width=64, height=48),
            "fps": 30,
            "get_timestamp": self.clock_ms,
            "get_units": 0.001,
            "get_data": np.full((48, 64), self.millimetres, np.uint16),
        }
        return lambda *_: answers[name]


class Config:
    def __init__(self, devices):
        self.devices, self.serial = devices, None

    def enable_device(self, serial):
        self.serial = serial

    def enable_stream(self, _):
        pass

    def resolve(self, _):
        return next((each for each in self.devices if each.connected and self.serial in (None, each.serial)), None)

    can_resolve = resolve


class Pipeline:
    def start(self, config):
        self.device = config.resolve(self)
        self.device.streaming = True

    def stop(self):
        if not hasattr(self, "device"):
            raise RuntimeError("not started")
        self.device.streaming = False

    def poll_for_frames(self):
        self.device.clock_ms += 0.01
        return self.device if self.device.connected and self.device.flowing else None

    def try_wait_for_frames(self, _):
        assert self.device.connected, "here the SDK would block for 15 s"
        return bool(frames := self.poll_for_frames()), frames


@pytest.fixture
def devices(monkeypatch):
    devices = [Device("17", 1000)]
    names = SimpleNamespace(depth=0, serial_number=0, stopped=0)
    sdk = SimpleNamespace(pipeline=Pipeline, config=lambda: Config(devices), pipeline_wrapper=id)
    sdk.stream = sdk.camera_info = sdk.playback_status = names
    monkeypatch.setitem(sys.modules, "pyrealsense2", sdk)
    monkeypatch.setattr(realsense, "_RETRY_S", 0.01)
    monkeypatch.setattr(realsense, "_STALL_S", 0.03)
    yield devices
    assert not any(device.streaming for device in devices)


def reaches(source, state):
    wait_until(lambda: source.read(0.01) is None and source.status.state is state)


def test_an_unplugged_camera_is_reported_and_only_that_one_is_taken_back(devices):
    with open_depth_source("realsense") as source:
        before = [source.read(5) for _ in range(9)][-1]
        devices[0].connected = False
        reaches(source, State.UNPLUGGED)
        devices.append(Device("99", 2000))
        assert source.read(0.05) is None
        devices.append(Device("17", 3000))
        after = source.read(5)

    assert (after.image[0, 0], after.index) == (pytest.approx(3), before.index + 1)
    assert after.time_s > before.time_s + 0.04


def test_a_silent_camera_stalls_and_resumes(devices):
    with open_depth_source("realsense") as source:
        devices[0].flowing = False
        reaches(source, State.STALLED)
        devices[0].flowing = True
        assert (source.read(5).time_s, source.status.state) == (0, State.RUNNING)
    assert source.read(5) is None


def test_an_absent_camera_is_an_error(devices):
    with pytest.raises(SourceError, match="RealSense 5: no such camera"):
        open_depth_source("realsense:5")


def test_a_mac_is_not_sent_to_an_extra_that_it_cannot_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrealsense2", None)
    monkeypatch.setattr(realsense, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(SourceError, match="no wheel for macOS"):
        open_depth_source("realsense")
