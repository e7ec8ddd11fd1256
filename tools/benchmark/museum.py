"""The 1,000 covers and posters as an exported page in Chromium: downloads, names, false finds, speed and memory."""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

import recognizer
from recognizer_app.web import export_site
from recognizer_app.web.serving import Server
from tools.benchmark.bench import ASSETS, Bench, print_table
from tools.benchmark.collection import photographs_of
from tools.benchmark.web import THROTTLE
from tools.web.chromium import Tab, open_tab, wait_until

SMALL_SITE = 20
NAMED_WITHIN_S, OTHERS_S, FOLLOWED_S, FOLLOWED_COVERS = 2, 30, 5, 4
_LATENCY_S, _BYTES_PER_S = 0.1, 10e6 / 8  # Of a mobile network, once the camera works.
# A canvas is the camera. It shows a picture, or grey, and sways as a hand does, so that no two frames are the same.
_CAMERA = """
window.visitor = { picture: null, found: [], shown: 0, frames: [] };
MediaDevices.prototype.getUserMedia = async () => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
  const pen = canvas.getContext("2d", { alpha: false });
  pen.fillStyle = "grey";
  setInterval(() => {
    const [{ picture }, t] = [visitor, performance.now() / 1000];
    pen.fillRect(0, 0, 640, 480);
    if (picture) pen.drawImage(picture, Math.round(8 * Math.sin(2.1 * t)), Math.round(6 * Math.sin(2.9 * t)));
  }, 1000 / 30);
  return canvas.captureStream();
};
addEventListener("recognizer:found", ({ detail }) => (visitor.found.push(detail.name), visitor.shown++));
addEventListener("recognizer:lost", () => visitor.shown--);
visitor.until = async (holds, seconds) => {
  const end = performance.now() + 1000 * seconds;
  while (!holds() && performance.now() < end) await new Promise((resolve) => setTimeout(resolve, 10));
};
// Returns the names that were found until the wanted one was, or the time was up. An upright picture is turned.
visitor.show = async (address, seconds, wanted) => {
  visitor.picture?.close();
  visitor.picture = null;
  const photograph = await createImageBitmap(await (await fetch(address)).blob());
  const { width, height } = photograph;
  const picture = new OffscreenCanvas(640, 480);
  const pen = picture.getContext("2d");
  const scale = Math.min(640 / Math.max(width, height), 480 / Math.min(width, height));
  pen.setTransform(new DOMMatrix().translate(320, 240).rotate(height > width ? 90 : 0).scale(scale));
  pen.drawImage(photograph, -width / 2, -height / 2);
  photograph.close();
  await visitor.until(() => !visitor.shown, 10);
  Object.assign(visitor, { picture: picture.transferToImageBitmap(), found: [] });
  await visitor.until(() => visitor.found.includes(wanted), seconds);
  return visitor.found;
};
"""
# Chromium throttles only a page's own thread. So this runs the worker's module there, and times its frames.
_WORKER_IN_THE_PAGE = """
window.Worker = class {
  constructor(address) {
    window.postMessage = (data) => this.onmessage({ data });
    this.started = import(address).then(({ Work: { prototype } }) => {
      const { track } = prototype;
      prototype.track = async function (...parameters) {
        const start = performance.now();
        const result = await track.apply(this, parameters);
        if (result.sightings.length) visitor.frames.push(performance.now() - start);
        return result;
      };
    });
  }
  postMessage(data, [port]) {
    this.started.then(() => dispatchEvent(new MessageEvent("message", { data, ports: [port] })));
  }
};
"""


class Visit:
    """A site that is open in a browser of its own, with the camera on."""

    def __init__(self, site: Path) -> None:
        self.tab: Tab
        self.bytes, self.is_slow = 0, False
        self._site, self._picture = site, Path()

    def file_of(self, name: str) -> Path:
        """The server compresses nothing, and lets nothing be cached."""
        if name == "in-view":
            return self._picture
        if (path := self._site / name).is_file():
            self.bytes += (size := path.stat().st_size)
            time.sleep(self.is_slow * (_LATENCY_S + size / _BYTES_PER_S))
        return path

    def show(self, picture: Path, seconds: float, wanted: str | None = None) -> list[str]:
        """Return the names that are found, until the time is up or the wanted one is among them."""
        self._picture = picture
        return self.tab.evaluate(f"visitor.show('in-view', {seconds}, {json.dumps(wanted)})")


