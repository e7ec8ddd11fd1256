import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from recognizer import InputError
from recognizer.geometry.pose import Pose, pose_of
from recognizer.tracking.smoothing import PoseSmoother

UPSIDE_DOWN = Rotation.from_rotvec([0, 0, np.pi])  # Where angles wrap and quaternions change sign.
WIDTH, FOCAL_PX = 0.25, 600.0  # A print 300 px wide, which a shift of 1e-3 moves by 1.2 px.


def smooth(preset, motion, unit=1.0, times=None):
    """Smooth (N, 6) turns and shifts away from a resting pose, and return them in the same form."""
    smoother, rest = PoseSmoother(preset), np.array([0, 0, 0.5])
    rotations = (Rotation.from_rotvec(motion[:, :3]) * UPSIDE_DOWN).as_matrix()
    times = np.arange(len(motion)) / 30 if times is None else times
    extent = WIDTH * unit, WIDTH * unit, 0.0
    poses = [
        pose_of(smoother.update(Pose(rotation, (shift + rest) * unit).matrix[:3].ravel(), time_s, extent, FOCAL_PX))
        for rotation, shift, time_s in zip(rotations, motion[:, 3:], times, strict=True)
    ]
    turns = (Rotation.from_matrix([pose.rotation for pose in poses]) * UPSIDE_DOWN.inv()).as_rotvec()
    return np.hstack([turns, [pose.translation / unit - rest for pose in poses]])


def noise(frames, size=2e-4):
    return np.random.default_rng(0).normal(0, size, (frames, 6))


def test_off_changes_nothing():
    np.testing.assert_allclose(smooth("off", noise(20)), noise(20), atol=1e-12)


@pytest.mark.parametrize(
    ("preset", "share_left", "size"),
    [("responsive", 0.65, 2e-5), ("responsive", 0.65, 1e-4), ("steady", 0.4, 2e-5), ("steady", 0.4, 1e-3)],
)
def test_jitter_falls_whatever_its_size_below_the_lag_that_is_allowed(preset, share_left, size):
    assert (smooth(preset, noise(500, size)).std(axis=0) < share_left * size).all()


@pytest.mark.parametrize("fps", [10, 30, 120])
@pytest.mark.parametrize("speed", [1e-5, 2e-4, 1e-2])
def test_responsive_lags_by_at_most_one_frame_at_any_speed(speed, fps):
    ramp, times = np.arange(150)[:, None] * speed * np.array([1, 0, 0, 1, 0, 0]), np.arange(150) / fps
    measured = ramp + noise(150)
    lag = (measured - smooth("responsive", measured, times=times))[:, [0, 3]].mean(axis=0) / speed
    assert (lag <= 1 + 2e-4 / speed / 50).all()  # The last frames' noise stays in the mean.


@pytest.mark.parametrize("preset", ["responsive", "steady"])
def test_a_jump_is_followed_at_once_and_not_overshot(preset):
    jump = noise(60) + (np.arange(60) >= 30)[:, None] * 0.1
    after = smooth(preset, jump)[30:]
    assert np.abs(after - 0.1).max() < 0.005
    assert after.max() < 0.1 + 1e-3


@pytest.mark.parametrize("speed", [1e-4, 1e-3, 1e-2])
@pytest.mark.parametrize(("preset", "most_px"), [("responsive", 0.4), ("steady", 5)])
def test_the_lag_in_pixels_is_bounded_however_the_print_moves(preset, most_px, speed):
    motion = np.zeros((200, 6))
    motion[:, 3:5] = noise(200, speed)[:, :2].cumsum(axis=0)
    assert FOCAL_PX / 0.5 * np.linalg.norm(smooth(preset, motion) - motion, axis=1).max() <= most_px


def test_units_do_not_matter():
    walk = noise(100).cumsum(axis=0)
    np.testing.assert_allclose(smooth("steady", walk, unit=1000), smooth("steady", walk), atol=1e-9)


@pytest.mark.parametrize("time_s", [-5, 60, np.nan, np.inf])
def test_a_seek_or_a_broken_clock_starts_afresh(time_s):
    smoothed = smooth("steady", noise(13), times=[*np.arange(10) / 30, time_s, 1.0, 1.03])
    np.testing.assert_allclose(smoothed[10], noise(13)[10], atol=1e-12)
    assert np.isfinite(smoothed).all()


def test_a_clock_that_stands_still_counts_frames():
    np.testing.assert_allclose(smooth("steady", noise(30), times=np.zeros(30)), smooth("steady", noise(30)), atol=1e-12)


def test_an_unknown_preset_lists_the_known():
    with pytest.raises(InputError, match="off, responsive, steady"):
        PoseSmoother("smooth")
