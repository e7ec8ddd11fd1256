"""Make the pictures of the app's Live, Train and Design pages, from bundled ones: python -m tools.app.screenshot"""

import argparse
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PyQt6.QtTest import QTest

from recognizer import Layer, bundled_files
from recognizer.io import write_picture
from recognizer_app.gui.launch import new_application, open_window
from recognizer_app.services.content import Content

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


def card(folder):
    """A picture that reaches past the print, and a button under it."""
    button = np.full((110, 440, 3), (237, 107, 47), np.uint8)
    cv2.putText(button, "Order a cup", (42, 74), cv2.FONT_HERSHEY_SIMPLEX, 1.9, (255, 255, 255), 4, cv2.LINE_AA)
    write_picture(path := folder / "button.png", button)
    portrait = Layer(file=bundled_files("astronaut").picture, box=(0.72, -0.1, 0.36, 0.54))
    return Content((portrait, Layer(file=path, box=(0.25, 0.93, 0.5, 0.1875), link="https://example.org/")), "Espresso")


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
                window.targets.edit(target, width_m=WIDTHS_M.get(target.entry.name, target.entry.width_m))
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

            design = window.design
            window.targets.edit(design.target, content=card(Path(home)))
            window.show_page(design)
            design.choose(1)
            wait(window, lambda: all(design.stills.of(layer).picture for layer in design.target.entry.content.layers))
            QTest.qWait(200)
            save(window, arguments.out / "design.png")
        finally:
            window.shut_down()


if __name__ == "__main__":
    main()
