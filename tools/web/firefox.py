"""Firefox, driven through WebDriver BiDi. It can reach nothing but this computer."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from websockets.sync.client import ClientConnection, connect

from tools.planar import Picture
from tools.web.chromium import ScriptError
from tools.web.desktop import open_desktop
from tools.web.engine import PATIENCE_S, Engine, as_json, mouse_click, picture_of

# Under remote control Firefox itself turns off updates, telemetry and most else that it does in the background.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # No DNS over HTTPS.
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.proxy.type": 1,  # For all but the loopback address.
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
}
# The first lets Firefox take the address of its remote settings from the preferences.
_ENVIRONMENT = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}


class _Firefox(Engine):
    def __init__(self, socket: ClientConnection) -> None:
        self._socket, self._ids = socket, itertools.count()
        self._call("session.new", capabilities={})
        self._tab = {"context": self._call("browsingContext.create", type="tab")["context"]}

    def _call(self, method: str, **params: object) -> dict[str, Any]:
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(PATIENCE_S))).get("id") != number:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['message']}")
        return reply["result"]

    def open(self, address: str) -> None:
        self._call("browsingContext.navigate", **self._tab, url=address, wait="complete")

    def evaluate(self, expression: str) -> Any:
        reply = self._call("script.evaluate", target=self._tab, expression=as_json(expression), awaitPromise=True)
        if "exceptionDetails" in reply:
            raise ScriptError(reply["exceptionDetails"]["text"])
        return json.loads(reply["result"]["value"])

    def resize(self, width: int, height: int) -> None:
        self._call("browsingContext.setViewport", **self._tab, viewport={"width": width, "height": height})

    def screenshot(self) -> Picture:
        return picture_of(self._call("browsingContext.captureScreenshot", **self._tab)["data"])

    def click_at(self, x: int, y: int) -> None:
        self._call("input.performActions", **self._tab, actions=mouse_click(x, y))


@contextmanager
def open_firefox() -> Iterator[Engine]:
    with open_desktop() as desktop:  # Without a screen it has no WebGL.
        profile, log = desktop.home / "profile", desktop.home / "firefox-esr.errors"
        profile.mkdir()
        preferences = _PREFERENCES | {"network.proxy.socks_port": desktop.closed_port}
        lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
        (profile / "user.js").write_text("".join(lines))

        def addresses() -> list[str]:
            return re.findall(r"listening on (ws://\S+)\n", log.read_text())

        command = ["firefox-esr", "--headless", "--no-remote", "--remote-debugging-port=0", "--profile", str(profile)]
        desktop.start(command, addresses, **_ENVIRONMENT)
        with connect(f"{addresses()[0]}/session", proxy=None, max_size=None, open_timeout=PATIENCE_S) as socket:
            yield _Firefox(socket)
