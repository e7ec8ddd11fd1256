"""The Live page: a source, with the targets tracked in it."""

import time

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QStackedWidget, QWidget

from recognizer import Camera
from recognizer.io import Suffixes
from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.stage import Stage
from recognizer_app.gui.kit.transport import Transport
from recognizer_app.gui.kit.widgets import Chooser, action, box, column, inspector, row, tool
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.live.calibration import CalibrationGuide
from recognizer_app.gui.live.capture import CaptureForm
from recognizer_app.gui.live.panels import DisplayPanel, OutputPanel, OverlayPanel
from recognizer_app.gui.live.readout import Readout
from recognizer_app.gui.live.sources import Sources
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.queue import COMPILING
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.addresses import LIVE
from recognizer_app.services.messages import Calibrated, Cameras, Compiling, Outputs, Playback, View

_SMALLEST = QSize(600, 400)
_ROOMY = 38  # In heights of a line: the width beside the controls at which the tools have their words.
_NARROW_CHOOSER = 150


class LivePage(QWidget):
    viewed = Signal(object)  # A View, as it goes on show.
    wanted = Signal()  # The user has done something whose result is on this page.
    design_wanted = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._targets = context, context.targets
        self.worker = Worker(LIVE, self)
        self.view: View | None = None
        self.outputs = Outputs()
        self._in_view: set[str] = set()
        self._compiling, self._narrow = False, False
        self.stage, self.transport, self.readout = Stage("Live picture"), Transport(self.worker), Readout()
        self.sources, self.guide = Sources(context, self.worker, self), CalibrationGuide(context, self.worker)
        self.overlay, self.display = (
            OverlayPanel(context, self.design_wanted.emit),
            DisplayPanel(context, self.guide.menu),
        )
        self.streams = OutputPanel(context, self.worker)
        self._make_actions()
        self._lay_out()
        self.worker.happened.connect(self._hear)
        self.worker.failed.connect(context.banner.error)
        for send in self._send_settings, self._send_targets, self._send_room:
            self.worker.started.connect(send)
        self.worker.crashed.connect(self._recover)
        self.sources.chosen.connect(self.wanted)
        self.stage.resized.connect(self._send_room)
        self.guide.active_changed.connect(self._show_guide)
        self.guide.resolution_changed.connect(self.sources.reopen_camera)
        self.transport.loop.setChecked(self._targets.settings.loop)
        self.transport.loop.toggled.connect(lambda on: self._targets.configure(loop=on))
        self._targets.settings_changed.connect(self._send_settings)
        self._targets.tracked_changed.connect(self._send_targets)
        self._show_playback(Playback())

    def start(self, source: str | None) -> None:
        self.sources.start(source)

    def open(self, spec: str) -> None:
        self.sources.open(spec)

    def set_favourite(self, target: Target | None) -> None:
        self.sources.favourite = target
        self.overlay.show_target(target)

    def try_out(self, target: Target | None) -> None:
        """Look for a target in a camera that runs, or in a video that shows it. With neither, play a clip of it."""
        if target is None:
            return
        if not target.entry.enabled:
            self._targets.edit(target, enabled=True)
        playback = self.transport.playback
        if not playback.trouble and (playback.live or target.entry.name in self._in_view):
            self.worker.call(lambda live: live.pause(False))
        else:
            self.sources.show_demo(target)
        self.wanted.emit()
        self.stage.setFocus()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """In a narrow window the controls give way to the picture, until they are asked for."""
        narrow = self.width() - self._inspector.width() < _ROOMY * self.fontMetrics().height()
        if narrow != self._narrow:
            self._narrow = narrow
            self.controls.setChecked(not narrow or not self.guide.isHidden())
            self._fit()

    def _make_actions(self) -> None:
        tip = "Make a target of something that is in view"
        self.capture = action(self, "&Capture a Target…", self._capture, "Ctrl+T", tip, "capture")
        self.capture.setIconText("Capture")
        self.snapshot = action(self, "S&napshot…", self._snapshot, "Ctrl+Shift+S", "Save this frame", "snapshot")
        self.snapshot.setIconText("Snapshot")
        self.record = action(self, "&Record…", self._record, "Ctrl+R", "Record a video, with its overlays", "record")
        self.record.setIconText("Record")
        self.controls = action(self, "&Controls", self._fit, "Ctrl+I", "Show or hide the controls", "controls")
        for each in self.record, self.controls:
            each.setCheckable(True)
        self.controls.setChecked(True)

    def _lay_out(self) -> None:
        self._screens = QStackedWidget()
        self._screens.addWidget(self.sources.invitation)
        self._screens.addWidget(self.stage)
        self._tools = [tool(each, text=True) for each in (self.capture, self.snapshot, self.record)]
        bar = row(self.sources.chooser, None, *self._tools, tool(self.controls), gap=2)
        middle = column(bar, self._screens, self.transport, margin=12)
        middle.setStretchFactor(self._screens, 1)
        self._panels = box(column(self.readout, self.overlay, self.display, self.streams, gap=4))
        self.guide.hide()
        self._inspector = inspector(self._panels, self.guide, None)
        self.setLayout(row(middle, self._inspector, gap=0))
        self.setMinimumSize(_SMALLEST)  # Less than the layout asks for until `_fit` has changed it.

    def _fit(self) -> None:
        cramped = self._narrow and self.controls.isChecked()
        self._inspector.setVisible(self.controls.isChecked())
        self.sources.set_width(_NARROW_CHOOSER if cramped else Chooser.WIDTH)
        style = Qt.ToolButtonStyle.ToolButtonIconOnly if cramped else Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        for each in self._tools:
            each.setToolButtonStyle(style)

    def _send_settings(self) -> None:
        self.worker.call(lambda live: live.configure(self._targets.settings))

    def _send_targets(self) -> None:
        self._in_view = set()  # Names may have changed. The next view marks the targets anew.
        self._mark_in_view()
        self.worker.call(lambda live: live.set_targets(self._targets.tracked(), self._targets.project))

    def _send_room(self) -> None:
        if self.worker.process is not None:
            self.worker.call(lambda live: live.set_room(self.stage.room()))

    def _recover(self) -> None:
        """Leave the page as at the start. The next thing that the user asks for starts the service again."""
        if self.outputs.recorded_s:
            self._context.banner.error(f"The recording was kept, up to its last second: {self.outputs.recording}")
        self._show_playback(Playback())
        self._show_outputs(Outputs())

    def _hear(self, event: object) -> None:
        match event:
            case View():
                self._show_view(event)
            case Playback():
                self._show_playback(event)
            case Outputs():
                self._show_outputs(event)
            case Cameras(devices):
                self.sources.show_cameras(devices)
            case Calibrated(calibration):
                self.guide.adopt(calibration)
            case Compiling():
                self._compiling = True
                self._show_caption()

    def _show_view(self, view: View) -> None:
        self.worker.call(lambda live: live.acknowledge())
        self.view, self.guide.camera, favourite = view, view.camera, self.sources.favourite
        self._compiling &= view.sightings is None and view.guidance is None
        self.stage.show_picture(view.image)
        self.transport.show_position(view.index)
        self.readout.favourite = favourite.entry.name if favourite else ""
        self.readout.copies = self._targets.project.copies
        self.readout.add(view)
        self.display.lens.set_title(_origin_of(view.camera))
        if view.guidance is not None:
            self.guide.show_guidance(view.guidance)
        self._see({sighting.name for sighting in view.sightings or []})
        self._show_caption()
        self.viewed.emit(view)

    def _show_playback(self, playback: Playback) -> None:
        if playback.name != self.transport.playback.name or playback.name is None:
            self.view = None
            self.stage.show_picture(None)
            self.display.lens.set_title("Guessed")
        if self.view is None or playback.trouble:
            self.readout.clear()
            self._see(set())
        self.transport.show_playback(playback)
        self.sources.show_playback(playback)
        self.guide.set_source(playback.name, live=playback.live)
        self._screens.setCurrentIndex(playback.name is not None)
        for each in self.capture, self.snapshot:
            each.setEnabled(playback.name is not None)
        self._show_outputs(self.outputs)
        self._show_caption()

    def _show_outputs(self, outputs: Outputs) -> None:
        self.outputs, recording = outputs, bool(outputs.recording)
        self.streams.show_outputs(outputs)
        self.stage.set_badge(f"Recording {_clock(outputs.recorded_s)}" if recording else "")
        self.record.setChecked(recording)
        self.record.setIconText("Stop" if recording else "Record")
        self.record.setEnabled(recording or self.transport.playback.name is not None)

    def _show_caption(self) -> None:
        view, caption = self.view, ""
        if view is not None and view.guidance is not None:
            caption = view.guidance.advice
        elif view is None or view.sightings is None:
            caption = COMPILING if self._compiling else "Starting…"
        elif not view.sightings and not any(target.entry.enabled for target in self._targets.all):
            caption = "There is nothing to look for. Add a target, or switch one on."
        self.stage.set_caption(self.transport.playback.trouble or caption)

    def _show_guide(self, shown: bool) -> None:
        self._panels.setVisible(not shown)
        self.guide.setVisible(shown)
        if shown:
            self.controls.setChecked(True)
            self._fit()
            self.wanted.emit()

    def _see(self, names: set[str]) -> None:
        if names != self._in_view:
            self._in_view = names
            self._mark_in_view()

    def _mark_in_view(self) -> None:
        for target in self._targets.all:
            if target.in_view != (target.entry.name in self._in_view):
                target.in_view = not target.in_view
                self._targets.repaint(target)

    def _capture(self) -> None:
        def outline(still: tuple[Bytes, Camera]) -> None:
            CaptureForm(self, *still, self._targets.unused_name("Captured"), self._context.trainer.train).open()

        self.worker.call(lambda live: live.still(), then=outline)

    def _snapshot(self) -> None:
        self.worker.call(lambda live: live.hold())
        if path := self._context.files.save("Save a snapshot", _stamped("snapshot"), ".png", ".jpg", ".jpeg"):
            self.worker.write(lambda live: live.snapshot(path), then=lambda _: self._context.banner.saved(path))

    def _record(self) -> None:
        self.record.setChecked(bool(self.outputs.recording))  # The service has the last word.
        if self.outputs.recording:
            self.worker.call(
                lambda live: live.record(None), then=lambda path: self._context.banner.saved(path) if path else None
            )
        elif path := self._context.files.save("Record a video", _stamped("recording"), *Suffixes.RECORDINGS):
            self.worker.call(lambda live: live.record(path))


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"


def _stamped(name: str) -> str:
    return time.strftime(f"{name} %Y-%m-%d %H.%M.%S")


def _origin_of(camera: Camera) -> str:
    if not camera.guessed:
        return "Calibrated"
    return "Guessed" if camera == Camera.guess(camera.width, camera.height) else "Estimated"
