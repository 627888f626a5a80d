import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

class JointBlocks:
    def __init__(
        self,
        rows: _Floats,
        weights: _Floats,
        groups: NDArray[np.int32],
        kappa: _Floats,
        centres: _Floats,
        nu: _Floats,
        roots: _Floats,
    ) -> None: ...
    def move(self, row: int, c: int, sign: int) -> bool: ...
    def add_scores(self, row: int, scores: _Floats) -> None: ...
