"""A reader of .ferns files that knows only docs/reference/file-formats.md. The numbers are those of its steps."""

import io
import json
import math
import zipfile

import numpy as np
from PIL import Image

from tools.web.vectors import crc32, digest, rounded

RINGS = [(r, 2 * math.pi * i / n) for r, n in ((4.4, 8), (7.7, 12), (11, 16)) for i in range(n)]
SPOKES = np.array([(round(r * math.cos(a)), round(r * math.sin(a))) for r, a in RINGS])
RIVALS = [(j, i) for j in range(-2, 3) for i in range(-2, 3)] + [(-3, 0), (0, -3), (0, 3), (3, 0)]


class Reader:
    def __init__(self, path):
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            self.fields, self.arrays = manifest["fields"], {}
            for name, layout in manifest["arrays"].items():
                values = np.frombuffer(archive.read(f"{name}.bin"), np.dtype(layout["dtype"]).newbyteorder("<"))
                self.arrays[name] = values.reshape(layout["shape"])
        sizes, steps = ([1, 256] @ self.arrays[name] for name in ("leaf_sizes", "class_steps"))
        self.starts, self.classes = np.r_[0, np.cumsum(sizes)], np.cumsum(steps) % len(self.arrays["keypoints"])

    def unpacked(self):
        fields, (x, y, scale, angle, _) = self.fields, self.arrays["keypoints"][0]
        stored = Image.open(io.BytesIO(self.arrays["picture"].tobytes())).size
        s, width = np.divide(stored, (fields["width"], fields["height"])), fields.get("width_m") or 1
        bits = self.arrays.get("mask")
        return {
            "stored_size": list(stored),
            "print_size": rounded([width, width * fields.get("print_aspect", fields["height"] / fields["width"])]),
            "first_keypoint": rounded([*(np.add((x, y), 0.5) * s - 0.5), scale * s.mean(), angle]),
            "classes": crc32(self.classes, "<u2"),
            "mask": None if bits is None else crc32(255 * np.unpackbits(bits, axis=1)[:, : stored[0]], "u1"),
        }

    def stages(self, path, per_cell):
        grey = (np.array(Image.open(path).convert("RGB")) @ [9798, 19235, 3735] + 16384) >> 15  # 1
        halved = (filtered(grey, [1, 4, 6, 4, 1], "reflect")[::2, ::2] + 128) >> 8  # 2
        found = {"per_cell": per_cell, "grey": digest(grey, "u1"), "halved": digest(halved, "u1")}
        return found | {name: self.classify(grey, per_cell, name == "upright") for name in ("turned", "upright")}

    def classify(self, grey, per_cell, upright):
        smoothed = filtered(grey, [5, 5, 5] if upright else [1, 4, 6, 4, 1], "edge")  # 3
        margin = max(11, *(int(abs(self.turned(angle)).max()) for angle in range(1 if upright else 64)))
        corners = corners_of(responses_of(smoothed), margin, per_cell)
        angles = [0 if upright else angle_at(smoothed, *xy) for xy in corners]
        leaves = [self.leaves(smoothed, xy, angle) for xy, angle in zip(corners, angles, strict=True)]
        sums = np.array([self.sums(each) for each in leaves])
        return {
            "smoothed": digest(smoothed, "<u2"),
            "margin": margin,
            "corners": corners,
            "angles": angles,
            "leaves": leaves,
            "keypoints": sums.argmax(axis=1).tolist(),
            "sums": sums.max(axis=1).tolist(),
        }

    def turned(self, angle):  # 7
        (x, y), a = self.arrays["points"].T.astype(float), 2 * math.pi * angle / 64
        return np.rint([x * math.cos(a) - y * math.sin(a), x * math.sin(a) + y * math.cos(a)]).astype(int)

    def leaves(self, smoothed, xy, angle):  # 8
        dx, dy = self.turned(angle)
        seen = smoothed[xy[1] + dy, xy[0] + dx][self.arrays["pairs"]]
        return [int("".join(str(int(first < second)) for first, second in fern), 2) for fern in seen]

    def sums(self, leaves):  # 9
        sums = np.zeros(len(self.arrays["keypoints"]), int)
        for fern, leaf in enumerate(leaves):
            number = fern * 2 ** self.arrays["pairs"].shape[1] + leaf
            entries = slice(self.starts[number], self.starts[number + 1])
            np.add.at(sums, self.classes[entries], self.arrays["values"][entries])
        return sums


def filtered(picture, weights, border):
    picture = np.pad(picture, len(weights) // 2, border)
    for axis in 0, 1:
        picture = np.apply_along_axis(np.convolve, axis, picture, weights, "valid")
    return picture


def responses_of(smoothed):  # 4
    def q(i, j):
        return np.roll(smoothed, (-j, -i), (0, 1)) >> 2

    xx = np.clip(q(-2, 0) + q(2, 0) - (smoothed >> 1), -8191, 8191)
    yy = np.clip(q(0, -2) + q(0, 2) - (smoothed >> 1), -8191, 8191)
    t = np.clip(q(-2, -2) + q(2, 2) - q(2, -2) - q(-2, 2), -26000, 26000)
    xy = t + (t >> 2) - (t >> 4)
    return abs((xx * yy >> 12) - (xy * xy >> 16))


def corners_of(responses, margin, per_cell):  # 5
    peaks, cells = responses >= 9, {}
    for j, i in RIVALS:
        peaks &= responses >= np.roll(responses, (-j, -i), (0, 1)) + ((j, i) < (0, 0))
    for y, x in np.argwhere(peaks[margin:-margin, margin:-margin]).tolist():
        cells.setdefault((y // 32, x // 32), []).append((responses[y + margin, x + margin], y + margin, x + margin))
    return [[x, y] for cell in sorted(cells) for _, y, x in sorted(cells[cell], reverse=True)[:per_cell]]


def angle_at(smoothed, x, y):  # 6
    mx, my = smoothed[y + SPOKES[:, 1], x + SPOKES[:, 0]] @ SPOKES
    s = min(abs(mx), abs(my)) / (max(abs(mx), abs(my)) + 1e-9)
    turns = s * (0.125 + 0.04345 * (1 - s))
    turns = 0.25 - turns if abs(my) > abs(mx) else turns
    turns = 0.5 - turns if mx < 0 else turns
    turns = 1 - turns if my < 0 else turns
    return math.floor(64 * turns + 0.5) % 64
