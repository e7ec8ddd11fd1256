"""The planar evaluation data, the measures taken on it, and the peers."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizer.io.pictures import read_picture
from recognizer.sources import open_source

HIT_PX = 5.0
EXTREME_HIT_PX = 10.0  # For the EVD and ASIFT pairs, whose truth is looser.
WRONG_PX = 20.0

Picture = NDArray[np.uint8]
Homography = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Shot:
    label: str
    frame: Picture
    truth: Homography | None  # None where it is unknown.

    def error(self, answer: Homography | None, picture: Picture) -> float:
        """Return the RMS error over the points of an 11 x 11 grid that truly lie in the frame; NaN for no answer."""
        if answer is None or self.truth is None:
            return float("nan")
        axes = (np.linspace(0, side - 1, 11) for side in picture.shape[1::-1])
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(1, -1, 2)
        true, found = (cv2.perspectiveTransform(grid, h)[0] for h in (self.truth, answer))
        inside = ((true >= 0) & (true <= np.array(self.frame.shape[1::-1]) - 1)).all(axis=1)
        return float(np.sqrt(((true - found)[inside] ** 2).sum(axis=1).mean()))


def pair_shots(folder: Path) -> Iterator[Shot]:
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        yield Shot(f"{folder.name}/{name}", read_picture(folder / name), np.array(truth))


def video_shots(folder: Path, step: int = 1) -> Iterator[Shot]:
    truths = json.loads((folder / "truth.json").read_text())["frames"]
    with open_source(folder / "video.mp4") as video:
        for frame, truth in islice(zip(video, truths, strict=True), 0, None, step):
            yield Shot(f"{folder.name}/{frame.index}", frame.image, None if truth is None else np.array(truth))


def negatives(data: Path) -> list[Picture]:
    return [read_picture(path) for path in sorted((data / "planar" / "negatives").glob("*.jpg"))]


class Peer:
    """OpenCV's ORB (1,000 features) or SIFT: brute-force matches at ratio 0.8, MAGSAC at 3 px, and 10 inliers."""

    def __init__(self, kind: str, picture: Picture) -> None:
        self._features = cv2.ORB.create(1000) if kind == "ORB" else cv2.SIFT.create()
        self._matcher = cv2.BFMatcher(cv2.NORM_HAMMING if kind == "ORB" else cv2.NORM_L2)
        self._keypoints, self._descriptors = self._describe(picture)

    def __call__(self, frame: Picture) -> Homography | None:
        keypoints, descriptors = self._describe(frame)
        if len(keypoints) < 2 or len(self._keypoints) < 2:
            return None
        pairs = self._matcher.knnMatch(self._descriptors, descriptors, k=2)
        good = [best for best, second in pairs if best.distance < 0.8 * second.distance]
        if len(good) < 10:
            return None
        source = np.array([self._keypoints[match.queryIdx].pt for match in good])
        image = np.array([keypoints[match.trainIdx].pt for match in good])
        homography, inliers = cv2.findHomography(source, image, cv2.USAC_MAGSAC, 3.0)
        return homography if homography is not None and inliers.sum() >= 10 else None

    def _describe(self, picture: Picture) -> tuple[tuple[cv2.KeyPoint, ...], NDArray[np.generic]]:
        return self._features.detectAndCompute(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), None)
