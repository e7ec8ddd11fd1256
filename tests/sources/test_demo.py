import cv2
import numpy as np
import pytest

from recognizer import SourceError, Tracker
from recognizer.io.pictures import read_picture
from recognizer.sources import DemoClip, open_source
from recognizer.sources.demo import demo_pictures


def test_the_clip_is_the_same_in_any_order_and_its_frames_are_the_callers():
    with open_source("demo") as played, open_source("demo:coffee") as sought:
        for frame in played:
            if frame.index == 20:
                break
            frame.image[:] = 0
        sought.seek(20)

        np.testing.assert_array_equal(sought.read().image, frame.image)
        assert frame.time_s == pytest.approx(20 / 30)
        sought.seek(178)
        assert [frame.index for frame in sought] == [178, 179]


@pytest.mark.parametrize(("name", "resolution", "index"), [("coffee", (640, 480), 40), ("astronaut", (1280, 720), 110)])
def test_the_true_corners_are_where_opencv_aligns_the_picture(name, resolution, index):
    clip = DemoClip(name, resolution)
    clip.seek(index)
    frame = cv2.cvtColor(clip.read().image, cv2.COLOR_BGR2GRAY)
    picture = cv2.cvtColor(read_picture(demo_pictures()[name]), cv2.COLOR_BGR2GRAY)
    picture = cv2.resize(picture, (240, 240), interpolation=cv2.INTER_AREA)[4:-4, 4:-4]  # Clear of the paper.
    outer = np.float32([[0, 0], [240, 0], [240, 240], [0, 240]]) - 4.5
    start = cv2.getPerspectiveTransform(outer, np.float32(clip.corners(index) + 1.5)).astype(np.float32)

    _, aligned = cv2.findTransformECC(picture, frame, start, cv2.MOTION_HOMOGRAPHY, (3, 40, 1e-7), None, 1)

    assert frame.shape[::-1] == resolution
    np.testing.assert_allclose(cv2.perspectiveTransform(outer[None], aligned)[0], clip.corners(index), atol=0.1)


def test_the_true_pose_and_camera_give_the_true_corners():
    clip = DemoClip("astronaut")  # It is square.
    pose = clip.camera_from_target(70)
    square = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])

    projected, _ = cv2.projectPoints(square, cv2.Rodrigues(pose[:3, :3])[0], pose[:3, 3], clip.camera.matrix, None)

    np.testing.assert_allclose(projected[:, 0], clip.corners(70), atol=1e-6)


@pytest.mark.parametrize("name", demo_pictures())
def test_the_print_stays_in_the_frame_and_the_clip_loops_smoothly(name):
    clip = DemoClip(name)
    corners = np.array([clip.corners(index) for index in range(clip.length)])

    assert ((corners > 0) & (corners < (640, 480))).all()
    assert np.abs(corners - np.roll(corners, 1, axis=0)).max() < 12


@pytest.mark.parametrize("resolution", [(16, 16), (16, 900), (900, 16), (481, 853)])
def test_any_allowed_resolution_renders(resolution):
    clip = DemoClip(resolution=resolution)
    for index in range(0, clip.length, 15):
        clip.seek(index)
        assert clip.read().image.shape == (*resolution[::-1], 3)


def test_an_unknown_picture_is_answered_with_the_known_ones():
    with pytest.raises(SourceError, match=r"demo:tea: .*chelsea, coffee"):
        open_source("demo:tea")


def test_pictures_in_a_row_are_equally_wide_and_in_one_plane(coffee, astronaut):
    with open_source("demo:coffee+astronaut", resolution=(1280, 720)) as source:
        source.seek(20)
        left, right = Tracker([coffee, astronaut], source.camera).update(source.read().image)

    along = source.camera_from_target(20)[:3, 0]
    np.testing.assert_allclose(right.pose.translation - left.pose.translation, 0.16 * 1.125 * along, atol=0.004)
