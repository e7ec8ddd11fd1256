"""The Live page: a source, with the targets tracked in it."""

import time
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QMenu, QStackedWidget, QWidget

from recognizer import Camera
from recognizer.io import Suffixes
from recognizer.sources import CameraDevice
from recognizer_app.aliases import Bytes
from recognizer_app.gui.kit.dialogs import patterns
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.stage import Stage, invitation
from recognizer_app.gui.kit.transport import Transport
from recognizer_app.gui.kit.widgets import Chooser, action, box, button, column, fill, inspector, label, row, tool
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.live.calibration import CalibrationGuide
from recognizer_app.gui.live.capture import CaptureForm
from recognizer_app.gui.live.panels import DisplayPanel, OutputPanel
from recognizer_app.gui.live.readout import Readout
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.queue import COMPILING
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.addresses import LIVE
from recognizer_app.services.messages import Calibrated, Cameras, Compiling, Outputs, Playback, View

PLAYABLE_SUFFIXES = (*Suffixes.RECORDINGS, ".webm", ".m4v", ".mpg", ".mpeg", ".ts", ".wmv", ".ogv")


class LivePage(QWidget):
    viewed = Signal(object)  # A View, as it goes on show.
    wanted = Signal()  # The user has done something whose result is on this page.

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._targets = context, context.targets
        self.worker = Worker(LIVE, self)
        self.view: View | None = None
        self.outputs = Outputs()
        self._cameras: list[CameraDevice] = []
        self._favourite: Target | None = None
        self._spec: str | CameraDevice = ""  # What was last opened.
        self._compiling = False
        self.stage, self.transport, self.readout = Stage("Live picture"), Transport(self.worker), Readout()
        self.guide = CalibrationGuide(context, self.worker)
        self.display, self.streams = DisplayPanel(context, self.guide.menu), OutputPanel(context, self.worker)
        self._make_actions()
        self._lay_out()
        self.worker.happened.connect(self._hear)
        self.worker.failed.connect(context.banner.error)
        self.worker.started.connect(self._send_settings)
        self.worker.started.connect(self._send_models)
        self.worker.crashed.connect(self._recover)
        self.guide.active_changed.connect(self._show_guide)
        self.guide.resolution_changed.connect(self.reopen_camera)
        self.transport.loop.setChecked(self._targets.settings.loop)
        self.transport.loop.toggled.connect(lambda on: self._targets.configure(loop=on))
        self._targets.settings_changed.connect(self._send_settings)
        self._targets.tracked_changed.connect(self._send_models)
        self._show_playback(Playback())

    def start(self, source: str | None) -> None:
        """Start the service, on the given source or else on a camera."""
        if source is None:
            self.worker.call(lambda live: live.cameras(), then=self._open_usual_camera)
        else:
            self.open(source)

    def open(self, spec: str | CameraDevice) -> None:
        if isinstance(spec, CameraDevice):
            self._targets.configure(camera=spec.name)
        self._spec = spec
        self.worker.call(lambda live: live.open(spec), then=lambda _: self._look_for_cameras())
        self.wanted.emit()

    def reopen_camera(self) -> None:
        """Have a new resolution take effect."""
        playback = self.transport.playback
        if playback.live or (playback.name or "").startswith("demo:"):
            self.open(self._spec)

    def set_favourite(self, target: Target | None) -> None:
        self._favourite = target

    def _make_actions(self) -> None:
        self.open_video = action(self, "Open a &Video…", self._choose_video, "Ctrl+Shift+O")
        self.demo = action(self, "Play the &Demo Clip", self._play_demo, "Ctrl+D")
        self.stop = action(self, "&Stop", lambda: self.worker.call(lambda live: live.stop()))
        self.sources = QMenu("&Source", self)
        self.sources.aboutToShow.connect(self._look_for_cameras)
        self._fill_sources()
        tip = "Make a target of something that is in view"
        self.capture = action(self, "&Capture a Target…", self._capture, "Ctrl+T", tip, "capture")
        self.capture.setIconText("Capture")
        self.snapshot = action(self, "S&napshot…", self._snapshot, "Ctrl+Shift+S", "Save this frame", "snapshot")
        self.snapshot.setIconText("Snapshot")
        self.record = action(self, "&Record…", self._record, "Ctrl+R", "Record a video, with its overlays", "record")
        self.record.setIconText("Record")
        self.record.setCheckable(True)

    def _lay_out(self) -> None:
        self._source = Chooser(self.sources, "Choose a camera or a video", "camera")
        self.welcome = label("Looking for a camera…", "title", centred=True)
        self.play_demo = button("Play the demo clip", self.demo.trigger, style="primary")
        self._use_camera = button("Use the camera", lambda: self._open_usual_camera(self._cameras))
        self._use_camera.hide()
        text = "Hold a target up to a camera, and it is found and followed. The demo clip shows that without one."
        buttons = self.play_demo, self._use_camera, button("Open a video…", self.open_video.trigger)
        self._screens = QStackedWidget()
        self._screens.addWidget(invitation("camera", self.welcome, text, *buttons))
        self._screens.addWidget(self.stage)
        tools = (tool(each, text=True) for each in (self.capture, self.snapshot, self.record))
        middle = column(row(self._source, None, *tools, gap=4), self._screens, self.transport, margin=12)
        middle.setStretchFactor(self._screens, 1)
        self._controls = box(column(self.readout, self.display, self.streams, gap=4))
        self.guide.hide()
        self.setLayout(row(middle, inspector(self._controls, self.guide, None), gap=0))

    def _fill_sources(self) -> None:
        self.sources.clear()  # That deletes the cameras' actions, whose parent it is.
        cameras = [action(self.sources, c.name.replace("&", "&&"), partial(self.open, c)) for c in self._cameras]
        if not cameras:
            cameras = [action(self.sources, "No camera is connected", self._look_for_cameras)]
            cameras[0].setEnabled(False)
        fill(self.sources, *cameras, None, self.open_video, self.demo, None, self.stop)

    def _look_for_cameras(self) -> None:
        self.worker.call(lambda live: live.cameras())

    def _open_usual_camera(self, cameras: list[CameraDevice]) -> None:
        if cameras and self.transport.playback.name is None:
            self._spec = min(cameras, key=lambda camera: camera.name != self._targets.settings.camera)
            self.worker.call(lambda live: live.open(self._spec))

    def _choose_video(self) -> None:
        if path := self._context.files.open("Open a video", patterns("Videos", PLAYABLE_SUFFIXES)):
            self.open(path)

    def _play_demo(self) -> None:
        """The clip can show any bundled picture. It shows one that is being looked for, if there is one."""
        candidates = [t.entry for t in (self._favourite, *self._targets.all) if t and t.entry.bundled]
        shown = next((entry.key for entry in candidates if entry.enabled), None)
        self.open(f"demo:{shown}" if shown else "demo")

    def _send_settings(self) -> None:
        def refused(cause: str) -> None:
            self._context.banner.error(cause)
            self.display.forget_picture()

        self.worker.call(lambda live: live.configure(self._targets.settings), otherwise=refused)

    def _send_models(self) -> None:
        self.worker.call(lambda live: live.set_models(self._targets.tracked()))

    def _recover(self) -> None:
        """Leave the page as at the start. The next thing that the user asks for starts the service again."""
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
                self._cameras = devices
                self._fill_sources()
                self._use_camera.setVisible(bool(devices))
                self.welcome.setText("Choose what to watch" if devices else "No camera is connected")
            case Calibrated(calibration):
                self.guide.adopt(calibration)
            case Compiling():
                self._compiling = True
                self._show_caption()

    def _show_view(self, view: View) -> None:
        self.worker.call(lambda live: live.acknowledge())
        self.view, self.guide.camera = view, view.camera
        self._compiling &= view.sightings is None and view.guidance is None
        self.stage.show_picture(view.image)
        self.transport.show_position(view.index)
        self.readout.favourite = self._favourite.entry.name if self._favourite else ""
        self.readout.add(view)
        self.display.lens.set_title("Guessed" if view.camera.guessed else "Calibrated")
        if view.guidance is not None:
            self.guide.show_guidance(view.guidance)
        self._mark_in_view({sighting.name for sighting in view.sightings or []})
        self._show_caption()
        self.viewed.emit(view)

    def _show_playback(self, playback: Playback) -> None:
        if playback.name != self.transport.playback.name or playback.name is None:
            self.view = None
            self.stage.show_picture(None)
            self.display.lens.set_title("Guessed")
        if self.view is None or playback.trouble:
            self.readout.clear()
            self._mark_in_view(set())
        self.transport.show_playback(playback)
        self.guide.set_source(playback.name, live=playback.live)
        self._screens.setCurrentIndex(playback.name is not None)
        self._source.set_title(_title_of(playback))
        for each in self.stop, self.capture, self.snapshot:
            each.setEnabled(playback.name is not None)
        self._show_outputs(self.outputs)
        self._show_caption()

    def _show_outputs(self, outputs: Outputs) -> None:
        self.outputs = outputs
        self.streams.show_outputs(outputs)
        self.record.setChecked(outputs.recording)
        self.record.setIconText("Stop recording" if outputs.recording else "Record")
        self.record.setEnabled(outputs.recording or self.transport.playback.name is not None)

    def _show_caption(self) -> None:
        view, caption = self.view, ""
        if view is not None and view.guidance is not None:
            caption = view.guidance.advice
        elif view is None or view.sightings is None:
            caption = COMPILING if self._compiling else "Starting…"
        elif not any(target.entry.enabled for target in self._targets.all):
            caption = "There is nothing to look for. Add a target, or switch one on."
        self.stage.set_caption(self.transport.playback.trouble or caption)

    def _show_guide(self, shown: bool) -> None:
        self._controls.setVisible(not shown)
        self.guide.setVisible(shown)
        if shown:
            self.wanted.emit()

    def _mark_in_view(self, names: set[str]) -> None:
        for target in self._targets.all:
            if target.in_view != (target.entry.name in names):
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
        self.record.setChecked(self.outputs.recording)  # The service has the last word.
        if self.outputs.recording:
            self.worker.call(
                lambda live: live.record(None), then=lambda path: self._context.banner.saved(path) if path else None
            )
        elif path := self._context.files.save("Record a video", _stamped("recording"), *Suffixes.RECORDINGS):
            self.worker.call(lambda live: live.record(path))


def _title_of(playback: Playback) -> str:
    if playback.name is None:
        return "Choose a source"
    if playback.name.startswith("demo:"):
        return "Demo clip"
    return playback.name if playback.live else Path(playback.name).name


def _stamped(name: str) -> str:
    return time.strftime(f"{name} %Y-%m-%d %H.%M.%S")
