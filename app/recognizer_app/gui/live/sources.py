"""Choosing what the Live page plays."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QMenu, QWidget

from recognizer.sources import CameraDevice
from recognizer_app.gui.kit.dialogs import patterns
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.stage import invitation
from recognizer_app.gui.kit.widgets import Chooser, action, button, fill, label, menu_text, tooltip
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.context import Context
from recognizer_app.gui.state.files import PLAYABLE_SUFFIXES
from recognizer_app.gui.state.targets import Target
from recognizer_app.services.messages import Playback
from recognizer_app.services.shelf import Listed

if TYPE_CHECKING:
    from recognizer_app.services.live.service import Live

_MAX_RECENT = 8


class Sources(QObject):
    """The menu of cameras and videos, its button, and the card that is shown while nothing plays."""

    chosen = Signal()  # By the user.

    def __init__(self, context: Context, worker: Worker["Live"], page: QWidget) -> None:
        QObject.__init__(self, page)
        self._context, self._targets, self._worker = context, context.targets, worker
        self.favourite: Target | None = None
        self._playback = Playback()
        self._cameras: list[CameraDevice] = []
        self._spec: str | CameraDevice | Listed = ""  # What was last opened.
        self.open_video = action(page, "Open a &Video…", self._choose_video, "Ctrl+Shift+O")
        self.demo = action(page, "Play the &Demo Clip", lambda: self.show_demo(self.favourite), "Ctrl+D")
        self.stop = action(page, "&Stop", lambda: worker.call(lambda live: live.stop()))
        self.menu = QMenu("&Source", page)
        self.menu.setToolTipsVisible(True)
        self.menu.aboutToShow.connect(self._fill)
        self.menu.aboutToShow.connect(self._look_for_cameras)
        self.chooser = Chooser(self.menu, "Choose a camera or a video", "camera")
        self.welcome = label("Looking for a camera…", "title", wrap=True, centred=True)
        self.play_demo = button("Play the demo clip", self.demo.trigger, style="primary")
        self._use_camera = button("Use the camera", lambda: self._open_usual_camera(self._cameras))
        self._use_camera.hide()
        text = "Hold a target up to a camera, and it is found and followed. The demo clip shows that without one."
        buttons = self.play_demo, self._use_camera, button("Open a video…", self.open_video.trigger)
        self.invitation = invitation("camera", self.welcome, text, *buttons)
        self._fill()

    @property
    def clip(self) -> str | Listed:
        """What plays, unless that is a camera or nothing."""
        playing = self._playback.name is not None and not self._playback.live
        return self._spec if playing and not isinstance(self._spec, CameraDevice) else ""

    def start(self, source: str | None) -> None:
        """Start the service, on the given source or else on a camera."""
        if source is None:
            self._worker.call(lambda live: live.cameras(), then=self._open_usual_camera)
        else:
            self.open(source)

    def open(self, spec: str | CameraDevice | Listed) -> None:
        def opened(video: str | None) -> None:
            self._spec = spec
            self._list_recent(video, first=True)
            self._look_for_cameras()

        def refused(cause: str) -> None:
            self._context.banner.error(cause)
            self._list_recent(spec if isinstance(spec, str) else None, first=False)

        if isinstance(spec, CameraDevice):
            self._targets.configure(camera=spec.name)
        self._worker.call(lambda live: live.open(spec), opened, refused)
        self.chosen.emit()

    def reopen_camera(self) -> None:
        """Have a new resolution take effect."""
        if self._playback.live or (self._playback.name or "").startswith("demo:"):
            self.open(self._spec)

    def show_demo(self, wanted: Target | None) -> None:
        """Play a clip of a target: the wanted one, or else the first, that is being looked for."""
        shown = next((t for t in (wanted, *self._targets.all) if t and t.entry.enabled and not t.problem), None)
        if shown is None:
            self.open("demo")
        else:
            self.open(f"demo:{shown.entry.key}" if shown.entry.bundled else self._targets.listed(shown))

    def show_cameras(self, cameras: list[CameraDevice]) -> None:
        self._cameras = cameras
        self._fill()
        self._use_camera.setVisible(bool(cameras))
        self.welcome.setText("Choose what to watch" if cameras else "No camera is connected")

    def show_playback(self, playback: Playback) -> None:
        self._playback = playback
        self.stop.setEnabled(playback.name is not None)
        self.chooser.set_title(_title_of(playback))

    def set_width(self, width: int) -> None:
        self.chooser.setFixedWidth(width)
        self.show_playback(self._playback)

    def _fill(self) -> None:
        self.menu.clear()  # That deletes the actions whose parent it is.
        cameras = [action(self.menu, menu_text(each.name), partial(self.open, each)) for each in self._cameras]
        if not cameras:
            cameras = [action(self.menu, "No camera is connected", self._look_for_cameras)]
            cameras[0].setEnabled(False)
        recent = []
        for path in self._targets.settings.recent_videos[:_MAX_RECENT]:
            recent.append(action(self.menu, menu_text(Path(path).name), partial(self.open, path)))
            recent[-1].setToolTip(tooltip(path))
        if recent:
            recent.append(action(self.menu, "&Forget These Videos", lambda: self._set_recent(())))
        fill(self.menu, *cameras, None, self.open_video, self.demo, None, *recent, None, self.stop)

    def _list_recent(self, path: str | None, *, first: bool) -> None:
        """Put a video first, or strike it out."""
        if path is not None:
            others = (each for each in self._targets.settings.recent_videos if each != path)
            self._set_recent((path, *others)[:_MAX_RECENT] if first else tuple(others))

    def _set_recent(self, paths: tuple[str, ...]) -> None:
        self._targets.configure(recent_videos=paths)

    def _look_for_cameras(self) -> None:
        self._worker.call(lambda live: live.cameras())

    def _open_usual_camera(self, cameras: list[CameraDevice]) -> None:
        if cameras and self._playback.name is None:
            self._spec = min(cameras, key=lambda camera: camera.name != self._targets.settings.camera)
            self._worker.call(lambda live: live.open(self._spec))

    def _choose_video(self) -> None:
        if path := self._context.files.open("Open a video", patterns("Videos", PLAYABLE_SUFFIXES)):
            self.open(path)


def _title_of(playback: Playback) -> str:
    if playback.name is None:
        return "Choose a source"
    if playback.name.startswith("demo:"):
        return "Demo clip"
    return playback.name if playback.live else Path(playback.name).name
