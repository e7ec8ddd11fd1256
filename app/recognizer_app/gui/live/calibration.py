"""Loading a calibration, and guiding the user through making one."""

from typing import TYPE_CHECKING

from PyQt6.QtWidgets import QMenu, QWidget

from recognizer import Camera, InputError
from recognizer.calibration import Calibration
from recognizer_app.gui.kit.dialogs import patterns
from recognizer_app.gui.kit.signals import Signal
from recognizer_app.gui.kit.widgets import action, button, column, fill, label, progress_bar, row, section
from recognizer_app.gui.kit.worker import Worker
from recognizer_app.gui.state.context import Context
from recognizer_app.services.messages import Guidance
from recognizer_app.settings import RESOLUTIONS

if TYPE_CHECKING:
    from recognizer_app.services.live.service import Live

_SUFFIXES = (".yaml", ".yml", ".xml", ".json")


class CalibrationGuide(QWidget):
    """Shown while a calibration is made. A calibration belongs to the source that it was made or loaded for."""

    active_changed = Signal(bool)
    resolution_changed = Signal()

    def __init__(self, context: Context, worker: Worker["Live"]) -> None:
        super().__init__()
        self._context, self._targets, self._worker = context, context.targets, worker
        self._source: str | None = None
        self._live = False
        self.camera: Camera | None = None  # That of the frame on show.
        self.begin = action(self, "&Calibrate…", lambda: self._collect(True))
        self.load = action(self, "&Load a Calibration…", self._load)
        self.export = action(self, "&Export the Calibration…", self._export)
        self.forget = action(self, "&Forget the Calibration", lambda: self._set(self._source, None))
        self.menu = fill(QMenu("Cali&bration", self), self.begin, self.load, None, self.export, self.forget)
        self.advice = label(style="strong", wrap=True)
        self._bar, self._views = progress_bar("Calibration"), label(style="muted")
        self.finish = button("Finish now", lambda: worker.call(lambda live: live.calibrate()), "Use the views so far")
        self._lay_out()
        self._targets.settings_changed.connect(self._enable_actions)
        self._enable_actions()

    def set_source(self, name: str | None, *, live: bool) -> None:
        self._live = live
        if name != self._source:
            self._source, self.camera = name, None
            self.active_changed.emit(False)
            self._enable_actions()

    def show_guidance(self, guidance: Guidance) -> None:
        self.advice.setText(guidance.advice)
        self._bar.setValue(round(1000 * guidance.progress))
        self._views.setText(f"Views kept: {guidance.views}")
        self.finish.setEnabled(guidance.views > 0)

    def adopt(self, calibration: Calibration) -> None:
        self.active_changed.emit(False)
        self._set(self._source, calibration.camera)
        self._context.banner.news(
            f"Calibrated from {calibration.views} views, with an error of {calibration.error_px:.2f} px. "
            f"The camera sees {calibration.camera.fov_degrees[0]:.0f}° across."
        )

    def _lay_out(self) -> None:
        why = "Measuring the lens makes distances and tilts true. It takes about a minute."
        first = "Print the board, or show it on another screen. Keep it flat."
        second = "Move and tilt it slowly in front of the camera, until the whole picture is green."
        self.advice.setMinimumHeight(3 * self.fontMetrics().height())
        self.setLayout(
            column(
                label("Calibrate the camera", "strong"),
                label(why, "muted", wrap=True),
                section("Step 1", label(first, wrap=True), 4, button("Save the board…", self._save_board)),
                section("Step 2", label(second, wrap=True), self.advice, self._bar, self._views),
                6,
                row(button("Cancel", lambda: self._collect(False)), self.finish),
            )
        )

    def _enable_actions(self) -> None:
        for each in self.begin, self.load:
            each.setEnabled(self._source is not None)
        for each in self.export, self.forget:
            each.setEnabled(self._source in self._targets.settings.calibrations)

    def _collect(self, collecting: bool) -> None:
        self.show_guidance(Guidance("", 0, 0))
        self._worker.call(lambda live: live.collect_views(collecting))
        self.active_changed.emit(collecting)

    def _set(self, source: str | None, camera: Camera | None) -> None:
        calibrations = {name: kept for name, kept in self._targets.settings.calibrations.items() if name != source}
        self._targets.configure(calibrations=calibrations | ({source: camera} if source and camera else {}))

    def _load(self) -> None:
        source, seen, live = self._source, self.camera, self._live

        def fitting() -> tuple[Camera, tuple[int, int] | None]:
            """One that does not fit must not displace one that does."""
            camera = Camera.load(path)
            try:
                return _fitted(camera, seen, live=live)
            except InputError as error:
                raise InputError(f"{path}: {error}") from error

        def adopt(fitted: tuple[Camera, tuple[int, int] | None]) -> None:
            camera, resolution = fitted
            self._set(source, camera)
            if resolution is not None:
                self._targets.configure(resolution=resolution)
                self.resolution_changed.emit()

        if path := self._context.files.open("Load a calibration", patterns("Calibrations", (*_SUFFIXES, ".npz"))):
            self._context.disk.run(fitting, adopt)

    def _export(self) -> None:
        camera = self._targets.settings.calibrations[self._source or ""]
        if path := self._context.files.save("Export the calibration", "camera", *_SUFFIXES):
            self._context.disk.run(lambda: camera.save(path), lambda _: self._context.banner.saved(path))

    def _save_board(self) -> None:
        if path := self._context.files.save("Save the board", "board", ".pdf", ".png"):
            self._context.trainer.workshop.write(
                lambda shop: shop.print_board(path, self._targets.settings.paper),
                then=lambda _: self._context.banner.saved(path),
            )


def _fitted(camera: Camera, seen: Camera | None, *, live: bool) -> tuple[Camera, tuple[int, int] | None]:
    """Return the calibration to keep for a source that shows `seen`, and any other resolution to ask of a camera."""
    if seen is None:
        if camera.unsized:
            raise InputError("the calibration gives no frame size: load it once the camera's picture is on show")
        return camera, None
    try:
        scaled = camera.scaled_to(seen.width, seen.height)
    except InputError:
        alike = [size for size in RESOLUTIONS if size[0] * camera.height == size[1] * camera.width]
        if camera.unsized or not (live and alike):
            raise
        return camera, min(alike, key=lambda size: abs(size[0] - camera.width))
    return scaled if camera.unsized else camera, None
