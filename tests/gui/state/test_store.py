import json
import shutil
from pathlib import Path

import pytest

import recognizer
from recognizer import Camera, Cone, Layer, OutputError, Project, TrainingOptions
from recognizer_app.gui.state.entry import Entry, bundled_entries
from recognizer_app.gui.state.store import Store
from recognizer_app.home import home_folder
from recognizer_app.services.content import BARE
from recognizer_app.services.workshop.cut import Cut, Stroke
from recognizer_app.settings import Settings

FIXTURE = Path(__file__).parents[2] / "fixtures" / "app" / "version-1.json"


@pytest.fixture
def store(home):
    home.mkdir()
    shutil.copy(FIXTURE, home / "app.json")
    return Store(home_folder())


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


def test_version_2_is_read_whole(store):
    store.path.write_text(FIXTURE.with_name("version-2.json").read_text())
    contents = store.read()

    assert [entry.content for entry in contents.entries] == [BARE.with_overlays(["steam.webm"]), BARE, BARE, BARE]
    assert contents.project == Project(copies=3)
    assert contents.entries[2].cut == Cut(
        (0.1, 0, 0.9, 0.75), "#203040", (Stroke(False, 0.06, ((0.2, 0.2), (0.4, 0.25))),)
    )
    assert store.model_path(contents.entries[3]).name == "2c26b46b68ffc68f.targets"
    assert contents.settings.recent_videos == ("b.mp4", "a.mp4")


def test_the_released_overlay_for_all_becomes_a_layer_of_each_target_without_one(store):
    store.path.write_text(FIXTURE.with_name("version-2.json").read_text().replace('"axes"', '"picture", "flat"'))
    contents = store.read()

    assert [entry.content.summary for entry in contents.entries] == ["steam.webm", *["logo.png"] * 3]
    assert (contents.project.matte, contents.project.light, contents.settings.overlays) == (False, False, ("outline",))


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_version_is_written_as_version_3_with_all_that_it_held(store, version):
    store.path.write_text(text := FIXTURE.with_name(f"version-{version}.json").read_text())
    store.write(contents := store.read())

    written, released = json.loads(store.path.read_text()), json.loads(text)
    assert (written["version"], store.read()) == (3, contents)
    for new, old in zip(
        [*written["targets"], written["settings"]], [*released["targets"], released["settings"]], strict=True
    ):
        assert {key for key in old if new.get(key) != old[key]} <= {"overlay", "overlay_picture", "copies"}


def test_version_3_is_read_whole_and_written_back_unchanged(store):
    store.path.write_text(text := FIXTURE.with_name("version-3.json").read_text())
    store.write(contents := store.read())

    coffee, cup, irises = contents.entries
    assert coffee.content.layers[1] == Layer(file="figure.glb", stand="wall", scale=2, turn=90, animation="Walk")
    assert (cup.cut.shape, cup.cut.page, store.model_path(irises)) == (Cone(0.09, 0.06), 2, Path("museum.targets"))
    assert (contents.project.title, contents.document.modified) == ("The town museum", True)
    assert json.loads(store.path.read_text()) == json.loads(text)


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
    store.path.write_text(newer := '{"version": 4}')
    contents = store.read()

    assert "newer release" in contents.warning
    with pytest.raises(OutputError, match="newer release"):
        store.write(contents)
    assert store.path.read_text() == newer


def test_bundled_targets_start_with_the_widths_of_their_models():
    widths = {name: recognizer.load(name).width_m for name in recognizer.bundled_models()}

    assert {entry.key: entry.width_m for entry in bundled_entries()} == widths
