"""The parts of a sighting that each take one picture: a sheet, a label, or the printed faces of a box."""

from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizer.arrays import Bytes, Floats
from recognizer.tracking.placement import Placement
from recognizer.tracking.surfaces.posed import SOLID

_Level = TypeVar("_Level", np.uint8, np.float32)

_SHEET_QUADS = 32, 32  # Rows and columns of a mesh.
_LABEL_QUADS = 16, 128  # The quad at the horizon is squeezed to end there. This keeps it under a pixel wide.


class Panel(NamedTuple):
    """A mesh has two ends, which must not be seen to meet. So a label that goes all the way round is cut open at the
    back: at its seam or, while that faces the camera, at its middle. What is laid on it is then `swapped` to match.
    """

    placement: Placement
    size: tuple[float, float]  # Its proportions, unrolled.
    face: str | None = None
    is_closed: bool = False
    is_swapped: bool = False

    def mesh(self, margin: ArrayLike = 0.0) -> Floats:
        """Return a lattice of positions in the frame, evenly spaced over the picture. NaN is not seen.

        It reaches past each edge by `margin`, a share of the picture's width and height, which may be negative. A label
        reaches as far past its horizon as past its top. All that is drawn on a print is placed by this alone.
        """
        (u, v), warp = np.broadcast_to(margin, 2).tolist(), self.placement.warp
        if warp.is_posed:
            warp = warp.turned(2 if self.is_swapped else 0)
            warp.parameters[SOLID : SOLID + 2] += max(v, 0.0) * self.size[1]
        quads = _LABEL_QUADS if warp.is_posed else _SHEET_QUADS
        return self.placement.lens(warp.mesh(*quads, (0.0 if self.is_closed else u, v)))

    def wrapped(self, picture: Bytes, share: float = 1.0) -> Bytes:
        """Return the middle `share` of a BGRA picture's width, for a closed label's mesh. Past 1, it is clear."""
        width = picture.shape[1]
        extra = max(round((share - 1) * width / 2), 1 - width // 2)  # Two columns stay.
        if extra:
            picture = np.pad(picture, ((0, 0), (extra, extra), (0, 0))) if extra > 0 else picture[:, -extra:extra]
        return swapped(picture) if self.is_swapped else np.ascontiguousarray(picture)


def panels_of(placement: Placement, size: tuple[float, float]) -> list[Panel]:
    """Return those that face the camera, the one that shows most last."""
    if (layout := placement.layout) is None:
        return [Panel(placement, size)]
    if layout.faces:
        faces = ((face, placement.of_face(face)) for face in layout.faces)
        return sorted((Panel(flat, layout.face_size_m(face), face) for face, flat in faces if flat), key=_area)
    pose = placement.warp.parameters[:12].reshape(3, 4)
    from_behind = bool(pose[:, 2] @ pose[:, 3] < 0)
    return [
        Panel(placement, (size[0], size[0] * layout.aspect), None, layout.is_closed, layout.is_closed and from_behind)
    ]


def swapped(picture: NDArray[_Level]) -> NDArray[_Level]:
    """Return a picture with its left and right halves exchanged."""
    half, odd = divmod(picture.shape[1], 2)
    if odd:  # The cut is through the middle of a column.
        around = np.concatenate([picture[:, half:], picture[:, : half + 1]], axis=1)
        return np.asarray(cv2.addWeighted(around[:, :-1], 0.5, around[:, 1:], 0.5, 0), picture.dtype)
    return np.roll(picture, half, axis=1)


def _area(face: Panel) -> float:
    """Return it in pixels, as far as the face's middle tells."""
    homography = face.placement.warp.parameters.reshape(3, 3)
    return float(np.linalg.det(homography) / max(abs(homography[2] @ (0.5, 0.5, 1)), 1e-12) ** 3)
