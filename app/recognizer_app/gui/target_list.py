"""The list of targets, as it is drawn."""

from PyQt6.QtCore import QAbstractItemModel, QEvent, QModelIndex, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen
from PyQt6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from recognizer import format_length
from recognizer_app.gui.kit.theme import colours, verdict_colour
from recognizer_app.gui.kit.widgets import SWITCH_SIZE, draw_switch, format_bytes, tooltip
from recognizer_app.gui.state.targets import Target, Targets

_PAD = 8


class TargetRow(QStyledItemDelegate):
    """A thumbnail, the name, the rating, the size and a switch. A green ring shows that the target is in view."""

    def __init__(self, targets: Targets, parent: QAbstractItemView) -> None:
        super().__init__(parent)
        self._targets = targets

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(0, max(3 * option.fontMetrics.height() + 4, 52) + 2 * _PAD)

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        assert painter is not None
        target, cell = self._targets.all[index.row()], QRectF(option.rect)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
            selected = option.state & QStyle.StateFlag.State_Selected
            focused = option.state & QStyle.StateFlag.State_HasFocus
            painter.setPen(QPen(QColor(colours().link)) if focused else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(QColor(colours().selected if selected else colours().hover))
            painter.drawRoundedRect(cell.adjusted(0.5, 1.5, -0.5, -1.5), 8, 8)
        draw_switch(painter, _switch_in(cell), target.entry.enabled)
        painter.setOpacity(1 if target.entry.enabled else 0.6)
        side = cell.height() - 2 * _PAD
        _draw_thumbnail(painter, QRectF(cell.x() + _PAD, cell.y() + _PAD, side, side), target)
        words = cell.adjusted(side + 2 * _PAD + 2, _PAD, -SWITCH_SIZE.width() - _PAD - 4, -_PAD)
        _draw_lines(painter, words, option.font, _lines_about(target))
        painter.restore()

    def editorEvent(
        self, event: QEvent | None, model: QAbstractItemModel | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> bool:
        if isinstance(event, QMouseEvent):
            on_switch = _switch_in(QRectF(option.rect)).adjusted(-6, -12, 8, 12).contains(event.position())
            handled = on_switch and event.button() == Qt.MouseButton.LeftButton
            flip = handled and event.type() == QEvent.Type.MouseButtonRelease
        else:
            handled = flip = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Space
        if flip:
            target = self._targets.all[index.row()]
            self._targets.edit(target, enabled=not target.entry.enabled)
        return handled

    def helpEvent(
        self, event: QHelpEvent | None, view: QAbstractItemView | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> bool:
        if event is None or not index.isValid():
            return False
        target = self._targets.all[index.row()]
        on_switch = event.pos().x() > _switch_in(QRectF(option.rect)).left()
        text = "Whether to look for this target (Space)" if on_switch else target.problem or target.entry.name
        QToolTip.showText(event.globalPos(), tooltip(text), view)
        return True


def _switch_in(cell: QRectF) -> QRectF:
    size = QSizeF(SWITCH_SIZE)
    return QRectF(
        cell.right() - _PAD - size.width(), cell.center().y() - size.height() / 2, size.width(), size.height()
    )


def _lines_about(target: Target) -> list[tuple[str, str]]:
    entry, now = target.entry, colours()
    if target.loaded is None:
        state = ("Cannot be loaded", now.poor) if target.problem else ("Loading…", now.muted)
        return [(entry.name, now.text), state, ("", now.muted)]
    rating = f"{entry.verdict.capitalize()} · {entry.score}", verdict_colour(entry.verdict)
    size = format_bytes(target.loaded.file_bytes) + (f" · {format_length(entry.width_m)}" if entry.width_m else "")
    return [
        (entry.name, now.text),
        ("Rating…", now.muted) if entry.score is None else rating,
        ("Not saved", now.poor) if target.unsaved else (size, now.muted),
    ]


def _draw_lines(painter: QPainter, area: QRectF, font: QFont, lines: list[tuple[str, str]]) -> None:
    height = area.height() / len(lines)
    for index, (text, colour) in enumerate(lines):
        styled = QFont(font)
        styled.setWeight(QFont.Weight.Normal if index else QFont.Weight.DemiBold)
        styled.setPointSizeF(font.pointSizeF() * (0.92 if index else 1))
        painter.setFont(styled)
        painter.setPen(QColor(colour))
        text = QFontMetrics(styled).elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, int(area.width()))
        line = QRectF(area.x(), area.y() + index * height, area.width(), height)
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)


def _draw_thumbnail(painter: QPainter, square: QRectF, target: Target) -> None:
    outline = QPainterPath()
    outline.addRoundedRect(square, 6, 6)
    painter.fillPath(outline, QColor(colours().line))
    if target.loaded is not None:
        image = target.loaded.thumbnail
        side = min(image.width(), image.height())
        painter.save()
        painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
        painter.drawImage(square, image, QRectF((image.width() - side) / 2, (image.height() - side) / 2, side, side))
        painter.restore()
    painter.strokePath(outline, QPen(QColor(colours().good), 3) if target.in_view else QPen(QColor(colours().line), 1))
