"""The commands' flags, as a short way to make a project."""

from pathlib import Path

import pytest

from recognizer import InputError, Project, Target
from recognizer_app.cli.models import project_of
from tests.staging import FIXTURES

TWO = str(FIXTURES / "targets" / "version-1.targets")  # café and pets/cat


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def content(project):
    targets = {name: project.target(name) for name in project.models.names}
    return {name: [each.file.name for each in it.layers] + [it.sound and it.sound.name] for name, it in targets.items()}


def test_a_folder_pairs_its_files_with_targets_by_name():
    touch("in/CAFE\u0301.mp4", "in/CAFE\u0301.png", "in/guides/café.mp3", "in/cat.glb", "in/hubbel.png", "in/notes.txt")
    with pytest.warns(UserWarning, match="no target goes with in.hubbel.png; did you mean 'hubble'"):
        project = project_of([TWO, "hubble"], overlays=["in", "rest.png"], fit="contain")
    assert content(project) == {
        "café": ["CAFE\u0301.png", "CAFE\u0301.mp4", "café.mp3"],
        "pets/cat": ["cat.glb", None],
        "hubble": ["rest.png", None],
    }
    assert project.target("café").layers[0].fit == "contain"


def test_a_file_in_a_subfolder_gives_way_to_one_with_the_whole_name():
    touch("in/coffee.MTS", "in/old/coffee.gif")
    with pytest.warns(UserWarning, match="no target goes with in.old.coffee.gif$"):
        assert content(project_of(["coffee"], overlays=["in"])) == {"coffee": ["coffee.MTS", None]}


def test_an_overlay_that_no_target_would_get_is_refused():
    touch("in/coffee.png")
    with pytest.raises(InputError, match=r"a\.png: every target has its content already"):
        project_of(["coffee"], overlays=["in", "a.png"])


def test_a_model_that_is_given_twice_counts_once_and_a_project_describes_it():
    assert project_of(["coffee", "coffee"], widths=["10cm", "20cm"]).models.widths_m == (0.1,)
    assert content(project_of(["box", str(FIXTURES / "projects" / "version-1.toml")]))["box"] == ["red.png", None]


def test_a_first_page_answers_to_its_number_too():
    touch("in/book-1.png")
    project = Project(targets=[Target(model="coffee", alias="book"), Target(model="hubble", alias="book-2")])
    assert content(project.with_overlays(["in"])) == {"book": ["book-1.png", None], "book-2": [None]}


def test_a_folder_that_fits_no_target_is_refused():
    touch("in/a.png", "in/b.png")
    with pytest.raises(InputError, match=r"no target goes with in.a.png, in.b.png$"):
        project_of(["coffee"], overlays=["in"])


def test_a_named_overlay_goes_before_the_one_for_all():
    project = project_of([TWO], overlays=["café=a.png", "b.png", "café=c.mp4", "café=d.wav"], widths=["30cm"])
    assert content(project) == {"café": ["a.png", "c.mp4", "d.wav"], "pets/cat": ["b.png", None]}
    assert project.models.widths_m == (0.3, 0.3)


def test_flags_change_a_project_only_where_they_are_given():
    given = str(FIXTURES / "projects" / "version-1.toml")
    project = project_of(["hubble", given], overlays=["a.png"], matte=True, copies=None)
    assert (project.title, project.matte, project.light, project.copies) == ("Le musée", True, False, 2)
    assert content(project)["hubble"] == content(project)["café"] == ["a.png", None]
    assert content(project)["cat"] == ["red.png", "figure.glb", "guide.wav"]
    with pytest.raises(InputError, match=r"^copies: expected"):
        project_of([given], copies=0)


def test_a_width_is_for_flat_targets():
    assert project_of(["can", "coffee"], widths=["30cm"]).models.widths_m == (0.207, 0.3)
    with pytest.raises(InputError, match=r"^can.*its sizes are those of its shape"):
        project_of(["can"], widths=["30cm"])
