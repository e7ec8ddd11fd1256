"""Jitter and lag of each smoothing preset, through the tracker on generated scenes.

python -m tools.smoothing            # about a minute
python -m tools.smoothing --speed    # the cost of pose, smoothing and overlays; a few seconds
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

import recognizer
from recognizer import Camera
from recognizer.drawing import Canvas
from recognizer.geometry.planar import planar_pose
from recognizer.geometry.pose import Pose
from recognizer.io.pictures import read_picture
from recognizer.tracking.smoothing import SMOOTHING_PRESETS, PoseSmoother
from tools import scenes

ASSETS = Path(__file__).parents[1] / "assets"
FPS, FRAMES, SETTLING = 30, 110, 20
# The top of a cube that stands on the target, half as wide as it. Height shows up errors of tilt.
CUBE_TOP = np.array([[-0.25, -0.25, -0.5], [0.25, -0.25, -0.5], [0.25, 0.25, -0.5], [-0.25, 0.25, -0.5]])


def camera_for(size):
    (fx, _, cx), (_, fy, cy), _ = scenes.intrinsics(size)
    return Camera(fx, fy, cx, cy, *size)


CAMERA = camera_for((640, 480))


def still(width_px, tilt_degrees):
    return [Pose(scenes.rotation_of(tilt_degrees, 20, 10), [0.03, 0.02, CAMERA.fx / width_px])] * FRAMES


def swaying(reach, hertz):
    """A target 300 px wide that swings by `reach` widths, and turns by 40 degrees for each width."""
    phases = 2 * np.pi * hertz * np.arange(FRAMES) / FPS
    return [
        Pose(scenes.rotation_of(30 + 40 * reach * np.sin(phase), 20, 10), [reach * np.sin(phase), 0.02, 2])
        for phase in phases
    ]


def cube_px(poses):
    return np.array([CAMERA.project(pose.apply(CUBE_TOP)) for pose in poses])


def tracked_px(model, picture, background, poses):
    """Return each preset's (frames, 4, 2) positions of the cube's top."""
    rng = np.random.default_rng(0)
    trackers = {preset: recognizer.Tracker([model], camera=CAMERA, smoothing=preset) for preset in SMOOTHING_PRESETS}
    found = {preset: [] for preset in trackers}
    for index, pose in enumerate(poses):
        frame = scenes.render(picture, background, pose.rotation, pose.translation, rng).frame
        for preset, tracker in trackers.items():
            sightings = tracker.update(frame, index / FPS)
            if index >= SETTLING:
                (sighting,) = sightings  # Losing so easy a target is a fault, not a figure.
                found[preset].append(sighting.smoothed_pose)
    return {preset: cube_px(smoothed) for preset, smoothed in found.items()}


def jitter_px(found, _):
    return np.sqrt(((found - found.mean(axis=0)) ** 2).sum(axis=2).mean())


def lag_frames(found, truth):
    """Return the delay that best explains the error, given the true velocity."""
    velocity, error = np.gradient(truth, axis=0), truth - found
    return ((error - error.mean(axis=0)) * velocity).sum() / (velocity**2).sum()


def print_quality(picture, background):
    model = recognizer.train(picture)
    rows = {
        "Jitter, 300 px wide at 30 degrees (px)": (still(300, 30), jitter_px),
        "Jitter, 300 px wide, face on (px)": (still(300, 0), jitter_px),
        "Jitter, 120 px wide at 30 degrees (px)": (still(120, 30), jitter_px),
        "Lag, creeping: 1 px to each side at 1/3 Hz (frames)": (swaying(1 / 300, 1 / 3), lag_frames),
        "Lag, slow: 15 px to each side at 1/3 Hz (frames)": (swaying(0.05, 1 / 3), lag_frames),
        "Lag, fast: 90 px to each side at 1 Hz (frames)": (swaying(0.3, 1), lag_frames),
    }
    print(f"| | {' | '.join(SMOOTHING_PRESETS)} |\n{'|---' * (len(SMOOTHING_PRESETS) + 1)}|")
    for title, (poses, measure) in rows.items():
        found, truth = tracked_px(model, picture, background, poses), cube_px(poses[SETTLING:])
        digits = 3 if measure is jitter_px else 2
        print(f"| {title} | {' | '.join(f'{measure(px, truth):z.{digits}f}' for px in found.values())} |", flush=True)


def median_ms(call, repeats):
    times = []
    for index in range(repeats):
        start = time.perf_counter()
        call(index)
        times.append(time.perf_counter() - start)
    return 1000 * np.median(times)


def print_speed(picture, background):
    rng, (truth, *_) = np.random.default_rng(0), still(300, 30)
    xyz = rng.uniform((-0.5, -0.35, 0), (0.5, 0.35, 0), (100, 3))
    seen = CAMERA.project(truth.apply(xyz)) + rng.normal(0, 0.2, (2000, 100, 2))
    smoother, matrix = PoseSmoother(), CAMERA.matrix
    pose, points = truth.matrix[:3].ravel(), [np.hstack([xyz[:, :2], each]) for each in seen]
    ours = median_ms(
        lambda i: (
            planar_pose(points[i], CAMERA.intrinsics, pose),
            smoother.update(pose, i / FPS, (1.0, 0.7, 0.0), CAMERA.fx),
        ),
        len(seen),
    )
    peer = median_ms(lambda i: cv2.solvePnP(xyz, seen[i], matrix, None), len(seen))
    print(f"Pose and smoothing, 100 points: {1000 * ours:.0f} us, {peer / ours:.1f}x OpenCV's iterative solvePnP alone")

    size, model = (1280, 720), recognizer.train(picture)
    frame = scenes.render(picture, background, truth.rotation, truth.translation, rng, size=size).frame
    (sighting,) = recognizer.Tracker([model], camera=camera_for(size)).update(frame)

    def draw(_):
        canvas = Canvas(frame, camera_for(size), mirror=True)
        canvas.picture(sighting, background)
        canvas.matches(sighting, model.picture, model.size)
        for overlay in canvas.outline, canvas.cube, canvas.axes:
            overlay(sighting)

    print(f"Every overlay at 1280 x 720, on a target 600 px wide: {median_ms(draw, 100):.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--picture", type=Path, default=ASSETS / "coffee.jpg", help="the target")
    parser.add_argument("--speed", action="store_true", help="measure time instead")
    arguments = parser.parse_args()
    picture, background = read_picture(arguments.picture), read_picture(ASSETS / "tissue.jpg")
    (print_speed if arguments.speed else print_quality)(picture, background)


if __name__ == "__main__":
    main()
