import json
import shutil
from pathlib import Path

import pytest

import recognizer
from recognizer import Camera, OutputError, TrainingOptions
from recognizer_app.gui.state.entry import Entry, bundled_entries
from recognizer_app.gui.state.store import Store, default_folder
from recognizer_app.services.workshop.cut import Cut, Stroke
from recognizer_app.settings import Settings

FIXTURE = Path(__file__).parents[2] / "fixtures" / "app" / "version-1.json"


@pytest.fixture
def store(home):
    home.mkdir()
    shutil.copy(FIXTURE, home / "app.json")
    return Store(default_folder())


def test_version_1_keeps_its_meaning(store):
    contents = store.read()

    assert contents.warning == ""
    assert contents.entries == [
        Entry(key="coffee", name="Café", bundled=True, width_m=0.21, score=94, verdict="good"),
        Entry(key="hubble", name="hubble", bundled=True, enabled=False, score=70, verdict="fair"),
        Entry(key="3fa85f645717", name="poster", width_m=1),
    ]
    assert contents.settings == Settings(
        theme="dark",
        camera="Desk camera",
        resolution=(640, 480),
        overlays=("outline", "axes"),
        overlay_picture="logo.png",
        mirror=True,
        smoothing="steady",
        loop=False,
        calibrations={"Desk camera": Camera(600, 601, 319.5, 239.5, 640, 480, (-0.1, 0.02, 0, 0, 0))},
        osc_address="127.0.0.1:9001",
        port=8800,
        paper="letter",
        training=TrainingOptions(keypoints=250, size_kb=None),
        folder="pictures",
    )
    assert store.model_path(contents.entries[2]) == store.folder / "targets" / "3fa85f645717.ferns"


def test_version_2_is_read_whole_and_written_back_unchanged(store):
    store.path.write_text(text := FIXTURE.with_name("version-2.json").read_text())
    contents = store.read()
    store.write(contents.entries, contents.settings)

    assert (contents.entries[0].overlay, contents.settings.copies) == ("steam.webm", 3)
    assert contents.entries[2].cut == Cut(
        (0.1, 0, 0.9, 0.75), "#203040", (Stroke(False, 0.06, ((0.2, 0.2), (0.4, 0.25))),)
    )
    assert store.model_path(contents.entries[3]).name == "2c26b46b68ffc68f.targets"
    assert contents.settings.recent_videos == ("b.mp4", "a.mp4")
    assert json.loads(store.path.read_text()) == json.loads(text)


def test_version_1_is_written_as_version_2_with_all_that_it_held(store):
    contents = store.read()
    store.write(contents.entries, contents.settings)

    written, released = json.loads(store.path.read_text()), json.loads(FIXTURE.read_text())
    assert written["version"] == 2
    assert written["settings"].items() >= released["settings"].items()
    assert all(new.items() >= old.items() for new, old in zip(written["targets"], released["targets"], strict=True))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_that_an_editor_saved_reads_the_same(store, encoding):
    clean = store.read()
    store.path.write_bytes(FIXTURE.read_text().replace("\n", "\r\n").encode(encoding))

    assert store.read() == clean


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"settings"', '"sett'),
        ('"version": 1', '"version": "1"'),
        ('"targets"', '"others"'),
        ('"3fa85f645717"', '"../elsewhere"'),
        ('"poster"', '"hubble"'),
        ("0.21", "NaN"),
        ('"steady"', '"wobbly"'),
        ("8800", "99999999999"),
        ('"fx": 600.0', '"fx": -1'),
        ("250", '"many"'),
    ],
)
def test_a_damaged_list_is_kept_and_rebuilt_with_the_users_models(store, old, new):
    store.write_target(Entry(key="abc", name="mine"), recognizer.load("coffee").with_name("mine"), None)
    store.path.write_text(damaged := FIXTURE.read_text().replace(old, new))

    contents = store.read()

    assert "app.damaged-1.json" in contents.warning
    assert (store.folder / "app.damaged-1.json").read_text() == damaged
    assert [entry.name for entry in contents.entries] == [*recognizer.bundled_models(), "mine"]


def test_a_newer_list_is_never_overwritten(store):
    store.path.write_text(newer := '{"version": 3}')
    contents = store.read()

    assert "newer release" in contents.warning
    with pytest.raises(OutputError, match="newer release"):
        store.write(contents.entries, contents.settings)
    assert store.path.read_text() == newer


def test_bundled_targets_start_with_the_widths_of_their_models():
    widths = {name: recognizer.load(name).width_m for name in recognizer.bundled_models()}

    assert {entry.key: entry.width_m for entry in bundled_entries()} == widths
