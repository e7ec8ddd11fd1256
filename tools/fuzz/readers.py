"""Each reader: how to make an input for it, and how to use all that it accepts."""

import json
import shutil
import tomllib
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from unittest import mock

import cv2
import numpy as np
import tomlkit

import recognizer
from recognizer import Camera, InputError, SourceError, depth
from recognizer.depth.synthetic.bvh import read_bvh
from recognizer.drawing import Canvas, Overlay, write_pdf
from recognizer.forest import OnlineForest, table_rows
from recognizer.geometry.lengths import format_length, parse_length
from recognizer.io.artwork import read_artwork
from recognizer.io.pages import PAGE_SIDE
from recognizer.projects.tables import table_of
from recognizer.sources import DemoClip, Recorder, open_source
from recognizer.sources.depth_files import read_depth
from recognizer.tracking.search import catalogue
from recognizer_app.gui.state.projectfile import read_edits
from recognizer_app.gui.state.store import Store
from recognizer_app.services.workshop.cut import Cut
from tools.fuzz import site
from tools.fuzz.mutations import spoil_bytes, spoil_json, spoil_model, spoil_npz, spoil_shape, spoil_text, spoil_words

FIXTURES = Path(__file__).parents[2] / "tests" / "fixtures"
_WIDTHS = ("21 cm", "8.5 in", "0,21 m", "1,200 mm", '11 "', "+.5 metres", "297mm")


@dataclass(frozen=True)
class Reader:
    inputs: int  # In a full run.
    make: Callable[[Random], bytes]
    use: Callable[[Path, Random], None]  # Refuses with InputError or SourceError.


@cache
def seeds(pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in sorted(FIXTURES.glob(pattern))]


