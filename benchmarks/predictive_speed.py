"""Bayesian block scoring against the same densities in batched NumPy."""

from argparse import Namespace

import numpy as np
import pandas as pd
from common import best_seconds, show, twin

from hdlss._utils.threads import worker_threads
from hdlss.classification._bayesian import BayesianBlockClassifier
from hdlss.classification._block_base import stack_blocks
from hdlss.datasets import make_block_gaussian


def run(_: Namespace) -> None:
    X, y = make_block_gaussian(1100, 20_000, random_state=0)
    columns = np.random.default_rng(0).permutation(20_000).reshape(2000, 10)
    stacks = stack_blocks(X[:100], y[:100], [columns])
    rule = BayesianBlockClassifier()._fit_blocks(stacks, y[:100])
    (laws,) = rule.stacks
    baseline = twin("predictive").scorer(columns, laws.centres, laws.factors, laws.dof)
    new = X[100:]

    seconds = {"Batched NumPy": best_seconds(lambda: baseline(new))}
    for n_jobs in (1, 2):
        with worker_threads(n_jobs) as workers:
            np.testing.assert_allclose(rule.scores(new, workers), baseline(new))
            seconds[f"hdlss, {n_jobs} thread(s)"] = best_seconds(
                lambda: rule.scores(new, workers)
            )
    table = pd.DataFrame({"seconds": seconds})
    table["speed-up"] = seconds["Batched NumPy"] / table["seconds"]
    show("Bayesian scoring: 2,000 blocks of 10, two classes, 1,000 rows", table)
