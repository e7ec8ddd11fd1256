import cv2
import numpy as np
import pytest
from PyQt6.QtCore import Qt

import recognizer
from recognizer_app.gui.train.canvas import Tool
from recognizer_app.gui.train.editor import PictureEditor
from recognizer_app.services.shelf import Shelf
from recognizer_app.services.workshop.cut import Cut


def open_editor(window, until):
    window.show_page(window.train)
    window.train.edit.trigger()
    until(lambda: window.findChild(PictureEditor))
    return window.findChild(PictureEditor)


def drag(qtbot, canvas, start, end):
    qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=canvas.to_widget(*start).toPoint())
    qtbot.mouseMove(canvas, canvas.to_widget(*end).toPoint())
    qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=canvas.to_widget(*end).toPoint())


def test_a_crop_and_a_mask_reach_the_model_and_are_undone(seeded, launch, until, qtbot):
    window = launch()
    target, editor = window.sidebar.current, open_editor(window, until)
    whole = recognizer.load("coffee")

    drag(qtbot, editor.canvas, (0.75, 0.9), (0.25, 0.1))
    editor.tools[Tool.LEAVE_OUT].click()
    drag(qtbot, editor.canvas, (0.3, 0.5), (0.5, 0.5))
    drag(qtbot, editor.canvas, (0.6, 0.2), (0.6, 0.8))
    editor.undo.trigger()
    editor.confirm.click()
    until(lambda: not target.entry.bundled)

    model = Shelf().model(window.targets.listed(target))
    assert model.size == pytest.approx((whole.size[0] * 0.5, whole.size[1] * 0.8), abs=3)
    assert model.width_m == pytest.approx(whole.width_m / 2, rel=0.01)
    height, width = model.mask.shape
    assert [model.mask[height // 2, round(share * width)] for share in (0.3, 0.7)] == [0, 255]
    window.context.history.undo()
    assert (target.entry.bundled, target.entry.cut, target.entry.width_m) == (True, Cut(), whole.width_m)


def test_a_white_logo_is_refused_in_the_apps_words_and_trains_on_black(seeded, launch, until, drop, tmp_path):
    logo = np.zeros((300, 400, 4), np.uint8) + np.uint8([255, 255, 255, 0])
    for line, text in enumerate(("Ferns & Co", "Est. 2007", "Quay 48 B")):
        cv2.putText(logo, text, (15, 80 + 90 * line), cv2.FONT_HERSHEY_TRIPLEX, 1.8, (255, 255, 255, 255), 4)
    cv2.imwrite(str(tmp_path / "logo.png"), logo)
    window = launch()
    drop(window, tmp_path / "logo.png")
    until(lambda: window.banner.errors)
    assert window.train.trouble.text().endswith("Edit the picture, and choose another background.")

    editor = open_editor(window, until)
    editor.background.activated.emit(editor.background.findData("#000000"))
    editor.confirm.click()
    assert window.banner.errors == []
    until(lambda: not window.trainer.jobs)
    assert Shelf().model(window.targets.listed(window.sidebar.current)).picture[:20, :20].max() < 10
