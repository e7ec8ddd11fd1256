"""Measure the app's longest stall with a long list: python -m tools.app.long_list museum.targets

It drops the collection on a real window that is tracking the demo clip, and then does all that can be done to the list.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtTest import QTest

from recognizer.sources.demo import demo_pictures
from recognizer_app.gui.launch import new_application, open_window
from recognizer_app.gui.train.editor import PictureEditor
from tools.app.speed import HEADER, Meter

STEP_MS = 120  # About as fast as anyone clicks or types.


def pause(milliseconds):
    return [lambda: None] * (milliseconds // STEP_MS)


def play(meter, title, steps, until=lambda: True):
    """Take each step in a turn of the event loop of its own, and go on for a second after the last."""
    waiting, timer = [*steps, *pause(1000)], QTimer(interval=STEP_MS)
    timer.timeout.connect(lambda: waiting and waiting.pop(0)())
    meter.run(title, lambda _: not waiting and until(), timer.start)
    timer.stop()


def measure(window, meter, collection, folder):
    context, sidebar, view = window.context, window.sidebar, window.sidebar.list
    history, commands, bar = context.history, sidebar.commands, view.verticalScrollBar()

    def keys(widget, *pressed):
        return [lambda key=key: QTest.keyClick(widget, key) for key in pressed]

    def compared():
        return all(target.entry.family is not None for target in window.targets.all)

    meter.run("", lambda _: window.live.view and window.live.view.sightings)
    before = len(window.targets.all)
    add = [lambda: context.intake.add_paths([collection])]
    play(meter, "Adding the collection", add, lambda: len(window.targets.all) > before)
    play(meter, "Grouping its look-alikes", [], compared)
    play(meter, "Scrolling through it", [lambda i=i: bar.setValue(i * bar.maximum() // 40) for i in range(41)])
    play(meter, "Searching", keys(sidebar.search, *"10 a", *[Qt.Key.Key_Backspace] * 4))
    play(meter, "Switching all off, and undoing", [view.selectAll, commands.switch.trigger, history.undo])
    play(meter, "Removing all, and undoing", [commands.remove.trigger, history.undo])
    turn = [lambda: window.show_page(window.train)]
    play(meter, "Stepping through reports", turn + keys(view, *[Qt.Key.Key_Down] * 20))
    edit = [lambda: sidebar.select(window.targets.all[:1]), window.train.edit.trigger]
    play(meter, "Opening the picture editor", edit, lambda: window.findChild(PictureEditor))
    window.findChild(PictureEditor).reject()
    play(meter, "Queueing 1,000 pictures", [lambda: context.intake.add_paths([folder])], lambda: window.trainer.jobs)
    play(meter, "Training, and cancelling all", [*pause(10_000), commands.cancel_all.trigger])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", help="a .targets file")
    collection = parser.parse_args().collection
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RECOGNIZER_HOME"] = str(Path(scratch, "home"))
        (folder := Path(scratch, "pictures")).mkdir()
        for number in range(1000):
            shutil.copy(demo_pictures()["chelsea"], folder / f"picture {number}.jpg")
        application = new_application()
        window = open_window([], "demo")
        try:
            application.processEvents()
            print(HEADER)
            measure(window, Meter(window), collection, str(folder))
        finally:
            window.shut_down()


if __name__ == "__main__":
    main()
