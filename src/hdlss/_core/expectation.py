"""What a model's features looked like in training, and so what a new value can be."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hdlss._core.assay import Assay
from hdlss._core.preparation import Preparation
from hdlss._core.training import Training
from hdlss._utils.arrays import Floats, Indices, Mask, as_slice, take_features
from hdlss.preprocessing._squash import Squash
from hdlss.preprocessing.normalizing._counts import CountNormalizer

# In training ranges, outside that range: where a value is capped, and where it becomes
# impossible. The first touched 0.04% of 7,000 real held-out samples.
_CAPPED = 1.5
_IMPOSSIBLE = 3.0
# An amount such as CRP may also lie a whole range out on a log scale, up to this
# factor.
_MOST_FACTOR = 30
# The ranges are rounded outward to this step of the arcsinh scale, so that they hold
# no sample's own value.
_STEP = 0.2
# A sample is unusual beyond this share of the training samples.
_USUAL_SHARE = 0.95
# A mean square is as sure from this many features as from all. No one of them counts
# for more than five standard deviations.
MOST_JUDGED = 2000
LARGEST_SQUARE = 25
# A sample's level is usual within this many standard deviations of a stratum's. A few
# markers have none.
_LEVEL_SDS = 3.5
_LEAST_FOR_LEVEL = 10
# The chance under which a sample of zeros is a failed one, and the features that tell
# it.
_NEVER = 1e-4
_MOST_ZEROS = 200
# An amount's training range spans this factor or more, as CRP's does and an age's not.
_LEAST_SPAN = 8
# Stages, grades and counts of lesions that start no higher than this may also be 0.
_MOST_LOW_SCORE = 2


@dataclass(frozen=True)
class Expectation:
    """The range of each continuous column in use, just before the arcsinh scaling.

    ``usual`` is the mean square that a sample's prepared features seldom pass, and
    ``least_sizes`` each main assay's least library size, or 0. The first is None for a
    model that is not calibrated, and both for one that stored no ranges. ``levels``
    bound the mean of a sample's prepared features. ``may_be_zero`` says that all its
    raw ones can be zero.

    Where the strata differ in level, as in a panel of markers that rise together, a
    sample beyond the ``levels`` may have come from the far stratum. So its shift is
    taken to be ``shift_factor`` times its distance from them.
    """

    columns: Indices
    low: Floats
    high: Floats
    usual: float | None
    least_sizes: Floats | None
    levels: Floats | None = None
    may_be_zero: bool = True
    shift_factor: float = 1.0

    @classmethod
    def fit(cls, training: Training, support: Mask, is_calibrated: bool) -> Self:
        """Take it from the training rows, as each would look if it were new."""
        preparation = training.preparation
        matrix = training.matrices[-1]
        X = matrix.values
        columns = places = continuous_columns(preparation, support)
        if X.shape[1] < preparation.n_features:
            places = np.searchsorted(preparation.covered, columns)
        squash = take_features(preparation.squash, as_slice(columns))
        if matrix.extremes is not None:
            extremes = matrix.extremes[:, as_slice(places)]
        else:
            ends = np.array([np.fmin.reduce(X), np.fmax.reduce(X)], dtype=float)
            extremes = squash.undo(np.nan_to_num(ends[:, places]))
        low, high = _rounded_range(squash, extremes)
        judged = _judged(preparation, columns)
        sampled = X.take(places[judged], axis=1).astype(np.float64, copy=False)
        means = _means(sampled)
        squares = np.square(sampled)
        centres = np.bincount(training.strata, means) / np.bincount(training.strata)
        reach = _LEVEL_SDS * np.std(means - centres[training.strata])
        levels = np.array([centres.min() - reach, centres.max() + reach])
        # The scaling has seen these rows. Left out, a row would lie this much farther.
        squares *= (len(X) + 1) / np.maximum(len(X) - 1 - squares, 1)
        usual = max(np.quantile(_mean_squares(squares), _USUAL_SHARE), 1.0)
        least_sizes = [_least_size(main, training.values) for main in preparation.mains]
        raw = training.values[:, columns[judged[:_MOST_ZEROS]]]
        return cls(
            columns,
            low,
            high,
            float(usual) if is_calibrated else None,
            np.array(least_sizes),
            levels if is_calibrated and len(judged) >= _LEAST_FOR_LEVEL else None,
            _may_be_zero(raw),
            float(1 + np.ptp(centres) / reach) if reach else 1.0,
        )

    @cached_property
    def caps(self) -> tuple[Floats, Floats]:
        reach = _CAPPED * (self.high - self.low)
        return self.low - reach, self.high + reach

    @cached_property
    def far_ends(self) -> tuple[Floats, Floats]:
        reach = _IMPOSSIBLE * (self.high - self.low)
        return self.low - reach, self.high + reach

    @cached_property
    def most_possible(self) -> Floats:
        """How high an amount could be, by the kind of rise that a log scale shows."""
        with np.errstate(all="ignore"):
            span = np.fmin(self.high / self.low, _MOST_FACTOR)
            return self.high * np.where(span >= _LEAST_SPAN, span, 1)

    def lower_limits(self, is_covariate: Mask) -> tuple[Floats, Floats]:
        """Each column's lower cap and lower far end. The mask is of these columns.

        A covariate that was never negative cannot be so. Unless it is a skewed amount,
        its far end is also taken on a log scale: low (low / high)^3. That rules out a
        height in metres, which is under three ranges from 150 to 190 centimetres. But a
        score that started at 1 or 2, such as a stage, may well be 0.
        """
        is_narrow = (self.low > _MOST_LOW_SCORE) & (self.high < _LEAST_SPAN * self.low)
        ratio = np.divide(self.low, self.high, np.zeros(len(self.low)), where=is_narrow)
        least = self.low * ratio**_IMPOSSIBLE
        least[~is_covariate | (self.low < 0)] = -np.inf
        return np.maximum(self.caps[0], least), np.maximum(self.far_ends[0], least)

    def is_far(self, values: Floats, places: Indices) -> Mask:
        """Mark the values that are far outside the range at their place."""
        low, high = self.far_ends
        return (values < low[places]) | (values > high[places])

    def is_impossible(self, values: Floats, places: Indices) -> Mask:
        """Mark those that no sample could have. Any amount can be zero."""
        is_amount = self.low[places] >= 0
        could_be = is_amount & (values >= 0) & (values <= self.most_possible[places])
        return self.is_far(values, places) & ~could_be

    def unusualness(self, preparation: Preparation, rows: Floats) -> Floats:
        """Each prepared row's mean square over the usual one, and at least 1."""
        if self.usual is None:
            return np.ones(len(rows))
        squares = np.square(rows[:, self.columns[_judged(preparation, self.columns)]])
        return np.maximum(_mean_squares(squares) / self.usual, 1)

    def shifts(self, preparation: Preparation, rows: Floats) -> Floats:
        """How far each prepared row's level may have shifted; 0 for a usual one."""
        if self.levels is None:
            return np.zeros(len(rows))
        means = _means(rows[:, self.columns[_judged(preparation, self.columns)]])
        return self.shift_factor * (means - np.clip(means, *self.levels))


