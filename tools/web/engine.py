"""What a tab can do in every browser engine."""

import base64
import json
from abc import ABC, abstractmethod
from typing import Any

import cv2
import numpy as np

from tools.planar import Picture
from tools.web.chromium import wait_until

PATIENCE_S = 90  # For one command, on a machine that is busy with other tests.


class Engine(ABC):
    """A tab. Sizes and places are in CSS pixels, which are also those of a screenshot."""

    @abstractmethod
    def open(self, address: str) -> None:
        """Load a page, and wait for its `load` event."""

    @abstractmethod
    def evaluate(self, expression: str) -> Any:
        """Return the awaited value of a JavaScript expression, which JSON must be able to hold. Raises ScriptError."""

    @abstractmethod
    def resize(self, width: int, height: int) -> None:
        """Set the size of the viewport."""

    @abstractmethod
    def screenshot(self) -> Picture:
        """Return the viewport, in BGR."""

    @abstractmethod
    def click_at(self, x: int, y: int) -> None:
        """Click as a user does, so that the page may then play sound."""

    def click(self, selector: str) -> None:
        """Wait until an element is shown, and click its middle."""
        box = f"document.querySelector({json.dumps(selector)})?.getBoundingClientRect()"
        self.until(f"{box}.width")
        x, y, width, height = self.evaluate(f"(({{x, y, width, height}}) => [x, y, width, height])({box})")
        self.click_at(round(x + width / 2), round(y + height / 2))

    def until(self, expression: str) -> None:
        wait_until(lambda: self.evaluate(f"Boolean({expression})"), expression)


def mouse_click(x: int, y: int) -> list[dict[str, object]]:
    """Return a click as actions, which both WebDriver protocols write alike."""
    steps = [
        {"type": "pointerMove", "x": x, "y": y},
        *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")),
    ]
    return [{"type": "pointer", "id": "mouse", "actions": steps}]


def as_json(expression: str) -> str:
    """Return an expression that promises the other's value as JSON."""
    return f"(async () => JSON.stringify(await (0, eval)({json.dumps(expression)})) ?? 'null')()"


def picture_of(png_base64: str) -> Picture:
    return cv2.imdecode(np.frombuffer(base64.b64decode(png_base64), np.uint8), cv2.IMREAD_COLOR)
