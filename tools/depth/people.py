"""Score a body model on people who are near, cut by the frame, or not alone.

    python -m tools.depth.people DATA [--model FILE] [--pictures FOLDER]

A head is found within 15 cm of the ray through its true place. Any further person is false.

The real frames are from the repository Tomaat/CV2, Jaimez et al. (ICRA 2017), NTU RGB+D (Shahroudy et al., CVPR 2016)
and 7-Scenes (Shotton et al., CVPR 2013).
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from recognizer import Camera, depth
from recognizer.depth.synthetic.everyday import render_everyday_room
from tools.depth.accuracy import HIT_M, SCORED, real_frames
from tools.depth.model import split_clips

UPPER = SCORED[:7]  # The head, shoulders, elbows and hands.
HEAD_M = 0.15
APART_PX = 50


def count_heads(people, rays):
    """Return how many of the rays have a person's head to themselves, and how many people are left over."""
    left = [person.joints["head"] for person in people]
    for ray in rays:
        misses = [np.linalg.norm(np.cross(head, ray)) / np.linalg.norm(ray) for head in left]
        if min(misses, default=np.inf) <= HEAD_M:
            left.pop(np.argmin(misses))
    return len(people) - len(left), len(left)


def score_heads(model, folder, pictures=None):
    """Return the numbers of heads found, of false people, and of true heads."""
    truth, counts = json.loads((folder / "truth.json").read_text()), []
    for name, heads in truth["heads"].items():
        frame = cv2.imread(str(folder / name), cv2.IMREAD_UNCHANGED)
        c = Camera(**truth["intrinsics"], width=frame.shape[1], height=frame.shape[0])
        people = model.people(frame, c)
        counts.append((*count_heads(people, [((u - c.cx) / c.fx, (v - c.cy) / c.fy, 1) for u, v in heads]), len(heads)))
        if pictures:
            cv2.imwrite(str(pictures / f"{folder.name}_{name}"), depth.draw_people(frame, people, c))
    return np.sum(counts, axis=0)


def score_rooms(model, frames):
    """Return the same for rendered rooms. A head counts if it is in the frame and nothing hides its middle."""
    counts = []
    for frame in frames:
        people = model.people(frame.depth, frame.camera)
        heads = [joints["head"] for joints in (frame.joints, *frame.others) if joints]
        shown = [head for head in heads if shows(frame, head)]
        unasked = count_heads(people, heads)[0] - (found := count_heads(people, shown)[0])
        counts.append((found, len(people) - found - unasked, len(shown)))
    return np.sum(counts, axis=0)


def in_view(camera, xyz):
    x, y = camera.project(xyz).round()
    return 0 <= x < camera.width and 0 <= y < camera.height


def shows(frame, head):
    x, y = frame.camera.project(head).round().astype(int)
    return in_view(frame.camera, head) and frame.labels[y, x] == depth.PARTS.index("head")


def upper_hits(people, truth, camera):
    """Return whether each upper joint in view is hit, by the person whose head is nearest."""
    person = min(people, key=lambda one: np.linalg.norm(one.joints["head"] - truth["head"]), default=None)
    names = [name for name in UPPER if in_view(camera, truth[name])]
    return [person is not None and np.linalg.norm(person.joints[name] - truth[name]) <= HIT_M for name in names]


def score_cut(model, frames):
    """Return the share of upper joints hit when each frame ends at the hips."""
    hits = []
    for frame, camera, truth in frames:
        cut = replace(camera, height=round(camera.project(truth["hip_center"])[1]))
        hits += upper_hits(model.people(frame[: cut.height], cut)[:1], truth, cut)
    return np.mean(hits)


def pasted(left, right):
    """Return one frame of two people, moved apart, with the camera and the true joints of each."""
    camera, pictures, truths = left[1], [], []
    for (frame, _, truth), shift in ((left, -APART_PX), (right, APART_PX)):
        pictures.append(np.roll(np.where(frame > 0, frame, 65535), shift, axis=1))
        truths.append({name: xyz + np.array([shift * xyz[2] / camera.fx, 0, 0]) for name, xyz in truth.items()})
    both = np.minimum(*pictures)
    return both * (both < 65535), camera, truths


def score_pairs(model, frames):
    """Return the share of upper joints hit when each person is pasted beside another, who does something else."""
    hits = []
    for left, right in zip(frames, frames[40:] + frames[:40], strict=True):
        frame, camera, truths = pasted(left, right)
        people = model.people(frame, camera)
        hits += [hit for truth in truths for hit in upper_hits(people, truth, camera)]
    return np.mean(hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--frames", type=int, default=500, help="of each rendered kind")
    parser.add_argument("--pictures", type=Path, help="an existing folder for a picture of each frame of heads")
    arguments = parser.parse_args()
    model, rng = depth.load(arguments.model), np.random.default_rng(2013)
    poses, line = depth.read_poses(split_clips(arguments.data)[1]), "{0}: {1} heads of {3} found, {2} false people"
    for name, empty in (("Rendered rooms with one or two people", False), ("Rendered rooms with nobody", True)):
        rooms = (render_everyday_room(poses, rng, empty=empty) for _ in range(arguments.frames))
        print(line.format(name, *score_rooms(model, rooms)))
    for name in ("desk", "office", "handshake", "kitchen"):
        print(line.format(name, *score_heads(model, arguments.data / "depth" / "heads" / name, arguments.pictures)))
    frames = list(real_frames(arguments.data / "depth" / "utd_mhad"))
    print(f"UTD-MHAD, upper joints hit: cut at the hips {score_cut(model, frames):.3f}")
    print(f"UTD-MHAD, upper joints hit: two people {score_pairs(model, frames):.3f}")


if __name__ == "__main__":
    main()
