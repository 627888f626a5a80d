import numpy as np
from numpy.typing import NDArray

from hdlss._ext._corex import Factors, InputPass

class GaussianPass(InputPass):
    def __init__(
        self,
        factors: Factors,
        values: NDArray[np.float64],
        variance_floor: float,
        least_gain: float,
    ) -> None: ...
