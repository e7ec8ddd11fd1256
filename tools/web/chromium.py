"""Headless Chromium, driven through its DevTools WebSocket. It can reach nothing but this computer."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from websockets.sync.client import ClientConnection, connect

from tools.planar import Picture

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
_PATIENCE_S = 90
_FLAGS = [
    *("--headless", "--disable-gpu", "--enable-unsafe-swiftshader", "--remote-debugging-port=0", "--no-first-run"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--no-proxy-server", "--host-resolver-rules=MAP insecure.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class ScriptError(Exception):
    """What a page's script has thrown."""


class Tab:
    def __init__(self, devtools: ClientConnection) -> None:
        self._devtools, self._ids, self._session = devtools, itertools.count(), {}
        self.exceptions: list[dict[str, Any]] = []  # Those that nothing caught.
        self.target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **self.target, flatten=True)
        self.call("Runtime.enable")
        self.resize(640, 480)

    def call(self, method: str, **params: object) -> dict[str, Any]:
        number = next(self._ids)
        self._devtools.send(json.dumps({"id": number, "method": method, "params": params, **self._session}))
        while (reply := json.loads(self._devtools.recv(_PATIENCE_S))).get("id") != number:
            if reply["method"] == "Runtime.exceptionThrown":
                self.exceptions.append(reply["params"])
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']['message']}")
        return reply["result"]

    def resize(self, width: int, height: int, *, mobile: bool = False) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=mobile)

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in reply:
            raise ScriptError(reply["exceptionDetails"]["exception"].get("description"))
        return reply["result"].get("value")

    def wait_for(self, status: str, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Wait until the text of the page's element `status` starts so."""

        def shown() -> bool:
            meanwhile()
            return (self.evaluate("document.getElementById('status')?.textContent") or "").startswith(status)

        wait_until(shown, f"the status {status!r}")

    def screenshot(self) -> Picture:
        png = base64.b64decode(self.call("Page.captureScreenshot")["data"])
        return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)


def wait_until(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_S
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {_PATIENCE_S} s for {what}")
        time.sleep(0.1)


@contextmanager
def open_tab(*flags: str) -> Iterator[Tab]:
    """Yield a tab of a new browser."""
    if CHROMIUM is None:
        raise SystemExit("Chromium is not installed")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command, notice = [CHROMIUM, *_FLAGS, *flags, f"--user-data-dir={profile}"], Path(profile, "DevToolsActivePort")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as browser:
            try:
                wait_until(lambda: notice.exists() and len(notice.read_text().split()) == 2, "Chromium")
                port, route = notice.read_text().split()
                with connect(f"ws://127.0.0.1:{port}{route}", proxy=None, max_size=None) as devtools:
                    yield Tab(devtools)
            finally:
                browser.terminate()
