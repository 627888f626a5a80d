"""Verghese's data, splits and classifiers (sections 4.2.2 and 4.3.2)."""

import warnings
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import load
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hdlss.datasets import make_latent_classification

PROCESSES = ("latent", "observed")
BALANCED = ("alon", "golub", "gravier")


class Split(NamedTuple):
    X: np.ndarray
    X_test: np.ndarray
    y: np.ndarray
    y_test: np.ndarray


def classifiers(*, published: bool) -> dict[str, BaseEstimator]:
    """Her RBF scores are those of gamma = 1 / p on unscaled values."""
    models = {
        "linear": SVC(kernel="linear"),
        "rbf": SVC(gamma="auto" if published else "scale"),
        "bayes": GaussianNB(),
        "knn": KNeighborsClassifier(5),
    }
    if published:
        return models
    return {name: make_pipeline(StandardScaler(), m) for name, m in models.items()}


def simulated_split(process: str, n_samples: int, seed: int) -> Split:
    X, y = make_latent_classification(
        n_samples + 1000, process=process, random_state=seed
    )
    return Split(X[:n_samples], X[n_samples:], y[:n_samples], y[n_samples:])


def draw_split(data: Path, name: str, seed: int) -> Split:
    if name in PROCESSES:
        return simulated_split(name, 80, seed)
    if name == "gisette":
        # Like Gisette, half of its features are noise.
        X, y = make_latent_classification(
            4000,
            5000,
            n_factors=100,
            features_per_factor=25,
            separation=1.0,
            label_noise=0.25,
            random_state=seed,
        )
    else:
        X, y = (
            load_breast_cancer(return_X_y=True) if name == "wbcd" else load(data, name)
        )
    if name in BALANCED:
        rng, members = (
            np.random.default_rng(seed),
            [np.flatnonzero(y == c) for c in np.unique(y)],
        )
        size = min(map(len, members))
        rows = np.concatenate([rng.choice(m, size, replace=False) for m in members])
        X, y = X[rows], y[rows]
    share = 0.5 if name == "golub" else 0.4
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=share, stratify=y, random_state=seed
    )
    imputer = SimpleImputer().fit(X)
    return Split(imputer.transform(X), imputer.transform(X_test), y, y_test)


def accuracy(model: BaseEstimator, split: Split) -> float:
    """In per cent."""
    return 100 * model.fit(split.X, split.y).score(split.X_test, split.y_test)


def over_splits(
    experiment: Callable[[int], dict], options: Namespace, *, large: bool = False
) -> pd.DataFrame:
    """The mean and deviation, over the seeds, of each figure that it returns."""

    def quietly(seed: int) -> pd.Series:
        # The published procedures often stop at their iteration limits.
        with warnings.catch_warnings(action="ignore"):
            return pd.Series(experiment(seed))

    seeds = range(options.large_splits if large else options.splits)
    found = pd.DataFrame(Parallel(options.jobs)(map(delayed(quietly), seeds)))
    return found.agg(["mean", "std"]).T


def with_spread(table: pd.DataFrame) -> pd.Series:
    return table["mean"].map("{:.1f}".format) + table["std"].map(" ± {:.1f}".format)
