"""An instance: one print in a frame, under the name of the target that was aligned with it."""

from dataclasses import dataclass
from functools import cached_property

from numpy import bool_, float32, float64

from recognizer.arrays import Bools, Matrix, Vector, Volume
from recognizer.features.pyramid import Pyramid
from recognizer.jit import kernel
from recognizer.tracking.align.alignment import Alignment, Prior, align
from recognizer.tracking.naming.comparison import Comparison, Verdicts, claims, compared
from recognizer.tracking.naming.rectified import Grid, rectified
from recognizer.tracking.reference import Reference
from recognizer.tracking.surfaces.points import Points
from recognizer.tracking.surfaces.warp import Warp, unproject


@dataclass(eq=False)
class Instance:
    """It reads the frame when it is first asked, so it is valid for as long as the frame's pyramid is."""

    reference: Reference
    alignment: Alignment
    frame: Pyramid
    # The cells that disagreed when its name was last checked. Nothing but a new one calls the name into question.
    excused: Bools | None = None

    @cached_property
    def grid(self) -> Grid:
        """A blurred print is compared in the coarsest detail."""
        return self.reference.grid(0 if self.alignment.blurred else self.alignment.scale * self.reference.side)

    @cached_property
    def comparison(self) -> Comparison:
        """The print, held against the target's picture."""
        mesh = self.alignment.warp.mesh(*self.grid[:2])
        return compared(self.reference.rectified(self.grid), rectified(self.frame, mesh, self.grid))

    def compared_with(self, rival: "Instance") -> Comparison:
        """Return how a rival's picture, as that lies in the frame, compares with this print, on this one's cells."""
        mesh = self.alignment.warp.mesh(*self.grid[:2])
        unproject_mesh(rival.alignment.warp.parameters, *rival.reference.size, mesh)
        return compared(rival.reference.under(mesh, self.grid), self.comparison.seen)

    def claims(self, x: float, y: float) -> bool:
        return claims(self.alignment.warp.parameters, self.comparison.verdicts, x, y)

    def share_of(self, other: "Instance") -> float:
        """Return the share of another's patches that lie where the frame shows this picture."""
        warp, patches = self.alignment.warp.parameters, other.alignment.patches
        return share_claimed(warp, self.comparison.verdicts, patches) if touches(warp, patches) else 0.0


def instance_at(reference: Reference, frame: Pyramid, start: Warp, prior: Prior = Prior()) -> Instance | None:  # noqa: B008
    alignment = align(reference.picture, frame, start, prior)
    return Instance(reference, alignment, frame) if alignment else None


@kernel
def unproject_mesh(warp: Vector[float64], width: int, height: int, mesh: Volume[float64]) -> None:
    """Take a mesh from the frame to the pixels of a picture."""
    for row in mesh:
        for xy in row:
            u, v = unproject(warp, xy[0], xy[1])
            xy[0], xy[1] = u * width - 0.5, v * height - 0.5


@kernel
def touches(warp: Vector[float64], patches: Points) -> bool:
    for p in patches:
        u, v = unproject(warp, p.x, p.y)
        if 0 <= u < 1 and 0 <= v < 1:
            return True
    return False


@kernel
def share_claimed(warp: Vector[float64], verdicts: Verdicts, patches: Points) -> float:
    count = 0
    for p in patches:
        count += claims(warp, verdicts, p.x, p.y)
    return count / len(patches)


@kernel
def explain_away(
    warp: Vector[float64], verdicts: Verdicts, frames: Matrix[float32], live: Vector[bool_], first: int, last: int
) -> None:
    """Strike out the corners that a print claims."""
    for i in range(first, last):
        live[i] = live[i] and not claims(warp, verdicts, frames[i, 0], frames[i, 1])
