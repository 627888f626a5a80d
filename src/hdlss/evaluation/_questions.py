"""What an evaluation is asked, beyond the accuracy."""

from dataclasses import dataclass

import pandas as pd

COVARIATES_ALONE, FEATURES_ALONE = "Covariates alone", "Features alone"
# Of each training fold, for the learning curve.
TRAINING_SHARES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Questions:
    """``joint`` is the method that has both the features and the covariates."""

    normalize: str | None
    signature_size: int | None
    sizes: list[int]
    n_permutations: int
    confidence: float
    positive: int | None
    prevalence: float | None
    required: tuple[str, float] | None
    learning_curve: bool
    joint: str | None
    sample_info: pd.DataFrame
