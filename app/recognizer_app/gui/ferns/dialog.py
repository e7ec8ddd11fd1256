"""How the ferns recognise one keypoint, in three steps."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QBoxLayout, QDialog, QFrame, QSpinBox, QStackedWidget, QWidget

from recognizer import Explanation
from recognizer_app.aliases import Floats
from recognizer_app.gui.ferns.charts import TestsView, VoteChart
from recognizer_app.gui.ferns.keypoints import KeypointView, legend
from recognizer_app.gui.ferns.strips import BitStrip, ViewStrip
from recognizer_app.gui.kit.pictures import to_qimage
from recognizer_app.gui.kit.widgets import Item, Line, action, box, button, column, label, row, scrolled, tool
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.previews import Opened
from recognizer_app.gui.state.targets import Target

_SIZE, _SMALLEST = QSize(1240, 720), QSize(860, 480)
_COUNTING = "Counting its votes again…\nThe first time on a computer, that can take half a minute."
_RECOUNTED = (
    "The votes after compression are the model's own. It no longer holds those from before, so they were counted "
    "again, in views of its stored picture with the usual tilts and blur, and may differ from the originals."
)


class FernsDialog(QDialog):
    def __init__(self, parent: QWidget, context: Context, target: Target, opened: Opened, keypoint: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"The ferns of {target.entry.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workshop, self._listed, self._model = (
            context.trainer.workshop,
            context.targets.listed(target),
            opened.model,
        )
        self.explanation: Explanation | None = None
        self._asking = self._closed = False
        self.picture, self.views, self.tests, self.bits = KeypointView(), ViewStrip(), TestsView(), BitStrip()
        self.picture.show_model(opened.model, opened.picture)
        self.picture.choose(keypoint)
        self.keypoint = _counter("Keypoint", len(opened.model.keypoints), lambda n: self.picture.choose(n - 1))
        self.fern = _counter("Fern", opened.model.summary.ferns, lambda _: self._show_fern())
        self.rate, self.status = label(wrap=True), label(_COUNTING, "muted", wrap=True, centred=True)
        self.question, self.leaf, self._leaf_title = Line(), Line("strong"), Line("strong")
        self.leaf_charts = VoteChart("Before compression"), VoteChart("After")
        self.sum_charts = VoteChart("Before compression"), VoteChart("After")
        self._lay_out()
        self.picture.chosen.connect(self._ask)
        self.views.chosen.connect(self._show_fern)
        self.bits.chosen.connect(self._show_fern)
        self._ask()

    def done(self, result: int) -> None:
        self._closed = True
        super().done(result)

    def _lay_out(self) -> None:
        summary, count = self._model.summary, len(self._model.keypoints)
        what = f"The ferns have learned {count:,} keypoints. Click one, or use the arrow keys."
        left = column(
            *(label(what, "muted", wrap=True), self.picture, legend(), _stepper(self.keypoint), self.rate, None),
            *(label(_RECOUNTED, "fine", wrap=True), row(button("Close", self.reject), None)),
        )
        left.setStretchFactor(self.picture, 6)
        views = _step(
            "1. A CAMERA MAY SEE ITS PATCH IN MANY WAYS",
            f"Training made {summary.views:,} such views. These are new, and ✓ means recognised. Choose one.",
            self.views,
        )
        tests = _step(
            f"2. A FERN ASKS {summary.tests} QUESTIONS",
            "Each compares two pixels of the smoothed view. The pairs are the same for every patch"
            + ("." if self._model.pattern.upright else ", but turn with it."),
            *(_stepper(self.fern), self.tests, self.bits, self.question, self.leaf),
        )
        votes = _step(
            "3. THE ANSWERS PICK A LEAF, WHICH VOTES",
            "Each keypoint has a bar (▲ is this one), tall if its views reached the leaf in training. "
            "Compression drops the votes of least use.",
            *(self._leaf_title, *self.leaf_charts, label(f"All {summary.ferns} ferns, added up", "strong")),
            *self.sum_charts,
        )
        below = row(tests, votes)
        steps = column(views, below)
        self._screens = QStackedWidget()
        for screen in box(column(self.status, margin=12), "card"), scrolled(box(steps)):
            self._screens.addWidget(screen)
        layout = row(left, self._screens, margin=10, gap=10)
        for outer, shares in (steps, (0, 1)), (below, (1, 1)), (layout, (1, 3)):
            for place, share in enumerate(shares):
                outer.setStretch(place, share)
        self.setLayout(layout)
        self.setMinimumSize(_SMALLEST)
        parent = self.parentWidget()
        self.resize(_SIZE.boundedTo(window.size()) if parent and (window := parent.window()) else _SIZE)
        self.picture.setFocus()

    def _ask(self) -> None:
        """One question at a time: keypoints that are passed meanwhile are skipped."""
        keypoint = self.picture.current
        self.keypoint.setValue(keypoint + 1)
        self.rate.setText(f"Recognised in {self._model.keypoints.rates[keypoint]:.0%} of its held-out views.")

        def answered(outcome: Explanation | str) -> None:
            self._asking = False
            if self._closed:
                return
            self._show(outcome)
            if keypoint != self.picture.current:
                self._ask()

        if not self._asking:
            self._asking = True
            self._workshop.call(lambda shop: shop.explain(self._listed, keypoint), then=answered, otherwise=answered)

    def _show(self, outcome: Explanation | str) -> None:
        if isinstance(outcome, str) or not len(outcome.views):
            self.explanation = None
            self.status.setText(outcome if isinstance(outcome, str) else "No new view shows a corner at this keypoint.")
            self._screens.setCurrentIndex(0)
            return
        self.explanation, self.picture.patch_px = outcome, len(outcome.patch)
        right = outcome.votes.sum(axis=1).argmax(axis=1) == outcome.keypoint
        self.views.show_views(to_qimage(outcome.patch), list(zip(map(to_qimage, outcome.views), right, strict=True)))
        self.picture.update()
        self._screens.setCurrentIndex(1)
        self._show_fern()

    def _show_fern(self) -> None:
        if (shown := self.explanation) is None:
            return
        view, fern, own = self.views.current, self.fern.value() - 1, shown.keypoint
        grey, pixels, leaf = shown.smoothed[view].astype(float), shown.tests[view, fern], int(shown.leaves[view, fern])
        greys = [(first, second) for first, second in grey[pixels[..., 1], pixels[..., 0]].tolist()]
        self.bits.show_tests(greys)
        self.tests.show_tests(grey, pixels.astype(float), [a < b for a, b in greys], self.bits.current)
        a, b = greys[self.bits.current]
        digits = 0 if round(a) != round(b) else 2
        self.question.setText(f"Is A ({a:.{digits}f}) darker than B ({b:.{digits}f})? {'Yes: 1' if a < b else 'No: 0'}")
        self.leaf.setText(f"{leaf:0{len(greys)}b} is leaf {leaf} of {1 << len(greys)}")
        self._leaf_title.setText(f"Leaf {leaf} of fern {fern + 1}")

        tables = shown.dense_votes[view].astype(float), shown.votes[view].astype(float)
        for chart, table in zip(self.leaf_charts, tables, strict=True):
            count = np.count_nonzero(table[fern])
            caption = f"{count:,} vote{'' if count == 1 else 's'}"
            chart.show_votes(table[fern], 2**self._model.summary.bits - 1, own, caption)
        sums = [table.sum(axis=0) for table in tables]
        for chart, votes in zip(self.sum_charts, sums, strict=True):
            chart.show_votes(votes, float(np.max(sums)), own, _verdict(votes, own))


def _verdict(votes: Floats, own: int) -> str:
    if not votes.any():
        return "no votes"
    return "✓ it wins" if votes.argmax() == own else f"✗ {votes.argmax() + 1} wins"


def _step(title: str, text: str, *items: Item) -> QFrame:
    return box(column(label(title, "heading"), label(text, "muted", wrap=True), *items, margin=10, gap=4), "card")


def _counter(name: str, count: int, changed: Callable[[int], object]) -> QSpinBox:
    counter = QSpinBox()
    counter.setAccessibleName(name)
    counter.setRange(1, count)
    counter.setPrefix(f"{name} ")
    counter.setSuffix(f" of {count}")
    counter.setWrapping(True)
    counter.setKeyboardTracking(False)
    counter.setAlignment(Qt.AlignmentFlag.AlignCenter)
    counter.valueChanged.connect(changed)
    return counter


def _stepper(counter: QSpinBox) -> QBoxLayout:
    """The keyboard steps a counter with Up and Down, so Tab passes its buttons by."""
    name = counter.accessibleName().lower()
    back = tool(action(counter, f"Previous {name}", counter.stepDown, picture="left"))
    forward = tool(action(counter, f"Next {name}", counter.stepUp, picture="right"))
    for each in back, forward:
        each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    layout = row(back, counter, forward, gap=2)
    layout.setStretchFactor(counter, 1)
    return layout
