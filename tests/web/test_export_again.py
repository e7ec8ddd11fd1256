"""Exporting into a folder that holds a site, the user's edits to it, and the export's own inputs."""

import json
import os
import shutil
import warnings
from dataclasses import replace
from importlib import resources

import pytest

import recognizer
from recognizer import Layer, Target
from recognizer_app.web import content, export_site, folder
from recognizer_app.web.merging import MERGES, ConflictError
from tests.staging import FIXTURES
from tests.web.props import contents, description, film, guide, showing, solid, still

RECORD = ".recognizer-export.json"
CAFE = Target(model=FIXTURES / "ferns" / "version-1.ferns")
COFFEE, ASTRONAUT = Target(model="coffee"), Target(model="astronaut")

pytestmark = pytest.mark.filterwarnings("ignore:.*(kept your edits|lies in the site|earlier release's files|jsDelivr)")


@pytest.fixture
def site(tmp_path):
    export_site(showing(still(tmp_path / "a.png"), models=[CAFE]), tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture
def first_site(site):
    """As the first release wrote it."""
    texts = json.loads((resources.files("recognizer_app.web") / "first-release.json").read_text())["texts"]
    for name, text in texts.items():
        (site / name).write_text(text.replace("<!-- IMPORT_MAP -->", ""))
    for name in "site.json", RECORD:
        shutil.copyfile(FIXTURES / "site" / "version-1" / name, site / name)
    for path in *site.glob("*.js"), *(path for kind in ("page", "runtime") for path in (site / kind).rglob("*.*")):
        if path.name != "page.css":  # Today's scripts would count as edits.
            path.unlink()
    shutil.rmtree(site / "anchors")
    os.utime(site / "site.json", (1, 1))
    os.utime(site / RECORD, (2, 2))
    return site


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_same_export_twice_changes_nothing_and_says_nothing(tmp_path):
    overlay, site = film(tmp_path / "a.mp4"), tmp_path / "site"
    export_site(showing(overlay, models=[CAFE]), site)
    before = contents(tmp_path)
    with warnings.catch_warnings(action="error"):
        export_site(showing(overlay, models=[CAFE]), site)
    assert contents(tmp_path) == before


def test_only_what_an_export_wrote_is_removed(site, tmp_path):
    own = {site / "CNAME": b"mine", site / "targets" / "notes.txt": b"mine too", tmp_path / "outside": b"and this"}
    for path, data in own.items():
        path.write_bytes(data)
    (site / RECORD).write_text(json.dumps({"version": 1, "files": ["../outside", str(tmp_path / "outside")]}))
    with pytest.warns(UserWarning, match="no longer want published"):
        export_site(showing(models=[COFFEE]), site, force=True)
    export_site(showing(models=[replace(COFFEE, alias="tea")]), site)
    assert own.items() <= contents(tmp_path).items()
    assert not list(site.glob("targets/coffee.*"))


def test_a_page_of_the_users_own_is_replaced_only_by_force(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(recognizer.OutputError, match=r"index.html: cannot write.*move it away$"):
        export_site(showing(models=[CAFE]), tmp_path)
    assert contents(tmp_path) == {tmp_path / "index.html": b"mine"}
    export_site(showing(models=[CAFE]), tmp_path, force=True)
    assert "page/main.js" in (tmp_path / "index.html").read_text()


def test_a_site_without_its_record_has_its_leftovers_named(site):
    (site / ".recognizer-export.json").unlink()
    with pytest.raises(recognizer.OutputError, match=r"export\.json is missing"):
        export_site(showing(models=[ASTRONAUT]), site)
    with pytest.warns(UserWarning, match=r"no longer want published: .*targets/cafe\.ferns"):
        export_site(showing(models=[ASTRONAUT]), site, force=True)


def test_edited_files_stay_as_they_are(site, tmp_path):
    edit(site / "index.html", "Point your camera", "The town museum")
    for name in "page.css", "main.js":
        (site / "page" / name).write_text((site / "page" / name).read_text() + "/* Mine */\n")
    still(site / "targets" / "cafe.jpg")
    still(site / "overlays" / "a.webp").write_bytes(b"retouched")
    names = "index.html", "overlays/a.webp", "page/main.js", "page/page.css", "targets/cafe.jpg"
    edited = {site / name: (site / name).read_bytes() for name in names}
    for _ in range(2):
        with pytest.warns(UserWarning, match=f"kept your edits to {', '.join(names)}$"):
            export_site(showing(models=[CAFE, COFFEE]), site)
        assert edited.items() <= contents(site).items()
    assert len(description(site)["targets"]) == 2


def test_an_edited_page_still_gains_and_loses_its_import_map(site, tmp_path):
    lines = (site / "index.html").read_text().replace("Point your camera", "Musée").splitlines()
    page = "\r\n".join(line.strip() for line in lines if line.strip())
    (site / "index.html").write_bytes(page.encode("latin-1"))
    export_site(showing(solid(tmp_path / "a.glb"), models=[CAFE]), site)
    merged = (site / "index.html").read_text("latin-1")
    assert merged.index("Musée") < merged.index("importmap") < merged.index("page/main.js")
    export_site(showing(models=[CAFE]), site)
    assert (site / "index.html").read_text("latin-1").splitlines() == page.splitlines()


def test_a_style_sheet_takes_a_new_releases_lines_unless_the_user_changed_the_same():
    merge, sheet = MERGES["page/page.css"], "a {{\n  color: {};\n}}\nb {{\n  top: {};\n}}\n".format
    base, edited = sheet("red", 0), "/* Mine */\n" + sheet("blue", 0)
    assert merge(base, edited, sheet("red", 1)) == "/* Mine */\n" + sheet("blue", 1)
    assert merge(base, base + "b { top: 9 }\n", base + "i {}\n") == base + "i {}\nb { top: 9 }\n"
    with pytest.raises(ConflictError):
        merge(base, edited, sheet("green", 0))


def test_edits_to_site_json_stay_unless_the_export_changes_the_same_value(site, tmp_path):
    edited = description(site) | {"matte": False, "copies": 2, "title": "Mine"}
    edited["targets"][0]["hint"] = "overlays/a.webp"
    (site / "site.json").write_text(json.dumps(edited), "utf-8-sig")
    for _ in range(2):
        export_site(showing(models=[CAFE, COFFEE], copies=3), site)
        merged = description(site)
        assert (merged["matte"], merged["copies"], merged["title"]) == (False, 3, "Mine")
        hints = [(target["hint"], target.get("layers")) for target in merged["targets"]]
        assert hints == [("overlays/a.webp", None), ("targets/coffee.jpg", None)]
        assert (site / "overlays" / "a.webp").exists()


@pytest.mark.parametrize("name", ["site.json", "targets/cafe.jpg"])
def test_an_edit_that_clashes_is_refused_before_anything_changes(site, name):
    (site / name).write_text("{mine")
    before = contents(site)
    with pytest.raises(recognizer.OutputError, match=f"{name}: cannot write: your edits.*move it away$"):
        export_site(showing(models=[replace(ASTRONAUT, alias="cafe")]), site)
    assert contents(site) == before
    with pytest.warns(UserWarning, match="are now in .*site-old"):
        export_site(showing(models=[replace(ASTRONAUT, alias="cafe")]), site, force=True)
    assert (site / name).read_bytes() != b"{mine"
    assert (site.with_name("site-old") / name).read_bytes() == b"{mine"


def test_other_line_ends_are_no_edit(site):
    for path in site.rglob("*.js"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    with warnings.catch_warnings(action="error"):
        export_site(showing(models=[CAFE]), site)
    assert not (site / "overlays").exists()


def test_an_export_that_was_cut_short_can_be_followed_by_another(site, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(folder.Folder, "_remove", interrupt)
        with pytest.raises(KeyboardInterrupt):
            export_site(showing(models=[replace(ASTRONAUT, alias="cafe"), COFFEE]), site)
    export_site(showing(models=[CAFE]), site)
    assert sorted(path.name for path in site.glob("[to]*/*")) == ["cafe.ferns", "cafe.jpg"]
    assert recognizer.load(site / "targets" / "cafe.ferns").size == recognizer.load(CAFE.model).size


def test_an_overlay_in_the_site_is_never_replaced_or_removed(site, tmp_path):
    overlay = site / "overlays" / "a.webp"
    before = overlay.read_bytes()
    for file in overlay, overlay, tmp_path / "a.png":
        export_site(showing(file, models=[CAFE]), site, force=True)
        assert description(site)["targets"][0]["layers"][0]["file"] == "overlays/a-2.webp"
    export_site(showing(models=[CAFE]), site)
    assert contents(site / "overlays") == {overlay: before}


def test_no_other_input_is_replaced_or_removed_even_by_force(site):
    model = site / "targets" / "cafe.ferns"
    before = model.read_bytes()
    with pytest.raises(recognizer.OutputError, match="this export is made from it"):
        export_site(showing(models=[Target(model=site / "targets", width_m=0.5)]), site, force=True)
    export_site(showing(models=[model]), site)
    export_site(showing(models=[COFFEE]), site)
    assert model.read_bytes() == before


def test_the_first_releases_site_is_brought_up_to_date(first_site, tmp_path):
    export_site(showing(models=[COFFEE]), first_site)
    export_site(showing(models=[COFFEE]), fresh := tmp_path / "fresh")
    for path, data in contents(fresh).items():
        assert (first_site / path.relative_to(fresh)).read_bytes() == data
    assert not [*first_site.glob("targets/cafe.*"), *first_site.glob("overlays")]


def test_the_first_releases_site_loses_no_edit(first_site, tmp_path):
    sheet = first_site / "page" / "page.css"
    sheet.write_text(sheet.read_text() + "main { color: red }\n")
    edit(first_site / "index.html", "Point your camera", "The town museum")
    edit(first_site / "site.json", '"cover"', '"contain"')
    edit(first_site / "site.json", '"copies": 1', '"copies": 2')
    (first_site / "overlays" / "a.webp").write_bytes(b"retouched")
    with pytest.warns(UserWarning, match="site-old has the earlier release's files"):
        export_site(showing(tmp_path / "a.png", models=[CAFE]), first_site)
    assert "The town museum" in (first_site / "index.html").read_text()
    assert sheet.read_text().endswith("}\nmain { color: red }\n")
    merged = description(first_site)
    assert (merged["version"], merged["copies"], "fit" in merged) == (2, 2, False)
    assert merged["targets"][0]["layers"] == [{"kind": "picture", "file": "overlays/a.webp", "fit": "contain"}]
    assert (tmp_path / "site-old" / "overlays" / "a.webp").read_bytes() == b"retouched"


def test_the_first_releases_site_is_never_refused_and_edits_that_clash_are_set_aside(first_site, tmp_path):
    edit(first_site / "index.html", "Point your camera", "The town museum")
    (first_site / "page" / "main.js").write_text("// In German")
    edited = {name: (first_site / name).read_bytes() for name in ("index.html", "page/main.js")}
    with pytest.warns(UserWarning, match=r"your edits to index.html, page/main.js clash .* are now in .*site-old$"):
        export_site(showing(models=[CAFE], title="The gallery"), first_site)
    assert "<title>The gallery</title>" in (first_site / "index.html").read_text()
    assert {name: (tmp_path / "site-old" / name).read_bytes() for name in edited} == edited


def test_a_record_of_version_2_tells_an_edit_from_an_export(tmp_path):
    for name, edited in ("plain", False), ("edited", True):
        site = shutil.copytree(FIXTURES / "site" / "version-2", tmp_path / name)
        if edited:
            edit(site / "site.json", '"The museum"', '"Mine"')
        export_site(showing(title="The museum"), site)
        names = [target["name"] for target in description(site)["targets"]]
        assert (description(site)["title"], names) == ("Mine" if edited else "The museum", ["coffee"])


def test_an_edit_to_a_layer_follows_its_file(tmp_path):
    site, first, second = tmp_path / "site", still(tmp_path / "a.png"), still(tmp_path / "b.png")
    export_site(showing(first, models=[CAFE]), site)
    edit(site / "site.json", '"kind"', '"fit": "contain", "kind"')
    edit(site / "site.json", '"café"', '"Our café"')
    export_site(showing(second, Layer(file=first, title="More"), models=[CAFE]), site)
    (target,) = description(site)["targets"]
    assert target["name"] == "Our café"
    assert [(layer.get("fit"), layer.get("title")) for layer in target["layers"]] == [(None, None), ("contain", "More")]


def test_only_what_has_changed_is_converted_again(tmp_path, monkeypatch):
    site, converted, convert = tmp_path / "site", [], content._converted
    monkeypatch.setattr(
        content, "_converted", lambda job, *rest: converted.append(job.source.name) or convert(job, *rest)
    )
    target = replace(CAFE, sound=guide(tmp_path / "c.wav"))
    picture, movie = still(tmp_path / "a.png"), film(tmp_path / "b.mp4")

    def converted_for(*overlays):
        converted.clear()
        export_site(showing(*overlays, models=[target]), site)
        return sorted(converted)

    assert converted_for(picture, movie) == ["a.png", "b.mp4", "c.wav"]
    first = contents(site)
    assert (converted_for(picture, movie), contents(site)) == ([], first)
    assert converted_for(picture, movie := movie.rename(tmp_path / "d.mp4")) == []
    assert (site / "overlays" / "d.mp4").read_bytes() == first[site / "overlays" / "b.mp4"]
    guide(tmp_path / "c.wav", seconds=0.5)
    (site / "overlays" / "a.webp").unlink()
    assert converted_for(picture, Layer(file=movie, mute=True)) == ["a.png", "c.wav", "d.mp4"]
    assert tmp_path.name not in (site / RECORD).read_text()
