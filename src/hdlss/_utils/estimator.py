"""The input checks of the estimators that take no missing values."""

from typing import Any, ClassVar

from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from hdlss._utils.arrays import Floats, Indices
from hdlss._utils.validation import (
    refuse_missing,
    validate_features,
    validate_training_set,
    varying_columns,
)


class CompleteDataEstimator(BaseEstimator):
    """``fit`` sets ``_fitted_attribute`` last, so one that fails leaves no model."""

    _fitted_attribute: ClassVar[str]

    def _unlabelled_input(self, X: ArrayLike) -> Floats:
        self.__dict__.pop(self._fitted_attribute, None)
        return self._usable(validate_features(self, X, reset=True))

    def _labelled_input(
        self, X: ArrayLike, y: ArrayLike | None
    ) -> tuple[Floats, NDArray[Any], Indices]:
        self.__dict__.pop(self._fitted_attribute, None)
        values, classes, codes = validate_training_set(self, X, y)
        return self._usable(values), classes, codes

    def _usable(self, values: Floats) -> Floats:
        refuse_missing(self, values)
        self.n_constant_features_ = int((~varying_columns(values)).sum())
        return values

    def _new_input(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_features(self, X, reset=False)
        refuse_missing(self, values)
        return values

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted_attribute in self.__dict__
