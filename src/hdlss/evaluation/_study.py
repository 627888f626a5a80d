"""The data of an evaluation, checked and named."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets

from hdlss._core.levels import Covariates, covariate_places
from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.labels import numbered, one_per_sample
from hdlss._utils.validation import plain_gaps


@dataclass(frozen=True)
class Study:
    """``X`` is as the estimators get it; ``values`` is None unless it is numeric.

    ``whole`` also has the ``covariates``, which are its columns at these places.
    """

    X: Any
    values: Floats | None
    samples: pd.Index
    features: pd.Index
    classes: NDArray[Any]
    codes: Indices
    group_names: list[Any]
    groups: Indices | None
    cohort_names: list[Any]
    cohorts: Indices | None
    whole: Any
    covariates: list[int]

    @property
    def covariate_table(self) -> pd.DataFrame:
        table = pd.DataFrame(take_columns(self.whole, self.covariates))
        return (
            table
            if isinstance(self.whole, pd.DataFrame)
            else table.set_axis(self.covariates, axis=1)
        )


def describe_study(
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None,
    cohorts: ArrayLike | None,
    covariates: Covariates = None,
) -> Study:
    if sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame):
        X = np.asarray(
            plain_gaps(X), object if covariates and isinstance(X, list) else None
        )
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must be samples by features, but its shape is {X.shape}.")
    samples, features = (
        X.axes if isinstance(X, pd.DataFrame) else map(pd.RangeIndex, X.shape)
    )
    whole, places = X, covariate_places(X, covariates)
    if places:
        others = np.setdiff1d(np.arange(X.shape[1]), places)
        if not len(others):
            raise ValueError("X has no features beside the covariates.")
        X, features = take_columns(X, others), features[others]

    values = _numbers(X)
    if values is not None and (infinite := np.argwhere(np.isinf(values))).size:
        row, column = infinite[0]
        raise ValueError(
            f"X has infinity in row {row}, column {features.tolist()[column]!r}. "
            "Only NaN can stand for a missing value."
        )
    labels = one_per_sample(y, "y", X, X.shape)
    # Its warning of many classes would precede the error that names a small one.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    numbers, names = numbered(groups, "groups", X, X.shape)
    studies, titles = numbered(cohorts, "cohorts", X, X.shape)
    return Study(
        X,
        values,
        samples,
        features,
        classes,
        codes,
        names,
        numbers,
        titles,
        studies,
        whole,
        places,
    )


def take_rows(X: Any, rows: NDArray[Any]) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def take_columns(X: Any, columns: Any) -> Any:
    return X.iloc[:, columns] if isinstance(X, pd.DataFrame) else X[:, columns]


def as_floats(X: Any) -> Floats:
    if isinstance(X, pd.DataFrame):
        X = plain_gaps(X).to_numpy(np.float64, na_value=np.nan)
    return np.ascontiguousarray(X, dtype=np.float64)


def _numbers(X: Any) -> Floats | None:
    try:
        return None if sparse.issparse(X) else as_floats(X)
    except (TypeError, ValueError):
        return None
