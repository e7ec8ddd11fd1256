"""The browser runtime, against known answers and against Python."""

from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import recognizer
from tests.staging import CAMERA, FIXTURES, asset, clutter, corner_error, stage
from tests.tracking.test_lookalikes import model, picture, table, three
from tools.benchmark.web import SOAK, runtime_bytes
from tools.deals import score
from tools.shapes import sheet
from tools.web.chromium import ScriptError

INTRINSICS = {name: getattr(CAMERA, name) for name in ("fx", "fy", "cx", "cy", "width", "height")}
MATTE = """async (address, frames) => {
  const { Matte } = await import("./runtime/drawing/matte.js");
  const [tracker, matte] = [new Tracker([await load(address)]), new Matte()];
  let seen, found = 0;
  for (const frame of await Promise.all(frames.map(frameOf))) {
    const sightings = tracker.update(frame);
    found += sightings.length;
    [seen] = matte.update(frame, sightings).values();
  }
  return [found, seen.matte && { ...seen.matte, data: [...seen.matte.data] }];
}"""


def objects(sightings):
    return [SimpleNamespace(name=each["name"], corners=np.array(each["corners"])) for each in sightings]


@cache
def moving(step):
    return stage("coffee", at=(6 * step, -3 * step), roll=10 + 2 * step, tilt=25 + step, seed=step)


@pytest.mark.parametrize("view", [{}, {"tilt": 76}, {"width_px": 70}, {"covered": 0.5}, {"width_px": 900}], ids=str)
def test_a_target_is_found_where_it_is(browser, astronaut, view):
    scene = stage("astronaut", **view)
    (sighting,) = objects(browser.finder("Detector", [astronaut])(scene.frame))
    assert corner_error(sighting, scene, astronaut) < 2.5


def test_both_formats_and_the_papers_ferns_are_read(browser, coffee):
    options = recognizer.TrainingOptions(upright=True, views=400, keypoints=100, ferns=12, tests=9)
    models = [recognizer.load(FIXTURES / "ferns" / f"version-{version}.ferns") for version in (1, 2)]
    for each in (*models, recognizer.train(asset("coffee"), options)):
        scene = stage("coffee", width_px=400)
        (sighting,) = browser.finder("Detector", [each])(scene.frame)
        assert (sighting["name"], sighting["size"]) == (each.name, pytest.approx(each.print_size))
        assert corner_error(objects([sighting])[0], scene, coffee) < 2


def test_nothing_is_found_where_nothing_is(browser, coffee, astronaut):
    tracker, noise = (
        browser.finder("Tracker", [coffee, astronaut]),
        np.random.default_rng(0).integers(0, 256, (97, 131)),
    )
    frames = clutter(), stage("chelsea").frame, noise, noise[:1, :1], noise[:2], noise[:, :3], np.zeros((480, 640))
    assert [tracker(frame.astype(np.uint8)) for frame in frames] == [[]] * len(frames)


@pytest.mark.parametrize("smoothing", ["responsive", "steady"])
def test_the_records_and_the_events_are_pythons(browser, coffee, smoothing):
    sized = coffee.with_width(0.2)
    python = recognizer.Tracker([sized], CAMERA, smoothing)
    web = browser.finder("Tracker", [sized], camera=INTRINSICS, smoothing=smoothing)
    frames, kinds = [*(moving(step).frame for step in range(6)), *[clutter()] * 4, moving(0).frame], []
    for index, frame in enumerate(frames):
        time_s = index / 30 + 0.1 * max(index - 5, 0)
        for own, record in zip(web(frame, time_s), [s.to_dict() for s in python.update(frame, time_s)], strict=True):
            assert own.keys() == record.keys()
            assert all(own[field] == record[field] for field in ("name", "id", "tracked", "units"))
            np.testing.assert_allclose(own["corners"], record["corners"], atol=0.05)
            np.testing.assert_allclose(own["homography"], record["homography"], rtol=0.01, atol=0.002)
            for pose in "pose", "smoothed_pose":
                for field, values in record[pose].items():
                    np.testing.assert_allclose(own[pose][field], values, atol=0.002)
        events = [{"kind": e.kind, "name": e.name, "id": e.id, "time": e.time_s} for e in python.events]
        assert web.get("events") == events
        kinds += [event["kind"] for event in events]
    assert kinds == ["found", "lost", "found"]
    np.testing.assert_allclose(web.get("camera.opengl_projection"), CAMERA.opengl_projection(0.01, 1000).T.ravel())


