"""A drawing of a print on its shape, seen a little from above."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPaintEvent, QPen, QPolygonF, QTransform
from PyQt6.QtWidgets import QSizePolicy, QWidget

from recognizer import Box, Cone, Cylinder
from recognizer_app.aliases import Floats
from recognizer_app.services.workshop.cut import Shape

_PITCH, _YAW = math.radians(18), math.radians(32)
_STRIPS = 48  # Of the half of a can that is seen.
_BLANK, _EDGE = QColor("#d5d9e0"), QColor(0, 0, 0, 70)
_MARGIN_PX = 22
_BOX_FACES = {  # Each one's corners from its top left, in halves of the box's sides: x is right, y down and z away.
    "front": ((-1, -1, -1), (1, -1, -1), (1, 1, -1), (-1, 1, -1)),
    "right": ((1, -1, -1), (1, -1, 1), (1, 1, 1), (1, 1, -1)),
    "top": ((-1, -1, 1), (1, -1, 1), (1, -1, -1), (-1, -1, -1)),
    "back": ((1, -1, 1), (-1, -1, 1), (-1, 1, 1), (1, 1, 1)),
    "left": ((-1, -1, 1), (-1, -1, -1), (-1, 1, -1), (-1, 1, 1)),
    "bottom": ((-1, 1, -1), (1, 1, -1), (1, 1, 1), (-1, 1, 1)),
}
_SHADES = 0, 60, 22  # Of the three faces that are seen.


@dataclass(frozen=True, slots=True)
class Mockup:
    pictures: Mapping[str, QImage]  # By face. A label is the front.
    shape: Shape | None
    size: tuple[float, float]  # Of a print or a label.
    from_behind: bool = False  # A box then shows its back, its left and its bottom.


class MockupView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.mockup: Mockup | None = None
        self.setAccessibleName("The print on its shape")
        self.setMinimumSize(260, 260)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_mockup(self, mockup: Mockup | None) -> None:
        self.mockup = mockup
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if (mockup := self.mockup) is None:
            return
        room = QRectF(self.rect()).adjusted(_MARGIN_PX, _MARGIN_PX, -_MARGIN_PX, -_MARGIN_PX)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            if isinstance(mockup.shape, Box):
                _draw_box(painter, room, mockup, mockup.shape)
            elif mockup.shape is not None:
                _draw_cone(painter, room, mockup, mockup.shape)
            else:
                sheet = QRectF(QPointF(), QSizeF(*mockup.size).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
                sheet.moveCenter(room.center())
                _draw_face(painter, QPolygonF(sheet).mid(0, 4), mockup.pictures.get("front"), 0)


def _seen(points: Floats, room: QRectF, pitch: float, yaw: float) -> Floats:
    """Return where (..., 3) points are drawn, all of them within the room."""
    x, y, z = np.moveaxis(points, -1, 0)
    x, z = x * math.cos(yaw) + z * math.sin(yaw), z * math.cos(yaw) - x * math.sin(yaw)
    flat = np.stack([x, y * math.cos(pitch) - z * math.sin(pitch)], axis=-1)
    low, high = flat.reshape(-1, 2).min(axis=0), flat.reshape(-1, 2).max(axis=0)
    scale = (np.array([room.width(), room.height()]) / (high - low)).min()
    return np.asarray((flat - (low + high) / 2) * scale + (room.center().x(), room.center().y()))


def _polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points])


def _draw_part(painter: QPainter, quad: QPolygonF, picture: QImage, part: QRectF) -> None:
    """A sliver more is drawn to the right, or the ground would show between two strips."""
    onto = QTransform()
    if QTransform.quadToQuad(QPolygonF(part).mid(0, 4), quad, onto):
        wider = part.adjusted(0, 0, part.width() / 2, 0) & QRectF(picture.rect())
        painter.setTransform(onto)
        painter.drawImage(wider, picture, wider)
        painter.resetTransform()


def _draw_face(painter: QPainter, outline: QPolygonF, picture: QImage | None, shade: int) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_BLANK)
    painter.drawPolygon(outline)
    if picture is not None:
        _draw_part(painter, outline, picture, QRectF(picture.rect()))
    painter.setPen(QPen(_EDGE, 1))
    painter.setBrush(QColor(0, 0, 0, shade))
    painter.drawPolygon(outline)


def _draw_box(painter: QPainter, room: QRectF, mockup: Mockup, box: Box) -> None:
    faces = list(_BOX_FACES)[3:] if mockup.from_behind else list(_BOX_FACES)[:3]
    corners = np.array([_BOX_FACES[face] for face in faces]) * (box.width_m, box.height_m, box.depth_m)
    angles = (-_PITCH, _YAW + math.pi) if mockup.from_behind else (_PITCH, _YAW)
    for face, quad, shade in zip(faces, _seen(corners, room, *angles), _SHADES, strict=True):
        _draw_face(painter, _polygon(quad), mockup.pictures.get(face), shade)


def _draw_cone(painter: QPainter, room: QRectF, mockup: Mockup, shape: Cylinder | Cone) -> None:
    diameters = (
        (shape.diameter_m,) * 2 if isinstance(shape, Cylinder) else (shape.top_diameter_m, shape.bottom_diameter_m)
    )
    wrap = min(4 * mockup.size[0] / sum(diameters), math.tau)
    half, turn = np.linspace(-math.pi / 2, math.pi / 2, _STRIPS + 1), min(wrap, math.pi)
    angles = np.array([half, half + math.pi, half * turn / math.pi])  # Its near side, its far side and its label.
    rims = [
        np.stack([across / 2 * np.sin(angles), np.full_like(angles, y), -across / 2 * np.cos(angles)], axis=-1)
        for across, y in zip(diameters, (0, mockup.size[1]), strict=True)
    ]
    top, bottom = _seen(np.array(rims), room, _PITCH, 0)
    side = _polygon(np.vstack([top[0], bottom[0, ::-1]]))
    _draw_face(painter, side, None, 0)
    if (picture := mockup.pictures.get("front")) is not None:
        columns = (angles[2] / wrap + 0.5) * picture.width()
        for left, right in pairwise(range(_STRIPS + 1)):
            quad = _polygon(np.array([top[2, left], top[2, right], bottom[2, right], bottom[2, left]]))
            _draw_part(
                painter, quad, picture, QRectF(columns[left], 0, columns[right] - columns[left], picture.height())
            )
    light = QLinearGradient(side.boundingRect().topLeft(), side.boundingRect().topRight())
    for place, shade in (0, 95), (0.15, 25), (0.4, 0), (0.8, 35), (1, 120):
        light.setColorAt(place, QColor(0, 0, 0, shade))
    painter.setBrush(light)
    painter.drawPolygon(side)
    _draw_face(painter, _polygon(np.vstack([top[0], top[1]])), None, 0)
