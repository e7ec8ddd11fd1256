"""From part probabilities to 3D joints.

Mean shift finds where each part's evidence gathers on the surface, as in Shotton et al. A learned offset moves that
inside the body. A Gaussian over whole skeletons then steadies the doubtful joints and fills in the hidden ones.
All that is done twice: the second time, a pixel counts only if it lies a bone's length from the neighbouring joints.
"""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from recognizer.arrays import Floats, Longs, Singles
from recognizer.depth.anatomy import JOINTS, MIRRORED_JOINTS, PARTS
from recognizer.depth.parts import Answers
from recognizer.jit import allocating_kernel

_COUNT, _SIZE = len(JOINTS), 3 * len(JOINTS)
# Each part has a landmark: its joint or, for a forearm or shin, the point halfway between two joints.
_LANDMARKS = PARTS[1:]
_HAS_JOINT = np.isin(_LANDMARKS, JOINTS)
_FROM_JOINTS = np.eye(len(_LANDMARKS))[:, _HAS_JOINT]
for _between in np.flatnonzero(~_HAS_JOINT):
    _FROM_JOINTS[_between] = (_FROM_JOINTS[_between - 1] + _FROM_JOINTS[_between + 1]) / 2
_CHAINS = (
    "neck head",
    "neck _shoulder _elbow _hand",
    "_elbow _forearm",
    "torso _hip _knee _foot",
    "_knee _shin _foot",
)
_LINKS = np.unique(
    [
        [_LANDMARKS.index(name.replace("_", f"{side}_")) for name in link]
        for side, chain in itertools.product(("left", "right"), _CHAINS)
        for link in itertools.pairwise(chain.split())
    ],
    axis=0,
)
_RADII_M = np.array([{"head": 0.23, "torso": 0.36, "hip": 0.28}.get(name.split("_")[-1], 0.17) for name in _LANDMARKS])
_NEAR_M = 0.2  # A mode farther than this from its joint is a mistake, and says nothing about the offset.
_SURE_ERRORS_M = np.where(_HAS_JOINT, 0.02, 0.05)
# The areas of certain pixels at which a mode is half trusted: at first, as a neighbour's anchor, and in the end.
_FIRST_TRUST_M2, _ANCHOR_M2, _LAST_TRUST_M2 = 4e-5, 3e-4, 8e-6
_HALF_SURE_M2 = 4e-5  # The area that is reported as a confidence of one half. Less is often right, but was not seen.
_BONE_ERROR_M = 0.08
_UNANCHORED, _MISFIT = 0.3, 0.01  # What a pixel counts for where the neighbour is unknown, and where it is too far.
_FAINTEST = 1e-4  # A pixel that weighs less is left out.


@dataclass(slots=True, eq=False)
class JointModel:
    """Running sums over the skeletons seen in training, so that it learns online as the forest does."""

    offset_sums: Floats = field(default_factory=lambda: np.zeros((_COUNT, 4)))  # Of (joint - mode, 1).
    moments: Floats = field(default_factory=lambda: np.zeros((_SIZE + 1, _SIZE + 1)))  # Of (joints - centre, 1).
    _fitted: "_Skeletons | None" = None

    def learn(self, answers: Answers, joints: Floats) -> None:
        """Learn from true (15, 3) joints, and from their mirror image."""
        places = _mean_shift(*_evidence(answers.points, answers.probabilities), _RADII_M)[0][_HAS_JOINT]
        offsets = np.column_stack([joints - places, np.ones(_COUNT)])
        offsets *= (np.linalg.norm(offsets[:, :3], axis=1) < _NEAR_M)[:, None]
        self.offset_sums += offsets + offsets[MIRRORED_JOINTS] * (-1, 1, 1, 1)
        skeleton = joints - _centre(answers)
        both = np.array([np.append(skeleton, 1), np.append(skeleton[MIRRORED_JOINTS] * (-1, 1, 1), 1)])
        self.moments += both.T @ both
        self._fitted = None

    def locate(self, answers: Answers) -> tuple[Floats, Floats]:
        """Return the (15, 3) joints, and the evidence for each, as an area of certain pixels."""
        skeletons = self._fitted = self._fitted or _Skeletons.of(self.offset_sums, self.moments)
        centre = _centre(answers)
        evidence, starts = _evidence(answers.points - centre, answers.probabilities)
        places, masses = _mean_shift(evidence, starts, _RADII_M)
        areas_m2 = masses * answers.area_m2
        landmarks = _FROM_JOINTS @ skeletons.likeliest(places, _half_at(_FIRST_TRUST_M2, areas_m2))
        anchored = areas_m2 / (areas_m2 + _ANCHOR_M2)
        _weigh_by_bones(evidence, starts, skeletons.offsets, landmarks, anchored, _LINKS, skeletons.lengths_m)
        places, masses = _mean_shift(evidence, starts, _RADII_M)
        areas_m2 = masses * answers.area_m2
        joints = skeletons.likeliest(places, _half_at(_LAST_TRUST_M2, areas_m2))
        return joints + centre, areas_m2[_HAS_JOINT]

    def is_sound(self) -> bool:
        """Return whether some skeletons could have given these sums."""
        means = self.moments / max(self.moments[-1, -1], 1)
        short = (np.abs(self.offset_sums[:, :3]) <= _NEAR_M * self.offset_sums[:, 3:]).all()
        symmetric = np.abs(means).max() < 100 and np.allclose(means, means.T)
        return bool(short and symmetric and np.linalg.eigvalsh(means).min() > -1e-8)


