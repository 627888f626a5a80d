import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

MAX_GROUP_SIZE: int

def resampled_edges(
    features: _Floats,
    bounds: _Indices,
    codes: _Indices,
    draws: _Floats,
    alpha: float,
    tol: float,
) -> tuple[_Indices, _Floats, _Floats, NDArray[np.bool_]]: ...
