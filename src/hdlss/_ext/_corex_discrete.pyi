import numpy as np
from numpy.typing import NDArray

from hdlss._ext._corex import Factors, InputPass

class DiscretePass(InputPass):
    def __init__(
        self,
        factors: Factors,
        levels: NDArray[np.int32],
        n_levels: NDArray[np.int32],
        least_gain: NDArray[np.float64],
    ) -> None: ...
