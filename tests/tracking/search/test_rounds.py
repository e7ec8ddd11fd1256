import pytest

from recognizer.tracking.search.rounds import FOLLOWING, WAITING, WHOLE, plan_for

PLAN = plan_for(1280, 720, upright=False)


@pytest.mark.parametrize(
    ("pace", "frames", "steep"), [(WHOLE, 1, 6), (WAITING, 2, 2), (WAITING, 4, 6), (FOLLOWING, 3, 1)]
)
def test_a_few_frames_in_a_row_search_every_level_and_some_steep_directions(pace, frames, steep):
    for first in range(20):
        views = {
            view for each in PLAN for view in each.views if any(each.is_due(pace, first + i) for i in range(frames))
        }
        assert sorted(view.level for view in views if view.squeeze == 1) == [0, 1, 2, 3, 4]
        assert len({view.direction for view in views if view.squeeze > 1}) >= steep
