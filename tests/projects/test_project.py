"""The project file: what it means, how people save it, and what is said of their mistakes."""

import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest

import recognizer
from recognizer import InputError, Layer, Project, Target
from recognizer.projects import projectfile
from tests.staging import FIXTURES

TEXT = (FIXTURES / "projects" / "version-1.toml").read_text("utf-8")
COFFEE = 'version = 1\n[[target]]\nmodel = "coffee"\n'
LAYER = COFFEE + '[[target.layer]]\nfile = "content/red.png"\n'
TWO = 'version = 1\n[[target]]\nmodel = "content/two.targets"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "projects", tmp_path / "show"))


def load(data):
    Path("p.toml").write_bytes(data.encode() if isinstance(data, str) else data)
    return Project.load("p.toml")


def test_version_1_opens_whole_from_anywhere(monkeypatch):
    monkeypatch.chdir("..")
    project = Project.load("show/version-1.toml")

    red, two = Path("show/content/red.png"), str(Path("show/content/two.targets"))
    layers = (
        Layer(file=red, box=(-0.5, 0, 2, 0.5), fit="contain", key="#00b140", mute=True, title="More",
              link="mailto:cat@example.org"),
        Layer(file="show/content/figure.glb", stand="wall", scale=2, turn=-90, animation="Wave"),
    )  # fmt: skip
    targets = (
        Target(model=two, width_m=0.21),
        Target(model=two, name="pets/cat", alias="cat", picture=red, edits="show/content/gone.json", title="A cat",
               link="tel:+12025550100", sound="show/content/guide.wav", layers=layers),
        Target(model="box", layers=[Layer(file=red, face="top", alpha="side-by-side")]),
        Target(model="coffee", enabled=False),
    )  # fmt: skip
    assert project == Project(
        title="Le musée", text="Look around.", language="fr", colour="#123456", logo=red, url="https://example.org/ar/",
        matte=False, light=False, copies=2, words={"start": "Allez"}, targets=targets,
    )  # fmt: skip
    assert project.models.names == ("café", "cat", "box")
    assert project.models["café"].width_m == 0.21
    assert [project.target(name) for name in project.models.names] == list(targets[:3])
    assert {Path("show/version-1.toml"), Path(two), red, Path("show/content/guide.wav")} < set(project.files)


SAVED = {
    "Notepad": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode(),
    "PowerShell": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "backslashes": TEXT.replace("content/", "content\\"),  # \t, \r and \f would be escapes, and \g a mistake.
    "doubled backslashes": TEXT.replace("content/", ".\\\\content\\\\"),
    "literal strings": TEXT.replace('"content/red.png"', "'content\\red.png'"),
    "another case": TEXT.replace("content/red.png", "Content/RED.PNG"),
    "other ways to write a colour": TEXT.replace("#00b140", "00B140").replace("#123456", "rgb(18, 52, 86)"),
}


@pytest.mark.parametrize("how", SAVED)
def test_it_reads_the_same_however_it_was_saved(how):
    assert load(SAVED[how]) == load(TEXT)


