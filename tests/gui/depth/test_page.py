import cv2
import numpy as np
from PyQt6.QtCore import Qt

from recognizer import depth
from recognizer.depth.synthetic.poses import standing_pose
from recognizer.io.pictures import write_picture
from recognizer_app.gui.kit.dialogs import Answer
from tests.depth.scenes import staged


def test_the_depth_page_labels_takes_corrections_and_learns(seeded, launch, until, qtbot, user, tmp_path):
    window = launch()
    page = window.depth_page
    assert page.worker.process is None
    window.show_page(page)
    until(lambda: page.view and len(page.view.people) == 1)
    assert page.view.accuracy > 0.5
    assert len(page.legend.buttons.buttons()) == len(depth.PARTS)

    write_picture(tmp_path / "colour.png", np.zeros((48, 64, 3), np.uint8))
    page.open_path(str(tmp_path / "colour.png"))
    until(lambda: "colour picture" in window.banner.text.text())
    frame = next(depth.moving_figure())
    np.save(tmp_path / "frame.npy", frame.depth)
    page.open_path(str(tmp_path / "frame.npy"))
    until(lambda: page.view and page.view.people and page.view.accuracy is None)

    # Call the torso a head, which the forest would never say by itself.
    head, easel = depth.PARTS.index("head"), page.easels[1]
    y, x = np.argwhere(frame.labels == depth.PARTS.index("torso")).mean(axis=0).astype(int)
    colour = list(depth.PART_COLOURS[head][::-1])
    assert page.view.parts[y, x].tolist() != colour
    page.legend.buttons.button(head).click()
    qtbot.mouseClick(easel, Qt.MouseButton.LeftButton, pos=easel.to_widget(x / 640, y / 480).toPoint())
    until(lambda: page.view.parts[y, x].tolist() == colour)

    assert not window.close()
    user.answer, user.path = Answer.Save, tmp_path / "corrected.forest"
    page.afresh.click()
    until(lambda: page.forest.curve and (page.forest.curve[-1][1] > 0.3 or page.forest.frames > 300))
    assert depth.load(user.path).label(frame.depth).labels[y, x] == head
    assert page.forest.curve[0] == (0, 0.0)
    assert page.forest.curve[-1][1] > 0.3
    user.answer = Answer.Discard
    assert window.close()


def test_everyone_is_shown_with_their_parts_uncovered_and_a_snapshot_is_of_that(seeded, launch, until, user, tmp_path):
    frame = staged([(standing_pose(), -0.7, 0, 0), (standing_pose(), 0.7, 0, 0)], 3.2)
    np.save(tmp_path / "two.npy", frame.depth)
    window = launch()
    page = window.depth_page
    assert not page.snapshot.isEnabled()
    window.show_page(page)
    page.open_path(str(tmp_path / "two.npy"))
    until(lambda: page.view and len(page.view.people) == 2)
    assert {person.id for person in page.view.people} == {1, 2}
    assert page.minimumSizeHint().width() <= 900
    assert not window.live.snapshot.isVisible()

    user.path = tmp_path / "shot.png"
    page.snapshot.trigger()
    until(user.path.exists)

    left, right = np.hsplit(cv2.imread(str(user.path)), 2)
    on_body = frame.labels > 0
    assert (left != page.view.depth).any(axis=2)[on_body].mean() > 0.05
    np.testing.assert_array_equal(right[on_body], page.view.parts[on_body])
