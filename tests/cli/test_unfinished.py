"""recognizer-track, stopped part of the way through."""

import signal
from pathlib import Path

import pytest

from recognizer_app.cli import track
from tests.sources.clips import numbered, times_of, write_clip
from tests.sources.stand_in import Bench
from tests.staging import run_main

OUTPUTS = "out.mp4", "out.csv", "out.glb"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command over the results of a whole run, with something that happens after its third frame."""
    monkeypatch.chdir(tmp_path)
    write_clip("clip.mp4", [numbered(index) for index in range(8)])
    line = ["coffee", "--json", "-o", "out.mp4", "--export", "out.csv", "--export", "out.glb", "--source"]
    assert run_main(track.main, [*line, "clip.mp4"], capsys)[0] == 0

    def run(source, ending):
        frames = []

        def to_json(record):
            frames.append(record)
            if len(frames) == 3:
                if not isinstance(ending, str):
                    raise ending
                signal.raise_signal(getattr(signal, ending))

        monkeypatch.setattr(track, "to_json", to_json)
        return run_main(track.main, [*line, source], capsys)

    return run


@pytest.mark.parametrize(("ending", "code"), [("SIGINT", 130), ("SIGHUP", 129), (MemoryError, 1), (BrokenPipeError, 0)])
def test_a_files_run_that_ends_early_replaces_nothing_and_says_what_it_kept(run, ending, code):
    if ending == "SIGHUP" and signal.getsignal(getattr(signal, ending, signal.SIGTERM)) == signal.SIG_IGN:
        pytest.skip("hang-ups are ignored here")
    if isinstance(ending, str) and not hasattr(signal, ending):
        pytest.skip("needs POSIX signals")
    before = [Path(name).read_bytes() for name in OUTPUTS]

    result, _, errors = run("clip.mp4", ending)

    assert (result, [Path(name).read_bytes() for name in OUTPUTS]) == (code, before)
    assert len(times_of("out.unfinished.mp4")) == 3
    for name in OUTPUTS:
        kept = Path(name.replace(".", ".unfinished."))
        assert (kept.is_file(), f"kept as {kept}\n" in errors) == (True, True)


def test_stopping_a_camera_finishes_its_run(run, monkeypatch):
    with Bench(monkeypatch) as bench:
        bench.plug(0, "Desk")
        code, _, errors = run("desk", "SIGINT")

    assert (code, errors, len(times_of("out.mp4"))) == (130, "", 3)
    assert {path.name for path in Path().iterdir()} == {"clip.mp4", ".out.csv.seal", *OUTPUTS}