@dataclass(frozen=True, slots=True, eq=False)
class _Skeletons:
    """What the sums say of skeletons. With few of them seen, it is vague."""

    offsets: Floats  # (landmarks, 3): from a mode to its landmark
    lengths_m: Floats  # (links,)
    mean: Floats  # (45,)
    precision: Floats  # (45, 45)

    @classmethod
    def of(cls, offset_sums: Floats, moments: Floats) -> "_Skeletons":
        count = max(moments[-1, -1], 1)
        mean, squares = moments[-1, :-1] / count, moments[:-1, :-1] / count
        precision = np.linalg.inv(squares - np.outer(mean, mean) + (0.01**2 + 1 / count**2) * np.eye(_SIZE))
        bones = _FROM_JOINTS[_LINKS[:, 0]] - _FROM_JOINTS[_LINKS[:, 1]]
        squared = np.einsum("bi,ixjx,bj->b", bones, squares.reshape(_COUNT, 3, _COUNT, 3), bones)
        offsets = _FROM_JOINTS @ (offset_sums[:, :3] / np.maximum(offset_sums[:, 3:], 1))
        return cls(offsets, np.sqrt(np.abs(squared)), mean, precision)

    def likeliest(self, modes: Floats, trust: Floats) -> Floats:
        """Return the (15, 3) joints, given each landmark's mode and the trust in it, from 0 to 1."""
        weighed = _FROM_JOINTS.T * (trust / _SURE_ERRORS_M**2)
        pull = self.precision @ self.mean + (weighed @ (modes + self.offsets)).ravel()
        return _solve(self.precision, weighed @ _FROM_JOINTS, pull).reshape(_COUNT, 3)


def confidence_of(areas_m2: Floats) -> Floats:
    """Return how well joints with this evidence were seen, from 0 to 1."""
    return _half_at(_HALF_SURE_M2, areas_m2)


def _centre(answers: Answers) -> Floats:
    on_body = 1.001 - answers.probabilities[:, 0].astype(np.float64)
    return np.asarray(on_body @ answers.points / on_body.sum(), np.float64)


def _half_at(half_m2: float, areas_m2: Floats) -> Floats:
    return areas_m2**2 / (areas_m2**2 + half_m2**2)


