"""Exporting into a folder that holds a site, the user's edits to it, and the export's own inputs."""

import json
import os
import shutil
import warnings
from importlib import resources

import pytest

import recognizer
from recognizer_app.web import export_site, folder
from recognizer_app.web.merging import MERGES, ConflictError
from tests.staging import FIXTURES
from tests.web.props import film, solid, still

RECORD = ".recognizer-export.json"

pytestmark = pytest.mark.filterwarnings("ignore:.*(kept your edits|lies in the site|earlier release's files)")


@pytest.fixture(scope="module")
def cafe():
    return recognizer.load(FIXTURES / "ferns" / "version-1.ferns")


@pytest.fixture
def site(tmp_path, cafe):
    export_site([cafe], tmp_path / "site", {None: still(tmp_path / "a.png")})
    return tmp_path / "site"


@pytest.fixture
def first_site(site):
    """As the first release wrote it."""
    texts = json.loads((resources.files("recognizer_app.web") / "first-release.json").read_text())["texts"]
    for name, text in texts.items():
        (site / name).write_text(text.replace("<!-- IMPORT_MAP -->", ""))
    for name in "site.json", RECORD:
        shutil.copyfile(FIXTURES / "site" / "version-1" / name, site / name)
    for kind in "page", "runtime":  # Today's scripts would count as edits.
        for script in *(site / kind).rglob("*.js"), *(site / kind).glob("*.wasm"):
            script.unlink()
    (site / "recognizer.js").unlink()
    os.utime(site / "site.json", (1, 1))
    os.utime(site / RECORD, (2, 2))
    return site


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def description(site):
    return json.loads((site / "site.json").read_text())


def test_the_same_export_twice_changes_nothing_and_says_nothing(tmp_path, cafe):
    overlays, site = {None: film(tmp_path / "a.mp4")}, tmp_path / "site"
    export_site([cafe], site, overlays)
    before = contents(tmp_path)
    with warnings.catch_warnings(action="error"):
        export_site([cafe], site, overlays)
    assert contents(tmp_path) == before


def test_only_what_an_export_wrote_is_removed(site, tmp_path, coffee):
    own = {site / "CNAME": b"mine", site / "targets" / "notes.txt": b"mine too", tmp_path / "outside": b"and this"}
    for path, data in own.items():
        path.write_bytes(data)
    (site / RECORD).write_text(json.dumps({"version": 1, "files": ["../outside", str(tmp_path / "outside")]}))
    with pytest.warns(UserWarning, match="no longer want published"):
        export_site([coffee], site, force=True)
    export_site([coffee.with_name("tea")], site)
    assert own.items() <= contents(tmp_path).items()
    assert not list(site.glob("targets/coffee.*"))


def test_a_page_of_the_users_own_is_replaced_only_by_force(tmp_path, cafe):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(recognizer.OutputError, match=r"index.html: cannot write.*move it away$"):
        export_site([cafe], tmp_path)
    assert contents(tmp_path) == {tmp_path / "index.html": b"mine"}
    export_site([cafe], tmp_path, force=True)
    assert "page/main.js" in (tmp_path / "index.html").read_text()


def test_a_site_without_its_record_has_its_leftovers_named(site, astronaut):
    (site / ".recognizer-export.json").unlink()
    with pytest.raises(recognizer.OutputError, match=r"export\.json is missing"):
        export_site([astronaut], site)
    with pytest.warns(UserWarning, match=r"no longer want published: .*targets/cafe\.ferns"):
        export_site([astronaut], site, force=True)


def test_edited_files_stay_as_they_are(site, tmp_path, cafe, coffee):
    edit(site / "index.html", "Point your camera", "The town museum")
    edit(site / "page" / "page.css", "#19d3a2", "crimson")
    edit(site / "page" / "main.js", "Point the camera at", "Richte die Kamera auf")
    still(site / "targets" / "cafe.jpg")
    still(site / "overlays" / "a.webp").write_bytes(b"retouched")
    names = "index.html", "overlays/a.webp", "page/main.js", "page/page.css", "targets/cafe.jpg"
    edited = {site / name: (site / name).read_bytes() for name in names}
    for _ in range(2):
        with pytest.warns(UserWarning, match=f"kept your edits to {', '.join(names)}$"):
            export_site([cafe, coffee], site)
        assert edited.items() <= contents(site).items()
    assert len(description(site)["targets"]) == 2


def test_an_edited_page_still_gains_and_loses_its_import_map(site, tmp_path, cafe):
    lines = (site / "index.html").read_text().replace("Point your camera", "Musée").splitlines()
    page = "\r\n".join(line.strip() for line in lines if line.strip())
    (site / "index.html").write_bytes(page.encode("latin-1"))
    export_site([cafe], site, {None: solid(tmp_path / "a.glb")})
    merged = (site / "index.html").read_text("latin-1")
    assert merged.index("Musée") < merged.index("importmap") < merged.index("page/main.js")
    export_site([cafe], site)
    assert (site / "index.html").read_text("latin-1").splitlines() == page.splitlines()


