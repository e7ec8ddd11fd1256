"""The Live page, with its service in a real child process."""

import json
import socket
import time

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from websockets.sync.client import connect

import recognizer
from recognizer import Camera
from recognizer.io.pictures import write_picture
from recognizer.sources import DemoClip, open_source
from recognizer_app.gui.live.capture import CaptureForm
from recognizer_app.services.shelf import Shelf

CLIP = DemoClip("coffee")


@pytest.fixture
def window(seeded, launch, until, video):
    window = launch(source=video)
    until(lambda: window.live.view and window.live.view.sightings)
    return window


def go_to(live, until, index):
    live.worker.call(lambda service: service.pause(True))
    live.worker.call(lambda service: service.seek(index))
    until(lambda: live.transport.playback.paused and live.view.index == index)


def redrawn(live, until, change):
    before = live.view
    change()
    until(lambda: not np.array_equal(live.view.image, before.image))
    return live.view


def shown_at(view, x, y):
    """The colour at a point of the frame, which is shown at another size."""
    scale = view.image.shape[1] / view.camera.width
    return view.image[round(y * scale), round(x * scale)]


def is_red(colour):
    return np.abs(colour.astype(int) - (0, 0, 255)).max() < 60


def test_a_video_is_tracked_stepped_and_drawn_on(window, until, qtbot, user, tmp_path):
    live, transport = window.live, window.live.transport
    until(lambda: live.view.index > 20)
    until(lambda: live.view.index < 20)  # It loops.
    until(lambda: "coffee" in live.readout.state.text())
    transport.play.trigger()
    until(lambda: transport.playback.paused)
    go_to(live, until, 3)
    transport.slider.setValue(12)
    transport.forward.trigger()
    until(lambda: live.view.index == 13)
    transport.back.trigger()
    until(lambda: live.view.index == 12)
    np.testing.assert_allclose(live.view.sightings[0].corners, CLIP.corners(12), atol=2)

    for overlay in ("matches", "axes", "cube", "outline", "matches"):  # Their lines would cross the point below.
        redrawn(live, until, live.display.marks[overlay].click)
    write_picture(red := tmp_path / "red.png", np.full((40, 60, 3), (0, 0, 255), np.uint8))
    user.path = red
    x, y = (0.2 * CLIP.corners(12)[0] + 0.8 * CLIP.corners(12)[1] + (0, 12)).astype(int)
    live.overlay.choose.trigger()
    until(lambda: is_red(shown_at(live.view, x, y)))
    mirrored = redrawn(live, until, live.display.mirror.click)
    assert is_red(shown_at(mirrored, 639 - x, y))
    np.testing.assert_allclose(mirrored.sightings[0].corners, CLIP.corners(12), atol=2)

    user.path = tmp_path / "snapshot.png"
    live.snapshot.trigger()
    until(user.path.exists)
    snapshot = recognizer.read_picture(user.path)
    assert snapshot.shape == (480, 640, 3)
    assert is_red(snapshot[y, -1 - x])

    CLIP.camera.save(camera_file := tmp_path / "camera.yaml")
    user.path = camera_file
    live.guide.load.trigger()
    until(lambda: live.view.camera == CLIP.camera)
    pose = live.view.sightings[0].pose
    np.testing.assert_allclose(pose.translation, 0.16 * CLIP.camera_from_target(12)[:3, 3], atol=0.008)
    Camera(600, 600, 639.5, 359.5, 1280, 720).save(camera_file)
    live.guide.load.trigger()
    until(lambda: "aspect ratio" in str(window.banner.errors))
    assert list(window.targets.settings.calibrations.values()) == [CLIP.camera]

    transport.loop.trigger()
    transport.play.trigger()
    until(lambda: live.view.index == 29 and transport.playback.paused)


def test_outputs_carry_the_sightings_and_closing_finishes_a_recording(window, until, user, tmp_path):
    live, streams = window.live, window.live.streams
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(20)
        streams.address.setText("nonsense")
        streams.osc.click()
        until(lambda: "HOST:PORT" in str(window.banner.errors) and not streams.osc.isChecked())
        streams.address.setText(f"127.0.0.1:{listener.getsockname()[1]}")
        streams.osc.click()
        assert b"coffee" in listener.recv(4096)

    streams.port.setValue(0)
    streams.web.click()
    until(lambda: live.outputs.url)
    with connect(live.outputs.url.replace("http", "ws"), proxy=None) as client:
        assert json.loads(client.recv(20))["sightings"][0]["name"] == "coffee"

    user.path = tmp_path / "absent" / "clip.mp4"
    live.record.trigger()
    until(lambda: "cannot write" in str(window.banner.errors))
    assert not live.record.isChecked()
    user.path, views = tmp_path / "clip.mp4", []
    live.record.trigger()
    until(live.record.isChecked)
    live.viewed.connect(views.append)
    until(lambda: len(views) >= 6)
    assert window.close()
    with open_source(user.path) as recording:
        assert len(list(recording)) >= 5


