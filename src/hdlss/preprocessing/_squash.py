"""A scaling that tames outliers and skew without knowing the data's units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdlss._ext._columns import squashed
from hdlss._utils.arrays import Floats, Mask
from hdlss._utils.chunks import doubles, empty_as, over_columns, row_chunks
from hdlss._utils.threads import Workers
from hdlss._utils.validation import check_flag, validate_features
from hdlss.stats._moments import column_moments

_NORMAL_IQR = 1.349
_NORMAL_MEAN_DEVIATION = np.sqrt(2 / np.pi)
# A spread this small beside the values themselves is rounding error.
_ROUNDING = 8 * np.finfo(np.float64).eps
# Spreads from the median, at most: squares of this are still finite.
FARTHEST = 1e100
_LARGEST = 1e300
_QUARTERS = np.linspace(0, 1, 5)[:, None]


@dataclass(frozen=True)
class Squash:
    """Each feature's map ``(arcsinh((x - median) / spread) - mean) / deviation``.

    With ``linear`` there is no arcsinh, which leaves plain standardisation.
    """

    median: Floats
    spread: Floats
    mean: Floats
    deviation: Floats
    constant: Mask
    linear: bool

    @classmethod
    def identity(cls, n_features: int, *, linear: bool) -> Self:
        """A map that neither centres nor scales."""
        zeros, ones = np.zeros(n_features), np.ones(n_features)
        return cls(zeros, ones, zeros, ones, zeros > 0, linear)

    def linear_map(self) -> tuple[Floats, Floats]:
        """With ``linear``, each feature's mean and deviation in its own units."""
        return self.median + self.spread * self.mean, self.spread * self.deviation

    def undo(self, scaled: Floats) -> Floats:
        """The values that ``apply`` would take to these."""
        values = scaled * self.deviation + self.mean
        with np.errstate(over="ignore"):
            values = self.median + self.spread * (
                values if self.linear else np.sinh(values)
            )
        return np.clip(values, -_LARGEST, _LARGEST)

    def overwrite(self, X: Floats) -> Floats:
        """As ``apply``, in place."""
        for rows in row_chunks(X):
            X[rows] = self.apply(X[rows])
        return X

    def apply(self, X: Floats) -> Floats:
        scaled = _squashed(X, self.median, self.spread, self.linear)
        scaled -= self.mean
        scaled *= np.where(self.constant, 0.0, 1 / self.deviation)
        return scaled


def refuse_huge(X: Floats) -> None:
    ends = [float(end.reduce(X, axis=None, initial=0)) for end in (np.fmin, np.fmax)]
    if max(map(abs, ends)) > _LARGEST:
        row, column = np.argwhere(np.abs(X) > _LARGEST)[0]
        raise ValueError(
            f"Column {column} holds {X[row, column]:g} in row {row}, and sums "
            f"of values beyond {_LARGEST:g} overflow. Write NaN for a missing value."
        )


def refuse_constant(constant: Mask, n_samples: int) -> None:
    if constant.all():
        raise ValueError(
            f"Every feature is constant or missing in these {n_samples} sample(s), "
            "so there is nothing to learn from."
        )


def fit_squash(
    X: Floats,
    *,
    linear: bool = False,
    may_be_constant: bool = False,
    least_spread: Floats | float = 0.0,
    out: Floats | None = None,
    workers: Workers | None = None,
) -> tuple[Squash, Floats]:
    """The map for X, and X under it, in ``out`` if given. NaN is ignored, and stays."""
    scaled = empty_as(X) if out is None else out
    least = np.broadcast_to(least_spread, X.shape[1])

    def fit(chunk: Floats, part: slice) -> Floats:
        # One sort puts every NaN last; np.nanquantile would loop in Python.
        ordered = chunk.T.copy()
        ordered.sort()
        lowest, lower, median, upper, highest = _quartiles(ordered)
        if max(-lowest.min(initial=0), highest.max(initial=0)) > _LARGEST:
            refuse_huge(X)
        spread, rounding = (upper - lower) / _NORMAL_IQR, _ROUNDING * np.abs(median)
        if (tied := spread <= rounding).any():
            # Mostly equal values have no quartile range, but may still vary.
            distances = np.abs(chunk[:, tied] - median[tied])
            spread[tied] = column_moments(distances)[0] / _NORMAL_MEAN_DEVIATION
        constant = spread <= rounding
        spread = np.where(constant, 1.0, np.maximum(spread, least[part]))
        values = _squashed(chunk, median, spread, linear)
        mean, variance, _ = column_moments(values)
        deviation = np.where(constant, 1.0, np.sqrt(variance))
        values -= mean
        np.multiply(
            values, ~constant / deviation, out=scaled[:, part], casting="same_kind"
        )
        return np.array([median, spread, mean, deviation, constant])

    median, spread, mean, deviation, constant = over_columns(fit, X, workers)
    if not may_be_constant:
        refuse_constant(constant > 0, len(X))
    return Squash(median, spread, mean, deviation, constant > 0, linear), scaled


def fit_centring(X: Floats, standardize: bool) -> tuple[Squash, Floats]:
    """As ``fit_squash``, for a map that centres X, and standardises it if asked."""
    check_flag(standardize, "standardize")
    squash, scaled = fit_squash(X, linear=True)
    if standardize:
        return squash, scaled
    scaled *= squash.spread * squash.deviation
    return replace(squash, deviation=1 / squash.spread), scaled


def _squashed(X: Floats, median: Floats, spread: Floats, linear: bool) -> Floats:
    if not linear:
        rows = doubles(np.atleast_2d(X))
        return squashed(rows, doubles(median), doubles(spread), FARTHEST).reshape(
            X.shape
        )
    with np.errstate(over="ignore"):
        scaled = X - median
        scaled /= spread
    return np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)


def _quartiles(ordered: Floats) -> Floats:
    """Of each sorted row, with its least and greatest; zero if it has no value."""
    last = np.full(len(ordered), ordered.shape[1] - 1)
    if (gappy := np.isnan(ordered[:, -1])).any():
        last[gappy] = np.maximum(last[gappy] - np.isnan(ordered[gappy]).sum(axis=1), 0)
    position = _QUARTERS * last
    place = position.astype(np.intp)
    position -= place
    place += np.arange(0, ordered.size, ordered.shape[1])
    below, above = ordered.take(place), ordered.take(place + (position > 0))
    with np.errstate(over="ignore", invalid="ignore"):
        found = np.where(position > 0, below + position * (above - below), below)
    found[:, np.isnan(below[0])] = 0
    return found


class RobustSquash(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Squash each feature's tails, then standardise it.

    The squash is ``arcsinh((x - median) / (IQR / 1.349))``: nearly linear for typical
    values and logarithmic for extreme ones, of either sign. A feature with no quartile
    range uses its mean absolute deviation. A constant feature becomes zero. NaN is
    ignored in ``fit`` and passed on by ``transform``.

    The classifiers of this package apply it themselves.

    Attributes
    ----------
    n_constant_features_ : int
        Features that were constant, or wholly missing, in ``fit``.

    Examples
    --------
    >>> from hdlss.preprocessing import RobustSquash
    >>> RobustSquash().fit_transform([[1], [2], [3], [4], [1000]]).round(1).ravel()
    array([-0.8, -0.6, -0.4, -0.2,  2. ])
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn each feature's centre and spread. ``y`` is ignored."""
        self._squash, _ = fit_squash(validate_features(self, X, reset=True))
        self.n_constant_features_ = int(self._squash.constant.sum())
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Squash and standardise X."""
        check_is_fitted(self, "n_constant_features_")
        return self._squash.apply(validate_features(self, X, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
