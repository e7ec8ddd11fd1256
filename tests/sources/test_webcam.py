"""Webcams, through stand-ins for cv2.VideoCapture and for the system's list of cameras."""

import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from recognizer import InputError, SourceError
from recognizer.sources import State, devices, list_cameras, open_source
from tests.sources.stand_in import Bench, Mac, wait_until


@pytest.fixture
def bench(monkeypatch):
    with Bench(monkeypatch) as bench:
        yield bench


def reaches(source, state):
    wait_until(lambda: source.status.state is state)
    return source.status.message


def next_new_frame(source):
    source.read(0)
    return source.read(5)


def test_cameras_are_listed_in_order_and_none_is_switched_on(bench):
    second, first = bench.plug(2, "Desk"), bench.plug(0, "Lid")

    assert [(camera.index, camera.name) for camera in list_cameras()] == [(0, "Lid"), (2, "Desk")]
    assert first.opens == second.opens == 0


@pytest.mark.parametrize("spec", [2, "2", "Logi C920", " logi ", "c920"])
def test_a_camera_is_chosen_by_index_or_name(bench, spec):
    bench.plug(0, "Lid", shade=10)
    bench.plug(2, "Logi C920", shade=20)

    with open_source(spec) as source:
        assert source.read(5).image[0, 0, 0] == 20
        assert (source.name, source.live, source.length, source.fps) == ("Logi C920", True, None, 25)


def test_a_whole_name_wins_and_an_ambiguous_part_is_refused(bench):
    bench.plug(0, "Cam Pro", shade=10)
    bench.plug(1, "Cam", shade=20)

    with open_source("cam") as source:
        assert source.read(5).image[0, 0, 0] == 20
    with pytest.raises(SourceError, match=r"more than one.*0: Cam Pro, 1: Cam"):
        open_source("ca")


def test_an_absent_camera_is_reported_with_those_that_there_are(bench):
    with pytest.raises(SourceError, match="no camera is connected"):
        open_source(0)
    bench.plug(0, "Lid")
    with pytest.raises(SourceError, match=r"camera 3: no such camera \(0: Lid\)"):
        open_source(3)


def test_only_the_newest_frame_is_kept(bench):
    device = bench.plug(0, "Lid")

    with open_source(0) as source:
        first = source.read(5)
        wait_until(lambda: device.frames > first.index + 20)
        later = source.read(5)

    assert later.index >= first.index + 19
    assert later.time_s > first.time_s


def test_a_change_of_size_or_to_grey_comes_through_as_bgr(bench):
    device = bench.plug(0, "Lid")

    with open_source(0, resolution=(320, 240)) as source:
        assert source.read(5).image.shape == (240, 320, 3)
        device.shape = (90, 160)
        wait_until(lambda: source.read(5).image.shape == (90, 160, 3))


@pytest.mark.parametrize(
    ("backend", "resolution", "order"),
    [
        (cv2.CAP_V4L2, (1280, 720), ["FOURCC", "FRAME_WIDTH", "FRAME_HEIGHT", "BUFFERSIZE"]),
        (cv2.CAP_V4L2, (640, 480), ["FRAME_WIDTH", "FRAME_HEIGHT", "BUFFERSIZE"]),
        (cv2.CAP_DSHOW, (1280, 720), ["FRAME_WIDTH", "FRAME_HEIGHT", "FOURCC"]),
        (cv2.CAP_AVFOUNDATION, None, []),
    ],
)
def test_each_back_end_lists_opens_and_is_set_up_in_its_own_way(bench, monkeypatch, backend, resolution, order):
    monkeypatch.setattr(devices, "_BACKEND", backend)
    device = bench.plug(0, "Lid")

    with open_source(0, resolution=resolution) as source:
        source.read(5)

    assert bench.backends == {backend}
    assert device.settings == [getattr(cv2, f"CAP_PROP_{name}") for name in order]


def test_an_absurd_resolution_is_refused(bench):
    bench.plug(0, "Lid")
    with pytest.raises(InputError, match="0x480"):
        open_source(0, resolution=(0, 480))


@pytest.mark.parametrize("fault", ["refuses_to_open", "times_out"])  # As in V4L2, and as in DirectShow.
def test_a_busy_camera_is_an_error_or_is_waited_for(bench, fault):
    device = bench.plug(0, "Lid")
    setattr(device, fault, True)

    with open_source(0) as source, pytest.raises(SourceError, match="Lid: the camera is busy"):
        next(iter(source))
    with open_source(0, wait=True) as source:
        reaches(source, State.BUSY)
        assert source.read(0.01) is None
        setattr(device, fault, False)
        assert source.read(5) is not None


def test_a_denied_camera_on_linux_names_the_remedy(bench, monkeypatch):
    bench.plug(0, "Lid")
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(devices.os, "access", lambda path, mode: mode == devices.os.F_OK)

    with open_source(0) as source, pytest.raises(SourceError, match=r"denied.*usermod -aG video"):
        source.read(5)


def test_macos_is_asked_on_the_calling_thread_and_its_answer_is_followed(bench, monkeypatch):
    device = bench.plug(0, "FaceTime HD")
    mac = Mac(monkeypatch, permission=0)

    with open_source(0, wait=True) as source:
        wait_until(lambda: "waiting for permission" in source.status.message)
        assert device.opened_on == [threading.main_thread()]
        mac.permission = 2
        assert "System Settings" in reaches(source, State.DENIED)
        mac.permission = 3
        assert source.read(5) is not None


