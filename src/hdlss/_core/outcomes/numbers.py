"""An outcome that is a number."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from hdlss._core.outcomes.base import Answers, Metric, Outcome
from hdlss._utils.arrays import Floats, Indices

# Quartiles, if each then has a sample for every one of five folds, twice over.
_MOST_STRATA, _LEAST_IN_STRATUM = 4, 10


@dataclass(frozen=True)
class Affine:
    """``slope * score + intercept``, in the outcome's units."""

    slope: float
    intercept: float

    def answer(self, scores: Floats) -> Floats:
        return self.slope * scores[:, 0] + self.intercept

    def tempered(self, scores: Floats, trust: Floats) -> Floats:
        """The stack centres its scores, so zero gives about the mean."""
        return scores * trust[:, None]


def _rmse(weights: Floats, truth: "Numbers", answers: Answers) -> Floats:
    squares = np.square(answers.predicted - truth.numbers)
    return np.sqrt(weights @ squares / weights.sum(axis=1))


def _r2(weights: Floats, truth: "Numbers", answers: Answers) -> Floats:
    """One less the mean squared error over the outcome's variance."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    centred = truth.numbers - truth.numbers.mean()
    variance = shares @ np.square(centred) - np.square(shares @ centred)
    return 1 - np.square(_rmse(weights, truth, answers)) / variance


@dataclass(frozen=True)
class Numbers(Outcome):
    """Each sample's number, and the quantile ``bins`` that serve as strata."""

    numbers: Floats
    bins: Indices

    metrics: ClassVar[dict[str, Metric]] = {
        "r2": Metric("R squared", _r2, lambda _: 0.0, "explained"),
        "rmse": Metric("RMSE", _rmse, lambda truth: truth.numbers.std(), "loss"),
    }

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        n_bins = np.clip(len(numbers) // _LEAST_IN_STRATUM, 1, _MOST_STRATA)
        ranks = rankdata(numbers, method="ordinal") - 1
        return cls(numbers, ranks * n_bins // len(numbers))

    def values(self) -> Floats:
        return self.numbers

    def encode(self, predicted: NDArray[Any]) -> Floats:
        return predicted.astype(np.float64)

    def decode(self, predicted: Floats) -> Floats:
        return predicted

    def strata(self) -> Indices:
        return self.bins

    def stratum_names(self) -> list[str]:
        parts = (self.numbers[self.bins == own] for own in np.unique(self.bins))
        return [f"the range {part.min():g} to {part.max():g}" for part in parts]

    def targets(self) -> tuple[Floats, Floats]:
        """The numbers in standard deviations from their mean, with equal weights."""
        centred = self.numbers - self.numbers.mean()
        return centred[:, None] / (centred.std() or 1.0), np.ones(len(centred))

    def take(self, rows: NDArray[Any]) -> Self:
        return replace(self, numbers=self.numbers[rows], bins=self.bins[rows])

    def fit_link(self, held_out: Floats | None, n_units: int) -> Affine:
        """Regress the numbers on the scores. A negative slope is chance, so it is 0."""
        scores = np.zeros(len(self.numbers)) if held_out is None else held_out[:, 0]
        covariance = np.cov(scores, self.numbers)
        slope = max(covariance[0, 1], 0) / (covariance[0, 0] or 1.0)
        return Affine(float(slope), float(self.numbers.mean() - slope * scores.mean()))