def _least_size(main: Assay, values: Floats) -> float:
    if main.normalization.kind != "counts" or not isinstance(
        main.normalizer, CountNormalizer
    ):
        return 0.0
    raw = main.columns_of(values)
    has_values = ~np.isnan(raw[:, :1]).all(axis=1)
    if not has_values.all():
        has_values = ~np.isnan(raw).all(axis=1)
    if not has_values.any():
        return 0.0
    sizes = main.normalizer.sizes(raw)[has_values]
    # It is one sample's, and so is not stored exactly.
    return float(_coarse(np.fmin.reduce(sizes, initial=np.nan)))


def _coarse(amounts: Floats) -> Floats:
    """Round down to three binary digits."""
    fraction, exponent = np.frexp(amounts)
    return np.ldexp(np.floor(8 * fraction) / 8, exponent)


def _means(rows: Floats) -> Floats:
    means = rows.sum(axis=1) / max(rows.shape[1], 1)
    if not np.isnan(means).any():
        return means
    return np.nansum(rows, axis=1) / np.maximum((~np.isnan(rows)).sum(axis=1), 1)


def _may_be_zero(raw: Floats) -> bool:
    """Signed values may, as zero is their middle. Amounts may if they are sparse."""
    is_zero = ~(np.abs(raw) > 0)
    rates = (is_zero.sum(axis=0) + 0.5) / (len(raw) + 1)
    is_signed = (raw < 0).sum() > 0.05 * raw.size
    return bool(is_signed or is_zero.all(axis=1).any() or rates.prod() > _NEVER)


def continuous_columns(preparation: Preparation, support: Mask) -> Indices:
    """Those in use that are continuous, and vary."""
    return np.flatnonzero(support & (preparation.n_levels == 0) & ~preparation.constant)


def _judged(preparation: Preparation, columns: Indices) -> Indices:
    """The places, among these columns, of the features that judge a sample."""
    places = np.flatnonzero(preparation.is_measured[columns])
    return places[:: 1 + len(places) // MOST_JUDGED]


def _mean_squares(squares: Floats) -> Floats:
    return _means(np.minimum(squares, LARGEST_SQUARE))


def _rounded_range(squash: Squash, extremes: Floats) -> tuple[Floats, Floats]:
    """Round each column's least and greatest value outward."""
    low, high = squash.rounded_outward(extremes, _STEP)
    # Rounding must not make an amount signed, nor lose how far from zero it lies.
    least = extremes[0]
    is_amount = least > -1e-6 * squash.spread
    floor = np.where(least > 1e-6 * squash.spread, _coarse(least), 0)
    return np.where(is_amount, np.maximum(low, floor), low), high
