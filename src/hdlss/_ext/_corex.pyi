import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

class Factors:
    def __init__(
        self, posterior: _Floats, pseudo_count: float, directions: _Floats | None = None
    ) -> None: ...
    @property
    def log_prior(self) -> _Floats: ...
    def update(
        self, evidence: _Floats, baseline: _Floats
    ) -> tuple[_Floats, _Floats]: ...

class InputPass:
    def explain(
        self, tree: bool, weight: float = 1.0, least_alpha: _Floats | None = None
    ) -> tuple[_Floats, _Floats, NDArray[np.int32], _Floats, _Floats]: ...
    def mutual_information(
        self, wanted: NDArray[np.uint8] | None = None
    ) -> _Floats: ...
