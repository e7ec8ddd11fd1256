"""The computer's cameras: listing, choosing and opening them, and all that differs between operating systems."""

import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2

from recognizer.errors import SourceError
from recognizer.sources.opencv_io import silence_opencv

# An index means something only to the back end that listed it. On Windows, DirectShow opens at once where Media
# Foundation can take 20 s, and it also lists virtual cameras.
_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_MACOS_UNDECIDED, _MACOS_AUTHORISED = 0, 3  # AVAuthorizationStatus; 1 is restricted and 2 denied.
_MACOS_TURN_S = 0.01
# How Linux names the receivers and image processors of a Raspberry Pi's camera port, and of Intel's laptop cameras.
_LIBCAMERA_DEVICES = ("unicam", "rp1-cfe", "bcm2835-isp", "pispbe", "ipu3-", "intel ipu")


@dataclass(frozen=True, slots=True)
class CameraDevice:
    """A connected camera. Indices shift as cameras come and go: remember one by this whole value, or by its name."""

    index: int
    name: str
    path: str = ""  # The system's identifier: a device file on Linux.


def list_cameras() -> list[CameraDevice]:
    """Return the connected cameras, in order of index, without switching any on."""
    from cv2_enumerate_cameras import enumerate_cameras  # Late: on macOS it loads AVFoundation.

    cameras = [CameraDevice(c.index, c.name or f"Camera {c.index}", c.path or "") for c in enumerate_cameras(_BACKEND)]
    return sorted(cameras, key=lambda camera: camera.index)


def choose_camera(wanted: int | str | CameraDevice, cameras: Sequence[CameraDevice]) -> CameraDevice | None:
    """Return the camera with an index, a device file or (part of) a name, or a known camera wherever it is now."""
    if isinstance(wanted, int):
        return next((camera for camera in cameras if camera.index == wanted), None)
    if isinstance(wanted, CameraDevice):  # In another socket it has another path, and its old path may be another's.
        namesakes = [camera for camera in cameras if camera.name == wanted.name]
        return min(namesakes, key=lambda camera: camera.path != wanted.path, default=None)
    text = wanted.strip().casefold()
    exact = [c for c in cameras if text == c.name.casefold() or c.path == os.path.realpath(wanted)]
    matches = exact or [camera for camera in cameras if text and text in camera.name.casefold()]
    if (
        len({camera.name for camera in matches}) > 1
    ):  # One name twice is usual: a laptop's infrared sensor comes second.
        raise SourceError(f"{wanted}: more than one camera has that in its name ({describe_cameras(matches)})")
    return matches[0] if matches else None


def describe_cameras(cameras: Sequence[CameraDevice]) -> str:
    """Return a list of cameras as part of a message."""
    return ", ".join(f"{camera.index}: {camera.name}" for camera in cameras) or "no camera is connected"


def open_capture(device: CameraDevice, resolution: tuple[int, int] | None) -> cv2.VideoCapture:
    """Open a camera, which may block for seconds. It delivers the size nearest to `resolution` that it has."""
    silence_opencv()
    capture = cv2.VideoCapture(device.index, _BACKEND)
    if not capture.isOpened():
        return capture
    settings: list[tuple[int, int]] = []
    if resolution is not None:
        settings = [(cv2.CAP_PROP_FRAME_WIDTH, resolution[0]), (cv2.CAP_PROP_FRAME_HEIGHT, resolution[1])]
        if resolution[0] * resolution[1] > 640 * 480:  # Uncompressed, USB 2 carries only 10 frames a second of 720p.
            # V4L2 fits the size to the present format; DirectShow forgets the format when the size changes.
            position = 0 if _BACKEND == cv2.CAP_V4L2 else len(settings)
            settings.insert(position, (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")))
    if _BACKEND == cv2.CAP_V4L2:
        settings.append((cv2.CAP_PROP_BUFFERSIZE, 2))  # More adds delay, and 1 can halve the frame rate.
    for setting, value in settings:
        capture.set(setting, value)
    return capture


def denial(device: CameraDevice) -> str | None:
    """Return how the user can allow a camera that the system withholds, or None. OpenCV never says why it failed."""
    if sys.platform == "darwin":
        allowed = _macos_permission() in (_MACOS_UNDECIDED, _MACOS_AUTHORISED)
        remedy = "allow it in System Settings > Privacy & Security > Camera"
    elif sys.platform == "win32":
        allowed = not _windows_denies()
        remedy = "allow desktop apps in Settings > Privacy & security > Camera"
    else:
        allowed = os.access(device.path, os.R_OK | os.W_OK) or not os.access(device.path, os.F_OK)
        remedy = "run `sudo usermod -aG video $USER` and log in again"
    return None if allowed else remedy


def awaits_permission() -> bool:
    """Return whether the user has yet to answer macOS's question about the camera. Until then every open fails."""
    return sys.platform == "darwin" and _macos_permission() == _MACOS_UNDECIDED


def ask_permission() -> None:
    """Have macOS put that question, without waiting for the answer. OpenCV needs the main thread to show it."""
    if awaits_permission():
        silence_opencv()
        cv2.VideoCapture(0, _BACKEND).release()


def attend_to_system() -> None:
    """Give the main thread's run loop a turn. Only there does macOS show its question, and see cameras come and go."""
    if sys.platform == "darwin" and threading.current_thread() is threading.main_thread():
        framework = _avfoundation()
        until = framework.NSDate.dateWithTimeIntervalSinceNow_(_MACOS_TURN_S)
        framework.NSRunLoop.currentRunLoop().runUntilDate_(until)


def needs_libcamera(device: CameraDevice) -> bool:
    """Return whether a device is part of a bare sensor's pipeline, which sends nothing until libcamera sets it up."""
    return sys.platform == "linux" and device.name.casefold().startswith(_LIBCAMERA_DEVICES)


def _avfoundation() -> Any:
    import AVFoundation  # type: ignore[import-not-found, unused-ignore]  # Comes with cv2-enumerate-cameras.

    return AVFoundation


def _macos_permission() -> int:
    framework = _avfoundation()
    return int(framework.AVCaptureDevice.authorizationStatusForMediaType_(framework.AVMediaTypeVideo))


def _windows_denies() -> bool:
    """Return whether the camera is switched off for the machine, for the user or for desktop programs."""
    if sys.platform == "win32":
        import winreg

        consent = r"Software\Microsoft\Windows\CurrentVersion\CapabilityAccessManager\ConsentStore\webcam"
        user, machine = winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE
        for root, name in (machine, consent), (user, consent), (user, consent + r"\NonPackaged"):
            try:
                with winreg.OpenKey(root, name) as key:
                    if winreg.QueryValueEx(key, "Value")[0] == "Deny":
                        return True
            except OSError:  # A switch that was never touched has no key.
                continue
    return False
