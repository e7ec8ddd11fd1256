"""What the page leaves out on a slow phone, on a clock of the test's own."""

import numpy as np
import pytest

FRAMES = """async (followMs, glanceMs, matteMs) => {
  const pace = new (await import("./page/pace.js")).Pace();
  return Array.from({ length: 900 }, (_, frame) => {
    const { glance, matte, light, blur } = pace.allows(frame / 30);
    const spentMs = followMs + glance * glanceMs + matte * matteMs;
    pace.account(spentMs, frame / 30);
    return [glance, matte, light, blur, spentMs];
  });
}"""


@pytest.mark.parametrize(
    ("costs_ms", "glances", "mattes"),
    [((1, 8, 9), 1, 1), ((3, 25, 12), 1 / 5, 1), ((6, 50, 36), 1 / 4, 0.02)],
    ids=["fast", "middling", "slow"],
)
def test_glances_give_way_first_then_the_matte_and_the_frame_rate_holds(browser, costs_ms, glances, mattes):
    glanced, matted, lit, _, spent_ms = np.array(browser.run(FRAMES, *costs_ms)).T
    assert (glanced.mean(), matted.mean()) == pytest.approx((glances, mattes), abs=0.025)
    assert spent_ms.mean() < 25
    assert np.diff(np.flatnonzero(glanced)).max() <= 8
    assert np.diff(np.flatnonzero(lit)).max() <= 31


@pytest.mark.parametrize(("costs_ms", "is_blurred"), [((1, 2, 2), True), ((3, 8, 9), False)])
def test_only_a_phone_with_time_to_spare_measures_the_blur(browser, costs_ms, is_blurred):
    assert {blur for *_, blur, _ in browser.run(FRAMES, *costs_ms)[30:]} == {is_blurred}
