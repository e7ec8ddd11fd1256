import threading
from dataclasses import replace

import psutil
import pytest
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent
from PyQt6.QtWidgets import QFileDialog, QMessageBox

from recognizer import TrainingOptions
from recognizer.sources import DemoClip, Recorder
from recognizer_app.gui.state.entry import bundled_entries
from recognizer_app.gui.state.store import Contents, Store
from recognizer_app.gui.window import Window
from recognizer_app.settings import Settings

PATIENCE_MS = 180_000  # Enough to compile every kernel on a slow machine.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The app's folder. Nothing here may find the real user's."""
    monkeypatch.setenv("RECOGNIZER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def seeded(home, tmp_path):
    """A list of one rated target, with quick options, so that a test pays only for what it is about."""
    entries = [replace(entry, score=90, verdict="good") for entry in bundled_entries() if entry.key == "coffee"]
    options = TrainingOptions(keypoints=200, views=100)
    Store(home).write(Contents(entries, Settings(resolution=(640, 480), training=options, folder=str(tmp_path))))


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


@pytest.fixture
def launch(qtbot, home):
    """Opens windows. Whatever a test leaves them doing, closing must leave no thread or process."""
    windows, threads, children = [], set(threading.enumerate()), set(psutil.Process().children())

    def launch(*models, source=None):
        windows.append(window := Window(home))
        window.show()
        if source is not None:  # Without one, the app would switch on a real camera.
            window.start(models, str(source))
        return window

    yield launch
    for window in windows:
        window.shut_down()
        window.close()
        window.deleteLater()
    assert set(threading.enumerate()) <= threads
    assert set(psutil.Process().children()) <= children


@pytest.fixture
def drop():
    def drop(window, *paths, at=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        button, keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        window.dropEvent(QDropEvent(QPointF(at or QPoint()), Qt.DropAction.CopyAction, data, button, keys))

    return drop


class User:
    """Answers the dialogs that would block: set `path` and `answer`, and read `questions`."""

    def __init__(self, monkeypatch):
        self.path, self.answer, self.questions = "", QMessageBox.StandardButton.Cancel, []
        for name in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, name, lambda *_: (str(self.path), ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(self.path)], ""))
        monkeypatch.setattr(QMessageBox, "exec", lambda box: self.questions.append(box.text()) or self.answer.value)


@pytest.fixture
def user(monkeypatch):
    return User(monkeypatch)


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """The first 30 frames of the demo clip of coffee."""
    path = tmp_path_factory.mktemp("clips") / "vidéo.mp4"
    with DemoClip("coffee") as clip, Recorder(path) as recorder:
        for _ in range(30):
            recorder.write(clip.read().image)
    return path