def test_targets_come_and_go_while_the_others_are_tracked(browser, coffee, astronaut):
    frame = stage(
        "coffee", at=(150, 0), width_px=240, background=stage("astronaut", at=(-150, 0), width_px=220).frame
    ).frame
    tracker = browser.finder("Tracker", [coffee])
    tracker(frame)
    browser.run(f"async (address) => {tracker.name}.add(await load(address))", browser.model(astronaut))
    assert [(s["name"], s["id"]) for s in [tracker(frame) for _ in range(4)][-1]] == [("coffee", 1), ("astronaut", 2)]
    tracker.get("remove('coffee')")
    assert [(s["id"], s["tracked"]) for s in tracker(frame)] == [(2, True)]
    assert [(event["kind"], event["id"]) for event in tracker.get("events")] == [("lost", 1)]


@pytest.mark.parametrize("others", [0, 15])
def test_a_second_print_is_found_by_glances_alone_however_many_take_turns(browser, coffee, astronaut, others):
    one = stage("coffee", at=(150, 0), width_px=240).frame
    both = np.hstack([stage("astronaut", at=(-150, 0), width_px=220).frame[:, :320], one[:, 320:]])
    tracker = browser.finder("Tracker", [coffee, *[model("pips 4")] * others, astronaut])
    tracker(one)
    assert [len(tracker(both, 0.0, {"glance": False})) for _ in range(4)] == [1] * 4
    assert [len(tracker(both)) for _ in range(3 + 6 * bool(others))][-1] == 2


@pytest.mark.parametrize("kind", ["badge", "hue"])
def test_each_of_a_set_is_named_at_its_own_place(browser, kind):
    detector = browser.finder("Detector", map(model, three(kind)))
    for seed in range(2):
        dealt, labels, rng = table(np.roll(three(kind), seed).tolist(), seed)
        assert score(objects(detector(dealt.frame(rng))), labels) == (3, 0)


@pytest.mark.parametrize(("copies", "reported"), [(1, 1), (5, 3)])
def test_copies_are_tracked_up_to_the_number_asked(browser, copies, reported):
    tracker, (dealt, labels, rng) = (
        browser.finder("Tracker", map(model, three("badge")), copies=copies),
        table(["badge 0"] * 3),
    )
    first, second = tracker(dealt.frame(rng)), tracker(dealt.frame(rng))
    assert score(objects(second), labels) == (reported, 0)
    assert [s["id"] for s in first] == [s["id"] for s in second if s["tracked"]]


@pytest.mark.parametrize(("loaded", "kind"), [(3, "badge"), (1, "code"), (1, "page")])
def test_a_stranger_of_the_same_design_gets_no_name(browser, loaded, kind):
    dealt, labels, rng = table([f"{kind} {i}" for i in (3, 7, 0, 11, 15, 19)])
    assert score(objects(browser.finder("Detector", map(model, three(kind)[:loaded]))(dealt.frame(rng))), labels) == (
        1,
        0,
    )


def test_the_track_of_a_symmetrical_card_never_flips(browser):
    tracker, corners = browser.finder("Tracker", [model("pips 4")]), []
    for i in range(6):
        scene = stage(picture("pips 4"), width_px=200, at=(170 * (-1) ** i, 0), roll=10 + 5 * i, seed=i)
        (sighting,) = objects(tracker(scene.frame))
        corners.append(sighting.corners[0] - sighting.corners.mean(axis=0))
    assert np.linalg.norm(np.diff(corners, axis=0), axis=1).max() < 60


