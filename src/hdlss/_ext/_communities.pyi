import numpy as np
from numpy.typing import NDArray

def nearest(
    queries: NDArray[np.float32],
    pool: NDArray[np.float32],
    own_places: NDArray[np.intp],
    n_neighbours: int,
) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...
def move_nodes(
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    weights: NDArray[np.float64],
    order: NDArray[np.intp],
) -> NDArray[np.int32]: ...
