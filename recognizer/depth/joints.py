"""From part probabilities to 3D joints.

Mean shift finds where each part's evidence gathers on the surface, as in Shotton et al. A learned offset moves that
inside the body. A Gaussian over whole skeletons then steadies the doubtful joints and fills in the hidden ones.
"""

from dataclasses import dataclass, field

import numpy as np

from recognizer.arrays import Floats
from recognizer.depth.anatomy import JOINTS, MIRRORED_JOINTS, PARTS
from recognizer.depth.parts import Answers
from recognizer.jit import kernel

_COUNT, _SIZE = len(JOINTS), 3 * len(JOINTS)
_JOINT_PARTS = [PARTS.index(joint) for joint in JOINTS]
_RADII_M = np.array([{"head": 0.23, "torso": 0.36, "hip": 0.28}.get(name.split("_")[-1], 0.17) for name in JOINTS])
_NEAR_M = 0.2  # A mode farther than this from its joint is a mistake, and says nothing about the offset.
_HALF_SURE_M2 = 0.0002  # The area of certain pixels that gives a joint a confidence of one half.
_SURE_ERROR_M = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class Modes:
    """Where the evidence for each joint's part is densest."""

    places: Floats  # (15, 3)
    areas_m2: Floats  # (15,): the evidence there, as an area of certain pixels
    centre: Floats  # (3,): of the whole body's surface


def find_modes(answers: Answers) -> Modes:
    """Return the modes among the answers for one person."""
    shares = np.ascontiguousarray(answers.probabilities[:, _JOINT_PARTS].T, np.float64)
    places, masses = _mean_shift(answers.points, shares * shares * shares, _RADII_M)  # A few sure beat many doubtful.
    on_body = 1.001 - answers.probabilities[:, 0].astype(np.float64)
    return Modes(places, masses * answers.area_m2, on_body @ answers.points / on_body.sum())


@dataclass(slots=True, eq=False)
class JointModel:
    """Running sums over the skeletons seen in training, so that it learns online as the forest does."""

    offset_sums: Floats = field(default_factory=lambda: np.zeros((_COUNT, 4)))  # Of (joint - mode, 1).
    moments: Floats = field(default_factory=lambda: np.zeros((_SIZE + 1, _SIZE + 1)))  # Of (joints - centre, 1).

    def learn(self, modes: Modes, joints: Floats) -> None:
        """Learn from true (15, 3) joints, and from their mirror image."""
        offsets = np.column_stack([joints - modes.places, np.ones(_COUNT)])
        offsets *= (np.linalg.norm(offsets[:, :3], axis=1) < _NEAR_M)[:, None]
        self.offset_sums += offsets + offsets[MIRRORED_JOINTS] * (-1, 1, 1, 1)
        skeleton = joints - modes.centre
        both = np.array([np.append(skeleton, 1), np.append(skeleton[MIRRORED_JOINTS] * (-1, 1, 1), 1)])
        self.moments += both.T @ both

    def locate(self, modes: Modes) -> tuple[Floats, Floats]:
        """Return the (15, 3) joints, and how well each was seen, from 0 to 1."""
        offsets = self.offset_sums[:, :3] / np.maximum(self.offset_sums[:, 3:], 1)
        seen = (modes.places + offsets - modes.centre).ravel()
        confidence = modes.areas_m2**2 / (modes.areas_m2**2 + _HALF_SURE_M2**2)
        trust, (mean, precision) = np.repeat(confidence / _SURE_ERROR_M**2, 3), self._prior()
        skeleton = np.linalg.solve(precision + np.diag(trust), precision @ mean + trust * seen)
        return skeleton.reshape(_COUNT, 3) + modes.centre, confidence

    def is_sound(self) -> bool:
        """Return whether some skeletons could have given these sums."""
        means = self.moments / max(self.moments[-1, -1], 1)
        short = (np.abs(self.offset_sums[:, :3]) <= _NEAR_M * self.offset_sums[:, 3:]).all()
        symmetric = np.abs(means).max() < 100 and np.allclose(means, means.T)
        return bool(short and symmetric and np.linalg.eigvalsh(means).min() > -1e-8)

    def _prior(self) -> tuple[Floats, Floats]:
        """Return the mean and the inverse covariance of a skeleton. With few skeletons seen, it is vague."""
        count = max(self.moments[-1, -1], 1)
        mean = self.moments[-1, :-1] / count
        covariance = self.moments[:-1, :-1] / count - np.outer(mean, mean)
        return mean, np.linalg.inv(covariance + (0.01**2 + 1 / count**2) * np.eye(_SIZE))


@kernel
def _mean_shift(points: Floats, weights: Floats, radii: Floats) -> tuple[Floats, Floats]:
    """Climb a few times for each joint, from the heaviest point that no mode has claimed, and keep the best."""
    places, masses = np.zeros((len(weights), 3)), np.zeros(len(weights))
    near = np.empty((4, len(points)))  # x, y, z and weight of the points that matter.
    for joint in range(len(weights)):
        count, reach = 0, radii[joint] ** 2
        for i in range(len(points)):
            if weights[joint, i] > 1e-3:
                near[0, count], near[1, count], near[2, count] = points[i, 0], points[i, 1], points[i, 2]
                near[3, count] = weights[joint, i]
                count += 1
        for _ in range(3 if count else 0):
            start = int(np.argmax(near[3, :count]))
            if near[3, start] == 0:
                break
            x, y, z, mass = _climb(near, count, start, reach)
            if mass > masses[joint]:
                places[joint, 0], places[joint, 1], places[joint, 2], masses[joint] = x, y, z, mass
            for i in range(count):
                if (near[0, i] - x) ** 2 + (near[1, i] - y) ** 2 + (near[2, i] - z) ** 2 < reach:
                    near[3, i] = 0
    return places, masses


@kernel
def _climb(near: Floats, count: int, start: int, reach: float) -> tuple[float, float, float, float]:
    """Return a mode and its mass, under the kernel (1 - r^2 / reach)^3: nearly a Gaussian, without the exponential."""
    x, y, z, mass = near[0, start], near[1, start], near[2, start], 0.0
    for _ in range(10):
        sum_x = sum_y = sum_z = mass = 0.0
        for i in range(count):
            closeness = max(1 - ((near[0, i] - x) ** 2 + (near[1, i] - y) ** 2 + (near[2, i] - z) ** 2) / reach, 0.0)
            weight = near[3, i] * closeness * closeness * closeness
            sum_x, sum_y, sum_z = sum_x + weight * near[0, i], sum_y + weight * near[1, i], sum_z + weight * near[2, i]
            mass += weight
        x, y, z = sum_x / mass, sum_y / mass, sum_z / mass
    return x, y, z, mass
