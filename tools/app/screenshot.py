"""Make the pictures of the app's Live and Train pages, from bundled pictures alone: python -m tools.app.screenshot"""

import argparse
import os
import tempfile
from pathlib import Path

from PyQt6.QtTest import QTest

from recognizer_app.gui.launch import new_application, open_window

WIDTHS_M = {"astronaut": 0.18, "coffee": 0.21}
FRAME = 52


def wait(window, until):
    while not until():
        if window.banner.errors:
            raise SystemExit(window.banner.text.text())
        QTest.qWait(1)


def save(window, path):
    if not window.grab().save(str(path)):
        raise SystemExit(f"{path}: cannot write")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "docs" / "images", help="a folder")
    parser.add_argument("--theme", choices=("dark", "light"), default="dark")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["RECOGNIZER_HOME"] = home
        application = new_application()
        window = open_window(["coffee"], "demo")
        try:
            window.resize(1340, 680)
            window.targets.configure(theme=arguments.theme, overlays=("outline", "matches", "cube"))
            for target in window.targets.all:
                window.targets.edit(target, width_m=WIDTHS_M.get(target.entry.name))
            wait(window, lambda: all(target.entry.score is not None for target in window.targets.all))
            live = window.live
            wait(window, lambda: live.view and live.view.sightings and live.view.index < 10)
            wait(window, lambda: live.view.index >= FRAME)
            application.processEvents()
            save(window, arguments.out / "app.png")

            window.show_page(window.train)
            window.train.again.trigger()
            wait(window, lambda: not window.trainer.jobs and window.train.target.rating)
            wait(window, lambda: window.train.report.plot.points)
            QTest.qWait(200)
            save(window, arguments.out / "train.png")
        finally:
            window.shut_down()


if __name__ == "__main__":
    main()
