"""One CorEx iteration against its two matrix products."""

from argparse import Namespace

import numpy as np
import pandas as pd
from common import best_seconds, load, show
from scipy.stats import zscore

from hdlss._utils.arrays import Floats
from hdlss._utils.threads import worker_threads
from hdlss.corex._solver import iterate


def time_iteration(X: Floats, n_factors: int) -> dict[str, float]:
    features, squares = X.T.copy(), X.T**2
    labels, free = np.full(len(X), -1, dtype=np.int32), np.zeros(n_factors)
    q = np.random.default_rng(0).uniform(size=(n_factors, len(X)))
    row = {"floor": best_seconds(lambda: (features @ q.T, squares @ q.T))}
    for n_jobs in (1, 2):
        with worker_threads(n_jobs) as workers:
            row[f"{n_jobs} thread(s)"] = best_seconds(
                lambda: iterate(features, labels, q, free, workers)
            )
    return row


def run(options: Namespace) -> None:
    rows = {
        "alon": time_iteration(zscore(np.log2(load(options.data, "alon")[0])), 150),
        "golub": time_iteration(zscore(load(options.data, "golub")[0]), 150),
    }
    show("CorEx, seconds an iteration", pd.DataFrame.from_dict(rows, orient="index"))
