"""What training made of a target: the answers first, then its file's size, and the details for those who ask."""

from dataclasses import replace

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QResizeEvent
from PyQt6.QtWidgets import QBoxLayout, QFrame, QSizePolicy, QWidget

from recognizer_app.gui.ferns.dialog import FernsDialog
from recognizer_app.gui.ferns.keypoints import KeypointView, best_keypoint, legend
from recognizer_app.gui.kit.plots import SizePlot
from recognizer_app.gui.kit.theme import verdict_colour
from recognizer_app.gui.kit.widgets import (
    Facts,
    Item,
    Line,
    Switch,
    box,
    button,
    column,
    format_bytes,
    label,
    row,
    scrolled,
    sized,
)
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.previews import Opened
from recognizer_app.gui.state.targets import Target
from recognizer_app.gui.train import answers
from recognizer_app.services.messages import Size

_DETAILS = {
    "Keypoints": "The corners of the picture that the ferns have learned",
    "Held-out error": "The share of unseen patches that get the wrong keypoint",
    "λ": "The least worth that an entry must have. λ₀ drops only what no training view needed.",
    "Sparsity": "The share of the table that is left out",
    "Dense": "Every leaf's value for every keypoint, in 32-bit floats",
    "Quantised": "The same table, at a few bits a value",
    "Sparse": "Only the entries that earn their place. This is what is in memory.",
}
_PLOT_HEIGHT = 150
_PLAIN_SIDE, _DOTTED_SIDE = 200, 320  # The picture's least height, where its width allows. The page scrolls instead.
_CARD_EDGES = 54  # The margins of the picture's card, the gap beside it, and a scroll bar.


