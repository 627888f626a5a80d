"""How well a model's score tells its training samples from others, on pure noise."""

import numpy as np
import pandas as pd
from common import show
from sklearn.metrics import roc_auc_score

from hdlss import HDLSSClassifier

N_SAMPLES = 80
N_FEATURES = 5000
N_SIMULATIONS = 20


def membership_area(max_features: int | None, seed: int) -> float:
    """The ROC AUC of the score's size, for members against as many others."""
    X = np.random.default_rng(seed).standard_normal((2 * N_SAMPLES, N_FEATURES))
    is_member = np.arange(len(X)) < N_SAMPLES
    model = HDLSSClassifier(max_features=max_features)
    model.fit(X[is_member], np.arange(N_SAMPLES) % 2)
    return roc_auc_score(is_member, np.abs(model.decision_function(X)))


def main() -> None:
    areas = {
        size or N_FEATURES: [membership_area(size, s) for s in range(N_SIMULATIONS)]
        for size in (None, 20, 5)
    }
    table = pd.DataFrame(areas).agg(["mean", "min", "max"]).T
    show("ROC AUC, by the model's features", table, ".2f")


if __name__ == "__main__":
    main()
