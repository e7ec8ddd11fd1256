"""Names for the array types that the library passes around."""

from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Words = NDArray[np.uint16]
Shorts = NDArray[np.int16]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Singles = NDArray[np.float32]
Floats = NDArray[np.float64]

# Contiguous arrays of one, two and three axes. A kernel with these annotations can be compiled before it is called.
Scalar = TypeVar("Scalar", bound=np.generic)
Vector = Annotated[NDArray[Scalar], 1]
Matrix = Annotated[NDArray[Scalar], 2]
Volume = Annotated[NDArray[Scalar], 3]
Complexes = NDArray[np.complex128]
