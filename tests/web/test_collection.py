"""A collection in the browser, whose targets are fetched when a frame may show them."""

import json

import numpy as np
import pytest

import recognizer
from recognizer import Collection, InputError
from tests.staging import FIXTURES, asset, corner_error, stage
from tests.tracking.test_lookalikes import model, picture
from tests.web.test_runtime import objects
from tools import sets
from tools.fuzz.mutations import archive_of, opened
from tools.fuzz.web import fuzz_index
from tools.web.chromium import ScriptError
from tools.web.vectors import FRAME

BUNDLED = "chelsea", "coffee", "hubble", "tissue"
FIXTURE = FIXTURES / "index" / "version-1"
# It notes the targets' files that are asked for, and keeps back those in `kept.late` until `kept.release()`.
OPEN = """async (address) => {
  kept.fetch ??= fetch.bind(window);
  const gate = new Promise((resolve) => (kept.release = resolve));
  Object.assign(kept, { asked: [], errors: [], progress: [], late: [], nowMs: 0 });
  performance.now = () => kept.nowMs;
  window.fetch = async (address, options) => {
    const place = /(\\d+)\\.appearance$/.exec(address)?.[1];
    if (place) kept.asked.push(Number(place));
    if (kept.late.includes(Number(place))) await gate;
    return kept.fetch(address, options);
  };
  const onprogress = (...told) => kept.progress.push(told);
  const onerror = (name, { message }) => kept.errors.push([name, message]);
  kept.collection = await loadCollection(address, { onprogress, onerror });
  return kept.collection.names;
}"""
DETECT = """async (frame) => {
  const [detector, pixels] = [new Detector(kept.collection), await frameOf(frame)];
  let sightings;
  do sightings = detector.detect(pixels);
  while (await kept.collection.fetched());
  return sightings;
}"""


@pytest.fixture(scope="module")
def gallery():
    """Three look-alikes, and then six others."""
    others = [*map(recognizer.load, BUNDLED), model("pips 4"), model("page 0")]
    return Collection([*(model(f"badge {i}") for i in range(3)), *others])


@pytest.fixture(scope="module")
def museum():
    """More targets than are all kept: the bundled ones, and copies of a page of text."""
    options = recognizer.TrainingOptions(views=100, keypoints=60)
    page = recognizer.train(sets.page(1)[::2, ::2].copy(), options)
    return Collection([*map(recognizer.load, BUNDLED), *(page.with_name(f"page {i}") for i in range(62))])


def detect(browser, frame):
    return browser.run(DETECT, browser.frame(frame))


def names(sightings):
    return [each["name"] for each in sightings]


def kept(browser, member):
    return browser.tab.evaluate(f"kept.{member}")


def test_only_the_index_is_fetched_until_a_frame_may_show_a_target(browser, museum, coffee):
    assert browser.run(OPEN, address := browser.index(museum, keypoints=3500)) == list(museum.names)
    assert kept(browser, "progress.at(-1)") == [browser.path(address).stat().st_size] * 2
    assert detect(browser, np.full((480, 640), 128, np.uint8)) == kept(browser, "asked") == []
    (sighting,) = objects(detect(browser, (scene := stage("coffee", tilt=40)).frame))
    assert corner_error(sighting, scene, coffee) < 1
    assert museum.names.index("coffee") in kept(browser, "asked")
    assert len(kept(browser, "asked")) <= 4


@pytest.mark.parametrize("view", [{}, {"tilt": 60}, {"width_px": 100}, {"width_px": 2400}], ids=str)
def test_what_is_found_is_what_python_finds(browser, gallery, view):
    browser.run(OPEN, browser.index(gallery))
    frame = stage("coffee", **view).frame
    (own,), (sighting,) = detect(browser, frame), recognizer.Detector(gallery).detect(frame)
    assert own["name"] == sighting.name == "coffee"
    np.testing.assert_allclose(own["corners"], sighting.corners, rtol=1e-4, atol=0.05)


