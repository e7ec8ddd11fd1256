"""Score a body model on rendered frames from unseen clips, on empty rooms, and on real frames.

    python -m tools.depth.accuracy DATA [--model FILE] [--pictures FOLDER]

A joint is hit within 10 cm in 3D; a missing joint is a miss.

The real frames are from Chen, Jafari and Kehtarnavaz (UTD-MHAD, ICIP 2015), and from Haque et al., Towards Viewpoint
Invariant 3D Human Pose Estimation (ITOP).
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

from recognizer import Camera, depth
from recognizer.depth.cutout import cut_out
from recognizer.depth.parts import study
from recognizer.depth.synthetic.scenes import render_person, render_room
from tools.depth.model import split_clips

LIMBS = ("shoulder", "elbow", "hand", "knee", "foot")
SCORED = ("head", *(f"{side}_{joint}" for joint in LIMBS for side in ("left", "right")))
HIT_M = 0.1
SMALL_KINECT = Camera(fx=285.6, fy=285.6, cx=159.5, cy=119.5, width=320, height=240)


def real_frames(folder):
    """Yield the depth in millimetres, the camera and the true joints in metres of each frame."""
    truth = json.loads((folder / "truth.json").read_text())
    for name, joints in truth["frames"].items():
        frame = cv2.imread(str(folder / name), cv2.IMREAD_UNCHANGED)
        c = Camera(**truth["intrinsics"], width=frame.shape[1], height=frame.shape[0])
        xyz = {j: np.array([(u - c.cx) / c.fx, (v - c.cy) / c.fy, 1]) * z / 1000 for j, (u, v, z) in joints.items()}
        yield frame, c, xyz


def hits(body, truth):
    return [name in body.joints and np.linalg.norm(body.joints[name] - truth[name]) <= HIT_M for name in SCORED]


def score_rendered(model, frames):
    """Return the mean per-part accuracy over all pixels, and the share of joints hit."""
    bodies = [(frame, model.label(frame.depth, frame.camera)) for frame in frames]
    truth = np.concatenate([frame.labels[frame.labels > 0] for frame, _ in bodies])
    found = np.concatenate([body.labels[frame.labels > 0] for frame, body in bodies])
    return depth.part_accuracy(truth, found), np.mean([hits(body, frame.joints) for frame, body in bodies])


def score_outlined(model, frames):
    """Return the mean per-part accuracy as the poster takes it, where the person need not be found first."""
    things = [(frame, thing) for frame in frames if (thing := cut_out(frame.depth, frame.depth > 0, frame.camera))]
    truth = np.concatenate([thing.pick(frame.labels) for frame, thing in things])
    found = [study(model.forest, model._offsets, thing)[1] for _, thing in things]
    return depth.part_accuracy(truth, np.concatenate(found))


def picture_of(frame, camera, body, truth):
    """Return the parts over the depth, with the skeleton found and the true joints in red."""
    picture = np.where(body.labels[..., None] > 0, depth.colour_labels(body.labels), depth.colour_depth(frame) // 3)
    camera = camera.scaled_to(round(360 * camera.width / camera.height), 360)
    picture = cv2.resize(picture, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT)
    depth.draw_skeleton(picture, body.joints, camera)
    for name in set(SCORED) & set(truth):
        cv2.circle(picture, camera.project(truth[name]).round().astype(int).tolist(), 3, (0, 0, 255), cv2.FILLED)
    return picture


def score_real(model, folder, pictures=None):
    """Return the share of hits for each of SCORED."""
    rows = []
    for index, (frame, camera, truth) in enumerate(real_frames(folder)):
        body = model.label(frame, camera)
        rows.append(hits(body, truth))
        if pictures:
            name = f"{folder.name}_{sum(rows[-1]):02}_hits_{index:03}.png"
            cv2.imwrite(str(pictures / name), picture_of(frame, camera, body, truth))
    return np.mean(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--frames", type=int, default=500, help="of each rendered kind")
    parser.add_argument("--pictures", type=Path, help="an existing folder for a picture of each real frame")
    arguments = parser.parse_args()
    model, rng = depth.load(arguments.model), np.random.default_rng(2013)
    poses = rng.choice(depth.read_poses(split_clips(arguments.data)[1]), arguments.frames)
    alone = score_rendered(model, (render_person(pose, rng) for pose in poses))
    print("Rendered, unseen clips, as varied as in training: parts {:.3f}, joints {:.3f}".format(*alone))
    outlined = score_outlined(model, (render_person(pose, rng) for pose in poses))
    print(f"The same kind, with the outline given as in the poster: parts {outlined:.3f}")
    in_rooms = score_rendered(model, (render_room(pose, rng, SMALL_KINECT) for pose in poses))
    print("Rendered, unseen clips, in furnished rooms: parts {:.3f}, joints {:.3f}".format(*in_rooms))
    rooms = (render_room(None, rng, SMALL_KINECT) for _ in poses)
    found = sum(bool(model.label(room.depth, room.camera).joints) for room in rooms)
    print(f"Empty furnished rooms with a person found: {found} of {len(poses)}")
    print(f"{'':12}{'all':>6}", *(f"{name.replace('left_', 'l ').replace('right_', 'r '):>10}" for name in SCORED))
    for name in ("utd_mhad", "itop_small"):
        shares = score_real(model, arguments.data / "depth" / name, arguments.pictures)
        print(f"{name:12}{shares.mean():6.3f}", *(f"{share:10.2f}" for share in shares))


if __name__ == "__main__":
    main()
