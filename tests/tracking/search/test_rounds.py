import pytest

from recognizer.tracking.search.rounds import plan_for


def levels(rounds):
    return sorted(look.level for each in rounds for look in each.looks if look.squeeze == 1)


def test_a_plan_looks_at_each_level_once_and_in_six_steep_directions():
    plan = plan_for(1280, 720, upright=False)
    assert levels([plan.cheap, *plan.fine]) == [0, 1, 2, 3, 4]
    assert len({each.looks[0].direction for each in plan.steep}) == 6


@pytest.mark.parametrize(("sparing", "frames"), [(False, 3), (True, 5)])
def test_a_few_glances_in_a_row_look_at_every_level(sparing, frames):
    plan = plan_for(1280, 720, upright=False)
    for first in range(frames):
        glances = [plan.glance(count, sparing=sparing) for count in range(first, first + frames)]
        assert levels(each for glance in glances for each in glance) == [0, 1, 2, 3, 4]
        assert sum(map(bool, glances)) == 3


def test_any_four_shares_in_a_row_hold_every_costly_round():
    plan = plan_for(1280, 720, upright=False)
    for first in range(4):
        assert {each for count in range(first, first + 4) for each in plan.share(count)} == {*plan.fine, *plan.steep}
