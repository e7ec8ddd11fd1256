"""The rows of the list: the targets that match the search, look-alikes together, and then the training queue."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from PyQt6.QtCore import QItemSelection, QItemSelectionModel, QModelIndex, QObject, QPoint, QStringListModel, Qt
from PyQt6.QtWidgets import QListView

from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.queue import Job
from recognizer_app.gui.state.targets import Target

Row = Target | Job


def name_of(row: Row) -> str:
    return row.name if isinstance(row, Job) else row.entry.name


class Rows(QStringListModel):
    """Its strings are blank, and only count the rows: Qt would call a `rowCount` in Python once for each."""

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._targets, self._trainer = context.targets, context.trainer
        self.search = ""
        self.shown: list[Row] = []
        self.places: dict[Row, int] = {}
        self.families: dict[int, list[Target]] = {}  # Those of two or more, by number.

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.shown[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole and isinstance(row, Target):
            return Qt.CheckState.Checked if row.entry.enabled else Qt.CheckState.Unchecked
        return name_of(row) if role == Qt.ItemDataRole.DisplayRole else None

    def family_of(self, row: Row) -> list[Target]:
        """Return a target and its look-alikes, or nothing if it has none."""
        return self.families.get(row.entry.family or 0, []) if isinstance(row, Target) else []

    def refill(self) -> None:
        """A family stands where its first member would. A row matches if its name holds every word of the search."""
        groups: dict[object, list[Target]] = {}
        for target in self._targets.all:
            groups.setdefault(target.entry.family or target, []).append(target)
        self.families = {key: group for key, group in groups.items() if isinstance(key, int) and len(group) > 1}
        rows: list[Row] = [target for group in groups.values() for target in group]
        rows += [job for job in (*self._trainer.failures, *self._trainer.jobs) if job.target is None]
        for word in self.search.casefold().split():
            rows = [row for row in rows if word in name_of(row).casefold()]
        self.shown, self.places = rows, {row: place for place, row in enumerate(rows)}
        self.setStringList([""] * len(rows))


class RowList(QListView):
    """Whatever comes and goes, the selection and the rows on show stay as the user left them."""

    selection_changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.rows = Rows(context, self)
        self.receiver: Row | None = None  # The one that would get what is being dragged.
        self.setObjectName("targets")
        self.setAccessibleName("Targets")
        self.setModel(self.rows)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setMouseTracking(True)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        selection, viewport = self.selectionModel(), self.viewport()
        assert selection is not None
        assert viewport is not None
        self._selection = selection
        self._heirs: dict[Row, Row] = {}  # Finished jobs, and their targets.
        selection.selectionChanged.connect(self.selection_changed)
        selection.currentChanged.connect(self.selection_changed)
        targets, trainer = context.targets, context.trainer
        for change in targets.list_changed, trainer.jobs_changed:
            change.connect(self.refill)
        for change in targets.changed, targets.repainted, trainer.progressed:
            change.connect(lambda *_: viewport.update())
        trainer.finished.connect(self._heirs.__setitem__)
        self.refill()

    @property
    def current(self) -> Row | None:
        index = self.currentIndex()
        return self.rows.shown[index.row()] if index.isValid() else None

    @property
    def selected(self) -> list[Row]:
        spans = self._selection.selection()
        places = {place for i in range(len(spans)) for place in range(spans[i].top(), spans[i].bottom() + 1)}
        return [self.rows.shown[place] for place in sorted(places)]

    def row_at(self, point: QPoint) -> Row | None:
        """Return the row at a point of the window."""
        viewport, window = self.viewport(), self.window()
        assert viewport is not None
        inner = viewport.mapFrom(window, point)
        is_on = self.isVisible() and viewport.rect().contains(inner) and self.indexAt(inner).isValid()
        return self.rows.shown[self.indexAt(inner).row()] if is_on else None

    def set_receiver(self, row: Row | None) -> None:
        if row is not self.receiver and (viewport := self.viewport()) is not None:
            self.receiver = row
            viewport.update()

    def select(self, rows: Sequence[Row]) -> None:
        """Select the rows, and scroll to the first."""
        if places := sorted(self.rows.places[row] for row in rows if row in self.rows.places):
            self._select(places, places[0])
            self.scrollTo(self.currentIndex())
            self.selection_changed.emit()

    def search(self, text: str) -> None:
        """Show only the rows that match. If the current one does not, the first takes its place."""
        current, self.rows.search = self.current, text
        self.refill()
        if current not in self.rows.places:
            self.select(self.rows.shown[:1])
        self.scrollTo(self.currentIndex())

    def refill(self) -> None:
        top, bar = self.indexAt(QPoint(1, 1)), self.verticalScrollBar()
        assert bar is not None
        top_row, top_y = (self.rows.shown[top.row()], self.visualRect(top).top()) if top.isValid() else (None, 0)
        selected, current, place = self.selected, self.current, self.currentIndex().row()
        self.rows.refill()
        self.executeDelayedItemsLayout()

        def place_of(row: Row | None) -> int | None:
            return None if row is None else self.rows.places.get(self._heirs.get(row, row))

        places = sorted(found for row in selected if (found := place_of(row)) is not None)
        if (now := place_of(current)) is None:  # It has gone, and its neighbour steps in.
            now = places[0] if places else max(min(place - len(selected) + 1, len(self.rows.shown) - 1), 0)
            places = places or [now]
        if self.rows.shown:
            self._select(places, now)
        if (top_place := place_of(top_row)) is not None:
            bar.setValue(bar.value() + self.visualRect(self.rows.index(top_place)).top() - top_y)
        self._heirs.clear()
        self.selection_changed.emit()

    def _select(self, places: list[int], current: int) -> None:
        spans = QItemSelection()
        for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0]):
            span = [place for _, place in run]
            spans.select(self.rows.index(span[0]), self.rows.index(span[-1]))
        self.blockSignals(True)
        self.setAutoScroll(False)
        self._selection.setCurrentIndex(self.rows.index(current), QItemSelectionModel.SelectionFlag.NoUpdate)
        self._selection.select(spans, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.setAutoScroll(True)
        self.blockSignals(False)
