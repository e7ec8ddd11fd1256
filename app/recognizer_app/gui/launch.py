"""Starting Qt, and running the window until it closes."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

from recognizer_app.errors import message_for
from recognizer_app.gui.requirements import platform_failure
from recognizer_app.gui.window import Window
from recognizer_app.home import home_folder

_MIN_FONT_POINTS = 9.5


def new_application() -> QApplication:
    """Start Qt. Where it would abort for want of a screen, exit with one line that says what to do."""
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):  # OpenCV points these at its own Qt 5.
        if "cv2" in Path(os.environ.get(name, "")).parts:
            del os.environ[name]

    def listen(kind: QtMsgType, _: QMessageLogContext, __: str | None) -> None:
        if kind == QtMsgType.QtFatalMsg:
            os.write(2, f"error: {platform_failure()}\n".encode(errors="replace"))
            os._exit(1)  # Qt aborts as soon as this returns.

    qInstallMessageHandler(listen)
    application = QApplication(["recognizer"])
    qInstallMessageHandler(None)
    application.setStyle("Fusion")
    font = application.font()
    font.setPointSizeF(max(font.pointSizeF(), _MIN_FONT_POINTS))
    application.setFont(font)
    return application


def open_window(models: Sequence[str], source: str | None) -> Window:
    window = Window(home_folder())
    gc.freeze()  # A full collection would walk all that numba and Qt have imported, and stall the window.
    gc.enable()
    window.show()
    QApplication.processEvents()  # Drawn before the services start, and take the cores.
    window.start(models, source)
    return window


def run(models: Sequence[str], source: str | None) -> int:
    application = new_application()
    window = open_window(models, source)
    sys.excepthook = lambda _, error, __: window.banner.error(message_for(error))  # PyQt would abort.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: application.exit(128 + received))
    heartbeat = QTimer(window)  # Python handles a signal only when it gets to run.
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(200)
    try:
        return application.exec() if window.isVisible() else 0  # It may have been closed as it opened.
    finally:
        window.shut_down()
