"""A sound study of each kind of outcome, in which one factor drives 30 features."""

import numpy as np
import pandas as pd

from hdlss import HDLSSClassifier, HDLSSRegressor, HDLSSSurvival

MODELS = {"class": HDLSSClassifier, "number": HDLSSRegressor, "survival": HDLSSSurvival}
QUICK = {"n_repeats": 1, "verbose": False}


def study(outcome, n_samples=100, n_features=200, seed=0, effect=1.0):
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=n_samples)
    X = rng.normal(size=(n_samples, n_features))
    X[:, :30] += effect * factor[:, None]
    ids = pd.Index([f"S{row}" for row in range(n_samples)], name="sample")
    return pd.DataFrame(X, ids).add_prefix("g"), outcome_of(outcome, factor, rng, ids)


def outcome_of(outcome, factor, rng, ids=None):
    noisy = factor + 0.5 * rng.normal(size=len(factor))
    if outcome == "class":
        return pd.Series(np.where(noisy > 0, "ill", "well"), ids, name="diagnosis")
    if outcome == "number":
        return pd.Series(100 + 10 * noisy, ids, name="pressure")
    time = rng.exponential(30, len(factor)) * np.exp(-factor)
    censoring = rng.uniform(1, 60, len(factor))
    columns = {"event": time <= censoring, "time": np.minimum(time, censoring)}
    return pd.DataFrame(columns, ids)
