"""Adding, training, editing and keeping targets, through the window."""

import shutil

import numpy as np
import pytest
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QGuiApplication, QImage
from PyQt6.QtWidgets import QLabel

import recognizer
from recognizer import TrainingOptions
from recognizer.io.pdf import write_page
from recognizer.io.pictures import write_picture
from recognizer.sources.demo import demo_pictures
from recognizer_app.gui.kit import theme
from recognizer_app.gui.kit.dialogs import Answer, TextForm
from recognizer_app.gui.kit.pictures import from_qimage
from recognizer_app.gui.train.options import OptionsForm
from recognizer_app.services.shelf import Shelf

LEFT = Qt.MouseButton.LeftButton
CAT = demo_pictures()["chelsea"]


def answer_form(window, action, text):
    action.trigger()
    form = next(form for form in window.findChildren(TextForm) if form.isVisible())
    form.field.setText(text)
    form.confirm.click()
    return form


def names(window):
    return [target.entry.name for target in window.targets.all]


def test_the_first_start_holds_the_bundled_targets(launch):
    window = launch()

    assert names(window) == recognizer.bundled_models()
    assert len(window.targets.tracked()) == len(names(window))
    assert window.minimumSizeHint().width() <= 900
    assert window.minimumSizeHint().height() <= 550


def test_a_dropped_picture_is_trained_resized_tracked_and_there_after_a_restart(
    seeded, launch, until, qtbot, drop, home, tmp_path
):
    window = launch(source="demo:chelsea")
    stages, report = set(), window.train.report
    window.trainer.progressed.connect(lambda _: stages.add(window.train.stage.text()))
    drop(window, shutil.copy(CAT, tmp_path / "Katze ü.JPG"))
    assert window.train.cancel.isVisible()
    until(lambda: not window.trainer.jobs and window.train.target.rating and report.plot.points)

    target = window.sidebar.current
    assert target.entry.name == "Katze ü"
    assert len(stages) >= 3
    assert window.train.samples[0].image is not None
    assert f"{target.rating.score}%" in report.works_why.text()
    assert not report.facts.isVisible()

    def stored_bytes():
        window.disk.wait()
        return window.targets.store.model_path(target.entry).stat().st_size

    first, before, point = target.entry.key, stored_bytes(), report.plot.points[-3]
    spot = report.plot.plot.getViewBox().mapViewToScene(QPointF(np.log10(point.file_bytes), 100 - 100 * point.error))
    qtbot.mouseClick(report.plot.plot.viewport(), LEFT, pos=report.plot.plot.mapFromScene(spot))
    until(lambda: target.entry.key != first)
    assert stored_bytes() == point.file_bytes < before
    window.context.history.undo()
    assert stored_bytes() == before
    window.context.history.redo()
    until(lambda: target.in_view)
    assert window.close()

    again = launch()
    assert names(again) == ["coffee", "Katze ü"]
    assert again.targets.store.model_path(again.targets.all[1].entry).stat().st_size == point.file_bytes
    assert again.targets.store.picture_path(again.targets.all[1].entry).read_bytes() == CAT.read_bytes()
    assert sorted(path.suffix for path in (home / "targets").iterdir()) == [".ferns", ".picture"]


