"""Cues in a recording's sound."""

import tracemalloc

import numpy as np
import pytest

from recognizer.drawing import Film
from recognizer.sources import Cue, Recorder, open_source
from recognizer.sources.video.sound import sound_of
from tests.sources.clips import RATE, beeps, heard, numbered, remux, samples_of, write_clip, write_sound


def tone(seconds, level=0.5, hertz=220, rate=RATE):
    return level * np.cos(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def record(path, cue_at, clip=None, frames=60, **how):
    with Recorder(path, 20, source=clip and open_source(clip), mixing=True, **how) as recorder:
        for time_s in [frame.time_s for frame in recorder.source] if clip else np.arange(frames) / 20:
            recorder.write(numbered(0), time_s, cue=cue_at(time_s))
    return path


def later(seconds):
    def edit(packet, _):
        ticks = round(seconds / packet.time_base)
        packet.pts, packet.dts = packet.pts + ticks, None if packet.dts is None else packet.dts + ticks
        return packet

    return edit


@pytest.mark.parametrize("own", [[], [0.3, 2.2]])
@pytest.mark.parametrize("times", [None, np.cumsum([0, *[0.02, 0.11, 0.02] * 19]).tolist()])
@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_a_film_repeats_in_step_over_the_clips_own_sound(tmp_path, own, times, kind):
    sound = ("aac", beeps(3, own)) if own else None
    clip = write_clip(tmp_path / "clip.mp4", [numbered(0)] * 58, times=times, sound=sound)
    first = write_clip(tmp_path / "first.mp4", [numbered(0)] * 21, fps=30, sound=("aac", beeps(0.88, [0.1, 0.8])))
    film = Film(remux(first, tmp_path / f"film.{kind}", later(7 * (kind == "mkv"))))

    def cue_at(time_s):
        film.picture_at(time_s - 0.45)
        return film.cue_at(time_s - 0.45) if time_s >= 0.449 else None

    starts, _ = heard(record(tmp_path / "out.mp4", cue_at, clip))

    np.testing.assert_allclose(starts, sorted([*own, 0.55, 1.25, 1.95, 2.65]), atol=0.005)


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout", "channels"),
    [
        ("a.wav", "pcm_s16le", 8000, "mono", 1),
        ("a.flac", "flac", 96_000, "5.1", 6),
        ("a.mp3", "libmp3lame", 44_100, "stereo", 2),
        ("a.m4a", "aac", 22_050, "stereo", 2),
        ("a.opus", "libopus", 48_000, "mono", 1),
    ],
)
@pytest.mark.parametrize("durable", [False, True])
def test_a_guide_of_any_kind_plays_once_and_goes_on_after_a_pause(
    tmp_path, name, codec, rate, layout, channels, durable
):
    time_s = np.arange(round(1.5 * rate)) / rate
    samples = tone(1.5, 0.4, 1000, rate) * (time_s % 1 >= 0.2) * (time_s % 1 < 0.25)
    guide = write_sound(tmp_path / name, np.tile(samples, (channels, 1)), rate=rate, layout=layout, codec=codec)

    def cue_at(time_s):
        return Cue(guide, time_s) if time_s < 1 else Cue(guide, time_s - 1) if time_s >= 2 else None

    starts, end_s = heard(record(tmp_path / "out.mp4", cue_at, frames=80, durable=durable))

    np.testing.assert_allclose(starts, [0.2, 2.2], atol=0.005)
    assert end_s == pytest.approx(4, abs=0.05)


def test_nothing_clicks_where_a_soundtrack_starts_changes_repeats_or_ends(tmp_path):
    first, second = (write_sound(tmp_path / f"{hertz}.wav", tone(0.701, 0.7, hertz)) for hertz in (110, 170))
    cues = [None, (first, 0.1), (second, 0.0, 0.333), None, (first, 0.501), (second, 0.0)]

    def cue_at(time_s):
        cue, since_s = cues[round(time_s * 20) // 10], round(time_s * 20) % 10 / 20
        return cue and Cue(cue[0], (cue[1] + since_s) % [*cue, np.inf][2], *cue[2:])

    samples = samples_of(record(tmp_path / "out.mp4", cue_at))

    assert samples[:, round(0.6 * RATE) : round(0.9 * RATE)].max(axis=1) == pytest.approx([0.7, 0.7], abs=0.02)
    assert np.abs(np.diff(samples, append=0)).max() < 0.03  # The steeper tone's own is 0.016.


def test_two_loud_sounds_do_not_clip(tmp_path):
    clip = write_clip(tmp_path / "clip.mov", [numbered(0)] * 40, sound=("pcm_s16le", tone(2, 0.95, 200)))
    guide = write_sound(tmp_path / "guide.wav", tone(2, 0.95, 300))

    samples = samples_of(record(tmp_path / "out.mp4", lambda time_s: Cue(guide, time_s), clip))[0]

    assert 0.7 < np.abs(samples).max() < 1
    spectrum = np.abs(np.fft.rfft(samples[RATE // 2 : RATE // 2 + RATE]))
    assert spectrum[[200, 300]].min() > 50 * np.delete(spectrum, [200, 300]).max()


def test_a_long_guide_is_not_held_in_memory(tmp_path):
    guide = write_sound(tmp_path / "guide.wav", tone(120, rate=8000), rate=8000)
    tracemalloc.start()
    try:
        record(tmp_path / "out.mp4", lambda time_s: Cue(guide, 60 + time_s), frames=100)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 2e6


def test_a_silent_recording_leaves_out_its_sources_sound(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [numbered(0)] * 10, sound=("aac", tone(0.5)))

    with open_source(clip) as source, Recorder(tmp_path / "out.mp4", source=source, silent=True, compact=True) as video:
        for frame in source:
            video.write(frame.image, frame.time_s)

    assert (sound_of(clip), sound_of(video.path)) == ((RATE, 1), None)


def test_a_clip_that_loops_does_not_click(tmp_path):
    clip = write_clip(tmp_path / "clip.mov", [numbered(0)] * 5, sound=("pcm_s16le", tone(1, 0.7, 110)))

    with open_source(clip) as source, Recorder(tmp_path / "out.mp4", 20, source=source) as video:
        for index in range(14):
            video.write(numbered(0), index % 5 / 20)

    assert np.abs(np.diff(samples_of(video.path)[0, RATE // 10 : RATE * 6 // 10])).max() < 0.03


def test_uneven_frames_at_a_steady_rate_leave_a_soundtrack_unbroken(tmp_path):
    guide = write_sound(tmp_path / "guide.wav", samples := tone(2))

    with Recorder(tmp_path / "out.mp4", 20, mixing=True) as video:
        for time_s in np.arange(30) / 20 + np.tile([0, 0.03], 15):
            video.write(numbered(0), time_s, cue=Cue(guide, time_s))

    np.testing.assert_allclose(samples_of(video.path)[0, RATE // 10 : RATE], samples[RATE // 10 : RATE], atol=0.03)
