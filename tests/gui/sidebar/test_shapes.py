"""Shapes, photographs and the pages of a PDF, through the window."""

import cv2
import numpy as np
import pytest
from PIL import Image

import recognizer
from recognizer import Box, Cylinder, Project
from recognizer.io import write_picture
from recognizer.sources.demo import demo_pictures
from recognizer_app.gui.sidebar.shapes import ShapeForm
from recognizer_app.gui.train.editor import PhotographForm, PictureEditor
from recognizer_app.services.shelf import Shelf

CAT = demo_pictures()["chelsea"]


def model_of(window, place=-1):
    return Shelf().model(window.targets.tracked()[place])


@pytest.fixture
def shown(until):
    def shown(window, kind):
        until(lambda: any(form.isVisible() for form in window.findChildren(kind)))
        return next(form for form in window.findChildren(kind) if form.isVisible())

    return shown


def test_a_print_becomes_a_can_and_then_a_box_that_is_saved_with_its_faces(
    seeded, launch, until, shown, user, tmp_path
):
    window = launch()
    history, entry = window.context.history, lambda: window.targets.all[0].entry

    def form_for(kind, **sizes):
        until(window.sidebar.commands.set_shape.isEnabled)
        window.sidebar.commands.set_shape.trigger()
        (form := shown(window, ShapeForm)).kinds[kind].click()
        for title, text in sizes.items():
            form.sizes[kind][title.replace("_", " ")].setText(text)
        return form

    form_for("flat", Width="30 cm").confirm.click()
    assert (entry().width_m, window.trainer.jobs) == (0.3, [])

    (form := form_for("can", Diameter="5 cm", Label_width="16 cm")).confirm.click()
    assert form.problem.text() == "Label width: the way round is only 15.71 cm."
    form.sizes["can"]["Label width"].setText("12 cm")
    form.confirm.click()
    until(lambda: history.count() == 2)
    assert (model_of(window).shape, entry().width_m) == (Cylinder(0.05), 0.12)

    form = form_for("box", Width="12 cm", Height="8 cm", Depth="8 cm")
    form.set_face("top", str(CAT))
    until(lambda: "top" in form.view.mockup.pictures)
    form.confirm.click()
    until(lambda: history.count() == 3 or window.banner.errors)
    assert (model_of(window).shape, set(model_of(window).layout.faces)) == (Box(0.12, 0.08, 0.08), {"front", "top"})

    window.show_page(window.design)
    until(window.design.faces.isVisible)
    window.design.faces.activated.emit(3)
    window.design.take([str(CAT)])
    until(lambda: history.count() == 4)
    user.path = tmp_path / "box.toml"
    window.projects.save.trigger()
    until(lambda: window.targets.document.path)
    table = Project.load(user.path).target("coffee")
    assert (table.layers[0].face, sorted(file.stem for file in table.picture.iterdir())) == ("left", ["front", "top"])

    history.setIndex(1)
    assert (model_of(window).shape, entry().width_m) == (None, 0.3)


def test_a_photograph_is_trained_between_its_corners(seeded, launch, until, drop, shown, tmp_path):
    cat, corners = recognizer.read_picture(CAT), np.float32([[200, 100], [650, 100], [650, 400], [200, 400]])
    corners = cv2.transform(corners[None], cv2.getRotationMatrix2D((400, 250), 12, 1))[0]
    whole = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(cat.shape[1::-1])
    write_picture(
        path := tmp_path / "desk.png", cv2.warpPerspective(cat, cv2.getPerspectiveTransform(whole, corners), (800, 500))
    )
    drop(window := launch(), path)
    until(lambda: not window.trainer.jobs and window.train.edit.isEnabled())

    window.train.edit.trigger()
    (editor := shown(window, PictureEditor)).corners.click()
    (form := shown(window, PhotographForm)).editor.shares = corners / (800, 500)
    form.confirm.click()
    editor.confirm.click()
    until(window.context.history.count)

    picture = model_of(window).picture
    assert model_of(window).size == pytest.approx((450, 300), abs=2)
    assert cv2.absdiff(picture, cv2.resize(cat, picture.shape[1::-1])).mean() < 6


def test_the_pages_of_a_pdf_train_side_by_side_and_keep_their_order(seeded, launch, until, drop, monkeypatch, tmp_path):
    monkeypatch.setattr("recognizer_app.gui.state.queue.TRAININGS_AT_ONCE", 2)
    monkeypatch.setattr("recognizer_app.gui.state.trainers.TRAININGS_IN_A_PROCESS", 1)
    first, *others = Image.open(CAT), Image.new("RGB", (300, 300)), Image.open(CAT).rotate(90, expand=True)
    first.save(path := tmp_path / "menu.pdf", save_all=True, append_images=others)
    drop(window := launch(), path)
    until(lambda: window.trainer.jobs)
    assert [job.progress is not None for job in window.trainer.jobs] == [True, True, False]
    first_process, second_process = (window.trainer.processes.of(job.key) for job in window.trainer.jobs[:2])
    assert first_process.process.pid != second_process.process.pid
    until(lambda: not window.trainer.jobs)

    assert [target.entry.name for target in window.targets.all] == ["coffee", "menu", "menu-3"]
    assert [job.name for job in window.trainer.failures] == ["menu-2"]
    assert model_of(window, 1).size == model_of(window, 2).size[::-1]
    until(lambda: window.trainer.sizes_for(window.targets.all[2]))