def test_macos_can_show_its_question_for_as_long_as_a_reader_waits(bench, monkeypatch):
    bench.plug(0, "FaceTime HD")
    mac = Mac(monkeypatch, permission=0)

    with open_source(0) as source:
        mac.pending.append(lambda: setattr(mac, "permission", 3))
        assert source.read(5) is not None


def test_macos_gets_to_notice_that_a_silent_camera_was_unplugged(bench, monkeypatch):
    device = bench.plug(0, "Desk")
    mac = Mac(monkeypatch, permission=3)

    with open_source(0) as source:
        source.read(5)
        device.fails_reads = True
        mac.pending.append(lambda: bench.unplug(device))
        wait_until(lambda: source.read(0.01) is None and source.status.state is State.UNPLUGGED)


def test_a_time_out_in_directshow_is_a_stall_and_not_a_frame(bench):
    device = bench.plug(0, "Lid", shade=90)

    with open_source(0) as source:
        source.read(5)
        device.times_out = True
        reaches(source, State.STALLED)
        assert all(frame is None or frame.image.all() for frame in (source.read(0), source.read(0.05)))


@pytest.mark.parametrize(("name", "fault"), [("unicam-image", "fails_reads"), ("rp1-cfe-csi2_ch0", "refuses_to_open")])
def test_a_raspberry_pi_s_camera_module_is_called_what_it_is(bench, monkeypatch, name, fault):
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="linux"))
    device = bench.plug(0, name)
    setattr(device, fault, True)

    with open_source(0) as source, pytest.raises(SourceError, match=f"{name}: this is a libcamera device"):
        source.read(5)
    setattr(device, fault, False)  # As under libcamerify.
    with open_source(0) as source:
        assert source.read(5) is not None


def test_a_stall_is_reported_while_the_driver_blocks_and_frames_resume(bench):
    device = bench.plug(0, "Lid")

    with open_source(0) as source:
        source.read(5)
        device.flowing.clear()
        assert reaches(source, State.STALLED) == "Lid: the camera is sending no frames"
        source.read(0)
        assert source.read(0.02) is None
        device.flowing.set()
        assert source.read(5) is not None
        reaches(source, State.RUNNING)


def test_a_camera_that_never_sends_a_frame_is_an_error(bench, monkeypatch):
    monkeypatch.setattr("recognizer.sources.live._WARM_UP_S", 0.1)
    bench.plug(0, "Lid").flowing.clear()

    with open_source(0) as source, pytest.raises(SourceError, match="sending no frames"):
        source.read()


def test_closing_does_not_wait_for_a_blocked_driver(bench):
    device = bench.plug(0, "Lid")
    source = open_source(0)
    source.read(5)
    device.flowing.clear()
    reaches(source, State.STALLED)

    source.close()

    assert (source.status.state, source.read(), device.held) == (State.ENDED, None, 1)
    device.flowing.set()
    wait_until(lambda: device.held == 0)


@pytest.mark.parametrize("fault", ["fails_reads", "times_out", "raises"])
def test_a_camera_whose_reads_fail_is_opened_again(bench, fault):
    device = bench.plug(0, "Lid")

    with open_source(0) as source:
        source.read(5)
        setattr(device, fault, True)
        wait_until(lambda: device.opens > 1)
        setattr(device, fault, False)
        assert next_new_frame(source) is not None


def test_an_unplugged_camera_is_found_again_at_another_index(bench):
    device = bench.plug(0, "Desk", shade=20)

    with open_source(0) as source:
        before = source.read(5)
        bench.unplug(device)
        assert "unplugged" in reaches(source, State.UNPLUGGED)
        usurper = bench.plug(0, "Lid", shade=10)
        source.read(0)
        assert source.read(0.1) is None
        bench.plug(4, "Desk", shade=30)
        after = source.read(5)

    assert (after.image[0, 0, 0], usurper.opens) == (30, 0)
    assert after.index > before.index
    assert after.time_s > before.time_s + 0.1


def test_a_twin_of_an_unplugged_camera_does_not_stand_in(bench):
    twin, device = bench.plug(0, "C920"), bench.plug(2, "C920")

    with open_source(2) as source:
        source.read(5)
        bench.unplug(device)
        reaches(source, State.UNPLUGGED)
        time.sleep(0.1)

    assert twin.opens == 0


def test_a_camera_can_be_waited_for_before_it_is_plugged_in(bench):
    with open_source(1, wait=True) as source:
        assert source.status.state is State.ABSENT
        bench.plug(1, "Desk")
        assert isinstance(source.read(5).image, np.ndarray)


def test_closing_from_another_thread_ends_the_iteration(bench):
    bench.plug(0, "Lid")
    source = open_source(0)

    for frame in source:
        if frame is not None and source.status.state is State.RUNNING:
            closer = threading.Thread(target=source.close)
            closer.start()
            closer.join()

    assert source.status.state is State.ENDED
    with pytest.raises(SourceError, match="cannot seek"):
        source.seek(0)
