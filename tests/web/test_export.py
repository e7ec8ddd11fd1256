"""recognizer-export, and the folder that it writes."""

import errno
import http.client
import re
import shutil
import socket
import ssl
import tempfile
import threading
import urllib.request
import zipfile
from collections import Counter
from contextlib import closing
from html.parser import HTMLParser
from urllib.parse import urlsplit

import cv2
import pytest

import recognizer
from recognizer import Layer, Target
from recognizer_app.cli import export
from recognizer_app.web import QR_FILES, InTheWayError, export_site, served
from tests.staging import FIXTURES, run_main
from tests.web.props import contents, description, embedded, film, guide, showing, solid, still

CAFE = FIXTURES / "ferns" / "version-1.ferns"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run_main(export.main, [*arguments, "-o", "site"], capsys)


def targets_in(folder):
    return description(folder)["targets"]


def collection_of(folder, names):
    recognizer.Collection(map(recognizer.load("coffee").with_name, names)).save(folder / "many.targets")
    return folder / "many.targets"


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
    assert (coffee["layers"][0]["kind"], hubble["layers"][0]["kind"]) == ("picture", "video")
    assert (site / hubble["layers"][0]["file"]).is_file()
    assert (site / "recognizer.js").is_file()
    assert "https://" not in (site / "index.html").read_text()


def test_site_json_says_what_the_project_does_and_leaves_out_the_defaults(tmp_path):
    layers = [
        Layer(
            file=still(tmp_path / "a.png"), box=(-1, 0, 1, 0.5), face="top", fit="contain", link="tel:+1", title="Call"
        ),
        Layer(file=solid(tmp_path / "b.glb"), stand="wall", scale=2, turn=90),
    ]
    box = Target(model="box", title="Tea", link="https://example.org/", sound=guide(tmp_path / "c.wav"), layers=layers)
    look = {"title": "Musée", "text": "Look.", "language": "fr", "colour": "#123456", "words": {"start": "Allez"}}
    with pytest.warns(UserWarning, match="load three.js from the jsDelivr CDN.*--three-js node_modules/three"):
        export_site(showing(models=[box, CAFE], light=False, **look), site := tmp_path / "site")
    described = description(site)
    box, cafe = described.pop("targets")
    assert described == {"version": 2, **look, "matte": True, "light": False, "copies": 1}
    assert (box["title"], box["link"], box["sound"]) == ("Tea", "https://example.org/", "overlays/c.m4a")
    placed = {"box": [-1, 0, 1, 0.5], "face": "top", "fit": "contain", "link": "tel:+1", "title": "Call"}
    assert box["layers"] == [
        {"kind": "picture", "file": "overlays/a.webp", **placed},
        {"kind": "solid", "file": "overlays/b.glb", "stand": "wall", "scale": 2, "turn": 90},
    ]
    assert cafe == {"name": "café", "size": [600, 400], "model": "targets/cafe.ferns", "hint": "targets/cafe.jpg"}


def test_a_shared_link_has_a_title_which_stays_text(tmp_path):
    title, text = '</title><script>"A" & \\1 <!-- IMPORT_MAP -->', 'One "line"\nand <b>another</b>'
    export_site(showing(models=[CAFE], title=title, text=text, language="pt_BR", colour="#f00"), tmp_path)
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append({"tag": tag, **dict(attributes)})
    parser.handle_data = texts.append
    parser.feed((tmp_path / "index.html").read_text("utf-8"))
    metas = {tag.get("name") or tag.get("property"): tag.get("content") for tag in tags if tag["tag"] == "meta"}
    assert (tags[0]["lang"], metas["theme-color"], title in texts) == ("pt-BR", "#ff0000", True)
    assert (metas["og:title"], metas["description"]) == (title, text.replace("\n", " "))


def test_a_collection_is_exported_as_its_models(run, tmp_path):
    collection = FIXTURES / "targets" / "version-1.targets"
    assert run(collection)[0] == 0
    names = tuple(target["name"] for target in targets_in(tmp_path / "site"))
    assert names == recognizer.Collection.load(collection).names


@pytest.mark.parametrize(("count", "models", "hints"), [(8, 8, 8), (9, 9, 4), (65, 0, 4)])
def test_a_large_site_has_an_index_and_few_other_files(tmp_path, count, models, hints):
    export_site(showing(models=[collection_of(tmp_path, map(str, range(count)))]), site := tmp_path / "site")
    described, kinds = description(site), Counter(path.suffix for path in site.glob("targets/*"))
    assert [target["name"] for target in described["targets"]] == list(map(str, range(count)))
    assert (kinds[".ferns"], kinds[".jpg"], kinds[".appearance"]) == (models, hints, count if count > 8 else 0)
    assert (site / described.get("index", "none")).is_file() == (count > 8)
    assert count < 65 or (site / "site.json").stat().st_size < 50 * count


def test_too_many_targets_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("recognizer_app.web.site.MAX_TARGETS", 1)
    with pytest.raises(recognizer.InputError, match="1 to 1 targets, got 2"):
        export_site(showing(models=["coffee", "hubble"]), tmp_path)