def test_an_accent_is_the_same_in_either_coding():
    Path("content/red.png").rename(decomposed := unicodedata.normalize("NFD", "é.png"))
    project = load(TWO + f'name = "{unicodedata.normalize("NFD", "café")}"\n[[target.layer]]\nfile = "\\u00e9.png"')
    assert project.models.names == ("café",)
    assert project.target("café").layers[0].file.samefile(decomposed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('title = "a"', "version: a project starts with the line `version = 1`"),
        ('version = "1"', "version: a project starts with .*, not '1'"),
        ("version = 2\nnovel = 1", "the project is from a newer release"),
        ("version = 1\ntitle = \u201ca\u201d", "line 2: title: use straight quotes"),
        ("version = 1\n[[target]", "this is not valid TOML"),
        (LAYER + "key = #00b140\n", "line 6: key: put text in quotes"),
        (LAYER + "box = [0, .5, 1, 1]", "line 6: box: write a digit before the point"),
        (LAYER + "mute = True\n\n", "line 6: mute: write true or false"),
        (LAYER + 'file = "b.png"', "line 6: file: it is given twice"),
        (LAYER + "matte = false", "target 1, layer 1: matte: .*it belongs at the top"),
        (LAYER.replace("content/", "C:\\Users\\"), "target 1, layer 1: file: C:.Users.red.png: there is no such"),
        ('version = 1\ntitle = "é"'.encode("cp1252"), "line 2 is not UTF-8"),
        ('version = 1\ncolor = "#fff"', "color: there is no such key here; did you mean 'colour'?"),
        ("version = 1\n[[targets]]", "targets: .*did you mean 'target'"),
        ('version = 1\n[target]\nmodel = "coffee"', r"target: start each with the line \[\[target\]\]"),
        ("version = 1\n[[layer]]", r"layer: .*it belongs under \[\[target\]\]"),
        ("version = 1\n[[target]]", "target 1: model: it is missing"),
        ("version = 1\ncopies = 0", "copies: expected a whole number from 1"),
        ('version = 1\nurl = "mailto:a@example.org"', "url: expected a link that starts with http:// or https://,"),
        (COFFEE.replace("coffee", "cofee"), "target 1: model: cofee: there is no such file; did you mean 'coffee'"),
        (COFFEE.replace("coffee", "content/red.png"), "target 1: model: content.red.png: .*picture.*recognizer-train"),
        (COFFEE + 'width = "21"', "target 1: width: '21' has no unit"),
        (COFFEE + 'link = "example.org/a"', "target 1: link: .*did you mean 'https://example.org/a'"),
        (COFFEE + 'file = "a.png"', r"target 1: file: .*it belongs under \[\[target.layer\]\]"),
        (COFFEE + COFFEE[12:], "target 2: model: coffee is listed twice"),
        (COFFEE + '[[target]]\nmodel = "can"\nalias = "coffee"', "target 2: model: another target is named 'coffee'"),
        (COFFEE + '[[target]]\nmodel = "can"\nwidth = "3cm"', "target 2: width: can"),
        (COFFEE + LAYER[len(COFFEE) :] * 33, "target 1: layer: there are more than the limit of 32"),
        (TWO + 'name = "cafe"', "target 1: name: the model has no target 'cafe'; did you mean 'café'"),
        (TWO + 'alias = "a"', "target 1: alias: the model has 2 targets"),
        (LAYER.replace("red", "rad"), "target 1, layer 1: file: content.rad.png: .*did you mean 'red.png'"),
        (LAYER.replace("red.png", "guide.wav"), "target 1, layer 1: file: guide.wav is a sound"),
        (LAYER + 'fit = "contian"', "target 1, layer 1: fit: .*did you mean 'contain'"),
        (LAYER + "box = [0, 0, 640, 480]", "target 1, layer 1: box: expected shares of the print, not pixels"),
        (LAYER + "box = [0, 0, 1, nan]", r"target 1, layer 1: box: expected \[left"),
        (LAYER + 'key = "greenish"', "target 1, layer 1: key: expected a colour"),
        (LAYER + 'key = "#0f0"\nalpha = "stacked"', "target 1, layer 1: key: .*not both"),
        (LAYER + 'mute = "no"', "target 1, layer 1: mute: expected true or false"),
        (LAYER + "turn = 5", "target 1, layer 1: turn: it is for a .glb model"),
        (LAYER + 'face = "top"', "target 1, layer 1: face: coffee is not a box"),
    ],
)
def test_a_mistake_is_one_line_that_says_where(text, message):
    with pytest.raises(InputError, match=f"^p.toml: {message}") as raised:
        load(text)
    assert str(raised.value).isprintable()


@pytest.mark.parametrize(
    "link",
    ["javascript:alert(1)", " JavaScript:a", "java\nscript:a", "data:text/html,a", "//example.org", "https:", "tel:"],
)
def test_only_the_listed_kinds_of_link_are_taken(link):
    with pytest.raises(InputError, match="link: expected"):
        Layer(file="a.png", link=link)


def test_links_are_taken_as_people_write_them():
    links = " HTTPS://example.org/a b", "tel:+1 202 555 0100"
    assert [Target(model="a", link=link).link for link in links] == ["https://example.org/a%20b", "tel:+12025550100"]


