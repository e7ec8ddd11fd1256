"""The Live page with stand-in cameras. They cannot reach a child process, so its service runs in this one."""

import numpy as np
import pytest
from PyQt6.QtCore import QTimer

from recognizer import Camera
from recognizer.calibration import board_picture
from recognizer.io.frames import to_bgr
from recognizer.sources import DemoClip
from recognizer_app.services.live.service import Live
from tests.sources.stand_in import Bench
from tools.boards import tour


@pytest.fixture
def bench(monkeypatch):
    with Bench(monkeypatch) as bench:
        yield bench


@pytest.fixture
def window(seeded, launch, bench, monkeypatch):
    window = launch()
    worker = window.live.worker
    service = Live(lambda event: QTimer.singleShot(0, lambda: worker._receive(event)))

    def call(request, then=None, otherwise=None):
        result = request(service)
        if then is not None:
            then(result)

    monkeypatch.setattr(worker, "call", call)
    worker.started.emit()
    ticks = QTimer(window, timeout=service.tick)
    ticks.start(1)
    yield window
    ticks.stop()
    service.close()
    service._warming.join()


def test_the_demo_is_offered_when_there_is_no_camera(window, until):
    window.start()
    until(lambda: window.live.sources.welcome.text() == "No camera is connected")
    assert window.live.sources.play_demo.isVisible()

    window.live.sources.play_demo.click()
    until(lambda: window.targets.all[0].in_view)


def test_the_usual_camera_opens_and_is_waited_for_when_unplugged(window, bench, until):
    live, image = window.live, DemoClip("coffee").read().image
    bench.plug(0, "Lid")
    desk = bench.plug(1, "Desk & Co", image=image)
    window.targets.configure(camera="Desk & Co")
    window.start()
    until(lambda: live.view and live.view.sightings)
    assert [entry.iconText() for entry in live.sources.menu.actions()[:2]] == ["Lid", "Desk & Co"]

    bench.unplug(desk)
    until(lambda: "unplugged" in live.stage.caption and not window.targets.all[0].in_view)
    bench.plug(2, "Desk & Co", image=image)
    until(lambda: window.targets.all[0].in_view and not live.stage.caption)

    live.sources.menu.actions()[0].trigger()
    until(lambda: live.transport.playback.name == "Lid")
    assert window.targets.settings.camera == "Lid"


def test_a_camera_is_calibrated_with_guidance(window, bench, until):
    live, truth = window.live, Camera(520, 520, 319.5, 239.5, 640, 480)
    device, advice = bench.plug(0, "Lid", image=np.zeros((480, 640, 3), np.uint8)), set()
    window.start()
    until(lambda: live.view)
    live.guide.begin.trigger()
    until(lambda: "Show the board" in live.guide.advice.text())
    for frame in tour(board_picture(), truth, np.random.default_rng(0), count=14):
        device.image, index = to_bgr(frame), device.frames
        until(lambda index=index: live.view.index > index + 1)
        advice.add(live.guide.advice.text())
    live.guide.finish.click()
    until(lambda: not live.view.camera.guessed)

    assert any("Move the board" in line for line in advice)
    assert not live.guide.isVisible()
    assert window.targets.settings.calibrations["Lid"].fx == pytest.approx(truth.fx, rel=0.02)


def test_a_camera_is_opened_again_to_fit_a_calibration_that_is_loaded(window, bench, until, monkeypatch, tmp_path):
    live = window.live
    Camera(520, 520, 319.5, 239.5, 640, 480).save(tmp_path / "lens.yaml")
    monkeypatch.setattr(live._context.files, "open", lambda *_: str(tmp_path / "lens.yaml"))
    bench.plug(0, "Lid")
    window.targets.configure(resolution=(1280, 720))
    window.start()
    until(lambda: live.view and live.view.camera.width == 1280)

    live.guide.load.trigger()

    until(lambda: live.view and (live.view.camera.width, live.view.camera.fx) == (640, 520))
