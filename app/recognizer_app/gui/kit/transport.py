"""The controls under a video."""

from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QKeySequence, QMouseEvent, QShortcut
from PyQt6.QtWidgets import QSlider, QStyle, QWidget

from recognizer_app.gui.kit.icons import icon
from recognizer_app.gui.kit.widgets import Line, action, row, sized, tool
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.services.messages import Playback

if TYPE_CHECKING:
    from recognizer_app.services.playing import Playing

_KNOB = 14  # Its width in the theme.


class _Timeline(QSlider):
    """A slider that goes straight to where it is pressed."""

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and event.button() == Qt.MouseButton.LeftButton:
            along, span = round(event.position().x()) - _KNOB // 2, self.width() - _KNOB
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, span))
        super().mousePressEvent(event)


class Transport(QWidget):
    """Pauses, steps and seeks the source of a `Playing` service."""

    def __init__(self, worker: Worker["Playing[Any]"]) -> None:
        super().__init__()
        self.playback = Playback()
        self.play = action(
            self, "&Play or Pause", lambda: worker.call(lambda player: player.pause(not self.playback.paused)), "K"
        )
        self.back = action(self, "Step &Back", lambda: worker.call(lambda player: player.step(-1)), ",", picture="back")
        self.forward = action(
            self, "Step &Forward", lambda: worker.call(lambda player: player.step(1)), ".", picture="forward"
        )
        self.loop = action(
            self,
            "&Loop",
            lambda: worker.call(lambda player: player.set_loop(self.loop.isChecked())),
            "L",
            picture="loop",
        )
        self.loop.setCheckable(True)
        self.loop.setChecked(True)
        self._keys = {each: each.shortcut() for each in (self.play, self.back, self.forward, self.loop)}
        # It works while the transport is on show. Text fields keep the key by themselves.
        self._space = QShortcut(QKeySequence(Qt.Key.Key_Space), self)
        self._space.setAutoRepeat(False)
        self._space.activated.connect(self.play.trigger)
        self.slider = _Timeline(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Position")
        self.slider.valueChanged.connect(lambda index: worker.call(lambda player: player.seek(index)))
        self._position = sized(
            Line("muted", Qt.AlignmentFlag.AlignHCenter), self.fontMetrics().horizontalAdvance("00000 / 00000")
        )
        buttons = (tool(each) for each in (self.back, self.play, self.forward))
        self.setLayout(row(*buttons, 8, self.slider, self._position, 6, tool(self.loop), gap=2))
        self.show_playback(self.playback)

    def set_keys(self, active: bool) -> None:
        """Take or give up the shortcuts, which only one page's transport can have."""
        for each, key in self._keys.items():
            each.setShortcut(key if active else QKeySequence())

    def show_playback(self, playback: Playback) -> None:
        self.playback = playback
        seekable = playback.name is not None and not playback.live
        self.play.setIcon(icon("play" if playback.paused or playback.name is None else "pause"))
        self.play.setEnabled(playback.name is not None)
        for each in self.back, self.forward, self.loop:
            each.setEnabled(seekable)
        self.slider.setEnabled(seekable and playback.length is not None)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum((playback.length or 1) - 1)
            self.slider.setPageStep(max(round(playback.fps), 1))
        if not seekable:
            self._position.setText("Live" if playback.live else "")

    def show_position(self, index: int) -> None:
        if self.playback.live:
            return
        self._position.setText(f"{index + 1} / {self.playback.length}" if self.playback.length else str(index + 1))
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(index)
