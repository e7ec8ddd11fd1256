"""New, Open and Save, through the window."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import recognizer
from recognizer import Collection, Layer, Project
from recognizer.io import write_picture
from recognizer.sources.demo import demo_pictures
from recognizer_app.gui.kit.dialogs import Answer
from recognizer_app.gui.project.settings import ProjectForm
from recognizer_app.gui.state.projectfile import read_project
from recognizer_app.services.workshop.cut import Cut, Stroke
from tests.staging import FIXTURES

MUSEUM = """\
# The museum, by hand.
version = 1
title = "Museum"  # On the first screen.
words = { start = "Go" }
copies = 2

[[target]]  # All the paintings.
model = "museum.targets"
width = "50 cm"

[[target.layer]]
file = "../red.png"
fit = "cover"  # As usual.

[[target]]
model = "coffee"
alias = "cafe"
enabled = false

# The star.
[[target]]
model = "museum.targets"
name = "b"
title = "B"
link = "https://example.org/"

[[target]]
model = "more"
"""


def names(window):
    return [target.entry.name for target in window.targets.all]


@pytest.fixture
def red(tmp_path):
    write_picture(path := tmp_path / "red.png", np.full((40, 60, 3), (0, 0, 255), np.uint8))
    return path


@pytest.fixture
def museum(tmp_path, red):
    (more := tmp_path / "museum" / "more").mkdir(parents=True)
    stars = recognizer.load("hubble")
    Collection([stars.with_name(name) for name in "abcd"]).save(more.parent / "museum.targets")
    for name in "ef":
        stars.with_name(name).save(more / f"{name}.ferns")
    (path := more.parent / "museum.toml").write_text(MUSEUM)
    return path


@pytest.fixture
def opened(seeded, launch, museum, until, drop):
    drop(window := launch(), museum)
    until(lambda: window.targets.document.path)
    return window


@pytest.fixture
def save(user, until):
    def save(window, path=None):
        user.path = path
        window.banner.clear()
        (window.projects.save_as if path else window.projects.save).trigger()
        until(lambda: "not saved" in str(window.banner.errors) or window.banner.text.text().startswith("Saved"))
        assert window.banner.text.text().startswith("Saved")

    return save


def test_a_project_that_was_written_by_hand_opens_whole_and_is_saved_as_it_was(opened, museum, save):
    entries = {target.entry.name: target.entry for target in opened.targets.all}
    assert list(entries) == [*"abcd", "cafe", "e", "f"]
    assert [(entries[name].width_m, entries[name].content.summary) for name in "ab"] == [(0.5, "red.png"), (0.16, "")]
    assert (entries["cafe"].enabled, opened.windowTitle(), opened.isWindowModified()) == (
        False,
        "museum[*] \N{EN DASH} recognizer",
        False,
    )

    save(opened)

    assert museum.read_text() == MUSEUM
    assert sorted(path.name for path in museum.parent.iterdir()) == ["more", "museum.targets", "museum.toml"]


def test_edits_to_a_collection_add_only_their_own_tables_and_the_project_moves_with_its_folder(
    opened, museum, save, tmp_path
):
    history, (a, _, c, *_) = opened.context.history, opened.targets.all
    history.edit("Rename", [a], name="first", width_m=None)
    history.remove([c])
    history.edit("Rename", opened.targets.all[-1:], name="last")
    assert opened.isWindowModified()
    (copy := tmp_path / "copy").mkdir()
    save(opened, copy / "new.toml")

    assert museum.read_text() == MUSEUM
    shutil.rmtree(museum.parent)
    (tmp_path / "red.png").unlink()
    save(opened)  # It no longer needs the old folder.
    project = Project.load(path := copy.rename(tmp_path / "moved") / "new.toml")
    widths_m = dict(zip(project.models.names, project.models.widths_m, strict=True))
    assert widths_m == {"b": 0.16, "d": 0.5, "e": 0.16, "last": 0.16, "first": None}
    assert project.target("d").name is None
    assert project.target("first").layers == project.target("d").layers != ()
    assert (project.words, project.copies) == ({"start": "Go"}, 2)
    assert all(line[line.index("#") :] in path.read_text() for line in MUSEUM.splitlines() if "#" in line)


def test_a_trained_target_is_saved_with_its_picture_and_its_edits(
    seeded, launch, until, save, drop, red, user, tmp_path
):
    window, cut = launch(), Cut((0.1, 0.0, 0.9, 1.0), strokes=(Stroke(False, 0.1, ((0.5, 0.5),)),))
    drop(window, picture := shutil.copy(demo_pictures()["chelsea"], tmp_path / "cat.jpg"))
    window.sidebar.lay_on(window.trainer.jobs[0], [str(red)])
    window.trainer.retry(window.trainer.jobs[0], cut)
    until(lambda: not window.trainer.jobs)
    window.projects.settings.trigger()
    form = window.findChild(ProjectForm)
    form.title.setText("Cats")
    form.url.setText("example.org")
    form.confirm.click()
    assert "did you mean 'https://example.org'?" in form.problem.text()
    form.url.clear()
    form.confirm.click()
    (folder := tmp_path / "client").mkdir()
    for _ in range(2):
        save(window, folder / "cats.toml")

    assert sorted(path.name for path in (folder / "cats files").iterdir()) == [
        "cat.edits.json",
        "cat.ferns",
        "cat.jpg",
        "red.png",
    ]
    project = Project.load(folder / "cats.toml")
    assert (project.title, project.models.names) == ("Cats", ("cat",))  # The demo is no part of it.
    assert project.target("cat").layers == (Layer(file=folder / "cats files" / "red.png"),)

    window.projects.new.trigger()
    assert (names(window), user.questions, window.context.history.count()) == ([], [], 0)
    picture.unlink()
    window.projects.recent.actions()[0].trigger()
    until(lambda: names(window) == ["cat"])
    window.train.again.trigger()
    until(window.context.history.count)
    assert window.context.previews.shelf.model(window.targets.tracked()[0]).size == project.models[0].size

    window.disk.wait()
    window.trainer.train_again({window.targets.all[0]: Cut(background="#000000")})
    until(lambda: window.context.history.count() == 2)
    save(window)
    window.context.history.setIndex(0)
    save(window)
    assert read_project(str(folder / "cats.toml")).entries[0].cut == cut


def test_unsaved_work_is_asked_about_and_outlives_the_window(opened, launch, museum, user, until, save):
    opened.context.history.edit_project("Title", title="Draft")
    opened.projects.new.trigger()
    assert not opened.close()
    assert (len(user.questions), len(names(opened))) == (2, 7)
    opened.shut_down()

    window = launch()
    window.projects.resume([str(museum)])
    assert (window.targets.project.title, window.isWindowModified()) == ("Draft", True)
    museum.write_text(edited := MUSEUM.replace("copies = 2", "copies = 12"))
    window.projects.save.trigger()
    until(lambda: "changed by another program" in user.questions[-1])
    assert museum.read_text() == edited
    user.answer = Answer.Yes
    save(window)
    assert window.close()

    museum.write_text(edited)
    window = launch()
    window.projects.resume([])
    until(lambda: window.targets.project.copies == 12)
    assert window.close()

    moved = museum.parent.rename(museum.parent.with_name("moved")) / museum.name
    window = launch()
    window.projects.resume([str(moved)])
    until(lambda: window.targets.document.path == str(moved))


def test_a_failure_to_open_or_to_save_loses_nothing(opened, museum, user, until, drop, tmp_path):
    (bad := tmp_path / "bad.toml").write_text(MUSEUM.replace("title", "titel"))
    drop(opened, bad)
    until(lambda: "did you mean 'title'?" in str(opened.banner.errors))
    opened.context.history.set_overlays(opened.targets.all[:1], [str(tmp_path / "gone.mp4")])
    user.answer = Answer.Save
    opened.projects.new.trigger()
    until(lambda: "gone.mp4: there is no such file" in str(opened.banner.errors))

    assert (len(names(opened)), opened.isWindowModified(), museum.read_text()) == (7, True, MUSEUM)


def test_a_project_whose_layer_is_gone_opens_and_is_mended(seeded, launch, museum, red, until, drop, save):
    found = red.rename(museum.with_name("found.png"))
    with pytest.raises(recognizer.InputError, match="no such file"):
        Project.load(museum)
    drop(window := launch(), museum)
    until(lambda: window.targets.document.path)
    assert "red.png is missing. Put it back, or replace it in the design of “museum”." in window.banner.errors[0]
    window.projects.save.trigger()
    until(lambda: "not saved" in str(window.banner.errors))
    assert museum.read_text() == MUSEUM

    window.context.history.set_overlays([each for each in window.targets.all if each.entry.content.files], [str(found)])
    save(window)

    project = Project.load(museum)
    assert [project.target(name).layers for name in "acd"] == [(Layer(file=found),)] * 3
    assert "# The star." in museum.read_text()


def test_an_edit_that_is_made_while_saving_is_asked_about_too(opened, museum, user, until, monkeypatch):
    user.answer = Answer.Save
    monkeypatch.setattr(opened.banner, "news", lambda _: opened.context.history.edit_project("Title", title="Second"))
    opened.context.history.edit_project("Title", title="First")
    opened.projects.new.trigger()
    until(lambda: not names(opened))

    assert (Project.load(museum).title, len(user.questions)) == ("Second", 2)


def test_a_failed_training_is_asked_about_once_it_holds_edits(seeded, launch, red, user, until, drop):
    drop(window := launch(), red)
    until(lambda: window.trainer.failures)
    assert window.trainer.at_stake() == ""
    window.trainer.retry(window.trainer.failures[0], Cut(shape=recognizer.Box(0.04, 0.12, 0.04)))
    until(lambda: window.trainer.failures)
    assert window.trainer.failures[0].problem.endswith("is it upright?")

    window.projects.new.trigger()

    assert not window.close()
    assert ["could not be trained" in question for question in user.questions] == [True, True]
    assert len(window.trainer.failures) == 1


def test_version_1_of_the_edits_keeps_its_meaning_and_a_damaged_one_is_told_of(tmp_path):
    table = recognizer.Target(model="coffee", edits=FIXTURES / "edits" / "version-1.json")
    Project(targets=[table]).save(path := tmp_path / "project.toml")
    corners, stroke = ((0.1, 0.1), (0.9, 0.2), (0.8, 0.9), (0.2, 0.8)), Stroke(False, 0.06, ((0.2, 0.2), (0.4, 0.25)))
    wanted = Cut((0.1, 0, 0.9, 0.75), "#203040", (stroke,), 2, corners, recognizer.Cylinder(0.066), 0.2, 0.1)
    assert read_project(str(path)).entries[0].cut == wanted

    Project(targets=[replace(table, edits=path)]).save(path)
    assert "without its edits" in read_project(str(path)).warning
