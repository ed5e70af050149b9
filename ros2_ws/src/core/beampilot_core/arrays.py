"""Names for the array types that cross package boundaries."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Pixels = NDArray[np.uint8]
Points = NDArray[np.complexfloating]  # x + iy
