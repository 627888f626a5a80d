import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def class_moments(X: _Floats, codes: NDArray[np.intp], n_classes: int) -> _Floats: ...
def squashed(
    X: _Floats, median: _Floats, spread: _Floats, farthest: float
) -> _Floats: ...
