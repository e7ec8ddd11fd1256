"""Draw the pictures, films and sounds of examples/, and train the card: python -m tools.build_examples"""

import wave
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import recognizer
from recognizer.sources import Recorder
from tools.bundled_artwork import CREAM, GOLD, NAVY, RED, Sheet

EXAMPLES = Path(__file__).parents[1] / "examples"
_FPS, _FRAMES = 30, 90
_GREEN = 64, 177, 0
_SHIFT = 4  # Bits of a pixel, so that slow motion does not step.


def _disc(picture: np.ndarray, x: float, y: float, radius: float, colour: tuple[int, ...], line: int = -1) -> None:
    at = round(x * 2**_SHIFT), round(y * 2**_SHIFT)
    cv2.circle(picture, at, round(radius * 2**_SHIFT), colour, line, cv2.LINE_AA, _SHIFT)


def _orbits(turn: float) -> np.ndarray:
    """Three moons round a planet, on a green screen."""
    picture = np.full((480, 480, 3), _GREEN, np.uint8)
    _disc(picture, 240, 240, 62, (200, 110, 60))
    for number, colour in enumerate((CREAM, (60, 130, 250), RED)):
        radius, angle = 110 + 50 * number, 2 * np.pi * ((3 - number) * turn + number / 3)
        _disc(picture, 240, 240, radius, CREAM, 3)
        _disc(picture, 240 + radius * np.cos(angle), 240 + radius * np.sin(angle), 14 + 5 * number, colour)
    return picture


def _bubbles(turn: float) -> np.ndarray:
    """Bubbles that rise, with their alpha stacked below."""
    alpha = np.zeros((320, 736), np.uint8)
    for x, start, size, laps in np.random.default_rng(0).random((45, 4)):
        height = (start + turn * (1 + (laps > 0.6))) % 1
        at = 24 + 688 * x + 5 * np.sin(12 * height), 340 - 320 * height, 6 + 12 * size
        _disc(alpha, *at, (round(110 * (1 - height**4)),))
        _disc(alpha, *at, (round(255 * (1 - height**4)),), 2)
    return np.vstack([np.full((*alpha.shape, 3), GOLD, np.uint8), cv2.cvtColor(alpha, cv2.COLOR_GRAY2BGR)])


def _write_film(path: Path, picture_at: Callable[[float], np.ndarray]) -> None:
    with Recorder(path, _FPS) as film:
        for frame in range(_FRAMES):
            film.write(picture_at(frame / _FRAMES), frame / _FPS)


def _write_button(path: Path, words: str, ground: tuple[int, int, int], width_mm: int = 40) -> None:
    colours = Sheet(width_mm, 12, ground).text(words, width_mm / 2, 8, 5.5, CREAM).pixels
    alpha, radius = np.zeros(colours.shape[:2], np.uint8), len(colours) // 2
    cv2.line(alpha, (radius, radius), (alpha.shape[1] - radius, radius), (255,), 2 * radius - 4, cv2.LINE_AA)
    cv2.imwrite(path, np.dstack([colours, alpha]))


def _write_chime(path: Path, rate: int = 16_000) -> None:
    time_s = np.arange(2 * rate) / rate
    notes = ((np.maximum(time_s - 0.22 * i, 0), hertz) for i, hertz in enumerate((523.25, 659.26, 783.99)))
    level = sum(np.sin(2 * np.pi * hertz * since) * np.exp(-4 * since) for since, hertz in notes)
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes((8000 * level).astype("<i2").tobytes())


def main() -> None:
    poster, card, can = (EXAMPLES / name for name in ("poster", "card", "can"))
    _write_film(poster / "orbits.mp4", _orbits)
    _write_button(poster / "caption.png", "Eileen Collins, astronaut", NAVY, 80)
    _write_chime(poster / "chime.wav")
    _write_film(can / "bubbles.mp4", _bubbles)
    _write_button(can / "offer.png", "Ice cold!", RED)

    front = Sheet(85, 55, CREAM).photograph("rocket", 3, 3, 34, 49).text("MOON|TEA", 61, 15, 11, NAVY)
    front.text("The tea room|at Pad 40", 61, 37, 5, RED).text("moon-tea.example", 61, 51, 4.2, NAVY)
    front.save(card / "card.jpg")
    recognizer.train(card / "card.jpg", recognizer.TrainingOptions(size_kb=200), width_m=0.085).save(
        card / "card.ferns"
    )
    for name, ground in ("Visit", NAVY), ("Write", RED), ("Call", NAVY):
        _write_button(card / f"{name.lower()}.png", name, ground, 28)


if __name__ == "__main__":
    main()