@cache
def _frame() -> np.ndarray:
    """A small frame in which the unspoilt model is found."""
    picture = cv2.resize(recognizer.load("coffee").picture, (180, 120), interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(picture, 20, 20, 20, 20, cv2.BORDER_CONSTANT)


@cache
def _frame_of(solid: str) -> np.ndarray:
    return DemoClip(recognizer.load(FIXTURES / "ferns" / f"version-3-{solid}.ferns"), (320, 240)).read().image


@cache
def _sound_model() -> recognizer.Model:
    return recognizer.load(FIXTURES / "ferns" / "version-1.ferns").with_name("sound")


@cache
def _person() -> np.ndarray:
    return read_depth(FIXTURES / "forest" / "person.png")


def _use_ferns(path: Path, rng: Random) -> None:
    model = recognizer.load(path)
    tracker = recognizer.Tracker([model, _sound_model()] if rng.random() < 0.1 else [model])
    for sighting in tracker.update(_frame()) + tracker.update(_frame()):  # The first searches, the second follows.
        assert np.isfinite(sighting.corners).all()
        assert sighting.pose is None or np.isfinite(sighting.pose.translation).all()
    if rng.random() < 0.01:
        recognizer.rate(model)
        model.save(path.with_name("saved"))


def _use_shape(path: Path, rng: Random) -> None:
    model = recognizer.load(path)
    tracker = recognizer.Tracker([model])
    for sighting in tracker.update(_frame_of(model.name)) + tracker.update(_frame_of(model.name)):
        json.dumps(sighting.to_dict(), allow_nan=False)
    DemoClip(model, (160, 120)).read()
    if rng.random() < 0.1:
        recognizer.rate(model)
        with suppress(InputError):  # It need not fit the paper.
            write_pdf(path.with_name("print.pdf"), model)


def _use_targets(path: Path, rng: Random) -> None:
    collection = recognizer.Collection.load(path)
    with mock.patch.object(catalogue, "MAX_VOTING", 0):  # So that even these few are found through their index.
        tracker = recognizer.Tracker([collection, _sound_model()] if rng.random() < 0.1 else collection)
    frame = _frame_of("can") if any(collection.shapes) else _frame()
    for sighting in tracker.update(frame) + tracker.update(frame):
        assert np.isfinite(sighting.corners).all()
    assert [model.name for model in collection] == list(collection.names)
    if rng.random() < 0.1:
        recognizer.survey(collection, weakest=0)
        collection[::-1].save(path.with_name("saved"))


def _use_forest(path: Path, rng: Random) -> None:
    forest, points = OnlineForest.load(path), np.random.default_rng(rng.getrandbits(32))
    samples = table_rows(points.normal(size=(min(300, 1 + 100_000 // forest.dimensions), forest.dimensions)))
    forest.learn(samples, points.integers(forest.classes, size=samples.size))
    assert np.isfinite(forest.probabilities(samples)).all()


def _use_body(path: Path, rng: Random) -> None:
    model = depth.load(path)
    body, people = model.label(_person()), depth.PeopleTracker().update(model.people(_person()), 0)
    assert all(np.isfinite(xyz).all() for person in (body, *people) for xyz in person.joints.values())
    if body.labels.any() and rng.random() < 0.1:
        model.learn(_person(), body.labels)
        model.correct(_person(), body.labels)


def _use_bvh(path: Path, _: Random) -> None:
    assert np.isfinite(read_bvh(path).positions).all()
    assert np.isfinite(depth.read_poses([path])).all()


def _use_calibration(path: Path, rng: Random) -> None:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # These tell what had to be assumed.
        camera = Camera.load(path)
        camera = camera.scaled_to(camera.width, camera.height)
    assert np.isfinite(camera.undistort(camera.project([[0.1, 0.2, 1], [5, 0, -1]]))).all()
    if rng.random() < 0.03 and max(camera.width, camera.height) <= 2000:
        frame = cv2.resize(_frame(), (camera.width, camera.height))
        for sighting in recognizer.Tracker([_sound_model()], camera).update(frame):
            assert np.isfinite(sighting.corners).all()


def _use_width(path: Path, _: Random) -> None:
    try:
        metres = parse_length(path.read_bytes().decode())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    assert abs(parse_length(format_length(metres)) / metres - 1) < 0.05


def _use_page(path: Path, _: Random) -> None:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        pixels = read_artwork(path, str(path)).pixels
    assert max(pixels.shape) == PAGE_SIDE


def _use_video(path: Path, rng: Random) -> None:
    with open_source(path) as video, Recorder(path.with_name("copy.mp4"), video.fps, source=video) as copy:
        before_s = -1.0
        for frame in video:
            assert frame.time_s > before_s
            copy.write(frame.image, before_s := frame.time_s)
        video.seek(rng.randrange(10))
        video.read()
    assert copy.path.stat().st_size < 5_000_000, "a clip of a few kilobytes has made a large file"


def _use_overlay(path: Path, rng: Random) -> None:
    """An animation is known by its extension, and a video by its contents."""
    named = path.replace(path.with_suffix(".gif")) if path.read_bytes()[1:4] in (b"IF8", b"PNG", b"IFF") else path
    sighting = recognizer.Detector([_sound_model()]).detect(_frame())[0]
    try:
        with warnings.catch_warnings(action="ignore"), Overlay(named, [_sound_model()], matte=False) as overlay:
            for time_s in 0, rng.random(), 60 * rng.random(), 0.1:
                Canvas(_frame()).overlay(sighting, overlay, time_s)
    except (InputError, SourceError) as error:
        raise InputError(str(error).replace(str(named), str(path), 1)) from error


def _spoil_project(rng: Random) -> bytes:
    seed = rng.choice(seeds("projects/*.toml"))
    if rng.random() < 0.5:
        return spoil_text(seed, rng)
    with suppress(TypeError, ValueError, OverflowError):  # TOML has no null, and starts with a table.
        return tomlkit.dumps(spoil_json(tomllib.loads(seed.decode()), rng)).encode(errors="replace")
    return seed


def _use_project(path: Path, _: Random) -> None:
    if not (beside := path.with_name("content")).exists():
        shutil.copytree(FIXTURES / "projects" / "content", beside)
    named = path.replace(path.with_suffix(".toml"))
    try:
        project = recognizer.Project.load(named)
    except InputError as error:
        raise InputError(str(error).replace(str(named), str(path), 1)) from error
    assert all(project.target(name).enabled for name in project.models.names)
    project.save(named)
    again = recognizer.Project.load(named)  # An absolute path has become a relative one.
    assert table_of(again, path.parent) == table_of(project, path.parent)


def _spoil_stored(seed: bytes, rng: Random) -> bytes:
    return spoil_text(seed, rng) if rng.random() < 0.2 else json.dumps(spoil_json(json.loads(seed), rng)).encode()


def _use_app(path: Path, _: Random) -> None:
    store, data = Store(path.parent), path.read_bytes()
    path.replace(store.path)
    try:
        contents = store.read()
    except InputError as error:
        raise AssertionError("the app's list is rebuilt, and never refused") from error
    if contents.warning:
        kept = store.path if store.refusal else store.path.with_name("app.damaged-1.json")
        assert kept.read_bytes() == data
        kept.unlink()
        raise InputError(f"{path}: set aside")
    store.write(contents)
    assert store.read() == contents


def _use_edits(path: Path, _: Random) -> None:
    cut = read_edits(path)
    assert Cut.from_json(json.loads(json.dumps(cut.to_json()))) == cut
    with suppress(InputError):  # Its corners need not outline anything.
        picture = cut.straightened(_frame())
        mask = cut.mask_for(picture)
        assert mask is None or mask.shape == cut.printed(picture).shape[:2]


def _spoilt(pattern: str, spoil: Callable[[bytes, Random], bytes]) -> Callable[[Random], bytes]:
    return lambda rng: spoil(rng.choice(seeds(pattern)), rng)


READERS = {
    "ferns": Reader(10_000, _spoilt("ferns/*.ferns", spoil_model), _use_ferns),
    "shape": Reader(3_000, _spoilt("ferns/version-3-*.ferns", spoil_shape), _use_shape),
    "targets": Reader(5_000, _spoilt("targets/*.targets", spoil_model), _use_targets),
    "calibration": Reader(30_000, _spoilt("calibration/*", spoil_text), _use_calibration),
    "npz": Reader(10_000, _spoilt("npz/*.npz", spoil_npz), _use_calibration),
    "video": Reader(2_000, _spoilt("videos/*", spoil_bytes), _use_video),
    "overlay": Reader(
        2_000, lambda rng: spoil_bytes(rng.choice(seeds("videos/*") + seeds("animations/*")), rng), _use_overlay
    ),
    "width": Reader(20_000, lambda rng: spoil_words(rng.choice(_WIDTHS), rng).encode(), _use_width),
    "pdf": Reader(1_500, _spoilt("pictures/*.pdf", spoil_text), _use_page),
    "svg": Reader(600, _spoilt("pictures/*.svg", spoil_text), _use_page),
    "glb": Reader(10_000, _spoilt("site/content/*.glb", site.spoil_solid), site.use_solid),
    "guide": Reader(1_500, _spoilt("site/content/guide.*", spoil_bytes), site.use_guide),
    "site": Reader(3_000, site.spoil_folder, site.use_folder),
    "project": Reader(10_000, _spoil_project, _use_project),
    "app": Reader(10_000, _spoilt("app/*.json", _spoil_stored), _use_app),
    "edits": Reader(10_000, _spoilt("edits/*.json", _spoil_stored), _use_edits),
    "bvh": Reader(20_000, _spoilt("forest/*.bvh", spoil_text), _use_bvh),
    "forest": Reader(8_000, _spoilt("forest/rings-*.forest", spoil_model), _use_forest),
    "body": Reader(2_000, _spoilt("forest/body-*.forest", spoil_model), _use_body),
}


def attempt(reader: Reader, path: Path, seed: str) -> bool:
    """Make the input of this seed, and return whether it was used. Anything but a clean refusal is raised."""
    rng = Random(seed)
    path.write_bytes(reader.make(rng))
    try:
        reader.use(path, rng)
    except (InputError, SourceError) as error:
        if not str(error).startswith(f"{path}: ") or not str(error).isprintable() or len(str(error)) > 600:
            raise AssertionError(f"the refusal is not one short line that names the file: {error!r:.200}") from error
        return False
    return True
