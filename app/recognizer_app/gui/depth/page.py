"""The Depth page: body parts in depth frames, by a forest that can be watched learning, and corrected."""

import time
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QMenu, QSlider, QStackedWidget, QWidget

from recognizer.io import Suffixes, write_picture
from recognizer_app.gui.depth.figures import side_by_side
from recognizer_app.gui.depth.painting import Easel, Legend
from recognizer_app.gui.kit.dialogs import Answer, ask, patterns
from recognizer_app.gui.kit.plots import LearningPlot
from recognizer_app.gui.kit.transport import Transport
from recognizer_app.gui.kit.widgets import (
    Chooser,
    Facts,
    Switch,
    action,
    box,
    button,
    column,
    fill,
    inspector,
    label,
    row,
    section,
    sized,
    tool,
)
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.queue import COMPILING
from recognizer_app.services.addresses import DEPTH
from recognizer_app.services.messages import FIGURE, Compiling, DepthView, Forest, Playback

_FRAME_FACTS = {
    "People": "How many are in view. Each keeps their number while they stay.",
    "Parts right": "The mean share of each part's pixels that is right. Only a rendered figure's truth is known.",
    "Time a frame": "To find the people, the parts and the joints",
}
_NO_FOREST = Forest("Bundled", 0, learning=False, unsaved=False, curve=[])


