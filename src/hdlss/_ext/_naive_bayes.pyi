import numpy as np
from numpy.typing import NDArray

class CellTable:
    def __init__(
        self,
        cells: NDArray[np.uint8],
        codes: NDArray[np.intp],
        seen: NDArray[np.bool_] | None = None,
    ) -> None: ...
    def evidence(
        self,
        bin_of: NDArray[np.uint8],
        thresholds: NDArray[np.float64],
        held_out: NDArray[np.intp],
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]: ...
