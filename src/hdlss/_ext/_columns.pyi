import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def class_moments(
    X: _Floats, codes: NDArray[np.intp], n_classes: int, factors: _Floats
) -> _Floats: ...
