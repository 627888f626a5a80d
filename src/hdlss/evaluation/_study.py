"""The data of an evaluation, checked and named."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from hdlss._utils.arrays import Floats, Indices


@dataclass(frozen=True)
class Study:
    """``X`` is as the estimators get it; ``values`` is None unless it is numeric."""

    X: Any
    values: Floats | None
    samples: pd.Index
    features: pd.Index
    classes: NDArray[Any]
    codes: Indices
    group_names: list[Any]
    groups: Indices | None


def describe_study(X: Any, y: ArrayLike, groups: ArrayLike | None) -> Study:
    if sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame):
        X = np.asarray(X)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must be samples by features, but its shape is {X.shape}.")
    samples, features = (
        X.axes if isinstance(X, pd.DataFrame) else map(pd.RangeIndex, X.shape)
    )

    values = _numbers(X)
    if values is not None and (infinite := np.argwhere(np.isinf(values))).size:
        row, column = infinite[0]
        raise ValueError(
            f"X has infinity in row {row}, column {features.tolist()[column]!r}. "
            "Only NaN can stand for a missing value."
        )
    labels = _one_per_sample(y, "y", X)
    # Its warning of many classes would precede the error that names a small one.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if groups is None:
        return Study(X, values, samples, features, classes, codes, [], None)
    numbers, names = pd.factorize(_one_per_sample(groups, "groups", X))
    return Study(X, values, samples, features, classes, codes, names.tolist(), numbers)


def take_rows(X: Any, rows: NDArray[Any]) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def as_floats(X: Any) -> Floats:
    if isinstance(X, pd.DataFrame):
        X = X.to_numpy(np.float64, na_value=np.nan)
    return np.ascontiguousarray(X, dtype=np.float64)


def _numbers(X: Any) -> Floats | None:
    try:
        return None if sparse.issparse(X) else as_floats(X)
    except (TypeError, ValueError):
        return None


def _one_per_sample(given: ArrayLike, name: str, X: Any) -> NDArray[Any]:
    if np.ndim(given) == 0:
        raise ValueError(f"{name} must hold a value for each sample, not {given!r}.")
    if (missing := np.argwhere(pd.isna(np.asarray(given, dtype=object)))).size:
        raise ValueError(f"{name} has a missing value in row {missing[0, 0]}.")
    values = column_or_1d(given)
    if len(values) != X.shape[0]:
        hint = " Transpose X." if len(values) == X.shape[1] else ""
        raise ValueError(
            f"X has {X.shape[0]:,} rows, but {name} has {len(values):,} values.{hint}"
        )
    if (
        isinstance(X, pd.DataFrame)
        and isinstance(given, pd.Series)
        and not given.index.equals(X.index)
        and set(given.index) == set(X.index)
    ):
        raise ValueError(
            f"X and {name} list the same samples in different orders. Pass "
            f"{name}.loc[X.index] to match by name, or {name}.to_numpy() by position."
        )
    return values
