"""The data of an evaluation, checked and named."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets

from hdlss._core.assays import AssayColumns, Assays, assay_columns
from hdlss._core.levels import Covariates, covariate_places
from hdlss._core.outcomes.base import Outcome
from hdlss._core.outcomes.classes import Classes
from hdlss._core.outcomes.grades import Grades
from hdlss._core.outcomes.numbers import Numbers
from hdlss._core.outcomes.survival import Survival
from hdlss._core.samples import Samples
from hdlss._outcome_checks.events import is_survival, time_heading
from hdlss._outcome_checks.validation import validate_numbers, validate_survival
from hdlss._utils.arrays import Floats
from hdlss._utils.labels import one_per_sample
from hdlss._utils.validation import check_number, plain_gaps

# The checks of the data compare every pair of samples.
MOST_SAMPLES = 20_000


@dataclass(frozen=True)
class Data:
    """``X`` is as the estimators get it; ``values`` is None unless it is numeric.

    ``whole`` also has the columns of the ``covariate_table``.
    """

    X: Any
    values: Floats | None
    features: pd.Index
    samples: Samples
    whole: Any
    covariate_table: pd.DataFrame
    assays: Assays = None

    @property
    def assay_places(self) -> AssayColumns:
        """The positions of each assay among the ``features``."""
        return assay_columns(self.X, self.assays, [])

    @property
    def classes(self) -> NDArray[Any]:
        return np.unique(self.samples.outcome.values())


def _read_classes(y: ArrayLike, X: Any, shape: tuple[int, ...]) -> Classes:
    if is_survival(y):
        raise ValueError("y holds events and times. Pass outcome='survival'.")
    labels = one_per_sample(y, "y", X, shape)
    # Its warning of many classes would precede the error that names a small one.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) == 1:
        raise ValueError(
            f"There is only one class, {classes.tolist()[0]!r}; two are needed."
        )
    return Classes(classes, codes, np.full(len(classes), 1 / len(classes)))


def read_outcome(
    y: ArrayLike,
    X: Any,
    name: str,
    overruled: frozenset[str],
    order: Sequence[Any] | None = None,
    horizon: float | None = None,
) -> Outcome:
    """Check y as the outcome of this name."""
    if order is not None and name != "class":
        raise ValueError("`order=` is for classes.")
    if horizon is not None and name != "survival":
        raise ValueError("`horizon=` is for a time to an event.")
    if name == "number":
        return Numbers.of(validate_numbers(y, X, X.shape, overruled))
    if name == "survival":
        survival = Survival.of(*validate_survival(y, X, X.shape, overruled), horizon)
        survival = replace(survival, time_name=time_heading(y))
        if horizon is not None:
            check_number(horizon, "horizon", 0, closed="neither")
        return survival
    classes = _read_classes(y, X, X.shape)
    return classes if order is None else Grades.of(classes, order)


def read_data(
    X: Any,
    y: ArrayLike,
    outcome: str,
    groups: ArrayLike | None,
    cohorts: ArrayLike | None,
    covariates: Covariates,
    order: Sequence[Any] | None,
    horizon: float | None,
    assays: Assays,
    overruled: frozenset[str],
) -> Data:
    """Check what was given, and part the covariates from the features."""
    if sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame):
        may_hold_text = covariates and isinstance(X, list)
        X = np.asarray(plain_gaps(X), object if may_hold_text else None)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X must be samples by features, but its shape is {X.shape}.")
    if X.shape[0] > MOST_SAMPLES:
        raise ValueError(
            f"evaluate takes up to {MOST_SAMPLES:,} samples; X has {X.shape[0]:,}."
        )
    features = X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[1])
    whole, table = X, pd.DataFrame(index=range(X.shape[0]))
    places = covariate_places(X, covariates)
    named = assay_columns(X, assays, places)
    assays = {name: features[own] for name, own in named.items()} or None
    if places:
        if not len(others := np.setdiff1d(np.arange(X.shape[1]), places)):
            raise ValueError("X has no features beside the covariates.")
        table = pd.DataFrame(take_columns(X, places)).set_axis(features[places], axis=1)
        X, features = take_columns(X, others), features[others]
    values = _numbers(X)
    if values is not None and np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"X has infinity in row {row}, column {features.tolist()[column]!r}. "
            "Only NaN can stand for a missing value."
        )
    truth = read_outcome(y, X, outcome, overruled, order, horizon)
    if horizon is not None and isinstance(truth, Survival):
        truth.require_judgeable_horizon()
    samples = Samples.read(X, X.shape, truth, groups, cohorts)
    if assays and values is None:
        raise ValueError("With `assays=`, every feature must be a number.")
    return Data(X, values, features, samples, whole, table, assays)


def take_rows(X: Any, rows: NDArray[Any] | slice) -> Any:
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
