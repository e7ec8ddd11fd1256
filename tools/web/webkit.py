"""WebKitGTK, which is Safari's engine, driven through WebDriver. It can reach nothing but this computer."""

import json
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any

from tools.planar import Picture
from tools.web.chromium import ScriptError
from tools.web.desktop import open_desktop
from tools.web.engine import PATIENCE_S, Engine, as_json, mouse_click, picture_of

# The toolbar's padding would keep the window wider than a phone.
_STYLE = "* { padding: 0; margin: 0; min-width: 0; border-width: 0 }"


class _WebKit(Engine):
    def __init__(self, port: int, proxy_port: int) -> None:
        self._port, self._route = port, "/session"
        proxy = {"proxyType": "manual", "noProxy": ["127.0.0.1"]}
        proxy |= dict.fromkeys(["httpProxy", "sslProxy"], f"127.0.0.1:{proxy_port}")
        wishes = {"proxy": proxy, "timeouts": {"script": 1000 * PATIENCE_S}}
        self._route += "/" + self._call("POST", "", capabilities={"alwaysMatch": wishes})["sessionId"]

    def _call(self, method: str, route: str, **params: object) -> Any:
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE_S)) as driver:
            driver.request(method, self._route + route, json.dumps(params) if method == "POST" else None)
            reply = driver.getresponse()
            value = json.load(reply)["value"]
        if reply.status != 200:
            kind = ScriptError if value["error"] == "javascript error" else RuntimeError
            raise kind(f"{value['error']}: {value['message']}")
        return value

    def open(self, address: str) -> None:
        self._call("POST", "/url", url=address)

    def evaluate(self, expression: str) -> Any:
        return json.loads(self._call("POST", "/execute/sync", script=f"return {as_json(expression)}", args=[]))

    def resize(self, width: int, height: int) -> None:
        wider, taller = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self._call("POST", "/window/rect", width=width + wider, height=height + taller)
        self.until(f"innerWidth === {width} && innerHeight === {height}")

    def screenshot(self) -> Picture:
        return picture_of(self._call("GET", "/screenshot"))

    def click_at(self, x: int, y: int) -> None:
        self._call("POST", "/actions", actions=mouse_click(x, y))


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def open_webkit() -> Iterator[Engine]:
    with open_desktop() as desktop, socket.socket() as reserved:
        (settings := desktop.home / ".config" / "gtk-3.0").mkdir(parents=True)
        (settings / "gtk.css").write_text(_STYLE)
        # The driver cannot choose a port. It may share this one, which the system then gives to nobody else.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        desktop.start(["WebKitWebDriver", "--host=127.0.0.1", f"--port={port}"], lambda: _listens(port))
        yield _WebKit(port, desktop.closed_port)
