"""The 1,000 covers and posters in one file, and time and memory from 1 to 10,000 targets, with a plot."""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import psutil

import recognizer
from recognizer import Collection
from recognizer.targets import modelfile
from recognizer.targets.codes import BITS, Codes
from recognizer.targets.collection import from_members, labels_of
from recognizer.targets.packed import Packed
from tools.benchmark.bench import SCENES, Bench, Figure, milliseconds, picture_of, print_table
from tools.benchmark.detection import SCENES_PER_TARGET
from tools.planar import HIT_PX, Peer, Picture, video_shots

COUNTS = (1, 3, 12, 30, 64, 100, 300, 1000, 3000, 10_000)
_CHANGED = 0.02  # Of a made-up code's answers. Three real ones in four lie no further from their nearest stranger.

Photograph = tuple[Path, Path]  # And its cover.


def figures(bench: Bench) -> Iterator[Figure]:
    """The thousand are trained once, so the seed chooses a third of the photographs instead."""
    museum, photographs = Collection.load(bench.museum), photographs_of(bench)
    for count in 10, 30, 64, len(museum):
        detector = recognizer.Detector(loaded := museum[:count])
        shown = [each for each in photographs if each[1].stem in loaded][bench.seed % 3 :: 3]
        right = [cover.stem in _names_in(detector, picture_of(photograph))[0] for photograph, cover in shown]
        yield Figure(f"{count:,} covers loaded: photographs right", np.mean(right))
    crowd = recognizer.Detector([museum[:32], *(bench.model(each, str(each)) for each in bench.scene_targets)])
    for label in list(SCENES)[1:]:
        hits = [
            any(
                s.name == str(each) and shot.error(s.homography, picture_of(each)) <= HIT_PX
                for s in crowd.detect(shot.frame)
            )
            for each in bench.scene_targets
            for shot in bench.scenes(picture_of(each), SCENES_PER_TARGET, **SCENES[label])
        ]
        yield Figure(f"40 loaded: scenes, {label}", np.mean(hits))
    finds = sum(len(detector.detect(frame)) for frame in bench.negatives[bench.seed % 3 :: 3])
    yield Figure("Finds in the negatives with all loaded", finds, less_is_better=True)


def photographs_of(bench: Bench) -> list[Photograph]:
    folder = bench.data / "planar" / "collection"
    return [(each, folder / "targets" / f"dvd_{each.stem[-3:]}.jpg") for each in sorted(folder.glob("photos/*"))]


def run(bench: Bench) -> None:
    museum, photographs = Collection.load(path := bench.museum), photographs_of(bench)
    right, ours, orb = _on_photographs(museum, photographs)
    false, ours_empty, orb_empty = _on_negatives(museum, bench.negatives, photographs[0][1])
    seconds, megabytes = _start_of(path, photographs[0][0])
    hits, ours_tracking, orb_tracking = _on_videos(bench, museum)
    print_table(
        [f"With all {len(museum):,} loaded", "Result", "CPU ms", "ORB for one target, ms"],
        [
            ["Photographs right", f"{right:.3f}", "", ""],
            ["Time a photograph", f"{ours / orb:.2f} x ORB's", ours, orb],
            ["Time with no target", f"{ours_empty / orb_empty:.2f} x ORB's", ours_empty, orb_empty],
            ["False finds there", false, "", ""],
            ["From loading to the first answer", f"{megabytes:.0f} MB", 1000 * seconds, ""],
            ["Tracking a video", f"{orb_tracking / ours_tracking:.1f} x as fast", ours_tracking, orb_tracking],
            ["Hits there", f"{hits:.3f}", "", ""],
        ],
    )
    _by_count(bench, museum, photographs)


def _by_count(bench: Bench, museum: Collection, photographs: list[Photograph]) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for count in COUNTS:
            resized(museum, count).save(path := Path(folder) / f"{count}.targets")
            loaded = Collection.load(path)
            shown = [(photograph, cover) for photograph, cover in photographs if cover.stem in loaded]
            right, ours, orb = _on_photographs(loaded, shown)
            false, ours_empty, orb_empty = _on_negatives(loaded, bench.negatives, shown[0][1])
            seconds, megabytes = _start_of(path, shown[0][0])
            rows.append([count, right, false, ours / orb, ours_empty / orb_empty, seconds, megabytes])
    header = [
        "Targets",
        "Right",
        "False finds",
        "A photograph, x ORB",
        "No target, x ORB",
        "First answer, s",
        "Memory, MB",
    ]
    print_table(header, rows)

    (left, right_axes), save = bench.plot("collection", columns=2)
    counts, _, _, found, empty, _, memory = zip(*rows, strict=True)
    left.plot(counts, found, "o-", label="A photograph of a target")
    left.plot(counts, empty, "o-", label="No target")
    left.set(xlabel="Targets loaded", ylabel="CPU time, over ORB's for one target", xscale="log", ylim=0)
    left.legend()
    right_axes.plot(counts, memory, "o-")
    right_axes.set(xlabel="Targets loaded", ylabel="Memory for the first answer, MB", xscale="log", ylim=0)
    save()


