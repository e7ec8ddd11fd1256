"""Sets of pictures that share a design, copies of one, and strangers that are like them."""

from functools import cache

import cv2
import numpy as np
import pytest

import recognizer
from recognizer import Detector, InputError, Tracker
from tests.staging import QUICK, asset, clutter, corner_error, stage
from tools import sets
from tools.deals import deal, score

PHOTOGRAPHS = [asset(name) for name in ("astronaut", "chelsea", "coffee", "tissue")]
DRAW = {
    "badge": lambda i: sets.badge(asset("astronaut"), i),
    "hue": lambda i: sets.hue(asset("coffee"), 120 * i),
    "card": lambda i: sets.trading_card(PHOTOGRAPHS, i),
    "pips": sets.playing_card,
    "code": sets.qr_code,
    "page": sets.page,
}


@cache
def picture(name):
    kind, number = name.split()
    return DRAW[kind](int(number))


@cache
def model(name):
    return recognizer.train(picture(name), QUICK, name=name)


def three(kind):
    return [f"{kind} {i}" for i in range(3)]


def table(names, seed=0, **how):
    rng = np.random.default_rng(seed)
    dealt = deal([picture(name) for name in names], clutter(), rng, **how)
    return dealt, dealt.labels(names), rng


@pytest.mark.parametrize("kind", ["badge", "hue", "card"])
def test_each_of_a_set_is_named_at_its_own_place(kind):
    detector = Detector(map(model, three(kind)))
    for seed in range(3):
        dealt, labels, rng = table(np.roll(three(kind), seed).tolist(), seed)
        sightings = detector.detect(dealt.frame(rng))
        assert score(sightings, labels) == (3, 0)
        assert [sighting.name for sighting in sightings] == three(kind)


@pytest.mark.parametrize("kind", ["badge", "card"])
def test_a_grey_camera_tells_them_apart_too(kind):
    dealt, labels, rng = table(three(kind))
    grey = cv2.cvtColor(dealt.frame(rng), cv2.COLOR_BGR2GRAY)
    assert score(Detector(map(model, three(kind))).detect(grey), labels) == (3, 0)


@pytest.mark.parametrize(("copies", "reported"), [(1, 1), (2, 2), (5, 3)])
def test_copies_are_reported_up_to_the_number_asked_and_never_under_another_name(copies, reported):
    dealt, labels, rng = table(["badge 0"] * 3)
    assert score(Detector(map(model, three("badge")), copies=copies).detect(dealt.frame(rng)), labels) == (reported, 0)


@pytest.mark.parametrize("copies", [0, -1, 1.5, "2", 10**6])
def test_a_senseless_number_of_copies_is_refused(coffee, copies):
    for kind in Detector, Tracker:
        with pytest.raises(InputError, match="copies must be a whole number"):
            kind([coffee], copies=copies)


@pytest.mark.parametrize(("loaded", "kind"), [(3, "card"), (3, "badge"), (1, "code"), (1, "page")])
def test_a_stranger_of_the_same_design_gets_no_name(loaded, kind):
    detector = Detector(map(model, three(kind)[:loaded]))
    dealt, labels, rng = table([f"{kind} {i}" for i in (3, 7, 0, 11, 15, 19)])
    assert score(detector.detect(dealt.frame(rng)), labels) == (1, 0)


def test_a_lone_pip_is_not_an_ace():
    detector, ace = Detector([model("pips 1")]), picture("pips 1")
    pip = np.full_like(ace, 255)
    pip[200:-200, 130:-130] = ace[200:-200, 130:-130]
    assert [len(detector.detect(stage(shown, width_px=240).frame)) for shown in (ace, pip)] == [1, 0]


def test_a_print_that_lies_on_another_leaves_it_its_visible_part(astronaut, coffee):
    below = stage("astronaut", at=(-40, 0), noise=0)
    above = stage("coffee", at=(60, 20), roll=80, background=below.frame)
    sightings = Detector([astronaut, coffee]).detect(above.frame)
    assert [sighting.name for sighting in sightings] == ["astronaut", "coffee"]
    assert max(map(corner_error, sightings, (below, above), (astronaut, coffee))) < 2


