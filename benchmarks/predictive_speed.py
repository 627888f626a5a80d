"""Bayesian block scoring against the same densities in batched NumPy."""

from argparse import Namespace

import numpy as np
import pandas as pd
from common import best_seconds, in_own_process, show, twin

from hdlss import BayesianBlockClassifier, BlockLDA
from hdlss._utils.threads import worker_threads
from hdlss.datasets import make_block_gaussian


def time_wide_fit(classifier: type) -> float:
    X, y = make_block_gaussian(200, 50_000, random_state=0)
    return best_seconds(lambda: classifier().fit(X, y))


def run(_: Namespace) -> None:
    X, y = make_block_gaussian(1100, 20_000, random_state=0)
    columns = np.random.default_rng(0).permutation(20_000).reshape(2000, 10)
    model = BayesianBlockClassifier(blocks=columns, selection="none", calibrate=False)
    rule = model.fit(X[:100], y[:100])._rule.rule._marginal()
    (laws,) = rule.stacks
    baseline = twin("predictive").scorer(
        laws.columns, laws.centres, laws.factors, laws.dof
    )
    new, weights = X[100:], np.ones(2000)

    seconds = {"Batched NumPy": best_seconds(lambda: baseline(new))}
    for n_jobs in (1, 2):
        with worker_threads(n_jobs) as workers:
            np.testing.assert_allclose(
                rule.scores(new, weights, workers), baseline(new)
            )
            seconds[f"hdlss, {n_jobs} thread(s)"] = best_seconds(
                lambda: rule.scores(new, weights, workers)
            )
    table = pd.DataFrame({"seconds": seconds})
    table["speed-up"] = seconds["Batched NumPy"] / table["seconds"]
    show("Bayesian scoring: 2,000 blocks of 10, two classes, 1,000 rows", table)

    fits = {
        classifier.__name__: in_own_process(time_wide_fit, classifier)
        for classifier in (BlockLDA, BayesianBlockClassifier)
    }
    show("A fit of 200 x 50,000", pd.DataFrame(fits, ["seconds", "peak MB"]).T)
