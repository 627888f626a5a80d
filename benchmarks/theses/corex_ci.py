"""CorEx-Ci beside four common classifiers: Verghese's tables 4.34 and 4.37."""

from argparse import Namespace
from functools import partial

import pandas as pd
from common import show

from hdlss import CorExClassifier, HDLSSClassifier
from theses.protocol import (
    accuracy,
    classifiers,
    draw_split,
    over_splits,
    published_classifier,
    simulated_split,
    with_spread,
)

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
        "published": published_classifier(REPORTED[name][0]),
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
