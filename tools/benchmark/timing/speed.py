"""CPU time from BGR frame to answer, frame by frame in turn with ORB; time by stage; twenty targets at once."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

import cv2
import numpy as np

import recognizer
from tools.benchmark import lookalikes, shapes
from tools.benchmark.bench import Bench, milliseconds, picture_of, print_table
from tools.planar import Peer, Picture, video_shots

FRAMES_PER_VIDEO = 120


class OpticalFlow:
    """OpenCV's pyramidal Lucas-Kanade on 200 points, with findHomography. Choosing the points is not timed."""

    def __init__(self, frame: Picture) -> None:
        self._grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        self._points = cv2.goodFeaturesToTrack(self._grey, 200, 0.001, 5)

    def __call__(self, frame: Picture) -> object:
        moved = cv2.calcOpticalFlowPyrLK(self._grey, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), self._points, None)[0]
        return cv2.findHomography(self._points, moved, cv2.RANSAC, 3.0)


def run(bench: Bench) -> None:
    times: dict[str, list[tuple[float, float]]] = {}
    stages = {"Target in view": Counter(), "No target": Counter(), "Tracking": Counter()}

    def race(label, ours, peer_ms, frame, stage=None):
        times.setdefault(label, []).append((milliseconds(ours, frame), peer_ms))
        if stage:
            stages[stage].update(ours.__self__.timings | {"frames": 1})

    for folder in bench.videos:
        model, orb = bench.model(folder / "target.png"), Peer("ORB", picture_of(folder / "target.png"))
        detector, tracker = recognizer.Detector([model]), recognizer.Tracker([model])
        frames = [shot.frame for shot in video_shots(folder)]
        _load_kernels(recognizer.Detector([model]).detect, [bench.negatives[0], *frames[::8]])
        _load_kernels(recognizer.Tracker([model]).update, frames[:FRAMES_PER_VIDEO])
        tracker.update(frames[0])
        for frame in frames[::8]:
            race("Detection, videos", detector.detect, milliseconds(orb, frame), frame)
        for before, frame in pairwise(frames[:FRAMES_PER_VIDEO]):
            race("Tracking, videos", tracker.update, milliseconds(orb, frame), frame, "Tracking")
            times.setdefault("Tracking, against optical flow", []).append(
                (times["Tracking, videos"][-1][0], milliseconds(OpticalFlow(before), frame))
            )

    others = [folder / "target.png" for folder in bench.pairs if folder.name not in ("oxford_graf", "evd_mag")]
    twenty = list(dict.fromkeys([*bench.scene_targets, *others]))[:20]
    models = [bench.model(path).with_name(str(path)) for path in twenty]
    _load_kernels(recognizer.Detector(models).detect, [picture_of(path) for path in twenty])
    many, right = recognizer.Detector(models), []
    for target in bench.scene_targets:
        detector, orb = recognizer.Detector([bench.model(target)]), Peer("ORB", picture_of(target))
        for shot in bench.scenes(picture_of(target), 12):
            race("Detection, scenes", detector.detect, milliseconds(orb, shot.frame), shot.frame, "Target in view")
            race(f"{len(twenty)} targets loaded, one in view", many.detect, milliseconds(orb, shot.frame), shot.frame)
            right.append([sighting.name for sighting in many.detect(shot.frame)] == [str(target)])
        for frame in bench.negatives:
            race("No target in view", detector.detect, milliseconds(orb, frame), frame)
            frame = cv2.resize(frame, (640, 480))
            race("No target in view, at 640 x 480", detector.detect, milliseconds(orb, frame), frame, "No target")

    times["Tracking six cards of a deck at 1280 x 720"] = list(lookalikes.tracking_times(bench))
    times["Tracking a bag as it bends"] = list(shapes.bending_times(bench))
    times["Tracking a can as it turns"] = list(shapes.turning_times(bench))
    rows = []
    for label, pairs in times.items():
        ours, peer = np.array(pairs).T
        rows.append([label, f"{peer.mean() / ours.mean():.1f}x", ours.mean(), np.percentile(ours, 99), peer.mean()])
    print_table(["Speed", "Times the peer's", "Mean, ms", "99th percentile, ms", "Peer, ms"], rows)
    print(f"With {len(twenty)} targets loaded, the right name alone came in {np.mean(right):.2f} of the frames.\n")

    names = "corners", "matching", "alignment", "pose"
    print_table(
        ["Stage, ms", *stages], ([name, *(ms[name] / ms["frames"] for ms in stages.values())] for name in names)
    )


def _load_kernels(spare: Callable[[Picture], object], frames: Iterable[Picture]) -> None:
    """A kernel is read from disk at its first call, which would count as some frame's time."""
    for frame in frames:
        spare(frame)
