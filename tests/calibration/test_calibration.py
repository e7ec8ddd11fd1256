"""The library and recognizer-calibrate, on boards rendered through a known lens."""

import itertools
import signal
import sys
from functools import cache

import cv2
import numpy as np
import pytest

from recognizer import Camera, InputError
from recognizer.calibration import Calibrator, board_picture, write_board
from recognizer.calibration.board import View, find_board
from recognizer.calibration.solve import solve
from recognizer.io.pictures import read_picture, write_picture
from recognizer_app.cli import calibrate as command
from tests.sources.stand_in import Bench
from tools.boards import render_board, tour
from tools.scenes import rotation_of

CAMERA = Camera(520, 523, 325, 236, 640, 480, (-0.25, 0.08, 0.001, -0.002))
BOARD = board_picture()
CHESSBOARD = np.kron(np.indices((7, 10)).sum(axis=0) % 2, np.full((60, 60), 255)).astype(np.uint8)


@cache
def frames():
    return list(tour(BOARD, CAMERA, np.random.default_rng(0), 18))


def collected(images, **options):
    calibrator = Calibrator(**options)
    for image in images:
        calibrator.add(image)
    return calibrator


def assert_close(camera, within_px=1.0):
    rays = np.dstack([*np.meshgrid(np.linspace(-0.62, 0.62, 9), np.linspace(-0.46, 0.46, 7)), np.ones((7, 9))])
    assert np.abs(camera.project(rays) - CAMERA.project(rays)).max() < within_px
    assert camera.fx == pytest.approx(CAMERA.fx, rel=0.003 * within_px)
    assert not camera.guessed


def test_a_careful_tour_recovers_the_camera_all_over_the_frame():
    calibrator = collected(frames())
    calibration = calibrator.calibrate()

    assert (calibrator.ready, calibrator.advice) == (True, "That is enough.")
    assert calibration.error_px < 0.15
    assert_close(calibration.camera)


def test_a_plain_chessboard_serves_too():
    assert_close(
        collected(tour(CHESSBOARD, CAMERA, np.random.default_rng(1), 18, reach=0.17), chessboard=(9, 6))
        .calibrate()
        .camera,
        2,
    )


def test_the_chessboard_is_found_in_every_real_photograph(data):
    calibrator = Calibrator((9, 6))
    found = [len(calibrator.add(read_picture(path)).corners) for path in (data / "planar/chessboards").glob("*.png")]

    assert found == [54] * 13
    assert calibrator.calibrate().error_px < 0.25


def test_a_chessboard_given_in_squares_gets_a_hint(run, tmp_path):
    frame = render_board(CHESSBOARD, CAMERA, rotation_of(10), np.array([0, 0, 1.6]), np.random.default_rng(0))
    write_picture(tmp_path / "board.png", frame)

    assert "9x6" in Calibrator((10, 7)).add(frame).advice
    code, _, errors = run("--source", "board.png", "--chessboard", "10x7")
    assert (code, errors.endswith("not its squares: 9x6.\n")) == (1, True)


def test_the_layout_of_printed_boards_stays_readable_at_any_size(tmp_path):
    write_board(tmp_path / "board.png")
    view = find_board(read_picture(tmp_path / "board.png")[..., 0].copy())

    assert len(view.board_xy) == 54
    np.testing.assert_allclose(view.frame_xy, view.board_xy * 240 + 119.5, atol=0.1)
    _, ids, _ = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)).detectMarkers(
        np.pad(BOARD[:240, 240:480], 20, constant_values=255)
    )
    assert ids.ravel().tolist() == [0]


def test_the_same_view_is_kept_once_and_the_advice_points_to_the_gap():
    calibrator = Calibrator()
    assert [calibrator.add(frames()[1]).kept for _ in range(3)] == [True, False, False]
    assert calibrator.coverage[-1, -1]
    assert not calibrator.coverage[0, 0]
    assert "top left" in calibrator.advice
    calibrator.mirror = True
    assert "top right" in calibrator.advice
    with pytest.raises(InputError, match="only 1"):
        calibrator.calibrate()


def test_a_smeared_view_is_not_kept():
    sharp = render_board(CHESSBOARD, CAMERA, rotation_of(10), np.array([0, 0, 1.2]), np.random.default_rng(0))
    feedback = Calibrator((9, 6)).add(cv2.blur(sharp, (9, 1)))
    assert (feedback.kept, len(feedback.corners)) == (False, 54)
    assert "blurred" in feedback.advice
    assert Calibrator((9, 6)).add(sharp).kept


