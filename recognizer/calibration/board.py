"""The calibration board, and finding its corners in a frame.

It is a ChArUco board: a chessboard with a marker in each white square. Part of it is enough, so it can be held in the
frame's corners, where a lens distorts most. Boards that have been printed must stay readable: never change the layout.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from recognizer.arrays import Bytes, Floats
from recognizer.drawing.printing import write_pdf
from recognizer.io.files import PathLike
from recognizer.io.pictures import write_picture

SQUARES = (10, 7)
_MARKER_SHARE = 0.7  # Of a square's side.
_SQUARE_PX = 240
_PRINTED_WIDTH_M = 0.25  # Fits A4 and Letter.
_MIN_CORNERS = 12
_MIN_SIDE_PX = 64
_SEARCH_SIDE_PX = 1280  # Larger frames are searched at this size, and only refined at their own.


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """The board's corners in one frame."""

    board_xy: Floats  # (N, 2), in squares.
    frame_xy: Floats  # (N, 2)


def board_picture() -> Bytes:
    """Return the board in grey, edge to edge. Show it on white, at any size, without stretching it."""
    return cast(Bytes, _charuco().generateImage((SQUARES[0] * _SQUARE_PX, SQUARES[1] * _SQUARE_PX)))


def write_board(path: PathLike, paper: str = "a4") -> None:
    """Write the board as a PDF page or, to show on a screen, in the picture format that the extension names."""
    if Path(path).suffix.lower() == ".pdf":
        write_pdf(path, board_picture(), _PRINTED_WIDTH_M, paper=paper, title="Calibration board: keep it flat.")
    else:
        write_picture(path, np.pad(board_picture(), _SQUARE_PX // 2, constant_values=255))


def find_board(grey: Bytes, chessboard: tuple[int, int] | None = None) -> View | None:
    """Return the corners of the board, or of a plain `chessboard` with (columns, rows) inner corners, or None."""
    if min(grey.shape) < _MIN_SIDE_PX:
        return None
    small, scale = _reduced(grey)
    view = _find_chessboard(small, chessboard) if chessboard else _find_charuco(small)
    if view is None:
        return None
    return _refined(grey, View(view.board_xy, (view.frame_xy + 0.5) / scale - 0.5))


def counts_squares(grey: Bytes, chessboard: tuple[int, int]) -> bool:
    """Return whether the frame shows a chessboard that has (columns, rows) squares, and so a corner fewer each way."""
    if min(grey.shape) < _MIN_SIDE_PX or min(chessboard) <= 3:
        return False
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    return cv2.findChessboardCorners(_reduced(grey)[0], (chessboard[0] - 1, chessboard[1] - 1), flags=flags)[0]


def edge_width_px(grey: Bytes, view: View) -> float:
    """Return how many pixels the board's edges take to go from black to white, in the most blurred direction."""
    left, top, width, height = cv2.boundingRect(view.frame_xy.astype(np.float32))
    box = grey[top : top + height, left : left + width]
    on_board = np.zeros_like(box)
    cv2.fillConvexPoly(on_board, cv2.convexHull((view.frame_xy - (left, top)).astype(np.int32)), (1,))
    every = max(1, int(box.size**0.5 / 200))  # A sample is enough, and keeps a large frame quick.
    sample = np.flatnonzero(on_board)[:: every * every]
    dx, dy = (cv2.Sobel(box, cv2.CV_32F, *order, scale=1 / 8).ravel()[sample] for order in ((1, 0), (0, 1)))
    black, white = np.percentile(box.ravel()[sample], (5, 95))
    steepest = min(np.percentile(abs(dx * np.cos(a) + dy * np.sin(a)), 99) for a in np.radians([0, 45, 90, 135]))
    return float((white - black) / max(steepest, 1e-3))


def _reduced(grey: Bytes) -> tuple[Bytes, float]:
    scale = min(1.0, _SEARCH_SIDE_PX / max(grey.shape))
    return cast(Bytes, cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)), scale


def _charuco() -> cv2.aruco.CharucoBoard:
    return cv2.aruco.CharucoBoard(SQUARES, 1.0, _MARKER_SHARE, cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))


def _find_charuco(grey: Bytes) -> View | None:
    board = _charuco()
    corners, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(grey)
    if ids is None or len(ids) < _MIN_CORNERS:
        return None
    board_xy = np.asarray(board.getChessboardCorners(), np.float64).reshape(-1, 3)[ids.ravel().astype(int), :2]
    return View(board_xy, corners.reshape(-1, 2).astype(np.float64))


def _find_chessboard(grey: Bytes, size: tuple[int, int]) -> View | None:
    """The classic finder copes with a narrow margin and a steep tilt, and the sector-based one with blur and noise."""
    found, corners = cv2.findChessboardCorners(grey, size)
    if not found:
        found, corners = cv2.findChessboardCornersSB(grey, size)
    if not found:
        return None
    board_xy = np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1]))).reshape(-1, 2)
    return View(board_xy.astype(np.float64), corners.reshape(-1, 2).astype(np.float64))


def _refined(grey: Bytes, view: View) -> View | None:
    """Return the corners to a fraction of a pixel, without those too near the frame's edge for that."""
    spacings = np.linalg.norm(view.frame_xy[:, None] - view.frame_xy, axis=2)
    reach = max(2, round(0.16 * np.median(np.sort(spacings)[:, 1])))  # Any further, and markers pull at the corner.
    inside = ((view.frame_xy > reach + 2) & (view.frame_xy < np.array(grey.shape[::-1]) - reach - 3)).all(axis=1)
    if inside.sum() < _MIN_CORNERS:
        return None
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.005)
    corners = cv2.cornerSubPix(grey, view.frame_xy[inside].astype(np.float32), (reach, reach), (-1, -1), until)
    return View(view.board_xy[inside], corners.reshape(-1, 2).astype(np.float64))