def test_bad_files_and_a_cancel_leave_the_app_working(seeded, launch, until, user, drop, tmp_path):
    window = launch()
    (tmp_path / "broken.png").write_bytes(b"<b>no picture</b>")
    (tmp_path / "broken.ferns").write_bytes(b"no model")
    write_picture(tmp_path / "tiny.png", np.full((20, 20), 255, np.uint8))
    drop(window, *(tmp_path / name for name in ("broken.ferns", "broken.png", "tiny.png")))
    until(lambda: not window.trainer.jobs and len(window.banner.errors) == 3)
    assert "broken.ferns" in window.banner.text.text()
    assert window.banner.errors[1] == "“broken” cannot be trained. Not a picture in a known format."
    assert "too small" in window.banner.errors[2]
    window.sidebar.commands.cancel_all.trigger()
    assert len(window.banner.errors) == 1
    window.banner.dismiss.trigger()

    quick = window.targets.settings.training
    window.targets.configure(training=TrainingOptions.preset("paper"))
    user.path = CAT
    window.sidebar.add.trigger()
    until(lambda: window.train.samples[0].image)
    assert not window.close()
    assert "still training" in user.questions[0]
    window.train.cancel.click()
    assert not window.trainer.jobs

    window.targets.configure(training=quick)
    QGuiApplication.clipboard().setImage(QImage(str(CAT)))
    window.sidebar.paste.trigger()
    until(lambda: len(window.targets.tracked()) == 2)
    QGuiApplication.clipboard().clear()
    assert names(window) == ["coffee", "Pasted"]
    assert Shelf().model(window.targets.tracked()[1]).size == recognizer.read_picture(CAT).shape[1::-1]
    assert not window.banner.isVisible()


def test_a_pasted_picture_keeps_its_colours_and_transparency():
    image = QImage(3, 2, QImage.Format.Format_ARGB32)
    image.fill(0x80102030)

    assert from_qimage(image).tolist() == [[[0x30, 0x20, 0x10, 0x80]] * 3] * 2


def test_edits_and_settings_survive_a_restart(seeded, launch, until, qtbot, user, tmp_path):
    window, name = launch(), "<b>R&D</b> <img src=x>"
    sidebar = window.sidebar
    window.show_page(window.train)
    answer_form(window, sidebar.commands.rename, name)
    form = answer_form(window, sidebar.commands.set_width, "21")
    assert "no unit" in form.problem.text()
    form.field.setText("15 cm")
    form.confirm.click()
    sidebar.commands.switch.trigger()
    qtbot.mouseClick(window.live.display.mirror, LEFT, pos=QPoint(5, 5))
    window.targets.configure(theme="dark")

    window.train.options.trigger()
    options = window.findChild(OptionsForm)
    options.numbers["tests"].setValue(40)
    options.confirm.click()
    assert "from 1 to" in options.problem.text()
    options.fill(TrainingOptions.preset("paper"))
    options.confirm.click()

    user.path = tmp_path / "exported"
    sidebar.commands.save.trigger()
    user.path = tmp_path / "page.pdf"
    sidebar.commands.print.trigger()
    until(lambda: "15 cm wide" in window.banner.text.text())
    exported = recognizer.load(tmp_path / "exported.ferns")
    assert (exported.name, exported.width_m) == (name, 0.15)
    assert (tmp_path / "page.pdf").read_bytes().startswith(b"%PDF")
    shown = [label for label in window.findChildren(QLabel) if name in label.text()]
    assert {label.textFormat() for label in shown} == {Qt.TextFormat.PlainText}
    assert window.close()

    theme.apply("light", window)
    again = launch()
    entry = again.targets.all[0].entry
    assert (entry.name, entry.width_m, entry.enabled) == (name, 0.15, False)
    assert again.live.display.mirror.isChecked()
    again.show_page(again.train)
    assert again.train.preset.currentData() == "paper"
    assert theme.colours() is theme.DARK


def test_a_model_is_added_once_and_its_file_goes_only_at_the_end(seeded, launch, until, drop, home, tmp_path):
    window, model = launch(), recognizer.load("hubble").with_name("coffee")
    model.save(tmp_path / "stars.ferns")
    drop(
        window, tmp_path / "stars.ferns", tmp_path / "stars.ferns", recognizer.bundled_files("coffee").model, "x.ferns"
    )
    until(lambda: window.banner.errors)
    assert names(window) == ["coffee", "coffee 2"]
    assert "Another target" in answer_form(window, window.sidebar.commands.rename, "coffee").problem.text()

    window.sidebar.commands.remove.trigger()
    window.sidebar.commands.remove.trigger()
    window.disk.wait()
    assert names(window) == []
    assert len(list((home / "targets").iterdir())) == 1

    window.sidebar.restore.trigger()
    assert names(window) == recognizer.bundled_models()
    assert window.close()
    assert list((home / "targets").iterdir()) == []


