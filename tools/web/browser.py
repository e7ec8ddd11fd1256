"""The browser runtime, called from Python in headless Chromium."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import recognizer
from recognizer_app.web.serving import served
from tools.planar import Picture
from tools.web.chromium import Tab, open_tab, wait_until

_HELPERS = """
window.kept = {};
window.bytesOf = async (name) => (await fetch(name)).arrayBuffer();
window.frameOf = async ([name, ...size]) => new ImageData(new Uint8ClampedArray(await bytesOf(name)), ...size);
import("./recognizer.js").then((runtime) => void Object.assign(window, runtime));
"""


class Browser:
    """A blank page, in which the names of recognizer.js are global."""

    def __init__(self, tab: Tab, folder: Path) -> None:
        self.tab, self._folder, self._numbers = tab, folder, itertools.count()

    def run(self, function: str, *arguments: object) -> Any:
        """Return the result of a JavaScript function. Arguments and result are what JSON can hold."""
        return self.tab.evaluate(f"({function})(...{json.dumps(arguments)})")

    def file(self, data: bytes, name: str | None = None) -> str:
        """Return an address that gives these bytes."""
        name = name or f"{next(self._numbers)}.bin"
        (self._folder / name).write_bytes(data)
        return name

    def frame(self, frame: Picture, name: str = "frame.bin") -> list[object]:
        """Return the argument of the page's `frameOf`, which is valid until the name is used again."""
        rgba = cv2.cvtColor(frame, cv2.COLOR_GRAY2RGBA if frame.ndim == 2 else cv2.COLOR_BGR2RGBA)
        return [self.file(rgba.tobytes(), name), frame.shape[1], frame.shape[0]]

    def model(self, model: recognizer.Model) -> str:
        """Return a model's address."""
        name = f"{next(self._numbers)}.ferns"
        model.save(self._folder / name)
        return name

    def index(self, models: recognizer.Collection, keypoints: int = 1_000_000) -> str:
        """Return the address of a new index. Beside it, the targets' files have their places for names."""
        (folder := self._folder / str(next(self._numbers))).mkdir()
        addresses = [f"{place}.appearance" for place in range(len(models))]
        models.save_index(folder / "index.codes", addresses, keypoints=keypoints)
        return f"{folder.name}/index.codes"

    def path(self, address: str) -> Path:
        """Return the file that an address gives."""
        return self._folder / address

    def finder(self, kind: str, models: Iterable[recognizer.Model], **options: object) -> "Finder":
        """Return a new "Detector" or "Tracker"."""
        name = f"kept[{next(self._numbers)}]"
        make = f"async (models, options) => void ({name} = new {kind}(await Promise.all(models.map(load)), options))"
        self.run(make, [self.model(model) for model in models], options)
        return Finder(self, name, "detect" if kind == "Detector" else "update")

    def cpu_ms(self) -> float:
        """Return the CPU time that the page's thread has taken."""
        metrics = self.tab.call("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


class Finder:
    """A detector or a tracker in the page, which knows it by the expression `name`."""

    def __init__(self, browser: Browser, name: str, method: str) -> None:
        self._browser, self.name, self.method = browser, name, method

    def __call__(self, frame: Picture, *more: object) -> list[dict[str, Any]]:
        call = f"async (frame, ...more) => {self.name}.{self.method}(await frameOf(frame), ...more)"
        return self._browser.run(call, self._browser.frame(frame), *more)

    def homography(self, frame: Picture) -> np.ndarray | None:
        return next((np.array(sighting["homography"]) for sighting in self(frame)), None)

    def get(self, member: str) -> Any:
        return self._browser.tab.evaluate(f"{self.name}.{member}")


@contextmanager
def open_browser() -> Iterator[Browser]:
    with tempfile.TemporaryDirectory() as scratch, served(scratch) as address, open_tab() as tab:
        shutil.copytree(str(resources.files("recognizer_app.web")), scratch, dirs_exist_ok=True)
        Path(scratch, "blank.html").write_text(f"<script>{_HELPERS}</script>")
        tab.call("Performance.enable")
        tab.call("Page.navigate", url=f"{address}blank.html")
        wait_until(lambda: tab.evaluate("'Tracker' in window") or tab.exceptions, "the runtime")
        if tab.exceptions:
            raise RuntimeError(tab.exceptions)
        yield Browser(tab, Path(scratch))
