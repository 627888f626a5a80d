"""Greedy selection by mutual information."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from hdlss._ext._information import BinnedFeatures
from hdlss._utils.arrays import Floats, Indices, Mask
from hdlss._utils.estimator import (
    CheckedSelector,
    CompleteDataEstimator,
    NeedsLabels,
    feature_labels,
)
from hdlss._utils.validation import check_count
from hdlss.preprocessing._ranks import equal_frequency_bins

_MAX_BINS = 256
# Scores this close are equal but for rounding, and the first column wins.
_TIE = 1e-10


class GreedyInformationSelector(
    CheckedSelector, CompleteDataEstimator, NeedsLabels, ABC
):
    _fitted_attribute = "selected_"

    def __init__(
        self,
        n_features: int = 20,
        *,
        n_bins: int = 3,
        discretizer: BaseEstimator | None = None,
    ) -> None:
        self.n_features = n_features
        self.n_bins = n_bins
        self.discretizer = discretizer

    @abstractmethod
    def _add_redundancy(
        self,
        redundancy: Floats,
        n_chosen: int,
        binned: BinnedFeatures,
        newest: Indices,
        codes: Indices,
        relevance: Floats,
    ) -> Floats:
        """Every feature's redundancy, once the chosen ones include ``newest``."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Discretise X, and choose features one at a time."""
        check_count(self.n_features, "n_features")
        check_count(self.n_bins, "n_bins", 2, _MAX_BINS)
        values, _, codes = self._labelled_input(X, y)
        bins = self._bins(values, codes)
        available = bins.max(axis=0) > bins.min(axis=0)
        if not available.any():
            raise ValueError("The discretizer left every feature with a single bin.")
        binned = BinnedFeatures(bins)
        self.relevance_ = relevance = binned.information(codes)
        redundancy = np.zeros(len(relevance))
        chosen: list[int] = []
        penalties = []
        for _ in range(min(self.n_features, int(available.sum()))):
            if chosen:
                newest = bins[:, chosen[-1]].astype(np.intp)
                redundancy = self._add_redundancy(
                    redundancy, len(chosen), binned, newest, codes, relevance
                )
            scores = np.where(available, relevance - redundancy, -np.inf)
            best = int(np.argmax(scores >= scores.max() - _TIE))
            available[best] = False
            chosen.append(best)
            penalties.append(redundancy[best])
        names = feature_labels(self)
        self.steps_ = pd.DataFrame(
            {
                "feature": names[chosen],
                "relevance": relevance[chosen],
                "redundancy": penalties,
                "score": relevance[chosen] - penalties,
            },
            index=pd.RangeIndex(1, len(chosen) + 1, name="step"),
        )
        self.selected_ = np.array(chosen)
        return self

    def _bins(self, X: Floats, codes: Indices) -> NDArray[np.uint8]:
        if self.discretizer is None:
            return equal_frequency_bins(X, self.n_bins)
        if not hasattr(self.discretizer, "fit_transform"):
            raise TypeError(
                f"discretizer must be a transformer, not {self.discretizer!r}."
            )
        bins = np.asarray(clone(self.discretizer).fit_transform(X, codes))
        if bins.shape != X.shape or not np.isin(bins, np.arange(_MAX_BINS)).all():
            raise ValueError(
                f"discretizer must give a whole number from 0 to {_MAX_BINS - 1} for "
                "each value. KBinsDiscretizer needs encode='ordinal'."
            )
        return np.ascontiguousarray(bins, dtype=np.uint8)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)


class MRMR(GreedyInformationSelector):
    """Choose features for most relevance and least redundancy.

    Each step adds the feature x with the greatest ``I(x; c) - mean I(x; s)``, over the
    features s already chosen (Peng, Long and Ding 2005).

    Parameters
    ----------
    n_features : int, default=20
        How many to choose, if that many vary.
    n_bins : int, default=3
        Features are cut into this many bins of equal frequency, at most 256. One with
        no more distinct values than this keeps them as its levels.
    discretizer : transformer, default=None
        Cuts the features in place of ``n_bins``, as
        :class:`~hdlss.preprocessing.MDLDiscretizer` does. ``transform`` gives the
        values as they came in either case.

    Attributes
    ----------
    selected_ : ndarray
        The chosen columns, in order of choice. Of equal scores the first column wins.
    steps_ : DataFrame
        Each step's feature, relevance, redundancy and score, in nats.
    relevance_ : ndarray of shape (n_features,)
        Each feature's mutual information with the class.
    n_constant_features_ : int

    Examples
    --------
    >>> from hdlss.datasets import make_sparse_weak
    >>> from hdlss.feature_selection import MRMR
    >>> X, y = make_sparse_weak(random_state=0)
    >>> MRMR(5).fit(X, y).steps_.columns.tolist()
    ['feature', 'relevance', 'redundancy', 'score']
    """

    def _add_redundancy(
        self,
        redundancy: Floats,
        n_chosen: int,
        binned: BinnedFeatures,
        newest: Indices,
        codes: Indices,
        relevance: Floats,
    ) -> Floats:
        return redundancy + (binned.information(newest) - redundancy) / n_chosen


class CIFE(GreedyInformationSelector):
    """Choose features by conditional infomax, which rewards those that work together.

    Each step adds the feature x with the greatest
    ``I(x; c) - sum (I(x; s) - I(x; s | c))``, over the features s already chosen (Lin
    and Tang 2006). On few samples the noise in that sum soon outweighs the relevance,
    so trust only the first few steps.

    The parameters and attributes are those of :class:`MRMR`. The redundancy is the
    sum, and can be negative.

    Examples
    --------
    >>> import numpy as np
    >>> from hdlss.feature_selection import CIFE
    >>> X = np.random.default_rng(0).random((500, 6)) < [0.5, 0.5, 0.5, 0.3, 0.5, 0.5]
    >>> CIFE(2).fit(X, X[:, 1] ^ X[:, 3]).selected_.tolist()
    [1, 3]
    """

    def _add_redundancy(
        self,
        redundancy: Floats,
        n_chosen: int,
        binned: BinnedFeatures,
        newest: Indices,
        codes: Indices,
        relevance: Floats,
    ) -> Floats:
        # By the chain rule, I(x; s | c) = I(x; s, c) - I(x; c).
        given_class = binned.information(newest * (codes.max() + 1) + codes) - relevance
        return redundancy + binned.information(newest) - given_class
