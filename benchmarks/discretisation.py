"""Tillander's paper I: naive Bayes and k-NN on discretised and on continuous data."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import BENCHMARK_SET, load, show
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler

from hdlss import preprocessing

TRANSFORMS = {
    "Continuous": StandardScaler(),
    "Error, top-down": preprocessing.ErrorDiscretizer(),
    "Error, bottom-up": preprocessing.ErrorDiscretizer("bottom_up"),
    "Error, every feature cut": preprocessing.ErrorDiscretizer(significance=1),
    "MDL": preprocessing.MDLDiscretizer(),
    "ChiMerge": preprocessing.ChiMergeDiscretizer(),
    "1R": preprocessing.OneRDiscretizer(),
    "Equal width": KBinsDiscretizer(3, encode="ordinal", strategy="uniform"),
    "Equal frequency": KBinsDiscretizer(3, encode="ordinal", strategy="quantile"),
}


def score(
    X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray
) -> pd.DataFrame:
    warnings.simplefilter("ignore")  # KBinsDiscretizer warns of each tied feature
    scores = {}
    for name, transform in TRANSFORMS.items():
        Z = clone(transform).fit(X[train], y[train]).transform(X)
        Z = Z[:, np.ptp(Z[train], axis=0) > 0]
        bayes = CategoricalNB(min_categories=Z.max(axis=0).astype(int) + 1)
        models = {
            "naive Bayes": GaussianNB() if name == "Continuous" else bayes,
            "3-NN": KNeighborsClassifier(3),
        }
        scores[name] = {
            label: balanced_accuracy_score(
                y[test], model.fit(Z[train], y[train]).predict(Z[test])
            )
            for label, model in models.items()
        }
    return pd.DataFrame(scores).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of NAME.npz with X and y")
    parser.add_argument("--jobs", type=int, default=1, help="folds to run at once")
    options = parser.parse_args()
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    tables = Parallel(options.jobs)(
        delayed(score)(X, y, train, test)
        for X, y in (load(options.data, name) for name in BENCHMARK_SET)
        for train, test in folds.split(X, y)
    )
    show("Mean balanced accuracy", sum(tables) / len(tables), ".3f")


if __name__ == "__main__":
    main()