@allocating_kernel
def _solve(prior: Floats, seen: Floats, pull: Floats) -> Floats:
    """Return x with (prior + seen) x = pull, where `seen` applies to each axis alike. Both are positive definite."""
    matrix, x = prior.copy(), pull.copy()
    for i in range(len(x)):
        for j in range(len(seen)):
            matrix[i, 3 * j + i % 3] += seen[i // 3, j]
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            factor = matrix[i, j] / matrix[i, i]
            x[j] -= factor * x[i]
            for k in range(j, len(x)):
                matrix[j, k] -= factor * matrix[i, k]
    for i in range(len(x) - 1, -1, -1):
        for j in range(i + 1, len(x)):
            x[i] -= matrix[i, j] * x[j]
        x[i] /= matrix[i, i]
    return x


@allocating_kernel
def _evidence(points: Floats, probabilities: Singles) -> tuple[Singles, Longs]:
    """Return rows of x, y, z and weight for the pixels that matter to each landmark, and where each one's begin.

    A weight is a probability cubed, so that a few sure pixels beat many doubtful ones.
    """
    evidence, count = np.empty((4, probabilities.size), np.float32), 0
    starts = np.zeros(probabilities.shape[1], np.int64)
    for part in range(1, probabilities.shape[1]):
        for i in range(len(points)):
            weight = probabilities[i, part] * probabilities[i, part] * probabilities[i, part]
            evidence[0, count], evidence[1, count], evidence[2, count] = points[i, 0], points[i, 1], points[i, 2]
            evidence[3, count] = weight
            count += weight > _FAINTEST
        starts[part] = count
    return evidence, starts


@allocating_kernel
def _weigh_by_bones(
    evidence: Singles,
    starts: Longs,
    offsets: Floats,
    landmarks: Floats,
    anchored: Floats,
    links: Longs,
    lengths: Floats,
) -> None:
    """Weigh each pixel, in place, by how nearly it lies a link's length from each landmark linked to its own."""
    for link in range(len(links)):
        for end in range(2):
            own, other = links[link, end], links[link, 1 - end]
            x, y, z = landmarks[other, 0], landmarks[other, 1], landmarks[other, 2]
            x, y, z = x - offsets[own, 0], y - offsets[own, 1], z - offsets[own, 2]
            for i in range(starts[own], starts[own + 1]):
                length = math.sqrt((evidence[0, i] - x) ** 2 + (evidence[1, i] - y) ** 2 + (evidence[2, i] - z) ** 2)
                fit = max(1 - (length - lengths[link]) ** 2 / (8 * _BONE_ERROR_M**2), 0.0) ** 4  # Nearly a Gaussian.
                evidence[3, i] *= _MISFIT + anchored[other] * fit + (1 - anchored[other]) * _UNANCHORED


@allocating_kernel
def _mean_shift(evidence: Singles, starts: Longs, radii: Floats) -> tuple[Floats, Floats]:
    """Climb a few times for each landmark, from the heaviest point that no mode has claimed, and keep the best."""
    places, masses = np.zeros((len(radii), 3)), np.zeros(len(radii))
    for landmark in range(len(radii)):
        near, reach = evidence[:, starts[landmark] : starts[landmark + 1]].copy(), np.float32(radii[landmark] ** 2)
        for _ in range(3):
            if near[3].sum() <= masses[landmark]:  # What is left cannot do better.
                break
            x, y, z, mass = _climb(near, int(np.argmax(near[3])), reach)
            if mass > masses[landmark]:
                places[landmark, 0], places[landmark, 1], places[landmark, 2], masses[landmark] = x, y, z, mass
            for i in range(near.shape[1]):
                near[3, i] *= (near[0, i] - x) ** 2 + (near[1, i] - y) ** 2 + (near[2, i] - z) ** 2 >= reach
    return places, masses


@allocating_kernel
def _climb(near: Singles, start: int, reach: np.float32) -> tuple[float, float, float, float]:
    """Return a mode and its mass, under the kernel (1 - r^2 / reach)^3: nearly a Gaussian, without the exponential."""
    zero, one = np.float32(0), np.float32(1)
    x, y, z, mass = near[0, start], near[1, start], near[2, start], zero
    for _ in range(10):
        sum_x = sum_y = sum_z = mass = zero
        for i in range(near.shape[1]):
            dx, dy, dz = near[0, i] - x, near[1, i] - y, near[2, i] - z
            closeness = max(one - (dx * dx + dy * dy + dz * dz) / reach, zero)
            weight = near[3, i] * closeness * closeness * closeness
            sum_x, sum_y, sum_z, mass = sum_x + weight * dx, sum_y + weight * dy, sum_z + weight * dz, mass + weight
        x, y, z = x + sum_x / mass, y + sum_y / mass, z + sum_z / mass
    return x, y, z, float(mass)
