"""A glimpse: one coarse correlation, which tells in microseconds whether a weak hypothesis deserves an alignment."""

import math

from recognizer.arrays import Bytes, Floats
from recognizer.features.looks import Pyramid
from recognizer.jit import allocating_kernel
from recognizer.tracking.align.reference import Reference

_SAMPLES = 14  # Along each side. Further apart than an affine map is wrong, and enough that chance stays below 0.5.


def glimpse(reference: Reference, frame: Pyramid, affine: Floats, box: Floats) -> float:
    """Return how well a box of the reference, (left, top, right, bottom), correlates with where a map puts it."""
    if affine.shape != (3, 3) or box.shape != (4,):
        raise ValueError(f"expected (3, 3) and (4,), got {affine.shape} and {box.shape}")
    (left, top, right, bottom), (a, b, _, c, d, *_) = box.tolist(), affine.ravel().tolist()
    step = math.sqrt(max((right - left) * (bottom - top), 1)) / _SAMPLES
    own, seen = (int(math.log2(min(max(s, 1), 64))) for s in (step, step * math.sqrt(abs(a * d - b * c))))
    own = min(own, len(reference.levels) - 1)
    return _correlate(reference.levels[own], 0.5**own, frame[seen], 0.5**seen, affine, box)


@allocating_kernel
def _correlate(picture: Bytes, to_picture: float, frame: Bytes, to_frame: float, h: Floats, box: Floats) -> float:
    """Correlate the steps from each sample to the next, which light and shade disturb less than the samples."""
    product = own_energy = seen_energy = 1e-9
    for along in range(2):
        for j in range(_SAMPLES):
            last_own = last_seen = -1.0
            for i in range(_SAMPLES):
                u = box[0] + (box[2] - box[0]) * (i if along else j) / (_SAMPLES - 1)
                v = box[1] + (box[3] - box[1]) * (j if along else i) / (_SAMPLES - 1)
                x, y = h[0, 0] * u + h[0, 1] * v + h[0, 2], h[1, 0] * u + h[1, 1] * v + h[1, 2]
                own, seen = _read(picture, u * to_picture, v * to_picture), _read(frame, x * to_frame, y * to_frame)
                if min(own, seen, last_own, last_seen) >= 0:
                    product += (own - last_own) * (seen - last_seen)
                    own_energy, seen_energy = own_energy + (own - last_own) ** 2, seen_energy + (seen - last_seen) ** 2
                last_own, last_seen = own, seen
    return product / math.sqrt((own_energy + 1) * (seen_energy + 1))


@allocating_kernel
def _read(picture: Bytes, x: float, y: float) -> float:
    """Return the bilinear value at a point, or -1 outside the picture."""
    if not (0 <= x < picture.shape[1] - 1 and 0 <= y < picture.shape[0] - 1):
        return -1.0
    i, j = int(x), int(y)
    top = picture[j, i] * (i + 1 - x) + picture[j, i + 1] * (x - i)
    bottom = picture[j + 1, i] * (i + 1 - x) + picture[j + 1, i + 1] * (x - i)
    return float(top + (bottom - top) * (y - j))
