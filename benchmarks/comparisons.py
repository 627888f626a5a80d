"""What matching gains, and what ten published signatures cost in time."""

from functools import partial

import numpy as np
import pandas as pd
from common import best_seconds, show
from threadpoolctl import threadpool_limits

import hdlss
from hdlss import datasets

MAKERS = {
    "class": datasets.make_latent_classification,
    "number": datasets.make_latent_regression,
    "survival": datasets.make_latent_survival,
}


def paired_aucs(seed: int) -> dict[str, float]:
    """Of 30 pairs whose subjects differ three times as much as the noise."""
    rng = np.random.default_rng(seed)
    pairs = np.repeat(np.arange(30), 2)
    y = np.arange(60) % 2
    X = 3 * rng.normal(size=(30, 1000))[pairs] + rng.normal(size=(60, 1000))
    X[y == 1, :40] += 0.9
    aucs = {}
    for option in "matched", "groups":
        result = hdlss.evaluate(
            X, y, signature_size=None, verbose=False, **{option: pairs}
        )
        aucs[option] = result.summary["estimate"]["HDLSSClassifier", "roc_auc"]
    return aucs


def signature_times(outcome: str) -> dict[str, float]:
    """The time of an evaluation, and how much ten signatures of 50 multiply it."""
    values, y = MAKERS[outcome](100, 20_000, random_state=0)
    X = pd.DataFrame(values).add_prefix("gene")
    rng = np.random.default_rng(0)
    lists = {f"s{n}": rng.choice(X.columns, 50, replace=False) for n in range(10)}
    weights = {
        name: pd.Series(rng.normal(size=50), genes) for name, genes in lists.items()
    }
    run = partial(hdlss.evaluate, X, y, outcome=outcome, verbose=False)
    plain = best_seconds(run, 4)
    return {
        "seconds": plain,
        "with lists": best_seconds(partial(run, signatures=lists), 4) / plain,
        "with weights": best_seconds(partial(run, signatures=weights), 4) / plain,
    }


if __name__ == "__main__":
    with threadpool_limits(1):
        show("ROC AUC", pd.DataFrame(map(paired_aucs, range(12))).agg(["mean", "min"]))
        show("Signatures", pd.DataFrame({k: signature_times(k) for k in MAKERS}).T)
