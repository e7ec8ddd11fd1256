"""Which films a stage opens, how far each has come, and which soundtrack plays."""

import os
from dataclasses import replace

import numpy as np
import pytest

from recognizer import InputError, Layer, Project, Target
from recognizer.drawing import Canvas, Film, Stage
from recognizer.sources.video.reader import Video
from tests.drawing.test_canvas import BLACK, PINHOLE, sighting_at
from tests.drawing.test_overlay import PLAIN
from tests.sources.clips import beeps, number_of, numbered, write_clip, write_sound

NAMES = "coffee", "astronaut"


@pytest.fixture
def film(tmp_path):
    """Two seconds, at ten frames in each."""
    return write_clip(tmp_path / "film.mp4", list(map(numbered, range(20))), fps=10, sound=("aac", beeps(2, [1])))


def project_of(*entries):
    return Project(targets=[Target(model=name, **entry) for name, entry in zip(NAMES, entries, strict=False)], **PLAIN)


def play(stage, time_s, *names):
    """Return the number of the frame that is drawn last."""
    canvas = Canvas(BLACK)
    canvas.stage([sighting_at(PINHOLE, name=name) for name in names], stage, time_s)
    return number_of(canvas.image[235:245, 315:325])


def test_a_film_starts_on_each_target_when_that_is_found_and_runs_on(film):
    with Stage(project_of(*[{"layers": [Layer(file=film)]}] * 2)) as stage:
        steps = [(5, "coffee"), (5.5, "astronaut"), (5.8, "astronaut"), (6, "coffee"), (67.3, "coffee"), (0, "coffee")]

        assert [play(stage, *step) for step in steps] == [0, 0, 3, 10, 3, 3]


def test_a_new_project_keeps_the_place_of_a_film(film):
    with Stage(project_of({"layers": [Layer(file=film)]})) as stage:
        play(stage, 0, "coffee")
        stage.project = project_of({"layers": [Layer(file=film, box=(0.2, 0.2, 0.6, 0.6), mute=True)]})

        assert (play(stage, 0.7, "coffee", "stranger"), stage.cue) == (7, None)


def test_the_target_found_last_has_the_sound(film, tmp_path):
    guide = write_sound(tmp_path / "guide.wav", beeps(1, [0]))
    with Stage(project_of({"layers": [Layer(file=film)], "sound": guide}, {"layers": [Layer(file=film)]})) as stage:

        def heard_at(time_s, *names):
            play(stage, time_s, *names)
            return stage.cue and (stage.cue.file, round(stage.cue.time_s, 2))

        assert heard_at(0) is None
        assert heard_at(1, "coffee") == (guide, 0)
        assert heard_at(1.2) == (guide, 0.2)  # A frame or two without it do not break the sound.
        assert heard_at(1.4, "coffee") == (guide, 0.4)
        assert heard_at(1.5, "astronaut", "coffee") == (film, 0)
        assert heard_at(4, "astronaut", "coffee") == (film, 0.5)
        assert heard_at(5, "coffee") == (guide, 0.5)
        assert heard_at(5.5) is None
        assert heard_at(9, "coffee") == (guide, 1)


def test_the_front_most_film_with_sound_that_is_not_mute_is_heard(film, tmp_path):
    silent = write_clip(tmp_path / "silent.mp4", [numbered(0)] * 2)
    back, muted = (tmp_path / name for name in ("back.mp4", "muted.mp4"))
    for copy in back, muted:
        copy.write_bytes(film.read_bytes())
    quiet = [Layer(file=muted, mute=True), Layer(file=silent), Layer(file=tmp_path / "figure.glb")]

    with Stage(project_of({"layers": [Layer(file=back), Layer(file=film), *quiet]}, {"layers": quiet})) as stage:
        play(stage, 0, *NAMES)

        assert (stage.has_sound, stage.cue.file) == (True, film)
    assert not Stage(project_of({"layers": quiet})).has_sound


def test_few_films_are_open_however_many_targets_there_are(coffee, film, tmp_path, monkeypatch):
    names, opened, start = [f"t{i}" for i in range(30)], [], Video.__init__
    for name in names:
        replace(coffee, name=name).save(tmp_path / f"{name}.ferns")
    monkeypatch.setattr(Video, "__init__", lambda self, *a, **k: (opened.append(self), start(self, *a, **k))[1])

    def still_open():
        return sum(video.status.state != "ended" for video in opened)

    with Stage(Project(targets=[Target(model=str(tmp_path), layers=[Layer(file=film)])], **PLAIN)) as stage:
        stage.check()
        assert (len(opened), still_open()) == (1, 0)
        for index, name in enumerate(names):
            play(stage, index / 20, name)
        assert still_open() < 18
        assert play(stage, 1.7, names[0]) == 17
    assert not still_open()


def test_a_bad_file_is_named_before_work_starts(film, tmp_path):
    (bad := tmp_path / "bad.mp4").write_text("not a film")
    silent = write_clip(tmp_path / "silent.mp4", [numbered(0)] * 2)

    with pytest.raises(InputError, match=r"^p.toml: layer 2: file: .*bad.mp4: is not a video"):
        Stage(project_of({"layers": [Layer(file=film), Layer(file=bad, origin="p.toml: layer 2")]})).check()
    with pytest.raises(InputError, match=r"^p.toml: target 1: sound: .*silent.mp4: has no sound track"):
        Stage(project_of({"sound": silent, "origin": "p.toml: target 1"})).check()


def test_a_file_that_fails_is_said_once_and_tried_again_when_it_is_saved(film, tmp_path):
    (bad := tmp_path / "bad.mp4").write_text("not a film")
    canvas = Canvas(BLACK)

    with Stage(project_of({"layers": [Layer(file=bad)]}, {"layers": [Layer(file=film)]})) as stage:
        with pytest.raises(InputError, match=r"bad\.mp4"):
            canvas.stage([sighting_at(PINHOLE, name=name) for name in NAMES], stage, 0)
        assert canvas.image.any()
        assert play(stage, 0.1, "coffee") < 0
        assert [stage.covers(name) for name in NAMES] == [False, True]

        bad.write_bytes(film.read_bytes())
        os.utime(bad, (1, 1))
        assert play(stage, 0.2, "coffee") == 2


@pytest.mark.parametrize(
    "times", [None, [*np.arange(30) / 10, *(3 + np.arange(10))], [*range(10), *(10 + np.arange(30) / 10)]]
)
def test_a_film_leaps_to_the_frame_that_it_would_have_played_to(tmp_path, times):
    times = [float(each) for each in times or np.arange(40) / 3]
    path = write_clip(tmp_path / "long.mp4", list(map(numbered, range(40))), times=times, gop_size=5)

    for time_s in 3.55, 7.05, 11.95:
        assert number_of(Film(path).picture_at(time_s)) == np.searchsorted(times, time_s) - 1
