"""The fitted way from a user's table to the matrix that a rule sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from hdlss._core.depth import evened
from hdlss._core.levels import LevelCoder
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.validation import validate_features
from hdlss.preprocessing._squash import Squash, fit_squash
from hdlss.preprocessing.normalizing._base import Normalizer
from hdlss.preprocessing.normalizing._faults import (
    Fault,
    find_faults,
    sample_names,
    screened,
)
from hdlss.preprocessing.normalizing._fitting import fit_normalizer, screen_training
from hdlss.preprocessing.normalizing._kinds import Normalization, choose_kind

NOT_NORMALIZED = Normalization(None, "the model was fitted without that step")


@dataclass(frozen=True)
class Preparation:
    """Numbers the discrete columns' levels; normalises and squashes the others."""

    coder: LevelCoder
    squash: Squash
    normalizer: Normalizer | None = None
    normalization: Normalization = NOT_NORMALIZED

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

    def faults(self, values: Floats, names: Sequence[object]) -> list[Fault]:
        """What is wrong with the samples, in the result of ``read``."""
        if (fitted := self.normalizer) is None:
            return []
        return find_faults(values, names, self.normalization, fitted.used, fitted)

    def normalize(self, values: Floats) -> Floats:
        """What the squash is applied to."""
        return normalized(values, self.normalizer, self.coder)

    def apply(self, values: Floats) -> Floats:
        """The rule's matrix, from the result of ``read``."""
        scaled = self.squash.apply(self.normalize(values))
        return _with_levels(scaled, values, self.coder)

    def accept(self, estimator: BaseEstimator, X: ArrayLike) -> Floats:
        """As ``read``, with the faults reported and their samples blanked."""
        values = self.read(estimator, X)
        return screened(values, self.faults(values, sample_names(X, len(values))))

    def prepare(self, estimator: BaseEstimator, X: ArrayLike) -> Floats:
        return self.apply(self.accept(estimator, X))

    def without(self, unmeasured: Mask) -> "Preparation":
        """For a cohort that did not measure these features."""
        if self.normalizer is None:
            return self
        return replace(self, normalizer=self.normalizer.without(unmeasured))

    def describe(self) -> list[str]:
        """Each step, as a sentence."""
        steps = [str(self.normalization)]
        if self.normalizer is not None:
            steps.append(self.normalizer.describe())
        steps.append(
            "Each feature is standardised."
            if self.squash.linear
            else "Each feature's tails are squashed, and it is standardised."
        )
        if n_discrete := len(self.coder.levels):
            steps.append(f"{n_discrete:,} discrete feature(s) keep their levels.")
        if n_constant := self.constant.sum():
            steps.append(f"{n_constant:,} constant feature(s) are left out.")
        return steps


def fit_preparation(
    coder: LevelCoder,
    values: Floats,
    normalizer: Normalizer | None = None,
    normalization: Normalization = NOT_NORMALIZED,
    *,
    squash: bool,
) -> tuple[Preparation, Floats]:
    """The preparation for the checked output of ``coder.code``, and its result."""
    scaling, scaled = fit_squash(
        normalized(values, normalizer, coder), linear=not squash
    )
    preparation = Preparation(coder, scaling, normalizer, normalization)
    return preparation, _with_levels(scaled, values, coder)


def fit_normalization(
    coder: LevelCoder,
    values: Floats,
    names: Sequence[object],
    codes: Indices,
    normalize: str | None,
    rng: np.random.RandomState,
) -> tuple[Floats, Normalizer | None, Normalization]:
    """The values to train on, their normaliser, and what was chosen."""
    measured = values
    if coder.levels:
        measured = _with_levels(values.copy(), np.full(values.shape, np.nan), coder)
    choice = choose_kind(measured, normalize)
    if choice.kind is None:
        return values, None, choice
    measured = screen_training(measured, names, choice)
    normalizer = fit_normalizer(measured, choice.kind)
    if (even := evened(measured, codes, choice.kind, normalizer, rng)) is not None:
        (measured, normalizer), choice = even, replace(choice, evened=True)
    return _with_levels(measured, values, coder), normalizer, choice


def normalized(
    values: Floats, normalizer: Normalizer | None, coder: LevelCoder
) -> Floats:
    if normalizer is None:
        return values
    return _with_levels(normalizer.apply(values), values, coder)


def _with_levels(scaled: Floats, values: Floats, coder: LevelCoder) -> Floats:
    if coder.levels:
        scaled[:, list(coder.levels)] = values[:, list(coder.levels)]
    return scaled
