"""Drawn sets of pictures that look alike: cards, badges, hues, QR codes and pages of text. All are BGR."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tools.planar import Picture

_LETTERS = list("eeettaaooiinnsshhrrddlcumwfgypb")
_PIP_PLACES = (  # Of half of a playing card's pips.
    [],
    [(250, 140)],
    [(150, 140), (350, 140)],
    [(150, 140), (350, 140), (150, 350)],
    [(150, 140), (350, 140), (140, 280), (360, 280)],
)


def trading_card(photographs: Sequence[Picture], seed: int) -> Picture:
    """Return a card with the set's frame, emblems and headings, and its own art, name, text and figures."""
    rng, card = np.random.default_rng([1, seed]), Image.new("RGB", (500, 700), (24, 22, 30))
    pen = ImageDraw.Draw(card)
    pen.rectangle((18, 18, 481, 681), fill=(196, 150, 60))
    for x in range(30, 480, 22):
        for y in 28, 671:
            pen.regular_polygon((x, y, 7), 4, 45, fill=(70, 40, 20))
    for y in range(50, 670, 27):
        for x in 28, 471:
            pen.regular_polygon((x, y, 7), 3, y, fill=(70, 40, 20))
    for box in (42, 42, 457, 96), (42, 392, 457, 430), (42, 438, 457, 656):
        pen.rounded_rectangle(box, 12, fill=(240, 232, 210), outline=(40, 30, 20), width=3)
    card.paste(Image.fromarray(_crop(photographs[seed % len(photographs)], (408, 278), rng)), (46, 105))
    pen.rectangle((42, 102, 457, 385), outline=(40, 30, 20), width=4)
    for x, sides, colour in (428, 5, (180, 40, 30)), (384, 3, (30, 70, 160)):
        pen.regular_polygon((x, 70, 20), sides, fill=colour, outline=(0, 0, 0))
    _write(pen, (56, 398), "CREATURE OF THE FIRST AGE", 24)
    _write(pen, (56, 618), "ATTACK              DEFENCE", 24)
    _write(pen, (56, 50), _words(rng, 16).title(), 32)
    for line in range(rng.integers(3, 6)):
        _write(pen, (56, 452 + 30 * line), _words(rng, 33), 22)
    for x in 165, 365:
        _write(pen, (x, 614), str(rng.integers(10, 99)), 30)
    return _bgr(card)


def playing_card(pips: int) -> Picture:
    """Return a card with 1 to 9 pips and two indices. One with an even number looks the same upside down."""
    half = Image.new("RGB", (500, 700), "white")
    pen = ImageDraw.Draw(half)
    _write(pen, (24, 16), "A" if pips == 1 else str(pips), 72)
    _pip(pen, 46, 125, 24)
    for x, y in _PIP_PLACES[pips // 2]:
        _pip(pen, x, y, 56)
    card = Image.fromarray(np.minimum(half, half.rotate(180)))
    if pips % 2:
        _pip(ImageDraw.Draw(card), 250, 350, 110 if pips == 1 else 56)
    return _bgr(card)


def badge(photograph: Picture, seed: int) -> Picture:
    """Return a badge that differs from the others only in a name and a number."""
    own, shared = np.random.default_rng([2, seed]), np.random.default_rng(2)
    sheet = Image.new("RGB", (700, 420), (246, 244, 238))
    sheet.paste(Image.fromarray(_crop(photograph, (270, 420), shared)))
    pen = ImageDraw.Draw(sheet)
    _write(pen, (295, 24), _words(shared, 13).upper(), 44)
    _write(pen, (295, 130), _words(own, 14).title(), 46)
    _write(pen, (295, 205), str(own.integers(10**9, 10**10)), 40)
    for line in range(3):
        _write(pen, (295, 315 + 30 * line), _words(shared, 32), 23)
    return _bgr(sheet)


def hue(picture: Picture, degrees: float) -> Picture:
    hsv = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV)
    hsv[..., 0] = (hsv[..., 0].astype(int) + round(degrees / 2)) % 180
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)


def qr_code(seed: int) -> Picture:
    """Return the code of an address that starts as the others do."""
    text = f"https://example.org/{np.random.default_rng([3, seed]).integers(10**11, 10**12)}"
    modules = cv2.QRCodeEncoder.create().encode(text)
    return cv2.cvtColor(cv2.resize(modules, None, fx=15, fy=15, interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)


def page(seed: int) -> Picture:
    rng, sheet = np.random.default_rng([4, seed]), Image.new("RGB", (620, 840), "white")
    for line in range(26):
        _write(ImageDraw.Draw(sheet), (48, 40 + 29 * line), _words(rng, 45), 23)
    return _bgr(sheet)


def _pip(pen: ImageDraw.ImageDraw, x: int, y: int, radius: int) -> None:
    for turn in 1j ** np.array([-1, 1 / 3, 5 / 3]):
        pen.circle((x + turn.real * radius / 2, y + turn.imag * radius / 2), radius * 0.45, "black")
    pen.polygon([(x, y - radius / 3), (x - radius / 3, y + radius), (x + radius / 3, y + radius)], "black")


def _words(rng: np.random.Generator, length: int) -> str:
    return " ".join("".join(rng.choice(_LETTERS, rng.integers(2, 9))) for _ in range(length))[:length]


def _write(pen: ImageDraw.ImageDraw, xy: tuple[int, int], text: str, size: int) -> None:
    pen.text(xy, text, (20, 18, 24), ImageFont.load_default(size))


def _crop(photograph: Picture, size: tuple[int, int], rng: np.random.Generator) -> Picture:
    """Return a random part of a photograph at this size, as RGB."""
    room = np.array(photograph.shape[1::-1])
    width, height = part = (np.array(size) * (room / size).min() * rng.uniform(0.55, 0.9)).astype(int)
    left, top = rng.integers(0, room - part)
    return cv2.resize(photograph[top : top + height, left : left + width, ::-1], size, interpolation=cv2.INTER_AREA)


def _bgr(image: Image.Image) -> Picture:
    return np.array(image)[..., ::-1].copy()