@pytest.mark.parametrize("shown", [0, 1])
def test_no_name_is_given_until_the_look_alikes_have_arrived(browser, gallery, shown):
    track = """async (frame, late) => {
      const [tracker, pixels, seen] = [new Tracker(kept.collection), await frameOf(frame), []];
      kept.late = [late];
      for (let i = 0; i < 40; i++) {
        if (i === 30) await (kept.release(), kept.collection.fetched());
        seen.push(tracker.update(pixels).map(({ name }) => name));
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      await kept.collection.fetched();
      return [...seen, ...[1, 2, 3].map(() => tracker.update(pixels).map(({ name }) => name))];
    }"""
    browser.run(OPEN, browser.index(gallery))
    seen = browser.run(track, browser.frame(stage(picture(f"badge {shown}")).frame), 1)
    assert seen[:30] == [[]] * 30
    assert seen[-1] == [f"badge {shown}"]
    assert {name for each in seen for name in each} == {f"badge {shown}"}


@pytest.mark.parametrize(
    ("contents", "words"), [(None, "404"), (b"<html>", "not a target"), ("3.appearance", "another target")]
)
def test_a_bad_file_costs_its_target_until_it_is_mended(browser, gallery, contents, words):
    path = browser.path(address := browser.index(gallery)).with_name(f"{gallery.names.index('coffee')}.appearance")
    sound = path.read_bytes()
    path.unlink()
    if contents:
        path.write_bytes(contents if isinstance(contents, bytes) else path.with_name(contents).read_bytes())
    browser.run(OPEN, address)
    assert detect(browser, stage("coffee").frame) == []
    assert names(detect(browser, stage("tissue").frame)) == ["tissue"]
    ((name, message),) = kept(browser, "errors")
    assert name == "coffee"
    assert path.name in message
    assert words in message
    path.write_bytes(sound)
    kept(browser, "nowMs = 1000")
    assert names(detect(browser, stage("coffee").frame)) == ["coffee"]


def test_a_print_does_not_get_the_name_of_a_look_alike_of_its_missing_target(browser, gallery):
    browser.path(address := browser.index(gallery)).with_name("1.appearance").unlink()
    browser.run(OPEN, address)
    assert detect(browser, stage(picture("badge 1")).frame) == []


def test_old_targets_are_forgotten_and_the_followed_one_is_not(browser, museum):
    wander = """async (frame) => {
      const [{ collection }, tracker, pixels] = [kept, new Tracker(kept.collection), await frameOf(frame)];
      collection.need(0, true);
      while (!tracker.update(pixels).length) await collection.fetched();
      const ids = [];
      for (let target = 4; target < 44; target++, kept.nowMs += 1000) {
        collection.need(target, true);
        await collection.fetched();
        ids.push(tracker.update(pixels)[0]?.id);
      }
      return [ids, collection.names.filter((_, target) => collection.peek(target))];
    }"""
    browser.run(OPEN, browser.index(museum))
    ids, held = browser.run(wander, browser.frame(stage("coffee").frame))
    assert ids == [1] * 40
    assert len(held) == 24
    assert "chelsea" not in held
    assert names(detect(browser, stage("chelsea").frame)) == ["chelsea"]


def test_guesses_are_rationed(browser, museum):
    guess = """async () => {
      for (let target = 0; target < 60; target++, kept.nowMs += 100) {
        kept.collection.need(target, false);
        while (kept.collection.isComing(target)) await new Promise(setTimeout);
      }
    }"""
    browser.run(OPEN, browser.index(museum))
    browser.run(guess)
    assert len(kept(browser, "asked")) == 8 + 3
    assert kept(browser, "collection.fetched()")  # Not for a program that waits for its answer.
    assert kept(browser, "asked")[11:] == [59]


