"""Counts and proportions: the log of each value, at a common depth."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.chunks import over_columns, over_rows
from hdlss.preprocessing.normalizing._base import (
    TINY,
    Normalizer,
    weighted_sums,
)
from hdlss.stats._moments import column_moments

_PSEUDO_READS = 0.25


@dataclass(frozen=True)
class CountNormalizer(Normalizer):
    """``log(1 + x / size / pseudo_count)``.

    The size is ``x @ weights`` over ``profile @ weights``. Unlike a median of ratios,
    that is unbiased however many values are zero.
    """

    weights: Floats
    pseudo_count: float

    @classmethod
    def fit(cls, X: Floats, varying: Mask, *, are_shares: bool) -> Self:
        unit = float(np.nanmedian(least_positive(X))) if are_shares else 1.0
        ones = varying.astype(np.float64)
        # By the features that each sample has, as some may lack many.
        sizes = _sizes(X, ones, column_moments(X)[0])
        factors = (np.median(sizes) / sizes)[:, None]
        profile, variance = over_columns(
            lambda chunk, _: column_moments(chunk * factors)[:2], X
        )
        # Halfway between a total, which a few features rule, and an equal vote.
        weights = ones / np.sqrt(profile / unit + 1)
        precision = ones * profile**2 / (variance + unit * profile + TINY * unit**2)
        return cls(varying, varying, precision, profile, weights, _PSEUDO_READS * unit)

    def narrowed(self, columns: Indices) -> Self:
        steady = self.precision / np.where(self.profile > 0, self.profile, 1.0)
        return replace(super().narrowed(columns), weights=steady)

    def sizes(self, X: Floats) -> Floats:
        if self.used.sum() < 2:
            return np.ones(len(X))
        return _sizes(X, self.weights * self.used, self.profile)

    def _normalized(self, X: Floats) -> Floats:
        scaled = np.maximum(X, 0.0)
        scaled /= (self.sizes(scaled) * self.pseudo_count)[:, None]
        return np.log1p(scaled, out=scaled)

    def describe(self) -> str:
        return "Each sample is scaled to the typical depth, and its log is taken."


def least_positive(X: Floats) -> Floats:
    """Of each row, or NaN. In proportions it is about one read."""
    return over_rows(
        lambda rows: np.fmin.reduce(np.where(rows > 0, rows, np.nan), axis=1), X
    )


def _sizes(X: Floats, weights: Floats, profile: Floats) -> Floats:
    found, expected = over_rows(
        lambda rows: np.column_stack(weighted_sums(rows, weights, profile)), X
    ).T
    known = (found > 0) & (expected > 0)
    return np.divide(found, expected, out=np.ones(len(X)), where=known)