def run(bench: Bench) -> None:
    photographs = [(path, cover.stem) for path, cover in photographs_of(bench)]
    others = sorted((bench.data / "planar" / "negatives").glob("*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        recognizer.Collection.load(bench.museum)[:SMALL_SITE].save(few := Path(scratch, "few.targets"))
        for models, name in (few, "small"), (bench.museum, "museum"):
            export_site(recognizer.Project.load(models).with_overlays([ASSETS / "chelsea.jpg"]), Path(scratch, name))
        rows = _rows(Path(scratch, "small"), Path(scratch, "museum"), photographs, others)
        print_table(["A museum of 1,000, in Chromium", ""], rows)


def _rows(
    small: Path, museum: Path, photographs: Sequence[tuple[Path, str]], others: Sequence[Path]
) -> Iterator[list[object]]:
    with _visiting(small) as visit:
        yield [f"Downloaded before the camera works, for {SMALL_SITE} targets", f"{visit.bytes / 1e6:.2f} MB"]
    with _visiting(museum) as visit:
        yield ["Downloaded before the camera works", f"{(before := visit.bytes) / 1e6:.2f} MB"]
        finds = sum(len(visit.show(picture, OTHERS_S / len(others))) for picture in others)
        yield [f"{OTHERS_S} s of other pictures", f"{finds} finds, and {(visit.bytes - before) / 1e6:.2f} MB more"]
        found, megabytes = [], []
        for picture, name in photographs:
            found.append((name, visit.show(picture, NAMED_WITHIN_S, name)))
            megabytes.append(_renderer_megabytes())
        right = sum(name in names for name, names in found) / len(found)
        yield [f"Photographs named within {NAMED_WITHIN_S} s", f"{right:.3f}"]
        yield ["Other names given to them", sum(len(set(names) - {name}) for name, names in found)]
        yield ["The page's memory meanwhile, at most", _at_most(megabytes)]
    with _visiting(museum, _WORKER_IN_THE_PAGE) as visit:
        frames_ms, megabytes = [], []
        for picture, name in photographs[:FOLLOWED_COVERS]:
            if name not in visit.show(picture, 10 * NAMED_WITHIN_S, name):
                raise RuntimeError(f"{picture.name} was not found, so it cannot be followed")
            visit.tab.call("Emulation.setCPUThrottlingRate", rate=THROTTLE)
            visit.tab.evaluate(f"visitor.frames = [], visitor.until(() => false, {FOLLOWED_S})")
            frames_ms += visit.tab.evaluate("visitor.frames")
            visit.tab.call("Emulation.setCPUThrottlingRate", rate=1)
            megabytes.append(_renderer_megabytes())
        label = f"Throttled {THROTTLE} times, following one: frames a second"
        yield [f"{label} of the worker", round(1000 * len(frames_ms) / sum(frames_ms))]
        yield ["The page's memory then, at most", _at_most(megabytes)]


@contextmanager
def _visiting(site: Path, script: str = "") -> Iterator[Visit]:
    visit = Visit(site)
    with Server("127.0.0.1", 0, visit.file_of) as server, open_tab() as visit.tab:
        tab = visit.tab
        tab.resize(640, 360, mobile=True)
        tab.call("Page.enable")
        tab.call("Page.addScriptToEvaluateOnNewDocument", source=_CAMERA + script)
        tab.call("Page.navigate", url=server.url)
        wait_until(lambda: tab.evaluate("!!document.getElementById('start')?.onclick"), "the page")
        tab.evaluate("document.getElementById('start').click()")
        tab.wait_for("Point the camera")
        visit.is_slow = True
        yield visit


def _renderer_megabytes() -> tuple[float, float]:
    """Return the footprint of the page's process with its worker, as Chromium counts it; and all its private memory.

    The difference is a cache of the camera's frames. Chromium keeps it when it has no GPU, and drops it under pressure.
    """
    renderers = (each for each in psutil.Process().children(recursive=True) if "--type=renderer" in str(each.cmdline()))
    memory = max((each.memory_full_info() for each in renderers), key=lambda memory: memory.uss)
    return (memory.rss - memory.shared) / 1e6, memory.uss / 1e6


def _at_most(megabytes: Sequence[tuple[float, float]]) -> str:
    return "{:.0f} MB, or {:.0f} with a cache that can be dropped".format(*map(max, zip(*megabytes, strict=True)))
