import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def logs_of_rows(X: _Floats, factors: _Floats, offset: float) -> _Floats: ...
def squashed(
    X: _Floats,
    median: _Floats,
    spread: _Floats,
    mean: _Floats,
    gain: _Floats,
    linear: bool,
    farthest: float,
) -> _Floats: ...
def fit_columns(
    X: _Floats,
    least_spread: _Floats,
    linear: bool,
    farthest: float,
    out: NDArray[np.floating],
) -> _Floats: ...