def test_every_step_is_undone_and_redone_and_names_stay_apart(launch, user):
    window = launch()
    history, commands, targets = window.context.history, window.sidebar.commands, window.targets

    def state():
        return [(e.name, e.width_m, e.enabled, e.content) for e in (target.entry for target in targets.all)]

    states, user.path = [state()], "film.mp4"
    for rows, step in (
        ([0], lambda: answer_form(window, commands.rename, "first")),
        ([0, 2], lambda: answer_form(window, commands.set_width, "30 cm")),
        ([1, 2], commands.switch.trigger),
        ([0, 1], commands.set_overlay.trigger),
        ([0, 2, 3], commands.remove.trigger),
    ):
        window.sidebar.select([targets.all[row] for row in rows])
        step()
        assert state() not in states
        states.append(state())

    window.banner.offer.click()
    assert window.sidebar.list.selected == [targets.all[row] for row in (0, 2, 3)]
    history.redo()
    for earlier in states[-2::-1]:
        history.undo()
        assert state() == earlier
    history.setIndex(history.count())
    assert state() == states[-1]

    window.sidebar.restore.trigger()
    history.setIndex(0)
    assert len(set(names(window))) == len(names(window)) == len(states[0]) + 3
    assert window.close()
    assert names(launch()) == names(window)


@pytest.mark.parametrize("obstacle", ["an unwritable folder", "another window"])
def test_closing_asks_before_losing_a_model_that_could_not_be_stored(
    obstacle, seeded, launch, until, user, home, tmp_path
):
    launch() if obstacle == "another window" else (home / "targets").touch()
    window = launch()
    window.targets.add(recognizer.load("hubble"))
    until(lambda: "“hubble” is not saved" in str(window.banner.errors))

    assert not window.close()
    user.answer, user.path = Answer.Save, tmp_path / "rescued.ferns"
    assert window.close()
    assert recognizer.load(user.path).name == "hubble"
    assert names(launch()) == ["coffee"]


def test_a_target_whose_file_is_damaged_stays_in_the_list(seeded, launch, until):
    window = launch()
    target = window.targets.add(recognizer.load("hubble"))
    assert window.close()
    window.targets.store.model_path(target.entry).write_bytes(b"damaged")

    again = launch()

    assert names(again) == ["coffee", "hubble"]
    until(lambda: "“hubble” cannot be loaded" in again.banner.text.text())
    assert [model.name for model in again.targets.tracked()] == ["coffee"]
    again.context.history.remove(again.targets.all[1:])
    assert again.banner.errors == []


def test_a_dropped_pdf_trains_with_its_pages_width(seeded, launch, until, drop, tmp_path):
    window, picture = launch(), recognizer.read_picture(CAT)
    write_page(tmp_path / "poster.pdf", picture, px_per_mm=picture.shape[1] / 300)
    drop(window, tmp_path / "poster.pdf")
    until(lambda: len(window.targets.tracked()) == 2)
    assert (names(window)[1], window.targets.all[1].entry.width_m) == ("poster", pytest.approx(0.3))


def test_the_verdict_takes_the_colour_of_a_new_theme(seeded, launch, until):
    window = launch()
    window.show_page(window.train)
    until(lambda: window.train.report.works.text() == "Yes")

    for name, colours in ("dark", theme.DARK), ("light", theme.LIGHT):
        window.targets.configure(theme=name)
        pixels = from_qimage(window.train.report.works.grab().toImage())[..., 2::-1]
        assert (pixels == tuple(bytes.fromhex(colours.good[1:]))).all(axis=-1).any()