class DepthPage(QWidget):
    """Its service starts when the page is first opened, and its source rests while another page is on show."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.worker = worker = Worker(DEPTH, self)
        self.view: DepthView | None = None
        self.forest = _NO_FOREST
        self._resume = False
        self.easels = Easel("Depth"), Easel("Body parts")
        self.transport, self.legend = Transport(worker), Legend()
        self.facts, self.plot = Facts(_FRAME_FACTS), LearningPlot()
        self.skeleton = Switch("Skeleton", self.easels[0].show_bones, "Draw the joints and bones over the depth")
        self.skeleton.setChecked(True)
        self.easels[0].show_bones(True)
        self.snapshot = action(self, "S&napshot…", self._snapshot, "Ctrl+Shift+S", "Save both pictures", "snapshot")
        self.snapshot.setIconText("Snapshot")
        self.snapshot.setVisible(False)
        tip = "Teach the forest newly rendered people, while it labels"
        self.learning = Switch("Keep learning", lambda on: worker.call(lambda mode: mode.learn(on)), tip)
        tip = "Start a forest that knows nothing, and watch it learn"
        self.afresh = button("Learn from scratch", self._start_afresh, tip, style="primary")
        self._lay_out()
        self.transport.set_keys(False)
        for easel in self.easels:
            easel.touched.connect(lambda: worker.call(lambda mode: mode.pause(True)))
            easel.painted.connect(self._correct)
            self.legend.chosen.connect(easel.set_brush)
        worker.started.connect(self._begin)
        worker.happened.connect(self._hear)
        worker.failed.connect(context.banner.error)
        worker.crashed.connect(self._recover)
        self._recover()

    def set_active(self, active: bool) -> None:
        self.transport.set_keys(active)
        self.snapshot.setVisible(active)
        if active and self.worker.process is None:
            self.easels[1].set_caption("Starting…")
            self.worker.call(lambda mode: mode.open(FIGURE))
        elif active and self._resume:
            self._resume = False
            self.worker.call(lambda mode: mode.pause(False))
        elif not active and self.worker.process is not None and not self.transport.playback.paused:
            self._resume = True
            self.worker.call(lambda mode: mode.pause(True))

    def open_path(self, path: str) -> None:
        """Play depth files, or use the model in a .forest file."""
        if Path(path).suffix.lower() in (".forest", ".ferns"):
            self._replace_model(lambda: self.worker.call(lambda mode: mode.load(path)))
        elif path:
            self.worker.call(lambda mode: mode.open(path))

    def may_lose_model(self, after_saving: Callable[[], object]) -> bool:
        """Return whether the model may go now. If the user saves it instead, `after_saving` is called later."""
        if not self.forest.unsaved:
            return True
        question = "The depth model has learned something that is not saved.", "Save it first?"
        answer = ask(self, *question, Answer.Save, Answer.Discard)
        if answer == Answer.Save:
            self.worker.call(lambda mode: mode.learn(False))
            self._save(after_saving)
        return answer == Answer.Discard

    def _lay_out(self) -> None:
        files, kinds = self._context.files, patterns("Depth frames", Suffixes.DEPTH + Suffixes.REALSENSE)
        sources = fill(
            QMenu(self),
            action(self, "The Rendered &Figure", lambda: self.open_path(FIGURE)),
            action(self, "A RealSense &Camera", lambda: self.open_path("realsense")),
            None,
            action(self, "&Open a File or Recording…", lambda: self.open_path(files.open("Open depth frames", kinds))),
            action(self, "Open a Fol&der…", lambda: self.open_path(files.open_folder("Open depth frames"))),
        )
        self._source = Chooser(sources, "Choose a depth camera or files", "figure")
        headed = (
            column(label(easel.accessibleName().upper(), "heading", centred=True), easel, gap=4)
            for easel in self.easels
        )
        pictures = row(*headed, gap=12)
        top = row(self._source, None, tool(self.snapshot, text=True))
        middle = column(top, pictures, self.transport, self._learning_card(), margin=12)
        middle.setStretchFactor(pictures, 1)
        self.setLayout(row(middle, self._side_panel(), gap=0))

    def _learning_card(self) -> QFrame:
        kinds = patterns("Forests", [".forest"])
        models = fill(
            QMenu(self),
            action(
                self,
                "The &Bundled Model",
                lambda: self._replace_model(lambda: self.worker.call(lambda mode: mode.load(None))),
            ),
            action(self, "&Open a Model…", lambda: self.open_path(self._context.files.open("Open a model", kinds))),
            None,
            action(self, "&Save the Model…", self._save),
        )
        self._model, self._frames = Chooser(models, "Open or save a model"), label(style="muted")
        controls = column(label("FOREST", "heading"), self._model, self._frames, self.learning, None, self.afresh)
        text = "While the forest learns, its accuracy on people that it has never seen is plotted here."
        self._plots = QStackedWidget()
        self._plots.addWidget(label(text, "muted", wrap=True, centred=True))
        self._plots.addWidget(self.plot)
        card = box(row(sized(box(controls), Chooser.WIDTH), self._plots, margin=14, gap=24), "card")
        card.setFixedHeight(max(190, card.minimumSizeHint().height()))
        return card

    def _side_panel(self) -> QFrame:
        size = QSlider(Qt.Orientation.Horizontal)
        size.setAccessibleName("Brush size")
        size.setRange(5, 80)
        size.valueChanged.connect(self._set_brush_width)
        size.setValue(25)
        hint = label(
            "To correct the forest, pick a part and paint it on a picture. It learns at once.", "muted", wrap=True
        )
        parts = section("Parts", self.legend, 4, hint, 4, row(label("Brush"), size, gap=14))
        return inspector(label("This frame", "strong"), self.facts, self.skeleton, parts, None)

    def _set_brush_width(self, thousandths: int) -> None:
        for easel in self.easels:
            easel.brush_width = thousandths / 1000

    def _begin(self) -> None:
        self.worker.call(lambda mode: mode.legend(), then=self.legend.show_parts)
        self.worker.call(lambda mode: mode.load(None))

    def _recover(self) -> None:
        self._show_playback(Playback())
        self._show_forest(_NO_FOREST)

    def _hear(self, event: object) -> None:
        match event:
            case DepthView():
                self._show_view(event)
            case Playback():
                self._show_playback(event)
            case Forest():
                self._show_forest(event)
            case Compiling() if self.view is None:
                self.easels[1].set_caption(COMPILING)

    def _show_view(self, view: DepthView) -> None:
        self.worker.call(lambda mode: mode.acknowledge())
        self.view = view
        for easel, picture in zip(self.easels, (view.depth, view.parts), strict=True):
            easel.people = view.people
            easel.show_picture(picture)
        self.snapshot.setEnabled(True)
        self.easels[1].set_caption("" if view.people else "Nobody is recognised")
        self.transport.show_position(view.index)
        facts = {"People": str(len(view.people)), "Time a frame": f"{view.milliseconds:.0f} ms"}
        self.facts.set(facts | ({} if view.accuracy is None else {"Parts right": f"{view.accuracy:.0%}"}))

    def _show_playback(self, playback: Playback) -> None:
        if playback.name != self.transport.playback.name:
            self.view = None
            self.facts.set({})
            for easel in self.easels:
                easel.show_picture(None)
        self.snapshot.setEnabled(self.view is not None)
        self.transport.show_playback(playback)
        self.easels[0].set_caption(playback.trouble)
        name = playback.name or "Choose a source"
        self._source.set_title("Rendered figure" if name == FIGURE else Path(name).name)

    def _show_forest(self, forest: Forest) -> None:
        self.forest = forest
        self._model.set_title(forest.name + (" (not saved)" if forest.unsaved else ""))
        self._frames.setText(f"Frames learned: {forest.frames:,}")
        self.learning.setChecked(forest.learning)
        self.plot.show_curve(forest.curve)
        self._plots.setCurrentIndex(bool(forest.curve))

    def _correct(self, stroke: list[tuple[float, float]]) -> None:
        if (part := self.legend.part) is not None:
            self.worker.call(lambda mode: mode.correct(part, stroke, self.easels[0].brush_width))

    def _snapshot(self) -> None:
        assert self.view is not None
        context, picture = self._context, side_by_side(self.view, bones=self.skeleton.isChecked())
        if path := context.files.save(
            "Save a snapshot", time.strftime("depth %Y-%m-%d %H.%M.%S"), ".png", ".jpg", ".jpeg"
        ):
            context.disk.run(lambda: write_picture(path, picture), then=lambda _: context.banner.saved(path))

    def _start_afresh(self) -> None:
        self._replace_model(lambda: self.worker.call(lambda mode: mode.start_afresh()))

    def _replace_model(self, replace: Callable[[], object]) -> None:
        if self.may_lose_model(replace):
            replace()

    def _save(self, then: Callable[[], object] = lambda: None) -> None:
        def saved(_: None) -> None:
            self._context.banner.news(f"Saved {Path(path).name}.")
            then()

        if path := self._context.files.save("Save the model", "body", ".forest"):
            self.worker.write(lambda mode: mode.save(path), then=saved)
