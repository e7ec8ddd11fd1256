"""Measure the app in a real window: python -m tools.app.speed [--cold]

Reports the time to the window, frames a second at 1280 x 720 with every overlay, and the longest stall of the
interface thread. With --cold, it reports the stalls while all kernels compile instead.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from PyQt6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PyQt6.QtTest import QTest

from recognizer import Project
from recognizer.sources import DemoClip, Recorder
from recognizer.sources.demo import demo_pictures
from recognizer_app.gui.launch import new_application, open_window

SIZE = (1280, 720)
OVERLAYS = ("outline", "matches", "axes", "cube")
HEADER = f"{'':<42}{'seconds':>8}{'frames/s':>10}{'stall ms':>10}{'CPU ms':>10}"
# The real command, which says when its window is first drawn and then quits.
FIRST_PAINT = """
from PyQt6.QtCore import QCoreApplication, QTimer
from PyQt6.QtWidgets import QMainWindow
def painted(*_):
    print(flush=True)
    QTimer.singleShot(50, QCoreApplication.exit)
QMainWindow.paintEvent = painted
from recognizer_app.cli.desktop import main
main()
"""


class Meter(QObject):
    """Counts the frames that are really painted, and times the gaps in a 2 ms heartbeat of the interface thread."""

    def __init__(self, window):
        super().__init__(window)
        self.window, self.frames, self._painted = window, 0, None
        window.live.stage.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint and self.window.live.view is not self._painted:
            self.frames, self._painted = self.frames + 1, self.window.live.view
        return False

    def run(self, title, done, start=lambda: None):
        """Call `start`, run the app until `done(seconds so far)`, and print a row if there is a title."""
        loop, heart, self.frames = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer), 0
        beats = [(time.perf_counter(), time.thread_time())]

        def beat():
            beats.append((time.perf_counter(), time.thread_time()))
            if self.window.banner.errors or done(beats[-1][0] - beats[0][0]):
                loop.quit()

        heart.timeout.connect(beat)
        heart.start(2)
        start()
        loop.exec()
        heart.stop()
        if self.window.banner.errors:
            raise SystemExit(self.window.banner.text.text())
        if title:
            stall, busy = (1000 * max(b[i] - a[i] for a, b in pairwise(beats)) for i in (0, 1))
            seconds = beats[-1][0] - beats[0][0]
            rate = f"{self.frames / seconds:.1f}" if self.window.live.isVisible() else "-"
            print(f"{title:<42}{seconds:>8.1f}{rate:>10}{stall:>10.0f}{busy:>10.0f}", flush=True)


def seconds_to_window():
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", FIRST_PAINT, "--source", "demo"], stdout=subprocess.PIPE) as app:
        if not app.stdout.readline():
            raise SystemExit("the app did not start")
        seconds = time.perf_counter() - started
        app.communicate()
    return seconds


def write_video(path, fps):
    with DemoClip("coffee", SIZE) as clip, Recorder(path, fps) as recorder:
        for frame in clip:
            recorder.write(frame.image)
    return str(path)


def train(window, page):
    window.context.intake.add_paths([str(demo_pictures()["chelsea"])])
    window.show_page(page)


def export_video(dialog):
    dialog.begin.trigger()
    dialog.kinds["video"].click()
    dialog.confirm.click()


def design(window, folder):
    window.context.history.clear()
    window.show_page(window.design)
    window.design.take([str(folder / "paced.mp4")])


def nudged(window):
    if steps := window.context.history.count():
        QTest.keyClick(window.design.canvas, Qt.Key.Key_Right if steps % 2 else Qt.Key.Key_Left)
    return steps > 60


def settled(window):
    rated = all(target.entry.score is not None for target in window.targets.all)
    return rated and not window.trainer.jobs and window.live.view and window.live.view.sightings


def measure_warm(window, meter, folder):
    meter.run("", lambda _: settled(window))
    meter.run("Tracking a video at 30 frames a second", lambda seconds: seconds > 4)
    for title, page in ("Training, on the Live page", window.live), ("Training, on the Train page", window.train):
        meter.run(title, lambda _: settled(window), lambda page=page: train(window, page))
        window.targets.remove(window.targets.all[-1:])
    window.live.open(str(folder / "unpaced.mp4"))
    meter.run("", lambda seconds: seconds > 1)
    meter.run("Tracking as fast as it goes", lambda seconds: seconds > 4)
    window.targets.set_project(Project())
    meter.run("", lambda seconds: seconds > 1)
    meter.run("The same, with fingers in front", lambda seconds: seconds > 4)
    window.live.open(str(folder / "paced.mp4"))
    window.live.worker.call(lambda live: live.record(str(folder / "take.mp4")))
    meter.run("Recording, with fingers in front", lambda seconds: seconds > 4)
    window.live.record.trigger()
    window.context.files.save = lambda *_: str(folder / "finished.mp4")
    meter.run("Exporting that video", lambda _: not window.export.busy, lambda: export_video(window.export))
    window.export.close()
    meter.run("Designing: a film, and sixty moves", lambda _: nudged(window), lambda: design(window, folder))
    window.context.files.save = lambda *_: str(folder / "project" / "all.toml")
    (folder / "project").mkdir()
    meter.run("Saving the project", lambda _: window.targets.document.path, window.projects.save.trigger)
    history = window.context.history
    meter.run("Opening it", lambda _: not history.count(), lambda: window.projects.open(window.targets.document.path))
    meter.run("Opening the Depth page", lambda _: window.depth_page.view, lambda: window.show_page(window.depth_page))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cold", action="store_true", help="start with an empty cache of kernels")
    cold = parser.parse_args().cold
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["RECOGNIZER_HOME"] = str(folder / "home")
        if cold:
            os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
        else:
            print(f"To the window: {statistics.median(seconds_to_window() for _ in range(3)):.2f} s")
            write_video(folder / "unpaced.mp4", 500)
        video = write_video(folder / "paced.mp4", 30)
        application = new_application()
        window = open_window([], video)
        try:
            window.targets.configure(overlays=OVERLAYS)
            window.targets.set_project(Project(matte=False, light=False))
            window.context.history.set_overlays(window.targets.all, [str(demo_pictures()["astronaut"])])
            application.processEvents()
            meter = Meter(window)
            print(HEADER)
            if cold:
                meter.run("Compiling and training", lambda _: settled(window), lambda: train(window, window.live))
            else:
                measure_warm(window, meter, folder)
        finally:
            window.shut_down()


if __name__ == "__main__":
    main()