def resized(museum: Collection, count: int) -> Collection:
    """Return the first targets, or all and made-up ones, which have changed real codes in the places of others.

    Those crowd the index as strangers do. Their pictures are the real ones again, without the votes that fill a disk.
    """
    if count <= len(museum):
        return museum[:count]
    rng, real, labels = np.random.default_rng(0), museum.code_index.codes, labels_of(museum)
    file_of = cache(lambda place: modelfile.packed(museum.appearance(place)))
    made_up = []
    for number in range(len(museum), count):
        place = number % len(museum)
        own = real.of_target(place)
        bits = real.bits[rng.integers(len(real.bits), size=len(own.bits))]
        bits[:, : BITS // 64] ^= np.packbits(rng.random((len(bits), BITS)) < _CHANGED, axis=1).view(np.uint64)
        packed = Packed(replace(labels[place], name=f"made up {number}"), "", lambda place=place: file_of(place))
        made_up.append((packed, Codes(own.bounds, bits, own.places)))
    return Collection([museum, from_members(made_up)])


def _on_photographs(museum: Collection, photographs: list[Photograph]) -> tuple[float, float, float]:
    """Return the share that is right, and our mean time and ORB's. Ours includes unpacking the cover."""
    recognizer.Detector(museum).detect(picture_of(photographs[0][0]))  # Loads the kernels.
    detector, rows = recognizer.Detector(museum), []
    for photograph, cover in photographs:
        names, ours = _names_in(detector, frame := picture_of(photograph))
        rows.append([cover.stem in names, ours, milliseconds(_orb_for(cover), frame)])
    return tuple(np.mean(rows, axis=0))


def _on_negatives(museum: Collection, frames: list[Picture], cover: Path) -> tuple[int, float, float]:
    """Return the number of finds, and our mean time and ORB's."""
    recognizer.Detector(museum).detect(frames[0])
    detector, rows = recognizer.Detector(museum), []
    for frame in frames:
        names, ours = _names_in(detector, frame)
        rows.append([len(names), ours, milliseconds(_orb_for(cover), frame)])
    return sum(row[0] for row in rows), *np.mean(rows, axis=0)[1:]


def _on_videos(bench: Bench, museum: Collection) -> tuple[float, float, float]:
    """Return the hit rate, and our mean time and ORB's, with each video's target in the collection."""
    rows = []
    for video in bench.videos:
        picture, model = picture_of(video / "target.png"), bench.model(video / "target.png")
        joined = Collection([museum, model])
        warm, orb, times, hits = recognizer.Tracker(joined), _orb_for(video / "target.png"), [], []
        warm.update(picture), warm.update(picture)
        tracker = recognizer.Tracker(joined)
        for shot in video_shots(video):
            start = time.process_time()
            sightings = tracker.update(shot.frame)
            times.append([1000 * (time.process_time() - start), milliseconds(orb, shot.frame)])
            if shot.truth is not None:
                hits.append(
                    any(s.name == model.name and shot.error(s.homography, picture) <= HIT_PX for s in sightings)
                )
        rows.append([np.mean(hits), *np.mean(times, axis=0)])
    return tuple(np.mean(rows, axis=0))


def _names_in(detector: recognizer.Detector, frame: Picture) -> tuple[list[str], float]:
    start = time.process_time()
    sightings = detector.detect(frame)
    return [sighting.name for sighting in sightings], 1000 * (time.process_time() - start)


@cache
def _orb_for(cover: Path) -> Peer:
    return Peer("ORB", picture_of(cover))


def _start_of(path: Path, photograph: Path) -> tuple[float, float]:
    """Return the CPU seconds and the megabytes that a fresh process takes from loading to its first answer."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_first_answer, path, photograph).result()


def _first_answer(path: Path, photograph: Path) -> tuple[float, float]:
    cv2.setNumThreads(1)
    frame, process = picture_of(photograph), psutil.Process()
    before, start = process.memory_info().rss, time.process_time()
    detector = recognizer.Detector(Collection.load(path))
    detector.detect(frame)
    return time.process_time() - start, (process.memory_info().rss - before) / 1e6
