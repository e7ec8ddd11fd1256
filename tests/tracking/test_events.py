"""Ids, the hold, and targets that are added and removed while others are tracked."""

from functools import cache

import pytest

from recognizer import InputError, Tracker
from tests.staging import clutter, stage


@cache
def frame(left=None, right=None):
    shown = clutter()
    for name, x in (left, -160), (right, 160):
        shown = stage(name, at=(x, 0), width_px=240, background=shown, noise=1).frame if name else shown
    return shown


def ids(sightings):
    return [(sighting.name, sighting.id) for sighting in sightings]


def events(tracker):
    return [(event.kind, event.name, event.id) for event in tracker.events]


def test_a_print_keeps_its_id_through_the_hold_and_no_longer(coffee):
    tracker, story = Tracker([coffee], hold_s=0.3), []
    for time_s, name in (0, "coffee"), (0.1, None), (0.3, "coffee"), (0.5, None), (0.7, None), (0.8, "coffee"):
        story.append((ids(tracker.update(frame(name), time_s)), events(tracker)))
    assert story == [
        ([("coffee", 1)], [("found", "coffee", 1)]),
        ([], []),
        ([("coffee", 1)], []),
        ([], []),
        ([], [("lost", "coffee", 1)]),
        ([("coffee", 2)], [("found", "coffee", 2)]),
    ]
    assert tracker.events[0].time_s == 0.8


def test_without_a_hold_a_print_is_lost_in_the_first_frame_without_it(coffee):
    tracker = Tracker([coffee], hold_s=0)
    assert [ids(tracker.update(frame("coffee"))) for _ in range(3)] == [[("coffee", 1)]] * 3
    tracker.update(frame())
    assert events(tracker) == [("lost", "coffee", 1)]


def test_copies_have_ids_of_their_own(coffee):
    tracker, frames = Tracker([coffee], copies=2, hold_s=0), [frame("coffee")] + [frame("coffee", "coffee")] * 4
    first, second = [tracker.update(each) for each in frames][-1]
    assert (first.id, second.id) == (1, 2)
    assert first.corners[:, 0].mean() < 320 < second.corners[:, 0].mean()
    assert ids(tracker.update(frame(None, "coffee"))) == [("coffee", 2)]
    assert events(tracker) == [("lost", "coffee", 1)]


def test_with_one_copy_the_track_stays_on_its_print(coffee):
    tracker = Tracker([coffee])
    tracker.update(frame(None, "coffee"))
    sightings = [sighting for _ in range(10) for sighting in tracker.update(frame("coffee", "coffee"))]
    assert [sighting.corners[:, 0].mean() > 320 for sighting in sightings] == [True] * 10


def test_the_other_tracks_go_on_when_a_target_is_added_or_removed(coffee, astronaut):
    tracker, both = Tracker([coffee]), frame("coffee", "astronaut")
    tracker.update(both)
    tracker.add(astronaut)
    results = [tracker.update(both) for _ in range(3)]
    assert all(sightings[0].tracked for sightings in results)
    assert ids(results[-1]) == [("coffee", 1), ("astronaut", 2)]
    tracker.remove("coffee")
    (left,) = tracker.update(both)
    assert (left.id, left.tracked, events(tracker)) == (2, True, [("lost", "coffee", 1)])
    tracker.remove("astronaut")
    assert tracker.update(both) == []


def test_a_reset_loses_every_print(coffee):
    tracker = Tracker([coffee])
    tracker.update(frame("coffee"))
    tracker.reset()
    tracker.update(frame("coffee"))
    assert events(tracker) == [("lost", "coffee", 1), ("found", "coffee", 2)]


def test_bad_input_is_refused(coffee):
    with pytest.raises(InputError, match="no target named 'tea'"):
        Tracker([coffee]).remove("tea")
    with pytest.raises(InputError, match="expected a model"):
        Tracker([coffee]).add("coffee")
    for hold_s in -1, float("nan"), "1":
        with pytest.raises(InputError, match="the hold must be"):
            Tracker([coffee], hold_s=hold_s)
