"""A target as tracking needs it."""

import math
from functools import cached_property

import numpy as np

from recognizer.arrays import Floats
from recognizer.geometry.solids import share_in_view
from recognizer.targets.model import Model
from recognizer.tracking.align.picture import picture_of
from recognizer.tracking.naming.paper import TWO_TONES, two_tones
from recognizer.tracking.naming.rectified import Grid, Rectified, grid_for, rectified
from recognizer.tracking.surfaces.surface import Body, Sheet, Surface
from recognizer.tracking.surfaces.warp import Warp

SOLID_EFFORT = 3  # Times the matches, seeds and hypotheses of a flat target, since less of a solid is ever in view.


class Reference:
    """A model's stored picture, made ready for alignment and for naming, on its surface."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.surface: Surface = Body(model.layout.solid) if model.layout else Sheet(model.print_size)
        self.in_view = share_in_view(model.layout.solid) if model.layout else 1.0  # Of its picture, at once.
        self.extent = model.layout.extent if model.layout else (*model.print_size, 0.0)
        self.effort = SOLID_EFFORT if model.layout else 1
        self.picture = picture_of(model.picture, model.mask)
        self.size = width, height = self.picture.pyramid.width, self.picture.pyramid.height
        self.side = math.sqrt(width * height * self.in_view)  # Of a square as large as that.
        self.on_itself = Warp.of(np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]]))  # With it as the frame.
        self._rectified: dict[tuple[Grid, int], Rectified] = {}

    @cached_property
    def tones(self) -> float:
        return two_tones(self.picture.pyramid)

    @property
    def two_toned(self) -> bool:
        """Whether it is ink on paper."""
        return self.tones > TWO_TONES[0]

    def grid(self, side_px: float) -> Grid:
        return grid_for(*self.size, side_px, self.in_view)

    def rectified(self, grid: Grid, quarters: int = 0) -> Rectified:
        """Return the whole picture on a grid, turned by so many quarter turns."""
        if (grid, quarters) not in self._rectified:
            self._rectified[grid, quarters] = self.under(self.on_itself.turned(-quarters).mesh(*grid[:2]), grid)
        return self._rectified[grid, quarters]

    def under(self, mesh: Floats, grid: Grid) -> Rectified:
        """Return what lies under a mesh in the picture's pixels."""
        return rectified(self.picture.pyramid, mesh, grid, masked=True)
