"""The three.js page in headless Chromium, which is driven through its DevTools WebSocket."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from websockets.sync.client import connect

from recognizer_app.streams import WebSocketStream, frame_record
from recognizer_app.streams.page import THREE_VERSION
from tests.sources.stand_in import wait_until

THREE = Path(__file__).parents[2] / "node_modules" / "three"
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = [
    *("--headless", "--disable-gpu", "--enable-unsafe-swiftshader", "--remote-debugging-port=0", "--no-first-run"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]

pytestmark = [
    pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed"),
    pytest.mark.skipif(not THREE.is_dir(), reason=f"needs `npm install --no-save --prefix . three@{THREE_VERSION}`"),
]


class Tab:
    def __init__(self, devtools):
        self.devtools, self.ids, self.session, self.exceptions = devtools, itertools.count(), {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Runtime.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=640, height=480, deviceScaleFactor=1, mobile=False)

    def call(self, method, **params):
        number = next(self.ids)
        self.devtools.send(json.dumps({"id": number, "method": method, "params": params, **self.session}))
        while (reply := json.loads(self.devtools.recv(60))).get("id") != number:
            if reply["method"] == "Runtime.exceptionThrown":
                self.exceptions.append(reply["params"])
        return reply["result"]

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def wait_for(self, status, meanwhile=lambda: None):
        def shown():
            meanwhile()
            time.sleep(0.1)
            return (self.evaluate("document.getElementById('status')?.textContent") or "").startswith(status)

        wait_until(shown, 60)

    def screenshot(self):
        png = base64.b64decode(self.call("Page.captureScreenshot")["data"])
        return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)


@pytest.fixture
def tab(tmp_path):
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}"]
    announcement = tmp_path / "profile" / "DevToolsActivePort"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
        try:
            wait_until(lambda: announcement.exists() and len(announcement.read_text().split()) == 2, 60)
            port, route = announcement.read_text().split()
            with connect(f"ws://127.0.0.1:{port}{route}", proxy=None, max_size=None) as devtools:
                yield Tab(devtools)
        finally:
            browser.terminate()


def changed(screenshot, image):
    mask = np.abs(cv2.blur(screenshot, (3, 3)).astype(int) - cv2.blur(image, (3, 3))).max(axis=2) > 30
    mask[:50] = False  # The status line.
    return mask


def test_the_page_stands_an_object_on_the_target_and_follows_the_stream(scene, tab, tmp_path):
    frame, sighting, camera = scene
    name = "<img src=x onerror=alert(1)> café"
    seen, unseen = frame_record(frame, [replace(sighting, name=name)], camera), frame_record(frame, [], camera)
    labels = "[...document.querySelectorAll('.label:not([hidden])')].map((label) => label.textContent)"
    assert json.loads((THREE / "package.json").read_text("utf-8"))["version"] == THREE_VERSION

    with WebSocketStream(0, three_js=THREE / "build") as stream:
        tab.call("Page.navigate", url=stream.url)
        tab.wait_for("Tracking", lambda: stream.send(seen, frame.image))
        tracking = tab.screenshot()
        cv2.imwrite(str(tmp_path / "page.png"), tracking)
        assert (tab.evaluate(labels), tab.evaluate("document.images.length")) == ([name], 0)

        tab.wait_for("Searching", lambda: stream.send(unseen, frame.image))
        assert changed(tab.screenshot(), frame.image).mean() < 0.002
        assert tab.evaluate(labels) == []
    tab.wait_for("Not connected")
    with WebSocketStream(stream.port) as restarted:
        tab.wait_for("Tracking", lambda: restarted.send(seen, frame.image))
    assert tab.exceptions == []

    # The gem of page.js, projected here by the library: z is out of the print there, and into it here.
    tips = np.array([[0.2, 0, 0], [0, 0.2, 0], [0, 0, 0.3]])
    gem = (np.vstack([tips, -tips]) - (0, 0, 0.36)) * min(sighting.size)
    outline = cv2.convexHull(np.rint(camera.project(sighting.smoothed_pose.apply(gem))).astype(np.int32))
    expected = cv2.fillConvexPoly(np.zeros((480, 640), np.uint8), outline, 1) > 0
    green = cv2.inRange(cv2.cvtColor(tracking, cv2.COLOR_BGR2HSV), (72, 120, 30), (88, 255, 255)) > 0
    assert (green & expected).sum() / (green | expected).sum() > 0.88
