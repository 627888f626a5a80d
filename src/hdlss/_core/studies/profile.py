"""What a model remembers of its training set, to compare a new cohort with."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hdlss._utils.arrays import Floats, Indices
from hdlss.preprocessing._squash import Squash
from hdlss.stats._moments import moments_by_class
from hdlss.stats._separation import class_means

_PRIOR_ROWS = 10


@dataclass(frozen=True)
class Profile:
    """Of the values that the squash is applied to."""

    means: Floats  # [class, feature]
    deviation: Floats  # within the classes

    @classmethod
    def fit(cls, Z: Floats, codes: Indices) -> Self:
        counts, means, squares = moments_by_class(Z, codes)
        seen, dof = counts > 0, np.maximum(counts - 1, 0).sum(axis=0)
        overall = means.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
        with np.errstate(over="ignore"):
            scatter = np.minimum(squares.sum(axis=0), np.finfo(np.float64).max)
        return cls(
            np.where(seen, means, overall), np.sqrt(scatter / np.maximum(dof, 1))
        )

    @classmethod
    def guessed(cls, squash: Squash, n_classes: int) -> Self:
        """For a model that stored none, as if its squashed values were normal."""
        mean, deviation = squash.mean, squash.deviation
        if not squash.linear:
            growth = np.exp(np.minimum(deviation**2, 4))
            deviation = np.sqrt((growth - 1) * (growth * np.cosh(2 * mean) + 1) / 2)
            mean = np.sinh(mean) * np.sqrt(growth)
        centre = squash.median + squash.spread * mean
        return cls(np.tile(centre, (n_classes, 1)), squash.spread * deviation)

    @property
    def total_deviation(self) -> Floats:
        return np.hypot(self.deviation, self.means.std(axis=0))

    def take(self, columns: Indices) -> "Profile":
        return Profile(self.means[:, columns], self.deviation[columns])

    def patched(self, columns: Indices, part: "Profile") -> "Profile":
        means, deviation = self.means.copy(), self.deviation.copy()
        means[:, columns], deviation[columns] = part.means, part.deviation
        return Profile(means, deviation)


@dataclass(frozen=True)
class ScoreLaw:
    """Held-out scores in a study that is aligned, less their mean over the classes."""

    means: Floats  # [true class, class]
    covariance: Floats
    spreads: Floats  # each class's, as a factor on the pooled one
    temperature: float

    @classmethod
    def fit(cls, scores: Floats, codes: Indices, temperature: float) -> Self:
        scores = scores - scores.mean(axis=1, keepdims=True)
        means, counts = class_means(scores, codes)
        residuals = scores - means[codes]
        dof = max(len(codes) - len(means), 1)
        covariance = residuals.T @ residuals / dof
        squares = np.square(residuals).sum(axis=1) / (np.trace(covariance) or 1.0)
        variances = (np.bincount(codes, squares) + _PRIOR_ROWS) / (
            counts - 1 + _PRIOR_ROWS
        )
        return cls(means, covariance, np.sqrt(variances), temperature)
