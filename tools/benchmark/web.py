"""The browser runtime in headless Chromium: hit rates beside Python's, speed beside native ORB's, and its size."""

import gzip
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib import resources
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

import recognizer
from tools.benchmark import shapes
from tools.benchmark.bench import Bench, errors_of, finder, milliseconds, picture_of, print_table
from tools.planar import HIT_PX, WRONG_PX, Peer, Picture, video_shots
from tools.shapes import real_shots
from tools.web.browser import Browser, open_browser

FRAMES_PER_VIDEO = 120
THROTTLE = 4
SOAK_FRAMES = 100_000
_BATCH = 10  # Frames that are timed together, so that the cost of asking the browser hardly counts.
_STAGE = """async (frames) => {
  kept.bitmaps?.forEach((bitmap) => bitmap.close());
  kept.frames = await Promise.all(frames.map(frameOf));
  kept.bitmaps = await Promise.all(kept.frames.map((frame) => createImageBitmap(frame)));
}"""
_OPEN = """async (sites) => {
  const [{ Work }, base] = [await import("./page/worker.js"), `${location.href}?matte=always`];
  for (const [name, models] of Object.entries(sites)) {
    const layers = [{ kind: "picture", box: [0, 0, 1, 1] }];
    const targets = models.map(([name, model]) => ({ name, model, layers }));
    await (kept[name] = new Work()).open({ targets, matte: true, light: true }, base);
  }
}"""
# The size of the kernels' memory after a tenth of the frames, and after all. The last picture is shown once in 20.
# A further call goes on with the same tracker.
SOAK = """async (addresses, pictures, count) => {
  const [{ memoryBytes }, { Matte }] = [await import("./runtime/wasm.js"), await import("./runtime/drawing/matte.js")];
  const models = (kept.soaked ??= await Promise.all(addresses.map(load)));
  const [frames, sizes] = [await Promise.all(pictures.map(frameOf)), []];
  const [tracker, matte] = (kept.soaking ??= [new Tracker(models, { holdS: 0 }), new Matte(models)]);
  for (let i = 1; i <= count; i++) {
    const frame = frames[i % 20 ? i % (frames.length - 1) : frames.length - 1];
    matte.update(frame, tracker.update(frame));
    if (i === count / 10 || i === count) sizes.push(memoryBytes());
  }
  return sizes;
}"""
_TRACK = "track(kept.bitmaps.shift(), performance.now() / 1000)"


def run(bench: Bench) -> None:
    with open_browser() as browser:
        header = ["Video", "Frame by frame: Python", "browser", "Tracked: Python", "browser", "Wrong in the browser"]
        print_table(header, _hit_rates(bench, browser))
        detector = browser.finder("Detector", [bench.model(path).with_name(str(path)) for path in bench.scene_targets])
        false = sum(len(detector(frame)) for frame in bench.negatives)
        print(f"{false} false finds of {len(bench.scene_targets)} targets in {len(bench.negatives)} photographs.\n")
        print_table(["In the browser", "Times native ORB's speed", "Mean, ms", "ORB, ms"], _speeds(bench, browser))
        print_table([f"Frames a second, throttled {THROTTLE} times", "Mean", "Worst video"], _slow(bench, browser))
        print_table(["Hits, of shapes", "Python", "Browser"], _shapes(bench, browser))
    print(f"The runtime is {runtime_bytes() / 1000:.0f} KB, each file under gzip.\n")


def soak(bench: Bench) -> None:
    """Track and matte the frames of a video, with a stranger among them, for an hour's worth."""
    folder = bench.data / "planar" / "videos" / "comic_poster"
    frames = [shot.frame for shot in islice(video_shots(folder), 12)]
    frames.append(cv2.resize(bench.negatives[0], frames[0].shape[1::-1]))
    with open_browser() as browser:
        pictures = [browser.frame(frame, f"frame-{i}.bin") for i, frame in enumerate(frames)]
        addresses, step = [browser.model(bench.model(folder / "target.png"))], SOAK_FRAMES // 10
        rows = (
            [done, browser.run(SOAK, addresses, pictures, step)[1] / 1e6] for done in range(step, SOAK_FRAMES + 1, step)
        )
        print_table(["Frames in the browser", "The kernels' memory, MB"], rows)


def _shapes(bench: Bench, browser: Browser) -> Iterator[list[object]]:
    """The browser has a hit where Python has, and its corners are within a pixel of Python's."""
    for name in "round/hope_alphabet_soup", "boxes/hope_cookies", "boxes/hope_macaroni_and_cheese":
        models = [shapes.solid_model(bench, folder := bench.data / "shapes" / name)]
        ours, theirs, hits = recognizer.Detector(models).detect, browser.finder("Detector", models), []
        for shot in real_shots(folder):
            found, other = ours(shot.frame), theirs(shot.frame)
            same = found and other and np.abs(found[0].corners - other[0]["corners"]).max() < 1
            hits.append([hit := shot.rms(found) <= HIT_PX, bool(hit and same)])
        yield [f"`{folder.name}`", *np.sum(hits, axis=0).tolist()]