@pytest.mark.parametrize("shape", [(480, 640, 3), (1, 1), (64, 4000)])
def test_a_frame_without_a_board(shape):
    feedback = Calibrator().add(np.zeros(shape, np.uint8))
    assert (feedback.kept, feedback.corners.shape) == (False, (0, 2))


def test_a_board_that_is_never_tilted_is_refused():
    calibrator = collected(tour(BOARD, CAMERA, np.random.default_rng(2), 12, tilt_degrees=0))
    assert "Tilt" in calibrator.advice
    with pytest.raises(InputError, match="tilt"):
        calibrator.calibrate()


def test_one_bent_view_is_left_out_and_many_are_refused():
    views = [find_board(frame) for frame in frames()[:10]]
    bent = [View(view.board_xy, view.frame_xy + 4 * np.sin(view.board_xy[:, ::-1] * 2)) for view in views]

    calibration = solve([*views, bent[0]], 640, 480)

    assert calibration.views == 10
    assert_close(calibration.camera)
    with pytest.raises(InputError, match="keep the board flat"):
        solve(bent, 640, 480)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["recognizer-calibrate", *arguments])
        with pytest.raises(SystemExit) as stop:
            command.main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_the_command_writes_a_board(run, tmp_path):
    assert run("--board", "board.pdf", "--paper", "Letter")[0] == 0
    assert (tmp_path / "board.pdf").read_bytes().startswith(b"%PDF")


def test_the_command_calibrates_from_a_folder_and_names_the_pictures_that_it_skips(run, tmp_path):
    for i, frame in enumerate(frames()):
        write_picture(tmp_path / f"{i}.jpg", frame)
    code, out, _ = run("--source", ".")
    assert code == 0
    assert "px RMS" in out
    assert f"found in {len(frames())} of {len(frames())} frames" in out

    write_picture(tmp_path / "turned.jpg", np.rot90(frames()[0]))
    (tmp_path / "0-cut.jpg").write_text("not a picture")
    (tmp_path / "camera.yaml").unlink()
    code, _, errors = run("--source", ".")
    assert code == 1
    assert "0-cut.jpg: not a picture" in errors
    assert "turned.jpg: the frame is 480 x 640" in errors
    assert_close(Camera.load(tmp_path / "camera.yaml"))


def test_the_command_calibrates_from_a_video(run, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "tour.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480), False)
    for frame in frames():
        video.write(frame)
    video.release()
    assert run("--source", "tour.avi", "-o", "lens.xml")[0] == 0
    assert_close(Camera.load(tmp_path / "lens.xml"))


@pytest.mark.parametrize(("ctrl_c_after", "code"), [(None, 0), (12, 0), (2, 130)])
def test_a_camera_is_read_until_there_is_enough_or_ctrl_c(run, tmp_path, monkeypatch, ctrl_c_after, code):
    upcoming, add = itertools.cycle(frames()), Calibrator.add
    with Bench(monkeypatch) as bench:
        device = bench.plug(0, "Lid", image=cv2.cvtColor(next(upcoming), cv2.COLOR_GRAY2BGR))

        def add_and_move_the_board(calibrator, frame):
            if calibrator.views == ctrl_c_after:
                signal.raise_signal(signal.SIGINT)
            feedback = add(calibrator, frame)
            device.image = cv2.cvtColor(next(upcoming), cv2.COLOR_GRAY2BGR)
            return feedback

        monkeypatch.setattr(Calibrator, "add", add_and_move_the_board)
        assert run("--source", "0")[0] == code
    if code:
        assert not list(tmp_path.iterdir())
    else:
        assert_close(Camera.load(tmp_path / "camera.yaml"), 3)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ([], 2, "--board"),
        (["--source", "blank.png"], 1, "blank.png: 5 different"),
        (["--source", "blank.png", "-o", "blank.png"], 1, ".yaml"),
        (["--source", "blank.png", "-o", "absent/c.yaml"], 1, "cannot write"),
        (["--source", "blank.png", "--chessboard", "1x1"], 1, "inner corners"),
        (["--source", "blank.png", "--chessboard", "nine"], 1, "9x6"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(run, tmp_path, arguments, code, cause):
    write_picture(tmp_path / "blank.png", np.zeros((100, 100), np.uint8))
    found_code, _, errors = run(*arguments)
    assert (found_code, errors.count("\n")) == (code, 1)
    assert cause in errors
    assert [path.name for path in tmp_path.iterdir()] == ["blank.png"]
