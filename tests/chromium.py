"""Headless Chromium, driven through its DevTools WebSocket."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from websockets.sync.client import connect

from recognizer_app.streams.page import THREE_VERSION
from tests.sources.stand_in import wait_until

THREE = Path(__file__).parents[1] / "node_modules" / "three"
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = [
    *("--headless", "--disable-gpu", "--enable-unsafe-swiftshader", "--remote-debugging-port=0", "--no-first-run"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]

needs_three = pytest.mark.skipif(
    not THREE.is_dir(), reason=f"needs `npm install --no-save --prefix . three@{THREE_VERSION}`"
)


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
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        return reply["result"].get("value")

    def wait_for(self, status, meanwhile=lambda: None):
        def shown():
            meanwhile()
            time.sleep(0.1)
            return (self.evaluate("document.getElementById('status')?.textContent") or "").startswith(status)

        wait_until(shown, 60)

    def screenshot(self):
        png = base64.b64decode(self.call("Page.captureScreenshot")["data"])
        return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)


@contextmanager
def new_tab(tmp_path):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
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
