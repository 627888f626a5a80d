import numpy as np
from numpy.typing import NDArray

def short_numbers(text: bytes, joint: int, out: NDArray[np.float64]) -> bool: ...
