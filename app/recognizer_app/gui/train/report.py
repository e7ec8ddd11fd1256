"""What training made of a target: its keypoints, its rating and its compression."""

from collections.abc import Callable

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QFrame, QSizePolicy, QStackedWidget, QWidget

from recognizer import Model, Rating, TradeOff
from recognizer_app.gui.kit.pictures import PictureView
from recognizer_app.gui.kit.plots import TradeOffPlot
from recognizer_app.gui.kit.theme import verdict_colour
from recognizer_app.gui.kit.widgets import (
    Facts,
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
from recognizer_app.gui.state.store import Entry
from recognizer_app.gui.state.targets import Loaded, Target

_RATING_FACTS = {
    "Steepest tilt": "The target is still found when it is turned this far from the camera",
    "Smallest width": "The target is still found when it is this wide in the frame",
}
_SIZE_FACTS = {
    "Dense": "Every leaf's value for every keypoint, in 32-bit floats",
    "Quantised": "The same table, at a few bits a value",
    "Sparse": "Only the entries that earn their place. This is what is in memory.",
    "File": "Packed, with the picture and the keypoints",
    "Held-out error": "The share of unseen patches that get the wrong keypoint",
    "λ": "The least worth that an entry must have. λ₀ drops only what no training view needed.",
}


def rate_colour(rate: float) -> QColor:
    """From red, for a keypoint that is never recognised, to green. It also gets lighter, for any colour vision."""
    return QColor.fromHsvF(0.36 * rate**1.5, 0.9 - 0.3 * rate, 0.85 + 0.15 * min(2 * rate, 1))


class KeypointView(PictureView):
    def __init__(self) -> None:
        super().__init__("Keypoints on the target's picture")
        self.model: Model | None = None

    def decorate(self, painter: QPainter) -> None:
        if self.model is None:
            return
        area, keypoints = self.area(), self.model.keypoints
        painter.fillRect(area, QColor(0, 0, 0, 50))
        painter.setPen(QPen(QColor(0, 0, 0, 170), 1))
        every = len(keypoints) // 1000 + 1  # More would hide the picture, and be slow to draw.
        xy = (keypoints.xy[::every] + 0.5) / self.model.size * (area.width(), area.height()) + (area.x(), area.y())
        for (x, y), rate in zip(xy.tolist(), keypoints.rates[::every].tolist(), strict=True):
            painter.setBrush(rate_colour(rate))
            painter.drawEllipse(QRectF(x - 3, y - 3, 6, 6))


class _Scale(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(70, 8)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        gradient = QLinearGradient(0, 0, self.width(), 0)
        gradient.setStops([(step / 8, rate_colour(step / 8)) for step in range(9)])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(gradient)
            painter.drawRoundedRect(self.rect(), 4, 4)


class Report(QWidget):
    def __init__(self, train_again: Callable[[], object]) -> None:
        super().__init__()
        self._target: Target | None = None
        self._drawn: tuple[Loaded | None, Rating | None, bool, int | None] | None = None
        self.keypoints, self.plot = KeypointView(), TradeOffPlot()
        self.verdict, self.advice = Line("title"), label(wrap=True)
        self.holds, self.sizes = Facts(_RATING_FACTS), Facts(_SIZE_FACTS)
        self._count, self._hint = label(style="heading"), label(style="muted")
        tip = "Tint the picture green where it has detail, and red where it is plain"
        self.detail = Switch("Show detail", lambda _: self.show_target(self._target), tip)
        self._no_plot = label(style="muted", wrap=True, centred=True)
        self._again = button("Train again", train_again)
        self._plots = QStackedWidget()
        self._plots.addWidget(box(column(None, self._no_plot, row(None, self._again, None), None, margin=12)))
        self._plots.addWidget(self.plot)
        top = row(self._picture_card(), self._rating_card(), gap=12)
        layout = column(top, self._compression_card(), gap=12)
        layout.setStretch(0, 4)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    def show_target(self, target: Target | None, *, trainable: bool | None = None) -> None:
        self._target = target
        if trainable is not None:
            self._again.setVisible(trainable)
            offer = "Train this target again to see its size against its error, and to pick another size."
            self._no_plot.setText(offer if trainable else "Another size can be picked only when training a picture.")
        if target is None or (loaded := target.loaded) is None:
            return
        self._show_rating(target.entry, target.rating)
        if self._drawn == (drawn := (loaded, target.rating, self.detail.isChecked(), target.job)):
            return
        self._drawn = drawn
        coverage = target.rating.coverage if target.rating and self.detail.isChecked() else None
        self.keypoints.model = loaded.model
        self.keypoints.show_picture(loaded.picture if coverage is None else coverage)
        self._count.setText(f"{len(loaded.model.keypoints)} KEYPOINTS")
        self._show_compression(loaded, target.curve)

    def _picture_card(self) -> QFrame:
        legend = label("Recognised: never", "muted"), _Scale(), label("always", "muted")
        return box(column(row(self._count, None, *legend, gap=6), self.keypoints, margin=14), "card")

    def _rating_card(self) -> QFrame:
        self.verdict.setToolTip("The share of hard, unseen views in which the target is found")
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.advice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        items = label("RATING", "heading"), self.verdict, self.holds, scrolled(self.advice), self.detail
        return sized(box(column(*items, margin=14), "card"), max(300, 20 * self.fontMetrics().height()))

    def _compression_card(self) -> QFrame:
        sizes = sized(box(column(4, self.sizes, None)), max(230, 15 * self.fontMetrics().height()))
        body = row(sizes, self._plots, gap=24)
        return box(column(row(label("COMPRESSION", "heading"), None, self._hint), body, margin=14), "card")

    def _show_rating(self, entry: Entry, rating: Rating | None) -> None:
        """The list remembers the score, which is shown while the rest of the rating is made."""
        self.detail.setEnabled(rating is not None)
        self.verdict.ink = verdict_colour(entry.verdict)
        self.verdict.setText(f"{entry.verdict.capitalize()} · {entry.score} of 100" if entry.verdict else "Rating…")
        facts: dict[str, str] = {}
        advice = ""
        if rating is not None:
            facts |= {"Steepest tilt": f"{rating.max_tilt_degrees}°"} if rating.max_tilt_degrees else {}
            facts |= {"Smallest width": f"{rating.min_width_px} px"} if rating.min_width_px else {}
            advice = "\n\n".join(each.text for each in rating.advice) or (
                "Nothing to improve. Print it, or show it on a screen, and hold it up to the camera."
                if rating.verdict == "good"
                else "It is found best near and face on. A picture with more sharp, varied detail would do better."
            )
        self.holds.set(facts)
        self.advice.setText(advice)

    def _show_compression(self, loaded: Loaded, curve: list[TradeOff]) -> None:
        summary = loaded.model.summary
        error = 1 - summary.recognition_rate
        self.sizes.set(
            {
                "Dense": format_bytes(summary.dense_bytes),
                "Quantised": format_bytes(summary.quantised_bytes),
                "Sparse": format_bytes(summary.sparse_bytes),
                "File": format_bytes(loaded.file_bytes),
                "Held-out error": f"{error:.1%}",
                "λ": f"{summary.lambda_:,.0f} (λ₀ is {summary.lambda_0:,.0f})",
            }
        )
        self._plots.setCurrentIndex(bool(curve))
        self._hint.setText("Click a point to use that size" if curve else "")
        if curve:
            self.plot.show_curve(curve, TradeOff(summary.lambda_, summary.sparse_bytes, error))
