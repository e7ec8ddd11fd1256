"""recognizer-export, and the folder that it writes."""

import http.client
import json
import socket
import threading
from contextlib import closing
from urllib.parse import urlsplit

import pytest

import recognizer
from recognizer_app.cli import export
from recognizer_app.web import MAX_TARGETS, export_site, served
from tests.staging import FIXTURES, run_main
from tests.web.props import film, solid, still


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run_main(export.main, [*arguments, "-o", "site"], capsys)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def targets_in(folder):
    return json.loads((folder / "site.json").read_text())["targets"]


def get(address, path, **headers):
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read()


def test_each_target_gets_its_model_and_its_overlay(run, tmp_path):
    overlays = "--overlay", still(tmp_path / "a.png"), "--overlay", f"hubble={film(tmp_path / 'a.mp4')}"
    assert run("coffee", "hubble", *overlays)[0] == 0
    site = tmp_path / "site"
    coffee, hubble = targets_in(site)
    assert [recognizer.load(site / target["model"]).name for target in (coffee, hubble)] == ["coffee", "hubble"]
    assert (coffee["overlay"]["kind"], hubble["overlay"]["kind"]) == ("picture", "video")
    assert (site / hubble["overlay"]["file"]).is_file()
    assert (site / "recognizer.js").is_file()
    assert "https://" not in (site / "index.html").read_text()


def test_a_collection_is_exported_as_its_models_up_to_a_limit(run, tmp_path, coffee):
    collection = FIXTURES / "targets" / "version-1.targets"
    assert run(collection)[0] == 0
    assert (
        tuple(target["name"] for target in targets_in(tmp_path / "site"))
        == recognizer.Collection.load(collection).names
    )
    with pytest.raises(recognizer.InputError, match="1 to 64 targets, got 65"):
        export_site([coffee.with_name(str(i)) for i in range(MAX_TARGETS + 1)], tmp_path / "many")


def test_no_name_becomes_a_path(tmp_path):
    model, names = (
        recognizer.load(FIXTURES / "ferns" / "version-1.ferns"),
        ["../up", "A b", "a?b", "\u732b", "..", "NUL"],
    )
    export_site(map(model.with_name, names), tmp_path / "site")
    files = [
        target["model"].removeprefix("targets/").removesuffix(".ferns") for target in targets_in(tmp_path / "site")
    ]
    assert files == ["up", "a-b", "a-b-2", "mao", "unnamed", "nul-1"]


def test_bad_input_gets_one_line_and_leaves_the_site_as_it_was(run, tmp_path):
    run("coffee")
    before = contents(tmp_path / "site")
    for name in "a.png", "a.mp4", "a.glb", "a.gltf":
        (tmp_path / name).write_text("not at all what it says")
    solid(tmp_path / "draco.glb", extensionsRequired=["KHR_draco_mesh_compression"])
    solid(tmp_path / "parts.glb", images=[{"uri": "skin.png"}], textures=[{"source": 0}])
    cases = {f"--overlay {name}": name for name in ("none.png", "a.png", "a.mp4", "a.glb", "a.gltf")} | {
        "--overlay draco.glb": "KHR_draco",
        "--overlay parts.glb": "skin.png",
        "--overlay other=a.png": "no target is named",
        "--three-js .": "npm install three",
        "--copies 0": "copies",
        "hubble": "2 targets are named",
    }
    for arguments, words in cases.items():
        code, stdout, stderr = run("hubble", *arguments.split())
        assert (code, stdout, stderr.count("\n"), words in stderr) == (1, "", 1, True), stderr
    assert contents(tmp_path / "site") == before


def test_a_cancelled_export_writes_nothing(tmp_path, coffee):
    cancel = threading.Event()
    with pytest.raises(recognizer.Cancelled):
        export_site([coffee], tmp_path / "site", progress=lambda step: step.fraction and cancel.set(), cancel=cancel)
    assert not (tmp_path / "site").exists()


def test_the_server_gives_the_folder_and_no_more_and_only_on_loopback(tmp_path, coffee):
    export_site([coffee], tmp_path / "site")
    (tmp_path / "secret").write_text("mine")
    with served(tmp_path / "site") as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        assert get(address, "/recognizer.js")[:2] == (200, "text/javascript")
        assert get(address, "/targets/coffee.ferns", Range="bytes=0-1")[::2] == (206, b"PK")
        assert [get(address, path)[0] for path in ("/../secret", "/targets/")] == [404, 404]
        assert get(address, "/", Host="other.test")[0] == 403


def test_the_command_serves_until_it_is_interrupted(run, monkeypatch):
    said, statuses = [], []

    def visit(_):
        statuses.append(get(said[0].split()[1], "/")[0])
        raise KeyboardInterrupt

    monkeypatch.setattr(export, "say", said.append)
    monkeypatch.setattr(export, "sleep", visit)
    assert (run("coffee", "--serve")[0], statuses) == (130, [200])


def test_a_busy_port_is_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, stderr = run("coffee", "--serve", "--port", taken.getsockname()[1])
    assert (code, "cannot serve on port" in stderr) == (1, True)
