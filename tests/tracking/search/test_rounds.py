import pytest

from recognizer.tracking.search.rounds import FOLLOWING, WAITING, WHOLE, plan_for


@pytest.mark.parametrize("solids", [False, True])
@pytest.mark.parametrize(
    ("pace", "frames", "steep"), [(WHOLE, 1, 6), (WAITING, 2, 2), (WAITING, 4, 6), (FOLLOWING, 3, 1)]
)
def test_a_few_frames_in_a_row_search_every_level_and_some_steep_directions(pace, frames, steep, solids):
    for first in range(20):
        plans = [plan_for(1280, 720, False, solids, pace, first + i) for i in range(frames)]
        views = {view for plan in plans for each in plan for view in each.views}
        assert sorted(view.level for view in views if view.squeeze == 1) == [0, 1, 2, 3, 4]
        assert len({view.direction for view in views if view.squeeze > 3}) >= steep
        assert len({view.direction for view in views if 1 < view.squeeze < 3}) in (range(steep, 7) if solids else [0])
