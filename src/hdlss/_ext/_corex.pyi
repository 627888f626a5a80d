import numpy as np
from numpy.typing import NDArray

class Factors:
    def __init__(self, posterior: NDArray[np.float64], pseudo_count: float) -> None: ...
    @property
    def prior_logit(self) -> NDArray[np.float64]: ...

def explain_features(
    factors: Factors,
    values: NDArray[np.float64],
    variance_floor: float,
    evidence: NDArray[np.float64],
    baseline: NDArray[np.float64],
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
def explain_label(
    factors: Factors,
    labels: NDArray[np.int32],
    least_alpha: NDArray[np.float64],
    evidence: NDArray[np.float64],
    baseline: NDArray[np.float64],
) -> NDArray[np.float64]: ...
def update_posterior(
    factors: Factors, evidence: NDArray[np.float64], baseline: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
