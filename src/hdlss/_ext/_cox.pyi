import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def fit_each(X: _Floats, offsets: _Floats, codes: NDArray[np.uint8]) -> _Floats: ...
