"""Decks, shelves, badges and banknotes: prints named and misnamed, strangers, and the cost of tracking six cards."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

import recognizer
from tools import sets
from tools.benchmark.bench import ASSETS, Bench, Figure, milliseconds, picture_of
from tools.deals import Deal, deal, score
from tools.planar import Peer, Picture

Pictures = dict[str, Picture]
Counts = tuple[int, int, int]  # Prints, those named, and wrong sightings.

_TRADING_CARDS, _STRANGERS = 20, 10
_PATIENCE = 30  # Frames.


def figures(bench: Bench) -> Iterator[Figure]:
    for label, count in ROWS.items():
        prints, named, wrong = count(bench)
        if count not in (trading_strangers, part_of_the_deck, qr_codes, pages):
            yield Figure(f"{label}: named, of {prints}", named)
        yield Figure(f"{label}: wrong", wrong, less_is_better=True)
    yield Figure(
        "A second card arrives: frames until it is reported, at worst", max(arrivals(bench)), less_is_better=True
    )
    yield Figure("A hand passes over eight cards: those tracked after it, at worst", min(passing_hands(bench)))


def deck(bench: Bench) -> Counts:
    return _dealt(bench, _cards(bench), deals=30)


def trading_cards(bench: Bench) -> Counts:
    return _dealt(bench, _trading(bench, range(_TRADING_CARDS)), deals=30, copies=3)


def trading_strangers(bench: Bench) -> Counts:
    strangers = _trading(bench, range(_TRADING_CARDS, _TRADING_CARDS + _STRANGERS))
    return _dealt(bench, _trading(bench, range(_TRADING_CARDS)), deals=15, copies=3, shown=strangers)


def part_of_the_deck(bench: Bench) -> Counts:
    """Load a few cards at random, and deal the others."""
    cards, rng, counts = _cards(bench), np.random.default_rng([bench.seed, 1]), []
    for size in 3, 5, 8, 13, 26:
        for _ in range(2):
            loaded = {name: cards[name] for name in rng.choice(list(cards), size, replace=False).tolist()}
            counts.append(
                _dealt(bench, loaded, deals=4, shown={name: cards[name] for name in cards if name not in loaded})
            )
    return tuple(np.sum(counts, axis=0))


def badges(bench: Bench) -> Counts:
    photograph = picture_of(ASSETS / "astronaut.jpg")
    return _dealt(bench, {f"badge {i}": sets.badge(photograph, i) for i in range(3)}, deals=10, count=3)


def hues(bench: Bench) -> Counts:
    photograph = picture_of(ASSETS / "coffee.jpg")
    return _dealt(bench, {f"hue {i}": sets.hue(photograph, 120 * i) for i in range(3)}, deals=10, count=3)


def qr_codes(bench: Bench) -> Counts:
    shown = {f"code {i}": sets.qr_code(i) for i in range(1, 21)}
    return _dealt(bench, {"code": sets.qr_code(0)}, deals=20, count=1, shown=shown)


def pages(bench: Bench) -> Counts:
    shown = {f"page {i}": sets.page(i) for i in range(1, 201)}
    return _dealt(bench, {"page": sets.page(0)}, deals=50, count=4, shown=shown)


def shelves(bench: Bench) -> Counts:
    folder = _folder(bench) / "shelves"
    detector = recognizer.Detector(map(bench.model, sorted((folder / "targets").iterdir())), copies=4)
    counts = [
        (len(truth["boxes"]), *score(detector.detect(picture_of(folder / "photos" / name)), *_labels(truth)))
        for name, truth in json.loads((folder / "truth.json").read_text()).items()
    ]
    return tuple(np.sum(counts, axis=0))


def banknotes(bench: Bench) -> Counts:
    """A photograph's name lists the values in it, and a target's name starts with its value."""
    folder, counts = _folder(bench) / "banknotes", []
    detector = recognizer.Detector(map(bench.model, sorted((folder / "targets").iterdir())))
    for path in sorted((folder / "photos").iterdir()):
        values = set(path.stem.partition("_")[0].split("-"))
        found = {sighting.name.partition("eu")[0] for sighting in detector.detect(picture_of(path))}
        counts.append((len(values), len(found & values), len(found - values)))
    return tuple(np.sum(counts, axis=0))


ROWS = {
    "Deals from a deck of 52": deck,
    "Shelves, 26 boxes loaded, `copies=4`": shelves,
    f"Deals from {_TRADING_CARDS} trading cards, `copies=3`": trading_cards,
    "Cards of that set that are not loaded": trading_strangers,
    "Cards of the deck, of which only a part is loaded": part_of_the_deck,
    "Three badges of one design": badges,
    "Three hues of one picture": hues,
    "Another QR code than the one loaded": qr_codes,
    "200 other pages of text": pages,
    "Banknotes' values, 16 sides loaded": banknotes,
}


def arrivals(bench: Bench) -> Iterator[int]:
    """Yield how many frames pass until a card is reported that is laid beside a tracked one."""
    for seed in range(12):
        rng, (tracker, names, both) = np.random.default_rng(seed), _table(bench, seed, 2)
        first = _table(bench, seed, 2, laid=1)[2]
        for _ in range(3 + seed):
            tracker.update(first.frame(rng))
        reported = (score(tracker.update(both.frame(rng)), both.labels(names))[0] == 2 for _ in range(_PATIENCE))
        yield next((frame for frame, done in enumerate(reported, 1) if done), _PATIENCE)


def passing_hands(bench: Bench) -> Iterator[int]:
    for seed in range(4):
        rng, (tracker, names, dealt) = np.random.default_rng(seed), _table(bench, seed, 8)
        for x in (*range(-200, 1500, 60), *[2000] * 5):
            sightings = tracker.update(dealt.frame(rng, dealt.under_hand(x)))
        yield score(sightings, dealt.labels(names))[0]


def tracking_times(bench: Bench) -> Iterator[tuple[float, float]]:
    """Yield our time and ORB's for each frame of a table that drifts, as under a camera in the hand."""
    for seed in range(4):
        rng, (tracker, names, dealt) = np.random.default_rng(seed), _table(bench, seed, 6)
        orb = Peer("ORB", _cards(bench)[names[0]])
        for step in range(-3, 30):
            drift = np.array([[1, 0, 12 * np.sin(step / 6)], [0, 1, 8 * np.sin(step / 9)]])
            frame = dealt.frame(rng, cv2.warpAffine(dealt.table, drift, dealt.table.shape[1::-1]))
            times = milliseconds(tracker.update, frame), milliseconds(orb, frame)
            if step >= 0:
                yield times