@pytest.mark.parametrize("name", ["coffee", "astronaut"])
def test_the_matte_holds_a_finger_and_not_a_shadow(browser, name):
    scene, finger, inside = stage(name, width_px=380), np.zeros((480, 640), np.uint8), np.zeros((480, 640), np.uint8)
    target = recognizer.load(name)
    cv2.fillPoly(inside, [cv2.perspectiveTransform(target.corners[None], scene.homography).astype(np.int32)], 1)
    cv2.line(finger, (260, 479), (300, 250), 1, 44)
    shaded = (scene.frame * np.interp(np.arange(640), (330, 430), (1, 0.6))[:, None]).astype(np.uint8)
    covered = np.where(finger[..., None], np.uint8((120, 140, 190)), shaded)

    def matte_of(frame):
        found, seen = browser.run(MATTE, browser.model(target), [browser.frame(frame)] * 3)
        assert found == 3
        levels = np.uint8(seen["data"]).reshape(seen["height"], -1) if seen else np.full((1, 1), 255, np.uint8)
        hidden = cv2.warpPerspective(cv2.resize(255 - levels, target.size), scene.homography, (640, 480))
        return hidden[inside > 0] > 127

    matte, truth = matte_of(covered), finger[inside > 0] > 0
    assert (matte & truth).sum() / (matte | truth).sum() > 0.75
    assert matte_of(shaded).mean() < 0.005


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("new Detector(model)", "a list of models"),
        ("new Detector([load('none.ferns').catch(() => {})])", "await load"),
        ("new Detector(Array(65).fill(model))", "at most 64"),
        ("new Detector([model], {copies: 0})", "copies must be"),
        ("new Detector([model]).detect({width: 2, height: 2, data: new Uint8Array(4)})", "ImageData"),
        ("new Detector([model]).detect()", "ImageData"),
        ("new Tracker([model], {smoothing: 'much'})", "unknown smoothing"),
        ("new Tracker([model], {camera: {fx: 600}})", "a camera needs"),
        ("new Tracker([model], {camera: {...camera, distortion: [0.1]}})", "distortion"),
        ("new Tracker([model], {camera}).update(new ImageData(64, 64))", "another aspect ratio"),
        ("new Tracker([model]).update(new ImageData(64, 64), NaN)", "finite"),
        ("new Tracker([model]).remove('other')", "no target named"),
    ],
)
def test_a_wrong_call_is_told_what_is_wrong(browser, call, words):
    address = browser.file((FIXTURES / "ferns" / "version-1.ferns").read_bytes())
    with pytest.raises(ScriptError, match=f"InputError: .*{words}"):
        browser.run(f"async (address, camera) => {{ const model = await load(address); {call}; }}", address, INTRINSICS)


def test_exactly_the_manuals_names_are_exported(browser):
    names = browser.run("async () => Object.keys(await import('./recognizer.js'))")
    assert names == ["Detector", "InputError", "Tracker", "load", "loadCollection", "toFrame"]


def test_the_runtime_is_small():
    assert 10_000 < runtime_bytes() < 150_000


def test_a_sheet_bends_and_flattens_as_in_python(browser, astronaut):
    python, web, flat = recognizer.Tracker([astronaut]), browser.finder("Tracker", [astronaut]), set()
    for degrees in (60, 50, 40, 30, 20, 10, 0, 0, 10, 20, 30, 40):
        frame = sheet(asset("astronaut"), clutter(), degrees, np.random.default_rng(0), 0).frame
        (own,), (sighting,) = web(frame), python.update(frame)
        # A bend's corners lie beyond its patches, where a difference in one patch counts for more.
        np.testing.assert_allclose(
            own["corners"], sighting.corners, atol=0.05 if sighting.placement.warp.is_flat else 0.3
        )
        flat.add(sighting.placement.warp.is_flat)
    assert flat == {True, False}


def test_memory_stays_flat_while_prints_come_and_go(browser, coffee, astronaut):
    frames = [
        browser.frame(frame, f"{i}.rgba") for i, frame in enumerate([moving(0).frame, moving(1).frame, clutter()])
    ]
    early, late = browser.run(SOAK, [browser.model(coffee), browser.model(astronaut)], frames, 600)
    assert early == late