def test_a_style_sheet_takes_a_new_releases_lines_unless_the_user_changed_the_same():
    merge, sheet = MERGES["page/page.css"], "a {{\n  color: {};\n}}\nb {{\n  top: {};\n}}\n".format
    base, edited = sheet("red", 0), "/* Mine */\n" + sheet("blue", 0)
    assert merge(base, edited, sheet("red", 1)) == "/* Mine */\n" + sheet("blue", 1)
    with pytest.raises(ConflictError):
        merge(base, edited, sheet("green", 0))


def test_edits_to_site_json_stay_unless_the_export_changes_the_same_value(site, tmp_path, cafe, coffee):
    edited = description(site) | {"fit": "contain", "copies": 2, "title": "Mine"}
    edited["targets"][0]["hint"] = "overlays/a.webp"
    (site / "site.json").write_text(json.dumps(edited), "utf-8-sig")
    for _ in range(2):
        export_site([cafe, coffee], site, copies=3)
        merged = description(site)
        assert (merged["fit"], merged["copies"], merged["title"]) == ("contain", 3, "Mine")
        hints = [(target["hint"], target["overlay"]) for target in merged["targets"]]
        assert hints == [("overlays/a.webp", None), ("targets/coffee.jpg", None)]
        assert (site / "overlays" / "a.webp").exists()


@pytest.mark.parametrize("name", ["site.json", "targets/cafe.jpg"])
def test_an_edit_that_clashes_is_refused_before_anything_changes(site, astronaut, name):
    (site / name).write_text("{mine")
    before = contents(site)
    with pytest.raises(recognizer.OutputError, match=f"{name}: cannot write: your edits.*move it away$"):
        export_site([astronaut.with_name("cafe")], site)
    assert contents(site) == before
    export_site([astronaut.with_name("cafe")], site, force=True)
    assert (site / name).read_bytes() != b"{mine"


def test_other_line_ends_are_no_edit(site, cafe):
    for path in site.rglob("*.js"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    with warnings.catch_warnings(action="error"):
        export_site([cafe], site)
    assert not (site / "overlays").exists()


def test_an_export_that_was_cut_short_can_be_followed_by_another(site, cafe, coffee, astronaut, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(folder.Folder, "_remove", interrupt)
        with pytest.raises(KeyboardInterrupt):
            export_site([astronaut.with_name("cafe"), coffee], site)
    export_site([cafe], site)
    assert sorted(path.name for path in site.glob("[to]*/*")) == ["cafe.ferns", "cafe.jpg"]
    assert recognizer.load(site / "targets" / "cafe.ferns").size == cafe.size


def test_an_overlay_in_the_site_is_never_replaced_or_removed(site, tmp_path, cafe):
    overlay = site / "overlays" / "a.webp"
    before = overlay.read_bytes()
    for overlays in {None: overlay}, {None: overlay}, {None: tmp_path / "a.png"}:
        export_site([cafe], site, overlays, force=True)
        assert description(site)["targets"][0]["overlay"]["file"] == "overlays/a-2.webp"
    export_site([cafe], site)
    assert contents(site / "overlays") == {overlay: before}


def test_no_other_input_is_replaced_or_removed_even_by_force(site, cafe, coffee):
    model = site / "targets" / "cafe.ferns"
    before = model.read_bytes()
    with pytest.raises(recognizer.OutputError, match="this export is made from it"):
        export_site([cafe.with_width(0.5)], site, inputs=[site / "targets"], force=True)
    export_site([recognizer.load(model)], site, inputs=[model])
    export_site([coffee], site)
    assert model.read_bytes() == before


def test_the_first_releases_site_is_brought_up_to_date(first_site, tmp_path, coffee):
    export_site([coffee], first_site)
    export_site([coffee], fresh := tmp_path / "fresh")
    for path, data in contents(fresh).items():
        assert (first_site / path.relative_to(fresh)).read_bytes() == data
    assert not [*first_site.glob("targets/cafe.*"), *first_site.glob("overlays")]


def test_the_first_releases_site_loses_no_edit(first_site, tmp_path, cafe):
    edit(first_site / "index.html", "Point your camera", "The town museum")
    edit(first_site / "page" / "page.css", "#19d3a2", "crimson")
    edit(first_site / "site.json", '"cover"', '"contain"')
    (first_site / "overlays" / "a.webp").write_bytes(b"retouched")
    with pytest.warns(UserWarning, match="site-old has the earlier release's files"):
        export_site([cafe], first_site, {None: tmp_path / "a.png"})
    assert "The town museum" in (first_site / "index.html").read_text()
    assert "crimson" in (first_site / "page" / "page.css").read_text()
    assert (description(first_site)["version"], description(first_site)["fit"]) == (2, "contain")
    assert (tmp_path / "site-old" / "overlays" / "a.webp").read_bytes() == b"retouched"


def test_a_record_of_version_2_tells_an_edit_from_an_export(tmp_path, coffee):
    for name, edited in ("plain", False), ("edited", True):
        site = shutil.copytree(FIXTURES / "site" / "version-2", tmp_path / name)
        if edited:
            edit(site / "site.json", '"cover"', '"stretch"')
        export_site([coffee], site)
        names = [target["name"] for target in description(site)["targets"]]
        assert (description(site)["fit"], names) == ("stretch" if edited else "cover", ["coffee"])
