import numpy as np
from numpy.typing import NDArray

TILE_ROWS: int

class RowTile:
    def __init__(self, columns: NDArray[np.int32]) -> None: ...
    def load(self, rows: NDArray[np.float64]) -> None: ...

class BlockScorer:
    def __init__(
        self,
        columns: NDArray[np.int32],
        centres: NDArray[np.float64],
        factors: NDArray[np.float64],
        dof: NDArray[np.float64],
    ) -> None: ...
    def add_scores(
        self, tile: RowTile, weights: NDArray[np.float64], scores: NDArray[np.float64]
    ) -> None: ...