def _dealt(
    bench: Bench, loaded: Pictures, *, deals: int, count: int = 6, copies: int = 1, shown: Pictures | None = None
) -> Counts:
    detector, rng, counts = (
        recognizer.Detector(_models(bench, loaded), copies=copies),
        np.random.default_rng(bench.seed),
        [],
    )
    shown = shown or loaded
    for _ in range(deals):
        names = rng.choice(list(shown) * copies, count, replace=False).tolist()
        dealt = deal([shown[name] for name in names], _background(bench, rng), rng)
        counts.append((count, *score(detector.detect(dealt.frame(rng)), dealt.labels(names))))
    return tuple(np.sum(counts, axis=0))


def _table(bench: Bench, seed: int, count: int, laid: int | None = None) -> tuple[recognizer.Tracker, list[str], Deal]:
    """Return a tracker of the whole deck, and a deal of `count` cards, of which only the first may have been laid."""
    cards, rng = _cards(bench), np.random.default_rng([bench.seed, seed])
    names = rng.choice(list(cards), count, replace=False).tolist()
    dealt = deal([cards[name] for name in names[:laid]], _background(bench, rng), rng, columns=max(count // 2, 3))
    return recognizer.Tracker(_models(bench, cards)), names, dealt


def _background(bench: Bench, rng: np.random.Generator) -> Picture:
    """The trading cards' art is cut from the other half of the photographs."""
    return bench.negatives[2 * rng.integers(len(bench.negatives) // 2)]


def _trading(bench: Bench, seeds: Sequence[int]) -> Pictures:
    return {f"card {seed}": sets.trading_card(bench.negatives[1::2], seed) for seed in seeds}


def _cards(bench: Bench) -> Pictures:
    return {path.stem: picture_of(path) for path in sorted((_folder(bench) / "cards").iterdir())}


def _models(bench: Bench, pictures: Pictures) -> list[recognizer.Model]:
    return [bench.model(picture, name) for name, picture in pictures.items()]


def _labels(truth: dict) -> list[list[tuple]]:
    return [[tuple(label) for label in truth[kind]] for kind in ("boxes", "slivers")]


def _folder(bench: Bench) -> Path:
    return bench.data / "planar" / "lookalikes"