def test_no_name_becomes_a_path(tmp_path):
    export_site(
        showing(models=[collection_of(tmp_path, ["../up", "A b", "a?b", "\u732b", "..", "NUL"])]), tmp_path / "site"
    )
    files = [
        target["model"].removeprefix("targets/").removesuffix(".ferns") for target in targets_in(tmp_path / "site")
    ]
    assert files == ["up", "a-b", "a-b-2", "mao", "unnamed", "nul-1"]


def test_two_targets_of_one_name_are_told_by_their_files(run, tmp_path):
    for folder in "east", "west":
        (tmp_path / "rooms" / folder).mkdir(parents=True)
        shutil.copyfile(CAFE, tmp_path / "rooms" / folder / "a.ferns")
    code, _, stderr = run("hubble", "rooms")
    assert (code, "2 targets are named 'café'" in stderr) == (1, True)
    assert sorted(re.findall(r"(\w+).a\.ferns", stderr)) == ["east", "west"]


@pytest.mark.parametrize(
    ("head", "tail", "message"),
    [
        ('words = { strat = "Go" }', "", "words: the page has no word 'strat'; did you mean 'start'?"),
        ('logo = "a.mp4"', "", "logo: a.mp4: expected a still picture"),
        (f'url = "https://example.org/{"a" * 3000}"', "", "url: it is too long for a QR code"),
        ("", 'sound = "text.mp3"', "target 1: sound: text.mp3: is not a sound"),
        ("", '[[target.layer]]\nfile = "text.mp4"', "target 1, layer 2: file: text.mp4: is not a video"),
    ],
    ids=["words", "logo", "url", "sound", "file"],
)
def test_a_mistake_in_a_project_names_its_place_before_anything_is_converted(
    run, tmp_path, monkeypatch, head, tail, message
):
    monkeypatch.delattr("recognizer_app.web.content._converted")
    film(tmp_path / "a.mp4")
    for name in "text.mp3", "text.mp4":
        (tmp_path / name).write_text("not at all what it says")
    sound, layer = ("", tail) if tail.startswith("[") else (tail, "")
    lines = "version = 1", head, "[[target]]", 'model = "coffee"', sound, "[[target.layer]]", 'file = "a.mp4"', layer
    (tmp_path / "a.toml").write_text("\n".join(lines))
    code, _, stderr = run("a.toml")
    assert (code, stderr.count("\n"), (tmp_path / "site").exists()) == (1, 1, False)
    assert stderr.startswith(f"error: a.toml: {message}")


def test_a_page_in_the_way_is_refused_before_anything_is_converted(tmp_path, monkeypatch):
    monkeypatch.delattr("recognizer_app.web.content._converted")
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InTheWayError):
        export_site(showing(film(tmp_path / "a.mp4")), tmp_path)


@pytest.mark.parametrize("url", ["https://example.org/ar/?room=1#top", "https://example.org/musée"])
def test_the_qr_code_leads_to_the_projects_url(tmp_path, url):
    export_site(showing(models=[CAFE], url=url), tmp_path)
    for name in QR_FILES:
        small = cv2.resize(recognizer.read_picture(tmp_path / name), (400, 400), interpolation=cv2.INTER_AREA)
        assert cv2.QRCodeDetector().detectAndDecode(small)[0] == url.replace("é", "%C3%A9")
    export_site(showing(models=[CAFE]), tmp_path)
    assert not list(tmp_path.glob("qr.*"))


def test_a_large_file_is_named_with_its_source(tmp_path):
    heavy = {"byteLength": 25_000_001}
    views, buffers = [{"buffer": 0, **heavy}], [{"uri": embedded(bytes(heavy["byteLength"])), **heavy}]
    with (
        pytest.warns(UserWarning, match="jsDelivr"),
        pytest.warns(UserWarning, match=r"overlays/a.glb, made from .*A.glb, has 25.0 MB"),
    ):
        export_site(showing(solid(tmp_path / "A.glb", bufferViews=views, buffers=buffers)), tmp_path / "site")


def test_a_zip_holds_what_the_folder_would_with_the_page_at_its_root(tmp_path):
    project = showing(still(tmp_path / "a.png"), models=[CAFE])
    export_site(project, tmp_path / "site")
    export_site(project, tmp_path / "new" / "site.ZIP")
    with zipfile.ZipFile(tmp_path / "new" / "site.ZIP") as archive:
        assert {tmp_path / "site" / name: archive.read(name) for name in archive.namelist()} == contents(
            tmp_path / "site"
        )
        assert archive.getinfo("index.html").external_attr >> 16 & 0o444 == 0o444