def test_a_file_past_the_limit_is_refused_unread():
    with pytest.raises(InputError, match="larger than the limit of 10 MB"):
        load(COFFEE + "#" * projectfile.MAX_BYTES)


def test_saving_changes_only_what_changed():
    text = LAYER.replace("[[target.layer]]", "# The film.\n[[target.layer]]") + 'fit = "cover"  # For now.\n'
    project = load(text)
    project.save("p.toml")
    assert Path("p.toml").read_text() == text

    layer = Layer(file="content/guide.png", box=(0, 0, 1, 0.5))
    replace(project, targets=[Target(model="coffee", layers=[layer])]).save("p.toml")
    assert Path("p.toml").read_text() == text.replace("red", "guide") + "box = [0, 0, 1, 0.5]\n"


def test_saving_again_and_again_moves_nothing():
    project = load(TEXT)
    project.save("p.toml")
    assert Path("p.toml").read_text("utf-8") == TEXT
    for targets in project.targets[::-1], project.targets, project.targets[:2], project.targets:
        replace(project, targets=targets).save("p.toml")
        assert Project.load("p.toml").targets == targets
        assert "\n\n\n" not in Path("p.toml").read_text("utf-8")


def test_comments_stay_with_their_entries():
    top = 'version = 1\ntext = """\n[[target]]\n# a, file=\'c\\\\d\'"""\n'
    one, two = (
        f'\n# Room {name}.\n[[target]]  # Ask.\nmodel = "{name}"\n# width = "1m"\n' for name in ("coffee", "can")
    )
    project = load(top + one + two + '\n[words]  # Ours.\nstart = "Go"')
    assert project.text == "[[target]]\n# a, file='c\\d'"
    replace(project, targets=project.targets[::-1], words={"start": "On"}).save("p.toml")
    assert Path("p.toml").read_text() == top + '\n[words]  # Ours.\nstart = "On"\n' + two + one
    replace(project, targets=project.targets[1:], words={}).save("p.toml")
    assert Path("p.toml").read_text() == top + two


def test_a_long_text_a_path_written_otherwise_and_closing_comments_survive():
    top, foot = 'version = 1\ntext = """Rooms\n\n# 1"""  # Ask.\n', "\n# To do: room 2.\n"
    one, two = (f'\n# {name}\n[[target.layer]]\nfile = "./content/{name}"\n' for name in ("red.png", "figure.glb"))
    top += '\n[[target]]\nmodel = "coffee"\n'
    (target,) = (project := load(top + one + two + foot)).targets
    replace(project, title="New", targets=[replace(target, layers=target.layers[::-1])]).save("p.toml")
    expected = (top + two + one + foot).replace("./", "").replace("Ask.\n", 'Ask.\ntitle = "New"\n')
    assert Path("p.toml").read_text() == expected


@pytest.mark.parametrize("text", ["version = 2", "version = 1\ntitle = a slip", "[project]"])
def test_saving_replaces_no_file_that_it_cannot_read(text):
    Path("p.toml").write_text(text)
    with pytest.raises(recognizer.OutputError, match="it is not replaced"):
        Project().save("p.toml")
    assert Path("p.toml").read_text() == text


def test_a_project_saved_elsewhere_names_the_same_files():
    project = replace(load(TEXT), targets=[*load(TEXT).targets, Target(model="hubble", width_m=0.1234567)])
    Path("deep/er").mkdir(parents=True)
    project.save("deep/er/p.toml")
    again = Project.load("deep/er/p.toml")
    assert 'model = "../../content/two.targets"' in Path("deep/er/p.toml").read_text("utf-8")
    assert {file.resolve() for file in again.files[:-1]} == {file.resolve() for file in project.files[:-1]}
    assert again.models.widths_m == project.models.widths_m


def test_models_that_are_open_need_no_file():
    model = recognizer.load("coffee").with_name("mine")
    project = Project(targets=[Target(model="unsaved")]).with_models({"unsaved": recognizer.Collection([model])})
    assert project.models[0] is model