def runtime_bytes() -> int:
    """Return the size under gzip of what every site loads. Only one with an index loads its reader."""
    web = Path(str(resources.files("recognizer_app.web")))
    paths = {web / "recognizer.js", web / "runtime" / "kernels.wasm", *web.glob("runtime/**/*.js")}
    paths.remove(web / "runtime" / "targets" / "collection.js")
    return sum(len(gzip.compress(path.read_bytes(), 6)) for path in paths)


def _hit_rates(bench: Bench, browser: Browser) -> Iterator[list[object]]:
    rates, wrong = [], []
    for folder in bench.videos:
        models, picture = [bench.model(folder / "target.png")], picture_of(folder / "target.png")
        detectors = finder(recognizer.Detector(models).detect), browser.finder("Detector", models).homography
        trackers = finder(recognizer.Tracker(models).update), browser.finder("Tracker", models).homography
        errors = [
            np.column_stack([errors_of(find, picture, video_shots(folder, step)) for find in pair])
            for pair, step in ((detectors, 8), (trackers, 1))
        ]
        rates.append(np.concatenate([(each <= HIT_PX).mean(axis=0) for each in errors]))
        wrong.append(sum((each[:, 1] > WRONG_PX).sum() for each in errors))
        yield [folder.name, *(f"{rate:.3f}" for rate in rates[-1]), wrong[-1]]
    yield ["Mean and total", *(f"{rate:.3f}" for rate in np.mean(rates, axis=0)), sum(wrong)]


def _speeds(bench: Bench, browser: Browser) -> Iterator[list[object]]:
    for label, kind, step in ("Detection, videos", "Detector", 8), ("Tracking, videos", "Tracker", 1):
        times = []
        for folder in bench.videos:
            target = folder / "target.png"
            orb, ours = Peer("ORB", picture_of(target)), browser.finder(kind, [bench.model(target)])
            call = f"{ours.name}.{ours.method}(frame)"
            frames = [shot.frame for shot in islice(video_shots(folder, step), FRAMES_PER_VIDEO)]
            for batch in _batches(browser, call, frames):
                before = browser.cpu_ms()
                _work(browser, call)
                times.append([browser.cpu_ms() - before, sum(milliseconds(orb, frame) for frame in batch), len(batch)])
        ours_ms, orb_ms, count = np.sum(times, axis=0)
        yield [label, f"{orb_ms / ours_ms:.1f}x", ours_ms / count, orb_ms / count]


def _slow(bench: Bench, browser: Browser) -> Iterator[list[object]]:
    """Chromium throttles only a page's own thread, by making it wait. So the worker's code runs there, by the clock."""
    models = [bench.model(folder / "target.png").with_name(folder.name) for folder in bench.videos]
    addresses, rates = [(model.name, browser.model(model)) for model in models], defaultdict(list)
    for folder, model, address in zip(bench.videos, models, addresses, strict=True):
        browser.run(_OPEN, {"one": [address], "all": addresses})
        calls = {
            "`Tracker.update`": f"{browser.finder('Tracker', [model]).name}.update(frame)",
            "The page's worker": f"kept.one.{_TRACK}",
            "The page's worker, with eight targets loaded": f"kept.all.{_TRACK}",
        }
        frames = [_at_640_by_480(shot.frame) for shot in islice(video_shots(folder), FRAMES_PER_VIDEO)]
        for label, call in calls.items():
            total_ms = 0.0
            for _ in _batches(browser, call, frames):
                browser.tab.call("Emulation.setCPUThrottlingRate", rate=THROTTLE)
                total_ms += _work(browser, call)
                browser.tab.call("Emulation.setCPUThrottlingRate", rate=1)
            rates[label].append(1000 * len(frames) / total_ms)
    for label, each in rates.items():
        yield [label, round(np.mean(each)), round(min(each))]


def _batches(browser: Browser, call: str, frames: Sequence[Picture]) -> Iterator[Sequence[Picture]]:
    """Yield each batch of frames once it is in the page. The first frame has made the target ready before that."""

    def stage(batch: Sequence[Picture]) -> Sequence[Picture]:
        browser.run(_STAGE, [browser.frame(frame, f"frame-{i}.bin") for i, frame in enumerate(batch)])
        return batch

    stage(frames[:1])
    _work(browser, call)
    for first in range(0, len(frames), _BATCH):
        yield stage(frames[first : first + _BATCH])


def _work(browser: Browser, call: str) -> float:
    """Make a call for each `frame` of the batch, and return the milliseconds that it took by the clock."""
    each = f"for (const frame of kept.frames) await {call};"
    return browser.run(f"async () => {{ const start = performance.now(); {each} return performance.now() - start; }}")


def _at_640_by_480(frame: Picture) -> Picture:
    scale = min(640 / frame.shape[1], 480 / frame.shape[0])
    return cv2.warpAffine(frame, np.eye(2, 3) * scale, (640, 480))