def test_only_an_exports_own_zip_is_replaced_without_force(tmp_path):
    path, project = tmp_path / "site.zip", showing(models=[CAFE])
    for _ in range(2):
        export_site(project, path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("CNAME", "mine")
    for mine in path.read_bytes(), b"no archive":
        path.write_bytes(mine)
        with pytest.raises(InTheWayError, match="no export wrote it, or it has been edited"):
            export_site(project, path)
        assert contents(tmp_path) == {path: mine}
    export_site(project, path, force=True)
    assert zipfile.is_zipfile(path)


def test_a_zip_that_is_cut_short_replaces_nothing(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    export_site(showing(), tmp_path / "site.zip")
    before = contents(tmp_path)
    monkeypatch.setattr(zipfile.ZipFile, "write", fill_the_disk)
    with pytest.raises(recognizer.OutputError, match=r"site\.zip: cannot write"):
        export_site(showing(models=[CAFE]), tmp_path / "site.zip")
    assert contents(tmp_path) == before


def test_bad_input_gets_one_line_and_leaves_the_site_as_it_was(run, tmp_path):
    run("coffee")
    before = contents(tmp_path / "site")
    for name in "a.png", "a.mp4", "a.glb", "a.gltf", "a.wav":
        (tmp_path / name).write_text("not at all what it says")
    solid(tmp_path / "basis.glb", extensionsRequired=["KHR_texture_basisu"])
    solid(tmp_path / "parts.glb", images=[{"uri": "skin.png"}], textures=[{"source": 0}])
    cases = {f"--overlay {name}": name for name in ("none.png", "a.png", "a.mp4", "a.glb", "a.gltf", "a.wav")} | {
        "--overlay basis.glb": "KHR_texture_basisu",
        "--overlay parts.glb": "skin.png",
        "--overlay other=a.png": "no target is named",
        "--three-js .": "npm install three",
        "--copies 0": "copies",
    }
    for arguments, words in cases.items():
        code, stdout, stderr = run("hubble", *arguments.split())
        assert (code, stdout, stderr.count("\n"), words in stderr) == (1, "", 1, True), stderr
    assert contents(tmp_path / "site") == before


def test_a_cancelled_export_writes_nothing(tmp_path):
    cancel = threading.Event()
    with pytest.raises(recognizer.Cancelled):
        export_site(showing(), tmp_path / "site", progress=lambda step: step.fraction and cancel.set(), cancel=cancel)
    assert not (tmp_path / "site").exists()


def test_the_server_gives_the_folder_and_no_more_and_only_on_loopback(tmp_path):
    export_site(showing(), tmp_path / "site")
    (tmp_path / "secret").write_text("mine")
    with served(tmp_path / "site") as address:
        assert urlsplit(address).hostname == "127.0.0.1"
        assert get(address, "/recognizer.js")[:2] == (200, "text/javascript")
        assert get(address, "/targets/coffee.ferns", Range="bytes=0-1")[::2] == (206, b"PK")
        assert [get(address, path)[0] for path in ("/../secret", "/targets/")] == [404, 404]
        assert get(address, "/", Host="other.test")[0] == 403


@pytest.mark.parametrize("flag", ["--serve", "--phone"])
def test_the_command_serves_a_temporary_folder_until_it_is_interrupted(tmp_path, monkeypatch, capsys, flag):
    monkeypatch.setattr("recognizer_app.web.phone.local_addresses", lambda: ["127.0.0.1"])
    monkeypatch.setenv("RECOGNIZER_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    said, pages = [], []

    def visit(_):
        said.append(capsys.readouterr().out)
        trusting = ssl.create_default_context()
        trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trusting)
        )
        with opener.open(re.search(r"https?://127\.0\.0\.1\S+", " ".join(said))[0], timeout=30) as response:
            pages.append(response.read())
        raise KeyboardInterrupt

    monkeypatch.setattr(export, "say", said.append)
    monkeypatch.setattr(export, "sleep", visit)
    assert run_main(export.main, [CAFE, flag], capsys)[0] == 130
    assert b"page/main.js" in pages[0]
    assert ("Advanced" in said[-1], "\u2588" in said[-1]) == (flag == "--phone",) * 2
    assert not list(tmp_path.glob("recognizer-site-*"))


@pytest.mark.parametrize("arguments", ["", "-o site --port 1", "--serve --phone", "-o site.zip --serve"])
def test_flags_that_do_not_go_together_are_one_line(tmp_path, monkeypatch, capsys, arguments):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(export, "served_to_phones")
    code, _, stderr = run_main(export.main, ["coffee", *arguments.split()], capsys)
    assert (code, stderr.count("\n"), contents(tmp_path)) == (2, 1, {})


def test_a_busy_port_is_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, stderr = run("coffee", "--serve", "--port", taken.getsockname()[1])
    assert (code, "cannot serve on port" in stderr) == (1, True)


def test_a_project_is_not_published_with_its_site(tmp_path):
    recognizer.Project.load("coffee").save(tmp_path / "p.toml")
    with pytest.raises(recognizer.OutputError, match=r"p\.toml would be published with the site"):
        export_site(recognizer.Project.load(tmp_path / "p.toml"), tmp_path)
    assert [each.name for each in tmp_path.iterdir()] == ["p.toml"]
