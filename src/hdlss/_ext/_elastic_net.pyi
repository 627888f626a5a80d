import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def elastic_net(
    Z: NDArray[np.floating],
    target: _Floats,
    start: _Floats,
    penalty: float,
    ridge: float,
    least_noise: float,
    tolerance: float,
) -> tuple[_Floats, float]: ...
