"""Collecting views of the board: keeping those that add something, and saying what is still missing."""

from dataclasses import dataclass

import numpy as np

from recognizer.arrays import Bools, Bytes, Floats
from recognizer.calibration.board import View, counts_squares, edge_width_px, find_board
from recognizer.calibration.solve import Calibration, solve
from recognizer.errors import InputError
from recognizer.geometry.camera import Camera
from recognizer.geometry.planar import planar_pose
from recognizer.io.frames import checked_frame, to_grey

_WANTED_VIEWS = 15
_PLENTY_OF_VIEWS = 40  # From here on a view is kept only if it fills a gap, so a long video stays quick to solve.
_GRID = (4, 6)  # Rows and columns of the coverage.
_WANTED_COVERAGE = 0.9
_TILTED = np.sin(np.radians(18))
_MIN_NOVELTY = 0.1  # A tenth of the frame in place or size, or about ten degrees of tilt.
_NOVELTY_WEIGHTS = (1, 1, 1, 0.6, 0.6)
_MAX_EDGE_OF_SIDE = 1 / 110  # An edge wider than this share of the frame's longer side, or than 5 px, is blurred.


@dataclass(frozen=True, slots=True, eq=False)
class Feedback:
    """What became of one frame."""

    corners: Floats  # (N, 2), the board's corners in the frame. Empty if it was not seen.
    kept: bool
    advice: str  # One short sentence for whoever holds the board.


class Calibrator:
    """Give it frames until it is `ready`, then `calibrate`. One thread at a time may use it.

    It looks for the board of `write_board`, or for a plain `chessboard` with (columns, rows) inner corners.
    Set `mirror` while the user watches a mirrored display, so that the advice's left and right are theirs.
    """

    def __init__(self, chessboard: tuple[int, int] | None = None, *, mirror: bool = False) -> None:
        if chessboard and not (3 <= min(chessboard) <= max(chessboard) <= 40 and chessboard[0] * chessboard[1] >= 12):
            raise InputError(f"a chessboard must have from 3 x 4 to 40 x 40 inner corners, got {chessboard}")
        self.mirror = mirror
        self._chessboard = chessboard
        self._size = (0, 0)
        self._miscount = ""  # What to say if the chessboard seems to have been given in squares.
        self._views: list[View] = []
        self._placements: list[Floats] = []
        self._covered = np.zeros(_GRID, bool)
        self._tilts = np.zeros(4, bool)  # To the one side and the other, then forwards and backwards.

    @property
    def views(self) -> int:
        """How many views have been kept."""
        return len(self._views)

    @property
    def coverage(self) -> Bools:
        """A (rows, columns) grid over the unmirrored frame: true where a kept view had a corner."""
        return self._covered.copy()

    @property
    def progress(self) -> float:
        """From 0 to 1, over the number of views, their coverage and their tilts."""
        parts = self.views / _WANTED_VIEWS, self._covered.mean() / _WANTED_COVERAGE, self._tilts.mean()
        return float(np.minimum(parts, 1).mean())

    @property
    def ready(self) -> bool:
        """Whether the views make a good calibration. `calibrate` may succeed before that."""
        return self.progress == 1

    @property
    def advice(self) -> str:
        """What the views still lack."""
        if not self._views:
            return self._miscount or "Show the board to the camera."
        if self._covered.mean() < _WANTED_COVERAGE:
            return f"Move the board to the {self._emptiest_part()} of the picture."
        for (one_way, other_way), how in zip(self._tilts.reshape(2, 2), ("sideways", "up or down"), strict=True):
            if not (one_way and other_way):
                return f"Tilt the board {how}{', the other way' if one_way or other_way else ''}."
        return "That is enough." if self.ready else "Hold the board nearer or further, at new angles."

    def add(self, frame: Bytes) -> Feedback:
        """Look for the board, and keep the view if it is sharp and new. A change of resolution is an InputError."""
        grey = to_grey(checked_frame(frame))
        height, width = grey.shape
        view = find_board(grey, self._chessboard)
        if view is None:
            self._check_count(grey)
            return Feedback(
                np.empty((0, 2)), False, self._miscount or "Show the board to the camera, near and well lit."
            )
        self._miscount = ""
        if self._views and (width, height) != self._size:
            raise InputError(f"the frame is {width} x {height}, but the others are {self._size[0]} x {self._size[1]}")
        self._size = width, height
        placement = _placement(view, width, height)
        if placement is None:
            return Feedback(view.frame_xy, False, "Show more of the board.")
        if edge_width_px(grey, view) > max(_MAX_EDGE_OF_SIDE * max(width, height), 5):
            return Feedback(view.frame_xy, False, "Hold the board still: it is blurred.")
        kept = self._keep_if_new(view, placement)
        return Feedback(view.frame_xy, kept, self.advice)

    def calibrate(self) -> Calibration:
        """Return the camera, or raise InputError if the views so far do not pin it down. It takes up to a second."""
        if self._miscount:
            raise InputError(f"the chessboard was not found. {self._miscount}")
        return solve(self._views, *self._size)

    def _check_count(self, grey: Bytes) -> None:
        if self._chessboard and not (self._views or self._miscount) and counts_squares(grey, self._chessboard):
            columns, rows = self._chessboard
            self._miscount = f"Count its inner corners, not its squares: {columns - 1}x{rows - 1}."

    def _keep_if_new(self, view: View, placement: Floats) -> bool:
        covered = self._covered.copy()
        columns, rows = (view.frame_xy / self._size * _GRID[::-1]).astype(int).T
        covered[rows, columns] = True
        tilts = self._tilts | (np.outer(placement[3:], (1, -1)).ravel() > _TILTED)
        fills_gap = (covered != self._covered).any() or (tilts != self._tilts).any()
        is_new = all(
            np.linalg.norm((placement - other) * _NOVELTY_WEIGHTS) > _MIN_NOVELTY for other in self._placements
        )
        if not (fills_gap or (is_new and self.views < _PLENTY_OF_VIEWS)):
            return False
        self._views.append(view)
        self._placements.append(placement)
        self._covered, self._tilts = covered, tilts
        return True

    def _emptiest_part(self) -> str:
        gaps = ~(self._covered[:, ::-1] if self.mirror else self._covered)
        by_quarter = gaps.reshape(2, _GRID[0] // 2, 2, _GRID[1] // 2).sum(axis=(1, 3))
        return ("top left", "top right", "bottom left", "bottom right")[by_quarter.argmax()]


def _placement(view: View, width: int, height: int) -> Floats | None:
    """Return the view's x, y and size as shares of the frame, and its normal's x and y; or None if it is too narrow."""
    if np.ptp(view.board_xy, axis=0).min() < 2:
        return None
    pose, points = np.zeros((3, 4)), np.hstack([view.board_xy, view.frame_xy], dtype=np.float64)
    if not planar_pose(points, Camera.guess(width, height).intrinsics, pose.ravel()):
        return None
    shares = view.frame_xy / (width, height)
    normal = pose[:, 2] * np.sign(pose[2, 2])  # A plain chessboard may be numbered from behind.
    return np.array([*shares.mean(axis=0), np.ptp(shares, axis=0).mean(), *normal[:2]])
