"""Layers, with the mouse and the keyboard."""

import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QFileDialog

from recognizer.io import write_picture
from recognizer_app.gui.design.boxes import dragged
from recognizer_app.gui.kit.pictures import from_qimage

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def screen(tmp_path):
    """A red square on a green screen."""
    picture = np.full((200, 200, 3), (64, 177, 0), np.uint8)
    picture[60:140, 60:140] = 0, 0, 255
    write_picture(path := tmp_path / "screen.png", picture)
    return path


@pytest.fixture
def window(seeded, launch, until):
    window = launch()
    window.show_page(window.design)
    window.activateWindow()
    until(lambda: window.isActiveWindow() and window.design.canvas.proportions != 1)
    return window


def point(canvas, x, y):
    return canvas.rect_of((x, y, 0, 0)).topLeft().toPoint()


def layers(window):
    return window.targets.all[0].entry.content.layers


@pytest.mark.parametrize(("width", "channels", "fills"), [(400, 4, False), (400, 3, True), (150, 4, True)])
def test_a_first_layer_fills_the_print_unless_that_crops_a_cut_out(window, until, tmp_path, width, channels, fills):
    cv2.imwrite(path := str(tmp_path / "button.png"), np.full((100, width, channels), 128, np.uint8))
    window.design.take([path])
    until(lambda: layers(window))

    assert layers(window)[0].box[2:] == pytest.approx((1, 1) if fills else (0.5, 0.1875), abs=0.01)


def test_layers_are_dropped_dragged_keyed_reordered_and_removed_and_all_is_undone(
    window, qtbot, drop, until, screen, video
):
    page, canvas, history = window.design, window.design.canvas, window.context.history

    def drag(start, end):
        start, end = point(canvas, *start), point(canvas, *end)
        qtbot.mousePress(canvas, LEFT, pos=start)
        qtbot.mouseMove(canvas, end)
        qtbot.mouseRelease(canvas, LEFT, pos=end)

    drop(window, video, screen, at=canvas.mapTo(window, point(canvas, 0.5, 0.5)))
    until(lambda: len(layers(window)) == 2)
    width = 0.5 / canvas.proportions
    assert [layer.box for layer in layers(window)] == [
        (0, 0, 1, 1),
        pytest.approx((0.5 - width / 2, 0.25, width, 0.5), abs=0.01),
    ]

    drag((0.5, 0.5), (1.05, 0.5))
    left = 1.05 - width / 2
    drag((left, 0.25), (left - width / 5, 0.15))
    assert layers(window)[1].box == pytest.approx((left - width / 5, 0.15, 1.2 * width, 0.6), abs=0.015)

    page.layer_fields.cutout.activated.emit(1)
    qtbot.mouseClick(canvas, LEFT, pos=point(canvas, left, 0.2))
    assert layers(window)[1].key == "#00b140"

    def shown(x, y):
        at = point(canvas, x, y)
        return from_qimage(canvas.grab().toImage())[at.y(), at.x(), :3].tolist()

    until(lambda: shown(1.1, 0.2) == shown(0.5, 1.1))
    assert shown(left + 0.4 * width, 0.45) == [0, 0, 255]

    page.back.trigger()
    assert [layer.file for layer in layers(window)] == [screen, video]
    qtbot.keyClick(canvas, Qt.Key.Key_Delete)
    assert ([layer.file for layer in layers(window)], len(window.targets.all), history.count()) == ([video], 1, 7)
    history.setIndex(0)
    assert layers(window) == ()


def test_a_link_is_checked_and_a_file_that_cannot_be_shown_is_not_added(window, qtbot, until, tmp_path):
    fields, target = window.design.target_fields, window.targets.all[0]
    qtbot.keyClicks(fields.link, "javascript:alert(1)\r")
    assert (target.entry.content.link, "expected a link" in fields.problem.text()) == (None, True)
    fields.link.clear()
    qtbot.keyClicks(fields.link, "+1 234 567\r")
    assert (target.entry.content.link, fields.problem.isVisible()) == ("tel:+1234567", False)

    (broken := tmp_path / "broken.glb").write_text("no model")
    window.design.take([str(broken), "guide.mp3"])
    until(lambda: "broken.glb" in str(window.banner.errors))
    assert (layers(window), target.entry.content.summary) == ((), "guide.mp3")


def test_a_film_that_is_dropped_on_a_row_becomes_its_overlay(launch, drop):
    window = launch()
    view = window.sidebar.list
    at = view.viewport().mapTo(window, view.visualRect(view.rows.index(2)).center())
    for film in "/old.mp4", "/new.mov":
        drop(window, film, at=at)

    assert [target.entry.content.summary for target in window.targets.all[:4]] == ["", "", "new.mov", ""]
    assert window.live.worker.process is None
    drop(window, "/guide.mp3", at=QPoint(500, 300))
    assert "on a target's row" in window.banner.text.text()


def test_a_folder_is_paired_with_the_targets_by_name_in_one_step(launch, until, monkeypatch, tmp_path):
    (folder := tmp_path / "films").mkdir()
    for name in "Coffee.mp4", "coffee.mp3", "hubble.png", "tisue.mp4":
        (folder / name).touch()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    (window := launch()).sidebar.commands.pair.trigger()
    until(lambda: window.context.history.count() == 1)

    files = {target.entry.name: [file.name for file in target.entry.content.files] for target in window.targets.all}
    assert {name: its for name, its in files.items() if its} == {
        "coffee": ["Coffee.mp4", "coffee.mp3"],
        "hubble": ["hubble.png"],
    }
    assert "did you mean 'tissue'?" in window.banner.text.text()


@pytest.mark.parametrize(
    ("grip", "by", "wanted"),
    [
        ((0, 0), (-0.19, 0.03), (0, 0.23, 0.4, 0.2)),  # Its left side snaps to the print's.
        ((1, 0), (0.1, 0.3), (0.2, 0.2, 0.5, 0.2)),
        ((0, -1), (0, 5), (0.2, 0.38, 0.4, 0.02)),
        ((-1, -1), (-0.4, 0), (-0.2, 0, 0.8, 0.4)),
        ((0, 0), (99, 0), (10, 0.2, 0.4, 0.2)),
    ],
)
def test_a_drag_moves_only_what_it_holds(grip, by, wanted):
    assert dragged((0.2, 0.2, 0.4, 0.2), grip, by, (0.015, 0.015)) == pytest.approx(wanted)
