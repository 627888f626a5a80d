"""Numbers the levels of a table's discrete columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from hdlss._utils.arrays import Indices, Mask
from hdlss._utils.validation import check_choice, plain_gaps

Marginals: TypeAlias = str | Sequence[str] | Mapping[Any, str]
Covariates: TypeAlias = Sequence[Any] | None

MAX_LEVELS = 256
_MOST_CODES = 10
_KINDS = ("auto", "gaussian", "discrete")


@dataclass(frozen=True)
class LevelCoder:
    """The levels of each discrete column. An unseen level counts as missing.

    ``covariates`` are the columns, discrete or not, that describe the subject.
    """

    levels: dict[int, "pd.Index[Any]"]
    covariates: tuple[int, ...] = ()

    @property
    def aside(self) -> list[int]:
        """The columns that are no measurements, and so are never normalised."""
        return sorted({*self.levels, *self.covariates})

    @classmethod
    def of_covariates(cls, X: ArrayLike, covariates: Covariates) -> "LevelCoder":
        if not (places := covariate_places(X, covariates)):
            return cls({})
        found = cls.fit(_as_frame(X).iloc[:, places], "auto").levels
        return cls({places[at]: found[at] for at in found}, tuple(places))

    @classmethod
    def fit(cls, X: ArrayLike, marginals: Marginals) -> "LevelCoder":
        if not isinstance(marginals, str | Mapping | Sequence | np.ndarray):
            raise TypeError("marginals must be a string, a list or a mapping.")
        if isinstance(marginals, str):
            check_choice(marginals, "marginals", _KINDS)
            if marginals != "discrete" and not isinstance(X, pd.DataFrame):
                return cls({})
        if sparse.issparse(X):
            return cls({})  # validate_features gives the error
        frame = _as_frame(X)
        levels, discrete = {}, _discrete_columns(frame, marginals)
        _refuse_text(frame.iloc[:, ~discrete])
        for column in np.flatnonzero(discrete).tolist():
            # Sorted, so that the order of the rows does not matter.
            found = pd.factorize(frame.iloc[:, column].to_numpy(), sort=True)[1]
            _check_levels(found, frame.columns[column])
            levels[column] = pd.Index(found, dtype=object)
        return cls(levels)

    def take(self, columns: Indices) -> "LevelCoder":
        """For a table of these columns."""
        if not self.aside:
            return self
        places = np.flatnonzero(np.isin(columns, list(self.levels))).tolist()
        covariates = np.flatnonzero(np.isin(columns, self.covariates)).tolist()
        return LevelCoder(
            {at: self.levels[columns[at]] for at in places}, tuple(covariates)
        )

    def code(self, estimator: BaseEstimator, X: ArrayLike, *, reset: bool) -> ArrayLike:
        """X with level numbers in its discrete columns, and its names, if any."""
        if not self.levels or sparse.issparse(X):
            return X
        frame = _as_frame(X)
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        codes = np.empty((len(frame), len(self.levels)))
        for place, (column, levels) in enumerate(self.levels.items()):
            values = frame.iloc[:, column].to_numpy(dtype=object, na_value=np.nan)
            found = levels.get_indexer(pd.Index(values, dtype=object))
            codes[:, place] = np.where(found < 0, np.nan, found)
            # Passed on, to be refused with its row and column.
            codes[(values == np.inf) | (values == -np.inf), place] = np.inf
        coded = np.empty(frame.shape)
        coded[:, list(self.levels)] = codes
        others = np.setdiff1d(np.arange(frame.shape[1]), list(self.levels))
        _refuse_text(continuous := frame.iloc[:, others])
        coded[:, others] = continuous.to_numpy(np.float64, na_value=np.nan)
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(coded, X.index, X.columns, copy=False)
        return coded


def covariate_places(X: ArrayLike, covariates: Covariates) -> list[int]:
    """By name in a DataFrame, and by position in anything else."""
    if covariates is None:
        return []
    wanted = [covariates] if isinstance(covariates, str) else list(covariates)
    if not wanted:
        return []
    if sparse.issparse(X):
        raise TypeError("Covariates need a dense X.")
    names, places = _as_frame(X).columns.tolist(), set()
    for name in wanted:
        if names.count(name) != 1:
            hint = "" if isinstance(X, pd.DataFrame) else " An array's go by position."
            raise ValueError(
                f"covariates names {name!r}, and X has {names.count(name) or 'no'} "
                f"column(s) of that name.{hint}"
            )
        places.add(names.index(name))
    return sorted(places)


def _as_frame(X: ArrayLike) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    X = plain_gaps(X)
    # As objects, a list's numbers and NaN do not turn into text beside its strings.
    values = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    if values.ndim != 2:
        raise ValueError(
            f"X must have 2 dimensions, not {values.ndim}. Reshape your data to "
            "(samples, features)."
        )
    return pd.DataFrame(values)


def _refuse_text(frame: pd.DataFrame) -> None:
    for name, column in frame.select_dtypes(exclude="number").items():
        text = column[pd.to_numeric(column, errors="coerce").isna() & column.notna()]
        if len(text):
            raise ValueError(
                f"Column {name!r} is Gaussian, but holds {text.iloc[0]!r}."
            )


def kinds_of(names: list[Any], marginals: Marginals) -> list[str]:
    """What was asked for each of these columns."""
    if isinstance(marginals, str):
        kinds = [marginals] * len(names)
    elif isinstance(marginals, Mapping):
        if unknown := marginals.keys() - set(names):
            raise ValueError(f"marginals names {unknown.pop()!r}, which is no column.")
        kinds = [marginals.get(name, "auto") for name in names]
    else:
        kinds = list(marginals)
    if len(kinds) != len(names):
        raise ValueError(
            f"marginals has {len(kinds)} entries, but X has {len(names)} columns."
        )
    for kind in set(kinds):
        check_choice(kind, "marginals", _KINDS)
    return kinds


def _discrete_columns(frame: pd.DataFrame, marginals: Marginals) -> Mask:
    kinds = kinds_of(frame.columns.tolist(), marginals)
    discrete = np.array(kinds) == "discrete"
    for column, dtype in enumerate(frame.dtypes):
        if kinds[column] == "auto" and (
            is_bool_dtype(dtype) or not is_numeric_dtype(dtype)
        ):
            discrete[column] = _looks_discrete(frame.iloc[:, column].infer_objects())
    return discrete


def _looks_discrete(column: "pd.Series[Any]") -> bool:
    if is_bool_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return True
    # One stray word makes pandas read a column of measurements as text.
    numbers = pd.to_numeric(column, errors="coerce")
    return not is_numeric_dtype(column) and numbers.nunique() <= _MOST_CODES


def _check_levels(levels: NDArray[Any], name: object) -> None:
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} is discrete and has {len(levels):,} levels; the limit is "
            f"{MAX_LEVELS}. Make it numeric and Gaussian, or leave it out."
        )
