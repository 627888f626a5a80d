import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def adjusted_rows(
    block: NDArray[np.floating],
    lines: NDArray[np.intp],
    rows: NDArray[np.intp],
    coefficients: _Floats,
    terms: _Floats,
    factors: _Floats,
) -> NDArray[np.floating]: ...
def nested_ridges(
    Z: NDArray[np.floating],
    targets: _Floats,
    weights: _Floats,
    penalties: _Floats,
    sizes: NDArray[np.intp],
) -> _Floats: ...
def shortlist_duals(
    Z: NDArray[np.floating],
    targets: _Floats,
    weights: _Floats,
    penalties: _Floats,
    shared: _Floats,
    multiples: _Floats,
) -> _Floats: ...
def rank_forward(
    Z: NDArray[np.floating],
    targets: _Floats,
    weights: _Floats,
    most: int,
    penalty: float,
    has_implied_target: bool,
) -> NDArray[np.intp]: ...
