"""Stand-ins for camera hardware, at the two places where the library meets it."""

import sys
import threading
import time
from types import SimpleNamespace

import cv2
import cv2_enumerate_cameras
import numpy as np

from recognizer.sources import devices, live, webcam


def wait_until(condition, timeout_s=10):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.003)


class Device:
    """A camera. A test changes its attributes to make it misbehave."""

    def __init__(self, index, name, shade, image):
        self.index, self.name, self.path = index, name, f"stand-in-{index}"
        self.shade, self.shape, self.image = shade, (48, 64, 3), image
        self.refuses_to_open = self.fails_reads = self.times_out = self.raises = False
        self.flowing = threading.Event()  # While it is clear, reads block, as in a stalled driver.
        self.flowing.set()
        self.frames = self.held = 0
        self.settings, self.opened_on = [], []

    @property
    def opens(self):
        return len(self.opened_on)


class Capture:
    """What the library uses of cv2.VideoCapture."""

    def __init__(self, device):
        self.device = None if device is None or device.refuses_to_open else device
        if self.device:
            device.opened_on.append(threading.current_thread())
            device.held += 1

    def isOpened(self):
        return self.device is not None

    def get(self, setting):
        return 25.0 if setting == cv2.CAP_PROP_FPS else 0.0

    def set(self, setting, value):
        self.device.settings.append(setting)
        height, width, _ = self.device.shape
        height = value if setting == cv2.CAP_PROP_FRAME_HEIGHT else height
        self.device.shape = (height, value if setting == cv2.CAP_PROP_FRAME_WIDTH else width, 3)

    def grab(self):
        device = self.device
        device.flowing.wait()
        time.sleep(0.002)
        if device.raises:
            raise cv2.error("the driver failed")
        return not device.fails_reads

    def retrieve(self):
        device = self.device
        if device.times_out:  # As DirectShow does. Its `read` would call this a frame.
            return False, np.zeros(device.shape, np.uint8)
        device.frames += 1
        return True, np.full(device.shape, device.shade, np.uint8) if device.image is None else device.image.copy()

    def release(self):
        if self.device:
            self.device.held -= 1
        self.device = None


class Mac:
    """AVFoundation, which shows its question and updates its list of cameras only in the main thread's run loop."""

    def __init__(self, monkeypatch, permission):
        self.permission, self.pending = permission, []  # What the run loop has yet to do.
        framework = SimpleNamespace(
            AVCaptureDevice=SimpleNamespace(authorizationStatusForMediaType_=lambda _: self.permission),
            AVMediaTypeVideo="vide",
            NSDate=SimpleNamespace(dateWithTimeIntervalSinceNow_=float),
            NSRunLoop=SimpleNamespace(currentRunLoop=lambda: self),
        )
        monkeypatch.setitem(sys.modules, "AVFoundation", framework)
        monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="darwin"))

    def runUntilDate_(self, _):
        while self.pending and threading.current_thread() is threading.main_thread():
            self.pending.pop()()


class Bench:
    """A computer's cameras, with the library's patience shortened. At the end, no thread or device may be left open."""

    def __init__(self, monkeypatch):
        self.connected, self.all, self.backends = {}, [], set()
        self._open_file = cv2.VideoCapture
        monkeypatch.setattr(cv2, "VideoCapture", self._open)
        monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", self._list)
        monkeypatch.setattr(webcam, "_GIVE_UP_S", 0.15)
        for name, seconds in {"_STALL_S": 0.1, "_RETRY_S": 0.02, "_CLOSE_S": 0.2}.items():
            monkeypatch.setattr(live, name, seconds)

    def plug(self, index, name, shade=0, image=None):
        self.connected[index] = device = Device(index, name, shade, image)
        self.all.append(device)
        return device

    def unplug(self, device):
        del self.connected[device.index]
        device.fails_reads = True

    def _list(self, backend):
        self.backends.add(backend)
        return [SimpleNamespace(index=d.index, name=d.name, path=d.path) for d in list(self.connected.values())]

    def _open(self, index, backend):
        if isinstance(index, str):
            return self._open_file(index, backend)
        self.backends.add(backend)
        return Capture(self.connected.get(index))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for device in self.all:
            device.flowing.set()
        wait_until(lambda: not any(thread.name == "recognizer-webcam" for thread in threading.enumerate()))
        assert [device.held for device in self.all] == [0] * len(self.all)
