"""A scaling that tames outliers and skew without knowing the data's units."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.validation import check_flag, validate_features

_NORMAL_IQR = 1.349
_NORMAL_MEAN_DEVIATION = np.sqrt(2 / np.pi)
# A spread this small beside the values themselves is rounding error.
_ROUNDING = 8 * np.finfo(np.float64).eps
# Spreads from the median, at most: squares of this are still finite.
_FARTHEST = 1e100
_LARGEST = 1e300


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

    def linear_map(self) -> tuple[Floats, Floats]:
        """With ``linear``, each feature's mean and deviation in its own units."""
        return self.median + self.spread * self.mean, self.spread * self.deviation

    def patched(self, columns: Indices, part: "Squash") -> "Squash":
        """With these columns mapped by ``part``, and none newly counted as constant."""
        arrays = {}
        for name in ("median", "spread", "mean", "deviation"):
            arrays[name] = getattr(self, name).copy()
            arrays[name][columns] = getattr(part, name)
        return replace(self, **arrays)

    def apply(self, X: Floats) -> Floats:
        squashed = _squashed(X, self.median, self.spread, self.linear)
        squashed -= self.mean
        squashed *= np.where(self.constant, 0.0, 1 / self.deviation)
        return squashed


def refuse_huge(X: Floats) -> None:
    if (huge := np.abs(X) > _LARGEST).any():
        row, column = np.argwhere(huge)[0]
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
) -> tuple[Squash, Floats]:
    """The map for X, and X under it. NaN is ignored, and stays NaN."""
    refuse_huge(X)
    missing = np.isnan(X)
    count = np.maximum(len(X) - missing.sum(axis=0), 1)
    lower, median, upper = _quartiles(X, count)

    spread = (upper - lower) / _NORMAL_IQR
    rounding = _ROUNDING * np.abs(median)
    tied = spread <= rounding
    # Mostly equal values have no quartile range, but may still vary.
    spread[tied] = np.nansum(np.abs(X[:, tied] - median[tied]), axis=0) / (
        count[tied] * _NORMAL_MEAN_DEVIATION
    )
    constant = spread <= rounding
    if not may_be_constant:
        refuse_constant(constant, len(X))
    spread = np.where(constant, 1.0, np.maximum(spread, least_spread))

    squashed = _squashed(X, median, spread, linear)
    squashed[missing] = 0.0
    mean = squashed.sum(axis=0) / count
    squashed -= mean
    squashed[missing] = 0.0
    deviation = np.sqrt(np.einsum("ij,ij->j", squashed, squashed) / count)
    deviation[constant] = 1.0
    squashed *= np.where(constant, 0.0, 1 / deviation)
    squashed[missing] = np.nan
    return Squash(median, spread, mean, deviation, constant, linear), squashed


def fit_centring(X: Floats, standardize: bool) -> tuple[Squash, Floats]:
    """As ``fit_squash``, for a map that centres X, and standardises it if asked."""
    check_flag(standardize, "standardize")
    squash, scaled = fit_squash(X, linear=True)
    if standardize:
        return squash, scaled
    scaled *= squash.spread * squash.deviation
    return replace(squash, deviation=1 / squash.spread), scaled


def _squashed(X: Floats, median: Floats, spread: Floats, linear: bool) -> Floats:
    with np.errstate(over="ignore"):
        scaled = X - median
        scaled /= spread
    np.clip(scaled, -_FARTHEST, _FARTHEST, out=scaled)
    return scaled if linear else np.arcsinh(scaled, out=scaled)


def _quartiles(X: Floats, count: Indices) -> Floats:
    # np.nanquantile loops over columns in Python; one sort puts every NaN last.
    ordered = np.sort(X, axis=0)
    position = np.multiply.outer([0.25, 0.5, 0.75], count - 1)
    below = np.take_along_axis(ordered, np.floor(position).astype(np.intp), axis=0)
    above = np.take_along_axis(ordered, np.ceil(position).astype(np.intp), axis=0)
    return np.nan_to_num(below + (position % 1) * (above - below))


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
