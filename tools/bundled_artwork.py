"""The artwork of the bundled can and box. No other bundled target has any of its photographs."""

from pathlib import Path

import cv2
import numpy as np
from skimage import data

_PX_PER_MM = 7
CREAM, NAVY, RED, GOLD = (222, 240, 250), (70, 36, 18), (44, 44, 190), (60, 190, 250)


class Sheet:
    """Lengths are in millimetres."""

    def __init__(self, width: float, height: float, colour: tuple[int, int, int]) -> None:
        self.pixels = np.full((round(height * _PX_PER_MM), round(width * _PX_PER_MM), 3), colour, np.uint8)

    def photograph(self, name: str, left: float, top: float, width: float, height: float, at: float = 0.5) -> "Sheet":
        """Fill a rectangle with a photograph of scikit-image's. `at` says which part stays of its longer side."""
        x, y, across, down = (round(each * _PX_PER_MM) for each in (left, top, width, height))
        whole = np.ascontiguousarray(
            np.broadcast_to(np.atleast_3d(rgb := getattr(data, name)()), (*rgb.shape[:2], 3))[..., ::-1]
        )
        zoom = 1.01 * max(across / whole.shape[1], down / whole.shape[0])
        whole = cv2.resize(whole, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
        row, column = (round(at * spare) for spare in np.subtract(whole.shape[:2], (down, across)))
        self.pixels[y : y + down, x : x + across] = whole[row : row + down, column : column + across]
        return self

    def text(self, lines: str, middle: float, baseline: float, size: float, ink: tuple[int, int, int]) -> "Sheet":
        font, size_px = cv2.FontFace("sans"), round(size * _PX_PER_MM)
        for number, line in enumerate(lines.split("|")):
            width = cv2.getTextSize((0, 0), line, (0, 0), font, size_px, 800)[2]
            at = round(middle * _PX_PER_MM - width / 2), round((baseline + 1.2 * size * number) * _PX_PER_MM)
            cv2.putText(self.pixels, line, at, ink, font, size_px, 800)
        return self

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(path, self.pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])


def write_can(path: Path) -> None:
    label = Sheet(207, 90, CREAM).photograph("camera", 66, 22, 75, 54).photograph("grass", 4, 5, 57, 46)
    label.text("COLD BREW", 103.5, 17, 11.5, RED).text("No. 7 dark roast, 330 ml", 103.5, 85, 6, NAVY)
    label.text("Lifts you off|by half past six.|Shake, chill & pour!", 32, 62, 5.4, NAVY).text(
        "EST. 2013", 32, 86, 7, RED
    )
    label.photograph("coins", 146, 44, 57, 41).text("JUST|4 kcal", 174, 16, 12, NAVY)
    label.text("water + beans + time", 174, 39, 5.2, RED).save(path)


def write_box(folder: Path) -> None:
    faces = {
        "front": Sheet(80, 100, NAVY)
        .photograph("rocket", 5, 22, 70, 62, at=0.6)
        .text("MOON TEA", 40, 16, 12, GOLD)
        .text("20 bags for lift-off", 40, 94, 7, CREAM),
        "back": Sheet(80, 100, NAVY)
        .text("HOW TO|BREW IT", 40, 17, 13, CREAM)
        .text("1. Boil 250 ml|2. Wait 4 minutes|3. Gaze upwards", 40, 52, 7, GOLD)
        .text("Good until 2061", 40, 91, 7, CREAM),
        "left": Sheet(35, 100, CREAM)
        .photograph("gravel", 3, 3, 29, 42)
        .text("Quiet|as a|low|orbit", 17.5, 58, 9.5, NAVY),
        "right": Sheet(35, 100, CREAM)
        .photograph("brick", 3, 55, 29, 42)
        .text("ZERO|gravity,|FULL|flavour", 17.5, 13, 7.4, RED),
        "top": Sheet(80, 35, RED).photograph("gravel", 3, 3, 24, 29).text("OPEN|this hatch", 53, 15, 8, CREAM),
        "bottom": Sheet(80, 35, GOLD)
        .photograph("brick", 55, 3, 22, 29)
        .text("Packed on Earth|Lot 384-400 km|Net 50 g", 28, 11, 5.4, NAVY),
    }
    for face, sheet in faces.items():
        sheet.save(folder / f"{face}.jpg")
