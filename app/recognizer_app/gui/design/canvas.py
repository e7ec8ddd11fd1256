"""A print with its layers, which are dragged and resized on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from PyQt6.QtCore import QEvent, QLineF, QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QSizePolicy, QWidget

from recognizer import Layer
from recognizer_app.gui.design.boxes import GRIPS, Box, Grip, dragged
from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.theme import colours

_GRIP_PX, _SNAP_PX, _DRAG_PX, _MARGIN_PX = 8, 6, 3, 10
_AROUND = 0.13  # Of the print's sides is kept free round it, to drag a layer into.
_NUDGE = 0.01
_PICK_PX = 5  # The side of the square whose mean colour is picked: one pixel of a film is noisy.
_Key, _Cursor = Qt.Key, Qt.CursorShape
_ARROWS: dict[int, Grip] = {_Key.Key_Left: (-1, 0), _Key.Key_Right: (1, 0), _Key.Key_Up: (0, -1), _Key.Key_Down: (0, 1)}


@dataclass(frozen=True, slots=True)
class Shown:
    """A layer as it is drawn. It has no picture if it is a 3D model, or until its file has been read."""

    place: int  # Among its target's layers.
    layer: Layer
    picture: QImage | None = None
    unkeyed: QImage | None = None
    failed: bool = False


class LayerCanvas(QWidget):
    chosen = Signal(int)  # A layer's place, or -1.
    placed = Signal(object)  # The chosen layer's new Box.
    picked = Signal(object)  # A colour of the chosen layer, or None if the user has thought again.

    def __init__(self) -> None:
        super().__init__()
        self.picking = False
        self._print: QImage | None = None
        self._size = QSizeF()  # The print's, in any unit. It is empty while there is none.
        self._shown: Sequence[Shown] = ()
        self._place = -1
        self._held: tuple[Grip, QPointF] | None = None  # And where the button went down.
        self._moved: Box | None = None
        self._cube, self._blank = icon("cube"), icon("picture")
        self.setAccessibleName("The print and its layers")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def proportions(self) -> float:
        """The print's width over its height."""
        return 1.0 if self._size.isEmpty() else self._size.width() / self._size.height()

    def show_print(self, picture: QImage | None, size: QSizeF, layers: Sequence[Shown], chosen: int) -> None:
        self._print, self._size, self._shown, self._place = picture, size, layers, chosen
        self.update()

    def set_picking(self, picking: bool) -> None:
        self.picking = picking
        self.setCursor(_Cursor.CrossCursor if picking else _Cursor.ArrowCursor)
        self.update()

    def area(self) -> QRectF:
        """Where the print lies: as large as leaves all its layers in sight."""
        seen = QRectF(-_AROUND, -_AROUND, 1 + 2 * _AROUND, 1 + 2 * _AROUND)
        for each in self._shown:
            seen = seen.united(QRectF(*each.layer.box))
        room, wide = QRectF(self.rect()).adjusted(_MARGIN_PX, _MARGIN_PX, -_MARGIN_PX, -_MARGIN_PX), self.proportions
        height = max(min(room.height() / seen.height(), room.width() / (seen.width() * wide)), 1.0)
        corner = room.center() - QPointF(seen.center().x() * height * wide, seen.center().y() * height)
        return QRectF(corner, QSizeF(height * wide, height))

    def rect_of(self, box: Box) -> QRectF:
        area = self.area()
        width, height = area.width(), area.height()
        return QRectF(area.x() + box[0] * width, area.y() + box[1] * height, box[2] * width, box[3] * height)

    def to_shares(self, point: QPointF) -> tuple[float, float]:
        area = self.area()
        return (point.x() - area.x()) / area.width(), (point.y() - area.y()) / area.height()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or event.button() != Qt.MouseButton.LeftButton:
            return
        at = event.position()
        if self.picking:
            self.picked.emit(self._colour_at(at))
        elif grip := self._grip_at(at):
            self._held = grip, at
        else:
            under = self._layer_at(at)
            self.chosen.emit(under.place if under else -1)
            self._held = ((0, 0), at) if under else None

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event is not None
        at = event.position()
        if self._held and (current := self._current):
            (grip, start), area = self._held, self.area()
            if self._moved or QLineF(start, at).length() > _DRAG_PX:
                free = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
                by = (at.x() - start.x()) / area.width(), (at.y() - start.y()) / area.height()
                snap = (0, 0) if free else (_SNAP_PX / area.width(), _SNAP_PX / area.height())
                self._moved = dragged(current.layer.box, grip, by, snap, free=free)
                self.update()
        elif not self.picking:
            self.setCursor(_cursor_for(self._grip_at(at) or ((0, 0) if self._layer_at(at) else None)))

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        moved, self._moved, self._held = self._moved, None, None
        if moved is not None:
            self.placed.emit(moved)
        self.update()

    def event(self, event: QEvent | None) -> bool:
        """Esc gives up a drag or a pick, rather than a message."""
        is_escape = isinstance(event, QKeyEvent) and event.key() == _Key.Key_Escape
        if event and is_escape and event.type() == QEvent.Type.ShortcutOverride and (self.picking or self._held):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """The arrows move the chosen layer, and with Shift its bottom right corner."""
        assert event is not None
        if event.key() == _Key.Key_Escape:
            self._moved = self._held = None
            self.picked.emit(None)
        elif event.key() in _ARROWS and (current := self._current):
            grip = (1, 1) if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else (0, 0)
            self.placed.emit(
                dragged(current.layer.box, grip, [_NUDGE * way for way in _ARROWS[event.key()]], free=True)
            )
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self._size.isEmpty():
            return
        now, area, current = colours(), self.area(), self._current
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(area, QColor(now.hover))
            if self._print is not None:
                painter.drawImage(area, self._print)
            painter.setPen(QPen(QColor(now.faint), 1))
            painter.drawRect(area)
            for each in self._shown:
                if not (self.picking and each is current):
                    self._draw_layer(painter, each)
            if current and self.picking:  # In front of all, and with the colour that is to go.
                self._draw_layer(painter, replace(current, picture=current.unkeyed))
            if self._moved:  # The print's edge shows through the layers.
                painter.setPen(QPen(QColor(now.link), 1, Qt.PenStyle.DashLine))
                painter.drawRect(area)
            if current:
                self._draw_grips(painter, self._rect(current))

    @property
    def _current(self) -> Shown | None:
        return next((each for each in self._shown if each.place == self._place), None)

    def _rect(self, shown: Shown) -> QRectF:
        return self.rect_of(self._moved if self._moved and shown.place == self._place else shown.layer.box)

    def _layer_at(self, at: QPointF) -> Shown | None:
        """The chosen one comes first where it is wholly hidden, or it could never be dragged out."""
        under = [each for each in reversed(self._shown) if self._rect(each).contains(at)]
        current = self._current
        if current and current in under and self._rect(under[0]).contains(self._rect(current)):
            return current
        return next(iter(under), None)

    def _grip_at(self, at: QPointF) -> Grip | None:
        if (current := self._current) is None:
            return None
        rect = self._rect(current)
        reach = min(_GRIP_PX, max(min(rect.width(), rect.height()) / 3, 3))  # A small one can still be moved.
        return next((grip for grip in GRIPS if QLineF(_point_of(rect, grip), at).length() <= reach), None)

    def _colour_at(self, at: QPointF) -> str | None:
        current = self._current
        if current is None or (picture := current.unkeyed) is None or not self._rect(current).contains(at):
            return None
        if not (lies := _fitted(picture, self._rect(current), current.layer.fit)).contains(at):
            return None
        x, y = (
            (at.x() - lies.x()) / lies.width() * picture.width(),
            (at.y() - lies.y()) / lies.height() * picture.height(),
        )
        patch = picture.copy(QRectF(x - _PICK_PX / 2, y - _PICK_PX / 2, _PICK_PX, _PICK_PX).toRect() & picture.rect())
        return patch.scaled(1, 1, transformMode=Qt.TransformationMode.SmoothTransformation).pixelColor(0, 0).name()

    def _draw_layer(self, painter: QPainter, shown: Shown) -> None:
        rect, now = self._rect(shown), colours()
        painter.save()
        painter.setClipRect(rect)
        if shown.picture is not None:
            painter.drawImage(_fitted(shown.picture, rect, shown.layer.fit), shown.picture)
        else:
            ground = QColor(now.alarm if shown.failed else now.selected)
            ground.setAlpha(205)
            painter.fillRect(rect, ground)
            side = min(0.5 * rect.width(), 0.5 * rect.height(), 64)
            emblem = QRectF(rect.center() - QPointF(side / 2, 0.7 * side), QSizeF(side, side))
            (self._cube if shown.layer.is_3d else self._blank).paint(painter, emblem.toRect())
            name = painter.fontMetrics().elidedText(
                shown.layer.file.name, Qt.TextElideMode.ElideMiddle, int(rect.width())
            )
            painter.setPen(QColor(now.poor if shown.failed else now.text))
            painter.drawText(rect.adjusted(0, emblem.bottom() - rect.top(), 0, 0), Qt.AlignmentFlag.AlignHCenter, name)
        painter.restore()

    def _draw_grips(self, painter: QPainter, rect: QRectF) -> None:
        for colour, width in ("white", 3.5), (colours().accent, 1.5):  # One shows on any picture.
            painter.setPen(QPen(QColor(colour), width))
            painter.drawRect(rect)
        painter.setBrush(QColor("white"))
        for grip in () if self.picking else GRIPS:
            painter.drawRoundedRect(QRectF(_point_of(rect, grip) - QPointF(4, 4), QSizeF(8, 8)), 2, 2)


def _point_of(rect: QRectF, grip: Grip) -> QPointF:
    return rect.center() + QPointF(grip[0] * rect.width() / 2, grip[1] * rect.height() / 2)


def _fitted(picture: QImage, rect: QRectF, fit: str) -> QRectF:
    ways = Qt.AspectRatioMode
    way = {"cover": ways.KeepAspectRatioByExpanding, "contain": ways.KeepAspectRatio}.get(fit, ways.IgnoreAspectRatio)
    fitted = QRectF(QPointF(), QSizeF(picture.size()).scaled(rect.size(), way))
    fitted.moveCenter(rect.center())
    return fitted


def _cursor_for(grip: Grip | None) -> Qt.CursorShape:
    if grip is None or grip == (0, 0):
        return _Cursor.SizeAllCursor if grip else _Cursor.ArrowCursor
    if all(grip):
        return _Cursor.SizeFDiagCursor if grip[0] == grip[1] else _Cursor.SizeBDiagCursor
    return _Cursor.SizeHorCursor if grip[0] else _Cursor.SizeVerCursor
