"""From part probabilities to 3D joints.

Mean shift finds where each part's evidence gathers on the surface (Shotton et al., eq. 7). A learned offset moves
that inside the body. A Gaussian over whole skeletons then picks among rival places, and fills in hidden joints.
"""

from dataclasses import dataclass, field

import numpy as np

from recognizer.arrays import Floats, Singles
from recognizer.depth.anatomy import JOINTS, MIRRORED_JOINTS, PARTS
from recognizer.depth.cutout import PIXEL_M
from recognizer.jit import kernel

_COUNT, _SIZE = len(JOINTS), 3 * len(JOINTS)
_JOINT_PARTS = [PARTS.index(joint) for joint in JOINTS]
_BANDWIDTHS_M = np.array([{"head": 0.09, "torso": 0.14, "hip": 0.11}.get(j.split("_")[-1], 0.065) for j in JOINTS])
_RIVALS = 3
_NEAR_M = 0.2  # A mode farther than this from its joint is a mistake, and says nothing about the offset.
_HALF_SURE_M2 = 0.001  # The area of certain pixels that gives a joint a confidence of one half.
_SURE_ERROR_M = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class Modes:
    """The places where each joint's part may be, strongest first."""

    places: Floats  # (joints, rivals, 3)
    areas_m2: Floats  # (joints, rivals); 0 where there is no such place
    centre: Floats  # (3,): of the whole body's surface


def find_modes(points: Floats, probabilities: Singles) -> Modes:
    """Return the modes among a cutout's (N, 3) points, given their (N, parts) probabilities."""
    weights = np.ascontiguousarray(probabilities[:, _JOINT_PARTS].T, np.float64) ** 2
    places, masses = _mean_shift(points, weights, _BANDWIDTHS_M, _RIVALS)
    return Modes(places, masses * PIXEL_M**2, np.average(points, axis=0, weights=1.000001 - probabilities[:, 0]))


@dataclass(slots=True, eq=False)
class JointModel:
    """Running sums over the skeletons seen in training, so that it learns online as the forest does."""

    offset_sums: Floats = field(default_factory=lambda: np.zeros((_COUNT, 4)))  # Of (joint - mode, 1).
    moments: Floats = field(default_factory=lambda: np.zeros((_SIZE + 1, _SIZE + 1)))  # Of (joints - centre, 1).

    def learn(self, modes: Modes, joints: Floats) -> None:
        """Learn from true (15, 3) joints, and from their mirror image."""
        offsets = np.column_stack([joints - modes.places[:, 0], np.ones(_COUNT)])
        offsets *= ((np.linalg.norm(offsets[:, :3], axis=1) < _NEAR_M) & (modes.areas_m2[:, 0] > 0))[:, None]
        self.offset_sums += offsets + offsets[MIRRORED_JOINTS] * (-1, 1, 1, 1)
        skeleton = joints - modes.centre
        both = np.array([np.append(skeleton, 1), np.append(skeleton[MIRRORED_JOINTS] * (-1, 1, 1), 1)])
        self.moments += both.T @ both

    def locate(self, modes: Modes) -> tuple[Floats, Floats]:
        """Return the (15, 3) joints, and how well each was seen, from 0 to 1."""
        offsets = self.offset_sums[:, :3] / np.maximum(self.offset_sums[:, 3:], 1)
        places = modes.places + offsets[:, None] - modes.centre
        mean, precision = self._prior()
        every, chosen = np.arange(_COUNT), np.zeros(_COUNT, np.int64)
        variances = _SURE_ERROR_M**2 * (1 + (_HALF_SURE_M2 / np.maximum(modes.areas_m2, 1e-9)) ** 2)
        trust = np.repeat(1 / variances[every, chosen], 3)
        skeleton = np.linalg.solve(precision + np.diag(trust), precision @ mean + trust * places[every, chosen].ravel())
        areas = modes.areas_m2[every, chosen]
        return skeleton.reshape(_COUNT, 3) + modes.centre, areas / (areas + _HALF_SURE_M2)

    def is_sound(self) -> bool:
        """Return whether some set of skeletons could have given these sums."""
        if not all((np.abs(sums) < 1e15).all() for sums in (self.offset_sums, self.moments)):
            return False
        spectrum = np.linalg.eigvalsh(self.moments)
        return bool(np.allclose(self.moments, self.moments.T) and spectrum[0] >= -1e-9 * spectrum[-1])

    def _prior(self) -> tuple[Floats, Floats]:
        """Return the mean and the inverse covariance of a skeleton. With few skeletons seen, it is vague."""
        count = max(self.moments[-1, -1], 1)
        mean = self.moments[-1, :-1] / count
        covariance = self.moments[:-1, :-1] / count - np.outer(mean, mean)
        return mean, np.linalg.inv(covariance + (0.01**2 + 1 / count**2) * np.eye(_SIZE))


@kernel
def _mean_shift(points: Floats, weights: Floats, bandwidths: Floats, rivals: int) -> tuple[Floats, Floats]:
    """Climb from the heaviest point that no earlier mode has claimed. The kernel is (1 - r^2 / (2 b)^2)^3."""
    places, masses = np.zeros((len(weights), rivals, 3)), np.zeros((len(weights), rivals))
    near = np.empty((5, len(points)))  # x, y, z, weight, and whether a climb may start there.
    for joint in range(len(weights)):
        count, reach = 0, (2 * bandwidths[joint]) ** 2
        for i in range(len(points)):
            if weights[joint, i] > 0.004:
                near[0, count], near[1, count], near[2, count] = points[i, 0], points[i, 1], points[i, 2]
                near[3, count] = near[4, count] = weights[joint, i]
                count += 1
        for _ in range(rivals + 1 if count else 0):
            start = np.argmax(near[4, :count])
            if near[4, start] == 0:
                break
            x, y, z, mass = _climb(near, count, start, reach)
            near[4, start] = 0
            for i in range(count):
                if (near[0, i] - x) ** 2 + (near[1, i] - y) ** 2 + (near[2, i] - z) ** 2 < reach:
                    near[3, i] = near[4, i] = 0
            for rank in range(rivals):  # Insert it in order of mass.
                if mass > masses[joint, rank]:
                    place = places[joint, rank]
                    masses[joint, rank], mass = mass, masses[joint, rank]
                    place[0], place[1], place[2], x, y, z = x, y, z, place[0], place[1], place[2]
    return places, masses


@kernel
def _climb(near: Floats, count: int, start: int, reach: float) -> tuple[float, float, float, float]:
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
