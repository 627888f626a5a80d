import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

def invert_dense(matrix: _Floats) -> float: ...
def invert_factored(
    starts: NDArray[np.int32], rows: NDArray[np.int32], values: _Floats, pivots: _Floats
) -> _Floats: ...
def violation(
    empirical: _Floats,
    penalty: _Floats,
    inverse: _Floats,
    places: _Indices,
    rows: _Indices,
    columns: _Indices,
    values: _Floats,
) -> float: ...
