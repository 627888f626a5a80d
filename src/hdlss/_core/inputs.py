"""The fitted way from a user's table to the matrix that a rule sees."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from hdlss._core.levels import LevelCoder
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.validation import validate_features
from hdlss.preprocessing._squash import Squash, fit_squash


@dataclass(frozen=True)
class Preparation:
    """Numbers the discrete columns' levels, and squashes the continuous ones."""

    coder: LevelCoder
    squash: Squash

    @property
    def n_levels(self) -> NDArray[np.int32]:
        """Of each column; zero for a continuous one."""
        n_levels = np.zeros(len(self.constant), dtype=np.int32)
        n_levels[list(self.coder.levels)] = list(map(len, self.coder.levels.values()))
        return n_levels

    @property
    def constant(self) -> Mask:
        return self.squash.constant

    @property
    def varying(self) -> Indices:
        """The columns that are not constant, the continuous ones first."""
        columns = np.flatnonzero(~self.constant)
        return columns[np.argsort(self.n_levels[columns] > 0, kind="stable")]

    def read(self, estimator: BaseEstimator, X: ArrayLike) -> Floats:
        """X as checked numbers, still in its own units."""
        coded = self.coder.code(estimator, X, reset=False)
        return validate_features(estimator, coded, reset=False)

    def apply(self, values: Floats) -> Floats:
        """The rule's matrix, from the result of ``read``."""
        return _with_levels(self.squash.apply(values), values, self.coder)

    def prepare(self, estimator: BaseEstimator, X: ArrayLike) -> Floats:
        return self.apply(self.read(estimator, X))

    def describe(self) -> list[str]:
        """Each step, as a sentence."""
        steps = [
            "Each feature is standardised."
            if self.squash.linear
            else "Each feature's tails are squashed, and it is standardised."
        ]
        if n_discrete := len(self.coder.levels):
            steps.append(f"{n_discrete:,} discrete feature(s) keep their levels.")
        if n_constant := self.constant.sum():
            steps.append(f"{n_constant:,} constant feature(s) are left out.")
        return steps


def fit_preparation(
    coder: LevelCoder, values: Floats, *, squash: bool
) -> tuple[Preparation, Floats]:
    """The preparation for the checked output of ``coder.code``, and its result."""
    scaling, scaled = fit_squash(values, linear=not squash)
    return Preparation(coder, scaling), _with_levels(scaled, values, coder)


def _with_levels(scaled: Floats, values: Floats, coder: LevelCoder) -> Floats:
    scaled[:, list(coder.levels)] = values[:, list(coder.levels)]
    return scaled
