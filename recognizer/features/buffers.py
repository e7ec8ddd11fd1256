"""Memory that is kept from frame to frame, because the system hands out large blocks slowly, a page at a time."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


class Buffers:
    """One block for each purpose, which only ever grows."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[int | str, type], NDArray[Any]] = {}

    def picture(self, purpose: int | str, height: int, width: int, dtype: type[Scalar]) -> NDArray[Scalar]:
        """Return a picture with any contents. It is valid until the next call for the same purpose."""
        block = self._blocks.get((purpose, dtype))
        if block is None or len(block) < height * width:
            block = self._blocks[purpose, dtype] = np.empty(height * width, dtype)
        return block[: height * width].reshape(height, width)
