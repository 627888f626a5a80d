"""Cross-validates several classifiers on the same folds."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.progress import with_progress
from hdlss.classification import BayesianBlockClassifier, BlockLDA
from hdlss.corex import CorExClassifier

# Two rows of a class to train on, and one to test.
_LEAST_CLASS_SIZE = 3


def standard_methods() -> dict[str, BaseEstimator]:
    """This package's classifiers at their defaults, and the usual baseline."""
    return {
        "CorExClassifier": CorExClassifier(),
        "BlockLDA": BlockLDA(),
        "BayesianBlockClassifier": BayesianBlockClassifier(),
        "Linear SVM": make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(),
            SVC(kernel="linear"),
        ),
    }


def usable_folds(y: NDArray[Any], n_folds: int) -> int:
    """The most folds, up to ``n_folds``, that leave every class in every part."""
    classes, counts = np.unique(y, return_counts=True)
    names, smallest = classes.tolist(), int(counts.min())
    if len(classes) == 1:
        raise ValueError(f"there is only one class, {names[0]!r}; two are needed.")
    if smallest < _LEAST_CLASS_SIZE:
        raise ValueError(
            f"class {names[counts.argmin()]!r}, one of {len(classes):,}, has only "
            f"{smallest} sample(s); cross-validation needs {_LEAST_CLASS_SIZE}."
        )
    # Two folds would leave a class of three with one row to train on.
    return smallest if smallest == _LEAST_CLASS_SIZE else min(n_folds, smallest)


def cross_validate_methods(
    methods: Mapping[str, BaseEstimator],
    X: Floats,
    y: NDArray[Any],
    *,
    n_folds: int = 5,
    n_repeats: int = 3,
    random_state: int = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """A row for each method and fold: balanced accuracy, log loss and fit seconds.

    The log loss is NaN for a method that gives no probabilities.
    """
    splitter = RepeatedStratifiedKFold(
        n_splits=n_folds, n_repeats=n_repeats, random_state=random_state
    )
    tasks = [
        delayed(_score_fold)(name, method, X, y, train, test)
        for train, test in splitter.split(X, y)
        for name, method in methods.items()
    ]
    results = Parallel(n_jobs, return_as="generator")(tasks)
    return pd.DataFrame(
        list(with_progress(results, "Cross-validating", total=len(tasks), show=verbose))
    )


def _score_fold(
    name: str,
    method: BaseEstimator,
    X: Floats,
    y: NDArray[Any],
    train: Indices,
    test: Indices,
) -> dict[str, str | float]:
    start = time.perf_counter()
    try:
        model = clone(method).fit(X[train], y[train])
    except ValueError as error:
        raise ValueError(f"{name} failed on a training fold: {error}") from error
    seconds = time.perf_counter() - start
    loss = np.nan
    if hasattr(model, "predict_proba"):
        loss = log_loss(y[test], model.predict_proba(X[test]), labels=model.classes_)
    return {
        "method": name,
        "balanced_accuracy": balanced_accuracy_score(y[test], model.predict(X[test])),
        "log_loss": loss,
        "fit_seconds": seconds,
    }
