"""Give each reader input past its limit, and the worst just inside it, with 2 GB of address space. For Linux.

Each case has its own process. It must work, or be refused within 2 s of CPU. The exit code is 1 if one does neither.
"""

import argparse
import gzip
import io
import json
import re
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

import recognizer
from recognizer import Camera, InputError, SourceError, TrainingOptions, depth
from recognizer.depth.synthetic import bvh
from recognizer.drawing import Canvas, Overlay
from recognizer.forest import ForestOptions, OnlineForest
from recognizer.io.container import MAX_UNPACKED_BYTES
from recognizer.io.pages.svg import MAX_SVG_BYTES
from recognizer.io.pictures import encode_jpeg
from recognizer.sources import open_source
from recognizer_app.gui.state.store import Store
from tools.fuzz.mutations import archive_of, models_in, opened
from tools.fuzz.readers import seeds

_CAP_BYTES, _REFUSAL_S, _HANG_S = 2 * 2**30, 2, 120


def _changed(pattern: str, fields: dict, **changes: np.ndarray) -> bytes:
    manifest, arrays = opened(seeds(pattern)[0])
    manifest["fields"] |= fields
    manifest["arrays"] |= {name: {"dtype": array.dtype.name, "shape": array.shape} for name, array in changes.items()}
    return archive_of(manifest, arrays | changes, zipfile.ZIP_DEFLATED)


def _ferns(keypoints: int, tests: int, entries_a_leaf: int) -> bytes:
    """Return a model of 64 ferns whose leaves are all of one length."""
    leaves, rng = 64 << tests, np.random.default_rng(0)
    return _changed(
        "ferns/*.ferns",
        {},
        keypoints=np.resize(opened(seeds("ferns/*.ferns")[0])[1]["keypoints"], (keypoints, 5)),
        pairs=rng.integers(64, size=(64, tests, 2)).astype(np.uint16),
        leaf_sizes=np.repeat(np.array(divmod(entries_a_leaf, 256)[::-1], np.uint8)[:, None], leaves, axis=1),
        class_steps=np.repeat(np.array([[1], [0]], np.uint8), leaves * entries_a_leaf, axis=1),
        values=np.ones(leaves * entries_a_leaf, np.uint8),
    )


def _project(targets: int, layers: int) -> bytes:
    layer = b'[[target.layer]]\nfile = "input.toml"\n'
    entries = (b'[[target]]\nmodel = "a.targets"\nname = "%d"\n' % number + layer * layers for number in range(targets))
    return b"version = 1\n" + b"".join(entries)


def _open_project(path: Path) -> None:
    """Its names are not in its model, which shows only after all its entries are checked."""
    path.with_name("a.targets").write_bytes(seeds("targets/*.targets")[0])
    recognizer.Project.load(path.replace(path.with_suffix(".toml")))


def _stored_picture(width: int, height: int, scans: int = 0) -> bytes:
    jpeg = encode_jpeg(np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8), 50)
    if scans:  # Each scan of a progressive JPEG takes a few bytes, and a pass over the whole picture.
        Image.new("L", (width, height)).save(stream := io.BytesIO(), "JPEG", progressive=True)
        jpeg = stream.getvalue()[:-2]
        jpeg += jpeg[jpeg.rindex(b"\xff\xda") :] * scans + b"\xff\xd9"
    return _changed("ferns/*.ferns", {"width": width, "height": height}, picture=np.frombuffer(jpeg, np.uint8))


def _targets(count: int, keypoints: int) -> bytes:
    """Return a collection in which every corner meets full buckets. All its models are one."""
    (manifest, arrays), rng = opened(seed := seeds("targets/*.targets")[0]), np.random.default_rng(0)
    labels = [manifest["fields"]["targets"][0] | {"name": str(number)} for number in range(count)]
    sizes = np.full_like(arrays["bucket_sizes"], 255)
    arrays |= {
        "code_counts": np.full(count, keypoints, np.uint16),
        "codes": np.resize(arrays["codes"], (count * keypoints, 2, 3)),
        "places": np.resize(arrays["places"], (count * keypoints, 4)),
        "bucket_sizes": sizes,
        "entries": rng.integers(count * keypoints, size=255 * len(sizes), dtype=np.uint32),
    }
    manifest["fields"]["targets"] = labels
    manifest["arrays"] = {name: {"dtype": array.dtype.name, "shape": array.shape} for name, array in arrays.items()}
    model = models_in(seed)["models/0.ferns"]
    return archive_of(manifest, arrays, models={f"models/{number}.ferns": model for number in range(count)})


def _members(count: int) -> bytes:
    entry = b"PK\x01\x02" + bytes(42)
    return b"PK" + entry * count + struct.pack("<4s8xII2x", b"PK\x05\x06", len(entry) * count, 2)


def _forest(**options: int) -> bytes:
    stored = opened(seeds("forest/rings-*.forest")[0])[0]["fields"]["options"]
    return _changed("forest/rings-*.forest", {"options": stored | options})


