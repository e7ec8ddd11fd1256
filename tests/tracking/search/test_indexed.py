"""Targets that are too many for all their ferns to vote."""

import gc

import pytest

import recognizer
from recognizer import Collection, Detector, Tracker
from recognizer.tracking.search import catalogue, indexed
from tests.staging import FIXTURES, QUICK, asset, clutter, corner_error, stage
from tools import sets


@pytest.fixture(autouse=True)
def few_vote(monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_VOTING", 2)


@pytest.fixture(scope="module")
def museum(tmp_path_factory):
    badges = [recognizer.train(sets.badge(asset("hubble"), i), QUICK, name=f"badge {i}") for i in range(3)]
    path = tmp_path_factory.mktemp("indexed") / "museum.targets"
    Collection([*map(recognizer.load, ("astronaut", "coffee", "tissue")), *badges]).save(path)
    return Collection.load(path)


def pair(left, right):
    one = stage(left, at=(-160, 0), width_px=280, noise=0).frame
    return stage(right, at=(160, 0), width_px=280, background=one).frame


def names(sightings):
    return [sighting.name for sighting in sightings]


def test_prints_are_found_exactly_and_in_the_collections_order(museum, coffee):
    detector, scene = Detector(museum), stage("coffee", tilt=50)
    (sighting,) = detector.detect(scene.frame)
    assert corner_error(sighting, scene, coffee) < 1
    assert names(detector.detect(pair("tissue", "astronaut"))) == ["astronaut", "tissue"]
    assert detector.detect(clutter()) == []


@pytest.mark.parametrize("view", [{"width_px": 100}, {"width_px": 2400, "tilt": 15}], ids=str)
def test_small_prints_and_close_ups_are_found(museum, view):
    detector, shown = Detector(museum), ("astronaut", "coffee", "tissue") * 3
    found = [names(detector.detect(stage(name, roll=40 * i, seed=i, **view).frame)) for i, name in enumerate(shown)]
    assert sum(each == [name] for each, name in zip(found, shown, strict=True)) >= 8


def test_only_a_solid_among_them_brings_the_oblique_views(museum):
    box = recognizer.load(FIXTURES / "ferns" / "version-3-box.ferns").with_name("box")
    targets = catalogue.Catalogue([museum, box])
    assert targets.has_solids
    targets.remove("box")
    assert not targets.has_solids


def test_look_alikes_and_copies_are_told_apart(museum):
    detector = Detector(museum, copies=2)
    for shown, named in ((2, 1), ["badge 1", "badge 2"]), ((0, 0), ["badge 0"] * 2), ((7, 1), ["badge 1"]):
        assert names(detector.detect(pair(*(sets.badge(asset("hubble"), i) for i in shown)))) == named


def test_targets_are_added_and_removed_beside_a_collection(museum):
    tracker, frame = Tracker(museum), pair("chelsea", "coffee")
    assert names(tracker.update(frame)) == ["coffee"]
    tracker.add(recognizer.load("chelsea"))
    assert names([tracker.update(frame) for _ in range(3)][-1]) == ["coffee", "chelsea"]
    tracker.remove("coffee")
    assert names([tracker.update(frame) for _ in range(3)][-1]) == ["chelsea"]


@pytest.mark.parametrize("options", [QUICK, recognizer.TrainingOptions(views=300, upright=True)], ids=["coded", "not"])
def test_an_added_target_is_told_from_its_indexed_look_alikes(museum, options):
    added = recognizer.train(sets.badge(asset("hubble"), 3), options, name="badge 3")
    for shown in range(4):
        tracker, frame = Tracker(museum), stage(sets.badge(asset("hubble"), shown)).frame
        tracker.add(added)
        assert {name for _ in range(4) for name in names(tracker.update(frame))} == {f"badge {shown}"}
    families = tracker._catalogue.families
    (voter,) = tracker._catalogue._positions
    assert {alike.reference.model.name for alike in families.of(voter)} >= {"badge 0", "badge 1", "badge 2"}


def test_a_target_with_other_tests_still_votes(museum):
    upright = recognizer.train(asset("chelsea"), recognizer.TrainingOptions(views=300, upright=True), name="upright")
    assert names(Detector([upright, museum]).detect(pair("chelsea", "coffee"))) == ["upright", "coffee"]


def test_only_the_last_few_targets_stay_unpacked(museum, monkeypatch):
    monkeypatch.setattr(indexed, "KEPT", 1)
    monkeypatch.setattr("recognizer.tracking.naming.lookalikes.KEPT_FAMILIES", 1)
    detector = Detector(museum)
    for name in "astronaut", "coffee", "tissue":
        assert names(detector.detect(stage(name).frame)) == [name]
    gc.collect()
    assert [reference.model.name for reference in detector._catalogue._indexed.positions] == ["tissue"]
