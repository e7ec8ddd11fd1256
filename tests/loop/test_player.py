from types import SimpleNamespace

import pytest

from recognizer.sources import Frame, Source, State, Status
from recognizer_app.loop import player
from recognizer_app.loop.player import Pace, Player


class Clip(Source):
    name, fps = "clip", 10.0

    def __init__(self, *times_s, continuous=True):
        self.times_s, self.length, self.continuous, self.next = times_s, len(times_s), continuous, 0

    def read(self, timeout_s=None):
        if self.next == self.length:
            self._status = Status(State.ENDED)
            return None
        self.next += 1
        return Frame(None, self.next - 1, self.times_s[self.next - 1])

    def seek(self, index):
        self.next, self._status = index, Status(State.RUNNING)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=0.0)
    monkeypatch.setattr(player, "time", SimpleNamespace(perf_counter=lambda: 100 + clock.now_s))
    return clock


@pytest.fixture
def play(clock):
    """Gives the index of each of so many frames, and when it came."""

    def play(playing, count):
        seen = []
        while len(seen) < count and (wait_s := playing.wait_s) is not None:
            clock.now_s += wait_s and wait_s + 1e-9
            if frame := playing.advance():
                seen.append((frame.index, round(clock.now_s, 3)))
        return seen

    return play


@pytest.mark.parametrize(
    ("pace", "continuous", "times_s"),
    [
        (Pace.FLAT_OUT, True, [0, 0, 0, 0]),
        (Pace.REAL_TIME, True, [0, 0.2, 5.2, 5.3]),
        (Pace.WATCHED, True, [0, 0.2, 1.2, 1.3]),
        (Pace.WATCHED, False, [0, 1, 2, 3]),
    ],
)
def test_frames_come_when_they_are_due_through_a_loop(play, pace, continuous, times_s):
    playing = Player(Clip(0, 0.2, 5.2, continuous=continuous), pace, loop=True)

    assert play(playing, 4) == list(zip([0, 1, 2, 0], times_s, strict=True))
    assert (playing.cut, playing.laps_s) == (True, pytest.approx(5.3))


def test_after_a_delay_it_plays_on_and_does_not_rush(play, clock):
    playing = Player(Clip(0, 0.1, 0.2), Pace.REAL_TIME, loop=False)
    play(playing, 1)
    clock.now_s = 7.0

    assert play(playing, 9) == [(1, 7.0), (2, 7.1)]


@pytest.mark.parametrize("step", [-1, 1, 2])
def test_a_step_counts_from_the_frame_on_show_while_the_next_is_waiting(play, step):
    playing = Player(Clip(0, 0.1, 0.2, 0.3), Pace.WATCHED, loop=False)
    play(playing, 2)
    assert playing.advance() is None

    playing.step(step)

    assert play(playing, 9) == [(1 + step, 0.1)]
    assert playing.cut == (step != 1)
