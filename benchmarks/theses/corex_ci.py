"""CorEx-Ci beside four common classifiers: Verghese's tables 4.34 and 4.37."""

from argparse import Namespace
from functools import partial

import numpy as np
import pandas as pd
from common import show

from hdlss import CorExClassifier, HDLSSClassifier
from theses.protocol import (
    accuracy,
    classifiers,
    draw_split,
    over_splits,
    simulated_split,
    with_spread,
)

N_SEARCHED = 10
COLUMNS = ["published", "linear", "rbf", "knn", "bayes"]
# Her number of factors, then her accuracies.
REPORTED = {
    "alon": (5, 77.78, 88.89, 50.00, 66.67, 66.67),
    "golub": (5, 68.00, 96.00, 48.00, 96.00, 96.00),
    "gravier": (11, 74.47, 70.21, 40.43, 61.70, 76.60),
    "sonar": (47, 72.29, 60.24, 46.99, 46.99, 56.63),
    "wbcd": (3, 94.30, 94.30, 68.42, 94.30, 90.79),
    "pima": (8, 68.73, 80.46, 69.71, 72.31, 78.83),
    "latent": (10, 58.21, 51.32, 35.51, 51.95, 59.74),
    "observed": (10, 56.27, 52.56, 64.51, 51.37, 59.74),
    "latent 30000": (10, 58.51, 53.66, 61.06, 50.04, 59.04),
    "observed 30000": (10, 60.62, 88.26, 64.51, 50.08, 67.72),
}
# For gravier, table 4.37 swaps k-NN and naive Bayes; these follow table 4.22.


def score(options: Namespace, name: str, seed: int) -> dict[str, float]:
    models = {
        "published": CorExClassifier.published(REPORTED[name][0]),
        "default": CorExClassifier(),
        "HDLSSClassifier": HDLSSClassifier(),
        **classifiers(published=True),
    }
    if name.endswith("30000"):
        split = simulated_split(name.split()[0], 30_000, seed)
        del models["linear"], models["rbf"]  # too slow at this size
    else:
        split = draw_split(options.data, name, seed)
    return {method: accuracy(model, split) for method, model in models.items()}


def run(options: Namespace) -> None:
    rows = {}
    for name, (_, *reported) in REPORTED.items():
        found = over_splits(
            partial(score, options, name), options, large=name.endswith("30000")
        )
        rows[name, "thesis"] = pd.Series(reported, COLUMNS)
        rows[name, "hdlss"] = with_spread(found)
    show(
        "CorEx-Ci and others: accuracy in per cent",
        pd.DataFrame(rows).T[[*COLUMNS, "default", "HDLSSClassifier"]],
        ".1f",
    )


def variants(options: Namespace, name: str, seed: int) -> dict[str, float]:
    """She searched for the number of factors "that gave the best results"."""
    split, size = draw_split(options.data, name, seed), REPORTED[name][0]
    published = partial(CorExClassifier.published, random_state=seed)
    sizes = np.random.default_rng(seed).integers(2, 51, N_SEARCHED).tolist()
    searched = [accuracy(published(n), split) for n in sizes]
    shape = N_SEARCHED, len(split.y_test)
    tosses = np.random.default_rng(seed).choice(np.unique(split.y), shape)
    hits = published(size, structure="overlapping").fit(split.X, split.y)
    ratio = published(size).fit(split.X, split.y)
    return {
        "hit rule": 100 * hits.score(split.X_test, split.y_test),
        "its calls are one class": 100.0 * (len(set(hits.predict(split.X_test))) == 1),
        "equation 3.2": 100 * ratio.score(split.X_test, split.y_test),
        "one class": 100.0 * (len(set(ratio.predict(split.X_test))) == 1),
        "prior once": accuracy(published(size, rule="posterior"), split),
        "searched: mean": np.mean(searched),
        "best on the test set": max(searched),
        "best of as many coin tosses": 100
        * (tosses == split.y_test).mean(axis=1).max(),
    }


def explain_gap(options: Namespace) -> None:
    rows = {
        name: with_spread(over_splits(partial(variants, options, name), options))
        for name in list(REPORTED)[:6]
    }
    show("What accounts for her figures, in per cent", pd.DataFrame(rows).T)