def test_targets_with_other_ferns_vote_and_targets_come_and_go(browser, gallery, astronaut):
    upright = recognizer.train(asset("chelsea"), recognizer.TrainingOptions(views=300, upright=True), name="upright")
    browser.run(OPEN, browser.index(Collection([gallery[4:], upright])))
    both = stage("chelsea", at=(-160, 0), width_px=280, background=stage("coffee", at=(160, 0), width_px=280).frame)
    assert names(detect(browser, both.frame)) == ["coffee", "upright"]
    change = """async (address, frames) => {
      const tracker = new Tracker(kept.collection);
      tracker.remove("coffee");
      tracker.add(await load(address));
      return (await Promise.all(frames.map(frameOf))).map((frame) => tracker.update(frame).map(({ name }) => name));
    }"""
    frames = [browser.frame(both.frame, "0.rgba"), browser.frame(stage("astronaut").frame, "1.rgba")]
    assert browser.run(change, browser.model(astronaut), frames) == [["upright"], ["astronaut"]]


@pytest.mark.parametrize("upright", [False, True])
def test_an_added_target_is_told_from_its_indexed_look_alikes(browser, gallery, upright):
    track = """async (address, frame) => {
      const [tracker, pixels, seen] = [new Tracker(kept.collection), await frameOf(frame), new Set()];
      tracker.add(await load(address));
      for (let i = 0; i < 8; i++, await kept.collection.fetched()) {
        tracker.update(pixels).forEach(({ name }) => seen.add(name));
      }
      return [...seen];
    }"""
    added = recognizer.train(picture("badge 3"), recognizer.TrainingOptions(views=300, upright=upright), name="badge 3")
    for shown in "badge 0", "badge 3":
        browser.run(OPEN, browser.index(gallery))
        assert browser.run(track, browser.model(added), browser.frame(stage(picture(shown)).frame)) == [shown]


def test_the_index_of_version_1_is_read(browser):
    for path in FIXTURE.iterdir():
        browser.file(path.read_bytes(), path.name)
    assert browser.run(OPEN, "index.codes") == ["caf\xe9", "can"]
    (sighting,) = detect(browser, recognizer.read_picture(FRAME))
    known = json.loads(FRAME.with_suffix(".json").read_text())["sighting"]["corners"]
    np.testing.assert_allclose(sighting["corners"], known, atol=0.3)


def listing(*targets):
    manifest, arrays = opened((FIXTURE / "index.codes").read_bytes())
    return archive_of(manifest | {"fields": manifest["fields"] | {"targets": targets}}, arrays)


BAD = {
    "not an index of targets": lambda: (FIXTURES / "ferns" / "version-1.ferns").read_bytes(),
    "its end is missing": lambda: (FIXTURE / "index.codes").read_bytes()[:-100],
    "version 2 is newer": lambda: archive_of({"format": "recognizer-codes", "version": 2}, {}),
    "'codes' has the wrong shape": lambda: listing(["a", "a", 7, False]),
    "a target is impossible": lambda: listing(["a", "//elsewhere/a", 7, False]),
    "list of targets is impossible": lambda: listing(*[["a", "a", 1, False]] * 10_001),
    "have no codes": lambda: listing(*[["a", "a", 0, False]] * 65),
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_index_is_refused_by_name_and_cause(browser, words):
    with pytest.raises(ScriptError, match=f"InputError: bad.codes: .*{words}"):
        browser.run("loadCollection", browser.file(BAD[words](), "bad.codes"))


def test_spoilt_indexes_are_refused_or_work(browser):
    outcomes = fuzz_index(browser, 60)
    assert min(outcomes["refused"], outcomes["lost a target"], outcomes["accepted and found"]) > 3


def test_each_target_needs_a_name_and_an_address_of_its_own(tmp_path, coffee, astronaut):
    for models, addresses, words in ([coffee, coffee], "ab", "named"), ([coffee, astronaut], "aa", "address"):
        with pytest.raises(InputError, match=words):
            Collection(models).save_index(tmp_path / "index.codes", list(addresses), keypoints=100)
    assert not list(tmp_path.iterdir())
