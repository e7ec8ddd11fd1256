"""Folders, collections, the search and the queue's rows, through the window."""

import shutil

from PyQt6.QtCore import QPoint, Qt

import recognizer
from recognizer import Collection
from recognizer.io import write_picture
from recognizer.sources.demo import demo_pictures
from recognizer_app.gui.sidebar.rows import name_of
from recognizer_app.services.content import BARE
from recognizer_app.services.shelf import Shelf


def shown(window):
    return [name_of(row) for row in window.sidebar.list.rows.shown]


def click_switch(qtbot, window, name):
    view = window.sidebar.list
    cell = view.visualRect(view.rows.index(shown(window).index(name)))
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(cell.right() - 20, cell.center().y()))


def test_a_folder_is_rows_with_their_own_cancel_and_look_alikes_come_together(
    seeded, launch, until, drop, qtbot, tmp_path
):
    (folder := tmp_path / "art" / "more").mkdir(parents=True)
    for name in "a", "b":
        shutil.copy(demo_pictures()["chelsea"], folder.parent / f"{name}.jpg")
    marked = recognizer.read_picture(recognizer.bundled_files("coffee").picture)
    marked[40:200, 40:240] = recognizer.read_picture(demo_pictures()["astronaut"])[40:200, 140:340]
    write_picture(folder / "cup.png", marked)
    window = launch()

    drop(window, folder.parent)
    until(lambda: window.trainer.jobs)
    assert shown(window) == ["coffee", "a", "b", "more/cup"]
    window.sidebar.select(window.targets.all)
    click_switch(qtbot, window, "a")
    assert shown(window) == ["coffee", "b", "more/cup"]

    until(lambda: not window.trainer.jobs and window.targets.all[-1].entry.family)
    assert shown(window) == ["coffee", "more/cup", "b"]
    assert [name_of(row) for row in window.sidebar.list.selected] == ["coffee"]
    window.sidebar.commands.select_family.trigger()
    assert [name_of(row) for row in window.sidebar.list.selected] == ["coffee", "more/cup"]

    drop(window, folder.parent)
    until(lambda: window.trainer.jobs)
    assert [job.name for job in window.trainer.jobs] == ["a"]
    window.banner.offer.click()
    until(lambda: window.live.view)
    assert not window.trainer.jobs


def test_a_collection_is_copied_searched_edited_and_added_once(seeded, launch, until, drop, qtbot, tmp_path):
    stars, cup = recognizer.load("hubble"), recognizer.load("coffee")
    models = [stars.with_name(f"Hall {i % 2}/sky {i}").with_width(0.1 + i) for i in range(6)]
    Collection([*models, cup]).save(path := tmp_path / "museum.targets")
    window = launch()

    drop(window, path, path, tmp_path / "gone.targets")
    until(lambda: window.banner.errors)
    path.unlink()
    assert shown(window) == ["coffee", *(model.name for model in models), "coffee 2"]

    qtbot.keyClicks(window.sidebar.search, "SKY 1/")
    assert shown(window) == ["Hall 1/sky 1", "Hall 1/sky 3", "Hall 1/sky 5"]
    window.sidebar.list.selectAll()
    window.sidebar.commands.switch.trigger()
    click_switch(qtbot, window, "Hall 1/sky 3")
    assert window.sidebar.count.text() == "3 found · 3 selected"
    assert window.close()

    tracked = Shelf().collection(launch().targets.tracked())
    assert tracked.names == ("coffee", "Hall 0/sky 0", "Hall 0/sky 2", "Hall 1/sky 3", "Hall 0/sky 4", "coffee 2")
    assert (tracked[3].width_m, tracked[3].jpeg) == (3.1, stars.jpeg)


def test_a_rebuilt_collection_replaces_its_targets_in_one_step(seeded, launch, until, drop, home, tmp_path):
    stars, cup, path = recognizer.load("hubble"), recognizer.load("coffee"), tmp_path / "museum.targets"

    def state(window):
        models = Shelf().collection(listed := window.targets.tracked())
        return [
            (m.name, m.width_m, m.jpeg == cup.jpeg, t.content.summary) for m, t in zip(models, listed, strict=True)
        ][1:]

    Collection([stars.with_name(name).with_width(0.1) for name in "abc"]).save(path)
    window = launch()
    drop(window, path)
    until(lambda: len(window.targets.all) == 4)
    window.targets.edit(window.targets.all[1], name="mine", width_m=0.5, content=BARE.with_overlays(["film.mp4"]))
    before = state(window)
    assert window.close()

    Collection([cup.with_name(name).with_width(0.2) for name in "dca"]).save(path)
    window = launch()
    drop(window, path, path)
    until(lambda: window.banner.text.text() == "museum.targets has changed: 2 updated, 1 added, 1 removed.")
    after = [("mine", 0.5, True, "film.mp4"), ("c", 0.2, True, ""), ("d", 0.2, True, "")]
    assert state(window) == after
    window.context.history.undo()
    assert state(window) == before
    window.context.history.redo()
    assert window.close()
    window = launch()
    assert state(window) == after
    assert len(list((home / "targets").iterdir())) == 1

    Collection([stars.with_name("c")]).save(namesake := home / path.name)
    drop(window, namesake)
    until(lambda: len(window.targets.all) == 5)
    assert state(window)[:3] == after


def test_a_mended_picture_and_a_rebuilt_model_take_the_place_of_the_old_ones(seeded, launch, until, drop, tmp_path):
    window, cat = launch(), recognizer.read_picture(demo_pictures()["chelsea"])
    (folder := tmp_path / "art").mkdir()
    write_picture(picture := folder / "poster.png", cat * 0)
    recognizer.load("hubble").save(model := tmp_path / "sky.ferns")
    drop(window, model, picture)
    until(lambda: window.banner.errors and len(window.targets.all) == 2)
    assert window.banner.errors[0].endswith("too plain. It needs sharp, varied detail.")

    write_picture(picture, cat)
    drop(window, picture)
    assert (window.banner.errors, shown(window)) == ([], ["coffee", "hubble", "poster"])
    until(lambda: not window.trainer.jobs)
    sky, poster = window.targets.all[1:]
    window.targets.edit(poster, name="mine", content=BARE.with_overlays(["film.mp4"]))
    drop(window, folder)
    until(lambda: "unchanged" in window.banner.text.text())

    def sizes():
        return [Shelf().model(window.targets.listed(target)).size for target in (sky, poster)]

    before = sizes()
    write_picture(picture, cat[:200, :300])
    recognizer.load("tissue").save(model)
    drop(window, model, folder)
    until(lambda: window.context.history.count() == 2)
    assert sizes() == [recognizer.load("tissue").size, (300, 200)]
    assert (shown(window), poster.entry.content.summary) == (["coffee", "hubble", "mine"], "film.mp4")
    window.context.history.setIndex(0)
    assert sizes() == before