def test_a_busy_window_skips_frames_and_a_crash_is_survived(window, until, video, tmp_path):
    live, views = window.live, []
    live.viewed.connect(lambda view: views.append(view.index))
    go_to(live, until, 0)
    views.clear()
    live.transport.loop.trigger()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:  # Tracking goes on while the window is stuck.
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(20)
        live.worker.call(lambda service: service.send_osc(f"127.0.0.1:{listener.getsockname()[1]}"))
        live.transport.play.trigger()
        for _ in range(29):
            listener.recv(4096)
        time.sleep(0.1)
    until(lambda: 29 in views)
    assert len(views) <= 4

    (tmp_path / "bad.mp4").write_bytes(b"no video")
    live.open(str(tmp_path / "bad.mp4"))
    until(lambda: "bad.mp4" in str(window.banner.errors))
    assert live.transport.playback.name == str(video)

    live.worker.process.kill()
    until(lambda: "stopped unexpectedly" in str(window.banner.errors))
    live.sources.play_demo.click()
    until(lambda: live.view and live.view.sightings)


def test_a_recording_shows_its_time_and_outlives_its_process(window, until, user, video, tmp_path):
    live, before = window.live, video.read_bytes()
    user.path = video
    live.record.trigger()
    until(lambda: "replace the input" in window.banner.text.text())
    assert video.read_bytes() == before

    user.path = tmp_path / "take.mp4"
    live.record.trigger()
    until(lambda: live.outputs.recorded_s >= 2)
    assert live.stage.badge == f"Recording 0:0{live.outputs.recorded_s}"
    live.worker.process.kill()
    until(lambda: not live.stage.badge)

    with open_source(user.path) as recording:
        assert len(list(recording)) >= 45


def test_space_pauses_except_in_text(window, until, qtbot):
    live, transport, presses = window.live, window.live.transport, []
    transport.play.triggered.connect(presses.append)
    window.activateWindow()
    until(window.isActiveWindow)

    def pauses(widget):
        presses.clear()
        widget.setFocus()
        qtbot.keyClick(widget, Qt.Key.Key_Space)
        return len(presses) == 1

    live.controls.setChecked(False)
    live.controls.trigger()
    assert all(map(pauses, (live.stage, live.display.mirror, live.display.copies, live.sources.chooser, window.tabs)))
    assert not live.display.mirror.isChecked()
    assert not pauses(live.streams.address)
    assert pauses(window.sidebar.list)
    assert window.sidebar.current.entry.enabled
    live.display.mirror.setFocus()
    qtbot.keyClick(live.display.mirror, Qt.Key.Key_Return)
    assert window.targets.settings.mirror


def test_a_small_window_is_drawn_for_and_videos_are_remembered(window, until, video, tmp_path):
    live = window.live
    for size, controls in ((1400, 900), True), ((900, 550), False):
        window.resize(*size)
        until(lambda: np.isclose(live.view.image.shape[1::-1], live.stage.room(), atol=0).any())
        assert live.controls.isChecked() == controls
    assert live.stage.width() > 550

    assert window.targets.settings.recent_videos == (str(video),)
    window.targets.configure(recent_videos=(str(tmp_path / "gone.mp4"), str(video)))
    live.sources.menu.aboutToShow.emit()
    next(entry for entry in live.sources.menu.actions() if entry.text() == "gone.mp4").trigger()
    until(lambda: window.targets.settings.recent_videos == (str(video),))


def test_any_target_is_tried_without_a_camera(seeded, launch, until, astronaut):
    window = launch()
    target = window.targets.add(astronaut.with_name("My poster"))
    window.targets.edit(target, enabled=False)

    window.live.try_out(target)

    until(lambda: target.in_view)
    assert [sighting.name for sighting in window.live.view.sightings] == ["My poster"]


def test_a_target_is_captured_by_dragging_four_corners(window, until, qtbot):
    live = window.live
    go_to(live, until, 20)
    window.sidebar.commands.switch.trigger()
    live.capture.trigger()
    until(lambda: window.findChild(CaptureForm))
    form = window.findChild(CaptureForm)
    editor, left = form.editor, Qt.MouseButton.LeftButton
    for start, end in zip(editor.corners, CLIP.corners(20), strict=True):
        start, end = (editor.to_widget(*(xy + 0.5) / (640, 480)).toPoint() for xy in (start, end))
        qtbot.mousePress(editor, left, pos=start)
        qtbot.mouseMove(editor, end)
        qtbot.mouseRelease(editor, left, pos=end)
    form.confirm.click()
    until(lambda: [sighting.name for sighting in live.view.sightings] == ["Captured"])

    (width, height), (true_width, true_height) = (
        Shelf().model(window.targets.tracked()[0]).size,
        recognizer.load("coffee").size,
    )
    assert width / height == pytest.approx(true_width / true_height, rel=0.04)
    np.testing.assert_allclose(live.view.sightings[0].corners, CLIP.corners(20), atol=3)
