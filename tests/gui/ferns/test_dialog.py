import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt

import recognizer
from recognizer_app.gui.ferns.dialog import FernsDialog

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def window(launch, seeded, until):
    window = launch()
    window.resize(900, 550)
    window.show_page(window.train)
    until(window.train.report.isVisible)
    return window


def test_a_clicked_keypoint_is_followed_through_its_ferns(window, qtbot, until, coffee):
    report = window.train.report
    report.keypoints.click()
    qtbot.wait(20)
    places = report.picture.places()
    alone = int(np.sort(np.linalg.norm(places - places[:, None], axis=2))[:, 1].argmax())

    qtbot.mouseClick(report.picture, LEFT, pos=QPoint(*np.rint(places[alone]).astype(int).tolist()))
    dialog = window.findChild(FernsDialog)
    until(lambda: dialog.explanation)
    qtbot.keyClick(dialog.views, Key.Key_Right)
    qtbot.keyClick(dialog.fern, Key.Key_Down)  # From the first, round to the last.
    qtbot.mouseClick(dialog.bits, LEFT, pos=dialog.bits.cell(4).center().toPoint())

    true = recognizer.explain(coffee, alone)
    leaf = true.leaves[1, 15]
    assert dialog.keypoint.value() == alone + 1
    assert dialog.leaf.text() == f"{leaf:012b} is leaf {leaf} of 4096"
    assert dialog.question.text().endswith(f"{leaf:012b}"[4])
    np.testing.assert_array_equal(dialog.leaf_charts[0].votes, true.dense_votes[1, 15])
    np.testing.assert_array_equal(dialog.leaf_charts[1].votes, true.votes[1, 15])
    np.testing.assert_array_equal(dialog.sum_charts[1].votes, coffee.store.scores(true.leaves.T)[1])
    assert dialog.width() <= 900
    assert dialog.height() <= 550
    assert not dialog.grab().isNull()


def test_the_keyboard_reaches_other_keypoints_and_the_last_is_shown(window, qtbot, until, coffee):
    window.show_page(window.live)
    window.train.ferns.trigger()
    until(lambda: window.findChild(FernsDialog))
    dialog = window.findChild(FernsDialog)
    first = dialog.picture.current

    for _ in range(3):
        qtbot.keyClick(dialog.picture, Key.Key_Left)

    until(lambda: dialog.explanation and dialog.explanation.keypoint == dialog.picture.current)
    assert coffee.keypoints.xy[dialog.picture.current, 0] < coffee.keypoints.xy[first, 0]
    qtbot.keyClick(dialog.keypoint, Key.Key_Up)
    qtbot.keyClick(dialog, Key.Key_Escape)  # While an answer is on its way.
    qtbot.wait(300)
    assert window.findChild(FernsDialog) is None
    assert not window.banner.errors


@pytest.mark.parametrize("size", [(900, 550), (1100, 600), (1360, 780)])
def test_the_picture_keeps_room_for_its_keypoints_beside_the_details_and_the_plot(window, qtbot, size):
    report = window.train.report
    window.resize(*size)
    report.keypoints.click()
    report.details.click()
    report.plot.show()
    qtbot.wait(50)

    assert report.picture.area().height() >= 300
    assert report.picture.visibleRegion().boundingRect().width() == report.picture.width()
