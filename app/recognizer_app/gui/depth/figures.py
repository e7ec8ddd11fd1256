"""Skeletons and ids, drawn over a picture at the resolution of whatever shows it."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen

from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.pictures import from_qimage, to_qimage
from recognizer_app.services.messages import DepthView, StickFigure

_INK, _OUTLINE = QColor("white"), QColor(18, 20, 26, 215)
_BONE_PX, _JOINT_PX, _OUTLINE_PX = 1.5, 4.0, 2.0


def draw_figures(painter: QPainter, area: QRectF, people: Sequence[StickFigure], *, bones: bool) -> None:
    """Draw everyone's id, and perhaps their bones, over a frame that fills `area`."""

    def at(shares: tuple[float, float]) -> QPointF:
        return area.topLeft() + QPointF(shares[0] * area.width(), shares[1] * area.height())

    painter.setClipRect(area)
    for person in reversed(people):
        if bones:
            _draw_bones(painter, [QLineF(at(start), at(end)) for start, end in person.bones])
        _draw_badge(painter, str(person.id), at(person.beside_head), area)


def side_by_side(view: DepthView, *, bones: bool) -> Bytes:
    """Return the page's two pictures as one, in BGR."""
    halves = []
    for picture, with_bones in (view.depth, bones), (view.parts, False):
        image = to_qimage(picture)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_figures(painter, QRectF(image.rect()), view.people, bones=with_bones)
        halves.append(from_qimage(image)[..., :3])
    return np.hstack(halves)


def _draw_bones(painter: QPainter, lines: list[QLineF]) -> None:
    for colour, extra in (_OUTLINE, _OUTLINE_PX), (_INK, 0):  # An outline shows on any colour.
        painter.setPen(QPen(colour, _BONE_PX + extra, cap=Qt.PenCapStyle.RoundCap))
        for line in lines:
            painter.drawLine(line)
        painter.setPen(QPen(colour, _JOINT_PX + extra, cap=Qt.PenCapStyle.RoundCap))
        for line in lines:
            painter.drawPoint(line.p1())
            painter.drawPoint(line.p2())


def _draw_badge(painter: QPainter, text: str, left: QPointF, area: QRectF) -> None:
    metrics = painter.fontMetrics()
    badge = QRectF(left, QSizeF(metrics.horizontalAdvance(text) + 10, metrics.height() + 2))
    badge.moveLeft(min(max(left.x(), area.left()), area.right() - badge.width()))
    badge.moveTop(min(max(left.y() - badge.height() / 2, area.top()), area.bottom() - badge.height()))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_OUTLINE)
    painter.drawRoundedRect(badge, 5, 5)
    painter.setPen(_INK)
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)
