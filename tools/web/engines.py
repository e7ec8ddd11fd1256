"""The three browser engines, by name."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from tools.planar import Picture
from tools.web.chromium import CHROMIUM, Tab, open_tab
from tools.web.engine import Engine
from tools.web.firefox import open_firefox
from tools.web.webkit import open_webkit


class Chromium(Engine):
    """Its `tab` can do what the other engines cannot."""

    def __init__(self, tab: Tab) -> None:
        self.tab = tab

    def open(self, address: str) -> None:
        if failure := self.tab.call("Page.navigate", url=address).get("errorText"):
            raise RuntimeError(f"{address}: {failure}")
        self.until("document.readyState === 'complete'")

    def evaluate(self, expression: str) -> Any:
        return self.tab.evaluate(expression)

    def resize(self, width: int, height: int) -> None:
        self.tab.resize(width, height, mobile=True)

    def screenshot(self) -> Picture:
        return self.tab.screenshot()

    def click_at(self, x: int, y: int) -> None:
        for kind in "mousePressed", "mouseReleased":
            self.tab.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)


@contextmanager
def _open_chromium() -> Iterator[Engine]:
    with open_tab("--mute-audio") as tab:
        yield Chromium(tab)


_OPENERS = {"chromium": _open_chromium, "firefox": open_firefox, "webkit": open_webkit}
_PROGRAMS = {
    "chromium": [CHROMIUM or "chromium"],
    "firefox": ["firefox-esr", "Xvfb"],
    "webkit": ["WebKitWebDriver", "Xvfb"],
}
ENGINES = tuple(_OPENERS)


def missing_programs(name: str) -> list[str]:
    return [program for program in _PROGRAMS[name] if not shutil.which(program)]


def open_engine(name: str) -> AbstractContextManager[Engine]:
    """Yield a tab of a new browser."""
    return _OPENERS[name]()
