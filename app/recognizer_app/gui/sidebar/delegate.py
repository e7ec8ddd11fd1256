"""A row of the list, as it is drawn and clicked."""

from PyQt6.QtCore import QEvent, QModelIndex, QObject, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPainterPath, QPen
from PyQt6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from recognizer import format_length
from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.theme import colours, verdict_colour
from recognizer_app.gui.kit.widgets import SWITCH_SIZE, draw_switch, format_bytes, tooltip
from recognizer_app.gui.sidebar.rows import Row, RowList, name_of
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.queue import Job
from recognizer_app.gui.state.targets import Target

_PAD = 8
_Line = tuple[str, str]  # Text, and its colour.


class RowDelegate(QStyledItemDelegate):
    """A thumbnail, three lines and a switch or, while it is queued, a cross that cancels it.

    A green ring shows that a target is in view, and a bar at the left joins look-alikes.
    """

    def __init__(self, context: Context, view: RowList) -> None:
        super().__init__(view)
        self._context, self._view, self._rows = context, view, view.rows
        self._cross, self._blank = icon("close"), icon("picture")
        self._pressed: Row | None = None  # The row on whose switch the button went down.
        if (viewport := view.viewport()) is not None:
            viewport.installEventFilter(self)

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(0, max(3 * option.fontMetrics.height() + 4, 52) + 2 * _PAD)

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        assert painter is not None
        row, cell = self._rows.shown[index.row()], QRectF(option.rect)
        job = self._context.trainer.job_of(row)
        if isinstance(row, Target):
            self._context.previews.glance(row)
            self._context.critic.score(row)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        _draw_ground(painter, cell, option.state)
        if row is self._view.receiver:
            painter.setPen(QPen(QColor(colours().link), 2, Qt.PenStyle.DashLine))
            painter.setBrush(QColor(colours().selected))
            painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 8, 8)
        self._draw_bracket(painter, cell, index.row())
        if job is not None:
            self._cross.paint(painter, _switch_in(cell).toRect())
        elif isinstance(row, Target):
            draw_switch(painter, _switch_in(cell), row.entry.enabled)
            painter.setOpacity(1 if row.entry.enabled else 0.6)
        side = cell.height() - 2 * _PAD
        self._draw_thumbnail(painter, QRectF(cell.x() + _PAD, cell.y() + _PAD, side, side), row)
        words = cell.adjusted(side + 2 * _PAD + 2, _PAD, -SWITCH_SIZE.width() - _PAD - 4, -_PAD)
        _draw_lines(painter, words, option.font, [(name_of(row), colours().text), *self.lines_about(row)])
        if job is not None and job.progress is not None and not job.problem:
            _draw_progress(painter, QRectF(words.left(), words.bottom() - 10, words.width(), 4), job.progress.fraction)
        painter.restore()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """A click on a switch or a cross is kept from the view, which would select that row."""
        if not isinstance(event, QMouseEvent):
            return False
        if event.type() == QEvent.Type.MouseMove or event.button() != Qt.MouseButton.LeftButton:
            return self._pressed is not None
        index = self._view.indexAt(event.pos())
        near = _switch_in(QRectF(self._view.visualRect(index))).adjusted(-6, -12, 8, 12).contains(event.position())
        row = self._rows.shown[index.row()] if index.isValid() and near else None
        if event.type() != QEvent.Type.MouseButtonRelease:
            self._pressed = row
            return row is not None
        pressed, self._pressed = self._pressed, None
        if row is not None and row is pressed:
            if (job := self._context.trainer.job_of(row)) is not None:
                self._context.trainer.cancel([job])
            elif isinstance(row, Target):
                self._context.history.switch([row])
        return pressed is not None

    def helpEvent(
        self, event: QHelpEvent | None, view: QAbstractItemView | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> bool:
        if event is None or not index.isValid():
            return False
        row = self._rows.shown[index.row()]
        if event.pos().x() <= _switch_in(QRectF(option.rect)).left():
            text = row.problem or name_of(row)
        else:
            text = "Cancel its training" if self._context.trainer.job_of(row) else "Whether to look for it (Ctrl+L)"
        QToolTip.showText(event.globalPos(), tooltip(text), view)
        return True

    def lines_about(self, row: Row) -> tuple[_Line, _Line]:
        now, job = colours(), self._context.trainer.job_of(row)
        if job is not None and job.problem:
            return ("Cannot be trained", now.poor), ("", now.muted)
        if job is not None or isinstance(row, Job):
            return ("Training…" if job and job.progress else "Waiting", now.muted), ("", now.muted)
        if row.problem:
            return ("Cannot be loaded", now.poor), ("", now.muted)
        entry, family = row.entry, self._rows.family_of(row)
        rating = f"{entry.verdict.capitalize()} · {entry.score}", verdict_colour(entry.verdict)
        if self._context.targets.is_unsaved(row):
            note = "Not saved", now.poor
        elif entry.duplicate and sum(kin.entry.duplicate for kin in family) > 1:
            note = "Duplicate", now.fair
        elif family:
            note = f"Look-alike {family.index(row) + 1} of {len(family)}", now.link
        else:
            size = entry.content.summary or (format_bytes(row.file_bytes) if row.file_bytes else "")
            note = " · ".join(filter(None, (format_length(entry.width_m) if entry.width_m else "", size))), now.muted
        return ("Rating…", now.muted) if entry.score is None else rating, note

    def _draw_bracket(self, painter: QPainter, cell: QRectF, place: int) -> None:
        shown = self._rows.shown
        if family := self._rows.family_of(shown[place]):
            above, below = (0 <= i < len(shown) and shown[i] in family for i in (place - 1, place + 1))
            bar = QRectF(cell.x() + 1, cell.y(), 3, cell.height()).adjusted(
                0, _PAD * (not above), 0, -_PAD * (not below)
            )
            painter.fillRect(bar, QColor(colours().link))

    def _draw_thumbnail(self, painter: QPainter, square: QRectF, row: Row) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(square, 6, 6)
        painter.fillPath(outline, QColor(colours().line))
        if isinstance(row, Job):
            self._blank.paint(painter, square.adjusted(14, 14, -14, -14).toRect())
        elif row.thumbnail is not None:
            painter.save()
            painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
            painter.drawImage(square, row.thumbnail)
            painter.restore()
        in_view = isinstance(row, Target) and row.in_view
        painter.strokePath(outline, QPen(QColor(colours().good), 3) if in_view else QPen(QColor(colours().line), 1))


def _switch_in(cell: QRectF) -> QRectF:
    size = QSizeF(SWITCH_SIZE)
    return QRectF(
        cell.right() - _PAD - size.width(), cell.center().y() - size.height() / 2, size.width(), size.height()
    )


def _draw_ground(painter: QPainter, cell: QRectF, state: QStyle.StateFlag) -> None:
    if state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
        focused = state & QStyle.StateFlag.State_HasFocus
        painter.setPen(QPen(QColor(colours().link)) if focused else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(colours().selected if state & QStyle.StateFlag.State_Selected else colours().hover))
        painter.drawRoundedRect(cell.adjusted(0.5, 1.5, -0.5, -1.5), 8, 8)


def _draw_progress(painter: QPainter, track: QRectF, fraction: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    for colour, share in (colours().faint, 1.0), (colours().accent, fraction):
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(track.adjusted(0, 0, (share - 1) * track.width(), 0), 2, 2)


def _draw_lines(painter: QPainter, area: QRectF, font: QFont, lines: list[_Line]) -> None:
    height = area.height() / len(lines)
    for index, (text, colour) in enumerate(lines):
        styled = QFont(font)
        styled.setWeight(QFont.Weight.Normal if index else QFont.Weight.DemiBold)
        styled.setPointSizeF(font.pointSizeF() * (0.92 if index else 1))
        painter.setFont(styled)
        painter.setPen(QColor(colour))
        cut = Qt.TextElideMode.ElideRight if index else Qt.TextElideMode.ElideMiddle  # A folder's names start alike.
        text = QFontMetrics(styled).elidedText(" ".join(text.split()), cut, int(area.width()))
        line = QRectF(area.x(), area.y() + index * height, area.width(), height)
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)
