import numpy as np
from numpy.typing import NDArray

def screen_components(
    empirical: NDArray[np.float64], penalty: NDArray[np.float64]
) -> NDArray[np.int32]: ...
def collect_neighbours(
    features: NDArray[np.float64],
    start: int,
    stop: int,
    strengths: NDArray[np.float64],
    neighbours: NDArray[np.int32],
) -> None: ...
def merge_up_to(edges: NDArray[np.int32], size: int, cap: int) -> NDArray[np.int32]: ...