@pytest.mark.parametrize("roll", [5, 80])
def test_a_large_print_is_found_by_the_rim_that_another_leaves_of_it(astronaut, coffee, roll):
    below = stage("astronaut", at=(-60, 0), tilt=0, width_px=460, noise=0)
    above = stage("coffee", at=(-20, 20), tilt=0, roll=roll, width_px=506, background=below.frame)
    assert [sighting.name for sighting in Detector([astronaut, coffee]).detect(above.frame)] == ["astronaut", "coffee"]


@pytest.mark.parametrize("turns", range(4))
def test_a_package_of_which_two_fifths_are_unchanged_is_found_and_followed(astronaut, turns):
    changed = np.rot90(asset("astronaut"), turns).copy()
    changed[205:] = cv2.resize(asset("tissue"), (512, 307))
    tracker, scene = Tracker([astronaut]), stage(np.ascontiguousarray(np.rot90(changed, -turns)), width_px=340)
    (_,), (sighting,) = tracker.update(scene.frame), tracker.update(scene.frame)
    assert sighting.tracked
    assert corner_error(sighting, scene, astronaut) < 5


def test_look_alikes_that_are_cut_differently_contest_each_others_copies():
    pictures = {"wide": picture("hue 0"), "narrow": picture("hue 1")[:, 50:-50].copy()}
    detector = Detector([recognizer.train(each, QUICK, name=name) for name, each in pictures.items()], copies=6)
    names, rng = [*pictures] * 3, np.random.default_rng(6)
    redesigned = [pictures[name].copy() for name in names]
    for each in redesigned:
        each[240:] = cv2.resize(asset("tissue"), (each.shape[1], len(each) - 240))
    dealt = deal(redesigned, clutter(), rng)
    assert score(detector.detect(dealt.frame(rng)), dealt.labels(names)) == (6, 0)


def test_sixty_other_targets_do_not_use_up_the_search(astronaut, coffee):
    others = [coffee.with_name(str(i)) for i in range(30)] + [model("card 1").with_name(f"c{i}") for i in range(30)]
    alone, crowded = Detector([astronaut]), Detector([*others, astronaut])
    for view in {"tilt": 76}, {"width_px": 60}, {"covered": 0.6, "width_px": 160}:
        frame = stage("astronaut", **view).frame
        assert [s.name for s in crowded.detect(frame)] == [s.name for s in alone.detect(frame)] == ["astronaut"]


@pytest.mark.parametrize("wait", [1, 2, 3])
def test_a_second_look_alike_is_reported_within_five_frames(wait):
    tracker, (one, _, rng), (both, labels, _) = (
        Tracker(map(model, three("badge"))),
        table(["badge 1"]),
        table(["badge 1", "badge 2"]),
    )
    results = [tracker.update(dealt.frame(rng)) for dealt in [one] * wait + [both] * 5]
    assert score(results[-1], labels) == (2, 0)
    assert results[-1][0].id == results[0][0].id


def test_after_a_hand_has_passed_all_eight_cards_are_tracked_and_none_was_misnamed():
    names = [f"pips {i}" for i in range(2, 10)]
    tracker, (dealt, labels, rng) = Tracker(map(model, names)), table(names, columns=4)
    scores = [score(tracker.update(dealt.frame(rng, dealt.under_hand(x))), labels) for x in range(-200, 2100, 110)]
    assert scores[-1] == (8, 0)
    assert min(scores)[0] < 8
    assert sum(wrong for _, wrong in scores) == 0


def test_the_track_of_a_symmetrical_card_never_flips():
    tracker, corners = Tracker([model("pips 4")]), []
    for i in range(10):
        scene = stage(picture("pips 4"), width_px=200, at=(170 * (-1) ** i, 0), roll=10 + 5 * i, seed=i)
        (sighting,) = tracker.update(scene.frame)
        corners.append(sighting.corners[0] - sighting.corners.mean(axis=0))
    assert np.linalg.norm(np.diff(corners, axis=0), axis=1).max() < 60


def test_two_models_of_one_name_get_a_warning(coffee, astronaut):
    with pytest.warns(UserWarning, match="several targets are named 'coffee'"):
        Detector([coffee, astronaut.with_name("coffee")])
    with pytest.warns(UserWarning, match="several targets are named 'coffee'"):
        Tracker([coffee]).add(astronaut.with_name("coffee"))
