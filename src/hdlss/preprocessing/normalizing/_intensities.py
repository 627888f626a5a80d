"""Intensities: logs, less each sample's loading, with undetected values set low."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.isotonic import isotonic_regression

from hdlss._ext._preparing import logs_of_rows
from hdlss._utils.arrays import Floats, Indices, Mask, groups_of
from hdlss._utils.chunks import doubles, map_rows, over_rows
from hdlss.preprocessing.normalizing._base import (
    TINY,
    Normalizer,
    weighted_sums,
)
from hdlss.stats._moments import column_moments

# In natural logs, under the least value that the feature showed.
_BELOW_LEAST = 2.0
# That least is one patient's value. So its distance from the mean log is rounded to
# this step, which is small beside the two logs that are taken off.
_STEP = 0.25
RARELY = 0.01
PRIOR_FEATURES = 5
# The chance under which a row of nothing but missing values is a failed sample.
NEVER_ALL_LOW = 1e-4


@dataclass(frozen=True)
class IntensityNormalizer(Normalizer):
    """A sample's log size is its weighted mean log ratio to the profile.

    A zero takes its feature's ``floor``. So does a missing value, if the feature goes
    undetected (``low_rate``) more often than this sample loses values for other
    reasons. ``lost_rate`` is how often the training samples did. Nothing is below
    ``limit``.
    """

    floor: Floats
    low_rate: Floats
    lost_rate: float
    limit: float = -np.inf

    @classmethod
    def fit(cls, X: Floats, varying: Mask, studies: Indices | None) -> Self:
        logs = log_of_positive(X)
        profile, _, count = column_moments(logs)
        # A feature near the detection limit is seen only when high, which biases it.
        trust = varying * (count / len(X)) ** 4
        logs -= over_rows(lambda rows: _log_sizes(rows, trust, profile), logs)[:, None]
        profile, variance, _ = column_moments(logs)
        typical = np.average(variance, weights=trust) if trust.any() else 1.0
        precision = trust / (variance + typical / 4 + TINY)
        n_steps = np.round((doubles(np.fmin.reduce(logs)) - profile) / _STEP)
        floor = np.nan_to_num(profile + _STEP * n_steps) - _BELOW_LEAST
        del logs
        low_rate, lost_rate = _missing_rates(
            np.isnan(X), profile, varying & (count > 0), studies
        )
        return cls(
            varying, varying, precision, profile, False, floor, low_rate, lost_rate
        )

    def for_effects(self) -> Self:
        """A copy that takes an undetected value for half of its feature's least.

        That is the usual guess at its size. The model's lower floor parts present from
        absent more sharply, but would inflate a fold change.
        """
        return replace(self, floor=self.floor + _BELOW_LEAST - np.log(2))

    def log_sizes(self, logs: Floats) -> Floats:
        if self.used.sum() < 2:
            return np.zeros(len(logs))
        return _log_sizes(logs, self.precision * self.used, self.profile)

    def undo(self, normalized: Floats) -> Floats:
        return np.exp(normalized)

    def _normalized(self, X: Floats) -> Floats:
        logs = log_of_positive(X)
        logs -= self.log_sizes(logs)[:, None]
        if not X.min(initial=1) > 0:
            np.copyto(logs, self.floor, where=(X <= 0) | self._undetected(np.isnan(X)))
        return logs if self.limit == -np.inf else np.maximum(logs, self.limit, out=logs)

    def _undetected(self, is_missing: Mask) -> Mask:
        reliable = self.used & (self.low_rate < RARELY)
        lost = (
            is_missing[:, reliable].sum(axis=1) + PRIOR_FEATURES * self.lost_rate
        ) / (reliable.sum() + PRIOR_FEATURES)
        # A row without a value is a failed sample, and not a low one.
        lost[
            is_missing[:, self.used].all(axis=1)
            & (self.low_rate[self.used].prod() < NEVER_ALL_LOW)
        ] = 1
        return is_missing & (
            self.low_rate * self.used > np.maximum(lost, RARELY)[:, None]
        )

    def describe(self) -> str:
        is_missing = (
            "Zeros, and missing values of faint features, are set low."
            if (self.low_rate * self.used > RARELY).any()
            else "Zeros are set low, and missing values are imputed with the mean."
        )
        return f"Each sample's logs are shifted to the typical level. {is_missing}"


def log_of_positive(X: Floats) -> Floats:
    """The log of each positive value, and NaN for any other."""
    return map_rows(lambda rows: logs_of_rows(rows, np.ones(len(rows)), 0.0), X)


def _log_sizes(logs: Floats, weights: Floats, profile: Floats) -> Floats:
    found, total = weighted_sums(logs - profile, weights, np.ones(len(profile)))
    return np.divide(found, total, out=np.zeros(len(logs)), where=total > 0)


def _missing_rates(
    is_missing: Mask, levels: Floats, known: Mask, studies: Indices | None
) -> tuple[Floats, float]:
    """How often each feature is below detection, and any value is lost otherwise.

    A detection limit shows as low features missing more often than high ones.
    """
    if not is_missing.any():
        return np.zeros(len(levels)), 0.0
    measured = np.repeat(
        ~is_missing.all(axis=1, keepdims=True), is_missing.shape[1], axis=1
    )
    for rows in [] if studies is None else groups_of(studies):
        measured[rows] &= ~is_missing[rows].all(axis=0)
    is_missing = is_missing & measured
    low_rate = np.zeros(len(levels))
    order = np.flatnonzero(known)
    if len(order) < 8 or not is_missing[:, order].any():
        return low_rate, 0.0
    order = order[np.argsort(levels[order], kind="stable")]
    rates = is_missing.sum(axis=0)[order] / measured.sum(axis=0)[order]
    faint, bright = np.array_split(rates, 2)
    error = np.sqrt((faint.var() + bright.var()) / len(bright))
    if faint.mean() - bright.mean() <= 3 * error:
        return low_rate, float(rates.mean())
    lost_rate = float(np.median(bright[len(bright) // 2 :]))
    expected = isotonic_regression(rates, increasing=False)
    # A bright feature that is often absent, as in one class, is undetected too.
    is_odd = rates > expected + 3 * np.sqrt((expected + RARELY) / len(is_missing))
    low_rate[order] = np.maximum(np.where(is_odd, rates, expected) - lost_rate, 0)
    return low_rate, lost_rate