class Report(QWidget):
    def __init__(self, context: Context, set_width: QAction, set_overlay: QAction, *options: Item) -> None:
        super().__init__()
        self._context = context
        self._shown: tuple[Target, Opened] | None = None
        self._drawn: object = None
        self.picture, self.plot, self.facts = KeypointView(), SizePlot(), Facts(_DETAILS)
        self.works, self.reach, self.file, self.overlay = Line("title"), Line("title"), Line("strong"), Line()
        self.works_why, self.reach_why = label(style="muted", wrap=True), label(style="muted", wrap=True)
        self.advice, self._size_hint = label(wrap=True), Line("muted", Qt.AlignmentFlag.AlignRight)
        tip = "Tint the picture green where it has detail, and red where it is plain"
        self.tint = Switch("Show where it is plain", lambda _: self._draw(), tip)
        self.details = Switch("Details", lambda _: self._draw(), "The compression and the options")
        self.keypoints = Switch("Keypoints", lambda _: self._draw(), "Click one, to see how the ferns recognise it")
        self.picture.activated.connect(self._show_own_ferns)
        self._width = button("Set the printed width…", set_width.trigger)
        self._overlay = button("Choose…", set_overlay.trigger, "A picture or film to lay on the print")
        self._legend = legend()
        self._details = box(row(sized(self.facts, 270), column(*options, None), None, gap=28))
        self._answers = self._answers_card()
        self._pair = row(self._picture_card(), self._answers, gap=12)
        self._pair.setStretch(0, 1)
        self._top = box(self._pair)
        details = box(column(row(self.details, None), self._details, margin=14), "card")
        cards = column(self._top, self._size_card(), details, gap=12)
        cards.setStretchFactor(self._top, 1)
        self.setLayout(column(scrolled(box(cards))))

    def show_target(self, target: Target, opened: Opened) -> None:
        entry, rating = target.entry, target.rating
        resized = rating is None and self._shown is not None and self._shown[0] is target
        self._top.setMinimumHeight(self._top.height() if resized else 0)  # Or the plot would jump under the pointer.
        self._shown = target, opened
        resolution = self._context.targets.settings.resolution
        if layout := opened.model.layout:  # The reach follows from a can's diameter, and not from its label.
            entry = replace(entry, width_m=layout.extent[0])
        self.works.ink = lambda: verdict_colour(entry.verdict)
        for head, body, (headline, sentence) in (
            (self.works, self.works_why, answers.will_it_work(entry, rating)),
            (self.reach, self.reach_why, answers.how_far(entry, rating, resolution)),
        ):
            head.setText(headline)
            body.setText(sentence)
        self.advice.setText(answers.what_to_change(entry, rating, resolution))
        self._width.setVisible(entry.width_m is None)
        self.overlay.setText(f"Overlay: {entry.content.summary or 'none'}")
        self.tint.setEnabled(rating is not None)
        self._draw()

    def show_ferns(self, target: Target, opened: Opened) -> None:
        """Explain the keypoint that is chosen on the target's picture, or else its best."""
        on_show = self.picture.model is not None and self._shown is not None and self._shown[1].key == opened.key
        keypoint = self.picture.current if on_show else best_keypoint(opened.model)
        if not any(each.isVisible() for each in self.findChildren(FernsDialog)):  # After a second click.
            FernsDialog(self, self._context, target, opened, keypoint).open()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()

    def _show_own_ferns(self) -> None:
        if self._shown is not None:
            self.show_ferns(*self._shown)

    def _picture_card(self) -> QFrame:
        overlay = row(self.overlay, self._overlay)
        overlay.setStretchFactor(self.overlay, 1)
        ferns = button("See its ferns…", self._show_own_ferns, "How one keypoint is recognised, step by step (F6)")
        self.picture.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        return box(
            column(row(self.keypoints, None, ferns), self.picture, self._legend, self.tint, overlay, margin=14), "card"
        )

    def _answers_card(self) -> QFrame:
        layout = column(
            *(label("WILL IT WORK?", "heading"), self.works, self.works_why, 12),
            *(label("HOW FAR AWAY?", "heading"), self.reach, self.reach_why, row(self._width, None), 12),
            *(label("WHAT TO CHANGE", "heading"), self.advice, None),
            margin=14,
            gap=4,
        )
        return box(layout, "card")

    def _size_card(self) -> QFrame:
        self.plot.setFixedHeight(_PLOT_HEIGHT)
        head = row(label("FILE SIZE", "heading"), sized(self.file, 80), self._size_hint)
        head.setStretchFactor(self._size_hint, 1)
        return box(column(head, self.plot, margin=14), "card")

    def _fit(self) -> None:
        """Under its keypoints the picture needs room. If there is none beside the answers, they go below it."""
        if (image := self.picture.image) is None:
            return
        dotted, answers_width = self.keypoints.isChecked(), max(310, 20 * self.fontMetrics().height())
        side, aspect = _DOTTED_SIDE if dotted else _PLAIN_SIDE, image.height() / image.width()
        beside = self.width() - answers_width - _CARD_EDGES
        stacked = dotted and beside * aspect < side and beside < 2 * side
        self._pair.setDirection(QBoxLayout.Direction.TopToBottom if stacked else QBoxLayout.Direction.LeftToRight)
        self._answers.setMinimumWidth(answers_width)
        self._answers.setMaximumWidth(self.width() if stacked else answers_width)
        self.picture.setMinimumHeight(min(side, max(round((beside + stacked * answers_width) * aspect), 0)))

    def _draw(self) -> None:
        if self._shown is None:
            return
        target, opened = self._shown
        detailed, sizes = self.details.isChecked(), self._context.trainer.sizes_for(target)
        dotted = self.keypoints.isChecked()
        coverage = target.rating.coverage if target.rating and self.tint.isChecked() else None
        if self._drawn == (drawn := (opened, coverage is None, detailed, dotted, sizes)):
            return
        self._drawn, summary = drawn, opened.model.summary
        error = 1 - summary.recognition_rate
        self.picture.show_model(opened.model if dotted else None, opened.picture if coverage is None else coverage)
        self._legend.setVisible(dotted)
        self._details.setVisible(detailed)
        self._fit()
        self.file.setText(format_bytes(opened.file_bytes))
        self.plot.setVisible(sizes is not None)
        self.plot.show_curve(sizes or [], Size(summary.lambda_, opened.file_bytes, error))
        if sizes is not None:
            self._size_hint.setText("Click a point to use that size" if sizes else "Measuring other sizes…")
        else:
            trainable = self._context.targets.store.picture_path(target.entry)
            self._size_hint.setText("Train it again to choose another" if trainable else "")
        self.facts.set(
            {
                "Keypoints": f"{len(opened.model.keypoints):,}",
                "Held-out error": f"{error:.1%}",
                "λ": f"{summary.lambda_:,.0f} (λ₀ is {summary.lambda_0:,.0f})",
                "Sparsity": f"{summary.sparsity:.2%}",
                "Dense": format_bytes(summary.dense_bytes),
                "Quantised": format_bytes(summary.quantised_bytes),
                "Sparse": format_bytes(summary.sparse_bytes),
            }
        )