def _chains(trees: int, depth: int) -> bytes:
    """Return a forest in which each tree's splits form one chain."""
    fields, arrays = OnlineForest(1, 3, ForestOptions(trees=trees)).to_contents(statistics=False)
    nodes = np.arange(2 * depth + 1, dtype=np.int32)
    splits = (nodes % 2 == 0) & (nodes < 2 * depth)
    for name, array in arrays.items():
        rows = {"tree": 1, "node": len(nodes), "leaf": depth + 1}[name[:4]]
        arrays[name] = np.repeat(array, rows, axis=0)
    arrays["tree_leaves"][:] = depth + 1
    arrays["node_dimension"] = np.tile(splits.astype(np.int32) - 1, trees)
    arrays["node_link"] = np.tile(np.where(splits, nodes + 1, nodes // 2), trees)
    return _changed("forest/rings-*.forest", fields, **arrays)


def _motion(frames: int) -> bytes:
    """Return the sample's skeleton, standing still, with three rotations for every joint."""
    head = re.sub(r"CHANNELS .*", "", seeds("forest/*.bvh")[0].decode().partition("Frames:")[0])
    head = head.replace("{", "{ CHANNELS 3 Xrotation Yrotation Zrotation ")
    row = "0 " * 3 * _joints() + "\n"
    return f"{head}Frames: {frames}\nFrame Time: 0.1\n{row * frames}".encode()


def _joints() -> int:
    return seeds("forest/*.bvh")[0].count(b"{")


def _picture(width: int, height: int, mode: str = "RGB") -> bytes:
    tile, picture = Image.fromarray(recognizer.load("coffee").picture), Image.new(mode, (width, height))
    picture.paste(tile.resize((min(width, 4000), min(height, 4000))).convert(mode))
    picture.save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue()


def _app(targets: int) -> bytes:
    stored = json.loads(seeds("app/*.json")[0])
    entries = [stored["targets"][0] | {"key": str(i), "name": str(i)} for i in range(targets)]
    return json.dumps(stored | {"targets": entries}).encode()


def _npz(arrays: int, numbers: int) -> bytes:
    np.savez_compressed(stream := io.BytesIO(), *[np.zeros(numbers, np.uint8)] * arrays)
    return stream.getvalue()


def _svg(spaces: int) -> bytes:
    return gzip.compress(seeds("pictures/*.svg")[0] + b" " * spaces, compresslevel=1)


def _video(width: int, height: int) -> bytes:
    """Return a QuickTime file of one black frame."""
    Image.new("1", (width, height)).save(png := io.BytesIO(), "PNG")
    with av.open(file := io.BytesIO(), "w", "mov") as container:
        stream = container.add_stream("png", 30, width=16, height=16, pix_fmt="monob")
        packet = av.Packet(png.getvalue())
        packet.stream, packet.pts, packet.dts, packet.duration, packet.time_base = stream, 0, 0, 1, Fraction(1, 30)
        container.mux(packet)
    return file.getvalue()


def _play(path: Path) -> None:
    with open_source(path) as source:
        assert source.read() is not None


def _overlay(path: Path) -> None:
    model = recognizer.load("coffee")
    with Overlay(path.rename(path.with_suffix(".png")), [model]) as overlay:
        Canvas(model.picture).overlay(recognizer.Detector([model]).detect(model.picture)[0], overlay)


def _track(path: Path) -> None:
    recognizer.Tracker([recognizer.load(path)]).update(recognizer.load("coffee").picture)


def _search(path: Path) -> None:
    recognizer.Tracker(recognizer.Collection.load(path)).update(recognizer.load("coffee").picture)


def _rate(path: Path) -> None:
    recognizer.rate(recognizer.load(path))


def _poses(path: Path) -> None:
    depth.read_poses([path])


def _list(path: Path) -> None:
    path.rename((store := Store(path.parent)).path)
    if warning := store.read().warning:
        raise InputError(warning)


def _train(**options: float | None) -> Callable[[Path], None]:
    def train(path: Path) -> None:
        recognizer.train(path, TrainingOptions(**options)).save(path)
        _track(path)

    return train


CASES: dict[str, tuple[Callable[[], bytes], Callable[[Path], object]]] = {
    "ferns, largest": (lambda: _ferns(5000, 12, MAX_UNPACKED_BYTES // 3 // (64 << 12) - 2), _track),
    "ferns, too large": (lambda: _ferns(5000, 12, MAX_UNPACKED_BYTES // 3 // (64 << 12) + 1), _track),
    "ferns, fullest leaves": (lambda: _ferns(5000, 1, 5000), _track),
    "ferns, 65,535 keypoints": (lambda: _ferns(65_535, 1, 65_535), _track),
    "ferns, 15 million keypoints": (lambda: _ferns(15_000_000, 1, 1), _track),
    "ferns, 4 megapixels": (lambda: _stored_picture(2000, 2000), _rate),
    "ferns, 32,000 x 16 px": (lambda: _stored_picture(32_000, 16), _rate),
    "ferns, 100,000 scans": (lambda: _stored_picture(2000, 2000, scans=100_000), _track),
    "targets, largest": (lambda: _targets(10_000, 400), _search),
    "targets, too many": (lambda: _targets(10_001, 20), _search),
    "targets, too many keypoints": (lambda: _targets(801, 5000), _search),
    "archive, 200,000 members": (lambda: _members(200_000), _track),
    "archive, 8 million members": (lambda: _members(8_000_000), _track),
    "forest, 10 million active leaves": (lambda: _forest(fringe=10_000_000), OnlineForest.load),
    "forest, largest and deepest": (lambda: _chains(830, 10_000), OnlineForest.load),
    "bvh, most frames": (lambda: _motion(bvh.MAX_POSITIONS // _joints()), _poses),
    "bvh, too many frames": (lambda: _motion(bvh.MAX_POSITIONS // _joints() + 1), _poses),
    "bvh, surplus values": (lambda: _motion(1) + b"0 " * (bvh.MAX_FILE_BYTES // 2 - 5000), _poses),
    "bvh, endless name": (lambda: b"HIERARCHY ROOT " + b"ab " * (bvh.MAX_FILE_BYTES // 3 - 20), _poses),
    "bvh, blank lines": (lambda: b"\n" * bvh.MAX_FILE_BYTES, _poses),
    "calibration, longest list": (lambda: b"k: [" + b"1," * 990_000 + b"]", Camera.load),
    "calibration, deepest XML": (lambda: b"<a>" * 280_000 + b"</a>" * 280_000, Camera.load),
    "calibration, blank lines": (lambda: b" " * 1_000_000 + b"a\n" + b"\n" * 990_000, Camera.load),
    "calibration, .npz of 50,000 arrays": (lambda: _npz(50_000, 1), Camera.load),
    "calibration, .npz that unpacks to 1 GB": (lambda: _npz(10, 100_000_000), Camera.load),
    "svg, too large unpacked": (lambda: _svg(MAX_SVG_BYTES), recognizer.read_picture),
    "video, largest frame": (lambda: _video(11_968, 10_000), _play),
    "video, too large a frame": (lambda: _video(12_000, 10_001), _play),
    "overlay, largest with alpha": (lambda: _picture(12_000, 10_000, "RGBA"), _overlay),
    "overlay, too large": (lambda: _picture(12_000, 10_001, "1"), _overlay),
    "app.json, longest list": (lambda: _app(140_000), _list),
    "app.json, emptiest": (lambda: b"[" + b"{}," * 6_600_000 + b"0]", _list),
    "project, most targets": (lambda: _project(10_000, 1), _open_project),
    "project, too many targets": (lambda: _project(10_001, 0), _open_project),
    "project, too many layers": (lambda: _project(1, 100_000), _open_project),
    "project, too large": (lambda: _project(10_000, 32), _open_project),
    "picture, largest": (lambda: _picture(12_000, 10_000), _train()),
    "picture, largest with alpha": (lambda: _picture(12_000, 10_000, "RGBA"), _train()),
    "picture, largest in 16 bits": (lambda: _picture(12_000, 10_000, "I;16"), _train()),
    "picture, too large": (lambda: _picture(12_000, 10_001, "1"), _train()),
    "picture, smallest": (lambda: _picture(64, 64), _train()),
    "picture, narrowest": (lambda: _picture(48, 576), _train(size_kb=30, tests=8)),
    "options, 30 KB": (lambda: _picture(600, 400), _train(size_kb=30)),
    "options, 64 ferns of 16 tests": (lambda: _picture(600, 400), _train(ferns=64, tests=16)),
    "options, 1 fern of 1 test": (lambda: _picture(600, 400), _train(ferns=1, tests=1, bits=1, views=20, keypoints=20)),
    "options, widest views": (
        lambda: _picture(3600, 300),
        _train(max_tilt_degrees=80, min_scale=0.3, max_scale=2.5, noise=50, blur=5, views=20),
    ),
    "options, most lookups": (
        lambda: _picture(600, 400),
        _train(keypoints=1000, views=780, ferns=64, tests=16, size_kb=None, upright=True),
    ),
}


def _run_capped(name: str, path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_CAP_BYTES, _CAP_BYTES))
    start, refusal = time.process_time(), ""
    try:
        CASES[name][1](path)
    except (InputError, SourceError) as error:
        refusal = str(error).removeprefix(f"{path}: ")
    seconds = time.process_time() - start
    print(f"{name}: {'refused' if refusal else 'works'} in {seconds:.1f} s. {refusal[:120]}")
    sys.exit(bool(refusal) and seconds > _REFUSAL_S)


def _passes(name: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "input").write_bytes(CASES[name][0]())
        try:
            command = [sys.executable, "-m", "tools.fuzz.limits", name, "--file", path]
            done = subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=_HANG_S, check=False)
        except subprocess.TimeoutExpired:
            print(f"FAILED {name}: it hangs", flush=True)
            return False
    if done.returncode:
        print(f"FAILED {name}: {done.stderr[-400:] or 'too slow, or killed'}", flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[""], help="how the cases' names begin; all by default")
    parser.add_argument("--file", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.file:
        _run_capped(options.cases[0], options.file)
    results = [_passes(name) for name in CASES if name.startswith(tuple(options.cases))]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
